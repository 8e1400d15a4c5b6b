//! `backup` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::CommonArgs;
use crate::cli::shared::inputs::{absolute, unusable};
use crate::commands;
use crate::error::Result;
use crate::request::BackUp;
use crate::run::Context;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct BackupArgs {
    /// The file to write
    ///
    /// Only root can read it. An earlier backup of that name is replaced once the new one is whole.
    #[arg(long, value_name = "FILE")]
    pub output: PathBuf,
    /// Take this etcd snapshot, and save no new one
    ///
    /// The server need not run for that.
    #[arg(long, value_name = "FILE")]
    pub snapshot: Option<PathBuf>,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for BackupArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        if self.output.as_os_str() == "-" {
            return Err(unusable("--output", "a backup is read back, so it needs a file"));
        }
        let request = BackUp { output: absolute(&self.output)?, snapshot: self.snapshot.clone() };
        Ok(commands::backup::run(&request, context)?.into_json())
    }
}
