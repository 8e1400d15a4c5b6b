//! How a session begins: the login, jump hosts, and the copy of the tool on a host.

use crate::machines::OLD;
use crate::site::*;
use crate::support::advice;
use crate::support::run::{Finish, Run, eventually};
use crate::support::terminal::Terminal;

const ONE: &str = "servers: {hosts: [s1]}";
const DRY_RUN: &str = "apply --new --dry-run";
const SPARE_PLACES: &str = "/run /dev/shm /tmp";

fn site_of_one() -> Site {
    let site = Site::boot_with(&["s1"], &[]);
    site.describe(OLD, ONE);
    site
}

/// How many whole or partial copies of the tool the host has.
fn copies(site: &Site, host: &str) -> usize {
    let find = format!(
        "find /var/lib {SPARE_PLACES} -type f -size +500k -path '*rke2-install*' ! -name reserve"
    );
    site.host(host).sh(&format!("{find} || true")).lines().count()
}

/// `option` is exec or noexec.
fn remount_the_spare_places(site: &Site, host: &str, option: &str) {
    let remount = format!("mount -o remount,bind,{option} $place");
    site.host(host).sh(&format!("for place in {SPARE_PLACES}; do {remount}; done"));
}

/// The fix names no flag of the one-node commands.
#[track_caller]
fn refused(site: &Site, exit: i32, code: &str, cause: &str) -> Run {
    let run = site.run(DRY_RUN).fails(exit, code).says(cause);
    assert!(!run.fix().contains("--prefix") && !run.fix().contains("--data-dir"), "{}", run.fix());
    run
}

#[test]
fn a_login_that_cannot_start_the_tool_is_named_with_its_fix() {
    let site = site_of_one();
    let s1 = site.host("s1");

    s1.sh("echo 'Defaults requiretty' >/etc/sudoers.d/tty");
    let fix = refused(&site, 3, "no-privilege", "sudo demands a terminal").fix();
    site.as_ops("exec ssh -tt s1 \"$1\"").arg(&advice::commands(&fix)[0]).finish().ok();
    site.run(DRY_RUN).ok();

    let no_shell = "the user's login does not run commands";
    s1.sh("usermod -s /usr/sbin/nologin ops");
    refused(&site, 3, "host-refused", no_shell).says("This account is currently not available");
    s1.sh("usermod -s /bin/false ops");
    refused(&site, 3, "host-refused", no_shell);
    s1.sh(&format!("usermod -s /bin/rbash ops; echo PATH=/srv >{HOME}/.bashrc"));
    refused(&site, 3, "host-refused", no_shell).says("rbash");
    s1.sh("usermod -s /bin/sh ops; chage -d 0 ops");
    refused(&site, 3, "host-refused", "the user's password has expired");
    s1.sh("chage -d -1 -E 1 ops");
    refused(&site, 3, "host-refused", "the user's account has expired");
    s1.sh("chage -E -1 ops; mv /usr/bin/sudo /srv");
    refused(&site, 3, "no-privilege", "it has no sudo");
}

#[test]
fn a_copy_that_cannot_run_is_named_and_does_not_stay() {
    let site = site_of_one();
    let s1 = site.host("s1");
    let program = std::fs::read(env!("CARGO_BIN_EXE_rke2-install")).unwrap();
    let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    site.describe(OLD, &format!("source: {{bundle: bundle}}\n{ONE}"));
    for (needed, absent, cause) in [
        ("GLIBC_2.3", "GLIBC_9.3", "needs a newer glibc"),
        ("/ld-linux", "/ld-other", "needs a loader or a library"),
        ("libgcc_s.", "libother.", "needs a loader or a library"),
    ] {
        let mut build = program.clone();
        let at = build.windows(needed.len()).position(|bytes| bytes == needed.as_bytes()).unwrap();
        build[at..at + needed.len()].copy_from_slice(absent.as_bytes());
        site.write(&format!("bundle/rke2-install-linux-{arch}"), build);
        refused(&site, 5, "binary-unusable", cause).says("-unknown-linux-musl`");
        assert_eq!(copies(&site, "s1"), 0, "{cause}");
    }

    site.describe(OLD, &format!("config: {{node-ip: auto, data-dir: /srv/rke2}}\n{ONE}"));
    s1.sh("mkdir -p /var/lib/rancher; mount -t tmpfs -o noexec none /var/lib/rancher");
    site.run(DRY_RUN).ok();
    remount_the_spare_places(&site, "s1", "noexec");
    let fix = refused(&site, 5, "binary-unusable", "is mounted noexec").fix();
    assert_eq!(copies(&site, "s1"), 0);
    s1.follow(&fix);
    site.run(DRY_RUN).ok();
}

