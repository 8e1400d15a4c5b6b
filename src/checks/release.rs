//! Whether one release accepts this config and this machine.

use super::Check;
use crate::checks::{CheckId, CheckInput};
use crate::error::Code;
use crate::host::{NodePath, Os};
use crate::release::{Version, profiles};

/// From this minor the kubelet exits on cgroup v1, unless it is told otherwise.
const NEEDS_CGROUP_V2: (u64, u64) = (1, 35);

pub fn knows_the_profile(input: &CheckInput<'_>, version: &Version) -> Option<Check> {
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
