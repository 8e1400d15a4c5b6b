//! A small file that a plan writes or removes beside the release and its config.

use super::step::{Description, Step};
use super::{Content, NewFile};
use crate::host::NodePath;
use crate::host::files::FileAccess;

#[derive(Clone)]
pub struct FileChange {
    pub path: NodePath,
    /// `None` removes it. It may hold secrets.
    pub text: Option<String>,
    pub access: FileAccess,
    pub purpose: &'static str,
    pub reader: Reader,
}

/// Who reads a file. That decides whether it makes a restart due, and whether a trial keeps it.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Rke2AtItsStart,
    Rke2AtAnyTime,
    /// Some other part of the machine. A failed trial does not take such a file back.
    Host,
}

impl FileChange {
    pub fn public(path: NodePath, text: String, purpose: &'static str) -> Self {
        Self { path, text: Some(text), access: FileAccess::Public, purpose, reader: Reader::Host }
    }

    pub fn removal(path: NodePath, purpose: &'static str) -> Self {
        Self { text: None, ..Self::public(path, String::new(), purpose) }
    }

    pub fn file(&self) -> Option<NewFile> {
        let bytes = self.text.clone()?.into_bytes();
        Some(if self.access == FileAccess::Secret {
            NewFile::secret(self.path.clone(), bytes)
        } else {
            NewFile::public(self.path.clone(), Content::Bytes(bytes))
        })
    }

    pub fn read_by(self, reader: Reader) -> Self {
        Self { reader, ..self }
    }
}

impl Step for FileChange {
    fn describe(&self) -> Description {
        let Self { path, purpose, .. } = self;
        match self.text {
            Some(_) => Description::new("write-file", format!("write {path} ({purpose})")),
            None => Description::new("delete", format!("delete {path} ({purpose})")),
        }
    }
}
