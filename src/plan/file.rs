//! A file that is to be written.

use super::StepKind;
use super::step::{Description, Step};
use crate::digest::Digest;
use crate::host::NodePath;
use crate::host::files::{DirAccess, FileAccess};
use std::path::PathBuf;

#[derive(Clone)]
pub struct NewFile {
    pub path: NodePath,
    pub content: Content,
    pub access: FileAccess,
    /// For its directory, if that is new.
    pub dir_access: DirAccess,
}

#[derive(Clone)]
pub enum Content {
    Bytes(Vec<u8>),
    /// A synced file, which is moved.
    Staged {
        file: PathBuf,
        digest: Digest,
    },
    /// A file that stays where it is.
    Copy {
        file: PathBuf,
        digest: Digest,
    },
    /// A file of the user's, who may change it later. So it is copied, and never linked.
    Foreign {
        file: PathBuf,
        digest: Digest,
    },
    Link(NodePath),
}

impl NewFile {
    pub fn public(path: NodePath, content: Content) -> Self {
        Self { path, content, access: FileAccess::Public, dir_access: DirAccess::Shared }
    }

    pub fn secret(path: NodePath, bytes: Vec<u8>) -> Self {
        Self {
            path,
            content: Content::Bytes(bytes),
            access: FileAccess::Secret,
            dir_access: DirAccess::Guarded,
        }
    }
}

impl Content {
    pub fn digest(&self) -> Option<Digest> {
        match self {
            Self::Bytes(bytes) => Some(Digest::of(bytes)),
            Self::Staged { digest, .. }
            | Self::Copy { digest, .. }
            | Self::Foreign { digest, .. } => Some(*digest),
            Self::Link(_) => None,
        }
    }
}

/// Puts a file back as it was before a trial.
pub enum Restoration {
    Write(NewFile),
    /// There was no such file.
    Remove(NodePath),
}

impl Restoration {
    pub fn path(&self) -> &NodePath {
        match self {
            Self::Write(file) => &file.path,
            Self::Remove(path) => path,
        }
    }
}

impl Step for Restoration {
    fn describe(&self) -> Description {
        match self {
            Self::Write(file) => {
                Description::new(StepKind::WriteFile, format!("restore {}", file.path))
            }
            Self::Remove(path) => Description::new(StepKind::Delete, format!("delete {path}")),
        }
    }
}
