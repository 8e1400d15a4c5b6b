//! Options that a command only passes on, to a run on another machine or outside its container.

use super::shared::files;
use crate::cli::Cli;
use crate::error::Result;
use clap::{CommandFactory, ValueHint};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

/// The argument that takes them.
pub const ID: &str = "forwarded";
/// The flag, if it names a small file that has to travel with the command line.
fn file_flag(name: &str) -> Option<&'static str> {
    static FLAGS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let cli = Cli::command();
        let of_files =
            cli.get_arguments().filter(|flag| flag.get_value_hint() == ValueHint::FilePath);
        of_files.filter_map(|flag| Some(format!("--{}", flag.get_long()?))).collect()
    });
    FLAGS.iter().map(String::as_str).find(|flag| *flag == name)
}

/// A small file that an argument names.
pub struct NamedFile {
    pub flag: &'static str,
    /// The argument without the file's path.
    pub prefix: String,
    pub path: PathBuf,
}

/// The files that have to travel with an argument. A folder of manifests has several.
pub fn files_of(argument: &str) -> Result<Vec<NamedFile>> {
    let (name, value) = split(argument);
    if name == "--file" {
        let (destination, source) = files::destination_and_source(value)?;
        let prefix = format!("--file={destination}=");
        return Ok(vec![NamedFile { flag: "--file", prefix, path: source.into() }]);
    }
    let Some(flag) = file_flag(name) else { return Ok(Vec::new()) };
    let paths = if flag == "--manifest" {
        files::manifests_at(value.as_ref())?
    } else {
        vec![value.into()]
    };
    Ok(paths.into_iter().map(|path| NamedFile { flag, prefix: format!("{flag}="), path }).collect())
}

/// A normalised argument's flag and value.
pub fn split(argument: &str) -> (&str, &str) {
    argument.split_once('=').unwrap_or((argument, ""))
}

/// Puts what `command` does not know behind `--`.
pub fn separate(command: &clap::Command, arguments: Vec<OsString>) -> Vec<OsString> {
    if command.get_arguments().all(|argument| argument.get_id() != ID) {
        return arguments;
    }
    let mut own = Vec::new();
    let mut others = vec!["--".into()];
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
    match super::parse(&here)? {
        Some(command) => command.arguments().vet(),
        None => Ok(()),
    }
}
