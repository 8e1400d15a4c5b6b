//! Which host does what, and when. It is a function of the file and the hosts' facts alone, so a
//! rerun goes on from wherever the last run has stopped.

use super::protocol::facts::Condition;
use super::view::{Seen, View};
use crate::checks::{CheckId, Skip};
use crate::release::etcd::crosses_a_minor;

/// Its hosts work side by side. The next wave begins only if all of them have succeeded.
pub struct Wave {
    pub action: Action,
    /// Their places in the file.
    pub hosts: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// A stopped server starts as it is.
    Start,
    /// The cluster gives up the Node of a machine that has gone.
    Forget,
    /// A backup comes to the operator's machine.
    BackUp,
    Found,
    Join,
    /// A member gets the file's release and settings.
    Change(Work),
    Restart,
    /// A member gets another `server`, for its next start.
    Point,
    Remove,
}

/// What a dry run on a member has shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    None,
    /// Its service goes on as it is, as with a new manifest.
    Quiet,
    Disruptive,
}

impl Action {
    /// Whether the node is down for a while, or etcd's membership changes.
    pub fn disturbs(self) -> bool {
        match self {
            Self::Join | Self::Change(Work::Disruptive) | Self::Restart | Self::Remove => true,
            Self::Start | Self::Forget | Self::BackUp | Self::Found | Self::Point => false,
            Self::Change(Work::None | Work::Quiet) => false,
        }
    }
}

#[derive(Default)]
struct Waves(Vec<Wave>);

impl Waves {
    fn in_turns<'a>(
        &mut self,
        size: usize,
        hosts: impl IntoIterator<Item = &'a Seen<'a>>,
        action: Action,
    ) {
        let hosts: Vec<usize> = hosts.into_iter().map(|host| host.index).collect();
        self.0.extend(hosts.chunks(size).map(|hosts| Wave { action, hosts: hosts.to_vec() }));
    }

    fn together<'a>(&mut self, hosts: impl IntoIterator<Item = &'a Seen<'a>>, action: Action) {
        self.in_turns(usize::MAX, hosts, action);
    }
}

/// `work` has an entry for each host.
pub fn of_an_apply(view: &View<'_>, work: &[Work], skips: &[Skip]) -> Vec<Wave> {
    let work_of = |host: &Seen<'_>| match work.get(host.index) {
        _ if !host.is_a_member() || !host.is_to_be_applied() => Work::None,
        _ if !host.is_healthy() => Work::Disruptive,
        work => work.copied().unwrap_or(Work::None),
    };
    let has = |wanted: Work| move |host: &&Seen<'_>| work_of(host) == wanted;
    let is_leaving = |host: &&Seen<'_>| host.is_selected && !host.spec.stays();
    let servers = servers_in_order(view);
    let servers = || servers.iter().copied();
    let at_once = agents_at_once(view);
    let mut waves = Waves::default();

    // No server of a stopped cluster becomes healthy before a quorum of them runs.
    waves.together(servers().filter(|server| is_to_be_started(server)), Action::Start);
    // etcd admits nobody, and can spare nobody, while it counts a member that is down.
    let has_gone = |host: &&Seen<'_>| !is_installed(host) && view.node_of(host).is_some();
    waves.in_turns(1, view.hosts.iter().filter(is_leaving).filter(has_gone), Action::Forget);
    let removed = || servers().filter(is_leaving).filter(|server| is_installed(server));
    waves.in_turns(1, removed().filter(|server| !server.is_healthy()), Action::Remove);
    if !Skip::covers(skips, CheckId::EtcdSnapshot) {
        waves.together(source_of_a_backup(view), Action::BackUp);
    }

    let founder = view.founder().filter(|founder| founder.is_a_newcomer());
    waves.together(founder, Action::Found);
    for server in servers().filter(|server| work_of(server) != Work::None) {
        waves.together([server], Action::Change(work_of(server)));
    }
    let joins = |host: &&Seen<'_>| {
        host.is_a_newcomer() && founder.is_none_or(|own| own.index != host.index)
    };
    waves.in_turns(1, servers().filter(joins), Action::Join);

    waves.together(view.agents().filter(joins), Action::Join);
    // One that an earlier run has broken must stop this one too, before it breaks the next.
    let restart = Action::Change(Work::Disruptive);
    let restarted = || view.agents().filter(has(Work::Disruptive));
    waves.in_turns(at_once, restarted().filter(|agent| !agent.is_healthy()), restart);
    waves.together(view.agents().filter(has(Work::Quiet)), Action::Change(Work::Quiet));
    waves.in_turns(at_once, restarted().filter(|agent| agent.is_healthy()), restart);

    let is_misdirected =
        |host: &&Seen<'_>| host.is_to_be_applied() && view.new_url_for(host).is_some();
    waves.together(view.hosts.iter().filter(is_misdirected), Action::Point);
    waves.in_turns(
        at_once,
        view.agents().filter(is_leaving).filter(|agent| is_installed(agent)),
        Action::Remove,
    );
    waves.in_turns(1, removed().filter(|server| server.is_healthy()), Action::Remove);
    waves.0
}

