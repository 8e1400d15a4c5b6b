//! The JSON files in the state dir, which carry the number of their format.

use crate::error::{Code, Error, Fix, Result};
use crate::host::{NodePath, Root};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufReader, Seek};

/// A file has this format until its content changes in a way that an older release would misread.
pub const FIRST_FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u64,
    #[serde(flatten)]
    content: T,
}

#[derive(Deserialize)]
struct Anything {}

pub fn to_json(content: &impl Serialize) -> Result<Vec<u8>> {
    to_json_of_format(FIRST_FORMAT, content)
}

pub fn to_json_of_format(format: u64, content: &impl Serialize) -> Result<Vec<u8>> {
    let json = serde_json::to_vec_pretty(&Versioned { format, content });
    let json =
        json.map_err(|cause| Error::new(Code::Io, cause.to_string(), "Report this as a bug."))?;
    Ok([json, vec![b'\n']].concat())
}

/// `if_damaged` is the fix for a file that does not parse.
pub fn read<T: DeserializeOwned>(
    root: &Root,
    path: &NodePath,
    if_damaged: impl Into<Fix>,
) -> Result<Option<T>> {
    Ok(read_up_to_format(FIRST_FORMAT, root, path, if_damaged)?.map(|(_, content)| content))
}

/// Returns the file's format too.
pub fn read_up_to_format<T: DeserializeOwned>(
    newest: u64,
    root: &Root,
    path: &NodePath,
    if_damaged: impl Into<Fix>,
) -> Result<Option<(u64, T)>> {
    let located = root.locate(path)?;
    let mut file = match File::open(&located) {
        Err(cause)
            if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            return Ok(None);
        }
        opened => BufReader::new(opened.map_err(|cause| Error::file("read", &located, &cause))?),
    };
    let fix = if_damaged.into();
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::new(Code::StateUnreadable, format!("{path} is damaged: {cause}"), &fix)
    };
    let header: Versioned<Anything> =
        serde_json::from_reader(&mut file).map_err(|cause| damaged(&cause))?;
    if !(FIRST_FORMAT..=newest).contains(&header.format) {
        return Err(Error::new(
            Code::StateUnreadable,
            format!(
                "{path} has format {}, and this rke2-install knows format {newest}",
                header.format
            ),
            "Use the newer rke2-install that wrote it.",
        ));
    }
    file.rewind().map_err(|cause| damaged(&cause))?;
    let whole: Versioned<T> = serde_json::from_reader(file).map_err(|cause| damaged(&cause))?;
    Ok(Some((whole.format, whole.content)))
}
