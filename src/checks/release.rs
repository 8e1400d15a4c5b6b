//! Whether one release accepts this config and this machine.

use super::Check;
use crate::checks::health::StaticPod;
use crate::checks::{CheckId, CheckInput};
use crate::config::forms;
use crate::error::Code;
use crate::host::{NodePath, Os};
use crate::release::removed::{Kind, is_refused};
use crate::release::{Version, profiles};

/// From this minor the kubelet exits on cgroup v1, unless it is told otherwise.
const NEEDS_CGROUP_V2: (u64, u64) = (1, 35);

/// Each fault comes with the key that it is about.
pub fn accepts_the_config(input: &CheckInput<'_>, version: &Version) -> Vec<(&'static str, Check)> {
    let profile = knows_the_profile(input, version).map(|check| ("profile", check));
    let mut faults = Vec::from_iter(profile);
    let pods = StaticPod::ALL.into_iter().filter(|&pod| {
        // A component from an image of the user's may be of any version.
        pod.is_for(input.node.role) && input.config.text(&format!("{}-image", pod.name())).is_none()
    });
    let mut keys: Vec<&str> = pods.map(StaticPod::key_of_arguments).collect();
    if input.config.text("runtime-image").or(input.config.text("kubelet-path")).is_none() {
        keys.push("kubelet-arg");
    }
    for key in keys.into_iter().filter(|&key| key != StaticPod::Etcd.key_of_arguments()) {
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

fn refused_part(version: &Version, key: &str, item: &str) -> Option<String> {
    let item = item.trim_start_matches('-');
    let (flag, value) = item.split_once('=').unwrap_or((item, ""));
    let mut names = value.split(',').filter_map(|each| each.trim().split('=').next());
    match flag {
        "feature-gates" => names
            .find(|name| is_refused(version, Kind::FeatureGate, name))
            .map(|name| format!("the feature gate {name}")),
        "enable-admission-plugins" | "disable-admission-plugins" => names
            .find(|name| is_refused(version, Kind::AdmissionPlugin, name))
            .map(|name| format!("the admission plugin {name}")),
        "node-labels" => names
            .find(|name| !forms::is_for_a_kubelet_to_set(name))
            .map(|name| format!("the label {name}")),
        _ => is_refused(version, Kind::Flag(key), flag).then(|| format!("the flag {flag}")),
    }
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
    let check = Check::fail(
        CheckId::ConfigRelease,
        format!("{place}: {version} does not know the profile {profile}, and would exit"),
        format!("Add `--profile {}` to this command.", known.first()?),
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
        "Boot with systemd.unified_cgroup_hierarchy=1, or add \
         `--set kubelet-arg+=fail-cgroupv1=false` to this command.",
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
