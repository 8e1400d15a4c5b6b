//! The error for a node that did not become healthy.

use super::join::{configured_server, configured_token};
use crate::checks::health::Health;
use crate::checks::server::{CaPin, Visit};
use crate::error::{Code, Error};

/// The reason, any fault that shows at the server, and the end of the log.
pub fn explain(health: &Health<'_>, reason: &str, needs_restart: bool) -> Error {
    let token = configured_token(health.root, health.config).ok().flatten();
    let findings = configured_server(health.config).map(|server| {
        Visit { server: &server, role: health.role, token: token.as_ref(), pin: &CaPin::default() }
            .look()
    });
    let cause = findings.as_ref().and_then(|findings| findings.problem());
    let mut secrets = health.config.secrets();
    secrets.extend(token.map(|token| token.expose_secret_part().to_owned()));
    let likely =
        cause.map(|cause| format!("Likely cause: {}\n", cause.message)).unwrap_or_default();
    let fix = match cause.and_then(|cause| cause.fix.as_deref()) {
        Some(fix) => fix,
        None if needs_restart => "The service still has its old settings; add --restart.",
        None => "Mend what the log shows, or allow more time with --timeout.",
    };
    Error::new(
        Code::Unhealthy,
        format!("the node is not healthy {reason}\n{likely}{}", health.log_tail(&secrets)),
        fix,
    )
}

pub fn left_trying(error: Error) -> Error {
    match error.code {
        Code::Unhealthy => {
            let fix = format!(
                "{} The service is left to keep trying; `rke2-install status` shows how it goes.",
                error.fix
            );
            Error { fix, ..error }
        }
        _ => error,
    }
}
