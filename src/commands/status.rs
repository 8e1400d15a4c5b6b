//! `status`: what is installed and running. It changes nothing.

use super::context::lock_path;
use super::outcome::NodeStatus;
use super::rancher::status::AgentStatus;
use super::{Context, Outcome, unhealthy};
use crate::apply::{Journal, Lock};
use crate::checks::health::Health;
use crate::checks::logs::Cause;
use crate::checks::survey::Subject;
use crate::checks::{Check, waiting};
use crate::error::{Code, Error, Result};
use crate::host::{NodePath, Os, search_path};
use crate::node::agent::{Agent, Places};
use crate::node::layout::PROFILE_SCRIPT;
use crate::node::{Node, kubeconfig_of, templates};
use crate::plan::ServiceWish;
use crate::text::{self, list};

pub fn run(wish: ServiceWish, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let root = &context.root;
    let observe = || Node::observe(root, None, None);
    let mut node = observe()?;
    if wish.wait && node.service.is_none() {
        return Err(Error::usage(
            "there is no service manager to ask, so no health to wait for",
            "Leave out --root, or the wait.",
        ));
    }
    let mut waited = Ok(());
    if wish.wait {
        // Seen anew each time, since another run may be installing it.
        let look = || {
            node = observe().map_err(|error| error.message)?;
            health_of(&node, wish, context).look()
        };
        // Another run may be mending the cause, so none is final.
        let causes = || {
            let causes =
                observe().map(|node| Subject::of(root, &node).logs().causes()).unwrap_or_default();
            causes.into_iter().map(|cause| Cause { is_final: false, ..cause }).collect()
        };
        waited = waiting::wait(context.timeout, context.console, look, || false, causes)?;
    }
    let unreadable = node.config_error.as_ref();
    context.enforce(
        outcome,
        unreadable.map(|error| Check::warn("config.readable", &error.message, &error.fix)),
    )?;

    let may_look =
        node.service.is_some() && unreadable.is_none_or(|error| error.code != Code::NoPrivilege);
    let (layout, probe) = (&node.layout, health_of(&node, wish, context));
    let health = may_look.then(|| probe.look().map_err(|not_yet| not_yet.reason));
    let installed = node.installed.as_ref();
    let rancher = Agent::observe(root, &Places::default())?;
    let agent = AgentStatus::of(&rancher, root);
    context
        .enforce(outcome, agent.as_ref().and_then(|agent| agent.ignored_strictness(&rancher)))?;
    let is_on_trial =
        node.trial().is_some() || agent.as_ref().is_some_and(|agent| agent.is_on_trial);
    let status = NodeStatus {
        installed: installed.is_some(),
        running_version: node.running_version.clone(),
        role: installed.map(|_| node.role),
        method: installed.map(|installed| installed.method),
        prefix: installed.map(|_| layout.prefix.clone()),
        data_dir: layout.data_dir.clone(),
        service: node.service.as_ref().map(|service| service.state.to_string()),
        enabled: node.is_enabled,
        healthy: health.as_ref().map(Result::is_ok),
        previous_version: node.previous().map(|previous| previous.version.clone()),
        interrupted: (root.exists(&Journal::path()) || is_on_trial)
            && !Lock::is_held(&root.locate(&lock_path())?),
        drift: drift(&node),
        agent,
    };
    outcome.version = node.version().cloned();
    outcome.restart_required = node.restart_is_due;
    outcome.summary = table(&node, &status, health);
    outcome.status = Some(status);
    waited.map_err(|reason| {
        unhealthy::explain(&Subject::of(root, &node).logs(), &reason, node.restart_is_due, outcome)
    })
}

fn health_of<'a>(node: &'a Node, wish: ServiceWish, context: &'a Context) -> Health<'a> {
    let health = Health::of(&context.root, node.role, &node.layout, &node.config);
    Health { version: node.running_version.as_ref(), ready: wish.wait_ready, ..health }
}

/// What differs from the way that we left it; on Windows also directories gone from the Path.
pub fn drift(node: &Node) -> Vec<NodePath> {
    let mut drift =
        node.installed.as_ref().map(|installed| installed.drift.clone()).unwrap_or_default();
    if node.receipt.is_none() || node.config_error.is_some() {
        return drift;
    }
    let profile = templates::profile_script(&node.layout, &kubeconfig_of(&node.config));
    if Os::HOST == Os::Linux && node.profile_script != Some(profile) {
        drift.push(NodePath::fixed(PROFILE_SCRIPT));
    }
    let missing = node
        .machine_path
        .iter()
        .flat_map(|path| search_path::missing(&path.expanded, &node.layout.bin_dirs()));
    drift.extend(missing.filter_map(|dir| dir.parse().ok()));
    drift
}

fn table(node: &Node, status: &NodeStatus, health: Option<Result<(), String>>) -> String {
    let mut rows = Vec::new();
    if let Some(method) = status.method {
        let version = node.version().map_or("unknown version".into(), ToString::to_string);
        let method = format!("{method:?}").to_lowercase();
        rows.push(("installed", format!("{version} ({method}, in {})", node.layout.prefix)));
        rows.extend(
            status.previous_version.as_ref().map(|version| ("previous", version.to_string())),
        );
        rows.push(("type", node.role.to_string()));
        let at_boot = if status.enabled { "starts at boot" } else { "does not start at boot" };
        rows.push((
            "service",
            format!(
                "{}: {}, {at_boot}",
                node.role.service(),
                status.service.as_deref().unwrap_or("not checked")
            ),
        ));
        let due = if node.restart_is_due { ", restart required" } else { "" };
        rows.extend(
            status.running_version.as_ref().map(|version| ("running", format!("{version}{due}"))),
        );
        rows.extend(health.map(|health| {
            ("healthy", health.map_or_else(|reason| format!("no: {reason}"), |()| "yes".into()))
        }));
        rows.push((
            "drift",
            if status.drift.is_empty() { "none".into() } else { list(&status.drift) },
        ));
    } else {
        rows.push(("installed", "no".into()));
    }
    rows.extend(status.agent.iter().flat_map(AgentStatus::rows));
    if status.interrupted {
        rows.push(("last run", "interrupted; run the same command again".into()));
    }
    text::table(&rows)
}
