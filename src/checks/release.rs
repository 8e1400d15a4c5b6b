//! Whether one release accepts this config and this machine.

use super::Check;
use crate::checks::{CheckId, CheckInput};
use crate::config::{Passed, forms};
use crate::error::{Code, Fix, Remedy};
use crate::host::{NodePath, Os, Role};
use crate::node::StaticPod;
use crate::release::removed::{Kind, LASTING_GATES, NEWEST_KNOWN, is_refused};
use crate::release::{Version, profiles};
use crate::text::list;

/// From this minor the kubelet exits on cgroup v1, unless it is told otherwise.
const NEEDS_CGROUP_V2: (u64, u64) = (1, 35);

/// From this minor a server exits if ingress-nginx is its only ingress (rancher/rke2#11156).
const NEEDS_TRAEFIK: (u64, u64) = (1, 37);

/// Each fault comes with the key that it is about.
pub fn accepts_the_config(input: &CheckInput<'_>, version: &Version) -> Vec<(&'static str, Check)> {
    let profile = knows_the_profile(input, version).map(|check| ("profile", check));
    let mut faults = Vec::from_iter(profile);
    faults.extend(has_the_ingress(input, version).map(|check| ("ingress-controller", check)));
    faults.extend(is_newer_than_the_table(input, version).map(|check| ("", check)));
    for key in keys_of_arguments(input) {
        for item in input.config.list(key) {
            let Some(what) = refused_part(version, key, &item) else { continue };
            let place = input.config.place_of_item(key, &item).unwrap_or_default();
            let check = Check::fail(
                CheckId::ConfigRelease,
                format!("{place}: {key} has {what}, on which that component exits in {version}"),
                format!("Remove it from {key}."),
            );
            faults.push((key, check.with_code(Code::ConfigInvalid)));
        }
    }
    faults
}

