//! How a cause is found: by stage, across starts, and before the start.

use crate::container::*;
use crate::doctor::doctor;
use crate::scenes::*;
use crate::support::pki::Identity;
use crate::support::run::eventually;
use crate::upgrades::server;
use serde_json::json;
use std::io::read_to_string;

#[test]
#[rustfmt::skip]
fn the_first_stage_that_is_stuck_is_read_and_an_unknown_error_is_quoted() {
    let missed = misses(&[
        ("an unknown error, as JSON", "log.fatal", "kube-scheduler ended with an error", |s| s
            .says("kube-scheduler", "{\"ts\":1,\"msg\":\"command failed\",\"err\":\"the moon is wrong\"}\n!exit")),
        ("a value of the config's", "log.fatal", "Lunar comes from kube-apiserver-arg in /etc/rancher/rke2/config.yaml, line 4", |s| s
            .config("kubelet-arg: [mode=Lunar]\nkube-apiserver-arg:\n- v=2\n- mode=Solar,Lunar")
            .says("kube-apiserver", "Error: no such mode: Lunar\n!exit")),
        ("a variable's value", "log.fatal", "gets CONTAINERD_LOG_LEVEL from /etc/default/rke2-server", |s| s
            .file("/etc/default/rke2-server", "CONTAINERD_LOG_LEVEL=verbose\nLANG=C\n")
            .says("containerd", "containerd: not a valid logrus Level: \"verbose\"")
            .says("at-containerd", "level=error msg=\"Shutdown request received: containerd exited: exit status 1\"\n!exit")),
        ("a variable's name", "log.fatal", "gets GOMEMLIMIT from /etc/default/rke2-server", |s| s
            .file("/etc/default/rke2-server", "GOMEMLIMIT=2G\n")
            .says("at-bootstrap", "fatal error: malformed GOMEMLIMIT; see `go doc runtime/debug.SetMemoryLimit`\n!exit")),
        ("a pod that is killed", "log.fatal", "etcd has ended, and this is its last line", |s| s.says("etcd", "I starting\n!exit")),
        ("a pod that cannot start", "log.pod-start", "the moon is wrong", |s| s
            .says("no-etcd", "E \"Error syncing pod, skipping\" err=\"the moon is wrong\" pod=\"kube-system/etcd-a\"\nE \"Error syncing pod, skipping\" err=\"other\" pod=\"default/web\"")),
        ("a pod that hangs", "log.repeated", "kube-apiserver has complained 3 times", |s| s.says("kube-apiserver", "E the moon is wrong\n!hang")),
        ("a trouble that has healed", "log.repeated", "the moon", |s| s
            .says("at-bootstrap", "level=error msg=\"failed to get CA certs\"").says("kubelet", "E the moon is wrong\n!hang")),
        ("containerd before RKE2", "log.containerd-config", "is made from /var/lib/rancher/rke2/agent/etc/containerd/config.toml.tmpl", |s| s
            .file("DATA/agent/etc/containerd/config.toml.tmpl", "{{ template \"base\" . }}\n[")
            .says("containerd", "containerd: failed to load TOML: (9, 1): unexpected token")
            .says("at-containerd", "level=error msg=\"Shutdown request received: containerd exited: exit status 1\"\n!exit")),
        ("the disk before the lease", "log.etcd-slow", "slow fdatasync", |s| s
            .says("etcd", "{\"level\":\"warn\",\"msg\":\"slow fdatasync\",\"took\":\"7s\"}")
            .says("at-ready", "level=fatal msg=\"leaderelection lost for rke2\"\n!exit")),
        ("a full disk is no damage", "log.space", "no space left", |s| s
            .says("etcd", "{\"level\":\"panic\",\"msg\":\"no WAL\",\"error\":\"no space left on device\"}\npanic: no WAL\n\ngo.etcd.io/etcd/server/v3.a(0x1)\n!exit")),
        ("a late error", "log.etcd-name", "--node-name", |s| s
            .says("at-etcd", "level=error msg=\"Shutdown request received: duplicate node name found\"\n!exit")),
        ("an archive for a program", "node.binary", "gzipped archive", |s| s.sh("echo a | gzip >/usr/local/bin/rke2")),
        ("a Node under pressure", "node.pressure", "DiskPressure", |s| s
            .api(json!([ready()[0], {"type": "DiskPressure", "status": "True"}]), json!([])).comes_up()),
    ]);
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_wait_shows_the_stage_and_names_the_holder_of_a_port() {
    let mut scene = Scene::new();
    scene.says("kubelet", "E \"Failed to listen and serve\" err=\"listen tcp :10251: bind: address already in use\"\n!exit");
    scene.sh("systemd-run -q systemd-socket-activate -l 10251 true");
    let run = scene.node.run("--start").fails(6, "unhealthy");
    run.says("Still waiting (stage: kubelet)")
        .says("stuck at this stage: kubelet")
        .names_first("log.port", "systemd-socket-activate (process ");
}

#[test]
fn a_command_of_the_users_that_keeps_the_service_from_starting_is_named() {
    let mut scene = Scene::new();
    // The server is down too, and is not why the service does not start.
    scene.config("server: https://127.0.0.6:9345\ntoken: a-secret-word");
    let with = |scene: &mut Scene, lines: &str| {
        let drop_in = "/etc/systemd/system/rke2-server.service.d/mine.conf";
        scene.file(drop_in, &format!("[Service]\nExecStartPre=-/bin/false\n{lines}\n"));
        scene.sh("systemctl daemon-reload; systemctl stop rke2-server");
        scene.sh("systemctl reset-failed rke2-server || true");
    };
    with(&mut scene, "ExecStartPre=/bin/sh -c 'echo no disk >&2; exit 7' a-secret-word");
    let id = "log.unit-command";
    scene
        .node
        .run("--start --timeout 3s")
        .fails(6, "unhealthy")
        .names_first(id, "ExecStartPre has failed with status 7")
        .says("| /bin/sh -c echo no disk")
        .never_says("a-secret-word");

    // journald loses the unit of a line whose process has ended at once.
    with(&mut scene, "ExecStartPre=/bin/sh -c 'echo no disk >&2; sleep 2; exit 7'");
    scene.sh("systemctl start --no-block rke2-server");
    let restarts = || scene.node.sh("systemctl show --value -p NRestarts rke2-server");
    eventually("it has failed once", || restarts() != "0");
    scene.diagnosed().names_first(id, "| no disk");

    with(&mut scene, "ExecCondition=/usr/bin/test -e /mnt/data");
    scene.diagnosed().names_first(id, "test -e /mnt/data");

    with(&mut scene, "ExecStartPre=/bin/sleep 1000");
    eventually("the command that hangs is named", || {
        scene.diagnosed().faults().concat().contains("ExecStartPre has not ended")
    });
}

#[test]
fn the_last_words_of_the_start_before_are_always_shown() {
    let mut scene = Scene::new();
    scene.node.publish(V2, "dies-later");
    scene.node.run("upgrade --no-wait").ok();
    scene.sh("systemctl start rke2-server");
    let restarts = || scene.node.sh("systemctl show --value -p NRestarts rke2-server");
    eventually("it has crashed", || restarts() != "0");
    while restarts().as_str() < "3" {
        let run = doctor(&scene.node, "", "--skip-check host.space");
        assert!(run.faults().concat().contains("dies after a while"), "{:#?}", run.faults());
    }
    for _ in 0..10 {
        doctor(&scene.node, "", "--skip-check host.space")
            .fails(3, "check-failed")
            .names_first("log.fatal", "dies after a while");
    }
}

#[test]
fn the_evidence_is_saved_before_a_rollback() {
    let node = server(V1);
    node.publish(V2, "bad-kube-apiserver");
    node.run("upgrade --timeout 4m")
        .has(json!({"rolled_back": true}))
        .names_first("log.argument", "kube-apiserver refuses one of its arguments")
        .says("saved in /var/lib/rancher/rke2-install/failed-start.zip")
        .never_says("left-over process");
    let file = node.path("/var/lib/rancher/rke2-install/failed-start.zip");
    let mut zip = zip::ZipArchive::new(std::fs::File::open(file).unwrap()).unwrap();
    let texts = (0..zip.len()).map(|index| read_to_string(zip.by_index(index).unwrap()).unwrap());
    // The findings have the line, and so has the pod's own log.
    let with_the_flag = texts.filter(|text| text.contains("unknown flag: --no-such-flag"));
    assert!(with_the_flag.count() >= 2);

    node.run("uninstall --yes --delete-datastore").ok();
    assert!(!node.path("/var/lib/rancher").exists());
}

#[test]
fn old_errors_and_broken_workloads_are_no_alarm() {
    let mut scene = Scene::new();
    let multus = r#"level=error msg="failed to setup network for sandbox: plugin type=\"multus\" failed (add): no such network""#;
    scene
        .says("at-bootstrap", "level=error msg=\"failed to get CA certs\"")
        .says(
            "containerd",
            &format!("{multus}\nlevel=error msg=\"PullImage failed: 401 Unauthorized\""),
        )
        .says(
            "kubelet",
            "E \"Error syncing pod, skipping\" err=\"ErrImagePull\" pod=\"default/web\"",
        )
        .says("kube-apiserver", "E \"Unable to authenticate the request\" err=\"not authorized\"")
        .api(ready(), json!([waiting_pod("web", "CrashLoopBackOff", "")]))
        .comes_up();
    let old = "2001-01-01T00:00:00Z stderr F {\"level\":\"warn\",\"msg\":\"slow fdatasync\"}\n";
    scene.file("/old", &format!("{}2001-01-02T00:00:00Z stderr F fine\n", old.repeat(9)));
    scene.sh("cat /old >>$(echo /var/log/pods/*/etcd/0.log)");
    assert_eq!(scene.diagnosed().ok().check("node.health", "pass").faults(), [""; 0]);

    let soon = Identity::ca("ca", &[]).issue_ending_in(29);
    scene.file("DATA/server/tls/client-scheduler.crt", &soon.pem);
    scene
        .diagnosed()
        .ok()
        .names_first("node.certificate", "client-scheduler.crt expires in 28 days");
}

#[test]
fn a_joining_server_is_refused_before_its_start_only_for_what_is_certain() {
    let start = |open: &[u16], members: Vec<serde_json::Value>| {
        let mut scene = Scene::new();
        scene.config("node-name: second").joins(open, |first| first.members = members);
        scene.node.run("server --start --dry-run")
    };
    let first = || member("first", FIRST);
    start(&ETCD_PORTS, vec![first()]).ok().check("server.etcd", "pass");
    start(&[22380], vec![first()]).fails(3, "check-failed").says("etcd at 127.0.0.5:22379");
    start(&ETCD_PORTS, vec![first(), member("down", "127.0.0.6")])
        .ok()
        .check("server.etcd", "warn");
    start(&ETCD_PORTS, vec![member("second", FIRST)]).fails(3, "check-failed").says("named second");
    start(&ETCD_PORTS, vec![member("first", "127.0.0.1")]).fails(3, "check-failed").says("has too");
    let mut booting = first();
    booting.as_object_mut().unwrap().remove("ID");
    start(&[], vec![booting]).ok();
}

#[test]
fn a_joining_server_is_warned_of_its_proxy_and_of_another_that_is_joining() {
    let mut learner = member("third", "127.0.0.7");
    learner["isLearner"] = true.into();
    let members = vec![member("first", FIRST), member("second", "192.0.2.9"), learner];
    let mut scene = Scene::new();
    scene.joins(&ETCD_PORTS, |first| first.members = members);
    let start = |scene: &Scene| scene.node.run("server --start --dry-run").ok();
    start(&scene).says("127.0.0.7 is still joining etcd").never_says("to its proxy");
    scene.file("/etc/default/rke2-server", "HTTPS_PROXY=http://127.0.0.1:9\n");
    start(&scene).check("server.proxy", "warn").says("etcd at 192.0.2.9:22379 to its proxy");
}
