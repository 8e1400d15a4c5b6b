use crate::container::*;
use crate::support::http::{Response, Server};
use crate::support::pki::{Identity, sha256};
use crate::support::run::{Finish, eventually};
use crate::support::supervisor::{PASSWORD, Supervisor};
use serde_json::json;

pub fn supervisor() -> Server {
    Supervisor::for_agents(&Identity::ca("cluster-ca", &[])).start(9345)
}

pub fn join() -> String {
    format!("--server 127.0.0.1 --token {PASSWORD}")
}

#[test]
fn an_agent_joins_and_a_rerun_leaves_it_alone() {
    let node = Container::boot();
    let ca = Identity::ca("cluster-ca", &[]);
    let _server = Supervisor::with_ca(&ca).start(9345);
    let arguments = format!("{} --ca-checksum {} --strict-verify", join(), sha256(&ca.pem));
    let run = node.run(&arguments).ok();
    assert_eq!(
        run.actions(),
        [
            "install-release",
            "write-config",
            "write-file",
            "enable-service",
            "reload-units",
            "write-receipt",
            "start-service"
        ]
    );
    assert_eq!(
        node.sh("systemctl is-active rke2-agent; systemctl is-enabled rke2-agent rke2-server"),
        "active\nenabled\ndisabled"
    );
    node.run("status").ok().has(json!({
        "healthy": true, "service": "running", "enabled": true, "type": "agent", "running_version": V1, "restart_required": false,
    }));
    let pid = node.main_pid("rke2-agent");
    node.run(&format!("{arguments} --restart")).ok().has(json!({"changed": false}));
    assert_eq!(node.main_pid("rke2-agent"), pid);
    assert_eq!(
        node.sh("bash -lc 'command -v rke2 kubelet'"),
        "/usr/local/bin/rke2\n/var/lib/rancher/rke2/bin/kubelet"
    );
    assert_eq!(
        node.sh("systemctl disable -q rke2-agent; systemctl is-enabled rke2-agent || true"),
        "disabled"
    );
}

#[test]
fn a_server_founds_a_cluster_under_an_awkward_prefix() {
    let node = Container::boot();
    let mut command = node.command("rke2-install --timeout 60s --token secret --prefix '/opt/50% rke2' --data-dir '/srv/my data'");
    command.finish().ok().says("The node is healthy");
    node.run("status")
        .ok()
        .has(json!({"healthy": true, "type": "server", "prefix": "/opt/50% rke2"}));
    assert!(
        node.sh(&format!("cat /proc/{}/environ", node.main_pid("rke2-server")))
            .contains("HOME=/root")
    );
    assert_eq!(node.sh("bash -lc 'echo $KUBECONFIG'"), "/etc/rancher/rke2/rke2.yaml");
    // An agent's check of the token that this server wrote.
    node.run(
        "configure --root /tmp/other --server 127.0.0.1 --token-file '/srv/my data/server/token'",
    )
    .ok()
    .check("server.token", "pass");
}

#[test]
fn variables_alone_start_nothing() {
    let node = Container::boot();
    let _server = supervisor();
    node.command("rke2-install")
        .env("RKE2_URL", "https://127.0.0.1:9345")
        .env("RKE2_TOKEN", PASSWORD)
        .finish()
        .ok()
        .says("not running");
    node.run("status").ok().has(json!({"service": "stopped", "enabled": false, "healthy": false}));
    node.run("--start").ok();
    node.run("status").ok().has(json!({"healthy": true, "type": "agent"}));
}

#[test]
fn an_agent_that_boots_before_its_server_explains_and_keeps_trying() {
    let node = Container::boot();
    let run = node
        .run(&format!("{} --version {V1} --timeout 3s", join()))
        .fails(6, "unhealthy")
        .has(json!({"changed": true, "version": V1}));
    run.says("rke2-agent is starting")
        .says("Likely cause (server.reachable): https://127.0.0.1:9345 does not answer")
        .says("failed to get CA certs")
        .never_says(PASSWORD);
    assert!(!node.sh("cat /var/lib/rancher/rke2-install/log").contains(PASSWORD));
    let _server = supervisor();
    eventually("the agent joins by itself", || node.run("status").json()["healthy"] == true);
}

#[test]
fn a_corrected_token_reaches_an_agent_that_never_joined() {
    let node = Container::boot();
    let _server = supervisor();
    let wrong = "--server 127.0.0.1 --token wrong --skip-check server.token --timeout 2s";
    node.run(&format!("{wrong} --version {V1}")).fails(6, "unhealthy").says("rejects the token");
    assert!(node.run(&join()).ok().actions().contains(&"restart-service".into()));
}

#[test]
fn a_crash_loop_ends_with_its_log() {
    let node = Container::boot();
    node.publish(V1, "crashes");
    node.run("--start --timeout 4s")
        .fails(6, "unhealthy")
        .says("restarts so far")
        .says("level=fatal msg=\"this release crashes at once\"");
}

#[test]
fn an_old_kubelet_or_api_server_does_not_pass_for_the_new_one() {
    let node = Container::boot();
    let old_kubelet = Server::start(10248, None, |_| Response::new(200, "ok"));
    node.publish(V1, "old-api");
    node.run("--start --timeout 5s")
        .fails(6, "unhealthy")
        .says("the kubelet that answers is older");
    drop(old_kubelet);
    node.sh("systemctl stop rke2-server");
    node.run("--start --timeout 5s").fails(6, "unhealthy").says("the API server reports v1.30.0");
    node.run("configure --set disable-apiserver=true --restart").ok();
}

#[test]
fn a_running_service_is_restarted_only_when_asked() {
    let node = Container::boot();
    let _server = supervisor();
    node.run(&join()).ok();
    let pid = node.main_pid("rke2-agent");
    node.publish(V2, "sound");
    node.run(&format!("--version {V2} {}", join()))
        .ok()
        .has(json!({"version": V2, "restart_required": true}));
    node.run("configure --node-name other").ok().has(json!({"restart_required": true}));
    node.run("status").ok().has(
        json!({"version": V2, "running_version": V1, "restart_required": true, "healthy": true}),
    );
    assert_eq!(node.main_pid("rke2-agent"), pid);

    assert!(
        node.run("--restart")
            .ok()
            .has(json!({"restart_required": false}))
            .actions()
            .contains(&"restart-service".into())
    );
    node.run("status")
        .ok()
        .has(json!({"running_version": V2, "restart_required": false, "healthy": true}));
    let pid = node.main_pid("rke2-agent");
    node.run("configure --node-name third --restart").ok();
    assert_ne!(node.main_pid("rke2-agent"), pid);
}

#[test]
fn no_wait_returns_while_the_service_starts() {
    let node = Container::boot();
    node.publish(V1, "never-ready");
    node.run("--start --no-wait").ok();
    eventually("it is starting", || node.run("status").json()["service"] == "starting");
}

#[test]
fn the_other_roles_service_blocks_a_start() {
    let node = Container::boot();
    let _server = supervisor();
    node.run(&format!("{} --no-start --enable", join())).ok();
    node.sh("systemctl start --no-block rke2-server");
    eventually("it has started", || {
        node.sh("systemctl is-active rke2-server || true").starts_with("activ")
    });
    node.run("--start").fails(3, "check-failed").check("host.other-role", "fail");
}
