//! Whether etcd keeps its quorum when a member stops or leaves.

use super::{Check, CheckId};
use crate::error::{Fix, Remedy};
use crate::etcd::{Etcd, Member};
use crate::text::list;

/// What is about to happen to this server's member.
#[derive(Clone, Copy, PartialEq)]
pub enum Absence {
    Restart,
    Stop,
    Uninstall,
}

/// It follows "If they have gone for good,".
pub fn restore_from_a_survivor() -> Fix {
    Remedy::RestoreFromASurvivor.worded(
        "keep the present data: on a server that is left, run `rke2-install backup --output \
         survivor.tar`, and then `rke2-install restore survivor.tar`.",
    )
}

fn is_a_quorum<'a>(
    members: impl Iterator<Item = &'a Member>,
    is_up: impl Fn(&Member) -> bool,
) -> bool {
    let voters: Vec<&Member> = members.filter(|member| !member.learner).collect();
    voters.iter().filter(|member| is_up(member)).count() > voters.len() / 2
}

impl Etcd {
    fn silent(&self) -> String {
        list(self.members.iter().filter(|member| !member.answers).map(Member::label))
    }

    /// What the members' answers prove, against older lines in the logs. A member that is alone
    /// proves nothing by answering.
    pub fn what_is_sound(&self) -> Vec<Check> {
        let mut checks = Vec::new();
        if self.members.len() < 2 {
            return checks;
        }
        if self.has_a_quorum() {
            checks.push(Check::pass(CheckId::EtcdQuorum, "a quorum of etcd's members answers"));
        }
        if self.members.iter().all(|member| member.answers) {
            checks.push(Check::pass(CheckId::ServerEtcd, "etcd's members can be reached"));
        }
        checks
    }

    /// A lone server may go on, and so may a cluster that has no quorum to lose.
    pub fn can_spare_this_server(&self, absence: Absence) -> Option<Check> {
        let voters = self.members.iter().filter(|member| !member.learner).count();
        if voters < 2 || !self.has_a_quorum() {
            return None;
        }
        if is_a_quorum(self.members.iter(), |member| member.answers && !member.this_server) {
            return Some(Check::pass(
                CheckId::EtcdQuorum,
                "etcd keeps its quorum without this server",
            ));
        }
        if voters > 2 {
            return Some(Check::fail(
                CheckId::EtcdQuorum,
                format!(
                    "etcd would lose its quorum without this server, since no answer comes from {}",
                    self.silent()
                ),
                Fix::from("Bring that server back first. If it has gone for good,")
                    .and(Remedy::RemoveLostNode.worded("run `rke2-install remove-node NAME`.")),
            ));
        }
        let message = "etcd has two members, so the cluster is down whenever one of them is";
        Some(match absence {
            Absence::Restart => Check::warn(CheckId::EtcdQuorum, message, "Add a third server."),
            Absence::Stop => Check::fail(CheckId::EtcdQuorum, message, "Add a third server first."),
            Absence::Uninstall => Check::fail(
                CheckId::EtcdQuorum,
                message,
                Remedy::OneNodeFlag
                    .worded("Add --leave, which takes this server out of etcd first."),
            ),
        })
    }

    pub fn can_lose(&self, leaving: &Member) -> Check {
        let staying = || self.members.iter().filter(|member| member.id != leaving.id);
        if !self.has_a_quorum() {
            let message = format!(
                "etcd removes a member only with a quorum, and no answer comes from {}",
                self.silent()
            );
            let fix = Fix::from("Bring those servers back. If they have gone for good,")
                .and(restore_from_a_survivor());
            return Check::fail(CheckId::EtcdQuorum, message, fix).firm();
        }
        if staying().all(|member| member.learner) {
            let message = format!("{} is etcd's only member", leaving.label());
            let fix = Fix::from("To end the cluster,")
                .and(Remedy::Uninstall.worded("uninstall that server without --leave."));
            return Check::fail(CheckId::EtcdQuorum, message, fix).firm();
        }
        if is_a_quorum(staying(), |member| member.answers) {
            return Check::pass(CheckId::EtcdQuorum, "the other members have a quorum");
        }
        Check::fail(
            CheckId::EtcdQuorum,
            format!(
                "etcd would lose its quorum without {}, since no answer comes from {}",
                leaving.label(),
                self.silent()
            ),
            Fix::from("Bring that server back first, or").and(
                Remedy::RemoveLostNode
                    .worded("remove it first with `rke2-install remove-node NAME`."),
            ),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::Verdict::{self, Fail, Pass, Warn};

    /// A letter for each member: up, down, or a learner. The first is this server.
    fn etcd(letters: &str) -> Etcd {
        let member = |(id, letter): (u64, char)| Member {
            id,
            name: format!("s{id}-0a1b2c3d"),
            address: [192, 0, 2, id as u8].into(),
            learner: letter == 'l',
            answers: letter != 'd',
            this_server: id == 0,
        };
        Etcd { members: (0..).zip(letters.chars()).map(member).collect() }
    }

    #[test]
    fn only_a_step_that_costs_a_quorum_is_refused() {
        for (letters, restart, stop, leave) in [
            ("u", None, None, Fail),
            ("ul", None, None, Fail),
            ("uu", Some(Warn), Some(Fail), Pass),
            ("uul", Some(Warn), Some(Fail), Pass),
            ("ud", None, None, Fail),
            ("uuu", Some(Pass), Some(Pass), Pass),
            ("uud", Some(Fail), Some(Fail), Fail),
            ("udd", None, None, Fail),
            ("luud", Some(Pass), Some(Pass), Pass),
            ("uuud", Some(Fail), Some(Fail), Pass),
            ("uuuud", Some(Pass), Some(Pass), Pass),
            ("uuudd", Some(Fail), Some(Fail), Fail),
        ] {
            let etcd = etcd(letters);
            let verdict =
                |absence| -> Option<Verdict> { Some(etcd.can_spare_this_server(absence)?.verdict) };
            let found = (verdict(Absence::Restart), verdict(Absence::Stop));
            assert_eq!(found, (restart, stop), "{letters}");
            assert_eq!(etcd.can_lose(&etcd.members[0]).verdict, leave, "{letters}");
        }
    }

    #[test]
    fn the_answers_prove_only_what_they_show() {
        for (letters, sound) in
            [("u", ""), ("udd", ""), ("uud", "etcd.quorum"), ("uuu", "etcd.quorum, server.etcd")]
        {
            let ids: Vec<_> = etcd(letters).what_is_sound().iter().map(|c| c.id.name()).collect();
            assert_eq!(ids.join(", "), sound, "{letters}");
        }
    }

    #[test]
    fn a_dead_member_can_be_removed_while_there_is_a_quorum() {
        for (letters, verdict) in [("uud", Pass), ("uuudd", Pass), ("ud", Fail)] {
            let etcd = etcd(letters);
            assert_eq!(etcd.can_lose(etcd.members.last().unwrap()).verdict, verdict, "{letters}");
        }
    }
}
