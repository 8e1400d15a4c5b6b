//! Values from a flag, a variable or a file that the user names.

use crate::commands::request::Given;
use crate::error::{Code, Error, Result};
use crate::host::interrupt;
use crate::net::CaBundle;
use crate::text;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Mutex;

/// Those in front of a command that was pasted into the wizard. They beat the process's own.
static PASTED: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

pub fn paste_variables(variables: Vec<(String, String)>) {
    let _ = PASTED.lock().map(|mut pasted| *pasted = variables);
}

pub fn raw_variable(name: &str) -> Option<String> {
    let pasted = PASTED.lock().ok().and_then(|pasted| {
        pasted.iter().rfind(|(set, _)| set == name).map(|(_, value)| value.clone())
    });
    pasted.or_else(|| Some(std::env::var_os(name)?.to_string_lossy().into_owned()))
}

/// An empty variable counts as unset.
pub fn variable(name: &'static str) -> Option<Given<String>> {
    let value = raw_variable(name)?.trim().to_owned();
    (!value.is_empty()).then_some(Given { value, by: name })
}

pub fn flag(name: &'static str, value: Option<&String>) -> Option<Given<String>> {
    value.map(|value| Given { value: value.clone(), by: name })
}

/// The flag if it is given, else the variable.
pub fn either(
    flag_name: &'static str,
    value: Option<&String>,
    variable_name: &'static str,
) -> Option<Given<String>> {
    flag(flag_name, value).or_else(|| variable(variable_name))
}

/// The error names the flag or variable but not its value, which may be secret.
pub fn parsed<T, E: Display>(
    given: Option<Given<String>>,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<Option<T>> {
    given.map(|Given { value, by }| parse(&value).map_err(|cause| unusable(by, cause))).transpose()
}

pub fn unusable(what: impl Display, cause: impl Display) -> Error {
    Error::usage(
        format!("{what} is not usable: {cause}"),
        "Correct it; `rke2-install --help` describes each option.",
    )
}

/// `-` is stdin.
pub fn file(by: &str, path: &Path) -> Result<Vec<u8>> {
    let read = match path.as_os_str() == "-" {
        true if io::stdin().is_terminal() => Err(io::Error::other("nothing is piped in")),
        true => text::read_small(io::stdin()),
        false => File::open(path).and_then(text::read_small),
    };
    read.map_err(|cause| {
        Error::usage(
            format!("cannot read {} for {by}: {cause}", path.display()),
            "Check the path and the file.",
        )
    })
}

pub fn text_file(by: &'static str, path: &Path) -> Result<Given<String>> {
    let value =
        text::decode(&file(by, path)?).ok_or_else(|| unusable(by, "the file is not text"))?;
    Ok(Given { value, by })
}

pub fn ca_file(by: &str, path: &Path) -> Result<CaBundle> {
    CaBundle::parse(&file(by, path)?).ok_or_else(|| {
        Error::usage(
            format!("{} for {by} holds no usable certificate", path.display()),
            "Give the CA's certificate, as PEM or DER.",
        )
    })
}

/// Asks on a terminal, and never elsewhere.
pub fn confirm(question: &str) -> Result<()> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Err(Error::usage(
            "this needs a confirmation, and there is no terminal to ask on",
            "Add --yes; --dry-run shows what would be done.",
        ));
    }
    let _ = write!(io::stderr(), "{} [y/N] ", text::printable(question));
    let answer = interrupt::during(|| io::stdin().lines().next()?.ok())?.unwrap_or_default();
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::new(
            Code::CheckFailed,
            "not confirmed, so nothing was changed",
            "Answer y, or add --yes.",
        )),
    }
}
