//! One server's way back, with a played etcd or with SQLite. tests/cluster has the real etcd.

use crate::container::*;
use crate::support::release::{Tarball, labelled, stand_in_program};
use crate::support::run::{Finish, tree};
use crate::support::{advice, air_gap};
use crate::upgrades::{ANY_CGROUPS, NEW_MINOR, OLD_MINOR, assert_runs, server};
use serde_json::json;

const DB: &str = "/var/lib/rancher/rke2/server/db";
const PLAYED_ETCD: &str = "/var/lib/rancher/rke2/server/db/etcd/member/wal/0.wal";

/// Of the steps that `rollback` prints, those for this server.
fn go_back(node: &Container) {
    let steps = advice::steps(&node.run("rollback").fails(3, "check-failed").fix());
    let own = steps.iter().find(|step| step.text.contains("this server")).unwrap();
    node.sh(&format!("{} --yes", own.commands[0]));
}

#[test]
fn an_air_gapped_server_goes_back_across_a_minor_with_its_images() {
    let mut node = Container::boot();
    for (version, behaviour) in [(OLD_MINOR, "sound"), (NEW_MINOR, "crashes")] {
        let tarball = Tarball::linux(labelled(&stand_in_program(), version, behaviour));
        air_gap::publish(&node.mirror, version, &tarball.bytes());
        node.run(&format!("download --version {version} --images=canal --output /srv/{version}"))
            .ok();
    }
    node.docker_hub = None;
    node.run(&format!("--artifact-path /srv/{OLD_MINOR} --start --set etcd-s3=true {ANY_CGROUPS}"))
        .ok();
    let images = || tree(&node.path("/var/lib/rancher/rke2/agent/images"));
    let old_images = images();
    node.sh(&format!("printf before >{PLAYED_ETCD}"));
    node.run(&format!("upgrade --artifact-path /srv/{NEW_MINOR}")).fails(6, "unhealthy");
    node.sh(&format!("printf after >{PLAYED_ETCD}; rm -r /srv/v1.*"));
    assert_ne!(images(), old_images);

    node.mirror.server.take_requests();
    node.run("rollback --restore").fails(2, "usage").says("The data is from").says("--yes");
    go_back(&node);
    assert_runs(&node, OLD_MINOR);
    assert!(images() == old_images && node.mirror.server.take_requests().is_empty());
    assert_eq!(
        node.sh(&format!("cat {PLAYED_ETCD} {DB}/etcd-old-*/member/wal/0.wal")),
        "beforeafter"
    );
}

#[test]
fn a_restore_that_cannot_work_leaves_the_server_running() {
    let node = server(V1);
    let other = Container::boot();
    other.run("--start --token another").ok();
    other.run("backup --output /srv/foreign").ok();
    std::fs::copy(other.path("/srv/foreign"), node.path("/srv/foreign")).unwrap();
    node.run("backup --output /srv/backup").ok();
    node.sh("tar xOf /srv/foreign database/snapshot >/srv/snapshot");
    let process = node.main_pid("rke2-server");
    let refuses = |arguments: &str, exit, code| {
        let run = node.run(&format!("restore --yes {arguments}"));
        assert_eq!(node.main_pid("rke2-server"), process);
        run.fails(exit, code).has(json!({"changed": false}))
    };
    refuses("/srv/foreign", 3, "check-failed").check("restore.cluster", "fail");
    refuses("/srv/snapshot", 3, "token-rejected");
    refuses("/srv/snapshot --token another", 3, "check-failed").check("restore.cluster", "fail");
    node.sh("cd /var/lib/rancher/rke2/server; mkdir restoring; mount -t tmpfs -o size=32k tmpfs restoring");
    refuses("/srv/backup", 3, "disk-full");
    node.sh(&format!(
        "umount /var/lib/rancher/rke2/server/restoring; mount --bind {DB}/etcd {DB}/etcd"
    ));
    refuses("/srv/backup", 3, "check-failed").says("mount point");
    node.sh(&format!("umount {DB}/etcd; ! ls -d {DB}/etcd-old-*"));
    let planned = node.run("restore /srv/backup --dry-run").ok().actions();
    assert_eq!(node.main_pid("rke2-server"), process);

    // RKE2 itself fails, after it has moved the database.
    node.sh("mkdir /scene; printf 'level=fatal msg=\"the disk broke\"\n!exit' >/scene/at-reset");
    node.run("restore /srv/backup --yes").fails(6, "unhealthy").says("the disk broke");
    node.command("systemctl start rke2-server").finish().says("Assertion failed");
    node.run("doctor").check("node.held", "fail");
    node.sh("rm /scene/at-reset");
    let done = node.run("restore /srv/backup --yes").ok().actions();
    assert!(
        planned.contains(&"restore-database".into()) && done == planned,
        "{planned:?} {done:?}"
    );
    assert_runs(&node, V1);
}