#[test]
fn a_jump_host_works_or_is_named() {
    // The host is its own jump host, under another name and for another user.
    let site = site_of_one();
    let s1 = site.host("s1");
    let ops = |script: &str| site.as_ops(script).finish().ok().stdout;
    site.operator.sh("echo 10.9.0.1 gate >>/etc/hosts");
    s1.sh("echo 127.0.0.1 gate >>/etc/hosts; useradd -m guard; mkdir /home/guard/.ssh");
    let keys = "it's $(touch x) `a`";
    site.write(&format!("{keys}/note"), "");
    site.operator.sh(&format!("chown -R ops {HOME}"));
    let key = ops("cd it*; ssh-keygen -qt ed25519 -N '' -f key; cat key.pub");
    let admit = |user: &str, key: &str| {
        std::fs::write(s1.path(&format!("/home/{user}/.ssh/authorized_keys")), key).unwrap();
    };
    let through = |jump: &str, host: &str| {
        let ssh = format!("ssh: {{jump: '{jump}', identity: \"{keys}/key\"}}");
        site.describe(OLD, &format!("{ssh}\nservers: {{hosts: [{host}]}}"));
    };

    through("guard@gate", "s1");
    refused(&site, 3, "host-refused", "s1: its jump host refuses the login");
    admit("guard", &key);
    refused(&site, 3, "host-refused", "s1: it refuses the login");
    admit("ops", &key);
    through("guard@gate:22,guard@gate", "s1");
    site.run(DRY_RUN).ok();
    ops("! test -e x");
    // The user's usual key still opens the jump host.
    admit("guard", &ops("cat .ssh/id_ed25519.pub"));
    through("guard@gate", "s1");
    site.run(DRY_RUN).ok();

    through("guard@gate:23", "s1");
    refused(&site, 4, "host-unreachable", "its jump host is out of reach");
    through("guard@gate", "{host: s1, ssh: {port: 23}}");
    let logins = || s1.sh("journalctl --sync; journalctl -u ssh | grep -c 'Accepted.*guard'");
    let before: usize = logins().parse().unwrap();
    refused(&site, 4, "host-unreachable", "s1: it is out of reach");
    assert_eq!(logins(), (before + 1).to_string(), "a host that is down is tried once");

    // ssh would ask about the key on a terminal, also where its own config names the jump host.
    ops("cp .ssh/known_hosts all; sed -i 's/^[*]/s1/' .ssh/known_hosts");
    site.write("ssh_config", "Host s1\n  ProxyJump guard@gate\n");
    for ssh in ["jump: guard@gate", "config: ssh_config"] {
        site.describe(OLD, &format!("ssh: {{{ssh}}}\n{ONE}"));
        let mut status = Terminal::run(site.as_ops("exec rke2-install cluster status"));
        assert!(status.ends_with(3).contains("the key of its jump host is unknown"));
    }
    ops("cp all .ssh/known_hosts");

    // A client that never logs in holds the only place, until sshd has turned ours away.
    through("guard@gate", "s1");
    s1.sh("echo 'MaxStartups 2' >/etc/ssh/sshd_config.d/few.conf; systemctl restart ssh");
    let idle = [(); 2].map(|()| std::net::TcpStream::connect("10.9.0.1:22").unwrap());
    let waiting = site.start(DRY_RUN);
    eventually("sshd turns one away", || s1.sh("journalctl -u ssh").contains("past MaxStartups"));
    drop(idle);
    waiting.finish().ok();
}

