//! What a step does to the view's tokens. One hash stands for each token that has yet to be made.

use crate::cluster::protocol::facts::{Condition, Facts};
use crate::cluster::protocol::tokens::RotationFacts;
use crate::cluster::record::{Note, Unfinished};
use crate::cluster::step::{Action, Step};
use crate::cluster::view::View;
use crate::digest::Sha256;

pub fn play(view: &mut View<'_>, step: Step) {
    let in_force = view.server_token;
    let Some(host) = view.hosts.get_mut(step.host) else { return };
    let is_a_server = host.spec.is_a_server();
    let Some(facts) = &mut host.facts else { return };
    match step.action {
        Action::BeginRotation => {
            let new = Sha256::of(b"the new server token");
            facts.tokens.rotation =
                in_force.map(|old| RotationFacts { old, new, is_unconfirmed: false });
        }
        Action::RotateToken => {
            facts.tokens.rotation.iter_mut().for_each(|rotation| rotation.is_unconfirmed = false);
            view.note_as_rotated(step.host);
            replace_the_agent_token(view);
        }
        Action::SetToken if is_a_server => {
            (facts.tokens.configured, facts.tokens.has_passwords) = (in_force, false);
            facts.tokens.rejects_its_own = facts.condition != Condition::Stopped;
        }
        Action::SetToken => {
            facts.tokens.configured = None;
            facts.membership.iter_mut().for_each(|membership| membership.token_hash = None);
        }
        Action::RestartForToken => {
            facts.notes.take(&Note::End(Unfinished::Token));
            (facts.condition, facts.is_drained) = (Condition::Healthy, false);
            start(facts, in_force.filter(|_| is_a_server));
        }
        Action::Start | Action::Restart | Action::Repair | Action::ChangeAndRestart => {
            start(facts, in_force.filter(|_| is_a_server));
        }
        Action::RevokeTokens => {
            view.known_cluster_mut()
                .into_iter()
                .for_each(|own| own.bootstrap_tokens = Some(Vec::new()));
        }
        _ => {}
    }
}

/// `written` is the token that a server then has in its data dir.
fn start(facts: &mut Facts, written: Option<Sha256>) {
    facts.tokens.rejects_its_own = false;
    if let Some(membership) = &mut facts.membership {
        membership.token_hash = written.or(membership.token_hash);
    }
}

fn replace_the_agent_token(view: &mut View<'_>) {
    for facts in view.hosts.iter_mut().filter_map(|host| host.facts.as_mut()) {
        let new = facts.tokens.configured_for_agents.map(|_| Sha256::of(b"the new agent token"));
        (facts.tokens.configured_for_agents, facts.tokens.started_for_agents) = (new, new);
    }
}
