//! A file that a plan writes or removes beside the release and its config.

use super::StepKind;
use super::step::{Description, Step};
use super::{Content, NewFile};
use crate::host::NodePath;
use crate::host::files::{DirAccess, FileAccess};

#[derive(Clone)]
pub struct FileChange {
    pub path: NodePath,
    /// `None` removes it. It may hold secrets.
    pub content: Option<Content>,
    pub access: FileAccess,
    pub purpose: &'static str,
    pub reader: Reader,
    /// With the secrets masked.
    pub diff: Option<String>,
}

/// Who reads a file. That decides whether it makes a restart due, and whether a trial keeps it.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Rke2AtItsStart,
    Rke2AtAnyTime,
    /// RKE2 does not read it, but it goes with what RKE2 does read, so a failed trial takes it back.
    Unknown,
    /// Some other part of the machine. A failed trial does not take such a file back.
    Host,
}

impl FileChange {
    pub fn public(path: NodePath, bytes: impl Into<Vec<u8>>, purpose: &'static str) -> Self {
        Self { content: Some(Content::Bytes(bytes.into())), ..Self::removal(path, purpose) }
    }

    pub fn removal(path: NodePath, purpose: &'static str) -> Self {
        Self {
            path,
            content: None,
            access: FileAccess::Public,
            purpose,
            reader: Reader::Host,
            diff: None,
        }
    }

    pub fn file(&self) -> Option<NewFile> {
        let is_guarded = self.access == FileAccess::Secret || self.reader != Reader::Host;
        Some(NewFile {
            path: self.path.clone(),
            content: self.content.clone()?,
            access: self.access,
            dir_access: if is_guarded { DirAccess::Guarded } else { DirAccess::Shared },
        })
    }

    pub fn read_by(self, reader: Reader) -> Self {
        Self { reader, ..self }
    }
}

impl Step for FileChange {
    fn describe(&self) -> Description {
        let Self { path, purpose, .. } = self;
        let description = match self.content {
            Some(_) if self.access == FileAccess::AsBefore => {
                Description::new(StepKind::WriteFile, format!("replace {path} ({purpose})"))
            }
            Some(_) => Description::new(StepKind::WriteFile, format!("write {path} ({purpose})")),
            None => Description::new(StepKind::Delete, format!("delete {path} ({purpose})")),
        };
        Description { path: Some(path.to_string()), diff: self.diff.clone(), ..description }
    }
}
