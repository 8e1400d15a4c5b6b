//! The steps that prepare a node for its absence, and those that replace a server's database.

use crate::backup::Database;
use crate::host::NodePath;
use crate::kube::Client;
use crate::kube::labels::LabelSelector;
use crate::plan::StepKind;
use crate::plan::{Description, Step};
use crate::release::Version;
use crate::text::list;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// Pulls images through the running containerd, which keeps them for the next start.
pub struct ImagePull {
    pub images: Vec<String>,
    /// Kubernetes' image, if it is not among the others. Its programs are asked about the config.
    pub only_for_its_programs: Option<String>,
    pub crictl: NodePath,
    pub endpoint: String,
}

#[derive(Clone)]
pub struct Drain {
    pub api: Arc<Client>,
    pub node: String,
    pub limit: Duration,
    /// The pods to leave on the Node.
    pub skip: Option<LabelSelector>,
}

pub struct Uncordon;

/// Ends the service and all pods, and keeps all data.
pub struct StopPods;

#[derive(Clone)]
pub enum DatabaseChange {
    Restore {
        database: Box<Database>,
        source: PathBuf,
        /// The release that wrote it. A bare snapshot does not tell.
        wrote: Option<Version>,
    },
    /// The server then joins as a new member.
    SetAside,
}

impl DatabaseChange {
    /// `None` if the old data is only set aside.
    pub fn restored(&self) -> Option<&Database> {
        match self {
            Self::Restore { database, .. } => Some(database),
            Self::SetAside => None,
        }
    }
}

impl Step for ImagePull {
    fn describe(&self) -> Description {
        let images = list(self.images.iter().chain(&self.only_for_its_programs));
        Description::new(StepKind::PullImages, format!("pull {images}"))
    }
}

impl Step for Drain {
    fn describe(&self) -> Description {
        let mut text = format!("cordon the Node {}, and evict its pods", self.node);
        text.extend(self.skip.iter().map(|skip| format!(", but for those with {skip}")));
        Description::new(StepKind::Drain, text)
    }
}

impl Step for Uncordon {
    fn describe(&self) -> Description {
        Description::new(StepKind::Uncordon, "uncordon the Node")
    }
}

impl Step for StopPods {
    fn describe(&self) -> Description {
        Description::new(StepKind::StopPods, "end RKE2 and all pods, and remove their mounts")
    }
}

impl Step for DatabaseChange {
    fn describe(&self) -> Description {
        match self {
            Self::Restore { source, .. } => Description::new(
                StepKind::RestoreDatabase,
                format!("move the database aside, and restore it from {}", source.display()),
            ),
            Self::SetAside => Description::new(
                StepKind::SetDatabaseAside,
                "move the database aside, and keep the snapshots",
            ),
        }
    }
}