/// Real SQLite, with a writer that keeps its newest rows in the write-ahead log, as kine does.
#[test]
fn a_sqlite_server_is_backed_up_while_it_writes_and_goes_back() {
    let node = Container::boot_of("cloud-rig");
    node.publish(OLD_MINOR, "sound");
    node.run(&format!("--start --set disable-etcd=true {ANY_CGROUPS}")).ok();
    let python = |script: &str| {
        let open = format!(
            "import sqlite3, time; db = sqlite3.connect('{DB}/state.db', isolation_level=None)"
        );
        std::fs::write(node.path("/srv/kine.py"), format!("{open}\n{script}")).unwrap();
    };
    python(
        "db.execute('pragma journal_mode=wal'); db.execute('create table kine(name)')\n\
         db.execute(\"insert into kine values ('before')\"); open('/srv/ready', 'w')\n\
         while True: db.execute('insert into kine values (randomblob(9000))'); time.sleep(0.01)",
    );
    node.sh(&format!(
        "mkdir -p {DB}; systemd-run -q --unit kine python3 /srv/kine.py
         timeout 60 sh -c 'until test -e /srv/ready; do sleep 0.1; done'"
    ));
    node.publish(NEW_MINOR, "sound");
    let run = node.run(&format!("upgrade --version {NEW_MINOR}")).ok();
    assert_eq!(run.actions()[0], "copy-database");
    python("db.execute(\"update kine set name = 'after' where rowid = 1\")");
    node.sh("systemctl stop kine; python3 /srv/kine.py");

    go_back(&node);
    assert_runs(&node, OLD_MINOR);
    python(
        "for ask in 'pragma integrity_check', 'select name from kine limit 1': print(*db.execute(ask).fetchone())",
    );
    assert_eq!(node.sh("python3 /srv/kine.py"), "ok\nbefore");
    node.sh(&format!("ls {DB}.old-*/state.db"));
}

#[test]
fn a_new_machine_finishes_a_reset_that_failed_with_its_throwaway_ca() {
    let old = Container::boot();
    old.run("--start --token secret --set agent-token=for-agents").ok();
    old.sh(&format!("printf saved >{PLAYED_ETCD}"));
    old.run("backup --output /srv/backup").ok();
    let ca = "cat /var/lib/rancher/rke2/server/tls/server-ca.crt";
    let (own_ca, snapshot) = (old.sh(ca), old.path("/srv/snapshot"));
    old.sh("tar xOf /srv/backup database/snapshot >/srv/snapshot");

    // A bare snapshot has no config, so the agent token must come from its data.
    let new = Container::boot();
    std::fs::copy(snapshot, new.path("/srv/snapshot")).unwrap();
    let restore = format!("restore /srv/snapshot --token secret --version {V1}");
    new.sh("mkdir /scene; printf 'level=fatal msg=\"no images\"\n!exit' >/scene/at-reset-images");
    for _ in 0..2 {
        new.run(&restore).fails(6, "unhealthy").says("no images");
    }
    assert_ne!(new.sh(ca), own_ca);
    new.sh("rm /scene/at-reset-images");
    new.run(&format!("{restore} --set log=/var/log/rke2.log")).ok().never_says("for-agents");
    new.run("restart").ok();
    assert_eq!((new.sh(ca), new.sh(&format!("cat {PLAYED_ETCD}"))), (own_ca, "saved".into()));
    assert!(new.sh("cat /var/lib/rancher/rke2/server/agent-token").ends_with(":for-agents"));
}

#[test]
fn a_token_in_the_services_environment_reaches_the_reset() {
    let node = Container::boot();
    node.sh("echo RKE2_TOKEN=secret >/etc/default/rke2-server");
    node.run("--start").ok();
    node.run("backup --output /srv/backup").ok();
    node.sh("/usr/local/bin/rke2 token rotate --new-token rotated");
    node.run("restore /srv/backup --yes").ok();
    assert!(node.sh("cat /var/lib/rancher/rke2/server/token").ends_with(":secret"));
}
