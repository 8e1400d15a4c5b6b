//! Plans for system-upgrade-controller.

use crate::config::scalar::quoted;
use crate::config::secret_options;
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
    let mut options = rollout.options.clone();
    let secret = secret_options::take_from(&mut options);
    let options = Options { open: options, secret: secret.as_ref().map(|_| secret_name(rollout)) };
    let mut documents = Vec::from_iter(secret.map(|value| secret_of(rollout, &value)));
    documents.extend(groups.iter().map(|group| plan(rollout, &options, group).join("\n") + "\n"));
    documents.join("---\n")
}

/// The options of the jobs. Many can read a Plan, so those with a password are in a Secret.
struct Options {
    open: Vec<String>,
    /// The Secret's name, if there is one.
    secret: Option<&'static str>,
}

fn secret_name(rollout: &Rollout) -> &'static str {
    if rollout.is_of_the_agent { "rke2-install-agent-options" } else { "rke2-install-options" }
}

fn secret_of(rollout: &Rollout, options: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {}\n  namespace: {}\nstringData:\n  options: {}\n",
        secret_name(rollout),
        quoted(&rollout.namespace),
        quoted(options)
    )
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
fn upgrade_container(rollout: &Rollout, options: &Options, image: &str, os: Os) -> Vec<String> {
    let mut arguments = vec!["job".to_owned(), "upgrade".into()];
    if rollout.is_of_the_agent {
        arguments.push("--rancher-agent".into());
    }
    let is_plain = |option: &String| {
        option.chars().all(|c| c.is_ascii_alphanumeric() || r"-_=+.,:/\@".contains(c))
    };
    let mut variables = Vec::new();
    if os == Os::Linux || options.open.iter().all(is_plain) {
        arguments.extend(options.open.iter().cloned());
    } else {
        // The job reads these two itself as well.
        let is_the_jobs = |option: &String| {
            ["--timeout=", "--skip-check="].iter().any(|flag| option.starts_with(flag))
        };
        let (own, others): (Vec<String>, Vec<String>) =
            options.open.iter().cloned().partition(is_the_jobs);
        arguments.extend(own);
        let value = literal(&serde_json::json!(others).to_string());
        variables.push(format!("{{name: {JOB_OPTIONS}, value: {value}}}"));
    }
    if let Some(secret) = options.secret {
        let source = format!("{{secretKeyRef: {{name: {secret}, key: options}}}}");
        variables.push(format!("{{name: {}, valueFrom: {source}}}", secret_options::VARIABLE));
    }
    let mut lines = container("upgrade", image, os, &arguments);
    if !variables.is_empty() {
        lines.push(format!("    envs: [{}]", variables.join(", ")));
    }
    lines
}

fn plan(rollout: &Rollout, options: &Options, group: &Group) -> Vec<String> {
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
    lines.extend(upgrade_container(rollout, options, image, group.os));
    let mut secrets = Vec::from_iter(options.secret);
    if rollout.is_of_the_agent {
        lines.push("    envFrom: [{secretRef: {name: stv-aggregation}}]".into());
        secrets.push("stv-aggregation");
    }
    // Naming a secret for the Plan too reruns it when the secret changes, as with a new CA.
    if !secrets.is_empty() {
        let mounts = secrets.iter().map(|name| format!("{{name: {name}, path: {name}}}"));
        lines.push(format!("  secrets: [{}]", crate::text::list(mounts)));
    }
    lines
}
