//! `--founder`: which of the servers that share one command line starts the cluster.

use crate::config::{Change, Edit, ServerUrl, Value};
use crate::error::{Error, Result};
use crate::host::{Role, address, interrupt, system};
use crate::net::{Probe, Trust};
use crate::node::Rke2State;
use crate::request::NodeSpec;
use crate::run::Context;
use std::time::{Duration, Instant};

/// Time for a load balancer to give up on a dead server, and try another.
const GRACE: Duration = Duration::from_secs(30);

/// The request as it stands for this machine: the founder's has no server to join.
pub fn settle(request: &NodeSpec, node: &Rke2State, context: &Context) -> Result<NodeSpec> {
    let mut request = request.clone();
    let founder = match request.founder.as_ref() {
        Some(founder) if node.role == Role::Server => founder,
        _ => return Ok(request),
    };
    let server = if request.join.token.is_some() { request.join.server.clone() } else { None };
    let server = server.ok_or_else(|| {
        Error::usage(
            "--founder needs the --server and the --token that the others join with",
            "Add both.",
        )
    })?;
    // Others reach each server under that name too, if it is a load balancer's.
    let name = Value::text(server.bare_host());
    let founds = if node.cluster.exists() {
        node.config.server().is_none()
    } else {
        is_this_machine(founder, &request, node)
            && finds_no_cluster(&server, &request, node, context)?
    };
    request.edits.push(Edit { key: "tls-san".into(), change: Change::Append(vec![name]) });
    if founds {
        if !node.cluster.exists() {
            context.console.info("This machine is the founder, and starts a new cluster");
        }
        request.edits.push(Edit { key: "server".into(), change: Change::Unset });
        (request.join.server, request.join.pin, request.join.trust_is_explicit) =
            Default::default();
    }
    Ok(request)
}

/// A founder that is built anew must not start a second cluster.
fn finds_no_cluster(
    server: &ServerUrl,
    request: &NodeSpec,
    node: &Rke2State,
    context: &Context,
) -> Result<bool> {
    let console = context.console;
    let pins_a_ca = request.join.token.as_ref().is_some_and(|token| token.ca_hash.is_some());
    if pins_a_ca && !node.cluster.has_server_ca {
        console.info(
            "This machine is the founder, but the token is an existing cluster's, so it joins",
        );
        return Ok(false);
    }
    if request.offline {
        return Ok(true);
    }
    // Only a load balancer or a shared name can lead to another server.
    let is_own_address = is_this_machine(server.bare_host(), request, node);
    let grace =
        if is_own_address || context.dry_run { Duration::ZERO } else { GRACE.min(context.timeout) };
    let began = Instant::now();
    let mut has_announced = false;
    loop {
        let reply = Probe::new(Trust::Anyone, None)
            .and_then(|probe| probe.get(&format!("{server}/ping"), None));
        if reply.is_ok_and(|reply| reply.status == 200) {
            console.info(format!(
                "This machine is the founder, but a cluster answers at {server}, so it joins"
            ));
            return Ok(false);
        }
        if began.elapsed() >= grace {
            return Ok(true);
        }
        if !std::mem::replace(&mut has_announced, true) {
            console.info(format!(
                "No cluster answers at {server}. If none does within {}, this machine starts a new one",
                humantime::format_duration(grace)
            ));
        }
        interrupt::sleep(Duration::from_millis(500))?;
    }
}

fn is_this_machine(founder: &str, request: &NodeSpec, node: &Rke2State) -> bool {
    let given =
        request.edits.iter().filter(|edit| edit.key == "node-name" || edit.key == "node-ip");
    let given = given
        .flat_map(|edit| if let Change::Set(value) = &edit.change { value.items() } else { &[] })
        .map(Value::as_read);
    let mut names = given.chain(node.config.text("node-name")).chain(system::host_name());
    let is_named = |name: String| {
        [name.as_str(), name.split('.').next().unwrap_or_default()]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(founder))
    };
    names.any(is_named)
        || founder.parse().is_ok_and(|wanted: std::net::IpAddr| {
            address::interfaces().iter().any(|(_, own)| *own == wanted)
        })
}