#[test]
fn a_run_spares_the_copy_that_another_is_sending_and_no_partial_copy_stays() {
    let site = site_of_one();
    let s1 = site.host("s1");
    // The next upload stops half way, until the test lets it go on.
    s1.sh("cat >/usr/local/bin/head <<'END'
#!/bin/sh
mkdir /srv/first 2>/dev/null || exec /usr/bin/head \"$@\"
/usr/bin/head -c 1000000; echo $PPID $$ >/srv/first/pids; touch /srv/first/half
until [ -e /srv/first/go ]; do sleep 0.05; done
exec /usr/bin/head -c $(($2 - 1000000))
END
chmod +x /usr/local/bin/head");
    let half_way = || {
        s1.sh("rm -rf /srv/first /var/lib/rancher/rke2-install/cluster/rke2-install-*");
        let run = site.start(DRY_RUN);
        eventually("half has come", || s1.path("/srv/first/half").exists());
        run
    };

    let mut dropped = half_way();
    site.signal("KILL");
    dropped.child.wait().unwrap();
    s1.sh("touch /srv/first/go");
    eventually("the partial copy has gone", || copies(&site, "s1") == 0);

    let killed = half_way();
    s1.sh("kill -KILL $(cat /srv/first/pids)");
    assert_ne!(killed.finish().code, Some(0));
    site.run(DRY_RUN).ok();
    assert_eq!(copies(&site, "s1"), 1);

    let first = half_way();
    site.run(DRY_RUN).ok();
    s1.sh("touch /srv/first/go");
    first.finish().ok();
    assert_eq!(copies(&site, "s1"), 1);
}

#[test]
fn an_agent_with_a_full_disk_shows_its_status_and_is_removed() {
    let site = Site::boot(&["s1", "w1"]);
    let w1 = site.host("w1");
    let describe = |state: &str| {
        let agents = format!("agents: {{general: {{hosts: [{{host: w1, state: {state}}}]}}}}");
        site.describe(OLD, &format!("{ONE}\n{agents}"));
    };
    let fill = "cat /dev/zero >>/var/lib/rancher/filler || true";
    let free = || w1.sh("stat -f -c %f /var/lib/rancher");
    w1.sh("mkdir -p /var/lib/rancher; mount -t tmpfs -o size=200m none /var/lib/rancher");
    describe("present");
    site.run("apply --new --skip-check host.space").ok();

    // The host has this version's copy, which is enough even where no folder can be made.
    w1.sh(&format!(
        "{fill}; cd /var/lib/rancher
         mount -o remount,nr_inodes=$(($(stat -f -c '%c - %d' .))) $PWD; ! mkdir one-more"
    ));
    remount_the_spare_places(&site, "w1", "noexec");
    assert_eq!(row(&site.run("status"), "w1")["version"], OLD);

    w1.sh(&format!(
        "mount -o remount,nr_inodes=100k /var/lib/rancher
         rm /var/lib/rancher/rke2-install/cluster/rke2-install-*; {fill}
         truncate -s -2M /var/lib/rancher/filler"
    ));
    let before = free();
    let full = site.run("status").says("no room for a copy of rke2-install");
    assert_eq!(row(&full.never_says("--data-dir"), "w1")["error"]["code"], "disk-full");
    // Debian and Ubuntu mount /run noexec.
    remount_the_spare_places(&site, "w1", "exec");
    w1.sh("mount -o remount,bind,noexec /run");
    assert_eq!(row(&site.run("status"), "w1")["version"], OLD);
    assert_eq!((copies(&site, "w1"), free()), (0, before));

    w1.sh(fill);
    describe("absent");
    assert_eq!(deeds(&site.run("apply --yes").ok()), "remove w1");
    w1.sh("! test -e /var/lib/rancher/rke2");
    assert_eq!(w1.sh(&format!("find {SPARE_PLACES} -name 'rke2-install*'")), "");
}
