//! The checks of the machine and the config that need neither a release nor the network.

use crate::checks;
use crate::checks::settings::{self, ComingFiles, Occasion};
use crate::checks::{Check, CheckId};
use crate::config::registries::Registries;
use crate::config::{Config, Token};
use crate::error::Remedy;
use crate::host::{Platform, Role, Root};
use crate::node::Rke2State;
use crate::request::NodeSpec;
use crate::resolve::rke2::node::ResolvedNode;

pub struct Preflight<'a> {
    pub request: &'a NodeSpec,
    pub resolved: &'a ResolvedNode,
    pub root: &'a Root,
}

impl Preflight<'_> {
    /// `fixed` names the checks whose findings this run's own steps put right.
    pub fn checks(
        &self,
        platform: Option<Platform>,
        token: Option<&Token>,
        fixed: &[CheckId],
    ) -> Vec<Check> {
        let ResolvedNode { node, goal, .. } = self.resolved;
        let must_run = goal.action.must_run();
        let mut found = checks::host::check(self.root, node, &goal.layout, platform, must_run);
        found.extend(self.of_the_config());
        found.extend(self.of_the_node());
        found.extend(self.of_the_settings());
        if goal.action.may_start(node) || node.installed.is_none() {
            let mut fitness = checks::host::fitness(&self.resolved.input(self.root));
            fitness.retain(|check| !fixed.contains(&check.id));
            found.extend(fitness.into_iter().map(|check| check.fatal_if(must_run)));
        }
        if must_run {
            let input = self.resolved.input(self.root);
            found.extend(checks::config::files_of_components(&input));
            found.extend(checks::config::of_new_registries(&input));
            let server = goal.config.server();
            found.extend(checks::config::can_start(
                &goal.config,
                node.role,
                server.as_ref(),
                token,
                &node.cluster,
            ));
        }
        if goal.action.may_start(node) {
            found = found.into_iter().map(before_a_start).collect();
        }
        found
    }

    /// A fault that was there before stops only a run that starts the service.
    fn of_the_config(&self) -> Vec<Check> {
        let ResolvedNode { node, goal, registries, .. } = self.resolved;
        let config = &goal.config;
        let matters = |key: &str| goal.action.must_run() || differs(key, config, &node.config);
        let coming = registries.as_ref().map(|_| Registries::path(config));
        let mut found =
            checks::config::lint(self.root, config, node.role, coming.as_ref(), matters);
        found.extend(becomes_a_server_unasked(self.request, node, config));
        if !self.request.installs
            && let Some(version) = node.version()
        {
            let faults =
                checks::release::accepts_the_config(&self.resolved.input(self.root), version);
            found.extend(faults.into_iter().map(|(key, check)| check.fatal_if(matters(key))));
        }
        found
    }

    fn of_the_settings(&self) -> Vec<Check> {
        // A server whose database is replaced gets a cluster that exists, and cannot be asked yet.
        if self.request.maintenance.database.is_some() {
            return Vec::new();
        }
        let ResolvedNode { node, goal, .. } = self.resolved;
        let given = &self.request.files;
        let folder = goal.layout.data_dir.join("server/manifests");
        let manifests =
            given.manifests.iter().map(|(name, text)| (folder.join(name), text.clone()));
        let others = given.others.iter().filter(|(path, _)| path.is_inside(&folder));
        let others = others.filter_map(|(path, file)| Some((path.clone(), file.text()?)));
        let coming = ComingFiles {
            written: manifests.chain(others).collect(),
            removed: given.removed.clone(),
        };
        let occasion = if goal.action.may_start(node) { Occasion::Start } else { Occasion::Change };
        settings::checks(&self.resolved.input(self.root), &coming, occasion)
    }

    fn of_the_node(&self) -> Vec<Check> {
        let ResolvedNode { node, goal, .. } = self.resolved;
        let must_run = goal.action.must_run();
        let data_dir = &goal.layout.data_dir;
        let mut found = Vec::new();
        found.extend(checks::host::windows::service_can_be_changed(self.root, node.role.service()));
        if must_run || goal.service.enable {
            found.extend(checks::node::can_be_started(self.root, node));
        }
        if must_run && self.request.maintenance.database.is_none() {
            found.extend(checks::node::is_not_held(self.root));
        }
        if must_run || self.request.installs || *data_dir != node.layout.data_dir {
            found.extend(checks::node::spares_other_files(self.root, data_dir));
        }
        if must_run || self.request.installs {
            let fault = checks::node::keeps_its_data_dir(self.root, node, data_dir);
            found.extend(fault.map(|check| check.fatal_if(must_run)));
        }
        found
    }
}

/// A file that is missing may still come while the service is not started. At a start it is too late.
fn before_a_start(check: Check) -> Check {
    if check.id == CheckId::ConfigMissingFile { check.in_a_diagnosis() } else { check }
}

/// The scripts make a server of such a node too, but its config looks like an agent's.
fn becomes_a_server_unasked(
    request: &NodeSpec,
    node: &Rke2State,
    config: &Config,
) -> Option<Check> {
    let is_unasked =
        request.role.is_none() && request.founder.is_none() && node.settled_role.is_none();
    let is_chosen = node.receipt.as_ref().is_some_and(|receipt| receipt.role_chosen);
    if !is_unasked || is_chosen || node.role != Role::Server || config.text("server").is_none() {
        return None;
    }
    Some(Check::warn(
        CheckId::NodeType,
        "the config names a server to join, and without a type this node joins as a \
         control-plane node",
        Remedy::OneNodeFlag.worded(
            "For a worker, add `--type agent` to this command. `--type server` says that it is \
             meant.",
        ),
    ))
}

/// A key that is left blank differs from one that is absent.
fn differs(key: &str, new: &Config, old: &Config) -> bool {
    let values = |config: &Config| -> Vec<String> {
        config.flags_for(key).into_iter().flat_map(|flags| flags.values).collect()
    };
    new.list(key) != old.list(key) || values(new) != values(old)
}
