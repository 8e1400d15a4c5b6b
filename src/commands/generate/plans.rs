//! Plans for system-upgrade-controller.

use crate::config::scalar::quoted;
use crate::host::Os;
use crate::request::Rollout;

const ETCD: &str = "node-role.kubernetes.io/etcd";
const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";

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

fn container(kind: &str, image: &str, arguments: impl IntoIterator<Item = String>) -> Vec<String> {
    // Kubernetes would put variables in for $(NAME).
    let arguments: Vec<String> =
        arguments.into_iter().map(|argument| quoted(&argument.replace('$', "$$"))).collect();
    vec![
        format!("  {kind}:"),
        format!("    image: {}", quoted(image)),
        format!("    args: [{}]", arguments.join(", ")),
    ]
}

fn plan(rollout: &Rollout, group: &Group) -> Vec<String> {
    let image = if group.os == Os::Windows { &rollout.windows_image } else { &rollout.image };
    let mut lines = vec![
        "apiVersion: upgrade.cattle.io/v1\nkind: Plan\nmetadata:".into(),
        format!("  name: {}\n  namespace: {}\nspec:", group.name, quoted(&rollout.namespace)),
        format!("  version: {}", quoted(&rollout.version)),
        format!("  concurrency: {}", if group.is_of_servers { 1 } else { rollout.concurrency }),
        format!("  serviceAccountName: {}", quoted(&rollout.service_account)),
        // The jobs bound their own waits, and agents may wait for many servers.
        "  jobActiveDeadlineSecs: 0\n  tolerations: [{operator: Exists}]\n  nodeSelector:\n    matchExpressions:".into(),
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
        lines.extend(container("prepare", image, arguments));
    }
    let words =
        ["job", "upgrade"].into_iter().chain(rollout.is_of_the_agent.then_some("--rancher-agent"));
    lines.extend(container(
        "upgrade",
        image,
        words.map(String::from).chain(rollout.options.clone()),
    ));
    // Naming the secret for the Plan too reruns it when the CA changes.
    lines.extend(rollout.is_of_the_agent.then(|| "    envFrom: [{secretRef: {name: stv-aggregation}}]\n  secrets: [{name: stv-aggregation, path: stv-aggregation}]".into()));
    lines
}
