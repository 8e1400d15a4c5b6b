//! `cluster` with Windows at either end. Debian's sshd and ssh stand in for those of Windows.

use crate::machine::{FIREWALL, Machine, SERVICES, built};
use crate::machines::OLD;
use crate::overlay::set_the_firewall;
use crate::site::{PATCH, Site, deeds, row};
use crate::ssh_host::*;
use crate::support::run::{Finish, Run, eventually};
use serde_json::json;
use std::fs;
use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::{Child, Command};

const SERVER: &str = "servers: {hosts: [s1], config: {node-ip: auto, cni: calico}}";

fn site_and_machine() -> (Site, Machine) {
    let site = Site::boot_with(&["s1"], &[]);
    let machine = boot_beside(&site);
    (site, machine)
}

/// As HNS does, when it makes or deletes a virtual switch.
fn cut_the_connection(site: &Site) {
    site.operator.sh("kill $(pgrep -u ops -f '^ssh .* win1 ')");
}

#[test]
fn a_windows_agent_joins_is_upgraded_and_leaves() {
    let (site, machine) = site_and_machine();
    machine.apply_service_environment();
    let _sshd = Sshd::start(&site, &machine);
    site.publish(PATCH, "sound");
    publish_for_windows(&site, OLD);
    publish_for_windows(&site, PATCH);
    site.write("a note", "it's 100% \"é\" & more");
    let describe = |version: &str, state: &str| {
        let host =
            format!("{{host: root@win1, state: {state}, files: {{'C:\\etc\\a &b': a note}}}}");
        let agents = format!(
            "agents: {{win: {{os: windows, config: {{node-name: win1}}, hosts: [{host}]}}}}"
        );
        site.describe(version, &format!("config: {{}}\n{SERVER}\n{agents}"));
    };
    describe(OLD, "present");
    site.run("apply --new").fails(3, "check-failed").says("no rke2-install for windows-amd64");
    publish_the_tool(&site, true, &fs::read(built("rke2-install.exe")).unwrap());
    // The played etcd does not tell its members.
    let options = format!(
        "--yes --skip-check host.space,registry,cluster.peers --update-url {}",
        site.mirror.releases_url()
    );

    // The first start cuts the connection.
    let mut apply = site.start(&format!("apply --new {options}"));
    apply.reaches("win1: Done: start");
    cut_the_connection(&site);
    assert_eq!(deeds(&apply.finish().ok().says("win1: Connecting again")), "found s1, join win1");
    assert_eq!(fs::read_to_string(machine.path("etc/a &b")).unwrap(), "it's 100% \"é\" & more");
    site.run(&format!("apply {options}")).ok().has(json!({"changed": false}));

    site.run(&format!("logs win1 kubelet {options}")).ok().says("kubelet.log");
    let report = site.run(&format!("doctor --report report.zip {options}"));
    report.has(json!({"path": "report.zip"})).never_says("the report of win1");

    describe(PATCH, "present");
    let upgraded = site.run(&format!("apply {options}")).ok();
    assert_eq!(deeds(&upgraded), "restart s1, restart win1");
    assert_eq!(row(&upgraded, "win1")["version"], PATCH);

    // A job that is cut off is not done twice, and its result still arrives.
    let mut restart = site.start(&format!("restart --limit win1 {options}"));
    restart.reaches("win1: Done: restart");
    cut_the_connection(&site);
    assert_eq!(deeds(&restart.finish().ok().says("win1: Connecting again")), "restart win1");
    let starts =
        fs::read_to_string(machine.path("var/lib/rancher/rke2/agent/logs/starts")).unwrap();
    assert_eq!(starts.lines().collect::<Vec<_>>(), [OLD, PATCH, PATCH]);

    machine.write("hang-on-stop", "");
    let mut uninstall = site.start(&format!("uninstall --delete-datastore {options}"));
    eventually("the uninstall has begun", || {
        machine.path("var/lib/rancher/rke2-install/uninstall.json").exists()
    });
    cut_the_connection(&site);
    fs::remove_file(machine.path("hang-on-stop")).unwrap();
    uninstall.reaches("win1: Connecting again");
    uninstall.finish().ok();
    assert!(
        !machine.path("var/lib/rancher/rke2").exists()
            && machine.processes("kubelet.exe").is_empty()
    );
}

