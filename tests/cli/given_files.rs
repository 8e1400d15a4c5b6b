//! `--file`, `--static-pod`, `--manifest` with a folder, `--image-archive` and `--set KEY-=`.

use crate::node::*;
use crate::support::mirror::bundle;
use crate::support::release::{Tarball, gzip};
use serde_json::json;
use std::fs;

const POD: &str = "kind: Pod\nmetadata:\n  name: vip\n";

#[test]
fn each_file_gets_to_its_place_once() {
    let node = Node::installed();
    let archive = gzip(b"layers");
    let audit =
        format!("/etc/audit.yaml={}", node.users_file("audit.yaml", utf16("kind: Policy\n")));
    let key = format!("/etc/a b/key={}", node.users_file("a=key", [0xFF, 0, b'\r', b'\n']));
    let arguments = [
        "configure",
        "--file",
        &audit,
        "--file",
        &key,
        "--set",
        "kubelet-arg+=config=/etc/audit.yaml",
        "--static-pod",
        &node.users_file("vip.yaml", utf16(POD)),
        "--image-archive",
        &node.users_file("apps.tar.gz", &archive),
    ];
    let before = node.tree();
    let planned = node.run(&[&arguments[..], &["--dry-run"]].concat()).ok().actions();
    assert_eq!(node.tree(), before);
    assert_eq!(node.run(&arguments).ok().actions(), planned);
    assert_eq!(node.read("etc/audit.yaml"), "kind: Policy\n");
    assert_eq!(fs::read(node.path("etc/a b/key")).unwrap(), [0xFF, 0, b'\r', b'\n']);
    assert_eq!(node.read(&format!("{DATA}/agent/pod-manifests/vip.yaml")), POD);
    assert_eq!(fs::read(node.path(&format!("{DATA}/agent/images/apps.tar.gz"))).unwrap(), archive);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&node.path("etc/audit.yaml").metadata().unwrap())
            & 0o777,
        0o600
    );
    node.run(&arguments).ok().has(json!({"changed": false}));
    node.run(&["upgrade"]).ok();
    assert!(node.path(&format!("{DATA}/agent/images/apps.tar.gz")).exists());
}

#[test]
fn a_file_that_rke2_would_pass_over_is_refused() {
    let node = Node::installed();
    let file = |name: &str, content: &str| node.users_file(name, content);
    let source = file("source", "a");
    for (flag, value, cause) in [
        ("--file", source.clone(), "DEST=SOURCE"),
        ("--file", format!("etc/a={source}"), "DEST"),
        ("--file", "/etc/a=absent".into(), "absent"),
        ("--file", format!("/usr/local={source}"), "is a folder"),
        ("--file", format!("/{CONFIG}={source}"), "--config-from"),
        ("--static-pod", file("a.yaml", "kind: DaemonSet"), "--manifest"),
        ("--static-pod", file("b.yaml", "kind: Pod\n---\nkind: Pod\n"), "first document"),
        ("--static-pod", file("c.txt", POD), "NAME.yaml"),
        ("--static-pod", file("kube-proxy.yaml", POD), "itself"),
        ("--image-archive", file("d.zip", "PK"), ".tar.zst"),
        ("--image-archive", file("e.tar.gz", "<html>"), "not that of"),
    ] {
        node.refuses(&["configure", flag, &value], 2, "usage").says(cause);
    }
    let broken = format!("/etc/a.yaml={}", file("broken", "a: ["));
    node.refuses(&["configure", "--file", &broken], 3, "config-invalid");
    node.run(&["configure", "--file", &format!("/etc/a.yaml={}", file("list", "- a"))]).ok();
}

#[cfg(unix)]
#[test]
fn a_folder_stands_for_its_manifests() {
    let node = Node::installed();
    fs::create_dir(node.outside("folder")).unwrap();
    let folder = node.outside("folder").display().to_string();
    node.users_file("folder/README.md", "a: [");
    node.refuses(&["configure", "--manifest", &folder], 2, "usage").says("no .yaml");
    node.users_file("folder/a.yaml", "kind: A\n");
    node.users_file("folder/b.json", "{\"kind\": \"B\"}\n");
    node.run(&["configure", "--manifest", &folder]).ok();
    let placed = crate::support::run::tree(&node.path(&format!("{DATA}/server/manifests")));
    assert_eq!(placed.keys().collect::<Vec<_>>(), ["a.yaml", "b.json"]);
    fs::create_dir(node.outside("folder/inner")).unwrap();
    node.refuses(&["configure", "--manifest", &folder], 2, "usage").says("inner");
}

#[test]
fn an_archive_that_was_added_to_a_bundle_is_named_with_its_flag() {
    let node = Node::new(&[]);
    let folder = bundle(&node.outside("bundle"), &Tarball::for_this_system(V1).bytes());
    let archive = node.users_file("bundle/apps.tar.gz", gzip(b"layers"));
    let install = ["--artifact-path", &folder];
    node.run(&install).ok().check("images.left-out", "warn").says("--image-archive");
    let placed = node.path(&format!("{DATA}/agent/images/apps.tar.gz"));
    assert!(!placed.exists());
    node.run(&[&install[..], &["--image-archive", &archive]].concat()).ok().never_says("left out");
    assert!(placed.exists());
}

