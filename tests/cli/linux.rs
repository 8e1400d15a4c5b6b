//! Units, modes, the profile script and servers, which only Linux has.

use crate::node::*;
use crate::support::pki::{Identity, sha256};
use crate::support::release::Tarball;
use crate::support::run::{Finish, isolated};
use crate::support::supervisor::{BOOTSTRAP_TOKEN, PASSWORD, Supervisor};
use serde_json::json;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Command;

const WANTS: &str = "etc/systemd/system/multi-user.target.wants";

#[test]
fn modes_depend_on_neither_the_umask_nor_the_archive() {
    let node = Node::new(&[V1]);
    node.write(CONFIG, "debug: true\n");
    for dir in ["etc", "etc/rancher", "etc/rancher/rke2"] {
        fs::set_permissions(node.path(dir), fs::Permissions::from_mode(0o750)).unwrap();
    }
    let install = node.command(&["--no-start", "--token", "t"]);
    let mut shell = isolated(Command::new("sh"));
    shell
        .args(["-c", "umask 077; exec \"$@\"", "sh"])
        .arg(install.get_program())
        .args(install.get_args());
    shell.envs(install.get_envs().filter_map(|(name, value)| Some((name, value?)))).finish().ok();
    for (path, content) in node.tree() {
        let expected = match content == "dir" {
            true if CONFIG.starts_with(&path) => 0o750,
            true => 0o755,
            false
                if path == CONFIG || path.starts_with(STATE) && !path.ends_with("receipt.json") =>
            {
                0o600
            }
            false if path.starts_with("usr/local/bin/") => 0o755,
            false => 0o644,
        };
        let found = node.path(&path).metadata().unwrap();
        assert_eq!(
            (found.mode() & 0o7777, found.uid()),
            (expected, node.root.metadata().unwrap().uid()),
            "{path}"
        );
    }
}

#[test]
fn under_another_prefix_the_units_move_and_follow_it() {
    let node = Node::new(&[V1]);
    node.run(&["--prefix", "/opt/rke2", "--start"]).ok();
    let unit = node.read("etc/systemd/system/rke2-server.service");
    assert!(
        unit.contains("ExecStart=/opt/rke2/bin/rke2 server\n")
            && unit.contains("=-/opt/rke2/lib/systemd/system/%N.env\n")
    );
    assert!(node.read("opt/rke2/bin/rke2-uninstall.sh").contains("\"/opt/rke2\""));
    assert!(
        node.path("opt/rke2/lib/systemd/system/rke2-agent.env").exists()
            && !node.path("opt/rke2/lib/systemd/system/rke2-agent.service").exists()
    );
    assert_eq!(
        node.tree()[&format!("{WANTS}/rke2-server.service")],
        "-> /etc/systemd/system/rke2-server.service"
    );
    node.run(&["--start"]).ok().has(json!({"changed": false}));
    node.refuses(&["--prefix", "/opt/$HOME"], 2, "usage");
}

#[test]
fn a_masked_unit_stays_masked() {
    let node = Node::new(&[V1, V2]);
    node.run(&["--prefix", "/opt/rke2", "--version", V1]).ok();
    let unit = node.path("etc/systemd/system/rke2-agent.service");
    fs::remove_file(&unit).unwrap();
    symlink("/dev/null", &unit).unwrap();
    node.run(&["status"]).ok().has(json!({"drift": []}));
    node.run(&["--version", V2]).ok();
    assert!(unit.is_symlink());
}

#[test]
fn the_profile_script_adds_each_directory_once_and_keeps_text_as_text() {
    let node = Node::new(&[V1]);
    let kubeconfig = node.users_file("it's here", "");
    let data = "/d/it's $(touch x) `a` *";
    node.run(&["--data-dir", data, "--set", &format!("write-kubeconfig={kubeconfig}")]).ok();
    let sourced = |own: &str| {
        let script =
            r#"set -u; . "$0"; . "$0"; printf '%s\n' "$PATH" "$CRI_CONFIG_FILE" "$KUBECONFIG""#;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script]).arg(node.path("etc/profile.d/rke2.sh")).current_dir(&node.root);
        shell
            .env_clear()
            .env("PATH", "/usr/local/bin:/bin")
            .env("KUBECONFIG", own)
            .finish()
            .ok()
            .stdout
    };
    assert_eq!(
        sourced(""),
        format!("/usr/local/bin:/bin:{data}/bin\n{data}/agent/etc/crictl.yaml\n{kubeconfig}\n")
    );
    assert!(sourced("/mine").ends_with("\n/mine\n"));
    fs::remove_file(&kubeconfig).unwrap();
    assert!(sourced("").ends_with("crictl.yaml\n\n"));
    node.write("etc/profile.d/rke2.sh", "");
    node.run(&["status"]).ok().has(json!({"drift": ["/etc/profile.d/rke2.sh"]}));
}

