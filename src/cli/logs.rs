//! `logs` on the command line.

use super::output;
use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::CommonArgs;
use crate::commands;
use crate::error::Result;
use crate::logs::components::Component;
use crate::request::ShowLogs;
use crate::run::Context;
use clap::Args;

// `cluster logs` has no such letter, because its `-f` names the cluster file.
#[derive(Args)]
#[command(mut_arg("follow", |flag| flag.short('f')))]
pub struct LogsArgs {
    #[command(flatten)]
    pub choice: LogChoice,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct LogChoice {
    /// Whose log
    #[arg(value_name = "COMPONENT", default_value = "rke2", ignore_case = true)]
    pub component: Component,
    /// How many of the last lines, up to 10000
    #[arg(short = 'n', long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = clap::value_parser!(u16).range(..=10_000))]
    pub lines: u16,
    /// Go on showing new lines, until Ctrl-C
    #[arg(long, conflicts_with = "json")]
    pub follow: bool,
}

impl LogChoice {
    pub fn request(&self) -> ShowLogs {
        ShowLogs { component: self.component, lines: self.lines.into(), follows: self.follow }
    }
}

impl CommandArgs for LogsArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let request = self.choice.request();
        Ok(commands::logs::run(&request, output::print_while_read, context)?.into_json())
    }
}
