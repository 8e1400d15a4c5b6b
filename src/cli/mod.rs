//! The command line: arguments in, an outcome and an exit code out.

mod arguments;
mod edits;
mod forwarding;
#[cfg(test)]
mod fuzz;
mod generate;
mod help;
mod inputs;
mod job;
mod node;
mod options;
mod output;
mod rancher;
mod requests;
mod resume;
mod self_update;
mod spelling;
mod values;
mod wizard;

use crate::apply;
use crate::commands::{self, Outcome};
use crate::console::{Console, Verbosity};
use crate::error::{Error, Result};

use crate::host::{Os, Root, system};
use arguments::{Cli, Command};
use clap::FromArgMatches;
use clap::error::ErrorKind;
use std::ffi::OsString;

pub fn run(arguments: Vec<OsString>) -> i32 {
    if arguments.iter().any(|argument| argument == "-V") || arguments == ["--version"] {
        output::print(concat!("rke2-install ", env!("CARGO_PKG_VERSION")));
        if arguments == ["--version"] {
            Console::new(Verbosity::Normal)
                .info("To install a release of RKE2, name it: --version v1.33.1+rke2r1");
        }
        return 0;
    }
    if let Some(code) =
        (arguments == ["resume"]).then(|| system::run_as_service(resume::run)).flatten()
    {
        return code;
    }
    match parse(&arguments) {
        Ok(Some(Command::Install(install)))
            if install.interactive || arguments.is_empty() && wizard::is_expected() =>
        {
            wizard::run(&arguments, install)
        }
        Ok(Some(command)) => execute(&command, &arguments),
        Ok(None) => 0,
        Err(error) => {
            let json = arguments
                .iter()
                .any(|argument| argument == "--json" || argument.eq_ignore_ascii_case("-json"));
            output::finish(
                Outcome::default(),
                Err(error),
                json,
                false,
                &Console::new(Verbosity::Normal),
            )
        }
    }
}

fn execute(command: &Command, arguments: &[OsString]) -> i32 {
    let common = command.common();
    let console = Console::new(requests::verbosity(common));
    let (outcome, result, root) = attempt(command, arguments, &console);
    let log = root.filter(|_| outcome.is_logged && outcome.changed);
    let code = output::finish(outcome, result, common.json, common.dry_run, &console);
    if let Some(root) = log {
        apply::append_to_log(&root, &console.transcript());
    }
    code
}

fn attempt(
    command: &Command,
    arguments: &[OsString],
    console: &Console,
) -> (Outcome, Result<()>, Option<Root>) {
    let mut outcome = Outcome::default();
    let mut context = match requests::context(command, console) {
        Ok(context) => context,
        Err(error) => return (outcome, Err(error), None),
    };
    let result = requests::request(command, console).and_then(|request| {
        if Os::HOST == Os::Windows {
            context.invocation = resume::invocation(arguments, &request)?;
        }
        // Not earlier, so that Ctrl-C still ends a wait for a token on stdin.
        system::catch_signals();
        commands::run(&request, &context, &mut outcome)
    });
    (outcome, result, Some(context.root))
}

/// `None` if help was asked for, and has been shown.
fn parse(arguments: &[OsString]) -> Result<Option<Command>> {
    let arguments = spelling::normalise(arguments)?;
    let matches = help::command()
        .try_get_matches_from([OsString::from("rke2-install")].into_iter().chain(arguments));
    match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => Ok(Some(cli.command.unwrap_or(Command::Install(cli.install)))),
        Err(error) if error.kind() == ErrorKind::DisplayHelp => {
            output::print(&error.to_string());
            Ok(None)
        }
        Err(error) => {
            let text = error.to_string();
            let lines = text
                .lines()
                .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
            let message = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
            Err(Error::usage(message.trim_start_matches("error: "), "See `rke2-install --help`."))
        }
    }
}
