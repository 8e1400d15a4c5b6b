//! What `status` tells of the certificates, etcd's members and the snapshots.

use crate::apply::drain;
use crate::checks::files::first_expiry;
use crate::etcd::{Etcd, Member};
use crate::host::{NodePath, Root};
use crate::node::{Datastore, Rke2State};
use crate::text::{self, list};
use serde::Serialize;
use std::time::SystemTime;

const DAY: u64 = 24 * 60 * 60;

#[derive(Serialize)]
pub struct Upkeep {
    /// The one that expires first.
    certificate: Option<Certificate>,
    /// `None` where no etcd answers on this node.
    etcd_members: Option<Vec<Member>>,
    newest_snapshot: Option<Snapshot>,
    /// A drain of ours has not been followed by a healthy start yet.
    drained: bool,
}

#[derive(Serialize)]
struct Certificate {
    path: NodePath,
    expires: String,
    /// Below zero once it has expired.
    days_left: i64,
}

#[derive(Serialize)]
struct Snapshot {
    path: NodePath,
    saved: String,
    #[serde(skip)]
    age: String,
}

impl Upkeep {
    pub fn of(node: &Rke2State, root: &Root) -> Self {
        let certificate = first_expiry(root, &node.layout).map(|(end, path)| {
            let days_left = match end.duration_since(SystemTime::now()) {
                Ok(left) => (left.as_secs() / DAY) as i64,
                Err(past) => -1 - (past.duration().as_secs() / DAY) as i64,
            };
            Certificate { path, expires: text::moment(end), days_left }
        });
        let has_etcd = node.datastore() == Some(Datastore::Etcd);
        let newest = if has_etcd { node.snapshots(root, "").pop() } else { None };
        Self {
            certificate,
            etcd_members: Etcd::of_this_server(root, &node.layout).map(|etcd| etcd.members),
            newest_snapshot: newest.map(|newest| Snapshot {
                path: newest.path,
                saved: text::moment(newest.saved),
                age: text::age(newest.saved),
            }),
            drained: root.exists(&drain::note()),
        }
    }

    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let mut rows = Vec::new();
        if let Some(Certificate { path, expires, days_left }) = &self.certificate {
            let when = match days_left {
                0.. => format!("expires in {days_left} days"),
                _ => format!("expired at {expires}"),
            };
            rows.push(("certificates", format!("the first {when} ({})", path.name())));
        }
        if let Some(members) = &self.etcd_members {
            let describe = |member: &Member| {
                let state = match (member.answers, member.learner) {
                    (false, _) => " does not answer",
                    (true, true) => " is joining",
                    (true, false) => "",
                };
                format!("{}{state}", member.label())
            };
            rows.push(("etcd members", list(members.iter().map(describe))));
        }
        if let Some(Snapshot { path, age, .. }) = &self.newest_snapshot {
            rows.push(("snapshot", format!("{age} old ({path})")));
        }
        if self.drained {
            rows.push(("drained", "yes; `rke2-install start` uncordons it".into()));
        }
        rows
    }
}
