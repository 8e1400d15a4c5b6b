//! What `generate cloud-init` and `generate userdata` refuse. The rigs run what they print.

use crate::node::Node;
use crate::support::pki::{Identity, sha256};
use crate::support::run::Run;
use std::process::Stdio;

#[test]
fn a_mistake_is_found_before_any_machine_boots() {
    let node = Node::new(&[]);
    let digest = sha256("");
    let generate = |kind: &str, line: &str| {
        let own = [
            "generate",
            kind,
            "--installer-url",
            "https://127.0.0.1:9/tool",
            "--installer-sha256",
            &digest,
        ];
        node.run(&[&own[..], &line.split(' ').collect::<Vec<_>>()].concat())
    };
    for (line, cause) in [
        ("--versoin v1.33", "--versoin"),
        ("--version 1.33.1+k3s1", "--version"),
        ("--server ftp://a", "--server"),
        ("--worker --label =a", "--label"),
        ("--worker --cni canal", "--cni"),
        ("--ca-file absent.pem", "absent.pem"),
        ("--set agent-token=hunter2", "--config-from"),
        ("--interactive", "--interactive"),
        ("--prepare-host --reboot", "--reboot"),
        ("--os windows server", "--type=server"),
        ("--installer-url https://127.0.0.1:9/tool.tar.gz", "bare program"),
    ] {
        generate("userdata", line).fails(2, "usage").says(cause).never_says("hunter2");
    }
    generate("cloud-init", "--os windows").fails(2, "usage");
    generate("userdata", &format!("--config-from={}", node.users_file("c.yaml", "a: [")))
        .fails(3, "config-invalid");
    generate("cloud-init", "--node-ip eth7 --timeout 20m --token hunter2")
        .ok()
        .says("--node-ip=eth7")
        .says("--timeout=20m")
        .never_says("--token=");
    let for_windows = generate("userdata", "--os windows -Worker -Token é</powershell>")
        .ok()
        .says("--reboot")
        .never_says("</powershell>");
    assert!(for_windows.stdout.is_ascii());
}

#[test]
fn stdin_is_read_once_and_for_one_flag() {
    let node = Node::new(&[]);
    let ca = Identity::ca("piped", &[]);
    let generate = |flags: &[&str]| {
        let mut command =
            node.command(&["generate", "userdata", "--installer-url", "https://127.0.0.1:9/tool"]);
        command.args(["--installer-sha256", &sha256("")]).args(flags);
        let file = std::fs::File::open(node.users_file("ca.pem", &ca.pem)).unwrap();
        Run::from(command.stdin(Stdio::from(file)).output().unwrap())
    };
    generate(&["--ca-file", "-"]).ok().says(ca.pem.lines().nth(1).unwrap());
    generate(&["--ca-file", "-", "--config-from", "-"])
        .fails(2, "usage")
        .says("cannot both read stdin");
}

#[test]
fn a_mirror_that_a_host_with_yum_would_refuse_is_warned_of() {
    let node = Node::new(&[]);
    let digest = sha256("");
    let tool = ["--installer-url", "https://127.0.0.1:9/tool", "--installer-sha256", &digest];
    let mirror = ["--artifact-url", "https://127.0.0.1:9/rke2"];
    let generate = |kind: &str, more: &[&str]| {
        node.run(&[&["generate", kind], &tool[..], &mirror, more].concat()).ok()
    };
    for kind in ["cloud-init", "userdata"] {
        generate(kind, &["--os", "linux"]).check("node.mirror", "warn").says("--method tar");
    }
    generate("userdata", &["--os", "windows"]).never_says("node.mirror");
    #[cfg(unix)]
    for more in [["--method", "tar"], ["--rpm-url", "https://127.0.0.1:9/rpm"]] {
        generate("userdata", &more).never_says("node.mirror");
    }
}
