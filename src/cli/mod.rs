//! The command line: arguments in, output and an exit code out.

#[cfg(test)]
mod advice_tests;
mod backup;
mod cluster;
mod cluster_job;
mod command;
mod compat;
mod configure;
mod dispatch;
mod doctor;
mod download;
mod extract;
mod forwarding;
#[cfg(test)]
mod fuzz;
mod generate;
mod help;
mod install;
mod job;
mod logs;
mod look_ahead;
mod mistakes;
mod offers;
mod output;
mod overview;
mod rancher;
mod reboot_step;
mod recovery;
#[cfg(test)]
mod reference;
mod remove_node;
mod resume;
mod rollback;
mod self_update;
mod service;
mod shared;
mod status;
mod uninstall;
mod upgrade;
mod verify;
mod versions;
mod wizard;

use crate::apply;
use crate::checks::Skip;
use crate::cli::command::CommandArgs;
use crate::config::secret_options;
use crate::console::{Console, Verbosity};
use crate::error::Result;
use crate::host::system;
use crate::run::Answer;
use clap::FromArgMatches;
use clap::error::ErrorKind;
use compat::route::Route;
use compat::spelling;
use dispatch::{Cli, Command};
use output::{Finished, Format};
use shared::inputs;
use std::ffi::OsString;

pub fn run(mut arguments: Vec<OsString>) -> i32 {
    if arguments == ["-V"] || arguments == ["--version"] {
        return print_own_version(&arguments);
    }
    if arguments == [crate::cluster::protocol::SERVE] {
        return crate::cluster::remote::serve();
    }
    if arguments.first().is_some_and(|first| first == crate::cluster::protocol::RUN_A_JOB) {
        return cluster_job::run();
    }
    if arguments == ["resume"]
        && let Some(code) = system::run_as_service(resume::run)
    {
        return code;
    }
    match add_secret_options(&mut arguments).and_then(|()| parse(&arguments)) {
        Ok(Some(Command::Install(install)))
            if install.interactive || arguments.is_empty() && wizard::is_expected() =>
        {
            wizard::run(&arguments, &install)
        }
        Ok(Some(command)) => execute(command.arguments(), &arguments),
        Ok(None) => 0,
        Err(error) => {
            let asks_for_json = |argument: &OsString| {
                argument == "--json" || argument.eq_ignore_ascii_case("-json")
            };
            let format =
                if arguments.iter().any(asks_for_json) { Format::Json } else { Format::Text };
            Finished::failed(error).show(format, &Console::new(Verbosity::Normal))
        }
    }
}

fn add_secret_options(arguments: &mut Vec<OsString>) -> Result<()> {
    let options: Option<Vec<String>> =
        inputs::parsed(inputs::variable(secret_options::VARIABLE), |text| {
            serde_json::from_str(text).map_err(|_| "it must be a JSON list of strings")
        })?;
    arguments.extend(options.into_iter().flatten().map(OsString::from));
    Ok(())
}

fn print_own_version(arguments: &[OsString]) -> i32 {
    let console = Console::new(Verbosity::Normal);
    if arguments == ["--version"] {
        console.info("To install a release of RKE2, name it: --version v1.33.1+rke2r1");
    }
    let answer = Answer::saying(concat!("rke2-install ", env!("CARGO_PKG_VERSION")));
    Finished { answer, ..Finished::default() }.show(Format::Text, &console)
}

fn execute(command: &dyn CommandArgs, arguments: &[OsString]) -> i32 {
    let common = command.common();
    let console = Console::new(common.verbosity());
    for warning in common.skip_check.iter().filter_map(Skip::warning) {
        console.warn(warning);
    }
    let finished = attempt(command, arguments, &console);
    let code = finished.show(Format::of(common), &console);
    append_to_the_log(&finished, &console);
    code
}

fn append_to_the_log(finished: &Finished, console: &Console) {
    if let Some(root) = &finished.root
        && finished.outcome.is_logged
        && finished.outcome.changed
    {
        apply::append_to_log(root, &console.transcript());
    }
}

fn attempt(command: &dyn CommandArgs, arguments: &[OsString], console: &Console) -> Finished {
    system::catch_signals();
    let mut context = match command.context(console) {
        Ok(context) => context,
        Err(error) => return Finished::failed(error),
    };
    crate::cluster::remote::hide_the_recorded_secrets(&context.root);
    let answer = resume::invocation(arguments).and_then(|invocation| {
        context.invocation = invocation;
        command.run(&context)
    });
    Finished {
        answer: answer.unwrap_or_else(|error| Answer::default().ending_with(Err(error))),
        outcome: context.report.outcome(),
        root: Some(context.root),
    }
}

/// `None` if help was asked for, and has been shown.
fn parse(arguments: &[OsString]) -> Result<Option<Command>> {
    let arguments = spelling::normalise(arguments)?;
    let program = OsString::from("rke2-install");
    let matches = help::command().try_get_matches_from([&program].into_iter().chain(&arguments));
    match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => Ok(Some(cli.command.unwrap_or(Command::Install(cli.install)))),
        Err(error) if error.kind() == ErrorKind::DisplayHelp => {
            output::print(&error.to_string())?;
            Ok(None)
        }
        Err(error) => Err(mistakes::refusal(&Route::of(&offers::command(), &arguments), &error)),
    }
}
