//! What a server makes of a token.

use crate::checks::{Check, CheckId};
use crate::config::{ServerUrl, Token};
use crate::error::{Code, Fix, Remedy};
use crate::host::Role;
use crate::net::{Failure, Probe, Trust};

/// It says where to run each command, so it suits `cluster` too.
pub const GIVE_IT_AN_AGENTS_TOKEN: &str = "`rke2-install generate agent-token` on a server prints \
    a token that admits only agents. Put that into a file on the agent, and run `rke2-install \
    configure --token-file FILE --at-next-start` there, which restarts nothing.";

#[derive(Clone, Copy, PartialEq)]
pub enum Admission {
    Accepted,
    Rejected(u16),
    /// Only a server whose own API server is up knows bootstrap tokens (k3s,
    /// `waitForAPIServerHandlers` in pkg/daemons/control/server.go).
    NeedsAnApiServer,
    NotYet(u16),
}

impl Admission {
    pub fn ask(
        server: &ServerUrl,
        trust: &Trust,
        token: &Token,
        role: Role,
    ) -> Result<Self, Failure> {
        let route = if role == Role::Server { "encrypt/status" } else { "readyz" };
        let url = format!("{server}/v1-rke2/{route}");
        let reply = Probe::new(trust.clone(), None)?.get(&url, Some(token.credential(role)))?;
        Ok(match reply.status {
            200 => Self::Accepted,
            // That route fails with 500 where no API is at hand, as on an etcd-only server. But it
            // has checked the token by then (k3s, pkg/server/handlers/router.go).
            500 if role == Role::Server => Self::Accepted,
            403 if token.is_bootstrap && role == Role::Agent => Self::NeedsAnApiServer,
            status @ (401 | 403) => Self::Rejected(status),
            status => Self::NotYet(status),
        })
    }

    pub fn check(self, server: &ServerUrl, token: &Token, role: Role) -> Check {
        let id = CheckId::ServerToken;
        match self {
            Self::Accepted => Check::pass(id, "it accepts the token"),
            Self::NotYet(status) => Check::warn(
                id,
                format!("{server} cannot judge the token yet: it answers {status}"),
                "It may still be starting.",
            ),
            Self::NeedsAnApiServer => Check::warn(
                id,
                format!("{server} cannot judge a bootstrap token, as it runs no API server"),
                "It may still be starting. If it is an etcd-only server, name another one.",
            ),
            Self::Rejected(status) => {
                let fix = match role {
                    Role::Server => {
                        "A server joins with the token in /var/lib/rancher/rke2/server/token on \
                         a server."
                            .into()
                    }
                    Role::Agent if token.is_bootstrap => Fix::from(
                        "It has expired or was deleted, or the cluster was restored from an \
                         older backup.",
                    )
                    .and(Remedy::AgentToken.worded(
                        "`rke2-install generate agent-token` on a server prints a valid one.",
                    )),
                    Role::Agent => Remedy::AgentToken.worded(
                        "`rke2-install generate agent-token` on a server prints a token for \
                         agents.",
                    ),
                };
                Check::fail(id, format!("{server} rejects the token ({status})"), fix)
                    .with_code(Code::TokenRejected)
            }
        }
    }
}

/// Warns if an agent's token would admit a server too.
pub fn is_the_servers(server: &ServerUrl, trust: &Trust, token: &Token) -> Option<Check> {
    if token.is_bootstrap {
        return None;
    }
    let admission = Admission::ask(server, trust, token, Role::Server).ok()?;
    (admission == Admission::Accepted).then(|| {
        Check::warn(
            CheckId::ConfigAgentToken,
            "this agent has the server's token, so whoever reads it here controls the whole cluster",
            GIVE_IT_AN_AGENTS_TOKEN,
        )
    })
}

/// A server with another agent token rejects the cluster's agents, and fails at its second start.
pub fn another_agent_token(configured: Option<&Token>) -> Check {
    let message = match configured {
        Some(_) => "this server's agent token is not the cluster's",
        None => "the cluster has an agent token of its own, and this server lacks it",
    };
    Check::fail(
        CheckId::ServerSettings,
        message,
        Remedy::set_key(
            "agent-token-file",
            "a copy of another server's /var/lib/rancher/rke2/server/agent-token",
        )
        .worded(
            "Use the command that `rke2-install generate join --type server` prints on a server. \
             Or give --agent-token-file a copy of /var/lib/rancher/rke2/server/agent-token from \
             there.",
        ),
    )
}
