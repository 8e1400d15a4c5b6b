//! Fixes whose commands are run on the cluster, and not on the node that prints them.

use crate::container::*;
use crate::services::join;
use crate::support::advice;
use crate::support::api_server::ApiServer;
use crate::support::http::{Request, Server};
use crate::support::supervisor::{BOOTSTRAP_TOKEN, Supervisor};
use crate::upgrades::assert_runs;
use serde_json::json;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// Runs a command as root's login shell would, with RKE2 on the PATH.
fn at_a_prompt(node: &Container, command: &str) -> String {
    node.sh(&format!("PATH=/usr/local/bin:$PATH; {command}"))
}

#[test]
fn a_bootstrap_token_that_has_expired_is_replaced() {
    let [server, agent] = [(); 2].map(|()| Container::boot());
    connect(&[&server, &agent]);
    server.run("--start --node-ip auto").ok();
    let join_with = |token: &str| agent.run(&format!("--server 10.9.0.1 --token {token}"));
    let fix = join_with(BOOTSTRAP_TOKEN).check("server.token", "fail").fix_of("server.token");
    join_with(&at_a_prompt(&server, &advice::commands(&fix)[0])).ok();
    assert_runs(&agent, V1);
}

/// As RKE2 does, it holds a node to its first password for as long as the Node exists.
fn supervisor_of(api: &Arc<ApiServer>) -> Server {
    let api = api.clone();
    let cluster = Supervisor::with_ca(&api.ca);
    let passwords: Mutex<HashMap<String, String>> = Mutex::default();
    Server::start(9345, cluster.certificate.tls(None), move |request: &Request| {
        let mut cluster = cluster.clone();
        if request.path.ends_with("/client-kubelet.crt") {
            let name = request.header("rke2-Node-Name").unwrap();
            let password = request.header("rke2-Node-Password").unwrap();
            let mut passwords = passwords.lock().unwrap();
            if api.sh(&api.admin, &format!("kubectl get node {name}")).code != Some(0) {
                passwords.insert(name.into(), password.into());
                api.register(name);
            }
            if passwords[name] != password {
                cluster.taken_names.push(name.into());
            }
        }
        cluster.answer(request)
    })
}

#[test]
fn a_node_joins_again_under_its_name_once_its_node_is_deleted() {
    let node = Container::boot();
    let api = Arc::new(ApiServer::start());
    api.await_ready();
    let _server = supervisor_of(&api);
    let install = || node.run(&format!("{} --version {V1} --node-name n1", join()));
    let uninstall = || node.run("uninstall --yes").ok();
    let follow = |fix: String| {
        api.sh(&api.admin, &advice::commands(&fix)[0].replace("NAME", "n1")).ok();
    };
    install().ok();

    follow(uninstall().fix_of("node.password"));
    install().ok();

    uninstall();
    follow(install().fails(6, "unhealthy").fix_of("log.node-password"));
    install().ok();
    assert_runs(&node, V1);
}

#[test]
fn a_role_that_a_kubelet_may_not_take_is_given_with_kubectl() {
    const LABEL: &str = "node-role.kubernetes.io/worker=true";
    let node = Container::boot();
    let api = ApiServer::start();
    let refusal = node.run(&format!("--node-label {LABEL}")).check("config.value", "fail");
    let command = advice::commands(&refusal.fix_of("config.value")).remove(0);
    let command = command.replace("NAME", "n1").replace("LABEL", LABEL);
    api.await_ready();

    let kubelet = api.register("n1");
    api.sh(&kubelet, &command).says("is not allowed to modify labels");
    api.sh(&api.admin, &command).ok();
    let labelled = api.sh(&api.admin, "kubectl get node n1 -o json").ok().json();
    assert_eq!(labelled["metadata"]["labels"], json!({"node-role.kubernetes.io/worker": "true"}));
}
