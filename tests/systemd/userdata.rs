//! A machine's first boot, under real cloud-init and from the shell script.

use crate::container::*;
use crate::support::advice;
use crate::support::agent_life::Host;
use crate::support::pki::{Identity, sha256};
use crate::support::rancher::{A1, Rancher};
use crate::support::run::Finish;
use crate::support::supervisor::Supervisor;
use serde_json::json;
use std::fs;

const TOKEN: &str = r#"a'b"c$(touch${IFS}/pwned)`d`\e%s{{é}}#"#;

fn generate(node: &Container, kind: &str, arguments: &[&str]) -> String {
    let program = fs::read(env!("CARGO_BIN_EXE_rke2-install")).unwrap();
    let url = format!("{}/tool", node.mirror.releases_url());
    let digest = sha256(&program);
    node.mirror.put("tool", program);
    let mut command = node.command(&format!(
        r#"rke2-install generate {kind} --installer-url {url} --installer-sha256 {digest} "$@""#
    ));
    command.arg("sh").args(arguments).finish().ok().stdout
}

#[test]
fn cloud_init_brings_a_node_up_while_the_machine_is_still_booting() {
    let node = Container::boot_of("cloud-rig");
    let ca = Identity::ca("ca", &[]);
    let server = Supervisor { agent_password: TOKEN.into(), ..Supervisor::with_ca(&ca) }.start(0);
    fs::write(node.path("/tmp/ca"), &ca.pem).unwrap();
    let source = node.mirror.releases_url();
    let config = generate(
        &node,
        "cloud-init",
        &[
            "--version",
            V1,
            "--artifact-url",
            &source,
            "--server",
            &server.url,
            "--token",
            TOKEN,
            "--ca-file",
            "/tmp/ca",
            "--download-ca",
            "/tmp/ca",
            "--timeout",
            "40s",
        ],
    );
    let seed = "/var/lib/cloud/seed/nocloud";
    node.sh(&format!("rm /tmp/ca; mkdir -p {seed}; echo 'instance-id: one' >{seed}/meta-data; printf 'datasource_list: [NoCloud]\\nlocale: false\\nnetwork: {{config: disabled}}\\n' >/etc/cloud/cloud.cfg.d/99.cfg"));
    fs::write(node.path(&format!("{seed}/user-data")), config).unwrap();
    node.sh(&format!("cloud-init schema --config-file {seed}/user-data"));
    // Boots once more from the basic target on, now that there is a seed for the generator to find.
    node.sh("rm -rf /run/cloud-init; systemctl mask -q systemd-networkd-wait-online; systemctl isolate basic.target 2>/dev/null || systemctl stop multi-user.target; systemctl daemon-reload; timeout 100 systemctl start multi-user.target cloud-init.target");
    node.command("cat /var/log/cloud-init-output.log; cloud-init status --long; ! grep pwned /var/log/cloud-init*.log").finish().ok().says("The node is healthy");
    node.command("/usr/local/bin/rke2-install status --json")
        .finish()
        .ok()
        .has(json!({"healthy": true, "type": "agent"}));
    assert_eq!(node.sh("ls -d /run/rke2-install* /pwned 2>/dev/null || true"), "");
}

#[test]
fn the_shell_script_checks_the_tool_and_registers_with_rancher() {
    let node = Container::boot_of("cloud-rig");
    let rancher = Rancher::start(Container::agent(A1, "sound"));
    let script = generate(
        &node,
        "userdata",
        &rancher.arguments(false).iter().map(String::as_str).collect::<Vec<_>>(),
    );
    fs::write(node.path("/tmp/script"), script).unwrap();
    node.mirror.tamper("/tool", |_, _| {
        crate::support::http::Response::new(200, "#!/bin/sh\ntouch /pwned")
    });
    assert_eq!(node.command("sh /tmp/script").finish().says("does not match").code, Some(5));
    assert_eq!(
        node.sh("ls /usr/local/bin; ls -d /run/rke2-install* /pwned 2>/dev/null || true"),
        ""
    );
    node.mirror.mend();
    node.sh("sh /tmp/script; systemctl is-active rancher-system-agent");
}

#[test]
fn the_manuals_lines_fetch_the_tool_only_if_it_matches() {
    let host = Container::boot_of("cloud-rig");
    let program = fs::read(host.path("/usr/bin/rke2-install")).unwrap();
    let url = format!("{}/tool", host.mirror.releases_url());
    host.mirror.put("tool", program.clone());
    let fetch = |digest: &str| {
        let lines = advice::example("getting.md#download-it-from-your-own-server", "sh");
        host.command(&lines.replace("URL", &url).replace("HEX", digest)).finish()
    };
    assert_eq!(fetch(&sha256("another")).says("FAILED").code, Some(1));
    assert_eq!(host.sh("ls /usr/local/bin /root | grep -c '^rke2\\|^tmp' || true"), "0");
    fetch(&sha256(&program)).ok();
    assert_eq!(host.sh("cmp /usr/bin/rke2-install /usr/local/bin/rke2-install; ls /root"), "");
}

#[test]
fn the_shell_script_puts_no_password_on_a_command_line() {
    let node = Container::boot_of("cloud-rig");
    let login = "://me:hunter2@";
    let mirror = node.mirror.releases_url().replace("://", login);
    let script = generate(
        &node,
        "userdata",
        &["--version", V1, "--artifact-url", &mirror, "--installer-url", &format!("{mirror}/tool")],
    );
    fs::write(node.path("/tmp/script"), script).unwrap();
    node.mirror.tamper("/tool", |_, response| {
        std::thread::sleep(std::time::Duration::from_millis(500));
        response
    });
    node.sh("systemd-run -q sh -c 'while :; do ps -eww -o args; sleep 0.02; done >/srv/seen'");
    node.sh("sh /tmp/script; test -x /usr/local/bin/rke2");
    node.sh("grep -q '^curl' /srv/seen; grep -q 'rke2-install --version' /srv/seen");
    // The brackets keep this very command out of what is seen.
    assert_eq!(node.sh("grep 'hunte[r]2' /srv/seen || true"), "");
    let asked = node.mirror.server.take_requests();
    assert!(
        asked.len() > 1 && asked.iter().all(|request| request.header("authorization").is_some())
    );
}
