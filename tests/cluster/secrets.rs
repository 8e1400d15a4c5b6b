//! A repository whose secrets are encrypted with real SOPS and age, on hosts with real sudo.

use crate::machines::OLD;
use crate::site::*;
use crate::support::run::{Finish, Run};
use crate::support::terminal::Terminal;

/// Every secret has this in it.
const MARK: &str = "zebra";
const PASSWORD: &str = " zebra's $pass\\word ";

const MANIFEST: &str =
    "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {word: zebra-manifest}\n";

const BASE: &str = r#"token: {command: [sops, -d, --extract, '["token"]', secrets.enc.json]}
registries:
  configs:
    r.invalid:
      auth: {username: {file: secrets/user}, password: {file: secrets/password}}
files: {/etc/cloud.yaml: {file: secrets/cloud.yaml}}
servers:
  manifests: [{file: secrets/login.yaml}]
  config:
    etcd-s3-folder: {command: [sops, -d, --extract, '["folder"]', secrets.enc.json]}
    tls-san: [plain.invalid, {file: secrets/name}]
    agent-token: {file: secrets/agent-token}
"#;

fn ops(site: &Site, script: &str) -> String {
    site.as_ops(script).finish().ok().stdout
}

fn encrypt(site: &Site, folder: &str) {
    let secrets = format!(r#"{{"token": "zebra-token", "folder": "{folder}"}}"#);
    let recipient = "$(age-keygen -y ~/.config/sops/age/keys.txt)";
    let script = format!(
        "cd base; echo \"$1\" >plain.json; sops -e --age {recipient} plain.json >secrets.enc.json
         rm plain.json; ! grep {MARK} secrets.enc.json"
    );
    site.as_ops(&script).arg(secrets).finish().ok();
}

/// Both as JSON and as text, with all details.
#[track_caller]
fn quiet(site: &Site, arguments: &str) -> Run {
    site.run(&format!("{arguments} --verbose")).never_says(MARK)
}

#[test]
fn secrets_from_sops_reach_the_hosts_and_nothing_else() {
    let site = Site::boot(&["s1", "w1", "n1"]);
    for program in ["sops/bin/sops", "age/usr/bin/age-keygen"] {
        let cached = format!("{}/{program}", std::env::var("RIG_CACHE").unwrap());
        let name = program.rsplit('/').next().unwrap();
        std::fs::copy(cached, site.operator.path(&format!("/usr/bin/{name}"))).unwrap();
    }
    site.write("base/base.yaml", BASE);
    for name in ["user", "password", "name", "agent-token"] {
        site.write(&format!("base/secrets/{name}"), format!("zebra-{name}\n"));
    }
    site.write("base/secrets/cloud.yaml", "kind: Cloud\nregion: zebra-one\n");
    site.write("base/secrets/login.yaml", MANIFEST);
    site.operator.sh(&format!("chown -R ops {HOME}"));
    ops(&site, "mkdir -p .config/sops/age; age-keygen -o .config/sops/age/keys.txt");
    encrypt(&site, "zebra-first");
    let describe = |hosts: &str| site.describe(OLD, &format!("extends: base/base.yaml\n{hosts}"));
    describe("servers: {hosts: [s1]}\nagents: {a: {hosts: [w1]}}");
    let [s1, w1, n1] = ["s1", "w1", "n1"].map(|name| site.host(name));

    let watched = [&site.operator, s1, w1];
    for machine in watched {
        let watch = "while :; do ps -eww -o args; sleep 0.2; done >/srv/seen";
        machine.sh(&format!("systemd-run -q --unit watch sh -c '{watch}'"));
    }
    quiet(&site, "apply --new").ok();
    for machine in watched {
        let seen = machine.sh("systemctl stop watch; sort -u /srv/seen");
        assert!(seen.contains("serve-over-ssh") && !seen.contains(MARK), "{seen}");
    }
    let has_all = |host: &crate::container::Container, folder: &str| {
        let all =
            host.sh(&format!("cat {CONFIG} /etc/rancher/rke2/registries.yaml /etc/cloud.yaml"));
        let manifest = host.path("/var/lib/rancher/rke2/server/manifests/login.yaml");
        assert_eq!(std::fs::read_to_string(manifest).unwrap(), MANIFEST);
        for secret in [folder, "zebra-token", "zebra-name", "zebra-password", "region: zebra-"] {
            assert!(all.contains(secret), "no {secret} in {all}");
        }
    };
    has_all(s1, "zebra-first");
    w1.sh("! grep -r -e zebra-first -e zebra-name -e zebra-token /etc/rancher /var/lib/rancher");
    quiet(&site, "apply --check").ok();

    // Neither the old secrets nor the new ones are in the plan.
    encrypt(&site, "zebra-second");
    site.write("base/secrets/user", "zebra-other");
    site.write("base/secrets/cloud.yaml", "kind: Cloud\nregion: zebra-two\n");
    let starts = site.starts(&["s1", "w1"]);
    let drift = quiet(&site, "apply --check").fails(8, "not-well").says("would change s1, w1");
    drift.says("-etcd-s3-folder: \\\"********");
    let plan = site.as_ops("rke2-install cluster apply --dry-run").finish().ok();
    plan.says("+etcd-s3-folder: \"********").never_says(MARK);
    assert_eq!(site.starts(&["s1", "w1"]), starts);
    quiet(&site, "apply").ok();
    has_all(s1, "zebra-second");
    s1.sh("cd /var/lib/rancher/rke2-install; ! grep zebra log cluster/applied.json");
    s1.sh(&format!("mkdir -p {CONFIG}.d; echo 'debug: false' >{CONFIG}.d/by-hand.yaml"));
    quiet(&site, "apply --check").fails(8, "not-well").says("by-hand.yaml");
    s1.sh(&format!("rm {CONFIG}.d/by-hand.yaml"));

    // A colleague has the repository, and none of its secrets.
    ops(&site, "rm -r .config/sops base/secrets");
    quiet(&site, "validate").ok();
    quiet(&site, "apply").fails(2, "usage").says("base/base.yaml, line 1: the output of sops");
    quiet(&site, "status").ok().says("cannot be compared with the file");
    let log = "/var/lib/rancher/rke2/agent/logs";
    s1.sh(&format!(
        "mkdir -p {log}; echo saving to zebra-second as zebra-other >>{log}/kubelet.log"
    ));
    quiet(&site, "logs s1 kubelet").ok().says("saving to ******** as ********");
    quiet(&site, "doctor --report report.zip");
    let report =
        ops(&site, "python3 -m zipfile -e report.zip report; find report -type f | xargs cat");
    assert!(report.contains("etcd-s3-folder") && !report.contains(MARK), "{report}");
    quiet(&site, "backup --output kept.tar").ok();

    for host in [s1, w1] {
        host.sh("/usr/local/bin/rke2-install stop --pods");
    }
    describe("servers: {hosts: [n1]}");
    quiet(&site, "restore kept.tar --yes").ok().says("so the backup's are used: token (");
    has_all(n1, "zebra-second");

    let script =
        "echo 'ops ALL=(ALL) ALL' >/etc/sudoers.d/ops; printf 'ops:%s\\n' \"$0\" | chpasswd";
    n1.command(script).arg(PASSWORD).finish().ok();
    site.run("import n1").fails(3, "no-privilege").says("--ask-sudo-password");
    let import = site.as_ops("rke2-install cluster import n1 --ask-sudo-password >imported.yaml");
    let screen =
        Terminal::run(import).answer("password for sudo", &format!("{PASSWORD}\r")).ends_with(0);
    let imported = ops(&site, "cat imported.yaml");
    assert!(imported.contains("n1") && imported.contains("secrets/login.yaml"), "{imported}");
    assert!(!imported.contains(MARK) && !screen.contains(MARK), "{imported}{screen}");
}

#[test]
fn sudo_gets_its_password_and_a_wrong_one_locks_no_account() {
    let names = ["s1", "s2", "s3"];
    let site = Site::boot_with(&names, &[]);
    for name in ["s1", "s2"] {
        let script = "echo 'ops ALL=(ALL) ALL' >/etc/sudoers.d/ops; printf 'ops:%s\\n' \"$0\" | chpasswd
            sed -i 's,^@include common-auth,auth requisite pam_faillock.so preauth\\n\
            auth [success=1 default=ignore] pam_unix.so\\nauth [default=die] pam_faillock.so authfail\\n\
            auth sufficient pam_faillock.so authsucc,' /etc/pam.d/sudo";
        site.host(name).command(script).arg(PASSWORD).finish().ok();
    }
    let hosts = "servers: {hosts: [s1, s2, s3]}";
    let dry_run = "apply --new --dry-run";
    site.describe(OLD, hosts);
    quiet(&site, dry_run).fails(3, "no-privilege").says("--ask-sudo-password");

    site.describe(OLD, &format!("ssh: {{sudo-password: {{file: password}}}}\n{hosts}"));
    site.write("password", "zebra-wrong\n");
    let refused = quiet(&site, dry_run).fails(3, "no-privilege");
    refused.says("sudo refuses the password of cluster.yaml, line 6").says("was not tried here");
    let failures = |name| site.host(name).sh("faillock --user ops | grep -c ' V$' || true");
    let mut failures = ["s1", "s2"].map(|name| failures(name).trim().parse::<u32>().unwrap());
    failures.sort_unstable();
    assert!(matches!(failures, [0, 1 | 2]), "{failures:?}");

    // s3 needs no password, and so must not be sent one.
    site.write("password", format!("{PASSWORD}\r\n"));
    quiet(&site, dry_run).ok();
    site.describe(OLD, hosts);
    let command = site.as_ops(&format!("exec rke2-install cluster {dry_run} --ask-sudo-password"));
    let screen =
        Terminal::run(command).answer("password for sudo", &format!("{PASSWORD}\r")).ends_with(0);
    assert!(!screen.contains(MARK), "{screen}");
    // sudo logs each command line.
    for name in names {
        site.host(name)
            .sh("journalctl >/tmp/all; grep -q COMMAND= /tmp/all; ! grep zebra /tmp/all");
    }

    site.host("s1").sh("echo 'ops ALL=(ALL) /bin/ls' >/etc/sudoers.d/ops");
    site.describe(OLD, "ssh: {sudo-password: {file: password}}\nservers: {hosts: [s1]}");
    quiet(&site, dry_run).fails(3, "no-privilege").says("does not allow the user");
}
