//! All the checks of one node at once, for `doctor` and for a wait that has run out.

use super::server::cluster::{self, Cluster};
use super::server::{CaPin, Visit};
use super::settings::{self, ComingFiles, Occasion};
use super::{
    Check, Skip, Verdict, addresses, config, files, host, node, registry, release, version,
};
use crate::checks::{CheckId, CheckInput};
use crate::etcd::Etcd;
use crate::host::threads::side_by_side;
use crate::host::{Os, Role};
use std::collections::HashSet;

pub type Part<'a> = &'a (dyn Fn() -> Vec<Check> + Sync);

pub fn all_of(parts: &[Part<'_>]) -> Vec<Check> {
    side_by_side(parts, |part| part()).concat()
}

/// With the likeliest cause first, each finding once, and none that a probe contradicts.
pub fn ranked(checks: impl IntoIterator<Item = Check>) -> Vec<Check> {
    let mut ranked: Vec<Check> = checks.into_iter().map(Check::in_a_diagnosis).collect();
    let passed = ranked.iter().filter(|check| check.verdict == Verdict::Pass);
    let passed: HashSet<CheckId> = passed.map(|check| check.id).collect();
    ranked.retain(|check| check.refuted_by.is_none_or(|probe| !passed.contains(&probe)));
    let mut seen = HashSet::new();
    ranked.retain(|check| seen.insert((check.id, check.message.clone())));
    drop_repeated_quotes(&mut ranked);
    ranked.sort_by_key(Check::rank);
    ranked
}

/// A finding about a pod says more than one about the same line of its log, and takes its rank.
fn drop_repeated_quotes(checks: &mut Vec<Check>) {
    let quote = |check: &Check| {
        check.message.lines().find_map(|line| line.strip_prefix("  | ")).map(str::to_owned)
    };
    let (of_logs, mut others): (Vec<_>, Vec<_>) =
        checks.drain(..).enumerate().partition(|(_, check)| check.id.name().starts_with("log."));
    let mut kept = Vec::new();
    for (place, check) in of_logs {
        let line = quote(&check);
        let is_its_twin = |other: &Check| other.verdict == Verdict::Fail && quote(other) == line;
        match others.iter_mut().find(|(_, other)| line.is_some() && is_its_twin(other)) {
            Some((_, twin)) => twin.is_suspect &= check.rank() > 0,
            None => kept.push((place, check)),
        }
    }
    kept.extend(others);
    kept.sort_by_key(|(place, _)| *place);
    checks.extend(kept.into_iter().map(|(_, check)| check));
}

impl CheckInput<'_> {
    /// The config, the server, the registries and the machine.
    pub fn examine(&self, pin: &CaPin, skips: &[Skip]) -> Vec<Check> {
        let is_a_server = self.node.role == Role::Server;
        let asks_registries = !Skip::covers_the_group_of(skips, CheckId::RegistryImage);
        let server = || {
            let (checks, cluster) = self.server(pin, skips);
            let image = (asks_registries && !is_a_server)
                .then(|| registry::of_the_image(self, cluster.as_ref()).checks);
            [checks, image.unwrap_or_default()].concat()
        };
        let proxy = || {
            self.config
                .server()
                .and_then(|server| cluster::proxy(&server, &self.node.proxies(self.root)))
                .into_iter()
                .collect()
        };
        let own_image = || {
            if asks_registries && is_a_server {
                registry::of_the_image(self, None).checks
            } else {
                Vec::new()
            }
        };
        all_of(&[
            &|| self.of_config(),
            &|| self.of_settings(),
            &proxy,
            &|| if asks_registries { registry::of_the_file(self) } else { Vec::new() },
            &server,
            &own_image,
            &|| self.of_etcd(),
            &|| Vec::from_iter(version::is_not_ahead_of_its_servers(self)),
            &|| self.of_host(),
            &|| files::program(self).into_iter().chain(files::certificates(self)).collect(),
        ])
    }

    fn of_config(&self) -> Vec<Check> {
        let Self { root, node, config, .. } = *self;
        if let Some(error) = &node.config_error {
            return vec![
                Check::fail(CheckId::ConfigReadable, &error.message, &error.fix)
                    .with_code(error.code),
            ];
        }
        let mut checks = config::lint(root, config, node.role, None, |_| true);
        if let Some(version) = self.version {
            let faults = release::accepts_the_config(self, version);
            checks.extend(faults.into_iter().map(|(_, check)| check));
        }
        checks.extend(config::files_of_components(self));
        for path in &node.exposed_configs {
            let fix = match Os::HOST {
                Os::Linux => {
                    format!("Run `chmod 600 {}`.", Os::HOST.command_word(&path.to_string())).into()
                }
                Os::Windows => host::windows::fix_by_preparing(root),
            };
            let message = format!("{path} holds a secret, and every user can read it");
            checks.push(Check::warn(CheckId::ConfigAccess, message, fix));
        }
        let token = config.token(root);
        let is_blank = node.installed.is_none()
            && config.files().all(|(_, document)| document.entries.is_empty());
        match &token {
            Err(error) => {
                checks.push(Check::fail(CheckId::ConfigToken, &error.message, &error.fix))
            }
            Ok(_) if is_blank => {}
            // A slip in a key or a file's name says more than the value that is then missing.
            Ok(token) => {
                let is_explained = checks.iter().any(|check| check.is_suspect);
                let faults = config::can_start(
                    config,
                    node.role,
                    config.server().as_ref(),
                    token.as_ref(),
                    &node.cluster,
                );
                checks.extend(faults.into_iter().map(|check| check.suspect_if(is_explained)));
                checks.extend(addresses::keeps_the_name_in_its_certificate(self, token.as_ref()));
            }
        }
        checks
    }

    fn of_settings(&self) -> Vec<Check> {
        if self.node.config_error.is_some() {
            return Vec::new();
        }
        settings::checks(self, &ComingFiles::default(), Occasion::Diagnosis)
    }

    fn server(&self, pin: &CaPin, skips: &[Skip]) -> (Vec<Check>, Option<Cluster>) {
        let Some(server) = self.config.server() else { return (Vec::new(), None) };
        let token = self.config.token(self.root).ok().flatten();
        let role = self.node.role;
        let agent_token = self.config.agent_token(self.root).ok().flatten();
        let agent_token = agent_token.as_ref().filter(|_| role == Role::Server);
        let visit = Visit { server: &server, role, token: token.as_ref(), agent_token, pin };
        let findings = if Skip::covers(skips, CheckId::ConfigAgentToken) {
            visit.look_in_its_own_role()
        } else {
            visit.look()
        };
        let is_a_member = self.node.cluster.exists();
        let fit = findings.cluster.iter().flat_map(|cluster| cluster.checks(self.config, role));
        let fit = fit.map(|check| check.fatal_if(!is_a_member));
        let etcd = findings.members.checks(self);
        (findings.checks.iter().cloned().chain(fit).chain(etcd).collect(), findings.cluster)
    }

    fn of_etcd(&self) -> Vec<Check> {
        if !self.node.cluster.has_datastore {
            return Vec::new();
        }
        let etcd = Etcd::of_this_server(self.root, self.layout);
        etcd.map(|etcd| etcd.what_is_sound()).unwrap_or_default()
    }

    fn of_host(&self) -> Vec<Check> {
        if !self.root.is_live() {
            return host::space(self);
        }
        let mut checks = host::check(self.root, self.node, self.layout, None, true);
        checks.extend(host::search_paths(self).into_iter().chain(host::fitness(self)));
        checks.extend(node::can_be_started(self.root, self.node));
        checks.extend(node::is_not_held(self.root));
        if let Some(version) = self.version {
            checks.extend(release::runs_on_these_cgroups(self, version));
        }
        checks
    }
}
