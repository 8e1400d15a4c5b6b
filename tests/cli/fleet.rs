//! What lets many machines share one command line or one image.

use crate::node::*;
use crate::support::pki::Identity;
use crate::support::supervisor::{PASSWORD, Supervisor};
use serde_json::json;

const REGISTRIES: &str = "etc/rancher/rke2/registries.yaml";

#[test]
fn registries_are_checked_and_placed() {
    let node = Node::new(&[V1]);
    let text = "# ours\nconfigs:\n  r.example:\n    auth: {username: me, password: hunter2}\n";
    let file = node.users_file("r.yaml", utf16(text));
    node.run(&["--registries-from", &file, "--dry-run"])
        .ok()
        .says("registries.yaml")
        .never_says("hunter2");
    node.run(&["--registries-from", &file]).ok();
    assert_eq!(node.read(REGISTRIES), text);
    node.run(&["configure", "--registries-from", &file]).ok().has(json!({"changed": false}));
    for (bad, cause) in [
        ("mirrors: [", "line "),
        ("mirrors:\n  a:\n    endpoint: {a: b}\n", "endpoint"),
        ("mirrors:\n\ta: {}\n", "a tab"),
        ("mirrors:\n  a:\u{A0}{}\n", "no-break"),
        ("```\nmirrors: {}\n```\n", "Markdown"),
    ] {
        node.refuses(
            &["configure", "--registries-from", &node.users_file("r.yaml", bad)],
            3,
            "config-invalid",
        )
        .says("r.yaml")
        .says(cause);
    }
}

#[test]
fn a_node_ip_is_an_address_or_an_interface() {
    let node = Node::new(&[V1]);
    node.run(&["configure", "--node-ip", "lo"]).ok();
    assert!(node.read(CONFIG).contains("\"127.0.0.1\""));
    node.refuses(&["configure", "--node-ip", "eth99"], 2, "usage").says("eth99").says("lo");
}

#[test]
fn a_baked_image_joins_at_first_boot_with_no_download() {
    let node = Node::new(&[V1]);
    let supervisor = Supervisor::with_ca(&Identity::ca("ca", &[])).start(0);
    node.run(&["--type", "agent", "--no-start"]).ok();
    assert!(
        node.tree()
            .keys()
            .all(|path| !path.contains(".wants") && !path.contains("etc/rancher/node"))
    );
    node.mirror.server.take_requests();
    node.run(&["--server", &supervisor.url, "--token", PASSWORD]).ok().has(json!({"version": V1}));
    assert!(
        node.mirror.server.take_requests().is_empty()
            && node.read(CONFIG).contains(&supervisor.url)
    );
}

#[cfg(unix)]
mod servers {
    use super::*;

    fn found(node: &Node, server: &str, name: &str) -> String {
        node.run(&[
            "--type",
            "server",
            "--version",
            V1,
            "--founder",
            "one",
            "--server",
            server,
            "--token",
            PASSWORD,
            "--node-name",
            name,
        ])
        .ok();
        node.read(CONFIG)
    }

    #[test]
    fn only_the_founder_has_no_server_and_only_while_none_answers() {
        let silent = "https://127.0.0.1:9";
        let founder = Node::new(&[V1]);
        let config = found(&founder, silent, "One.example");
        assert!(
            !config.contains("server:") && config.contains("tls-san:") && config.contains(PASSWORD)
        );
        assert!(found(&Node::new(&[V1]), silent, "two").contains("server:"));
        let supervisor = Supervisor::with_ca(&Identity::ca("ca", &[])).start(0);
        assert!(found(&Node::new(&[V1]), &supervisor.url, "one").contains("server:"));
        founder.write(&format!("{DATA}/server/db/etcd/member/wal/0.wal"), "");
        assert_eq!(found(&founder, &supervisor.url, "One.example"), config);
        Node::new(&[V1]).refuses(&["--founder", "one"], 2, "usage").says("--token");
    }

    #[test]
    fn manifests_go_to_a_servers_folder() {
        let node = Node::new(&[V1]);
        let text = "kind: Namespace\n---\nkind: ConfigMap\n";
        let file = node.users_file("app.yaml", text);
        node.refuses(&["--type", "agent", "--manifest", &file], 2, "usage");
        node.refuses(&["--manifest", &node.users_file("app.txt", text)], 2, "usage").says(".yaml");
        node.refuses(&["--manifest", &file, "--manifest", &file], 2, "usage");
        node.run(&["--manifest", &file, "--data-dir", "/data"]).ok();
        assert_eq!(node.read("data/server/manifests/app.yaml"), text);
    }

    #[test]
    fn the_proxy_is_written_for_the_service_and_other_lines_stay() {
        let node = Node::installed();
        node.write(
            "etc/default/rke2-server",
            "# mine\nGOGC=50\nNO_PROXY=.corp\nHTTP_PROXY=http://old\n",
        );
        let arguments =
            ["configure", "--proxy", "http://me:pa$s@proxy:3128", "--node-ip", "10.0.0.7"];
        node.run(&arguments).ok().never_says("pa$s");
        let file = node.read("etc/default/rke2-server");
        assert!(
            file.starts_with("# mine\nGOGC=50\n")
                && !file.contains("old")
                && file.contains(".corp,localhost,127.0.0.0/8,10.0.0.7"),
            "{file}"
        );
        node.run(&arguments).ok().has(json!({"changed": false}));
    }

    #[test]
    fn an_image_is_prepared_with_files_alone_and_only_when_asked() {
        let node = Node::new(&[V1]);
        let cloud_setup = "etc/systemd/system/timers.target.wants/nm-cloud-setup.timer";
        [cloud_setup, "etc/NetworkManager/NetworkManager.conf"]
            .iter()
            .for_each(|path| node.write(path, ""));
        node.run(&[]).ok();
        assert!(node.path(cloud_setup).exists() && !node.path("etc/modules-load.d").exists());
        node.run(&["--prepare-host", "--profile", "cis"]).ok();
        assert!(!node.path(cloud_setup).exists());
        assert!(node.read("etc/NetworkManager/conf.d/rke2.conf").contains("interface-name:cali*"));
        assert!(node.read("etc/sysctl.d/60-rke2-cis.conf").contains("vm.overcommit_memory=1\n"));
        assert!(node.read("etc/sysusers.d/rke2-etcd.conf").starts_with("u etcd "));
        node.run(&["--prepare-host", "--profile", "cis"]).ok().has(json!({"changed": false}));
    }
}
