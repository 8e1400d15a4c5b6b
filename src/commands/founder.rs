//! `--founder`: which of the servers that share one command line starts the cluster.

use super::Context;
use super::request::Settings;
use crate::config::{Change, Edit, Value};
use crate::error::{Error, Result};
use crate::host::{Role, address, system};
use crate::net::{Probe, Trust};
use crate::node::Node;

/// The request as it stands for this machine: the founder's has no server to join.
pub fn settle(request: &Settings, node: &Node, context: &Context) -> Result<Settings> {
    let mut request = request.clone();
    let Some(founder) = request.founder.as_ref().filter(|_| node.role == Role::Server) else {
        return Ok(request);
    };
    let server = request.join.server.clone().filter(|_| request.join.token.is_some());
    let server = server.ok_or_else(|| {
        Error::usage(
            "--founder needs the --server and the --token that the others join with",
            "Add both.",
        )
    })?;
    // Others reach each server under that name too, if it is a balancer's.
    let name = Value::text(server.host().trim_matches(['[', ']']));
    let answers = || {
        Probe::new(Trust::Anyone, None)
            .and_then(|probe| probe.get(&format!("{server}/ping"), None))
            .is_ok_and(|reply| reply.status == 200)
    };
    let founds = match node.cluster.exists() {
        true => node.config.server().is_none(),
        // A founder that is built anew must not start a second cluster.
        false => is_this_machine(founder, &request, node) && (request.offline || !answers()),
    };
    request.edits.push(Edit { key: "tls-san".into(), change: Change::Append(vec![name]) });
    if founds {
        context.console.info("This machine is the founder");
        request.edits.push(Edit { key: "server".into(), change: Change::Unset });
        (request.join.server, request.join.pin, request.join.trust_is_explicit) =
            Default::default();
    }
    Ok(request)
}

fn is_this_machine(founder: &str, request: &Settings, node: &Node) -> bool {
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