pub fn of_a_restart(view: &View<'_>) -> Vec<Wave> {
    let is_restarted = |host: &&Seen<'_>| host.is_to_be_applied() && host.is_a_member();
    let (stopped, running): (Vec<&Seen<'_>>, Vec<&Seen<'_>>) = servers_in_order(view)
        .into_iter()
        .filter(is_restarted)
        .partition(|server| is_to_be_started(server));
    let mut waves = Waves::default();
    waves.together(stopped, Action::Start);
    waves.in_turns(1, running, Action::Restart);
    waves.in_turns(agents_at_once(view), view.agents().filter(is_restarted), Action::Restart);
    waves.0
}

/// One that is not healthy comes first, since all the others have to wait for it.
fn servers_in_order<'a>(view: &'a View<'a>) -> Vec<&'a Seen<'a>> {
    let mut servers: Vec<&Seen<'_>> = view.servers().collect();
    let is_unwell = |server: &Seen<'_>| {
        server.is_a_member() && !server.is_healthy() && !is_to_be_started(server)
    };
    servers.sort_by_key(|server| (!is_unwell(server), server.parts()));
    servers
}

fn agents_at_once(view: &View<'_>) -> usize {
    view.file.rollout.at_once.among(view.agents().filter(|agent| agent.spec.stays()).count())
}

fn is_installed(host: &Seen<'_>) -> bool {
    host.is_a_member() || host.facts.as_ref().is_some_and(|facts| facts.version.is_some())
}

fn is_to_be_started(server: &Seen<'_>) -> bool {
    let facts = server.facts.as_ref().filter(|_| server.is_to_be_applied() && server.is_a_member());
    facts.is_some_and(|facts| facts.condition == Condition::Stopped && facts.version.is_some())
}

/// Whether the file's release takes this server over a step that only a restore undoes.
pub fn is_one_way(view: &View<'_>, server: &Seen<'_>) -> bool {
    let wanted = &view.file.version;
    let own = server.facts.as_ref().and_then(|facts| facts.version.as_ref());
    let crosses = own.is_some_and(|own| own < wanted && crosses_a_minor(own, wanted));
    server.spec.is_a_server() && server.is_a_member() && crosses
}

/// Once a server that stays has the new minor, the data is no longer what a backup was meant to keep.
fn source_of_a_backup<'a>(view: &'a View<'a>) -> Option<&'a Seen<'a>> {
    let has_crossed = |server: &Seen<'_>| server.spec.stays() && !is_one_way(view, server);
    if view.member_servers().any(has_crossed) || !view.servers().any(Seen::is_to_be_applied) {
        return None;
    }
    let is_fit = |server: &&Seen<'_>| {
        let holds_data = server.membership().is_some_and(|own| own.holds_data);
        holds_data && is_one_way(view, server) && (server.spec.stays() || server.is_healthy())
    };
    view.member_servers().filter(is_fit).min_by_key(|server| !server.is_healthy())
}

#[cfg(test)]
mod tests;
