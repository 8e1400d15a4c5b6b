//! What can be known to break a node is refused before it starts, and in a dry run too.

use crate::node::*;
use crate::support::registry::{Login, REGISTRY_PASSWORD, registry};

const REGISTRIES: &str = "etc/rancher/rke2/registries.yaml";

/// The node is a server, whose mirror has a release.
#[cfg(unix)]
fn start<'a>(config: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["--version", V1, "--config-from", config, "--start", "--dry-run"], more].concat()
}

#[cfg(unix)]
#[test]
fn a_file_that_a_start_needs_must_be_there_or_come_with_the_command() {
    let node = Node::new(&[V1]);
    let given = format!("/etc/gone={}", node.users_file("source", "a: b\n"));
    for text in [
        "pod-security-admission-config-file: /etc/gone",
        "cloud-provider-name: aws\ncloud-provider-config: /etc/gone",
        "resolv-conf: /etc/gone",
        "kubelet-path: /etc/gone",
        "image-credential-provider-config: /etc/gone",
        "etcd-s3: true\netcd-s3-endpoint-ca: /etc/gone",
        "datastore-endpoint: postgres://db\ndatastore-cafile: /etc/gone",
        "kubelet-arg: [resolv-conf=/etc/gone]",
        "kube-apiserver-arg: [authentication-config=/etc/gone]",
        "kube-apiserver-arg: [oidc-ca-file=/in/gone]\nkube-apiserver-extra-mount: [/etc:/in]",
    ] {
        let config = node.users_file("config", text);
        let run = node.refuses(&start(&config, &[]), 3, "check-failed");
        run.check("config.missing-file", "fail").says("/etc/gone");
        node.run(&start(&config, &["--file", &given])).ok().never_says("config.missing-file");
    }
    for text in [
        "token-file: /etc/gone",
        "private-registry: /etc/gone",
        &format!("kube-apiserver-arg: [audit-policy-file=/{DATA}/server/gone.yaml]"),
    ] {
        let config = node.users_file("config", text);
        node.refuses(&start(&config, &[]), 3, "check-failed").check("config.missing-file", "fail");
    }

    let config = node.users_file("config", "resolv-conf: /etc/gone");
    node.refuses(&["--version", V1, "--config-from", &config, "--start"], 3, "check-failed");
    node.run(&start(&config, &["--skip-check", "config.missing-file"])).ok();
    // The file may come before the service does.
    node.run(&["--version", V1, "--config-from", &config])
        .ok()
        .check("config.missing-file", "warn");

    let tls = node.users_file("registries", "configs: {a.example: {tls: {ca_file: /etc/gone}}}");
    let config = node.users_file("config", "debug: true");
    node.refuses(&start(&config, &["--registries-from", &tls]), 3, "check-failed")
        .says("/etc/gone");
}

#[cfg(unix)]
#[test]
fn a_file_that_rke2_writes_or_does_not_read_may_be_missing() {
    let node = Node::new(&[V1]);
    for text in [
        &format!("kube-apiserver-arg: [client-ca-file=/{DATA}/server/tls/client-ca.crt]"),
        "kube-scheduler-arg: [authentication-kubeconfig=/etc/rancher/rke2/rke2.yaml]",
        "kube-apiserver-arg: [admission-control-config-file=/etc/rancher/rke2/rke2-pss.yaml]",
        "profile: cis\nkube-apiserver-arg: [audit-policy-file=/etc/rancher/rke2/audit-policy.yaml]",
        "kube-scheduler-arg: [config=/etc/gone]\ndisable-scheduler: true",
        "datastore-cafile: /etc/gone",
        "private-registry: /etc/rancher/rke2/registries.yaml",
    ] {
        node.run(&start(&node.users_file("config", text), &[])).ok();
    }
    let config = node.users_file("config", "audit-policy-file: /etc/gone");
    node.run(&start(&config, &[])).ok().check("config.missing-file", "warn").says("logs nothing");
}

#[test]
fn a_new_login_that_the_registry_rejects_stops_a_start() {
    let mirror = "mirrors: {apps.example: {endpoint: [\"http://HOST\"]}}\n";
    for (login, mirrors) in [(Login::Basic, mirror), (Login::Token, mirror), (Login::Basic, "")] {
        let node = Node::member(V1, &[]);
        node.write_secret(CONFIG, "server: https://127.0.0.1:9\ntoken: secret\n");
        let server = registry(None, login, String::new());
        let text = |password: &str| {
            let auth =
                format!("configs: {{HOST: {{auth: {{username: me, password: {password}}}}}}}");
            format!("{mirrors}{auth}").replace("HOST", &server.address.to_string())
        };
        let wrong = node.users_file("wrong", text("hunter2"));
        let right = node.users_file("right", text(REGISTRY_PASSWORD));
        let start = |file| ["--version", V1, "--start", "--registries-from", file];
        for more in [&["--dry-run"][..], &[]] {
            let run = node.refuses(&[&start(&wrong), more].concat(), 3, "check-failed");
            run.check("registry.login", "fail").never_says("hunter2");
        }
        node.run(&start(&right)).ok();
        node.run(&[&start(&wrong)[..], &["--skip-check", "registry.login"]].concat()).ok();

        // A login that the node has already is no fault of this run.
        assert_eq!(node.read(REGISTRIES), text("hunter2"));
        let commented = node.users_file("commented", text("hunter2") + "\n# the same");
        node.run(&start(&commented)).ok();
    }
}
