//! A small file that a plan writes or removes beside the release and its config.

use super::{Content, NewFile};
use crate::error::Result;
use crate::host::files::FileAccess;
use crate::host::{NodePath, Root};

#[derive(Clone)]
pub struct Setting {
    pub path: NodePath,
    /// `None` removes it. It may hold secrets.
    pub text: Option<String>,
    pub access: FileAccess,
    pub purpose: &'static str,
    /// RKE2 reads it when it starts.
    pub is_read_at_start: bool,
}

impl Setting {
    pub fn public(path: NodePath, text: String, purpose: &'static str) -> Self {
        Self {
            path,
            text: Some(text),
            access: FileAccess::Public,
            purpose,
            is_read_at_start: false,
        }
    }

    pub fn removal(path: NodePath, purpose: &'static str) -> Self {
        Self { text: None, ..Self::public(path, String::new(), purpose) }
    }

    /// For the caller of a planner. A file that is a link stays one.
    pub fn unless_in_place(
        root: &Root,
        path: &NodePath,
        text: String,
        access: FileAccess,
        purpose: &'static str,
    ) -> Result<Option<Self>> {
        let is_in_place = root.read_small(path).ok().flatten().as_deref() == Some(text.as_bytes());
        Ok((!is_in_place)
            .then_some(Self { access, ..Self::public(root.follow(path)?, text, purpose) }))
    }

    pub fn file(&self) -> Option<NewFile> {
        let bytes = self.text.clone()?.into_bytes();
        Some(if self.access == FileAccess::Secret {
            NewFile::secret(self.path.clone(), bytes)
        } else {
            NewFile::public(self.path.clone(), Content::Bytes(bytes))
        })
    }

    pub fn read_at_start(self) -> Self {
        Self { is_read_at_start: true, ..self }
    }
}
