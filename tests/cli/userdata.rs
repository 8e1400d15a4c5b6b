//! What `generate cloud-init` and `generate userdata` refuse. The rigs run what they print.

use crate::node::Node;
use crate::support::pki::sha256;

#[test]
fn a_mistake_is_found_before_any_machine_boots() {
    let (node, digest) = (Node::new(&[]), sha256(""));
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
        ("--worker --label a", "--label"),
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
