//! Deletes a tree without ever passing through a mount, a link or a reparse point.

use super::{NodePath, Os, files, processes, system};
use crate::error::Result;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A killed run may have been asking a program in there for its version, and Windows deletes no
/// running program.
pub fn remove_staging(dir: &Path) -> Result<()> {
    files::remove_tree(dir).or_else(|error| {
        let inside = if Os::HOST == Os::Windows {
            dir.to_string_lossy().parse::<NodePath>().ok()
        } else {
            None
        };
        let inside = inside.ok_or(error)?;
        processes::end_all(|| processes::family(|program| program.is_inside(&inside)))?;
        files::remove_tree(dir)
    })
}

/// What is left of `path`, each with the reason.
///
/// Mounts are known from the mount table alone. A device number would miss a bind mount from the
/// same disk, and asking a dead mount anything would hang.
pub fn delete(path: &Path) -> Vec<String> {
    let located = path
        .parent()
        .unwrap_or(path)
        .canonicalize()
        .map(|dir| dir.join(path.file_name().unwrap_or_default()));
    match located.and_then(|path| Ok((path, system::mount_points()?))) {
        Ok((path, mounts)) => delete_among(&path, &mounts),
        Err(_) if !path.parent().is_some_and(Path::exists) => Vec::new(),
        Err(cause) => {
            vec![format!("{}: cannot tell what is mounted there: {cause}", path.display())]
        }
    }
}

fn delete_among(path: &Path, mounts: &[PathBuf]) -> Vec<String> {
    let left = |why: &dyn std::fmt::Display| {
        vec![format!("{}: {why}", path.display().to_string().trim_start_matches(r"\\?\"))]
    };
    if mounts.iter().any(|mount| mount == path) {
        return left(&"something is mounted there");
    }
    let is_dir = match path.symlink_metadata() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Vec::new(),
        Err(cause) => return left(&cause),
        Ok(found) => found.is_dir() && !system::is_reparse_point(path),
    };
    if !is_dir {
        // To Windows, a link to a directory is a directory.
        let removed = system::patiently(|| {
            fs::remove_file(path).or_else(|cause| fs::remove_dir(path).map_err(|_| cause))
        });
        return removed.map_or_else(|cause| left(&cause), |()| Vec::new());
    }
    // The standard library follows no link, even one that is swapped in while it works. On Windows
    // it may try for ever, and tells reparse points by the directory's listing alone.
    if Os::HOST == Os::Linux
        && !mounts.iter().any(|mount| mount.starts_with(path))
        && fs::remove_dir_all(path).is_ok()
    {
        return Vec::new();
    }
    let inside: Vec<String> = match fs::read_dir(path) {
        Ok(entries) => {
            entries.flatten().flat_map(|entry| delete_among(&entry.path(), mounts)).collect()
        }
        Err(cause) => return left(&cause),
    };
    if !inside.is_empty() {
        return inside;
    }
    system::patiently(|| fs::remove_dir(path)).map_or_else(|cause| left(&cause), |()| Vec::new())
}
