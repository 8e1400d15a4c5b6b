//! Whether a release's image archives cover what the node runs.

use super::Check;
use super::survey::Subject;

use crate::host::{NodePath, Os, Platform, Role};
use crate::release::{Version, images};
use crate::text::list;
use std::collections::BTreeSet;

/// `brought` names the archives that come with `version`.
pub fn coverage(
    subject: &Subject<'_>,
    version: &Version,
    brought: &[&str],
    dir: &NodePath,
    platform: Platform,
    cluster_cni: Option<&str>,
) -> Option<Check> {
    let (node, present) = (subject.node, subject.root.list(dir).unwrap_or_default());
    let components = |names: &mut dyn Iterator<Item = &str>| -> BTreeSet<String> {
        names.flat_map(|name| images::components_of(name, platform)).map(str::to_owned).collect()
    };
    let (mut have, of_the_node) = (
        components(&mut brought.iter().copied()),
        components(&mut present.iter().map(String::as_str)),
    );
    let is_an_upgrade = node.version().is_some_and(|old| old != version);
    if have.is_empty() && (of_the_node.is_empty() || !is_an_upgrade) {
        return None;
    }
    let mut needed = match (Os::HOST, node.role, cluster_cni) {
        (Os::Windows, ..) => BTreeSet::new(),
        (_, Role::Server, _) => configured(subject, version),
        (_, Role::Agent, Some(cni)) => BTreeSet::from([cni.to_owned()]),
        // The combined archive has Canal whether or not it is used.
        (_, Role::Agent, None) => of_the_node
            .iter()
            .filter(|name| *name != "canal" || of_the_node.len() == 2)
            .cloned()
            .collect(),
    };
    needed.insert("core".into());
    if !is_an_upgrade {
        have.extend(of_the_node);
    }
    let missing = Some(list(needed.difference(&have))).filter(|missing| !missing.is_empty())?;
    let has_a_registry = subject.config.text("system-default-registry").is_some()
        || subject.registries().is_ok_and(|file| !file.all_mirrors().is_empty());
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
    let fix = format!("Make the bundle with `rke2-install download {how} --output DIR`.");
    Some(
        Check::fail(
            "images.missing",
            format!("no image archive of {version} has: {missing}{stale}"),
            fix,
        )
        .fatal_if(!has_a_registry),
    )
}

fn configured(subject: &Subject<'_>, version: &Version) -> BTreeSet<String> {
    let config = subject.config;
    let mut needed = config.split_list("cni");
    needed.extend(needed.is_empty().then(|| "canal".into()));
    // The default ingress is in the core archive.
    let in_core = if version.minor() >= (1, 36) { "traefik" } else { "ingress-nginx" };
    needed
        .extend(config.split_list("ingress-controller").into_iter().filter(|name| name != in_core));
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
