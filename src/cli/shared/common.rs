//! The flags that every command takes.

use super::values;
use crate::checks::Skip;
use crate::cli::shared::inputs::variable;
use crate::console::Verbosity;
use crate::error::Result;
use crate::request::Confirm;
use clap::builder::{PossibleValue, TypedValueParser};
use clap::{ArgAction, Args};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
#[command(next_help_heading = "General")]
pub struct CommonArgs {
    /// Work under this folder
    ///
    /// The running system is left alone, as when you build an image.
    #[arg(long, value_name = "DIR")]
    #[arg(hide_short_help = true)]
    pub root: Option<PathBuf>,
    /// Only show what would change
    #[arg(long)]
    pub dry_run: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
    /// How long to wait [default: 10m]
    ///
    /// It limits each wait: for the lock, for the server and for health. Without it, the wait for
    /// health is extended while a start makes progress.
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    pub timeout: Option<Duration>,
    /// Continue despite this check
    ///
    /// Give the id that the failed check prints, or a group such as host.
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    #[arg(value_parser = SkipParser, hide_possible_values = true)]
    pub skip_check: Vec<Skip>,
    /// Answer any question with yes
    #[arg(short, long)]
    pub yes: bool,
    /// Also show requests and passed checks
    #[arg(short, long, action = ArgAction::Count, conflicts_with = "quiet")]
    pub verbose: u8,
    /// Show only problems and the result
    #[arg(short, long)]
    #[arg(hide_short_help = true)]
    pub quiet: bool,
}

impl CommonArgs {
    pub fn verbosity(&self) -> Verbosity {
        if self.quiet {
            Verbosity::Quiet
        } else if self.verbose > 0 || variable("DEBUG").is_some_and(|debug| debug.value == "1") {
            Verbosity::Verbose
        } else {
            Verbosity::Normal
        }
    }

    /// How a removal asks before it begins.
    pub fn confirmation(&self) -> Confirm {
        if self.yes { None } else { Some(super::inputs::confirm) }
    }
}

/// Offers the catalogue's ids to shell completions, and still accepts an id that is not among them.
#[derive(Clone)]
struct SkipParser;

impl TypedValueParser for SkipParser {
    type Value = Skip;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Skip, clap::Error> {
        str::parse::<Skip>.parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Skip::names().into_iter().map(PossibleValue::new)))
    }
}
