//! `status`: what is installed and running. It changes nothing.

mod faults;
mod upkeep;
mod verdict;

pub use verdict::{OnFaults, Verdict};

use super::rancher::status::AgentStatus;
use crate::apply::{self, Lock};
use crate::checks::{self, Check, CheckId, CheckInput};
use crate::cluster_health::Summary;
use crate::diagnosis::{Condition, Diagnosis};
use crate::error::{Code, Error, Remedy, Result};
use crate::health::{Health, NotYet, Steadiness};
use crate::host::{NodePath, Os, Role, Root, search_path, system};
use crate::node::layout::PROFILE_SCRIPT;
use crate::node::rancher::{Places, RancherAgent};
use crate::node::rke2::templates;
use crate::node::{Method, Rke2State, kubeconfig_of};
use crate::plan::Wait;
use crate::reconcile::unhealthy;
use crate::release::Version;
use crate::run::context::lock_path;
use crate::run::{Answer, Context};
use crate::text::{self, list};
use crate::waiting::{self, Watch, last_image_write};
use faults::Faults;
use serde::Serialize;
use std::time::SystemTime;
use upkeep::Upkeep;

#[derive(Serialize)]
pub struct NodeStatus {
    installed: bool,
    running_version: Option<Version>,
    previous_version: Option<Version>,
    #[serde(rename = "type")]
    role: Option<Role>,
    method: Option<Method>,
    prefix: Option<NodePath>,
    data_dir: NodePath,
    /// `None` where no service manager can be asked.
    service: Option<String>,
    enabled: bool,
    /// Of the service and its static pods.
    healthy: Option<bool>,
    /// `None` where the node cannot be looked at.
    well: Option<bool>,
    conditions: Vec<Summary>,
    interrupted: bool,
    drift: Vec<NodePath>,
    agent: Option<AgentStatus>,
    #[serde(flatten)]
    upkeep: Upkeep,
}

pub fn run(wait: Wait, on_faults: OnFaults, context: &Context) -> Result<Answer<NodeStatus>> {
    let root = &context.root;
    let observe = || Rke2State::observe(root, None, None);
    let mut node = observe()?;
    if wait != Wait::No && node.service.is_none() {
        return Err(Error::usage(
            "there is no service manager to ask, so no health to wait for",
            "Leave out --root, or the wait.",
        ));
    }
    if on_faults == OnFaults::Fail {
        require_a_full_look(&node)?;
    }
    let mut waited = Ok(());
    if wait != Wait::No {
        let steadiness = Steadiness::of_a_running_node(&context.root);
        let mut watch = AnyNode { context, wait, steadiness, condition: Condition::Unknown };
        waited = waiting::wait(context.health_limit, context.console, &mut watch)?
            .map_err(|reason| (reason, watch.diagnose()));
        node = observe()?;
    }
    let unreadable = node.config_error.as_ref();
    context.enforce(
        unreadable.map(|error| Check::warn(CheckId::ConfigReadable, &error.message, &error.fix)),
    )?;

    let resumed = crate::checks::node::resumed_run(root);
    context.enforce(resumed.map(Check::into_a_remark))?;

    let may_look =
        node.service.is_some() && unreadable.is_none_or(|error| error.code != Code::NoPrivilege);
    let layout = &node.layout;
    let probe = health_of(&node, wait, context);
    let health = may_look.then(|| probe.look_once().map_err(|not_yet| not_yet.reason));
    let rancher = RancherAgent::observe(root, &Places::default())?;
    let mut verdict = Verdict::default();
    let mut conditions = Vec::new();
    match &health {
        Some(Ok(())) => {
            let faults =
                Faults::of_a_sound_node(&CheckInput::of(root, &node), &probe, &rancher, context);
            faults.checks.iter().for_each(|check| verdict.add_a_check(check));
            faults.report(context)?;
            conditions = faults.conditions;
        }
        Some(Err(reason)) => {
            verdict.add(reason, Remedy::Examine.worded("`rke2-install doctor` tells why."))
        }
        None => {}
    }
    let installed = node.installed.as_ref();
    let agent = AgentStatus::of(&rancher, root);
    context.enforce(agent.as_ref().and_then(|agent| agent.ignored_strictness(&rancher)))?;
    let is_under_way =
        apply::is_under_way(root, &node) || agent.as_ref().is_some_and(|agent| agent.is_on_trial);
    let mut status = NodeStatus {
        installed: installed.is_some(),
        running_version: node.running_version.clone(),
        role: installed.map(|_| node.role),
        method: installed.map(|installed| installed.method),
        prefix: installed.map(|_| layout.prefix.clone()),
        data_dir: layout.data_dir.clone(),
        service: node.service.as_ref().map(|service| service.state.to_string()),
        enabled: node.is_enabled,
        healthy: health.as_ref().map(Result::is_ok),
        well: None,
        conditions,
        previous_version: node.previous().map(|previous| previous.version.clone()),
        interrupted: is_under_way && !Lock::is_held(&root.locate(&lock_path())?),
        drift: drift(&node),
        agent,
        upkeep: Upkeep::of(&node, root),
    };
    let is_at_fault = !verdict.is_well();
    add_what_is_undone(root, &node, &status, &mut verdict);
    status.well = may_look.then(|| verdict.is_well());
    context.report.set_version(node.version());
    context.report.set_restart_required(node.restart_is_due);
    let result = waited.map_err(|(reason, diagnosis)| {
        let logs = CheckInput::of(root, &node).logs();
        unhealthy::explain(&logs, &reason, diagnosis, node.restart_is_due, context)
    });
    let health = health.map(|health| match health {
        Ok(()) if is_at_fault => "its service is, but see the warnings".into(),
        Ok(()) => "yes".into(),
        Err(reason) => format!("no: {reason}"),
    });
    let result = result.and_then(|()| verdict.into_a_result(on_faults));
    Ok(Answer::new(table(&node, &status, health), status).ending_with(result))
}

