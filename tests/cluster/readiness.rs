//! After a restart, the Node and the pods of its DaemonSets must be Ready again.

use crate::container::Container;
use crate::machines::*;
use crate::plan_job::job;
use crate::site::{CONFIG, PATCH, Site};
use crate::support::advice;
use crate::support::run::{Finish, Run, eventually};
use crate::workloads::*;
use serde_json::json;
use std::process::{Child, Stdio};
use std::time::Instant;

const TRIAL: &str = "/var/lib/rancher/rke2-install/rke2-trial/trial.json";
const HOSTS: &str = "servers: {hosts: [s1]}\nagents: {general: {hosts: [w1]}}";

/// For a wait that is to fail, which only the time-out ends.
fn run_briefly(node: &Container, arguments: &str) -> Run {
    let began = Instant::now();
    let run = node.command(&format!("rke2-install --json --timeout 7s {arguments}")).finish();
    println!("--- {arguments} ({:?})\n{}", began.elapsed(), run.stderr);
    run
}

fn set(arguments: &str) -> String {
    format!("configure --restart --set 'kubelet-arg={arguments}'")
}

/// Returns once RKE2 has started again.
fn begin(node: &Container, arguments: &str) -> Child {
    let starts = node.starts().len();
    let mut command =
        node.command(&format!("echo $$ >/srv/pid; exec rke2-install --json {arguments}"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("RKE2 has restarted", || node.starts().len() > starts);
    child
}

fn is_cordoned(server: &Container, node: &str) -> bool {
    kubectl(server, &format!("get node {node} -o jsonpath='{{.spec.unschedulable}}'")) == "true"
}

fn server_and_agent() -> [Container; 2] {
    let [server, agent] = machines();
    found_a_cluster(&[&server], &format!("--version {OLD}"));
    run(&agent, "--server 10.9.0.1 --token secret --node-ip auto --node-name a1").ok();
    start_the_controllers_with(&server, &["garbagecollector"]);
    apply(&server, &[Workload::daemon_set("cni"), Workload::daemon_set("sick").image("crashes")]);
    await_ready(&server, "cni", 2);
    [server, agent]
}

#[test]
fn a_rollout_stops_at_the_first_node_that_stays_not_ready() {
    let site = Site::boot(&["s1", "w1"]);
    site.describe(OLD, HOSTS);
    site.run("apply --new").ok();
    site.describe(
        OLD,
        &format!("config: {{node-ip: auto, kubelet-arg: [rig-fault=no-network]}}\n{HOSTS}"),
    );
    site.run("apply --yes --timeout 12s")
        .fails(6, "unhealthy")
        .says("the Node s1 is not Ready: container runtime network not ready")
        .says("and is healthy again");
    assert_eq!(site.starts(&["s1", "w1"]), [3, 1]);
    assert!(!site.host("s1").sh(&format!("cat {CONFIG}")).contains("rig-fault"));
}

#[test]
fn the_old_kubelets_word_does_not_pass_for_the_new_ones() {
    let [server, agent] = server_and_agent();
    // The old Ready outlasts the steady time, and the version stays the same.
    run_briefly(&agent, &set("[rig-fault=no-network,rig-stale=4]"))
        .fails(6, "unhealthy")
        .has(json!({"rolled_back": true}))
        .check("node.ready", "fail")
        .says("the Node a1 is not Ready: container runtime network not ready")
        .says("and is healthy again");
    run_briefly(&agent, &set("[rig-fault=breaks-daemons,rig-stale-pods=4]"))
        .fails(6, "unhealthy")
        .has(json!({"rolled_back": true}))
        .says("of the DaemonSet default/cni is not Ready: its container main runs")
        .says("and is healthy again")
        .never_says("stage");
    await_ready(&server, "cni", 2);
}

#[test]
fn a_node_that_does_not_come_back_is_rolled_back_by_whichever_run_finds_it() {
    let [server, agent] = server_and_agent();
    let drain = "--drain --kubeconfig /var/lib/rancher/rke2/agent/kubelet.kubeconfig";
    run_briefly(&agent, &set("rig-fault=silent"))
        .fails(6, "unhealthy")
        .says("the new kubelet has not reported on the Node a1");

    agent.publish(PATCH, "breaks-daemons");
    let mut killed = begin(&agent, &format!("upgrade --version {PATCH} {drain}"));
    assert!(agent.sh(&format!("cat {TRIAL}")).contains("DaemonSet default/cni"));
    let on_a1 = "get pods -l app=cni --field-selector spec.nodeName=a1 -o jsonpath='{..ready}'";
    await_output(&server, on_a1, "false");
    agent.sh("kill -KILL $(cat /srv/pid)");
    killed.wait().unwrap();
    run_briefly(&agent, &format!("upgrade --version {PATCH}"))
        .fails(6, "unhealthy")
        .has(json!({"rolled_back": true, "version": OLD}))
        .says("DaemonSet default/cni")
        .says("and is healthy again");
    assert!(!is_cordoned(&server, "a1"));

    // No rollback cures a fault that the change has not brought, and the Node gets no pods.
    let change = format!("upgrade --version {OLD} --set kubelet-arg=rig-stale=2");
    let doomed = begin(&agent, &format!("{change} {drain} --timeout 7s"));
    set_the_fault(&agent, "not-ready: PLEG is not healthy");
    Run::from(doomed.wait_with_output().unwrap())
        .fails(6, "unhealthy")
        .says("rolled back to the earlier config, but the node is not healthy")
        .says("PLEG is not healthy")
        .says("may still be cordoned")
        .never_says("healthy again");
    assert!(is_cordoned(&server, "a1"));
}

#[test]
fn a_daemon_that_is_late_gets_the_cordon_lifted_until_the_wait_fails() {
    let [server, agent] = server_and_agent();
    let drained = "--drain --kubeconfig /var/lib/rancher/rke2/agent/kubelet.kubeconfig";
    let cordon = "get node a1 -o jsonpath='{.spec.unschedulable}'";
    for recovers in [true, false] {
        let change = format!("upgrade --version {OLD} --set kubelet-arg=v={}", u8::from(recovers));
        let restart = begin(&agent, &format!("{change} {drained} --timeout 20s"));
        set_the_fault(&agent, "breaks-daemons");
        await_output(&server, cordon, "");
        set_the_fault(&agent, if recovers { "" } else { "breaks-daemons" });
        let run = Run::from(restart.wait_with_output().unwrap());
        assert_eq!(
            (run.code == Some(0), is_cordoned(&server, "a1")),
            (recovers, !recovers),
            "{run:?}"
        );
    }
}

#[test]
fn only_what_was_ready_and_still_exists_is_waited_for() {
    let [server, agent] = server_and_agent();
    apply(&server, &[Workload::daemon_set("doomed")]);
    await_ready(&server, "doomed", 2);
    run(&agent, &set("rig-stale=3")).ok().check("node.ready", "pass");

    let restart = begin(&agent, "restart");
    kubectl(&server, "delete daemonset doomed --wait=false");
    let rolled_out = Workload::daemon_set("cni").image("slow");
    let at_once = json!({"rollingUpdate": {"maxUnavailable": 2}});
    apply(&server, &[rolled_out.with("/spec/updateStrategy", at_once)]);
    Run::from(restart.wait_with_output().unwrap())
        .ok()
        .says("The DaemonSet default/doomed no longer has a pod on this node");
    let on_a1 = "get pods -l app=cni --field-selector spec.nodeName=a1";
    let pod =
        kubectl(&server, &format!("{on_a1} -o jsonpath='{{..containers..image}} {{..ready}}'"));
    assert_eq!(pod, "slow true");

    let unjudged = format!("{} --skip-check node.ready", set("rig-fault=no-network"));
    run(&agent, &unjudged).ok().has(json!({"rolled_back": false}));
    await_output(&server, "get node a1 -o jsonpath='{.status.conditions[-1].status}'", "False");
    run(&agent, "restart").ok().says("The Node is not Ready now, so that is not waited for");

    agent.sh("sed -i s/6443/6444/ /var/lib/rancher/rke2/agent/kubelet.kubeconfig");
    let unseen = run(&agent, "restart").ok().check("node.ready", "warn").says("not waited for");
    let look = &advice::commands(&unseen.fix_of("node.ready"))[0];
    let shown = server.sh(&format!("KUBECONFIG=/etc/rancher/rke2/rke2.yaml {look}"));
    assert!(shown.contains("a1"), "{shown}");
}

#[test]
fn a_lone_server_takes_pods_again_before_its_daemons_are_judged() {
    let [server] = machines();
    found_a_cluster(&[&server], &format!("--version {NEW}"));
    start_the_controllers(&server);
    apply(&server, &[Workload::daemon_set("needs-dns")]);
    await_ready(&server, "needs-dns", 1);

    let restart = begin(&server, "restart --drain");
    set_the_fault(&server, "breaks-daemons");
    await_output(&server, "get pods -o jsonpath='{..ready}'", "false");
    await_output(&server, "get node s1 -o jsonpath='{.spec.unschedulable}'", "");
    set_the_fault(&server, "");
    Run::from(restart.wait_with_output().unwrap()).ok().check("node.ready", "pass");
    assert_eq!(kubectl(&server, "get pods -o jsonpath='{..ready}'"), "true");

    kubectl(&server, "cordon s1");
    run(&server, &set("rig-fault=breaks-daemons")).ok().says("DaemonSets are not waited for");
    assert!(is_cordoned(&server, "s1"));
}

#[test]
fn a_plans_job_rolls_back_a_release_whose_node_stays_not_ready() {
    let [server] = machines();
    found_a_cluster(&[&server], &format!("--version {OLD} --wait-ready"));
    server.publish(PATCH, "no-network");
    let failed = job(&server, &format!("--version {PATCH} --timeout 40s")).finish();
    assert_ne!(failed.says("the Node s1 is not Ready").code, Some(0));
    assert_eq!(server.starts(), [OLD, PATCH, OLD]);
}