#[test]
fn an_item_is_removed_from_a_list() {
    let node = Node::installed();
    node.write(CONFIG, "# mine\nnode-label: [a=1, b=2]\ndebug: true\n");
    let remove = |item: &str| node.run(&["configure", "--set", item]);
    remove("node-label-=a=1").ok().has(json!({"changed": true}));
    assert_eq!(node.read(CONFIG), "# mine\nnode-label:\n  - \"b=2\"\ndebug: true\n");
    remove("node-label-=a=1").ok().has(json!({"changed": false}));
    remove("node-taint-=a=1").ok().has(json!({"changed": false}));
    remove("debug-=true").fails(2, "usage");
    remove("node-label-=b=2").ok();
    assert_eq!(node.read(CONFIG), "# mine\ndebug: true\n");

    node.write(&format!("{CONFIG}.d/10.yaml"), "node-label+: [c=3]\n");
    node.refuses(&["configure", "--set", "node-label-=c=3"], 3, "config-shadowed").says("10.yaml");
}

#[cfg(unix)]
#[test]
fn user_data_carries_the_files() {
    let node = Node::new(&[]);
    let digest = crate::support::pki::sha256("");
    let generate = |flag: &str, value: &str| {
        let tool = ["--installer-url", "https://127.0.0.1:9/tool", "--installer-sha256", &digest];
        node.run(&[&["generate", "userdata"], &tool[..], &[flag, value]].concat())
    };
    let source = node.users_file("audit.yaml", "kind: Embedded\n");
    let run = generate("--file", &format!("/etc/audit.yaml={source}")).ok();
    run.says("kind: Embedded").says("--file=/etc/audit.yaml=").never_says(&source);
    generate("--static-pod", &node.users_file("vip.yaml", POD)).ok().says("name: vip");
}

#[test]
fn a_file_that_exists_keeps_its_owner_its_mode_and_a_copy() {
    let node = Node::installed();
    let give = |path: &str, text: &str| {
        node.run(&["configure", "--file", &format!("/{path}={}", node.users_file("new", text))])
    };
    let keys = "home/ops/.ssh/authorized_keys";
    node.write(keys, "first\n");
    #[cfg(unix)]
    let permissions = {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
        // Only root can, and for anyone else the mode is what is tested.
        let _ = chown(node.path(keys), Some(1234), Some(5678));
        fs::set_permissions(node.path(keys), fs::Permissions::from_mode(0o664)).unwrap();
        || node.path(keys).metadata().map(|file| (file.uid(), file.gid(), file.mode())).unwrap()
    };
    #[cfg(unix)]
    let before = permissions();
    for text in ["second\n", "first\n", "third\n"] {
        let steps = give(keys, text).ok().json()["steps"].to_string();
        assert!(steps.contains("\"replace "), "{steps}");
    }
    let inside = "etc/rancher/rke2/secret";
    give(inside, "hunter2").ok().never_says("replace ");
    give(inside, "hunter3").ok();
    assert_eq!(node.read(&format!("{STATE}/configs/replaced/{inside}.1")), "hunter2");

    node.run(&["uninstall", "--yes"]).ok();
    assert_eq!(node.read(keys), "third\n");
    #[cfg(unix)]
    assert_eq!(permissions(), before);
    let copy = |number: u32| format!("{STATE}/replaced/{keys}.{number}");
    assert_eq!([node.read(&copy(1)), node.read(&copy(2))], ["first\n", "second\n"]);
    assert!(!node.path(&copy(3)).exists() && !node.path(&format!("{STATE}/configs")).exists());
}

