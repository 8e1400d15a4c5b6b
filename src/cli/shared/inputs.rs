//! Values from a flag, a variable or a file that the user names.

use crate::config::{manifests, masked_line};
use crate::error::{Code, Error, Result};
use crate::host::interrupt;
use crate::host::threads::locked;
use crate::net::CaBundle;
use crate::request::Given;
use crate::text;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// Those in front of a command that was pasted into the wizard. They beat the process's own.
static PASTED: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

static ALREADY_READ: Mutex<Vec<Input>> = Mutex::new(Vec::new());

struct Input {
    /// The flag or variable that first named it.
    by: String,
    path: PathBuf,
    bytes: Vec<u8>,
}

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

/// `-` is stdin. A file is read only once, because a pipe gives nothing the second time.
pub fn file(by: &str, path: &Path) -> Result<Vec<u8>> {
    let mut inputs = locked(&ALREADY_READ);
    if let Some(earlier) = inputs.iter().find(|earlier| earlier.path == path) {
        if earlier.by != by && path.as_os_str() == "-" {
            return Err(Error::usage(
                format!("{} and {by} cannot both read stdin", earlier.by),
                "Give one of them a file.",
            ));
        }
        return Ok(earlier.bytes.clone());
    }
    let bytes = read(by, path)?;
    inputs.push(Input { by: by.into(), path: path.into(), bytes: bytes.clone() });
    Ok(bytes)
}

fn read(by: &str, path: &Path) -> Result<Vec<u8>> {
    let limit = if by == "--manifest" { manifests::MOST_MIB } else { 1 };
    let source = path.to_owned();
    let read = interrupt::during(move || {
        if source.as_os_str() != "-" {
            text::read_up_to(File::open(source)?, limit)
        } else if io::stdin().is_terminal() {
            Err(io::Error::other("nothing is piped in"))
        } else {
            text::read_up_to(io::stdin(), limit)
        }
    })?;
    read.map_err(|cause| {
        // People give the token itself where the name of its file belongs.
        if by.to_lowercase().contains("token") && !path.exists() {
            return Error::usage(
                format!("cannot read the file that {by} names: {cause}"),
                "It takes the name of a file. For the token itself, use --token.",
            );
        }
        let name = masked_line(&path.display().to_string(), &[]);
        Error::usage(
            format!("cannot read {name} for {by}: {cause}"),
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
    if !can_ask() {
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

pub fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| unusable(path.display(), cause))
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}
