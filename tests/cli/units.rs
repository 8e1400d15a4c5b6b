//! Settings that reach RKE2 through its systemd unit.

use crate::node::*;

const DROP_IN: &str = "etc/systemd/system/rke2-server.service.d/own.conf";
const UNITS: &str = "usr/local/lib/systemd/system";

#[test]
fn the_config_that_a_drop_in_names_is_the_one_that_is_edited() {
    for drop_in in [
        "ExecStart=\nExecStart=/usr/local/bin/rke2 server --config /srv/rke2.yaml",
        "ExecStart=\nExecStart=/usr/local/bin/rke2 server \\\n  -c=/srv/rke2.yaml",
        "ExecStart=\nExecStart=/usr/local/bin/rke2 server $OPTIONS\nEnvironment=\"OPTIONS=-c /srv/rke2.yaml\"",
        "EnvironmentFile=/srv/%N.env",
        "Environment=RKE2_CONFIG_FILE=/srv/rke2.yaml",
    ] {
        let node = Node::installed();
        node.write(DROP_IN, format!("[Service]\n{drop_in}\n"));
        node.write("srv/rke2-server.env", "RKE2_CONFIG_FILE=/srv/rke2.yaml\n");
        node.run(&["configure", "--set", "debug=true"]).ok();
        assert_eq!(node.read("srv/rke2.yaml"), "debug: true\n", "{drop_in}");
        assert!(!node.path(CONFIG).exists());
    }
}

#[test]
fn a_server_whose_data_dir_is_an_argument_is_not_rolled_back_across_a_minor() {
    let old = "v1.31.1+rke2r1";
    let next = "v1.32.1+rke2r1";
    let node = Node::new(&[old, next]);
    node.write(DROP_IN, "[Service]\nExecStart=\nExecStart=/usr/local/bin/rke2 server -d /srv\n");
    node.run(&["--version", old]).ok();
    node.write("srv/server/db/etcd/member/wal/0.wal", "");
    node.refuses(&["upgrade", "--version", next], 3, "check-failed").check("etcd.snapshot", "fail");
    node.run(&["upgrade", "--version", next, "--skip-check", "etcd.snapshot"]).ok();
    node.refuses(&["rollback"], 3, "check-failed").check("etcd.downgrade", "fail");
}

#[test]
fn a_setting_that_an_argument_overrides_is_refused() {
    let node = Node::installed();
    node.write(DROP_IN, "[Service]\nExecStart=\nExecStart=/bin/rke2 server --node-name a\n");
    node.refuses(&["configure", "--node-name", "b"], 3, "config-shadowed").says("own.conf");
}

#[test]
fn what_the_user_added_to_the_releases_own_files_stays_in_force() {
    let unit = format!("{UNITS}/rke2-server.service");
    let variables = format!("{UNITS}/rke2-server.env");
    for (file, line) in
        [(variables, "RKE2_DATA_DIR=/srv\n"), (unit, "[Service]\nEnvironment=RKE2_DATA_DIR=/srv\n")]
    {
        let node = Node::installed();
        node.write(&file, node.read(&file) + line);
        node.write("srv/server/db/etcd/member/wal/0.wal", "");
        for arguments in [&[][..], &["upgrade"], &["rollback"]] {
            node.run(arguments).ok();
            let manifest = node.users_file("app.yaml", "kind: Namespace\n");
            node.run(&["configure", "--manifest", &manifest]).ok();
            std::fs::remove_file(node.path("srv/server/manifests/app.yaml")).expect(&file);
        }
    }
}

#[test]
fn a_missing_unit_is_put_back_also_after_a_configure() {
    let node = Node::installed();
    let unit = node.path(&format!("{UNITS}/rke2-server.service"));
    // As the script leaves it, without a receipt.
    std::fs::remove_dir_all(node.path(STATE)).unwrap();
    std::fs::remove_file(&unit).unwrap();
    node.run(&["configure", "--node-name", "a"]).ok();
    node.run(&[]).ok();
    assert!(unit.exists());
}
