//! `--remove-file`. The systemd rig tests the restart, and the rollback.

use crate::node::*;
use serde_json::json;

const REGISTRIES: &str = "etc/rancher/rke2/registries.yaml";

fn remove<'a>(path: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["configure", "--remove-file", path], more].concat()
}

#[test]
fn a_file_is_removed_once_and_a_copy_is_kept() {
    let node = Node::installed();
    let give = |path: &str| format!("/{path}={}", node.users_file("source", "a: b\n"));
    node.run(&["configure", "--file", &give("etc/one"), "--file", &give("etc/two")]).ok();
    node.write(REGISTRIES, "mirrors: {}\n");
    let registries = format!("/{REGISTRIES}");
    let arguments =
        remove("/etc/one", &["--remove-file", &registries, "--remove-file", "/etc/one"]);

    let before = node.tree();
    let planned = node.run(&[&arguments[..], &["--dry-run"]].concat()).ok().actions();
    assert_eq!(node.tree(), before);
    assert_eq!(planned.iter().filter(|action| *action == "delete").count(), 2);
    assert_eq!(node.run(&arguments).ok().actions(), planned);
    assert!(!node.path("etc/one").exists() && !node.path(REGISTRIES).exists());
    assert_eq!(node.read(&format!("{STATE}/replaced/etc/one.1")), "a: b\n");
    assert_eq!(node.read(&format!("{STATE}/configs/replaced/{REGISTRIES}.1")), "mirrors: {}\n");
    #[cfg(unix)]
    {
        let record = node.read(&format!("{STATE}/given.json"));
        assert!(record.contains("/etc/two") && !record.contains("/etc/one"), "{record}");
    }
    node.run(&arguments).ok().has(json!({"changed": false}));
}

#[test]
fn what_is_not_the_users_to_remove_is_refused() {
    let node = Node::member(V1, &[]);
    node.write(CONFIG, "debug: true\n");
    node.write(&format!("{DATA}/agent/pod-manifests/kube-proxy.yaml"), "");
    node.write(&format!("{DATA}/server/manifests/rke2-canal.yaml"), "");
    for path in [
        CONFIG.into(),
        format!("{STATE}/receipt.json"),
        format!("{DATA}/agent/client-kubelet.crt"),
        format!("{DATA}/agent/pod-manifests/kube-proxy.yaml"),
        format!("{DATA}/server/manifests/rke2-canal.yaml"),
        "usr/local".into(),
    ] {
        node.refuses(&remove(&format!("/{path}"), &[]), 2, "usage").says("does not remove");
    }
    node.refuses(&remove("etc/a", &[]), 2, "usage").says("--remove-file");
    #[cfg(unix)]
    {
        node.write("etc/target", "");
        std::os::unix::fs::symlink("/etc/target", node.path("etc/link")).unwrap();
        node.refuses(&remove("/etc/link", &[]), 2, "usage").says("a link");
    }

    let source = node.users_file("source", "mirrors: {}\n");
    let file = format!("/etc/a={source}");
    node.run(&["configure", "--file", &file]).ok();
    node.refuses(&remove("/etc/a", &["--file", &file]), 2, "usage").says("both");
    let registries = format!("/{REGISTRIES}");
    node.refuses(&remove(&registries, &["--registries-from", &source]), 2, "usage").says("both");
}

#[test]
fn a_file_goes_only_together_with_the_setting_that_names_it() {
    let node = Node::installed();
    let drop_in = format!("{CONFIG}.d/10.yaml");
    let whole = |path: &str| format!("/{path}");
    for (holder, text, with) in [
        (CONFIG, "resolv-conf: /etc/named\n", ["--unset", "resolv-conf"]),
        (&drop_in, "kubelet-arg: [config=/etc/named]\n", ["--remove-file", &whole(&drop_in)]),
        (
            REGISTRIES,
            "configs: {a.example: {tls: {ca_file: /etc/named}}}\n",
            ["--remove-file", &whole(REGISTRIES)],
        ),
    ] {
        node.write("etc/named", "a: b\n");
        node.write(holder, text);
        let name = holder.rsplit('/').next().unwrap();
        node.refuses(&remove("/etc/named", &[]), 3, "config-invalid").says(name);
        node.run(&remove("/etc/named", &with)).ok();
        assert!(!node.path("etc/named").exists());
    }
}

#[cfg(unix)]
#[test]
fn the_objects_of_a_removed_manifest_are_said_to_stay() {
    let node = Node::etcd_server(V1, &[]);
    let path = format!("/{DATA}/server/manifests/shop.yaml");
    for text in ["kind: First\n", "kind: Second\n", "kind: First\n"] {
        node.run(&["configure", "--manifest", &node.users_file("shop.yaml", text)]).ok();
        let run = node.run(&remove(&path, &[])).ok().check("config.objects-stay", "warn");
        let fix = run.fix_of("config.objects-stay");
        let command = crate::support::advice::commands(&fix).remove(0);
        let (_, copy) = command.split_once(" delete --ignore-not-found -f /").unwrap();
        assert_eq!(node.read(copy), text);
    }
    node.run(&remove(&path, &[])).ok().never_says("objects-stay");
}
