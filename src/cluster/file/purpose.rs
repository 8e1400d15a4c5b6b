//! Which of the file's references a command reads.

use crate::backup::BackupSource;

/// What a command reads the cluster file for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose<'a> {
    /// No host is contacted, and no reference is read.
    Validation,
    /// The command works with the hosts as they are.
    Access,
    /// The hosts take turns, and keep their settings.
    Restart,
    /// The hosts are compared with the file, if its references can be read.
    Status,
    Change,
    /// With the backup, which stands in for a reference that cannot be read.
    Restore(&'a BackupSource),
}

/// What a value of the file is needed for.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Access,
    Rollout,
    /// It is a part of what a host is to have.
    Goal,
    Installation,
}

impl Need {
    /// `None` for a key that is needed whenever the one above it is.
    pub fn of_a_key(key: &str) -> Option<Self> {
        match key {
            "rollout" => Some(Self::Rollout),
            "config" | "files" | "registries" | "manifests" | "static-pods" | "labels"
            | "taints" | "prepare-host" => Some(Self::Goal),
            "token" | "source" | "method" | "rpm-url" => Some(Self::Installation),
            _ => None,
        }
    }
}

impl Purpose<'_> {
    pub(super) fn has(self, need: Need) -> bool {
        match self {
            Self::Validation => false,
            Self::Access => need == Need::Access,
            Self::Restart => matches!(need, Need::Access | Need::Rollout),
            Self::Status => matches!(need, Need::Access | Need::Goal),
            Self::Change | Self::Restore(_) => true,
        }
    }
}
