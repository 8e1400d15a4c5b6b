//! The cluster's lock, for a one-node command that disturbs a server. Without it, two servers could
//! each pass the quorum guard by counting on the other.

use crate::checks::addresses::node_name;
use crate::checks::{Check, CheckId};
use crate::config::API_PORT;
use crate::error::{Code, Error, Result};
use crate::etcd::Etcd;
use crate::host::threads::side_by_side;
use crate::host::{Role, Root, interrupt};
use crate::kube::lease::{self, DURATION, Lease, RENEWAL};
use crate::kube::nodes::{CONTROL_PLANE_ROLE, Node};
use crate::kube::{ApiError, Client};
use crate::node::Rke2State;
use crate::resolve::rke2::drain::admin_api;
use crate::run::Context;
use crate::text::list;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// `cluster` sets this variable for the commands that it runs, since it has the lock itself.
pub const HELD_BY_THE_CALLER: &str = "RKE2_INSTALL_UNDER_CLUSTER_LOCK";
const POLL: Duration = Duration::from_secs(1);
/// The others take no write for a moment if the server that has stopped was etcd's leader.
const RELEASE_LIMIT: Duration = Duration::from_secs(10);
/// For an API server that is ready, and still fails the requests for the Lease.
const RETRY_LIMIT: Duration = Duration::from_secs(30);

/// Held until it is dropped. It is empty where there is nothing to lock, or no API to lock it in.
#[derive(Default)]
pub struct ClusterLock(Option<Held>);

struct Held {
    claim: Arc<Claim>,
    stop: mpsc::Sender<()>,
    renewing: JoinHandle<()>,
}

/// This run's name, and the API servers that can give it the Lease.
struct Claim {
    holder: String,
    /// This server's own comes first. The others serve once that has stopped.
    apis: Vec<Client>,
    last_to_answer: AtomicUsize,
}

/// Another run's Lease, and since when it has been seen unchanged.
struct Watched {
    holder: String,
    revision: String,
    since: Instant,
}

impl ClusterLock {
    /// The caller has the node's own lock.
    pub fn take(node: &Rke2State, context: &Context) -> Result<Self> {
        let is_a_member = node.role == Role::Server && node.cluster.exists();
        let is_real = context.root.is_live() && !context.dry_run;
        if !is_a_member || !is_real || std::env::var_os(HELD_BY_THE_CALLER).is_some() {
            return Ok(Self::default());
        }
        let Some(claim) = Claim::of(&context.root, node) else { return Ok(Self::default()) };
        if !claim.acquire(context)? {
            return Ok(Self::default());
        }
        let claim = Arc::new(claim);
        let (stop, stopped) = mpsc::channel();
        let renewed = claim.clone();
        let renew = move || {
            while stopped.recv_timeout(RENEWAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                let _ = renewed.ask(None);
            }
        };
        let renewing = thread::Builder::new().spawn(renew).map_err(interrupt::no_thread)?;
        Ok(Self(Some(Held { claim, stop, renewing })))
    }

    /// After a long step, during which this run may have been suspended and have lost the lock.
    /// As in `take`, the run goes on with a warning if no API server can serve any more.
    pub fn confirm(&self, context: &Context) -> Result<()> {
        match &self.0 {
            Some(held) => held.claim.acquire(context).map(drop),
            None => Ok(()),
        }
    }

    /// Before this server's pods end. The cluster's only API server cannot release the lock afterwards.
    pub fn release_unless_another_server_can(&mut self) {
        if self.0.as_ref().is_some_and(|held| held.claim.apis.len() == 1) {
            self.release();
        }
    }

    /// A Lease that cannot be deleted runs out by itself.
    fn release(&mut self) {
        let Some(Held { claim, stop, renewing }) = self.0.take() else { return };
        // A renewal that is under way would create the Lease again.
        drop(stop);
        let _ = renewing.join();
        let began = Instant::now();
        while claim.through_any(|api| api.release_the_lease(&claim.holder)).is_err() {
            if began.elapsed() >= RELEASE_LIMIT || interrupt::sleep(POLL).is_err() {
                return;
            }
        }
    }
}

impl Drop for ClusterLock {
    fn drop(&mut self) {
        self.release();
    }
}

impl Claim {
    /// `None` if this server has no credentials, as before its first start.
    fn of(root: &Root, node: &Rke2State) -> Option<Self> {
        let name = node_name(root, node)?;
        let own = admin_api(root, node).ok()?;
        let others = other_api_servers(&own, &name, root, node);
        let mut apis = vec![own];
        for host in others {
            apis.push(admin_api(root, node).ok()?.on(format!("https://{host}")));
        }
        Some(Self { holder: lease::holder_for_one_node(&name), apis, last_to_answer: 0.into() })
    }

    /// From the first API server that answers. The error has each one's failure.
    fn through_any<T>(
        &self,
        request: impl Fn(&Client) -> Result<T, ApiError>,
    ) -> Result<T, Vec<ApiError>> {
        let first = self.last_to_answer.load(Ordering::Relaxed);
        let mut failures = Vec::new();
        for (index, api) in self.apis.iter().enumerate().cycle().skip(first).take(self.apis.len()) {
            match request(api) {
                Ok(answer) => {
                    self.last_to_answer.store(index, Ordering::Relaxed);
                    return Ok(answer);
                }
                Err(failure) => failures.push(failure),
            }
        }
        Err(failures)
    }