#[test]
fn a_windows_newcomer_takes_part_in_the_test_of_the_tunnels_port() {
    let (site, machine) = site_and_machine();
    let _sshd = Sshd::start(&site, &machine);
    publish_for_windows(&site, OLD);
    publish_the_tool(&site, true, &fs::read(built("rke2-install.exe")).unwrap());
    let rehearse = |cni: &str| {
        let agents = "agents: {win: {os: windows, config: {node-name: win1}, hosts: [root@win1]}}";
        site.describe(OLD, &format!("config: {{}}\n{}\n{agents}", SERVER.replace("calico", cni)));
        let url = site.mirror.releases_url();
        site.run(&format!(
            "apply --new --dry-run --skip-check host.space,registry --update-url {url}"
        ))
    };
    rehearse("calico").ok().never_says("network.");

    let server = site.host("s1");
    set_the_firewall(server, "input", "udp dport 4789 drop;");
    rehearse("flannel").fails(3, "check-failed").says("4789").says("is shut from win1 to s1");

    set_the_firewall(server, "input", "");
    set_the_firewall(server, "output", "udp dport 4789 drop;");
    let shut = rehearse("calico").fails(3, "check-failed").says("is shut from s1 to win1");
    shut.never_says("was not tested");

    // RKE2 opens Windows Firewall for the port when it starts, so silence proves nothing here.
    machine.set_value(&format!(r"{FIREWALL}\PublicProfile"), "EnableFirewall", "REG_DWORD", "1");
    rehearse("calico").ok().never_says("network.");
}

