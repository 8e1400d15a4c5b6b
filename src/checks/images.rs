//! Whether a release's image archives cover what the node runs.

use super::Check;
use super::server::cluster::Cluster;
use crate::checks::{CheckId, CheckInput};
use crate::error::Remedy;
use crate::host::{NodePath, Os, Platform, Role};
use crate::release::{Version, images};
use crate::text::list;
use std::collections::BTreeSet;

const CNIS: [&str; 4] = ["canal", "calico", "cilium", "flannel"];

/// `brought` names the archives that come with `version`.
pub fn coverage(
    input: &CheckInput<'_>,
    version: &Version,
    brought: &[&str],
    dir: &NodePath,
    platform: Platform,
    cluster: Option<&Cluster>,
) -> Option<Check> {
    let node = input.node;
    let present = input.root.list(dir).unwrap_or_default();
    let components = |names: &mut dyn Iterator<Item = &str>| -> BTreeSet<String> {
        names.flat_map(|name| images::components_of(name, platform)).map(str::to_owned).collect()
    };
    let mut have = components(&mut brought.iter().copied());
    let of_the_node = components(&mut present.iter().map(String::as_str));
    let is_an_upgrade = node.version().is_some_and(|old| old != version);
    if have.is_empty() && (of_the_node.is_empty() || !is_an_upgrade) {
        return None;
    }
    let mut needed = match (Os::HOST, node.role) {
        (Os::Windows, _) => BTreeSet::new(),
        (_, Role::Server) => configured(input),
        (_, Role::Agent) => of_an_agent(input, &of_the_node, cluster),
    };
    needed.remove(ingress_in_the_core(version));
    needed.insert("core".into());
    if !is_an_upgrade {
        have.extend(of_the_node);
    }
    let missing = Some(list(needed.difference(&have))).filter(|missing| !missing.is_empty())?;
    let has_a_registry = input.config.text("system-default-registry").is_some()
        || input.registries().is_ok_and(|file| !file.all_mirrors().is_empty());
    let stale = if is_an_upgrade {
        format!("; those in {dir} are of the old release")
    } else {
        String::new()
    };
    let how = if Os::HOST == Os::Windows {
        "--images --windows-build BUILD".into()
    } else {
        format!("--images={}", needed.into_iter().collect::<Vec<_>>().join(","))
    };
    let fix = Remedy::RunElsewhere.worded(format!(
        "Make the bundle with `rke2-install download --version {version} {how} --output DIR`."
    ));
    Some(
        Check::fail(
            CheckId::ImagesMissing,
            format!("no image archive of {version} has: {missing}{stale}"),
            fix,
        )
        .fatal_if(!has_a_registry),
    )
}

/// The default ingress is in the core archive, and has no archive of its own.
fn ingress_in_the_core(version: &Version) -> &'static str {
    if version.minor() >= (1, 36) { "traefik" } else { "ingress-nginx" }
}

/// An agent's config does not say what the cluster runs, so what it has had counts.
fn of_an_agent(
    input: &CheckInput<'_>,
    had: &BTreeSet<String>,
    cluster: Option<&Cluster>,
) -> BTreeSet<String> {
    let mut needed = had.clone();
    if let Some(cni) = cluster.and_then(Cluster::cni) {
        needed.retain(|name| !CNIS.contains(&name.as_str()));
        needed.insert(cni.into());
    } else if CNIS.iter().filter(|cni| had.contains(**cni)).count() > 1 {
        // The combined archive has Canal whether or not it is used.
        needed.remove("canal");
    }
    // Without an archive for another ingress, it has run the one in its core archive.
    let had_no_other = !had.contains("traefik") && !had.contains("ingress-nginx");
    if let Some(old) = input.node.version()
        && had_no_other
        && input.node.cluster.exists()
    {
        needed.insert(ingress_in_the_core(old).into());
    }
    needed.retain(|name| !cluster.is_some_and(|cluster| cluster.disables(&format!("rke2-{name}"))));
    needed
}

/// A cluster that names no ingress keeps the one that it has, whatever the new default is.
pub(super) fn keeps_ingress_nginx(input: &CheckInput<'_>) -> bool {
    let CheckInput { root, node, layout, .. } = input;
    let chart = root.locate(&layout.data_dir.join("server/manifests/rke2-ingress-nginx.yaml"));
    // RKE2 leaves only a line of comment in the chart of an ingress that is not in use.
    let has_the_chart = chart.is_ok_and(|file| file.metadata().is_ok_and(|file| file.len() > 100));
    let had_it_by_default =
        node.version().is_some_and(|old| ingress_in_the_core(old) == "ingress-nginx");
    node.cluster.exists() && (had_it_by_default || has_the_chart)
}

fn configured(input: &CheckInput<'_>) -> BTreeSet<String> {
    let config = input.config;
    let mut needed = config.split_list("cni");
    needed.extend(needed.is_empty().then(|| "canal".into()));
    let ingresses = config.split_list("ingress-controller");
    if ingresses.is_empty() && keeps_ingress_nginx(input) {
        needed.push("ingress-nginx".into());
    }
    needed.extend(ingresses);
    needed.extend(
        config
            .text("cloud-provider-name")
            .filter(|name| name != "vsphere")
            .map(|name| name.replace("rancher-", "")),
    );
    let disabled = config.split_list("disable");
    needed
        .into_iter()
        .filter(|name| {
            images::COMPONENTS.contains(&name.as_str())
                && !disabled.contains(&format!("rke2-{name}"))
        })
        .collect()
}
