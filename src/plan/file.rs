//! A file that is to be written.

use crate::digest::Digest;
use crate::host::NodePath;
use crate::host::files::{DirAccess, FileAccess};
use std::path::PathBuf;

pub struct NewFile {
    pub path: NodePath,
    pub content: Content,
    pub access: FileAccess,
    /// For its directory, if that is new.
    pub dir_access: DirAccess,
}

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
            Self::Staged { digest, .. } | Self::Copy { digest, .. } => Some(*digest),
            Self::Link(_) => None,
        }
    }
}
