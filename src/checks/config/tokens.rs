//! The tokens that a server may be given.

use crate::checks::{Check, CheckId};
use crate::config::{Config, Token};
use crate::error::{Code, Fix, Remedy};
use crate::host::{Role, Root};
use crate::node::Rke2State;

/// A server's data is encrypted with its token, so it takes only the one that its cluster uses.
pub fn changes_the_server_token(root: &Root, node: &Rke2State, new: &Token) -> bool {
    let configured = node.config.token(root).ok().flatten();
    let mut known = [&node.cluster.server_token, &configured].into_iter().flatten().peekable();
    node.role == Role::Server
        && node.cluster.exists()
        && known.peek().is_some()
        && known.all(|token| !token.has_the_secret_of(new))
}

/// `token` is the server's own, and `config` has the one for agents.
pub fn are_passwords(
    root: &Root,
    node: &Rke2State,
    config: &Config,
    token: Option<&Token>,
) -> Vec<Check> {
    if node.role == Role::Agent {
        return Vec::new();
    }
    let agent_token = config.agent_token(root).ok().flatten();
    let mut checks = Vec::new();
    for (role, new, old) in [
        (Role::Server, token, node.config.token(root)),
        (Role::Agent, agent_token.as_ref(), node.config.agent_token(root)),
    ] {
        let Some(new) = new else { continue };
        let is_new = old.ok().flatten().is_none_or(|old| old.expose() != new.expose());
        if new.is_bootstrap && is_new {
            checks.push(has_the_form_of_a_bootstrap_token(role));
        }
        // A cluster that was founded with such a token has all of it as its password, and works.
        if new.is_misread_for(role) && (is_new || !node.cluster.exists()) {
            checks.push(names_another_user(role));
        }
    }
    checks
}

fn names_another_user(meant_for: Role) -> Check {
    let (name, user, key) = match meant_for {
        Role::Server => ("token", "server", "token-file"),
        Role::Agent => ("agent token", "node", "agent-token-file"),
    };
    Check::fail(
        CheckId::ConfigToken,
        format!(
            "this server's {name} starts with K10 but lacks `::{user}:`, so RKE2 would take all \
             of it for the password, and fail at its second start"
        ),
        Remedy::run(format!("configure --{key} FILE")).worded(format!(
            "Pass it with --{key}, which stores it as K10<hash>::{user}:<password>."
        )),
    )
    .with_code(Code::ConfigInvalid)
}

/// RKE2 tells the kind of a token by its form alone (k3s, `parseToken` in pkg/clientaccess/token.go).
pub fn has_the_form_of_a_bootstrap_token(meant_for: Role) -> Check {
    let (name, consequence) = match meant_for {
        Role::Server => ("token", "which admits agents only"),
        Role::Agent => ("agent token", "and would not send it as a password"),
    };
    Check::fail(
        CheckId::ConfigToken,
        format!(
            "this server's {name} has six characters, a dot and sixteen more, so RKE2 takes it \
             for a bootstrap token, {consequence}"
        ),
        format!("Use the {name} that the cluster's servers have. For a new one, choose a secret without the dot."),
    )
    .with_code(Code::ConfigInvalid)
}

/// RKE2 writes a new agent token into `cred/passwd`, but not into the datastore. At the start after
/// that it finds the file newer than the datastore, and exits (k3s, pkg/cluster/bootstrap.go).
pub fn keeps_its_agent_token(root: &Root, node: &Rke2State, config: &Config) -> Option<Check> {
    if node.role == Role::Agent || !node.cluster.exists() {
        return None;
    }
    let is_kept = match config.agent_token(root) {
        Ok(new) => {
            let password = new.as_ref().map(|new| new.expose_password_for(Role::Agent));
            let is_the_same = |written: Option<Token>| {
                written.as_ref().map(Token::expose_secret_part) == password
            };
            let is_as_configured = node.config_error.is_none()
                && node.config.agent_token(root).is_ok_and(|old| {
                    old.as_ref().map(|old| old.expose_password_for(Role::Agent)) == password
                });
            let is_as_started = match node.own_agent_token(root) {
                // The server's own token is what agents have by default.
                Ok(None) if new.is_some() => is_the_same(node.cluster.server_token.clone()),
                Ok(started_with) => is_the_same(started_with),
                Err(_) => node.config_error.is_some(),
            };
            is_as_configured || is_as_started
        }
        Err(_) => {
            ["agent-token", "agent-token-file"]
                .iter()
                .all(|key| config.text(key) == node.config.text(key))
                && node.config.agent_token(root).is_err()
        }
    };
    (!is_kept).then(|| {
        Check::fail(
            CheckId::ConfigFixed,
            format!(
                "this node has cluster data in {}, so its agent token cannot change: RKE2 would \
                 fail at its second start with the new one",
                node.layout.data_dir
            ),
            Fix::from("Keep the present value.")
                .and(Remedy::OneNodeFlag.worded(
                    "`rke2-install generate agent-token` prints a token for agents that needs no \
                     change to any server.",
                ))
                .and(
                    "A server that lacks its cluster's agent token can be given that one, while \
                     the server in its config runs and accepts it.",
                ),
        )
    })
}