#[test]
fn links_in_an_image_stay_in_the_image() {
    let node = Node::new(&[V1]);
    let outside = tempfile::tempdir().unwrap();
    let inside = outside.path().to_str().unwrap().trim_start_matches('/');
    node.write(&format!("{inside}/real.yaml"), "debug: true\n");
    for dir in ["usr", "etc/rancher/rke2"] {
        fs::create_dir_all(node.path(dir)).unwrap();
    }
    symlink(outside.path(), node.path("usr/local")).unwrap();
    symlink(format!("../../../../../../../../{inside}/real.yaml"), node.path(CONFIG)).unwrap();
    node.run(&["--node-name", "a"]).ok();
    assert!(node.path(inside).join("bin/rke2").is_file() && node.path(CONFIG).is_symlink());
    assert_eq!(node.read(&format!("{inside}/real.yaml")), "debug: true\nnode-name: \"a\"\n");
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

#[test]
fn an_image_for_the_other_architecture_can_be_built() {
    let node = Node::new(&[]);
    let arch = if cfg!(target_arch = "aarch64") { "amd64" } else { "arm64" };
    for version in [V1, V2] {
        let tarball = Tarball::linux(version.into()).bytes();
        node.mirror.publish_as(
            version,
            &format!("rke2.linux-{arch}.tar.gz"),
            &format!("sha256sum-{arch}.txt"),
            &tarball,
        );
        node.command(&["--version", version])
            .env("ARCH", arch.replace("arm64", "aarch64"))
            .finish()
            .ok();
        assert_eq!(node.read("usr/local/bin/rke2"), version);
    }
}

#[test]
fn only_flags_enable_the_service_and_a_chosen_type_is_kept() {
    let node = Node::new(&[V1]);
    let server = Supervisor::with_ca(&Identity::ca("ca", &[])).start(0);
    node.run(&[]).ok();
    node.command(&[]).env("RKE2_URL", &server.url).env("RKE2_TOKEN", PASSWORD).finish().ok();
    node.run(&["status"]).ok().has(json!({"type": "agent", "enabled": false}));
    node.refuses(&["--type", "server"], 3, "check-failed").check("node.type", "fail");
    node.command(&[])
        .env("INSTALL_RKE2_TYPE", "server")
        .env("INSTALL_RKE2_EXEC", "agent")
        .finish()
        .fails(3, "check-failed");
    node.run(&["--no-start", "--enable"]).ok();
    assert_eq!(
        node.tree()[&format!("{WANTS}/rke2-agent.service")],
        "-> /usr/local/lib/systemd/system/rke2-agent.service"
    );
    assert!(!node.path(WANTS).join("rke2-server.service").is_symlink());
}

#[test]
fn configure_before_install_decides_the_type() {
    let node = Node::new(&[V1]);
    node.run(&["configure", "--server", "127.0.0.1", "--token", "t", "--no-start"]).ok();
    node.run(&["--no-start", "--enable"]).ok();
    node.run(&["status"]).ok().has(json!({"type": "agent", "enabled": true}));
}

#[test]
fn a_server_joins_with_the_server_token_only() {
    let node = Node::new(&[V1]);
    let ca = Identity::ca("ca", &[]);
    let server =
        Supervisor { agent_password: "for-agents".into(), ..Supervisor::with_ca(&ca) }.start(0);
    let url = format!("localhost:{}", server.address.port());
    let hash = sha256(&ca.pem);
    node.refuses(&["server", "--server", &url, "--token", "for-agents"], 3, "token-rejected");
    node.refuses(&["server", "--server", &url, "--token", BOOTSTRAP_TOKEN], 3, "config-invalid")
        .says("agents only");
    node.refuses(&["--token", &format!("K10{hash}::server:{PASSWORD}")], 3, "config-invalid")
        .says("--server");
    let more = [
        "--ca-checksum",
        &hash,
        "--tls-san",
        "a.example",
        "--cni",
        "multus,calico",
        "--set",
        "write-kubeconfig-mode=0640",
        "--set=agent-token=for-agents",
    ];
    node.run(&[&["server", "--server", &url, "--token", PASSWORD], &more[..]].concat())
        .ok()
        .check("server.name", "warn");
    let config = node.read(CONFIG);
    assert!(
        config.contains(&format!("token: \"K10{hash}::server:{PASSWORD}\""))
            && config.contains("mode: \"0640\"")
    );
}

#[test]
fn a_server_with_data_keeps_its_token_and_ranges() {
    let node = Node::installed();
    node.write(&format!("{DATA}/server/db/etcd/member/wal/0.wal"), "");
    node.write(&format!("{DATA}/server/token"), format!("K10{}::server:in-use\n", sha256("")));
    node.refuses(&["configure", "--token", "other"], 3, "check-failed")
        .check("config.server-token", "fail");
    node.refuses(&["configure", "--set", "cluster-cidr=10.0.0.0/16"], 3, "check-failed")
        .check("config.cluster-cidr", "fail");
    node.refuses(&["agent"], 3, "check-failed").check("node.type", "fail");
    node.run(&["configure", "--token", "in-use", "--set", "cluster-cidr=10.42.0.0/16"]).ok();
}

#[test]
fn the_units_environment_counts() {
    let node = Node::new(&[V1]);
    node.write("etc/default/rke2-server", "# RKE2_DATA_DIR=/no\nRKE2_DATA_DIR=\"/data\"\nRKE2_CONFIG_FILE=/etc/own.yaml\nRKE2_NODE_NAME=a\n");
    node.run(&["--set", "debug=true"]).ok();
    assert!(node.path("data/releases").is_dir() && node.read("etc/own.yaml") == "debug: true\n");
    node.refuses(&["--unset", "node-name"], 3, "config-shadowed").says("/etc/default/rke2-server");
}

#[test]
fn a_tarball_is_not_mixed_with_rpms() {
    let node = Node::new(&[V1, V2]);
    node.plant(V1);
    fs::rename(node.path("usr/local/bin"), node.path("usr/bin")).unwrap();
    node.run(&["status"]).ok().has(json!({"method": "rpm", "version": V1}));
    node.refuses(&["--version", V2], 2, "usage").says("no package manager is run");
    node.refuses(&["--version", V2, "--method", "tar"], 3, "check-failed")
        .check("node.method", "fail");
}