/// Plays each reboot that the command asks for, and counts it in `boots`.
fn run_with_reboots(site: &Site, machine: &Machine, boots: &mut u32, arguments: &str) -> Run {
    let mut sshd = Sshd::start(site, machine);
    let mut running = site.start(arguments);
    while running.child.try_wait().unwrap().is_none() {
        sshd.reboot_if_asked(site, machine, boots);
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    running.finish()
}

#[test]
fn a_windows_host_reboots_for_its_feature_and_for_its_updates() {
    let (site, machine) = site_and_machine();
    machine.wine(&["reg", "delete", &format!(r"{SERVICES}\hns"), "/f"]).ok();
    machine.play("dism.exe");
    play_the_reboots(&machine);
    machine.play_the_firewall();
    machine.apply_service_environment();
    publish_for_windows(&site, OLD);
    publish_the_tool(&site, true, &fs::read(built("rke2-install.exe")).unwrap());
    let agents = "agents: {win: {os: windows, config: {node-name: win1}, hosts: [root@win1]}}";
    // A container cannot load the kernel modules that `prepare-host` would load on the server.
    site.describe(OLD, &format!("config: {{}}\n{SERVER}"));
    site.run("apply --new").ok();
    site.describe(OLD, &format!("config: {{}}\nprepare-host: true\n{SERVER}\n{agents}"));
    let options = format!(
        "--limit win1 --skip-check host.space,registry --update-url {}",
        site.mirror.releases_url()
    );
    let mut boots = 0;
    let mut run = |arguments: &str| {
        let run = run_with_reboots(&site, &machine, &mut boots, &format!("{arguments} {options}"));
        (run, boots)
    };

    let (stopped, boots) = run("apply");
    stopped.fails(3010 % 256, "reboot-required").says("cluster apply --reboot");
    assert_eq!(boots, 0);
    let (joined, boots) = run("apply --reboot");
    assert_eq!(
        (deeds(&joined.ok().says("reboot, and then continue")), boots),
        ("join win1".into(), 1)
    );

    let text = "$word = 'it''s \"100%\" & é'\nWrite-Output \"$word|$env:RKE2_INSTALL_COMMAND|\"";
    site.write("patch", text);
    let (patched, boots) = run("reboot --if-needed --run \"$(cat patch)\"");
    assert_eq!((deeds(&patched.ok()), boots), ("run win1".into(), 1));
    assert_eq!(fs::read_to_string(machine.path("powershell-variable")).unwrap(), text);
    let script = fs::read_to_string(machine.path("powershell-script")).unwrap();
    let in_powershell = |command: &str| {
        machine.write("command", command);
        machine.pwsh(&format!("$env:RKE2_INSTALL_COMMAND = Get-Content -Raw command; {script}"))
    };
    assert_eq!(in_powershell(text).ok().stdout.trim(), "it's \"100%\" & é||");
    assert_eq!(in_powershell("/bin/sh -c 'exit 7'").code, Some(7));
    assert_eq!(in_powershell("Get-Item no-such-file; exit 0").code, Some(1));

    // The request of this exit code ends with the boot.
    let (asked, boots) = run("reboot --if-needed --run 'exit 3010'");
    assert_eq!((deeds(&asked.ok().says("exit code 3010")), boots), ("reboot win1".into(), 2));
    assert_eq!(run("reboot --if-needed").1, 2);

    let updates = r"HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\WindowsUpdate\Auto Update";
    machine.wine(&["reg", "add", &format!(r"{updates}\RebootRequired"), "/f"]).ok();
    let (rebooted, boots) = run("reboot --if-needed");
    let rebooted = rebooted.ok().says("because Windows Update waits for it");
    assert_eq!((deeds(&rebooted), boots), ("reboot win1".into(), 3));
    assert_eq!(row(&rebooted, "win1")["healthy"], true);
}

/// The stand-in for ssh.exe sends its arguments here, and then its input.
fn run_the_real_ssh(site: &Site, listener: &TcpListener) -> Child {
    let (mut stream, _) = listener.accept().unwrap();
    let mut line = Vec::new();
    while line.last() != Some(&b'\n') {
        let mut byte = [0];
        stream.read_exact(&mut byte).unwrap();
        line.extend(byte);
    }
    let arguments: Vec<String> = serde_json::from_slice(&line).unwrap();
    let mut ssh = site.as_ops("exec ssh \"$@\"");
    ssh.args(arguments)
        .stdin(OwnedFd::from(stream.try_clone().unwrap()))
        .stdout(OwnedFd::from(stream));
    ssh.spawn().unwrap()
}

#[test]
fn an_operator_on_windows_founds_a_cluster_and_fetches_its_backup() {
    let (site, machine) = site_and_machine();
    machine.play("ssh.exe");
    publish_the_tool(&site, false, &fs::read(env!("CARGO_BIN_EXE_rke2-install")).unwrap());
    let url = site.mirror.releases_url();
    // The gate needs a real API server, which this site lacks.
    let text = format!(
        "format: 1\nversion: {OLD}\nsource: {{url: '{url}'}}\n{SERVER}\nskip-check: gate\n\
         files: {{/etc/note: files\\note}}\n"
    );
    machine.write("our cluster/cluster.yaml", text.replace('\n', "\r\n"));
    machine.write("our cluster/files/note", "one\r\n");
    let listener = TcpListener::bind("127.0.0.1:2022").unwrap();
    let cluster = |verb: &[&str]| {
        std::thread::scope(|scope| {
            scope.spawn(|| run_the_real_ssh(&site, &listener).wait());
            let run = machine.run(
                &[&["cluster", "-f", r"C:\our cluster\cluster.yaml", "--update-url", &url], verb]
                    .concat(),
            );
            // If it has started no ssh, this ends the wait for one.
            assert!(
                run.code == Some(0) || TcpStream::connect("127.0.0.1:2022").is_err(),
                "{run:?}"
            );
            run
        })
    };
    assert_eq!(deeds(&cluster(&["apply", "--new"])), "found s1");
    assert_eq!(site.host("s1").sh("cat /etc/note"), "one");
    cluster(&["backup", "--output", r"C:\backup.tar"]);
    Command::new("tar")
        .arg("tf")
        .arg(machine.path("backup.tar"))
        .finish()
        .ok()
        .says("database/snapshot");
}
