//! The jobs of `generate upgrade-plan`.

use crate::container::*;
use crate::plan_job::job;
use crate::support::agent_life::Host;
use crate::support::api_server::ApiServer;
use crate::support::rancher::{A1, A2, Rancher, TOKEN};
use crate::support::run::{Finish, eventually};
use serde_json::json;
use std::process::Stdio;

#[test]
fn an_upgrade_outlasts_its_pod_and_the_next_pod_reports_it() {
    let node = Container::boot();
    let mirror = node.mirror.releases_url().replace("://", "://me:hunter2@");
    let options = format!("--version {V2} --artifact-url {mirror}");
    node.run("--start").ok();
    node.publish(V2, "sound");
    node.mirror.server.take_requests();
    let mut first = job(&node, &options).stderr(Stdio::null()).spawn().unwrap();
    eventually("RKE2 restarts", || node.starts().len() == 2);
    node.sh("kill -KILL $(cat /tmp/pod)");
    assert!(!first.wait().unwrap().success());
    job(&node, &options).finish().ok().says(&format!("has replaced {V1}. The node is healthy."));
    job(&node, &options).finish().ok().says("nothing to change");
    assert_eq!(node.starts(), [V1, V2]);
    assert!(node.mirror.server.take_requests()[0].header("authorization").is_some());
    assert_eq!(node.sh("grep -rl hunter2 /var/lib/rancher/rke2-install || true"), "");
    assert!(!node.path("/var/lib/rancher/rke2-install/pending").exists());
    node.run("uninstall -y --delete-datastore").ok();
    assert!(!node.path("/var/lib/rancher").exists());
}

#[test]
fn a_failed_node_keeps_its_job_failing_and_is_left_in_peace() {
    let node = Container::boot();
    node.run("--start").ok();
    node.publish(V2, "crashes");
    let attempt = || {
        let run = job(&node, &format!("--version {V2}"))
            .finish()
            .says("crashes at once")
            .says("not tried again");
        assert_eq!(run.code, Some(6));
        node.starts()
    };
    assert_eq!(attempt(), attempt());
    node.run("status").ok().has(json!({"running_version": V1, "healthy": true}));
}

#[test]
fn ranchers_agent_is_upgraded_with_the_jobs_variables() {
    let node = Container::boot();
    let rancher = Rancher::start(Container::agent(A1, "sound"));
    node.installer(&rancher.arguments(false).iter().map(String::as_str).collect::<Vec<_>>())
        .finish()
        .ok();
    rancher.serve(Container::agent(A2, "sound"));
    rancher.rotate();
    let mut pod = job(&node, "--version v2.12.1 --rancher-agent --strict-verify");
    pod.env("CATTLE_TOKEN", TOKEN)
        .env("CATTLE_CA_CHECKSUM", rancher.checksum())
        .finish()
        .ok()
        .never_says(TOKEN);
    let agent = node.run("status").ok().json()["agent"].clone();
    assert_eq!(
        [&agent["version"], &agent["strict_verify"], &agent["ca_sha256"]],
        [&json!(A2), &json!(true), &json!(rancher.checksum())]
    );
    node.sh(&format!("! grep -r {TOKEN} /var/lib/rancher/rke2-install"));
}

/// `RIG_CRDS` is a folder with a file of the Plan's CRD for each version of the controller.
#[test]
#[ignore = "needs the controller's CRDs"]
fn the_plans_pass_each_crd() {
    let host = Container::boot();
    let api = ApiServer::start();
    api.await_ready();
    let kubectl = |script: &str| api.sh(&api.admin, script);
    kubectl("kubectl create namespace system-upgrade; kubectl create namespace cattle-system").ok();
    let plans = host.path("/plans.yaml").display().to_string();
    let crds = std::fs::read_dir(std::env::var("RIG_CRDS").unwrap()).unwrap();
    let crds: Vec<_> = crds.map(|entry| entry.unwrap().path()).collect();
    assert!(!crds.is_empty());
    for crd in crds.iter().map(|path| path.display()) {
        kubectl(&format!(
            "kubectl create -f {crd}; kubectl wait --for condition=Established -f {crd}"
        ))
        .ok();
        for options in [
            "--drain --cordon-windows '--set=kubelet-arg+=a=b&c'",
            "--rancher-agent '--agent-url=https://m/?a&b'",
        ] {
            let version = if options.starts_with("--rancher") { "v2.12.1" } else { V2 };
            host.run(&format!("generate upgrade-plan --image tool:1 --version {version} {options} --output /plans.yaml")).ok();
            kubectl(&format!("kubectl apply --validate=strict -f {plans}")).ok();
        }
        // A field that the CRD does not know is refused, and so would one of ours be.
        host.sh("sed -i s/hostProcess/hostProces/ /plans.yaml");
        kubectl(&format!("kubectl create --dry-run=server --validate=strict -f {plans}"))
            .says("unknown field");
        kubectl(&format!("kubectl delete -f {crd}")).ok();
    }
}
