//! Agents join with a token of their own, and stay known by their certificates and passwords.

use crate::container::Container;
use crate::machines::*;
use crate::site::{CONFIG, Site, deeds};
use crate::support::advice;
use crate::support::run::{Finish, eventually};
use serde_json::{Value, json};

const ONLY_ETCD_IN_A_FILE: &str =
    "{disable-apiserver: true, disable-controller-manager: true, disable-scheduler: true}";

fn at_a_prompt(host: &Container, command: &str) -> String {
    host.sh(&format!("PATH=/usr/local/bin:$PATH; {command}"))
}

fn bootstrap_tokens(server: &Container) -> usize {
    at_a_prompt(server, "rke2 token list").lines().count()
}

fn token_of(host: &Container) -> String {
    host.sh(&format!("sed -n 's/^token: //p' {CONFIG} | tr -d '\"'"))
}

fn node(server: &Container, name: &str) -> Value {
    serde_json::from_str(&kubectl(server, &format!("get node {name} -o json"))).unwrap()
}

#[test]
fn one_token_admits_agents_until_it_is_revoked() {
    let [s1, agent] = machines();
    found_a_cluster(&[&s1], &format!("--version {NEW}"));
    run(&s1, "generate join --dry-run").ok().has(json!({"changed": true})).never_says("K10");
    assert_eq!(bootstrap_tokens(&s1), 0);
    let first = run(&s1, "generate join").ok().has(json!({"changed": true})).never_says("secret");
    let line = first.json()["output"].as_str().unwrap().trim().replace("sudo ", "");
    run(&s1, "generate join").ok().has(json!({"changed": false, "output": first.json()["output"]}));

    let own = "--node-name a1 --node-ip auto --node-label a=1 --node-taint first=1:NoSchedule";
    agent.sh(&format!("{line} {own}"));
    let token = token_of(&agent);
    assert_eq!(s1.sh("rke2-install generate agent-token"), token);
    run(&agent, "doctor").never_says("config.agent-token").check("version.skew", "pass");

    // The agent's certificate outlasts the token. Labels count at each start, and taints only once.
    let id = &token.split_once("::").unwrap().1[..6];
    at_a_prompt(&s1, &format!("rke2 token delete {id}"));
    run(&agent, "configure --node-label b=2 --node-taint later=1:NoSchedule --restart")
        .ok()
        .check("server.token", "warn");
    let a1 = node(&s1, "a1");
    let mut labels = a1["metadata"]["labels"].as_object().unwrap().clone();
    labels.retain(|key, _| !key.starts_with("kubernetes.io/"));
    assert_eq!(json!(labels), json!({"a": "1", "b": "2"}));
    let taints = a1["spec"]["taints"].to_string();
    assert!(taints.contains("first") && !taints.contains("later"), "{taints}");

    // A new install has neither the certificate nor the node's password.
    run(&agent, "uninstall --yes").ok();
    agent.command(&format!("{line} --json {own}")).finish().fails(3, "token-rejected");
    let line = s1.sh("rke2-install generate join").replace("sudo ", "");
    let join = || agent.command(&format!("{line} --json {own}")).finish();
    let fix = join().fails(6, "unhealthy").fix_of("log.node-password");
    kubectl(&s1, &advice::commands(&fix)[0].replace("kubectl ", "").replace("NAME", "a1"));
    eventually("the agent gets in by itself", || nodes(&s1) == "a1 s1");
    join().ok();
}

#[test]
fn a_cluster_file_gives_agents_one_token_and_reports_the_servers() {
    let site = Site::boot(&["s1", "s2", "w1", "w2"]);
    let describe = |agents: &str| {
        let servers = format!(
            "[{{host: s1, config: {ONLY_ETCD_IN_A_FILE}}}, {{host: s2, config: {{disable-etcd: true}}}}]"
        );
        let agents = format!("agents: {{general: {{hosts: [{agents}]}}}}");
        site.describe(NEW, &format!("servers: {{hosts: {servers}}}\n{agents}"));
    };
    describe("");
    site.run("apply --new").ok();
    let (s2, w1) = (site.host("s2"), site.host("w1"));
    let configs = || ["s1", "s2"].map(|name| site.host(name).sh(&format!("cat {CONFIG}")));
    let before = configs();

    describe("w1, w2");
    site.run("apply --dry-run").ok();
    assert_eq!(bootstrap_tokens(s2), 0);
    assert_eq!(deeds(&site.run("apply").ok()), "join w1, join w2");
    assert_eq!((bootstrap_tokens(s2), configs()), (1, before));
    // s2 has joined s1, which knows no bootstrap token.
    let line = at_a_prompt(s2, "rke2-install generate join");
    assert!(line.contains(&token_of(w1)) && line.contains("https://10.9.0.2:9345"), "{line}");
    assert_eq!(token_of(site.host("w2")), token_of(w1));
    site.run("apply").ok().has(json!({"changed": false})).never_says("config.agent-token");

    // As an earlier release has left it.
    let configure = "rke2-install configure --at-next-start --token-file";
    let of_servers = s2.sh("cat /var/lib/rancher/rke2/server/token");
    at_a_prompt(w1, &format!("echo {of_servers} | {configure} -"));
    let reported = site.run("apply").ok().has(json!({"changed": false})).says("cluster: w1\n");
    let commands = advice::commands(&reported.fix_of("config.agent-token"));
    at_a_prompt(w1, &format!("echo {} >FILE; {}", at_a_prompt(s2, &commands[0]), commands[1]));
    site.run("apply").ok().has(json!({"changed": false})).never_says("config.agent-token");
    assert_eq!(site.starts(&["s1", "s2", "w1", "w2"]), [1; 4]);
}

