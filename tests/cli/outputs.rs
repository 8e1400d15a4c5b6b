//! What `--output` and `--report` may replace.

use crate::node::*;
use crate::support::mirror::bundle;
use crate::support::pki::{Identity, sha256};
use crate::support::release::{BINARY, Tarball};
use crate::support::run::tree;
use serde_json::json;
use std::fs;

const PRECIOUS: &str = "#!/bin/sh\n# mine\nrke2-install --server a --token b\nreboot\n";

/// Asserts that the command is refused, in a dry run too, and that nothing beside the node changes.
#[track_caller]
fn refuses(node: &Node, arguments: &[&str], cause: &str) {
    let before = tree(&node.outside(""));
    node.run(arguments).fails(2, "usage").says(cause);
    node.run(&[arguments, &["--dry-run"]].concat()).fails(2, "usage").says(cause);
    assert_eq!(tree(&node.outside("")), before);
}

fn words<'a>(line: &'a str, path: &'a str) -> Vec<&'a str> {
    line.split(' ').chain([path]).collect()
}

fn boot(kind: &str) -> String {
    format!(
        "generate {kind} --installer-url https://127.0.0.1:9/a --installer-sha256 {}",
        sha256("")
    )
}

#[test]
fn each_command_replaces_its_own_kind_of_file_and_no_other() {
    let node = Node::new(&[]);
    let lines = [
        format!("{} --output", boot("cloud-init")),
        format!("{} --output", boot("userdata")),
        format!("{} --output", boot("userdata --os windows")),
        format!("generate upgrade-plan --image a:1 --version {V1} --output"),
        "generate cluster-schema --output".into(),
        "generate completions bash --output".into(),
        "generate completions zsh --output".into(),
    ];
    let precious = node.users_file("precious", PRECIOUS);
    let folder = node.root.display().to_string();
    let nowhere = node.outside("absent/file").display().to_string();
    let mut of_another_kind = precious.clone();
    for (index, line) in lines.iter().enumerate() {
        refuses(&node, &words(line, &precious), "exists, and is no");
        refuses(&node, &words(line, &of_another_kind), "exists, and is no");
        refuses(&node, &words(line, &folder), "is a folder");
        refuses(&node, &words(line, &nowhere), "does not exist");

        // It is empty, as from mktemp.
        let file = node.users_file(&index.to_string(), "");
        let neighbour = node.users_file(&format!("{index}.new"), "mine");
        node.run(&words(line, &file)).ok().has(json!({"changed": true}));
        node.run(&words(line, &file)).ok().has(json!({"changed": false}));
        let text = fs::read_to_string(&file).unwrap();
        fs::write(&file, text.replace('\n', "\r\n")).unwrap();
        node.run(&words(line, &file)).ok().has(json!({"changed": true}));
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
        assert_eq!(fs::read_to_string(neighbour).unwrap(), "mine");
        of_another_kind = file;
    }
    for command in
        ["generate kubeconfig", "generate join --ttl 1h", "generate agent-token", "backup"]
    {
        refuses(&node, &words(&format!("{command} --output"), &precious), "exists, and is no");
    }
}

#[test]
fn user_data_for_another_server_stays() {
    let node = Node::new(&[]);
    let file = node.users_file("user-data", "");
    for kind in ["cloud-init", "userdata --os windows"] {
        fs::write(&file, "").unwrap();
        let line = |more: &str| format!("{} {more} --output", boot(kind));
        node.run(&words(&line("--server prod --token a"), &file)).ok();
        node.run(&words(&line("--server prod --token b"), &file)).ok();
        refuses(&node, &words(&line("--server staging --token a"), &file), "another cluster");
    }
}

#[test]
fn a_report_replaces_only_a_report_of_its_cluster() {
    let node = Node::new(&[]);
    let precious = node.users_file("precious", PRECIOUS);
    refuses(&node, &["doctor", "--report", &precious], "exists, and is no report");

    let file = node.outside("report.zip").display().to_string();
    let report = ["doctor", "--report", &file];
    node.run(&[&report[..], &["--dry-run"]].concat());
    assert!(!node.outside("report.zip").exists());
    node.join(&Identity::ca("one", &[]).pem);
    node.run(&report).has(json!({"path": file}));
    node.run(&report).has(json!({"path": file}));
    node.join(&Identity::ca("another", &[]).pem);
    refuses(&node, &report, "another cluster");
}

