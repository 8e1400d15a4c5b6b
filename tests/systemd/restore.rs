//! The printed restore procedure, run as it is printed.

use crate::container::*;
use crate::support::advice::{self, Step};
use crate::upgrades::{ANY_CGROUPS, NEW_MINOR, OLD_MINOR, assert_runs};

const DB: &str = "/var/lib/rancher/rke2/server/db";
const PLAYED_ETCD: &str = "/var/lib/rancher/rke2/server/db/etcd/member/wal/0.wal";

fn carry_out(step: &Step, node: &Container) {
    for command in &step.commands {
        node.sh(command);
    }
}

fn procedure(node: &Container) -> Vec<Step> {
    advice::steps(&node.run("rollback").fails(3, "check-failed").fix())
}

/// The server that joined was upgraded first, so the founder is the one that must join again.
#[test]
fn a_cluster_goes_back_across_a_minor() {
    let [founder, joiner] = [(); 2].map(|()| Container::boot());
    connect(&[&founder, &joiner]);
    let options = format!("--type server --token secret --node-ip auto {ANY_CGROUPS}");
    for (node, more) in [(&founder, "--start"), (&joiner, "--server 10.9.0.1 --set etcd-s3=true")] {
        node.publish(OLD_MINOR, "sound");
        node.run(&format!("{options} {more}")).ok();
        node.publish(NEW_MINOR, "sound");
        node.sh(&format!("echo before >{PLAYED_ETCD}"));
    }
    for node in [&joiner, &founder] {
        node.run(&format!("upgrade --version {NEW_MINOR}")).ok();
        node.sh(&format!("echo after >{PLAYED_ETCD}"));
    }
    let steps = procedure(&joiner);
    // It needs no download.
    for node in [&founder, &joiner] {
        node.mirror.server.take_requests();
        carry_out(&steps[0], node);
        assert!(node.mirror.server.take_requests().is_empty());
    }
    carry_out(&steps[1], &joiner);
    carry_out(&steps[2], &founder);

    assert_runs(&joiner, OLD_MINOR);
    assert_runs(&founder, OLD_MINOR);
    assert_eq!(joiner.sh(&format!("cat {PLAYED_ETCD}")), "before");
    assert_eq!(founder.sh(&format!("cat {PLAYED_ETCD}")), "existing");
    assert_eq!(founder.sh(&format!("cat {DB}.before-*/snapshots/pre-upgrade-*")), "before");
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

    procedure(&node)[..2].iter().for_each(|step| carry_out(step, &node));
    assert_runs(&node, OLD_MINOR);
    python(
        "for ask in 'pragma integrity_check', 'select name from kine limit 1': print(*db.execute(ask).fetchone())",
    );
    assert_eq!(node.sh("python3 /srv/kine.py"), "ok\nbefore");
}
