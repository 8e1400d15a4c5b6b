//! The files that RKE2 applies as manifests.

use crate::host::files;
use crate::text;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// Manifests of CRDs are often several MiB.
pub const MOST_MIB: u64 = 16;
const ENDINGS: [&str; 3] = [".yaml", ".yml", ".json"];

pub fn is_one(name: &str) -> bool {
    !name.starts_with('.') && ENDINGS.iter().any(|end| name.ends_with(end))
}

pub fn read(file: &Path) -> io::Result<Vec<u8>> {
    text::read_up_to(File::open(file)?, MOST_MIB)
}

/// The file itself, or those in a folder.
pub fn at(path: &Path) -> Result<Vec<PathBuf>, String> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let names = files::list(path).map_err(|cause| cause.to_string())?;
    // Whoever has folders in it expects them to be applied, as they are in RKE2's own.
    if let Some(inner) =
        names.iter().find(|name| !name.starts_with('.') && path.join(name).is_dir())
    {
        return Err(format!("it has the folder {inner}; name each folder by itself"));
    }
    let found: Vec<PathBuf> =
        names.iter().filter(|name| is_one(name)).map(|name| path.join(name)).collect();
    if found.is_empty() {
        return Err("it has no .yaml, .yml or .json file".into());
    }
    Ok(found)
}
