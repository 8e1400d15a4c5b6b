//! Takes a node out of its cluster, for `remove-node` and for `uninstall --leave`.

use super::cluster_lock::ClusterLock;
use super::cordon;
use crate::apply::membership;
use crate::apply::rke2::database;
use crate::config::{API_PORT, SUPERVISOR_PORT};
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::etcd::{Etcd, Member};
use crate::host::{Role, system};
use crate::kube::nodes::{CONTROL_PLANE_ROLE, ETCD_ROLE, Node};
use crate::kube::{ApiError, Client};
use crate::node::Rke2State;
use crate::plan::rke2::Drain;
use crate::plan::uninstall::Removal;
use crate::plan::{Chore, Description, Step};
use crate::request::DrainRequest;
use crate::resolve::rke2::drain;
use crate::run::Context;
use std::net::IpAddr;
use std::sync::Arc;

/// What the cluster still has of a node.
pub struct Departure {
    api: Arc<Client>,
    name: String,
    node: Option<Node>,
    member: Option<Member>,
    has_a_password: bool,
}

impl Departure {
    /// `here` is the machine that the command runs on. Only a server can ask etcd.
    pub fn find(api: Arc<Client>, name: &str, here: &Rke2State, context: &Context) -> Result<Self> {
        let failed = |cause: ApiError| cause.while_trying_to(&format!("look for the Node {name}"));
        let is_a_node = api.node(name).map_err(failed)?.is_some();
        let mut name = name.to_owned();
        let mut member = None;
        if here.role == Role::Server {
            let of_etcd = api.nodes_with(ETCD_ROLE).map_err(failed)?;
            let addresses: Vec<IpAddr> = of_etcd.iter().filter_map(Node::address).collect();
            match Etcd::ask(&context.root, &here.layout, &addresses) {
                Some(etcd) => {
                    // Where no Node has the name, it may be the one that etcd shows.
                    let is_meant = |member: &&Member| {
                        member.node_among(&of_etcd) == name || !is_a_node && member.node() == name
                    };
                    member = etcd.members.iter().find(is_meant).cloned();
                    if let Some(member) = &member {
                        name = member.node_among(&of_etcd).into();
                    }
                    context.enforce(member.as_ref().map(|member| etcd.can_lose(member)))?;
                }
                None if of_etcd.iter().any(|node| node.name() == name) => {
                    return Err(Error::new(
                        Code::CheckFailed,
                        "no etcd member answers this server on port 2380, so the quorum is unknown",
                        "Run the command on a healthy etcd server.",
                    ));
                }
                None => {}
            }
        }
        let node = api.node(&name).map_err(failed)?;
        let has_a_password = api.find(&membership::password_of(&name)).map_err(failed)?.is_some();
        Ok(Self { api, name, node, member, has_a_password })
    }

    pub fn is_alive(&self) -> bool {
        self.node.as_ref().is_some_and(Node::is_ready)
            || self.member.as_ref().is_some_and(|member| member.answers)
    }

    fn chores(&self) -> Vec<Chore<'_>> {
        let name = &self.name;
        let mut chores = Vec::from_iter(self.member.as_ref().map(|_| Chore::RemoveMember(name)));
        if self.node.is_some() || self.member.is_some() {
            chores.push(Chore::DeleteNode(name));
        }
        if self.has_a_password {
            chores.push(Chore::DeletePassword(name));
        }
        chores
    }

    pub fn steps(&self) -> Vec<Description> {
        self.chores().iter().map(Step::describe).collect()
    }

    pub fn carry_out(&self, context: &Context) -> Result<()> {
        let Self { api, name, .. } = self;
        if let Some(member) = &self.member {
            membership::remove_member(api, name, member, context.timeout)?;
            context.done(&Chore::RemoveMember(name));
        }
        if self.node.is_some() || self.member.is_some() {
            membership::delete_node(api, name, context.timeout)?;
            context.done(&Chore::DeleteNode(name));
        }
        if self.has_a_password {
            membership::delete_password(api, name, context.timeout)?;
            context.done(&Chore::DeletePassword(name));
        }
        Ok(())
    }
}

/// This node's own way out.
pub struct Leaving {
    drain: Option<Drain>,
    stop: Option<Removal>,
    departure: Departure,
}

impl Leaving {
    pub fn plan(request: &DrainRequest, node: &Rke2State, context: &Context) -> Result<Self> {
        let mut drain = drain::credentials(request, node, &context.root)?;
        if node.role == Role::Server && request.api.is_none() {
            drain.api = Arc::new(api_of_another_server(&drain, node, context)?);
        }
        let departure = Departure::find(drain.api.clone(), &drain.node, node, context)?;
        let drains = node.is_started() && departure.node.is_some();
        if drains {
            drain::require_a_drainable_node(&drain, context)?;
        }
        Ok(Self {
            drain: drains.then_some(drain),
            stop: node.is_started().then(|| Removal::StopService(node.role.service())),
            departure,
        })
    }

    pub fn steps(&self) -> Vec<Description> {
        let mut steps = Vec::from_iter(self.drain.iter().map(Step::describe));
        steps.extend(self.stop.iter().map(Step::describe));
        steps.extend(self.departure.steps());
        steps
    }

    /// The service stops first, or its kubelet would register the Node again. etcd's pod goes on,
    /// so a cluster of two keeps the quorum that the removal needs.
    pub fn carry_out(&self, node: &Rke2State, lock: &ClusterLock, context: &Context) -> Result<()> {
        if let Some(drain) = &self.drain {
            cordon::drain(drain, context)?;
            // Another server may have gone down meanwhile.
            lock.confirm(context)
                .and_then(|()| Departure::find(drain.api.clone(), &drain.node, node, context))
                .map_err(|failure| cordon::lift_if_healthy(failure, context))?;
        }
        // A removed member that starts again without a server to join founds a second cluster.
        if self.departure.member.is_some() {
            database::hold(&context.root)?;
        }
        if let Some(stop) = &self.stop {
            system::stop_service(node.role.service(), context.timeout)?;
            context.done(stop);
        }
        self.departure.carry_out(context)
    }
}

/// This server's own API server goes away with its etcd member. The other's RKE2 must run as
/// well as its pods, since that is what removes the member.
fn api_of_another_server(own: &Drain, node: &Rke2State, context: &Context) -> Result<Client> {
    let servers = own.api.nodes_with(CONTROL_PLANE_ROLE).unwrap_or_default();
    let others =
        servers.iter().filter(|server| server.name() != own.node).filter_map(Node::address);
    let mut hosts: Vec<String> = others.map(as_a_host).collect();
    hosts.extend(node.config.server().map(|server| server.host().to_string()));
    for host in hosts {
        let on = |port: u16| -> Result<Client> {
            Ok(drain::admin_api(&context.root, node)?.on(format!("https://{host}:{port}")))
        };
        let api = on(API_PORT)?;
        if api.get("/readyz").is_ok()
            && !matches!(on(SUPERVISOR_PORT)?.get("/ping"), Err(ApiError::Failed(_)))
        {
            return Ok(api);
        }
    }
    Err(Error::new(
        Code::CheckFailed,
        "no other server of this cluster is known to run RKE2 and an API server, so this server cannot leave it",
        Fix::from("Start another server first.").and(Remedy::OneNodeFlag.worded(format!(
            "Or uninstall without --leave, and then run `rke2-install remove-node {}` on a \
             server that is left.",
            own.node
        ))),
    ))
}

fn as_a_host(address: IpAddr) -> String {
    if address.is_ipv6() { format!("[{address}]") } else { address.to_string() }
}