#[test]
fn rke2s_data_and_our_own_files_are_no_destination() {
    let node = Node::installed();
    let source = node.users_file("source", "a: b\n");
    let file = |path: &str| format!("/{path}={source}");
    // RKE2 takes the CAs that it finds at its first start.
    let ca = file(&format!("{DATA}/server/tls/request-header-ca.crt"));
    node.run(&["configure", "--file", &ca]).ok();
    node.write(&format!("{DATA}/agent/client-kubelet.crt"), "");
    assert!(!node.run(&["configure", "--file", &ca]).ok().actions().contains(&"write-file".into()));

    let in_data = "server/db/etcd/member/snap/db server/token server/tls/server-ca.key \
                   server/cred/passwd agent/client-kubelet.key agent/containerd/a bin/kubelet \
                   agent/pod-manifests/etcd.yaml releases/a server/backups/a.tar";
    let mut refused: Vec<String> =
        in_data.split(' ').map(|path| format!("{DATA}/{path}")).collect();
    refused.extend([
        format!("{STATE}/receipt.json"),
        format!("usr/local/{}", crate::support::release::BINARY),
        "etc/rancher/node/password".into(),
    ]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(format!("/{DATA}/server"), node.path("link")).unwrap();
        std::os::unix::fs::symlink(format!("/{CONFIG}"), node.path("config")).unwrap();
        refused.extend(["link/token", "config", "etc/profile.d/rke2.sh"].map(String::from));
    }
    for path in refused {
        for more in [&[][..], &["--dry-run"]] {
            node.refuses(&[&["configure", "--file", &file(&path)], more].concat(), 2, "usage")
                .says("no given file may go to");
        }
    }
    let in_data = "server/manifests/a.yaml agent/pod-manifests/vip.yaml server/audit.yaml \
                   agent/etc/containerd/config-v3.toml.tmpl";
    let others = ["etc/default/rke2-server", "usr/local/lib/systemd/system/rke2-agent.env"];
    for path in
        in_data.split(' ').map(|path| format!("{DATA}/{path}")).chain(others.map(Into::into))
    {
        node.run(&["configure", "--file", &file(&path)]).ok();
        assert_eq!(node.read(&path), "a: b\n");
    }
}

#[cfg(unix)]
const ENVIRONMENT: &str = "etc/default/rke2-server";

#[cfg(unix)]
fn write_with_mode(node: &Node, path: &str, text: &str, mode: u32) {
    node.write(path, text);
    fs::set_permissions(node.path(path), std::os::unix::fs::PermissionsExt::from_mode(mode))
        .unwrap();
}

#[cfg(unix)]
fn mode_of(node: &Node, path: &str) -> u32 {
    std::os::unix::fs::MetadataExt::mode(&node.path(path).metadata().unwrap()) & 0o777
}

#[cfg(unix)]
#[test]
fn the_proxy_is_added_to_a_given_environment_file_once() {
    let node = Node::installed();
    write_with_mode(&node, ENVIRONMENT, "OLD=1\n", 0o640);
    let source = node.users_file("environment", "GOGC=50\nNO_PROXY=.corp\n");
    let file = format!("/{ENVIRONMENT}={source}");
    let arguments = ["configure", "--file", &file, "--proxy", "http://proxy:3128"];
    node.run(&arguments).ok();
    let first = node.read(ENVIRONMENT);
    node.run(&arguments).ok().has(json!({"changed": false}));
    assert_eq!(node.read(ENVIRONMENT), first);
    for part in ["GOGC=50\n", "HTTPS_PROXY=http://proxy:3128", ".corp,localhost"] {
        assert_eq!(first.matches(part).count(), 1, "{first}");
    }
    assert_eq!(mode_of(&node, ENVIRONMENT), 0o640);
    assert_eq!(node.read(&format!("{STATE}/configs/replaced/{ENVIRONMENT}.1")), "OLD=1\n");
}

#[cfg(unix)]
#[test]
fn settings_that_get_a_secret_are_closed_to_other_users() {
    let node = Node::installed();
    let drop_in = format!("{CONFIG}.d/10.yaml");
    for (path, text, before, after) in [
        (drop_in.as_str(), "etcd-s3-secret-key: hunter2\n", 0o644, 0o600),
        (&drop_in, "etcd-s3-proxy: http://me:hunter2@proxy:3128\n", 0o644, 0o600),
        (&drop_in, "etcd-s3-secret-key: hunter2\n", 0o640, 0o640),
        (&drop_in, "# The basic settings.\ndebug: true\n", 0o644, 0o644),
        (ENVIRONMENT, "AWS_SECRET_ACCESS_KEY=hunter2\n", 0o644, 0o600),
        (ENVIRONMENT, "HTTPS_PROXY=http://me:hunter2@proxy:3128\n", 0o644, 0o600),
        (ENVIRONMENT, "HTTPS_PROXY=http://proxy:3128\n", 0o644, 0o644),
    ] {
        write_with_mode(&node, path, "# old\n", before);
        let file = format!("/{path}={}", node.users_file("new", text));
        let run = node.run(&["configure", "--file", &file]).ok().never_says("hunter2");
        assert_eq!((node.read(path).as_str(), mode_of(&node, path)), (text, after));
        if before == after {
            run.never_says("closed to other users");
        } else {
            run.says("closed to other users");
        }
    }
}

#[cfg(unix)]
#[test]
fn no_copy_of_an_environment_file_outlasts_an_uninstall() {
    let node = Node::installed();
    for path in [ENVIRONMENT, "etc/sysconfig/rke2-agent"] {
        node.write(path, "HTTPS_PROXY=http://me:hunter2@proxy:3128\n");
        let file = format!("/{path}={}", node.users_file("new", "GOGC=50\n"));
        node.run(&["configure", "--file", &file]).ok();
    }
    node.run(&["uninstall", "--yes"]).ok();
    let copies: Vec<_> = node.tree().into_keys().filter(|path| path.ends_with(".1")).collect();
    assert_eq!(copies, [""; 0]);
}
