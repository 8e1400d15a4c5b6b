//! The plan that brings a node to a goal; `install` and `configure` differ only in the goal.

use super::{ConfigChange, Plan, Step, windows};
use crate::config::{Config, ConfigFile, masked_diff};
use crate::error::Result;
use crate::host::{NodePath, Os};
use crate::node::layout::{self, FAPOLICYD_RULES, PROFILE_SCRIPT};
use crate::node::{Layout, Method, Node, Receipt, kubeconfig_of, templates};
use crate::release::{Release, Version};

pub struct Goal<'a> {
    pub layout: Layout,
    /// Whether the user named the type, or did something that depends on it.
    pub role_chosen: bool,
    /// `None` keeps what is installed.
    pub release: Option<NewRelease>,
    pub config: &'a Config,
    pub service: ServiceWish,
    pub security: Security,
    pub skip_reload: bool,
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
    match Os::HOST {
        Os::Linux => steps.extend(linux_steps(node, &goal)),
        Os::Windows => {
            steps.extend(windows::steps(node, layout, &config.path, has_release, service.enable)?)
        }
    }

    let receipt = receipt(node, &goal, &steps);
    let outdated = node.restart_is_due || installs || steps.iter().any(Step::outdates_the_service);
    if installs || !steps.is_empty() || node.receipt.as_ref() != Some(&receipt) {
        steps.push(Step::WriteReceipt(Box::new(receipt)));
    }

    if node.is_started() {
        // An agent that never joined retries its old settings for ever, and has no pods to disturb.
        if outdated && (service.restart || service.start && !node.cluster.exists()) {
            steps.push(Step::Restart(node.role));
        }
    } else if service.start && node.service.is_some() {
        steps.push(Step::Start(node.role));
    }
    let release = goal.release.map(|release| Step::InstallRelease(Box::new(release)));
    Ok(Plan {
        layout: goal.layout,
        role: node.role,
        steps: release.into_iter().chain(steps).collect(),
    })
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
        steps.extend(differs.then(|| Step::WriteFile {
            path: NodePath::fixed(path),
            text,
            purpose,
        }));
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
    // Where something else has replaced our release, that release is the previous one.
    let replaced = earlier
        .and_then(|receipt| receipt.release.clone())
        .filter(|ours| Some(&ours.version) != node.version());
    Receipt {
        role: node.role,
        role_chosen: goal.role_chosen
            || node.settled_role.is_some()
            || earlier.is_some_and(|receipt| receipt.role_chosen),
        method: node.installed.as_ref().map_or(Method::Tar, |installed| installed.method),
        prefix: goal.layout.prefix.clone(),
        release: node.record().cloned(),
        previous: replaced.or_else(|| earlier?.previous.clone()),
        outdated_process: earlier.and_then(|receipt| receipt.outdated_process.clone()),
        machine_path,
    }
}
