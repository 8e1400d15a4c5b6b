//! The steps that change tokens.

use super::Engine;
use crate::cluster::host::Host;
use crate::cluster::protocol::job::{Job, Secret, Task};
use crate::cluster::protocol::tokens::TokenRequest;
use crate::cluster::protocol::{Request, Tokens};
use crate::cluster::record::{Note, Unfinished};
use crate::cluster::rotation;
use crate::cluster::step::{Action, Step};
use crate::cluster::view::{Seen, no_cluster};
use crate::error::Result;

impl Engine<'_> {
    /// Gets what the steps of this wave must all have alike.
    pub(super) fn gather_the_tokens_for(&mut self, wave: &[Step]) -> Result<()> {
        if wave.iter().any(|step| step.action == Action::BeginRotation) {
            self.rotation = Some(rotation::prepare(self.hosts, &self.view)?);
        }
        let is_for_a_server = |step: &Step| {
            let is_a_server = self.view.host(step.host).is_ok_and(|host| host.spec.is_a_server());
            step.action == Action::SetToken && is_a_server
        };
        if wave.iter().any(is_for_a_server) {
            self.server_tokens = Some(rotation::for_servers(self.hosts, &self.view)?);
        }
        Ok(())
    }

    fn order_for_the_rotation(&self, server: &Host<'_>, request: TokenRequest) -> Result<()> {
        self.lock.confirm_the_claims()?;
        server.order(Request::Token(request))
    }

    pub(super) fn begin_the_rotation(&self, server: &Host<'_>) -> Result<()> {
        let rotation = self.rotation.clone().ok_or_else(no_cluster)?;
        self.order_for_the_rotation(server, TokenRequest::Begin(rotation))
    }

    pub(super) fn rotate_the_token(&self, server: &Host<'_>) -> Result<()> {
        self.order_for_the_rotation(server, TokenRequest::Rotate)
    }

    pub(super) fn revoke_the_tokens(&self, server: &Host<'_>) -> Result<()> {
        self.order_for_the_rotation(server, TokenRequest::Revoke)
    }

    pub(super) fn prove_the_rotation(&self, server: &Host<'_>) -> Result<()> {
        let for_agents = self.agent_token.clone().map(Secret);
        server.order(Request::Token(TokenRequest::Prove { for_agents }))
    }

    pub(super) fn set_the_token(&self, host: &Host<'_>, seen: &Seen<'_>) -> Result<()> {
        let is_a_broken_rotator = !seen.is_healthy()
            && self.view.unconfirmed_rotator().is_some_and(|own| own.index == seen.index);
        // After a failed rotation, only the passwords may have been wrong.
        if is_a_broken_rotator || self.view.has_a_stale_token(seen) {
            let tokens = if host.spec.is_a_server() {
                self.server_tokens.clone()
            } else {
                self.agent_token.clone().map(|token| Tokens { server: token, agent: None })
            };
            self.run_job(host, rotation::job(host.spec, &tokens.ok_or_else(no_cluster)?))?;
        }
        // The token comes first. A server without this file lets the rotator start through it with
        // the old token, which would overwrite the only copy of the new one.
        if is_a_broken_rotator || self.view.may_have_spoilt_passwords(seen) {
            self.order_for_the_rotation(host, TokenRequest::DropPasswords)?;
        }
        Ok(())
    }

    pub(super) fn restart_for_the_token(&self, host: &Host<'_>, seen: &Seen<'_>) -> Result<()> {
        let restart = Job::new(Task::Restart);
        self.run_job(host, restart.draining_if_due(&self.view, seen, Action::RestartForToken)?)?;
        if seen.has_begun(Unfinished::Token) {
            host.note(vec![Note::End(Unfinished::Token)])?;
        }
        Ok(())
    }

    /// The members that a rotation has left wanting, each with its place and its fault. A node that
    /// was broken before is not its concern.
    pub(super) fn faults_of_the_rotation(&self) -> Vec<(usize, String)> {
        let is_unjudged = |host: &Seen<'_>| {
            host.tokens().is_some_and(|own| own.is_a_bootstrap_token)
                && self.view.known_cluster().is_none_or(|own| own.bootstrap_tokens.is_none())
        };
        let fault = |host: &Seen<'_>| {
            let fault = if self.view.has_a_stale_token(host) {
                "it has an old token"
            } else if self.view.owes_a_restart_for_the_token(host) {
                "it still runs with an old token"
            } else if is_unjudged(host) {
                "the API does not tell whether its token is valid"
            } else if host.was_healthy && !host.is_healthy() {
                "it is no longer healthy"
            } else {
                return None;
            };
            Some((host.index, fault.into()))
        };
        self.view.hosts.iter().filter(|host| host.is_a_managed_member()).filter_map(fault).collect()
    }

    /// It comes last, because the same command begins another rotation once no record is left.
    pub(super) fn end_the_rotation(&mut self) -> Result<()> {
        if !self.view.is_rotating() {
            return Err(no_cluster());
        }
        self.lock.confirm()?;
        let mut noted: Vec<&Seen<'_>> =
            self.view.servers().filter(|own| own.rotation().is_some()).collect();
        noted.sort_by_key(|server| server.serves_the_api());
        for server in self.hosts.those(noted) {
            let ended = self.order_for_the_rotation(server, TokenRequest::End);
            ended.map_err(|error| server.board.note_failure(error))?;
        }
        self.hosts.context.console.alert(format!(
            "Every server rejects the old tokens. Earlier backups hold the old server token, and a \
             restore brings it back, so make a new one with {}.",
            self.view.file.command("backup")
        ));
        Ok(())
    }
}
