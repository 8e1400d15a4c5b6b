//! Which token admits which node, and which tokens a server may change.

use crate::node::*;
use crate::support::http::{Response, Server};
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

#[test]
fn an_agent_passes_on_only_a_token_that_its_server_has_judged() {
    let node = Node::new(&[V1]);
    let generate = |server: &str, token: &str, exit, code| {
        node.write_secret(CONFIG, format!("server: {server}\ntoken: {token}\n"));
        node.refuses(&["generate", "join"], exit, code).never_says(token);
    };
    let server = cluster().start(0);
    node.run(&["--server", &server.url, "--token", BOOTSTRAP_TOKEN]).ok();
    node.run(&["generate", "join"]).ok().check("server.token", "warn").says("etcd-only");
    generate(&server.url, "gone12.0123456789abcdef", 3, "token-rejected");

    let url = server.url.clone();
    drop(server);
    generate(&url, PASSWORD, 4, "server-unreachable");
    for busy_route in ["/v1-rke2/", "/v1-rke2/encrypt/status"] {
        let supervisor = cluster();
        let server = Server::start(0, supervisor.tls(), move |request| {
            if request.path.starts_with(busy_route) {
                return Response::new(503, "starting");
            }
            supervisor.answer(request)
        });
        generate(&server.url, PASSWORD, 4, "server-unreachable");
    }
}

#[test]
fn an_agent_with_a_bootstrap_token_is_renamed_only_without_its_certificate() {
    let ca = Identity::ca("cluster-ca", &[]);
    let server = Supervisor::for_agents(&ca).start(0);
    let node = Node::new(&[V1]);
    node.run(&["--server", &server.url, "--token", BOOTSTRAP_TOKEN, "--node-name", "old"]).ok();
    node.join(&ca.pem);
    let certificate = format!("{DATA}/agent/client-kubelet.crt");
    node.write(&certificate, ca.user("system:node:old", "system:nodes").pem);
    node.run(&["configure", "--node-name", "OLD"]).ok().never_says("config.fixed");

    let rename = ["configure", "--node-name", "new"];
    node.refuses(&["configure", "--set", "with-node-id=true"], 3, "check-failed");
    let fix = node.refuses(&rename, 3, "check-failed").fix_of("config.fixed");
    assert!(fix.contains("client-kubelet.crt") && fix.contains("remove-node old"), "{fix}");
    // A password wins over the certificate.
    node.run(&[&rename[..], &["--token", PASSWORD, "--dry-run"]].concat()).ok();

    let config = node.read(CONFIG);
    node.write_secret(CONFIG, config.replace("OLD", "edited"));
    assert!(node.run(&["doctor", "--skip-check", "registry"]).fix_of("config.fixed") == fix);
    std::fs::remove_file(node.path(&certificate)).unwrap();
    node.run(&rename).ok();
}

#[cfg(unix)]
mod servers {
    use super::*;
    use crate::support::pki::sha256;
    use crate::support::run::Finish;
    use crate::support::supervisor::cluster_settings;
    use crate::support::{bootstrap, snapshot};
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
        member.write(CONFIG, "cluster-domain: corp.local\n");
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
    fn a_long_token_is_stored_with_the_user_that_rke2_strips() {
        let ca = Identity::ca("cluster-ca", &[]);
        let server = Supervisor::with_ca(&ca).start(0);
        let long = |user: &str| format!("K10{}::{user}:{PASSWORD}", sha256(&ca.pem));
        let node = Node::new(&[V1]);
        let join = ["server", "--server", &server.url, "--version", V1];
        let refuses = |more: &[&str]| {
            let run = node.refuses(&[&join, more].concat(), 3, "config-invalid");
            run.check("config.token", "fail").never_says(PASSWORD);
        };
        node.write_secret("etc/of-servers", long("server"));
        node.write_secret("etc/of-agents", long("node"));
        refuses(&["--token", PASSWORD, "--set", "agent-token-file=/etc/of-servers"]);
        refuses(&["--token", PASSWORD, "--set", &format!("agent-token={}", long("server"))]);
        refuses(&["--set", "token-file=/etc/of-agents"]);

        let file = node.users_file("agent-token", long("server"));
        let given = ["--token", &long("node"), "--agent-token-file", &file];
        node.run(&[&join[..], &given].concat()).ok();
        let config = format!("\n{}", node.read(CONFIG));
        assert!(config.contains(&format!("\ntoken: \"{}\"", long("server"))), "{config}");
        assert!(config.contains(&format!("\nagent-token: \"{}\"", long("node"))), "{config}");
    }

    #[test]
    fn the_first_api_server_of_a_cluster_is_asked_for_its_release() {
        let mut settings = cluster_settings("canal", "");
        settings["DisableAPIServer"] = true.into();
        let etcd_only = Supervisor { has_api_server: false, settings: Some(settings), ..cluster() };
        let server = etcd_only.start(0);
        let node = Node::new(&[V1]);
        let join = ["server", "--server", &server.url, "--token", PASSWORD, "--timeout", "40s"];
        assert!(node.refuses(&join, 2, "usage").says("etcd-only").fix().contains("--version"));
        node.run(&[&join[..], &["--version", V1]].concat()).ok();
    }

    #[test]
    fn a_server_that_joined_without_the_agent_token_can_be_given_it() {
        let ca = Identity::ca("cluster-ca", &[]);
        let own = Supervisor { agent_password: "hunter2".into(), ..Supervisor::with_ca(&ca) };
        let server = own.start(0);
        let node = Node::etcd_server(V1, &[]);
        node.join(&ca.pem);
        node.write_secret(CONFIG, format!("server: {}\ntoken: {PASSWORD}\n", server.url));
        for name in ["token", "agent-token"] {
            let token = format!("K10{}::server:{PASSWORD}\n", sha256(&ca.pem));
            node.write(&format!("{DATA}/server/{name}"), token);
        }
        let passwd = format!("{DATA}/server/cred/passwd");
        node.write(&passwd, "of this server");
        let store = |of_agents: &str| {
            let line = format!("{of_agents},node,node,rke2:agent\n");
            let file = ("PasswdFile".into(), line.into(), std::time::SystemTime::now());
            let value = bootstrap::encrypt(PASSWORD, &bootstrap::to_json([file]));
            let database = snapshot::database(&[(&bootstrap::key(PASSWORD), &value)], &[]);
            node.write(&format!("{DATA}/server/db/etcd/member/snap/db"), database);
        };
        let doctor = || node.run(&["doctor", "--skip-check", "registry"]);
        assert!(doctor().fix_of("server.settings").contains("--agent-token-file"));

        let wrong = node.users_file("wrong", "other\n");
        node.refuses(&["configure", "--agent-token-file", &wrong], 3, "check-failed");
        let right = node.users_file("right", "hunter2\n");
        let repair = ["configure", "--agent-token-file", &right];
        // Here it is the other server that differs from the cluster.
        store(PASSWORD);
        node.refuses(&repair, 3, "check-failed").check("config.fixed", "fail");

        store("hunter2");
        node.run(&repair).ok().never_says("hunter2");
        assert!(!node.path(&passwd).exists());
        node.run(&repair).ok().has(json!({"changed": false}));
        doctor().never_says("agent token");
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
