//! `doctor` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, JoinArgs};
use crate::commands;
use crate::error::Result;
use crate::host::Role;
use crate::request::Doctor;
use crate::run::Context;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct DoctorArgs {
    /// Also write a file for a bug report
    ///
    /// It holds the findings, versions, config and logs, with secrets masked.
    #[arg(long, value_name = "FILE.zip")]
    pub report: Option<PathBuf>,
    /// The type of node to check for
    ///
    /// Use it before an install.
    #[arg(
        long = "type",
        value_name = "server|agent",
        ignore_case = true,
        hide_possible_values = true
    )]
    pub role: Option<Role>,
    /// The release to check for
    ///
    /// Its runtime image is looked for. The default is the installed release.
    #[arg(long)]
    pub version: Option<crate::release::Version>,
    #[command(flatten)]
    pub join: JoinArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for DoctorArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let request = Doctor {
            role: self.role.filter(|role| Role::POSSIBLE.contains(role)),
            version: self.version.clone(),
            join: self.join.request()?,
            report: self.report.clone(),
            shows_all: self.common.verbose > 0,
        };
        Ok(commands::doctor::run(&request, context)?.into_json())
    }
}
