//! The steps that change the release, and the backup that comes before them.

use crate::digest::Sha256;
use crate::host::NodePath;
use crate::host::packages::PackageManager;
use crate::net::{Proxies, WebUrl};
use crate::node::{Datastore, ReleaseRecord, Rke2State};
use crate::plan::StepKind;
use crate::plan::{Activation, Description, Step};
use crate::release::{Asset, Release, Version};
use crate::text::list;

pub enum ReleaseChange {
    Fetch(NewRelease),
    /// From the files that were kept when it was replaced.
    Restore(ReleaseRecord),
    Packages(Packages),
}

pub struct NewRelease {
    pub release: Release,
    pub prefix: NodePath,
    pub images_dir: NodePath,
    /// What to take a bundle's version for if its binary cannot run here.
    pub presumed_version: Option<Version>,
}

pub struct Packages {
    pub manager: PackageManager,
    /// With their versions; none for a commit's build, which comes as `files`.
    pub names: Vec<String>,
    pub files: Vec<(WebUrl, Option<Sha256>)>,
    pub version: Option<Version>,
    pub is_older: bool,
    pub repository: String,
    pub images: Vec<Asset>,
    pub images_dir: NodePath,
    pub proxies: Proxies,
}

/// Each has the release that is being left, which it is named after.
pub enum Backup {
    EtcdSnapshot(Version),
    SqliteCopy(Version),
}

impl ReleaseChange {
    /// `None` for a bundle or a commit, until its binary has been asked.
    pub fn version(&self) -> Option<&Version> {
        match self {
            Self::Fetch(new) => new.release.version(),
            Self::Restore(previous) => Some(&previous.version),
            Self::Packages(packages) => packages.version.as_ref(),
        }
    }

    /// The image archives that come from outside the node.
    pub fn images(&self) -> &[Asset] {
        match self {
            Self::Fetch(new) => &new.release.images,
            Self::Restore(_) => &[],
            Self::Packages(packages) => &packages.images,
        }
    }

    pub fn packages(&self) -> Option<&Packages> {
        match self {
            Self::Packages(packages) => Some(packages),
            Self::Fetch(_) | Self::Restore(_) => None,
        }
    }

    pub fn takes_a_reboot(&self) -> bool {
        self.packages().is_some_and(|packages| packages.manager.is_transactional)
    }
}

impl Backup {
    pub fn version(&self) -> &Version {
        let (Self::EtcdSnapshot(version) | Self::SqliteCopy(version)) = self;
        version
    }

    /// A new release gets one also without a restart, since it starts at the next crash or boot.
    pub(super) fn before(
        node: &Rke2State,
        change: Option<&ReleaseChange>,
        activation: Option<Activation>,
    ) -> Option<Self> {
        let last_run = node.last_run_version()?;
        let target = match change {
            Some(change) => change.version(),
            None if activation.is_some() => Some(node.version()?),
            None => return None,
        };
        if target == Some(last_run) {
            return None;
        }
        match node.datastore()? {
            Datastore::Etcd if node.is_running() => Some(Self::EtcdSnapshot(last_run.clone())),
            Datastore::Sqlite => Some(Self::SqliteCopy(last_run.clone())),
            Datastore::Etcd | Datastore::External => None,
        }
    }
}

impl Step for Backup {
    fn describe(&self) -> Description {
        match self {
            Self::EtcdSnapshot(version) => {
                let name = version.snapshot_name();
                Description::new(StepKind::EtcdSnapshot, format!("save the etcd snapshot {name}"))
            }
            Self::SqliteCopy(version) => {
                let name = version.snapshot_name();
                Description::new(
                    StepKind::CopyDatabase,
                    format!("save a copy of the database as {name}"),
                )
            }
        }
    }
}

impl Step for ReleaseChange {
    fn describe(&self) -> Description {
        let images = self.images().iter().map(|image| image.name.clone());
        match self {
            Self::Fetch(new) => {
                let mut text = match &new.release.name {
                    Some(name) => format!("install RKE2 {name} in {}", new.prefix),
                    None => format!("install {} in {}", new.release.tarball.name, new.prefix),
                };
                if !self.images().is_empty() {
                    text.push_str(&format!(", and {} in {}", list(images), new.images_dir));
                }
                Description::new(StepKind::InstallRelease, text)
            }
            Self::Restore(previous) => Description::new(
                StepKind::RestoreRelease,
                format!("restore RKE2 {}", previous.version),
            ),
            Self::Packages(packages) => {
                let files = packages.files.iter().map(|(url, _)| url.last_segment());
                let names = list(packages.names.iter().cloned().chain(files).chain(images));
                let manager = packages.manager.name();
                Description::new(
                    StepKind::InstallPackages,
                    format!("install {names} with {manager}, from {}", packages.repository),
                )
            }
        }
    }
}
