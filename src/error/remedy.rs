//! What a fix asks for, apart from the flags with which a caller does it.

use serde::{Deserialize, Serialize};
use std::fmt::Display;

/// "The node" is the one that has the fault. A field named `to` is a value, or a phrase such as
/// "an earlier release".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Remedy {
    /// Set a key of the node's config.yaml.
    SetKey { key: String, to: String },
    /// Set a key that all servers share.
    SetOnServers { key: String, to: String },
    /// Take keys out of the node's config.yaml.
    UnsetKeys(Vec<String>),
    /// Give config.yaml by its own means, and not as any other file.
    Config,
    /// Give another server token.
    Token { to: String },
    /// Give an agent a new token.
    AgentToken,
    /// Join at another address.
    Server { to: String },
    /// Ask for another release.
    Release { to: String },
    /// Install from a folder that holds the release.
    Bundle,
    /// Download from another site.
    Mirror,
    /// Download RPMs from another site.
    RpmMirror,
    /// Install by `tar` or by `rpm`.
    Method { to: String },
    /// Give registries.yaml by its own means, and not as any other file.
    Registries,
    /// Give the service a proxy.
    Proxy,
    /// Trust a CA for the node's downloads.
    DownloadCa,
    /// Let rke2-install change the operating system's settings.
    PrepareHost,
    /// Allow a drain more time.
    DrainTimeout,
    /// Have a drain leave some pods.
    DrainSkip,
    /// Go on despite a check.
    SkipCheck { id: String },

    /// Install what is missing or damaged on the node, and start it.
    Install,
    /// Restart the node.
    Restart,
    /// Look at the node's state and checks.
    Examine,
    /// Take another node, which has gone for good, out of the cluster.
    RemoveLostNode,
    /// Take the node out of the cluster, and join it anew.
    Replace,
    /// Take the cluster back to a backup.
    Restore,
    /// Make a backup on a server that is left without a quorum, and restore that.
    RestoreFromASurvivor,
    /// Undo the node's upgrade to a new minor, after which its datastore cannot go back.
    UndoMinor { older: String },
    /// Remove RKE2 from every node.
    Uninstall,

    /// Run a one-node command on the node. `command` lacks the program's name.
    Run { command: String },
    /// The words give a command and the machine to run it on, so they suit every caller.
    RunElsewhere,
    /// Change a flag that has no counterpart in `cluster`, which leaves these words out.
    OneNodeFlag,
}

impl Remedy {
    pub fn set_key(key: impl Display, to: impl Display) -> Self {
        Self::SetKey { key: key.to_string(), to: to.to_string() }
    }

    pub fn set_on_servers(key: impl Display, to: impl Display) -> Self {
        Self::SetOnServers { key: key.to_string(), to: to.to_string() }
    }

    pub fn token(to: impl Display) -> Self {
        Self::Token { to: to.to_string() }
    }

    pub fn server(to: impl Display) -> Self {
        Self::Server { to: to.to_string() }
    }

    pub fn release(to: impl Display) -> Self {
        Self::Release { to: to.to_string() }
    }

    pub fn method(to: impl Display) -> Self {
        Self::Method { to: to.to_string() }
    }

    pub fn skip_check(id: impl Display) -> Self {
        Self::SkipCheck { id: id.to_string() }
    }

    pub fn run(command: impl Display) -> Self {
        Self::Run { command: command.to_string() }
    }
}
