//! Options that a command only passes on, to a run on another machine or outside its container.

use super::arguments::Command;
use super::edits::edits;
use super::inputs::{flag, parsed};
use super::rancher;
use crate::config::{ServerUrl, Token};
use crate::error::{Error, Result};
use crate::release::Selector;
use std::ffi::OsString;

/// The argument that takes them.
pub const ID: &str = "forwarded";
/// Those that name a file to read.
pub const FILE_FLAGS: [&str; 6] = [
    "--token-file",
    "--ca-file",
    "--download-ca",
    "--config-from",
    "--registries-from",
    "--manifest",
];

/// A normalised argument's flag and value.
pub fn split(argument: &str) -> (&str, &str) {
    argument.split_once('=').unwrap_or((argument, ""))
}

/// Puts what `command` does not know behind `--`.
pub fn separate(command: &clap::Command, arguments: Vec<OsString>) -> Vec<OsString> {
    if command.get_arguments().all(|argument| argument.get_id() != ID) {
        return arguments;
    }
    let (mut own, mut others) = (Vec::new(), vec!["--".into()]);
    for argument in arguments.into_iter().filter(|argument| argument != "--") {
        let text = argument.to_string_lossy().into_owned();
        let name = split(&text).0.strip_prefix("--");
        let is_own = name.is_none_or(|name| {
            name == "help" || command.get_arguments().any(|known| known.get_long() == Some(name))
        });
        others.extend(
            (!is_own || matches!(name, Some("timeout" | "skip-check"))).then(|| argument.clone()),
        );
        own.extend(is_own.then_some(argument));
    }
    [own, others].concat()
}

/// Checks a command line as far as that can be done away from its machine.
pub fn vet(arguments: &[String]) -> Result<()> {
    let here: Vec<OsString> = arguments
        .iter()
        .filter(|argument| split(argument).0 != "--node-ip")
        .map(Into::into)
        .collect();
    let placement = match super::parse(&here)? {
        Some(Command::Install(install)) if install.interactive => {
            return Err(Error::usage("nobody is there to answer --interactive", "Leave it out."));
        }
        Some(Command::Install(install)) => install.placement,
        Some(Command::Upgrade(upgrade)) => upgrade.placement,
        Some(Command::Rancher(command)) => return rancher::vet(&command),
        _ => return Ok(()),
    };
    let (release, settings) = (&placement.release, &placement.settings);
    parsed(flag("--version", release.version.as_ref()), str::parse::<Selector>)?;
    parsed(flag("--server", settings.join.server.as_ref()), str::parse::<ServerUrl>)?;
    parsed(flag("--token", settings.join.token.as_ref()), str::parse::<Token>)?;
    edits(&settings.config).map(drop)
}
