//! Which token admits which node, and which tokens a server may change.

use crate::node::*;
use crate::support::pki::Identity;
use crate::support::supervisor::{BOOTSTRAP_TOKEN, PASSWORD, Supervisor};

fn cluster() -> Supervisor {
    Supervisor::with_ca(&Identity::ca("cluster-ca", &[]))
}

#[test]
fn an_agent_with_the_servers_token_is_told_so() {
    let server = cluster().start(0);
    let node = Node::new(&[V1]);
    let join = |token| node.run(&["--server", &server.url, "--token", token]).ok();
    let doctor = || node.run(&["doctor", "--skip-check", "registry"]);
    join(PASSWORD).check("config.agent-token", "warn").never_says(PASSWORD);
    assert!(doctor().fix_of("config.agent-token").contains("generate agent-token"));
    node.refuses(&["generate", "join"], 3, "check-failed").says("on a server").never_says(PASSWORD);

    join(BOOTSTRAP_TOKEN).never_says("config.agent-token");
    doctor().never_says("config.agent-token");
    node.run(&["generate", "join"]).ok().says(BOOTSTRAP_TOKEN);
}

#[test]
fn a_server_without_an_api_cannot_judge_a_bootstrap_token() {
    let server = Supervisor { has_api_server: false, ..cluster() }.start(0);
    let join = ["--server", &server.url, "--token", BOOTSTRAP_TOKEN, "--version", V1];
    Node::new(&[V1]).run(&join).ok().check("server.token", "warn").says("etcd-only");
}

#[cfg(unix)]
mod servers {
    use super::*;
    use crate::support::pki::sha256;
    use crate::support::run::Finish;
    use crate::support::supervisor::cluster_settings;
    use serde_json::json;

    #[test]
    fn an_etcd_only_server_admits_a_server_while_no_api_server_runs() {
        let members = vec![json!({"ID": 1, "name": "first-12345678"})];
        let mut settings = cluster_settings("canal", "");
        settings["ClusterDomain"] = "corp.local".into();
        let etcd_only = Supervisor { has_api_server: false, members, ..cluster() };
        let server = Supervisor { settings: Some(settings), ..etcd_only }.start(0);
        let with = |token| ["--server", &server.url, "--version", V1, "--token", token];

        let new = Node::new(&[V1]);
        new.refuses(&[&["server"], &with("wrong")[..]].concat(), 3, "token-rejected");
        new.refuses(&[&["server"], &with(PASSWORD)[..]].concat(), 3, "check-failed")
            .check("server.token", "pass")
            .says("cluster-domain");

        let member = Node::etcd_server(V1, &[]);
        let rejoin = |token| member.run(&[&["rejoin", "--dry-run"], &with(token)[..]].concat());
        rejoin("wrong").fails(3, "token-rejected");
        rejoin(PASSWORD).ok();
    }

    #[test]
    fn a_joining_server_needs_its_clusters_agent_token_and_is_compared_with_it() {
        let mut settings = cluster_settings("canal", "");
        settings["ClusterDomain"] = "corp.local".into();
        let own = Supervisor { agent_password: "hunter2".into(), ..cluster() };
        let server = Supervisor { settings: Some(settings), ..own }.start(0);
        let node = Node::new(&[V1, V2]);
        let join = ["server", "--server", &server.url, "--token", PASSWORD];
        let refusal = |more: &[&str]| node.refuses(&[&join, more].concat(), 3, "check-failed");

        assert!(refusal(&[]).fix_of("server.settings").contains("--agent-token-file"));
        refusal(&["--set", "agent-token=hunter2other"]).says("agent token").never_says("hunter2");
        refusal(&["--set", "agent-token=hunter2"]).says("cluster-domain");
        let file = node.users_file("agent token", utf16("hunter2\n"));
        let given = [&join[..], &["--agent-token-file", &file]].concat();
        let fix = node.refuses(&given, 3, "check-failed").fix();
        node.follow(&fix, &given).ok().has(json!({"version": V1})).never_says("hunter2");
        assert!(node.read(CONFIG).contains("agent-token: \"hunter2\""));
    }

    #[test]
    fn a_server_with_data_keeps_its_agent_token() {
        let node = Node::etcd_server(V1, &[]);
        let write = |name: &str, credentials: &str| {
            let token = format!("K10{}::{credentials}\n", sha256(""));
            node.write(&format!("{DATA}/server/{name}"), token);
        };
        let refuses = |more: &[&str]| {
            let run = node.refuses(&[&["configure"], more].concat(), 3, "check-failed");
            run.check("config.fixed", "fail").says("agent token").never_says("hunter2");
        };
        let other = node.users_file("other", "hunter2other\n");
        let whole = node.users_file("config.yaml", "agent-token: hunter2other\n");
        write("token", "server:secret");
        write("agent-token", "server:secret");
        refuses(&["--set", "agent-token=hunter2"]);
        refuses(&["--set", "agent-token-file=/etc/not-there-yet"]);
        refuses(&["--agent-token-file", &other]);
        refuses(&["--config-from", &whole]);

        write("agent-token", "node:hunter2");
        node.write(CONFIG, "agent-token: hunter2\n");
        refuses(&["--unset", "agent-token"]);
        refuses(&["--set", "agent-token=hunter2other"]);
        node.write("etc/agent-token", "hunter2\n");
        node.run(&["configure", "--unset=agent-token", "--set=agent-token-file=/etc/agent-token"])
            .ok();
        refuses(&["--file", &format!("/etc/agent-token={other}")]);

        // The server has not started with this edit of the user's, so it can be taken back.
        node.write(CONFIG, "agent-token: hunter2other\n");
        node.run(&["configure", "--set", "agent-token=hunter2"]).ok();
    }

    #[test]
    fn a_secret_in_the_form_of_a_bootstrap_token_is_named_as_one() {
        const SECRET: &str = "abcdef.0123456789abcdef";
        let member = Node::etcd_server(V1, &[]);
        member.write(&format!("{DATA}/server/token"), format!("K10{}::server:x\n", sha256("")));
        let new = Node::new(&[V1]);
        let of_agents = "agent-token=aaaaaa.aaaaaaaaaaaaaaaa";
        for (node, arguments) in [
            (&member, &["configure", "--token", SECRET][..]),
            (&new, &["--token", SECRET]),
            (&new, &["--token", SECRET, "--no-start"]),
            (&new, &["--set", of_agents]),
        ] {
            let run = node.refuses(arguments, 3, "config-invalid");
            run.says("for a bootstrap token").never_says("rotate").never_says(SECRET);
        }
    }

    #[test]
    fn user_data_for_an_agent_warns_of_the_servers_token() {
        let node = Node::new(&[]);
        let digest = sha256("");
        let generate = |credentials: &str, role: &str| {
            let line = format!(
                "generate cloud-init --installer-url https://example.com/a --installer-sha256 \
                 {digest} --server lb --token K10{digest}::{credentials} --type {role}"
            );
            node.for_people(&line.split(' ').collect::<Vec<_>>()).finish().ok()
        };
        generate("server:x", "agent").says("generate agent-token");
        generate("server:x", "server").never_says("warning");
        generate(BOOTSTRAP_TOKEN, "agent").never_says("warning");
    }
}
