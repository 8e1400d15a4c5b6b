//! Plans for system-upgrade-controller.

use crate::config::scalar::quoted;
use crate::host::Os;
use crate::request::{JOB_OPTIONS, Rollout};

const ETCD: &str = "node-role.kubernetes.io/etcd";
const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
const SYSTEM: &str = r"NT AUTHORITY\SYSTEM";
/// Without this annotation, the controller runs a Plan again only for a new version.
const IN_THE_DIGEST: &str = "spec.upgrade.image,spec.upgrade.args,spec.upgrade.envs";
/// The jobs bound their own waits. Zero would mean no limit only from controller v0.15.3.
const DEADLINE_SECONDS: u32 = 24 * 60 * 60;

struct Group {
    name: &'static str,
    os: Os,
    /// Labels that its nodes have, or lack.
    labels: &'static [(&'static str, bool)],
    after: &'static [&'static str],
    is_of_servers: bool,
}

const AGENTS: Group = Group {
    name: "rke2-linux-agents",
    os: Os::Linux,
    labels: &[(CONTROL_PLANE, false), (ETCD, false)],
    after: &["rke2-etcd", "rke2-servers"],
    is_of_servers: false,
};
/// A selector cannot say "or", so servers with etcd alone have a Plan of their own.
const OF_RKE2: [Group; 4] = [
    Group {
        name: "rke2-etcd",
        labels: &[(CONTROL_PLANE, false), (ETCD, true)],
        after: &[],
        is_of_servers: true,
        ..AGENTS
    },
    Group {
        name: "rke2-servers",
        labels: &[(CONTROL_PLANE, true)],
        after: &["rke2-etcd"],
        is_of_servers: true,
        ..AGENTS
    },
    AGENTS,
    Group { name: "rke2-windows-agents", os: Os::Windows, ..AGENTS },
];
const OF_THE_AGENT: [Group; 2] = [
    Group { name: "rancher-agent-linux", labels: &[], after: &[], ..AGENTS },
    Group { name: "rancher-agent-windows", os: Os::Windows, labels: &[], after: &[], ..AGENTS },
];

pub fn all(rollout: &Rollout) -> String {
    let groups: &[Group] = if rollout.is_of_the_agent { &OF_THE_AGENT } else { &OF_RKE2 };
    groups
        .iter()
        .map(|group| plan(rollout, group).join("\n") + "\n")
        .collect::<Vec<_>>()
        .join("---\n")
}

/// Kubernetes would put variables in for `$(NAME)`.
fn literal(text: &str) -> String {
    quoted(&text.replace('$', "$$"))
}

fn container(kind: &str, image: &str, os: Os, arguments: &[String]) -> Vec<String> {
    let arguments: Vec<String> = arguments.iter().map(|argument| literal(argument)).collect();
    let mut lines = vec![
        format!("  {kind}:"),
        format!("    image: {}", quoted(image)),
        format!("    args: [{}]", arguments.join(", ")),
    ];
    // The controller adds this by itself only from v0.19.
    if os == Os::Windows {
        lines.push("    securityContext:".into());
        lines.push(format!(
            "      windowsOptions: {{hostProcess: true, runAsUserName: '{SYSTEM}'}}"
        ));
    }
    lines
}

/// A HostProcess container is started through `cmd /c`, which acts on `&`, `%` and the like. So
/// options with anything but plain characters reach it in a variable.
fn upgrade_container(rollout: &Rollout, image: &str, os: Os) -> Vec<String> {
    let mut arguments = vec!["job".to_owned(), "upgrade".into()];
    if rollout.is_of_the_agent {
        arguments.push("--rancher-agent".into());
    }
    let is_plain = |option: &String| {
        option.chars().all(|c| c.is_ascii_alphanumeric() || r"-_=+.,:/\@".contains(c))
    };
    if os == Os::Linux || rollout.options.iter().all(is_plain) {
        arguments.extend(rollout.options.iter().cloned());
        return container("upgrade", image, os, &arguments);
    }
    // The job reads these two itself as well.
    let is_the_jobs = |option: &String| {
        ["--timeout=", "--skip-check="].iter().any(|flag| option.starts_with(flag))
    };
    let (own, others): (Vec<String>, Vec<String>) =
        rollout.options.iter().cloned().partition(is_the_jobs);
    arguments.extend(own);
    let mut lines = container("upgrade", image, os, &arguments);
    let value = literal(&serde_json::json!(others).to_string());
    lines.push(format!("    envs: [{{name: {JOB_OPTIONS}, value: {value}}}]"));
    lines
}

fn plan(rollout: &Rollout, group: &Group) -> Vec<String> {
    let image = if group.os == Os::Windows { &rollout.windows_image } else { &rollout.image };
    let mut lines = vec![
        "apiVersion: upgrade.cattle.io/v1\nkind: Plan\nmetadata:".into(),
        format!("  name: {}\n  namespace: {}", group.name, quoted(&rollout.namespace)),
        format!("  annotations:\n    upgrade.cattle.io/digest: {IN_THE_DIGEST}\nspec:"),
        format!("  version: {}", quoted(&rollout.version)),
        format!("  concurrency: {}", if group.is_of_servers { 1 } else { rollout.concurrency }),
        format!("  serviceAccountName: {}", quoted(&rollout.service_account)),
        format!("  jobActiveDeadlineSecs: {DEADLINE_SECONDS}"),
        "  tolerations: [{operator: Exists}]\n  nodeSelector:\n    matchExpressions:".into(),
        format!("      - {{key: kubernetes.io/os, operator: In, values: [{}]}}", group.os),
    ];
    lines.extend(group.labels.iter().map(|(key, has)| {
        format!(
            "      - {{key: {key}, operator: {}}}",
            if *has { "Exists" } else { "DoesNotExist" }
        )
    }));
    if !rollout.is_of_the_agent && (group.os == Os::Linux || rollout.cordons_windows) {
        lines.push(
            if rollout.drains && !group.is_of_servers {
                "  drain: {force: true, skipWaitForDeleteTimeout: 60}"
            } else {
                "  cordon: true"
            }
            .into(),
        );
    }
    if !group.after.is_empty() {
        let arguments = [
            "job".into(),
            "wait".into(),
            format!("--plan={}", group.after.join(",")),
            format!("--version={}", rollout.version),
            "--timeout=2h".into(),
        ];
        lines.extend(container("prepare", image, group.os, &arguments));
    }
    lines.extend(upgrade_container(rollout, image, group.os));
    // Naming the secret for the Plan too reruns it when the CA changes.
    lines.extend(rollout.is_of_the_agent.then(|| "    envFrom: [{secretRef: {name: stv-aggregation}}]\n  secrets: [{name: stv-aggregation, path: stv-aggregation}]".into()));
    lines
}
