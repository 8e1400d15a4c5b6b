//! What one host does in a run, and the words for it.

use super::view::Seen;
use crate::plan::{Description, StepKind};

/// The steps of a wave run side by side. The next wave begins only if all of them have succeeded.
pub type Wave = Vec<Step>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// The host's place in the file.
    pub host: usize,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// A stopped server starts as it is.
    Start,
    /// A server that is down gets the file's settings, and starts.
    Repair,
    /// The cluster gets the file's name.
    Name,
    /// The host's record catches up with what it already has.
    Record,
    /// The cluster gives up the Node of a machine that has gone.
    Forget,
    /// A backup comes to the operator's machine.
    BackUp,
    /// A running member imports the images of the bundle's release, and keeps its own.
    Import,
    Create,
    Join,
    /// A member gets the file's settings and files, and goes on running.
    Change,
    /// A member gets the file's release, settings and files, and restarts.
    ChangeAndRestart,
    Restart,
    /// A host is drained, runs the user's command, reboots, and is uncordoned once it is healthy.
    Reboot,
    /// A host that an earlier run has left in its turn starts, and is uncordoned.
    FinishReboot,
    /// `after-node` runs for a host for which it has not passed yet.
    Gate,
    /// The host's Node gets the file's labels and taints.
    Label,
    /// As `Label`, with a new taint that evicts pods.
    Evict,
    /// The Node's record catches up with the labels and taints that it already has.
    RecordLabels,
    /// A member gets another `server`, for its next start.
    Point,
    Remove,
    Uninstall,

    /// A member gets the cluster's token, for its next start.
    SetToken,
    /// A member restarts with the token that it has been given.
    RestartForToken,
    /// A server keeps the old and the new tokens on its disk.
    BeginRotation,
    /// One server has RKE2 encrypt the datastore's secrets with the new token.
    RotateToken,
    /// The agents' old bootstrap tokens are deleted.
    RevokeTokens,
    /// A server shows that it accepts the new tokens, and rejects the old ones.
    ProveRotation,

    /// The host notes that it takes part in a restore.
    BeginRestore,
    /// A new server gets settings and files from the backup.
    Inherit,
    /// A server stops with its pods, and cannot start until it has rejoined.
    Hold,
    Restore,
    Rejoin,
    /// The restored cluster gives up the Nodes and passwords of machines that were built since.
    ForgetEarlierMachines,
    EndRestore,
    /// An agent restarts into the restored cluster.
    Reconnect,
}

pub struct Words {
    pub kind: StepKind,
    pub to_do: &'static str,
    pub done: &'static str,
}

impl Step {
    pub fn new(host: &Seen<'_>, action: Action) -> Self {
        Self { host: host.index, action }
    }
}

impl Action {
    /// Whether the step may take a working node down, or changes etcd's members. On a server, such a
    /// step waits for the other servers.
    pub fn disturbs(self) -> bool {
        matches!(
            self,
            Self::RestartForToken
                | Self::RotateToken
                | Self::Join
                | Self::ChangeAndRestart
                | Self::Restart
                | Self::Reboot
                | Self::Evict
                | Self::Remove
        )
    }

    /// Whether the gate's note must have been taken before the step.
    pub fn is_judged(self) -> bool {
        self.is_gated() || matches!(self, Self::Change | Self::Evict | Self::Remove | Self::Gate)
    }

    /// Whether the step starts a node, so that `after-node` and the pause follow it.
    pub fn is_gated(self) -> bool {
        matches!(self, Self::Create | Self::Join | Self::ChangeAndRestart | Self::Restart)
            || matches!(self, Self::RestartForToken | Self::Reboot | Self::FinishReboot)
    }

    /// Whether the step brings the host to the file's release, settings and files.
    pub fn reaches_the_goal(self) -> bool {
        use Action::*;
        matches!(
            self,
            Repair | Create | Join | Change | ChangeAndRestart | Restore | Rejoin | Reconnect
        )
    }

    pub fn removes(self) -> bool {
        matches!(self, Self::Forget | Self::Remove)
    }

    /// `None` for the steps that no plan shows, because they only prepare or record the others.
    pub fn words(self) -> Option<Words> {
        use StepKind as Kind;
        let (kind, to_do, done) = match self {
            Self::Record
            | Self::RecordLabels
            | Self::BeginRestore
            | Self::BeginRotation
            | Self::Inherit
            | Self::ForgetEarlierMachines
            | Self::EndRestore => return None,
            Self::Start => (Kind::StartNode, "start", "started"),
            Self::Repair => (Kind::StartNode, "start, as the file describes it", "started"),
            Self::Name => (Kind::NameCluster, "give the cluster its name", "named the cluster"),
            Self::Forget => (Kind::ForgetNode, "remove its Node from the cluster", "removed"),
            Self::BackUp => (Kind::FetchBackup, "make a backup, and copy it here", "backed up"),
            Self::Import => (
                Kind::ImportImages,
                "import the new release's images, with no restart",
                "imported the images",
            ),
            Self::Create => (Kind::FoundCluster, "create the cluster", "created the cluster"),
            Self::Join => (Kind::JoinNode, "join the cluster", "joined"),
            Self::Change => (Kind::ChangeNode, "change, with no restart", "changed"),
            Self::ChangeAndRestart => {
                (Kind::RestartNode, "change, with a restart", "changed and restarted")
            }
            Self::Restart | Self::Reconnect => (Kind::RestartNode, "restart", "restarted"),
            Self::Reboot => (Kind::RebootNode, "reboot", "rebooted"),
            Self::FinishReboot => {
                (Kind::StartNode, "finish its turn, with no reboot", "finished its turn")
            }
            Self::Gate => (Kind::CheckNode, "run after-node again", "passed after-node"),
            Self::Label => (Kind::LabelNode, "set its Node's labels and taints", "labelled"),
            Self::Evict => (Kind::TaintNode, "taint its Node, which evicts pods", "tainted"),
            Self::Point => {
                (Kind::PointNode, "set the server that it joins, with no restart", "server set")
            }
            Self::Remove => (Kind::RemoveNode, "leave the cluster, and uninstall RKE2", "removed"),
            Self::Uninstall => (Kind::UninstallNode, "uninstall RKE2", "uninstalled"),
            Self::SetToken => {
                (Kind::SetToken, "take the valid token, for its next start", "has the valid token")
            }
            Self::RestartForToken => {
                (Kind::RestartNode, "restart with the valid token", "restarted")
            }
            Self::RotateToken => {
                (Kind::RotateToken, "rotate the server token", "rotated the token")
            }
            Self::RevokeTokens => (
                Kind::RevokeToken,
                "revoke the agents' bootstrap tokens",
                "revoked the agents' tokens",
            ),
            Self::ProveRotation => {
                (Kind::CheckNode, "prove that it rejects the old tokens", "rejects the old tokens")
            }
            Self::Hold => (Kind::StopNode, "stop, with all pods", "stopped"),
            Self::Restore => (Kind::RestoreNode, "take the backup's data", "restored"),
            Self::Rejoin => (Kind::RejoinNode, "move its data aside, and join again", "rejoined"),
        };
        Some(Words { kind, to_do, done })
    }
}

impl Words {
    /// With `--if-needed`, a host's turn may end so.
    pub const COMMAND_ALONE: Self = Self {
        kind: StepKind::RunCommand,
        to_do: "run the command",
        done: "ran the command, and needs no reboot",
    };

    pub fn on(&self, host: &str) -> Description {
        Description::new(self.kind, format!("{host}: {}", self.to_do))
    }
}