/// An exit code of 0 must not stand for what could not be seen.
fn require_a_full_look(node: &Rke2State) -> Result<()> {
    if node.service.is_none() {
        return Err(Error::usage(
            "there is no service manager to ask, so no health to check",
            Remedy::OneNodeFlag.worded("Leave out --root, or --check."),
        ));
    }
    if !system::is_privileged() {
        let message = "only an administrator can read the node's credentials for the cluster";
        return Err(Error::new(Code::NoPrivilege, message, "Run it as root, or as Administrator."));
    }
    Ok(())
}

fn add_what_is_undone(root: &Root, node: &Rke2State, status: &NodeStatus, verdict: &mut Verdict) {
    if let Some(error) = &node.config_error {
        verdict.add(&error.message, &error.fix);
    }
    if status.interrupted {
        verdict.add("the last run was interrupted", "Run the same command again.");
    }
    if !status.drift.is_empty() {
        let fix = Remedy::Install.worded("Run `rke2-install install`.");
        verdict.add(&format!("missing or changed since the install: {}", list(&status.drift)), fix);
    }
    if node.restart_is_due {
        let fix = checks::rancher::how_to_restart(root, node);
        verdict.add("the service has not been restarted since its files changed", fix);
    }
}

/// Another run may be installing the node or repairing it, so the node is observed anew for each
/// look, and no fault ends the wait.
struct AnyNode<'a> {
    context: &'a Context<'a>,
    wait: Wait,
    steadiness: Steadiness,
    /// What the last look showed.
    condition: Condition,
}

impl AnyNode<'_> {
    fn node(&self) -> Result<Rke2State> {
        Rke2State::observe(&self.context.root, None, None)
    }
}

impl Watch for AnyNode<'_> {
    fn look(&mut self) -> Result<(), NotYet> {
        let node = self.node().map_err(|error| error.message)?;
        let look = health_of(&node, self.wait, self.context).look();
        self.condition = Condition::of(&look);
        self.steadiness.judge(look)
    }

    fn crash_loop(&mut self, _reason: &str) -> Option<String> {
        None
    }

    fn diagnose(&self) -> Diagnosis {
        let Ok(node) = self.node() else { return Diagnosis::default() };
        let logs = CheckInput::of(&self.context.root, &node).logs();
        let health = health_of(&node, self.wait, self.context);
        let mut diagnosis = Diagnosis::of_a_node(&health, &logs, self.condition);
        for cause in &mut diagnosis.causes {
            cause.is_final = false;
        }
        diagnosis
    }

    fn last_progress(&self) -> Option<SystemTime> {
        last_image_write(&self.context.root, &self.node().ok()?.layout.data_dir)
    }
}

fn health_of<'a>(node: &'a Rke2State, wait: Wait, context: &'a Context) -> Health<'a> {
    Health { ready: wait == Wait::UntilReady, ..Health::as_it_runs(&context.root, node) }
}

/// What differs from the way that we left it; on Windows also directories gone from the Path.
pub fn drift(node: &Rke2State) -> Vec<NodePath> {
    let mut drift =
        node.installed.as_ref().map(|installed| installed.drift.clone()).unwrap_or_default();
    if node.receipt.is_none() || node.config_error.is_some() {
        return drift;
    }
    let profile = templates::profile_script(&node.layout, &kubeconfig_of(&node.config));
    if Os::HOST == Os::Linux && !node.profile_is_read_only && node.profile_script != Some(profile) {
        drift.push(NodePath::fixed(PROFILE_SCRIPT));
    }
    let missing = node
        .machine_path
        .iter()
        .flat_map(|path| search_path::missing(&path.expanded, &node.layout.bin_dirs()));
    drift.extend(missing.filter_map(|dir| dir.parse().ok()));
    drift
}

fn table(node: &Rke2State, status: &NodeStatus, health: Option<String>) -> String {
    let mut rows = Vec::new();
    if let Some(method) = status.method {
        let version = node.version().map_or("unknown version".into(), ToString::to_string);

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
        rows.extend(health.map(|health| ("healthy", health)));
        rows.extend(status.conditions.iter().map(Summary::row));
        rows.push((
            "drift",
            if status.drift.is_empty() { "none".into() } else { list(&status.drift) },
        ));
        rows.extend(status.upkeep.rows());
    } else {
        rows.push(("installed", "no".into()));
    }
    rows.extend(status.agent.iter().flat_map(AgentStatus::rows));
    if status.interrupted {
        rows.push(("last run", "interrupted; run the same command again".into()));
    }
    text::table(&rows)
}
