//! What the operator's machine and a host say to each other. Both ends are of one version.
//!
//! A frame is a line of JSON and then raw bytes. Its id ties a reply to its request, so several
//! requests share one ssh session. Nothing here passes through a shell.

pub mod facts;
#[allow(dead_code, reason = "the engine is about to use it")]
pub mod outcome;

use super::file::Settings;
use crate::checks::CheckId;
use crate::digest::Sha256;
use crate::error::Error;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, Read, Write};
use std::net::SocketAddr;

/// The one argument with which a host's copy of this tool is started.
pub const SERVE: &str = "serve-over-ssh";
/// It begins our lines, since a login shell may print others first.
pub const MARK: &str = "rke2-install:";
pub const CHUNK: usize = 256 << 10;
const LONGEST_LINE: u64 = 16 << 20;

/// The comment on a variant names the type of its answer.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// `Session`. It comes first. All connections of one run give the same `session`.
    Open { session: String, host: String },
    /// `Facts`.
    Look,
    /// `Vec<NodeFacts>`, from a server.
    Nodes,
    /// `Vec<Member>`: etcd's members, as a server finds them. It is empty if its own is silent.
    Members,
    /// `Tokens`, from a server.
    Tokens,
    /// `Settings`: those of config.yaml that a cluster file may hold.
    Settings,
    /// `Vec<Option<Digest>>`, in the order of the paths, with `None` where there is no file.
    Digests(Vec<String>),
    /// Has a server delete the node passwords of these names.
    ForgetPasswords(Vec<String>),
    /// `Vec<Reach>`, in the order of the targets.
    Reach(Vec<SocketAddr>),
    /// `Locking`. `stale` is the revision of a Lease that its holder has stopped renewing.
    Lock { holder: String, stale: Option<String> },
    /// `Option<String>`: who has the Lease.
    Holder,
    /// `bool`: whether the API has confirmed that `holder` has the Lease no longer.
    Unlock { holder: String },
    /// Gives up this server, which `Lock` has claimed.
    Unclaim,
    /// Adds the frame's bytes to a file of the session. It has no answer; a failure is that of
    /// the next request that needs files.
    Append(String),
    /// `Vec<String>`: the names of those that the host's bundle lacks. It drops all others.
    Lacks(Vec<BundleFile>),
    /// Verifies a file of the session, and moves it into the host's bundle.
    Keep(BundleFile),
    /// Sends a file of the session as chunks.
    Fetch(String),
    /// `Ran`. With `settings`, the command also gets the config.yaml that follows from them.
    Run { arguments: Vec<String>, settings: Option<Settings> },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// Of a command's stderr.
    Line(String),
    Chunk,
    Done(Result<serde_json::Value, Error>),
}

/// Folders on the host.
#[derive(Default, Serialize, Deserialize)]
pub struct Session {
    pub files: String,
    pub bundle: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct BundleFile {
    pub name: String,
    pub digest: Sha256,
    pub size: u64,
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
pub enum Locking {
    Held,
    /// This server is ours, but its API does not answer.
    WithoutTheApi,
    /// `revision` is `None` where the other run holds the server itself.
    Taken {
        holder: String,
        revision: Option<String>,
    },
}

/// What this layer reads of a one-node command's JSON.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ran {
    pub changed: bool,
    pub rolled_back: bool,
    pub steps: Vec<RanStep>,
    pub checks: Vec<RanCheck>,
    pub error: Option<Error>,
    pub output: Option<String>,
    pub saved: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RanStep {
    pub action: String,
    pub description: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RanCheck {
    pub id: String,
    pub status: String,
    pub message: String,
    pub fix: Option<String>,
}

impl RanCheck {
    /// Its message and its fix. `None` if they suit a cluster file as they are.
    fn in_the_files_words(&self) -> Option<(String, &'static str)> {
        if self.id == CheckId::NodeMirror.name() {
            // A node that has RPMs already cannot change its method.
            if !self.fix.as_ref()?.contains("--method") {
                let fix = "In the cluster file, name a mirror of the RPMs with `rpm-url`.";
                return Some((self.message.clone(), fix));
            }
            let fix = "In the cluster file, set `method: tar` to install from source.url, or name \
                       a mirror of the RPMs with `rpm-url`.";
            return Some((self.message.clone(), fix));
        }
        if self.id == CheckId::VersionBundle.name() {
            let (_, releases) = self.message.rsplit_once(" holds ")?;
            let releases = releases.replace("--version", "the cluster file");
            let fix = "Correct `version` or source.bundle in the cluster file.";
            return Some((format!("the bundle holds {releases}"), fix));
        }
        None
    }
}

impl Ran {
    /// Some findings name flags and paths of the host's command, where the user wrote a cluster file.
    pub fn name_the_files_keys(&mut self) {
        for check in &mut self.checks {
            let Some((message, fix)) = check.in_the_files_words() else { continue };
            if let Some(error) = self.error.as_mut().filter(|error| error.message == check.message)
            {
                (error.message, error.fix) = (message.clone(), fix.into());
            }
            (check.message, check.fix) = (message, Some(fix.into()));
        }
    }

    pub fn has_the_step(&self, action: &str) -> bool {
        self.steps.iter().any(|step| step.action == action)
    }
}

pub struct Frame<T> {
    pub id: u64,
    pub message: T,
    pub bytes: Vec<u8>,
}

pub fn write(
    to: &mut impl Write,
    id: u64,
    message: &impl Serialize,
    bytes: &[u8],
) -> io::Result<()> {
    let mut frame = serde_json::to_vec(&(id, bytes.len(), message))?;
    frame.push(b'\n');
    frame.extend(bytes);
    to.write_all(&frame)?;
    to.flush()
}

pub fn read<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<Frame<T>> {
    let (id, size, message): (u64, usize, T) = serde_json::from_str(&read_line(from)?)?;
    if size > CHUNK {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; size];
    from.read_exact(&mut bytes)?;
    Ok(Frame { id, message, bytes })
}

/// Without its line end. The end of the stream is an error.
pub fn read_line(from: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    if from.take(LONGEST_LINE).read_until(b'\n', &mut line)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(String::from_utf8_lossy(&line).trim_end().into())
}

/// Passes all of `from` to `send`, in pieces that fit a frame. An empty file gives one.
pub fn in_chunks(
    mut from: impl Read,
    mut send: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut chunk = Vec::new();
    loop {
        chunk.clear();
        from.by_ref().take(CHUNK as u64).read_to_end(&mut chunk)?;
        send(&chunk)?;
        if chunk.len() < CHUNK {
            return Ok(());
        }
    }
}

/// The line with which a host's copy of the tool says that it has started.
pub fn greeting(digest: Sha256) -> String {
    format!("ready {} {digest}", env!("CARGO_PKG_VERSION"))
}