#[test]
fn a_folder_keeps_what_only_has_the_name_of_our_files() {
    let node = Node::new(&[V1, V2]);
    let folder = node.outside("out").display().to_string();
    let plant = |name: &str| {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(node.outside("out").join(name).parent().unwrap()).unwrap();
        node.users_file(&format!("out/{name}"), "mine");
    };
    plant("rke2-install.1");
    refuses(&node, &["generate", "man", "--output", &folder], "is no man page");

    let download = |version| ["download", "--version", version, "--output", &folder];
    let tool = format!("rke2-install{}", std::env::consts::EXE_SUFFIX);
    for name in [&tool, "rke2-install.sha256", "sha256sum-amd64.txt"] {
        plant(name);
        refuses(&node, &[&download(V1)[..], &["--arch", "amd64"]].concat(), name);
    }
    plant("other");
    node.run(&download(V1)).ok();
    node.run(&download(V2)).ok().has(json!({"changed": true}));

    let [old, new] =
        [V1, V2].map(|tag| bundle(&node.outside(tag), &Tarball::for_this_system(tag).bytes()));
    let extract = |from| ["extract", "--artifact-path", from, "--output", &folder];
    plant(BINARY);
    refuses(&node, &extract(&old), "exists, and is no");
    plant("other");
    node.run(&extract(&old)).ok();
    node.run(&extract(&new)).ok().has(json!({"changed": true}));
    if cfg!(unix) {
        node.users_file("out/lib/systemd/system/rke2-server.env", "GOGC=50\n");
        refuses(&node, &extract(&old), "rke2-server.env");
    }

    let file = node.users_file("file", "mine");
    refuses(&node, &["download", "--version", V1, "--output", &file], "is not a folder");
    refuses(&node, &["extract", "--artifact-path", &old, "--output", &file], "is not a folder");
}

#[cfg(unix)]
mod of_a_server {
    use super::*;
    use crate::support::run::Finish;
    use serde_json::Value;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    const THEIRS: &str = "\
# My clusters
apiVersion: v1
kind: Config
clusters:
  # The lab
  - name: default
    cluster: {server: 'https://lab:6443', certificate-authority: lab.crt}
contexts:
- context: {cluster: default, user: default, namespace: web}
  name: default
current-context: default
users:
- name: default
  user:
    exec: {command: login, args: ['a, b', '0640'], env: null}
";

    fn server(ca: &Identity) -> Node {
        let node = crate::backups::sqlite_server();
        node.write(&format!("{DATA}/server/token"), format!("K10{}::server:a", sha256(&ca.pem)));
        node.write(
            &format!("{DATA}/server/agent-token"),
            format!("K10{}::node:c", sha256(&ca.pem)),
        );
        node.write(CONFIG, "disable-etcd: true\ntls-san: api.example\nagent-token: c\n");
        renew(&node, ca);
        node
    }

    fn renew(node: &Node, ca: &Identity) {
        let admin = ca.user("system:admin", "system:masters");
        node.write("etc/rancher/rke2/rke2.yaml", admin.kubeconfig("https://127.0.0.1:6443", ca));
    }

    fn parsed(file: &str) -> Value {
        serde_saphyr::from_str(&fs::read_to_string(file).unwrap()).unwrap()
    }

    fn permissions(file: &str) -> (u32, u32, u32) {
        let found = fs::metadata(file).unwrap();
        (found.uid(), found.gid(), found.mode() & 0o7777)
    }

    fn give_away(file: &str, mode: u32) -> (u32, u32, u32) {
        // Only root can, and for anyone else the mode is what is tested.
        let _ = chown(file, Some(1234), Some(5678));
        fs::set_permissions(file, fs::Permissions::from_mode(mode)).unwrap();
        permissions(file)
    }

    #[test]
    fn a_backup_or_a_join_command_of_another_cluster_stays() {
        let [ours, theirs] = ["ours", "theirs"].map(|name| server(&Identity::ca(name, &[])));
        for line in [
            "backup --output",
            "generate join --type server --output",
            "generate agent-token --output",
        ] {
            let file = ours.users_file("file", "");
            let before = give_away(&file, 0o640);
            ours.run(&words(line, &file)).ok();
            refuses(&theirs, &words(line, &file), "another cluster");

            // A token that is rotated keeps the hash of its CA.
            for token in ["token", "agent-token"].map(|name| format!("{DATA}/server/{name}")) {
                ours.write(&token, ours.read(&token) + "b");
            }
            ours.run(&words(line, &file)).ok().has(json!({"changed": true}));
            assert_eq!(permissions(&file), before);
        }
    }

