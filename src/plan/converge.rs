//! The plan that brings a node to a goal; install, upgrade, rollback and configure differ only in it.

use super::Setting;
use super::preparation::HostAction;
use super::{ConfigChange, Plan, Step, windows};
use crate::config::{Config, ConfigFile, masked_diff};
use crate::digest::Sha256;
use crate::error::Result;
use crate::host::packages::PackageManager;
use crate::host::service::State;
use crate::host::{NodePath, Os};
use crate::net::{Proxies, WebUrl};
use crate::node::layout::{self, FAPOLICYD_RULES, PROFILE_SCRIPT};
use crate::node::{Layout, Method, Node, Receipt, ReleaseRecord, Trial, kubeconfig_of, templates};
use crate::release::{Asset, Release, Version};

pub struct Goal<'a> {
    pub layout: Layout,
    /// Whether the user named the type, or did something that depends on it.
    pub role_chosen: bool,
    /// `None` keeps what is installed.
    pub release: Option<ReleaseChange>,
    pub is_rollback: bool,
    pub wants_snapshot: bool,
    pub config: &'a Config,
    pub service: ServiceWish,
    pub security: Security,
    pub skip_reload: bool,
    pub settings: Vec<Setting>,
    /// For a Windows service; on Linux they are in a file.
    pub variables: &'a [(&'static str, String)],
    pub preparation: Vec<HostAction>,
}

pub enum ReleaseChange {
    Fetch(NewRelease),
    /// From the files that were kept when it was replaced.
    Restore(ReleaseRecord),
    Packages(Packages),
}

pub struct Packages {
    pub manager: PackageManager,
    /// With their versions; none for a commit's build, which comes as `files`.
    pub names: Vec<String>,
    pub files: Vec<(WebUrl, Option<Sha256>)>,
    pub version: Option<Version>,
    pub is_older: bool,
    pub repository: String,
    pub images: Vec<Asset>,
    pub images_dir: NodePath,
    pub proxies: Proxies,
}

pub struct NewRelease {
    pub release: Release,
    pub prefix: NodePath,
    pub images_dir: NodePath,
    /// What to take a bundle's version for if its binary cannot run here.
    pub presumed_version: Option<Version>,
}

#[derive(Clone, Copy, Default)]
pub struct ServiceWish {
    pub enable: bool,
    pub start: bool,
    pub restart: bool,
    pub wait: bool,
    /// Also wait for the Node object to be Ready.
    pub wait_ready: bool,
}

/// What the host's security tools need from us.
#[derive(Default)]
pub struct Security {
    pub relabel: bool,
    /// fapolicyd is at work, and this is our rules file now.
    pub fapolicyd_rules: Option<String>,
}

pub fn converge(node: &Node, goal: Goal<'_>) -> Result<Plan> {
    let Goal { layout, config, service, .. } = &goal;
    let installs = goal.release.is_some();
    let has_release = installs || node.installed.is_some();
    let mut steps = Vec::new();
    steps.extend(config_change(node, config).map(Step::WriteConfig));
    steps.extend(goal.settings.iter().cloned().map(Step::WriteFile));
    match Os::HOST {
        Os::Linux => steps.extend(linux_steps(node, &goal)),
        Os::Windows => steps.extend(windows::steps(
            node,
            layout,
            &config.path,
            has_release,
            service.enable,
            goal.variables,
        )?),
    }

    let outdated = node.restart_is_due || installs || steps.iter().any(Step::outdates_the_service);
    let takes_a_reboot = match &goal.release {
        Some(ReleaseChange::Packages(packages)) => packages.manager.is_transactional,
        _ => false,
    };
    let activation = activation(node, *service, outdated).filter(|_| !takes_a_reboot);
    let mut receipt = receipt(node, &goal, &steps);
    if service.restart && activation.is_some() && (node.is_started() || node.cluster.exists()) {
        let from = node.last_good_version().filter(|_| !goal.is_rollback).cloned();
        receipt.trial = Some(Trial { from });
    }
    let snapshot = snapshot(node, &goal, activation.is_some());
    if installs
        || snapshot.is_some()
        || !steps.is_empty()
        || node.receipt.as_ref() != Some(&receipt)
    {
        steps.push(Step::WriteReceipt(Box::new(receipt)));
    }
    // The package manager needs the repository's file, and systemd the package's unit.
    let at = steps
        .iter()
        .position(|step| !matches!(step, Step::WriteConfig(_) | Step::WriteFile(_)))
        .unwrap_or(steps.len());
    match goal.release {
        Some(ReleaseChange::Fetch(new)) => steps.insert(0, Step::InstallRelease(Box::new(new))),
        Some(ReleaseChange::Restore(previous)) => {
            steps.insert(0, Step::RestoreRelease(Box::new(previous)))
        }
        Some(ReleaseChange::Packages(packages)) => {
            steps.insert(at, Step::InstallPackages(Box::new(packages)))
        }
        None => {}
    }
    let steps = snapshot
        .into_iter()
        .chain(steps)
        .chain(goal.preparation.into_iter().map(Step::Prepare))
        .chain(activation)
        .collect();
    Ok(Plan { layout: goal.layout, role: node.role, is_rollback: goal.is_rollback, steps })
}

