//! The files and folders on Windows that ordinary users must be kept out of. Whatever a script has
//! made below `C:\` lets them in, and SYSTEM runs what it finds there.

use super::Layout;
use crate::host::{NodePath, Root, system};

#[derive(Clone)]
pub struct Place {
    pub path: NodePath,
    pub protection: Protection,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Protection {
    NoWriting,
    NoReading,
}

impl Place {
    pub fn all_of_rke2(layout: &Layout, config: &NodePath, secrets: &[NodePath]) -> Vec<Self> {
        let trusted = [
            layout.binary().parent(),
            layout.binary(),
            layout.data_dir.clone(),
            layout.data_dir.join("bin"),
            config.parent(),
            config.parent().join(format!("{}.d", config.name())),
        ];
        let trusted = trusted.map(|path| Self { path, protection: Protection::NoWriting });
        let secrets = secrets
            .iter()
            .map(|path| Self { path: path.clone(), protection: Protection::NoReading });
        trusted.into_iter().chain(secrets).collect()
    }

    /// A folder such as `C:\ProgramData` is there for other programs too, and is not ours to close.
    pub fn is_shared(&self) -> bool {
        self.path.names().len() < 2 && !self.path.name().to_lowercase().contains("rke2")
    }

    pub fn is_open(&self, root: &Root) -> bool {
        let Ok(located) = root.locate(&self.path) else { return false };
        let users = system::users_access(&located);
        users.may_write || users.may_read && self.protection == Protection::NoReading
    }
}
