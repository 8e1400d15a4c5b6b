//! `backup` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{BackupOutputArgs, CommonArgs};
use crate::commands;
use crate::error::Result;
use crate::request::BackUp;
use crate::run::Context;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct BackupArgs {
    #[command(flatten)]
    pub output: BackupOutputArgs,
    /// Take this etcd snapshot, and save no new one
    ///
    /// The server need not run for that.
    #[arg(long, value_name = "FILE", conflicts_with = "keep")]
    pub snapshot: Option<PathBuf>,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for BackupArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let request = BackUp { output: self.output.request()?, snapshot: self.snapshot.clone() };
        Ok(commands::backup::run(&request, context)?.into_json())
    }
}