    fn ask(&self, stale: Option<&str>) -> Result<Lease, Vec<ApiError>> {
        self.through_any(|api| api.take_the_lease(&self.holder, stale))
    }

    fn has_a_ready_api(&self) -> bool {
        side_by_side(&self.apis, Client::is_ready).contains(&true)
    }

    /// False if the run is to go on without the lock, as when a cluster has to be recovered.
    fn acquire(&self, context: &Context) -> Result<bool> {
        let began = Instant::now();
        let mut watched: Option<Watched> = None;
        let mut failing_since = None;
        let mut down_since = None;
        loop {
            let stale = watched.as_ref().filter(|watched| watched.since.elapsed() >= DURATION);
            let answer = self.ask(stale.map(|watched| watched.revision.as_str()));
            interrupt::check()?;
            let is_out_of_time = began.elapsed() >= context.timeout;
            match answer {
                Ok(Lease::Ours) => return Ok(true),
                Ok(Lease::Taken { holder, revision }) => {
                    (failing_since, down_since) = (None, None);
                    let other = Watched::after(watched, holder, revision, context)?;
                    if is_out_of_time {
                        return Err(held_for_all_the_time(&other.holder));
                    }
                    watched = Some(other);
                }
                Err(failures) if failures.iter().any(ApiError::is_for_lack_of_space) => {
                    return go_on_unlocked("etcd has no space left", context);
                }
                Err(failures) if self.has_a_ready_api() => {
                    down_since = None;
                    let since = failing_since.get_or_insert_with(Instant::now);
                    if is_out_of_time || since.elapsed() >= RETRY_LIMIT {
                        context.enforce([cannot_be_taken(&failures)])?;
                        return Ok(false);
                    }
                }
                Err(_) => {
                    interrupt::check()?;
                    failing_since = None;
                    // The other run may be why the API is down, and cannot renew its Lease meanwhile.
                    let since = down_since.get_or_insert_with(Instant::now);
                    match &mut watched {
                        Some(other) if !is_out_of_time && since.elapsed() < DURATION => {
                            other.since = Instant::now();
                        }
                        Some(_) | None => return go_on_unlocked("no API server is ready", context),
                    }
                }
            }
            interrupt::sleep(POLL)?;
        }
    }
}

impl Watched {
    fn after(
        earlier: Option<Self>,
        holder: String,
        revision: String,
        context: &Context,
    ) -> Result<Self> {
        match earlier {
            Some(earlier) if earlier.revision == revision => return Ok(earlier),
            // That run waits for each server to be idle, so the two would wait for each other.
            Some(_) if lease::is_for_many_nodes(&holder) => {
                let message = format!("{holder} has the cluster's lock, and needs this server too");
                return Err(Error::new(
                    Code::Locked,
                    message,
                    "Let that run finish, and run again.",
                ));
            }
            Some(_) => {}
            None => {
                context.console.info(format!("Waiting for the cluster's lock, which {holder} has"))
            }
        }
        Ok(Self { holder, revision, since: Instant::now() })
    }
}

fn go_on_unlocked(cause: &str, context: &Context) -> Result<bool> {
    context.enforce([Check::warn(
        CheckId::ClusterLock,
        format!("{cause}, so this command goes on without the cluster's lock"),
        "Disturb no other server of this cluster until it has ended.",
    )])?;
    Ok(false)
}

fn cannot_be_taken(failures: &[ApiError]) -> Check {
    Check::fail(
        CheckId::ClusterLock,
        format!("the API is ready, but the cluster's lock cannot be taken: {}", list(failures)),
        "Run the command again. Skip this check only if no command is at work on another server.",
    )
    .with_code(Code::ApiFailed)
}

/// Each as a host with its port. Without its own API, a server still knows its peers in etcd.
fn other_api_servers(own: &Client, name: &str, root: &Root, node: &Rke2State) -> Vec<String> {
    let with_the_port = |address: IpAddr| SocketAddr::new(address, API_PORT).to_string();
    if let Ok(servers) = own.nodes_with(CONTROL_PLANE_ROLE) {
        let others = servers.iter().filter(|server| server.name() != name);
        return others.filter_map(Node::address).map(with_the_port).collect();
    }
    let mut hosts = Vec::new();
    if let Some(etcd) = Etcd::of_this_server(root, &node.layout) {
        let alive = etcd.others().filter(|member| member.answers);
        hosts.extend(alive.map(|member| with_the_port(member.address)));
    }
    hosts.extend(node.config.server().map(|server| format!("{}:{API_PORT}", server.host())));
    hosts
}

pub fn held_for_all_the_time(holder: &str) -> Error {
    Error::new(
        Code::Locked,
        format!("{holder} held the cluster's lock for all of --timeout"),
        format!(
            "Let that run finish. If it was killed, its lock runs out within {}s.",
            DURATION.as_secs()
        ),
    )
}