fn activation(node: &Node, wish: ServiceWish, outdated: bool) -> Option<Step> {
    let state = node.service.as_ref()?.state;
    if state.is_started() {
        // An agent that never joined retries its old settings for ever, and has no pods to disturb.
        let is_wanted = wish.restart || wish.start && !node.cluster.exists();
        return (outdated && is_wanted).then_some(Step::Restart(node.role));
    }
    // A service that crashed, or that a run stopped before it died, is meant to be running.
    let is_meant_to_run = state == State::Failed && node.is_enabled || node.trial().is_some();
    (wish.start || wish.restart && is_meant_to_run).then_some(Step::Start(node.role))
}

/// Also without a restart, since the new release starts at the next crash or boot.
fn snapshot(node: &Node, goal: &Goal<'_>, restarts: bool) -> Option<Step> {
    let running = node
        .last_run_version()
        .filter(|_| goal.wants_snapshot && node.has_etcd() && node.is_running())?;
    let target = match &goal.release {
        Some(ReleaseChange::Fetch(new)) => new.release.version(),
        Some(ReleaseChange::Packages(packages)) => packages.version.as_ref(),
        _ => Some(node.version().filter(|_| restarts)?),
    };
    (target != Some(running)).then(|| Step::Snapshot(running.snapshot_name()))
}

fn config_change(node: &Node, config: &Config) -> Option<ConfigChange> {
    let old = node.config_file.as_ref().map_or(Some(String::new()), ConfigFile::text);
    let new = &config.main.text;
    (old.as_ref() != Some(new)).then(|| ConfigChange {
        path: config.path.clone(),
        text: new.clone(),
        earlier: node.config_file.as_ref().map(|file| file.bytes.clone()),
        diff: masked_diff(&config.path.to_string(), &old.unwrap_or_default(), new),
    })
}

fn linux_steps(node: &Node, goal: &Goal<'_>) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut write = |path: &str, current: Option<&String>, text: String, purpose| {
        let differs = current != Some(&text);
        steps.extend(
            differs.then(|| Step::WriteFile(Setting::public(NodePath::fixed(path), text, purpose))),
        );
        differs
    };
    let profile = templates::profile_script(&goal.layout, &kubeconfig_of(goal.config));
    write(PROFILE_SCRIPT, node.profile_script.as_ref(), profile, "PATH for login shells");
    let new_rules = goal.security.fapolicyd_rules.as_ref().is_some_and(|current| {
        write(
            FAPOLICYD_RULES,
            Some(current),
            templates::fapolicyd_rules(&goal.layout),
            "lets RKE2's programs run",
        )
    });
    let enables = goal.service.enable && !node.is_enabled;
    if enables {
        steps.push(Step::EnableUnit {
            link: layout::enable_link(node.role),
            unit: goal.layout.unit(node.role),
        });
    }
    if goal.security.relabel && goal.release.is_some() {
        steps.push(Step::Relabel);
    }
    if (enables || goal.release.is_some()) && node.service.is_some() && !goal.skip_reload {
        steps.push(Step::ReloadUnits);
    }
    if new_rules && !goal.skip_reload {
        steps.push(Step::ReloadFapolicyd);
    }
    steps
}

fn receipt(node: &Node, goal: &Goal<'_>, steps: &[Step]) -> Receipt {
    let earlier = node.receipt.as_ref();
    let mut machine_path = earlier.map(|receipt| receipt.machine_path.clone()).unwrap_or_default();
    for step in steps {
        if let Step::AddToMachinePath(dirs) = step {
            machine_path.retain(|known| !dirs.contains(known));
            machine_path.extend(dirs.iter().cloned());
        }
    }
    Receipt {
        role: node.role,
        role_chosen: goal.role_chosen
            || node.settled_role.is_some()
            || goal.layout.is_packaged
            || earlier.is_some_and(|receipt| receipt.role_chosen),
        method: if goal.layout.is_packaged { Method::Rpm } else { Method::Tar },
        prefix: goal.layout.prefix.clone(),
        // The package manager keeps its own record.
        release: node.record().cloned().filter(|_| !goal.layout.is_packaged),
        previous: node.previous().cloned(),
        rolled_back: earlier.is_some_and(|receipt| receipt.rolled_back),
        trial: node.trial().cloned(),
        outdated_process: earlier.and_then(|receipt| receipt.outdated_process.clone()),
        machine_path,
    }
}
