//! Changes to a host that can all be taken back.

use super::clock::{ago, stamped};
use crate::container::Container;
use crate::site::CONFIG;
use crate::support::pki::sha256;
use crate::support::run::Finish;
use serde_json::Value;
use std::fs;

const STARTED_WITH: &str = "/var/lib/rancher/rke2-install/started.json";

enum Undo {
    Restore(String, Option<Vec<u8>>),
    Run(String),
}

#[derive(Default)]
pub struct Changes(Vec<Undo>);

impl Changes {
    pub fn write(&mut self, host: &Container, path: &str, text: &str) {
        let file = host.path(path);
        self.0.push(Undo::Restore(path.into(), fs::read(&file).ok()));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub fn run(&mut self, host: &Container, doing: &str, undoing: &str) {
        self.0.push(Undo::Run(undoing.into()));
        host.sh(doing);
    }

    /// The program that has the log open goes on writing to the file underneath.
    pub fn cover_a_log(&mut self, host: &Container, path: &str, text: &str) {
        let cover = format!("/srv/{}", sha256(path));
        fs::write(host.path(&cover), text).unwrap();
        self.run(host, &format!("mount --bind {cover} {path}"), &format!("umount {path}"));
    }

    /// The journal gives a line to the unit in whose cgroup its writer is, if the writer still lives.
    pub fn log_as(&mut self, host: &Container, unit: &str, text: &str) {
        let lines = text.lines().map(|line| stamped(line.trim_start(), &ago(0)) + "\n");
        fs::write(host.path("/srv/lines"), lines.collect::<String>().repeat(3)).unwrap();
        let doing = format!(
            "journalctl --rotate; sleep 0.1; touch /srv/rotated
             for procs in $(find /sys/fs/cgroup -path '*/{unit}.service/cgroup.procs'); do echo $$ >$procs; done
             timeout 20 systemd-cat -t rke2 sh -c \
                 'printf %s\\\\n \"$(cat /srv/lines)\"
                  until journalctl -u {unit} -o cat | grep -qFf /srv/lines; do sleep 0.2; done'"
        );
        let undoing = "journalctl --rotate
            find /var/log/journal /run/log/journal -name '*@*' -newer /srv/rotated -delete";
        self.run(host, &doing, undoing);
    }

    /// In a report the service has started with the files that are there, so no restart is due.
    pub fn take_the_config_as_in_force(&mut self, host: &Container) {
        let Ok(text) = fs::read(host.path(STARTED_WITH)) else { return };
        let mut record: Value = serde_json::from_slice(&text).unwrap();
        for path in [CONFIG, "/etc/rancher/rke2/registries.yaml"] {
            if let Ok(bytes) = fs::read(host.path(path)) {
                record["files"][path] = format!("blake3:{}", blake3::hash(&bytes)).into();
            }
        }
        self.write(host, STARTED_WITH, &record.to_string());
    }

    /// A change may have failed halfway, so a step of this may fail too.
    pub fn undo(&mut self, host: &Container) {
        for undo in self.0.drain(..).rev() {
            match undo {
                Undo::Restore(path, Some(bytes)) => fs::write(host.path(&path), bytes).unwrap(),
                Undo::Restore(path, None) => {
                    let file = host.path(&path);
                    let _ = fs::remove_file(&file);
                    // A pod's folders go with its last log.
                    if path.starts_with("/var/log/pods") {
                        file.ancestors().skip(1).take(2).for_each(|dir| drop(fs::remove_dir(dir)));
                    }
                }
                Undo::Run(script) => drop(host.command(&format!("set +e\n{script}")).finish()),
            }
        }
    }
}
