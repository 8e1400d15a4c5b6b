//! How far a start of RKE2 has got.

use crate::health::{Health, Manifest, Part};
use crate::logs::{Recent, Source};
use crate::node::StaticPod;
use std::fmt;

/// In the order of a start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Config,
    /// A server reads its certificates from its datastore, or from the server that it joins.
    Bootstrap,
    Joining,
    RuntimeImage,
    Containerd,
    Kubelet,
    Pod(StaticPod),
    Network,
}

/// What RKE2 logs when it enters a stage, and again while it waits there.
const MARKS: [(Stage, &[&str]); 6] = [
    (Stage::Config, &["Starting rke2"]),
    (Stage::Bootstrap, &["Managed etcd cluster", "Reconciling bootstrap data", "temporary etcd"]),
    (
        Stage::Joining,
        &["Waiting to retrieve agent configuration", "Failed to validate connection", "CA certs"],
    ),
    (Stage::RuntimeImage, &["runtime image", "Runtime image", "Checking local image archives"]),
    (
        Stage::Containerd,
        &[
            "Using containerd",
            "template: compiled_template",
            "Running containerd",
            "Waiting for containerd",
            "containerd is now",
            "Importing images",
        ],
    ),
    (Stage::Kubelet, &["Running kubelet", "Kubelet exited"]),
];

impl Stage {
    pub const ETCD: Self = Self::Pod(StaticPod::Etcd);

    /// The last stage that the logs show. Only what answers on the node tells the later ones.
    pub fn logged(recent: &Recent) -> Option<Self> {
        let of_rke2 = [Source::Service, Source::PreviousStart, Source::Kubelet];
        let has = |marks: &[&str]| {
            let mut lines = of_rke2.into_iter().flat_map(|source| recent.lines_of(source));
            lines.any(|line| marks.iter().any(|mark| line.text.contains(mark)))
        };
        MARKS.into_iter().rfind(|(_, marks)| has(marks)).map(|(stage, _)| stage)
    }

    /// `part` has failed a look, and `logged` is the last stage that the logs show.
    pub fn of(health: &Health<'_>, part: Part, logged: Option<Self>) -> Option<Self> {
        let Health { root, layout, config, .. } = *health;
        // etcd passes its probe without a quorum, and RKE2 goes on only once it has one.
        let awaits_etcd = part == Part::of(StaticPod::ApiServer)
            && config.runs_etcd()
            && matches!(Manifest::read(root, layout, StaticPod::ApiServer), Ok(None));
        let has_only_etcd = part == Part::Readiness && config.is_on("disable-apiserver");
        if awaits_etcd || has_only_etcd { Some(Self::ETCD) } else { Self::stuck(part, logged) }
    }

    /// `part` is the first that fails a look. `None` if the node had got past every stage, or if
    /// the service has ended at one that its log does not tell.
    fn stuck(part: Part, logged: Option<Self>) -> Option<Self> {
        match part {
            Part::Process => logged.filter(|&stage| stage < Self::Kubelet),
            Part::Kubelet => logged.or(Some(Self::Kubelet)),
            Part::ControlPlanePod(pod) | Part::LaterPod(pod) => Some(Self::Pod(pod)),
            Part::Readiness => None,
            Part::WindowsNetwork | Part::NodeObject => Some(Self::Network),
        }
    }

    /// What RKE2 itself does here. Its errors often leave that out.
    pub fn task(self) -> Option<&'static str> {
        match self {
            Self::Bootstrap => Some("read its certificates from its datastore or from its server"),
            Self::Joining => Some("get its certificates and settings from a server"),
            Self::RuntimeImage => {
                Some("get its runtime image, which it pulls if no archive in agent/images has it")
            }
            Self::Config | Self::Containerd | Self::Kubelet | Self::Pod(_) | Self::Network => None,
        }
    }

    /// The log that tells most about a start that is stuck here.
    pub fn source(self) -> Source {
        match self {
            Self::Config | Self::Bootstrap | Self::Joining | Self::RuntimeImage => Source::Service,
            Self::Containerd => Source::Containerd,
            Self::Kubelet => Source::Kubelet,
            Self::Pod(pod) => Source::Pod(pod),
            Self::Network => Source::WindowsNetwork,
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Config => "config",
            Self::Bootstrap => "bootstrap data",
            Self::Joining => "joining",
            Self::RuntimeImage => "runtime image",
            Self::Containerd => "containerd",
            Self::Kubelet => "kubelet",
            Self::Pod(pod) => pod.name(),
            Self::Network => "CNI",
        })
    }
}
