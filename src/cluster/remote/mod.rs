//! The host's end of a connection. It answers requests until the connection ends, and then waits
//! for the commands that it has started.

mod command;
mod config;
mod import;
mod lease;
mod node;
mod session;

use super::protocol::facts::{Facts, NodeFacts};
use super::protocol::{self, Frame, MARK, Reach, Reply, Request, Tokens};
use crate::apply::membership;
use crate::checks::members::{Etcd, Member};
use crate::digest::Digest;
use crate::error::{Error, FileContext, Result};
use crate::host::threads::side_by_side;
use crate::host::{NodePath, Root, files, interrupt, system};
use lease::Lease;
use node::Node;
use serde::Serialize;
use session::Folders;
use std::io::{self, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

const CONNECT_LIMIT: Duration = Duration::from_secs(3);
const API_LIMIT: Duration = Duration::from_secs(60);

struct Remote {
    node: Node,
    folders: Folders,
    lease: Lease,
}

/// Returns the exit code.
pub fn serve() -> i32 {
    system::catch_signals();
    match run() {
        Ok(()) => 0,
        Err(error) => {
            let _ = writeln!(io::stderr(), "{error}");
            error.code.exit_code()
        }
    }
}

fn run() -> Result<()> {
    let own = std::env::current_exe().on("find", "rke2-install".as_ref())?;
    let greeting = protocol::greeting(files::hash(&own)?);
    writeln!(io::stdout(), "\n{MARK}{greeting}").on("write", "stdout".as_ref())?;
    let frames = read_frames()?;
    let Ok(Frame { id, message: Request::Open { session, host }, .. }) = frames.recv() else {
        return Err(Error::usage("no session was opened", "Use `rke2-install cluster`."));
    };
    let root = Root::new(None)?;
    let folders = Folders::open(&root, &session, &host, &own);
    answer(id, folders.as_ref().map(Folders::paths).map_err(Error::clone));
    let folders = folders?;
    Remote { node: Node::new(root), lease: Lease::new(folders.claim()), folders }.attend(&frames);
    Ok(())
}

fn read_frames() -> Result<Receiver<Frame<Request>>> {
    let (sender, frames) = mpsc::sync_channel(4);
    interrupt::detach(move || {
        let mut input = io::stdin().lock();
        while protocol::read(&mut input).is_ok_and(|frame| sender.send(frame).is_ok()) {}
    })?;
    Ok(frames)
}

/// It fails once the operator has gone, which must not stop any work.
fn reply(id: u64, reply: &Reply, bytes: &[u8]) -> io::Result<()> {
    protocol::write(&mut io::stdout().lock(), id, reply, bytes)
}

fn answer(id: u64, result: Result<impl Serialize>) {
    let json = result.map(|value| serde_json::to_value(value).unwrap_or_default());
    let _ = reply(id, &Reply::Done(json), &[]);
}

impl Remote {
    fn attend(&self, frames: &Receiver<Frame<Request>>) {
        thread::scope(|scope| {
            while interrupt::check().is_ok() {
                self.lease.lapse_if_forgotten();
                match frames.recv_timeout(Duration::from_secs(1)) {
                    // The chunks of a file must be written in their order.
                    Ok(Frame { message: Request::Append(name), bytes, .. }) => {
                        self.folders.append(&name, &bytes);
                    }
                    Ok(Frame { id, message, .. }) => {
                        let work = move || self.handle(id, message);
                        if let Err(cause) = thread::Builder::new().spawn_scoped(scope, work) {
                            answer(id, Err::<(), _>(interrupt::no_thread(cause)));
                        }
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
        });
        self.lease.release_any(&self.node);
    }

    fn handle(&self, id: u64, request: Request) {
        let Self { node, folders, lease } = self;
        match request {
            Request::Open { .. } | Request::Append(_) => answer(id, Ok(())),
            Request::Look => answer(id, Facts::observe(&node.root, || node.observe())),
            Request::Nodes => answer(id, nodes(node)),
            Request::Members => answer(id, members(node)),
            Request::Tokens => answer(id, tokens(node)),
            Request::Settings => {
                answer(id, node.observe().and_then(|state| import::for_a_cluster_file(&state)))
            }
            Request::Digests(paths) => answer(id, digests(node, &paths)),
            Request::ForgetPasswords(names) => answer(id, forget_passwords(node, &names)),
            Request::Reach(targets) => answer(id, Ok(side_by_side(&targets, reach))),
            Request::Lock { holder, stale } => answer(id, lease.take(node, &holder, stale)),
            Request::Holder => answer(id, lease::holder(node)),
            Request::Unlock { holder } => answer(id, Ok(lease::delete(node, &holder))),
            Request::Unclaim => {
                lease.unclaim();
                answer(id, Ok(()));
            }
            Request::Lacks(wanted) => answer(id, folders.lacks(&wanted)),
            Request::Keep(file) => answer(id, folders.keep(&file)),
            Request::Fetch(name) => {
                answer(id, folders.fetch(&name, |chunk| reply(id, &Reply::Chunk, chunk)));
            }
            Request::Run { arguments, settings } => {
                let tell = move |line: String| drop(reply(id, &Reply::Line(line), &[]));
                answer(id, command::run(node, folders, arguments, settings.as_ref(), tell));
            }
        }
    }
}

fn nodes(node: &Node) -> Result<Vec<NodeFacts>> {
    let api = node.api()?;
    let nodes = api.nodes_with("").map_err(|cause| cause.while_trying_to("list the Nodes"))?;
    Ok(nodes.iter().map(NodeFacts::of).collect())
}

fn members(node: &Node) -> Result<Vec<Member>> {
    let etcd = Etcd::of_this_server(&node.root, &node.as_just_seen()?.layout);
    Ok(etcd.map_or(Vec::new(), |etcd| etcd.members))
}

fn tokens(node: &Node) -> Result<Tokens> {
    let state = node.as_just_seen()?;
    Ok(Tokens {
        server: state.server_token(&node.root)?.expose().into(),
        agent: state.own_agent_token(&node.root)?.map(|token| token.expose().into()),
    })
}

fn digests(node: &Node, paths: &[String]) -> Result<Vec<Option<Digest>>> {
    let digest = |path: &String| {
        let file = node.root.locate(&NodePath::fixed(path))?;
        file.exists().then(|| files::digest(&file)).transpose()
    };
    paths.iter().map(digest).collect()
}

fn forget_passwords(node: &Node, names: &[String]) -> Result<()> {
    let api = node.api()?;
    names.iter().try_for_each(|name| membership::delete_password(&api, name, API_LIMIT))
}

fn reach(target: &SocketAddr) -> Reach {
    match TcpStream::connect_timeout(target, CONNECT_LIMIT) {
        Ok(_) => Reach::Open,
        Err(cause) if cause.kind() == io::ErrorKind::ConnectionRefused => Reach::Closed,
        Err(_) => Reach::Blocked,
    }
}