    #[test]
    fn a_kubeconfig_is_merged_and_loses_nothing() {
        let ca = Identity::ca("ca", &[]);
        let node = server(&ca);
        let original: Value = serde_saphyr::from_str(THEIRS).unwrap();
        for saved in [THEIRS.into(), utf16(THEIRS), original.to_string().into_bytes()] {
            let file = node.users_file("config", saved);
            let before = give_away(&file, 0o640);
            let merge = words("generate kubeconfig --output", &file);
            refuses(&node, &[&merge[..], &["--context", "default"]].concat(), "--context");
            node.run(&merge).ok().says("--context rke2-");
            node.run(&merge).ok().has(json!({"changed": false}));

            let first = parsed(&file);
            renew(&node, &ca);
            node.run(&[&merge[..], &["--address", "lb.example"]].concat()).ok();
            let merged = parsed(&file);
            for list in ["clusters", "contexts", "users"] {
                assert_eq!(merged[list].as_array().unwrap().len(), 2);
                assert_eq!(merged[list][0], original[list][0]);
            }
            let name = &merged["contexts"][1]["name"];
            assert_eq!(merged["contexts"][1]["context"], json!({"cluster": name, "user": name}));
            assert_eq!(merged["clusters"][1]["cluster"]["server"], "https://lb.example:6443");
            assert_ne!(merged["users"][1], first["users"][1]);
            assert_eq!(merged["current-context"], "default");
            assert_eq!(permissions(&file), before);
        }

        let file = node.users_file("config", THEIRS);
        node.run(&words("generate kubeconfig --context prod --output", &file)).ok();
        let text = fs::read_to_string(&file).unwrap();
        assert!(THEIRS.lines().all(|line| text.contains(line)), "{text}");

        let broken = node.users_file("config", format!("{THEIRS}a: b: c\n"));
        let refused = node.run(&words("generate kubeconfig --output", &broken));
        refused.fails(3, "config-invalid").says("line 16");

        // kubectl writes this once the last entries are deleted.
        let bare = "kind: Config\nclusters: null\ncontexts: []\ncurrent-context: \"\"\n";
        let file = node.users_file("config", bare);
        node.run(&words("generate kubeconfig --output", &file)).ok();
        assert_eq!(parsed(&file)["current-context"], "default");
        assert_eq!(parsed(&file)["users"][0]["name"], "default");
    }

    #[test]
    fn another_login_to_the_same_cluster_stays() {
        let ca = Identity::ca("ca", &[]);
        let node = server(&ca);
        let file = node.users_file("config", ca.user("ann", "dev").kubeconfig("https://a", &ca));
        let before = parsed(&file);
        node.run(&words("generate kubeconfig --output", &file)).ok();
        assert_eq!(parsed(&file)["users"][0], before["users"][0]);
        assert_eq!(parsed(&file)["users"].as_array().unwrap().len(), 2);
    }

    #[test]
    fn a_secret_is_never_left_open_to_all() {
        let node = server(&Identity::ca("ca", &[]));
        let file = node.users_file("config", THEIRS);
        let (owner, group, _) = give_away(&file, 0o644);
        node.run(&words("generate kubeconfig --output", &file)).ok().says("only its owner");
        assert_eq!(permissions(&file), (owner, group, 0o600));

        fs::set_permissions(node.outside(""), fs::Permissions::from_mode(0o1777)).unwrap();
        if owner == 1234 {
            refuses(&node, &words("generate kubeconfig --output", &file), "another user");
        }
    }

    #[test]
    fn a_link_stays_one_and_a_stream_is_written_to() {
        let node = server(&Identity::ca("ca", &[]));
        let target = node.outside("target").display().to_string();
        let link = node.outside("link").display().to_string();
        symlink("target", &link).unwrap();
        refuses(&node, &words("generate kubeconfig --output", &link), "link to nothing");
        fs::write(&target, THEIRS).unwrap();
        node.run(&words("generate kubeconfig --output", &link)).ok();
        assert!(node.outside("link").is_symlink());
        assert_eq!(parsed(&target)["users"].as_array().unwrap().len(), 2);

        // The test's own link stands for /dev/stdout, which a fault would replace.
        let stdout = node.outside("stdout").display().to_string();
        symlink("/proc/self/fd/1", &stdout).unwrap();
        let print = || node.for_people(&words("generate kubeconfig --output", &stdout));
        assert!(print().finish().ok().stdout.contains("client-key-data"));
        let log = node.users_file("log", "earlier\n");
        let appending = fs::File::options().append(true).open(&log).unwrap();
        assert!(print().stdout(appending).status().unwrap().success());
        let text = fs::read_to_string(log).unwrap();
        assert!(text.starts_with("earlier\n") && text.contains("client-key-data"));
        refuses(&node, &words("backup --output", &stdout), "pipe");
    }
}