#[test]
fn a_clusters_own_agent_token_reaches_its_new_servers_and_agents() {
    let site = Site::boot(&["s1", "s2", "w1"]);
    site.describe(NEW, "servers: {hosts: [s1]}");
    site.host("s1")
        .sh(&format!("mkdir -p /etc/rancher/rke2; echo 'agent-token: hunter2' >{CONFIG}"));
    site.run("apply --new").ok();
    let hosts = "servers: {hosts: [s1, s2]}\nagents: {general: {hosts: [w1]}}";
    site.describe(NEW, hosts);
    site.run("apply").ok().never_says("hunter2");
    assert!(token_of(site.host("w1")).ends_with("::node:hunter2"));
    assert_eq!(bootstrap_tokens(site.host("s1")), 0);
    // A server with another agent token would get as far as its second start.
    for _ in 0..2 {
        site.run("restart --limit s2").ok();
    }

    site.write("other", "another");
    let other = "[s1, s2], config: {agent-token-file: /etc/other}, files: {/etc/other: other}";
    site.describe(NEW, &hosts.replace("[s1, s2]", other));
    site.run("apply").fails(3, "check-failed").has(json!({"changed": false})).says("agent token");
}

#[test]
fn an_agent_is_given_a_valid_token_when_the_backup_is_older_than_its_own() {
    let site = Site::boot(&["s1", "w1"]);
    site.describe(NEW, "servers: {hosts: [s1]}");
    site.run("apply --new").ok();
    site.run("backup --output before.tar").ok();
    site.describe(NEW, "servers: {hosts: [s1]}\nagents: {general: {hosts: [w1]}}");
    site.run("apply").ok();
    let lost = token_of(site.host("w1"));

    site.run("restore before.tar --yes").ok();
    assert_eq!(nodes(site.host("s1")), "s1 w1");
    assert_ne!(token_of(site.host("w1")), lost);
    assert_eq!(bootstrap_tokens(site.host("s1")), 1);
    site.assert_is_settled(NEW);
}

#[test]
fn the_server_token_is_rotated_as_advised_and_agents_keep_theirs() {
    let [founder, joiner, agent] = machines();
    found_a_cluster(&[&founder, &joiner], &format!("--version {NEW}"));
    let line = founder.sh("rke2-install generate join").replace("sudo ", "");
    let refusal = || run(&founder, "configure --token new").fails(3, "check-failed");
    let commands =
        advice::commands(&refusal().fix_of("config.server-token").replace("TOKEN", "new"));

    at_a_prompt(&joiner, &commands[0]);
    // No server accepts the new token until the one that made it has restarted.
    refusal().check("config.server-token", "fail");
    for server in [&joiner, &founder] {
        at_a_prompt(server, &commands[1]);
        assert!(server.sh("cat /var/lib/rancher/rke2/server/token").ends_with("::server:new"));
        assert_eq!(server.starts().len(), 2);
    }
    // A `passwd` that differed from the datastore's would show only now.
    run(&founder, "restart").ok();
    agent.sh(&format!("{line} --node-name a1 --node-ip auto"));
}

#[test]
fn a_server_that_lacks_the_agent_token_is_repaired_and_starts_twice() {
    let [s1, s2] = &machines();
    found_a_cluster(&[s1, s2], &format!("--version {NEW} --set agent-token=hunter2"));
    // This leaves the server as a join without the agent token does.
    s2.sh(&format!("sed -i /^agent-token/d {CONFIG}; systemctl restart rke2-server"));
    assert!(run(s2, "doctor").fix_of("server.settings").contains("--agent-token-file"));

    let of_agents = s1.sh("cat /var/lib/rancher/rke2/server/agent-token");
    s2.sh(&format!("echo {of_agents} >/srv/token"));
    run(s2, "configure --agent-token-file /srv/token --restart --skip-check etcd.quorum").ok();
    run(s2, "restart --skip-check etcd.quorum").ok();
    assert_eq!(s2.sh("cat /var/lib/rancher/rke2/server/agent-token"), of_agents);
    assert!(s2.sh("cat /var/lib/rancher/rke2/server/token").contains("::server:"));
}