/// The keys with arguments for those of Kubernetes' programs that come with the release.
fn keys_of_arguments(input: &CheckInput<'_>) -> Vec<&'static str> {
    let pods = StaticPod::ALL.into_iter().filter(|&pod| {
        // A component from an image of the user's may be of any version.
        let is_pinned = input.config.text(&format!("{}-image", pod.name())).is_some();
        pod != StaticPod::Etcd && pod.is_for(input.node.role) && !is_pinned
    });
    let mut keys: Vec<&str> = pods.map(StaticPod::key_of_arguments).collect();
    if input.config.text("runtime-image").or(input.config.text("kubelet-path")).is_none() {
        keys.push("kubelet-arg");
    }
    keys
}

fn refused_part(version: &Version, key: &str, item: &str) -> Option<String> {
    let passed = Passed::of(item);
    let (flag, mut names) = (passed.name(), passed.listed_names());
    match flag.as_str() {
        "feature-gates" => names
            .find(|name| is_refused(version, Kind::FeatureGate, name))
            .map(|name| format!("the feature gate {name}")),
        "enable-admission-plugins" | "disable-admission-plugins" => names
            .find(|name| is_refused(version, Kind::AdmissionPlugin, name))
            .map(|name| format!("the admission plugin {name}")),
        "node-labels" => names
            .find(|name| !forms::is_for_a_kubelet_to_set(name))
            .map(|name| format!("the label {name}")),
        _ => is_refused(version, Kind::Flag(key), &flag).then(|| format!("the flag {flag}")),
    }
}

/// For where the release's own programs cannot be asked. A gate that the table does not name may
/// be gone all the same, but only in a newer minor.
pub fn may_lack_a_gate(input: &CheckInput<'_>, version: &Version) -> Vec<Check> {
    let keys = keys_of_arguments(input).into_iter();
    keys.filter_map(|key| unlisted_gates(input, version, key)).collect()
}

fn unlisted_gates(input: &CheckInput<'_>, version: &Version, key: &str) -> Option<Check> {
    if version.minor() <= input.node.version()?.minor() {
        return None;
    }
    let arguments: Vec<Passed> =
        input.config.list(key).iter().map(|item| Passed::of(item)).collect();
    let of_gates = arguments.iter().filter(|passed| passed.name() == "feature-gates");
    let mut gates: Vec<&str> = of_gates.flat_map(Passed::listed_names).collect();
    gates.retain(|gate| {
        !gate.is_empty()
            && !LASTING_GATES.contains(gate)
            && !is_refused(version, Kind::FeatureGate, gate)
    });
    (!gates.is_empty()).then(|| {
        Check::warn(
            CheckId::ConfigRelease,
            format!(
                "rke2-install cannot tell whether {version} still has these feature gates of \
                 {key}: {}",
                list(&gates)
            ),
            "A component exits on a gate that it does not know. Look for them in Kubernetes' \
             list of removed feature gates, and remove those that you no longer need.",
        )
    })
}

/// It is said only of a release that the node does not have yet.
fn is_newer_than_the_table(input: &CheckInput<'_>, version: &Version) -> Option<Check> {
    let is_unknown = version.minor() > (1, NEWEST_KNOWN) && input.node.version() != Some(version);
    is_unknown.then(|| {
        Check::warn(
            CheckId::ConfigRelease,
            format!(
                "this rke2-install knows the dropped flags and settings up to v1.{NEWEST_KNOWN}, \
                 so it cannot tell whether {version} accepts the config"
            ),
            "Use a newer rke2-install, or compare the config with the notes of that release.",
        )
    })
}

fn has_the_ingress(input: &CheckInput<'_>, version: &Version) -> Option<Check> {
    let named = input.config.split_list("ingress-controller");
    let names = |controller: &str| named.iter().any(|each| each == controller);
    let is_alone = names("ingress-nginx") && !names("traefik");
    if input.node.role != Role::Server || version.minor() < NEEDS_TRAEFIK || !is_alone {
        return None;
    }
    let place = input.config.place_of("ingress-controller").unwrap_or_default();
    let fix = if input.config.split_list("disable").iter().any(|name| name == "rke2-ingress-nginx")
    {
        Fix::from("The config disables rke2-ingress-nginx. To go on without an ingress of RKE2's,")
            .and(
                Remedy::set_on_servers("ingress-controller", "none")
                    .worded("add `--set ingress-controller=none` to this command."),
            )
    } else {
        Fix::from(
            "Move to Traefik first, as RKE2's guide to the ingress migration describes. To run \
             both, give Traefik other ports as that guide does, and",
        )
        .and(
            Remedy::set_on_servers("ingress-controller", "[ingress-nginx, traefik]").worded(
                "add `--set ingress-controller=ingress-nginx --set ingress-controller+=traefik` \
                 to this command.",
            ),
        )
    };
    let check = Check::fail(
        CheckId::ConfigRelease,
        format!("{place}: {version} runs ingress-nginx only beside traefik, and would exit"),
        fix,
    );
    Some(check.with_code(Code::ConfigInvalid))
}

fn knows_the_profile(input: &CheckInput<'_>, version: &Version) -> Option<Check> {
    if Os::HOST != Os::Linux {
        return None;
    }
    let profile = input.config.text("profile")?;
    let known = profiles::of(version);
    // A name that no release knows is a finding of its own.
    if known.contains(&profile.as_str()) || !profiles::ALL.contains(&profile.as_str()) {
        return None;
    }
    let place = input.config.place_of("profile").unwrap_or_default();
    let usable = known.first()?;
    let check = Check::fail(
        CheckId::ConfigRelease,
        format!("{place}: {version} does not know the profile {profile}, and would exit"),
        Remedy::set_key("profile", usable)
            .worded(format!("Add `--profile {usable}` to this command.")),
    );
    Some(check.with_code(Code::ConfigInvalid))
}

pub fn runs_on_these_cgroups(input: &CheckInput<'_>, version: &Version) -> Option<Check> {
    let CheckInput { root, config, .. } = input;
    let has_v1 = root.is_live()
        && root.exists(&NodePath::fixed("/proc/cgroups"))
        && !root.exists(&NodePath::fixed("/sys/fs/cgroup/cgroup.controllers"));
    if version.minor() < NEEDS_CGROUP_V2 || !has_v1 || config.is_on("disable-agent") {
        return None;
    }
    if allows_cgroup_v1(input) {
        return None;
    }
    Some(Check::fail(
        CheckId::HostCgroups,
        format!("this machine uses cgroup v1, on which the kubelet of {version} exits"),
        Fix::from("Boot with systemd.unified_cgroup_hierarchy=1, or").and(
            Remedy::set_key("kubelet-arg+", "fail-cgroupv1=false")
                .worded("add `--set kubelet-arg+=fail-cgroupv1=false` to this command."),
        ),
    ))
}

fn allows_cgroup_v1(input: &CheckInput<'_>) -> bool {
    let CheckInput { root, config, layout, .. } = input;
    let argument = |name: &str| config.argument("kubelet-arg", name);
    if let Some(value) = argument("fail-cgroupv1") {
        return matches!(value.to_lowercase().as_str(), "false" | "f" | "0");
    }
    let path = |name: &str| argument(name)?.parse::<NodePath>().ok();
    let mut files: Vec<NodePath> = path("config").into_iter().collect();
    for dir in
        [layout.data_dir.join("agent/etc/kubelet.conf.d")].into_iter().chain(path("config-dir"))
    {
        files.extend(root.list(&dir).unwrap_or_default().iter().map(|name| dir.join(name)));
    }
    let allows = |text: String| text.replace([' ', '"'], "").contains("failCgroupV1:false");
    files.iter().filter_map(|file| root.peek(file)).any(allows)
}
