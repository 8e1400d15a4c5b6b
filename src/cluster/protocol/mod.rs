//! What the operator's machine and a host say to each other. Both ends are of one version.

pub mod facts;
pub mod frames;
pub mod job;
pub mod network;
pub mod outcome;
pub mod setup;
pub mod tokens;

use super::labels::Labelling;
use super::record::Note;
use crate::checks::Finding;
use crate::cluster_health::{ClusterHealth, Topic};
use crate::digest::{Digest, Sha256};
use crate::host::reboot::RebootNeed;
use crate::logs::components::Component;
use crate::release::Version;
use crate::resolve::rke2::drain_forecast::Drains;
use facts::{ClusterFacts, Facts};
use job::{Goal, Job, Ran};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

/// The one argument with which a host's copy of this tool is started.
pub const SERVE: &str = "serve-over-ssh";
/// The first argument of the process that runs a job.
pub const RUN_A_JOB: &str = "run-for-cluster";
/// The first option of a job of `cluster reboot`.
pub const REBOOT_STEP: &str = "reboot-step";
/// The first option of a job that examines a coming upgrade.
pub const LOOK_AHEAD: &str = "look-ahead";
/// Our lines begin with this, since a login shell may print others first.
pub const MARK: &str = "rke2-install:";

/// Each request has the answer of the same name, or else `Answer::Done`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Facts,
    /// Asks a server's API.
    Cluster,
    /// Asks a server for these topics of the cluster's health.
    Health(Vec<Topic>),
    /// Asks a server how many Ready pods of each workload are only between two crashes.
    FlappingPods,
    /// Asks a server what would block these drains.
    BlockedDrains(Drains),
    /// Asks a server for the members that its etcd had when it stopped.
    StoredMembers,
    Tokens,
    /// Sends the host's settings and files for `import`, as JSON in `Event::Chunk`.
    Setup,
    /// Asks for the digests of the files at these paths.
    Digests(Vec<String>),
    Reach(Vec<SocketAddr>),
    Network(network::NetworkRequest),
    /// Asks for the CA that this host finds at a server's URL.
    Ca(String),
    RebootNeed,

    /// Changes the host's record.
    Note(Vec<Note>),
    /// Records what already equals the goal as set by an apply.
    Adopt(Goal),
    /// Writes the cluster's name into its API.
    Name(String),
    /// Has a server bring a Node's labels and taints in line with the file.
    Label(Labelling),
    /// Writes the gate's note into the cluster, or deletes it.
    GateNote(Option<String>),
    /// Keeps a server from starting until it has rejoined or is uninstalled.
    Hold,
    /// Has a server delete the node passwords of these names.
    ForgetPasswords(Vec<String>),
    Token(tokens::TokenRequest),
    /// Has the cluster sign a PKCS #10 request. The answer is `Certificate`.
    Sign {
        request: String,
        lifetime: Duration,
        limit: Duration,
    },
    /// Deletes the copy of this tool that the host keeps for later runs.
    DropTheCopy,
    Run(Box<Job>),

    /// Takes a server for this run alone.
    Claim {
        holder: String,
    },
    /// Renews a claim. The answer is `Claim(false)` if the claim has run out.
    KeepClaim,
    Unclaim,
    /// Takes or renews the Lease. `stale` is the revision at which another holder has stopped renewing it.
    Lease {
        holder: String,
        stale: Option<String>,
    },
    Holder,
    /// Deletes the Lease if `holder` has it.
    Release {
        holder: String,
    },

    /// Asks which of these files the host's copy of the bundle lacks. The host drops all others.
    Lacks(Vec<BundleFile>),
    /// Asks which of these archives RKE2's folder of images lacks. The answer is `Lacks`.
    LacksImages(Vec<BundleFile>),
    /// Verifies an uploaded file, and moves it into the host's copy of the bundle.
    Keep(BundleFile),
    /// Puts archives of the host's copy of the bundle where the running RKE2 imports them.
    OfferImages(ImageOffer),
    /// Asks how far RKE2 has got with the offered archives.
    Import,
    /// Sends a file of the session, as `Event::Chunk`.
    Fetch(String),
    /// Sends the last lines of a log, as JSON in `Event::Chunk`.
    LastLines {
        component: Component,
        count: usize,
    },
    /// Sends in the same way what that log has gained since it was last asked for.
    NewLines,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Done,
    Facts(Box<Facts>),
    Cluster(ClusterFacts),
    Health(ClusterHealth),
    FlappingPods(BTreeMap<String, u32>),
    /// By the name of the Node.
    BlockedDrains(BTreeMap<String, Vec<Finding>>),
    StoredMembers(Vec<IpAddr>),
    Tokens(Tokens),
    Token(tokens::TokenAnswer),
    /// In the order of the paths, with `None` where there is no file.
    Digests(Vec<Option<Digest>>),
    /// In the order of the targets.
    Reach(Vec<Reach>),
    Network(network::NetworkAnswer),
    Ca(Sha256),
    RebootNeed(RebootNeed),
    /// In PEM.
    Certificate(String),
    Run(Box<Ran>),
    /// False if another run has the server.
    Claim(bool),
    Lease(LeaseState),
    Holder(Option<String>),
    Lacks(Vec<String>),
    Import(ImportState),
}

/// What a host sends while it works on a request.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// A line for `--verbose`.
    Detail(String),
    Progress(String),
    /// A line that is shown even with `--quiet`.
    Alert(String),
    /// A piece of a file. It travels as the frame's bytes.
    Chunk(#[serde(skip)] Vec<u8>),
}

/// Folders on the host.
#[derive(Default, Serialize, Deserialize)]
pub struct Session {
    pub files: String,
    pub bundle: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BundleFile {
    pub name: String,
    pub digest: Sha256,
    pub size: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageOffer {
    pub version: Version,
    pub archives: Vec<BundleFile>,
    pub checks_the_space: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ImportState {
    Done,
    /// With the name of an archive of which RKE2 has logged no result.
    Waiting(String),
    /// With the line that RKE2 has logged.
    Failed(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub server: String,
    /// The cluster's own agent token, which every server needs too.
    pub agent: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reach {
    Open,
    /// The machine answers that nothing listens there.
    Closed,
    Blocked,
}

#[derive(Serialize, Deserialize)]
pub enum LeaseState {
    Held,
    /// `revision` changes with each renewal.
    Taken {
        holder: String,
        revision: String,
    },
    /// The server has seen that its API is not ready, or can store nothing.
    NoApi,
}

/// The line with which a host's copy of the tool says that it has started.
pub fn greeting(digest: Sha256) -> String {
    format!("ready {} {digest}", env!("CARGO_PKG_VERSION"))
}
