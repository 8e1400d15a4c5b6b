//! Going on after a reboot. `resume` is what the service that `--reboot` leaves is started with.

use super::{inputs, spelling};
use crate::commands::end_pending;
use crate::commands::request::Request;
use crate::console::{Console, Verbosity};
use crate::error::Result;
use crate::host::Root;
use crate::node::pending::Pending;
use std::ffi::OsString;

/// This run once more. The token is taken as it was read, since stdin or its file may be gone by then.
pub fn invocation(arguments: &[OsString], request: &Request) -> Result<Pending> {
    let mut arguments: Vec<String> = spelling::normalise(arguments)?
        .iter()
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    if !arguments.iter().any(|argument| argument == "--reboot") {
        return Ok(Pending::default());
    }
    let token = match request {
        Request::Install(install) => {
            install.settings.join.token.as_ref().map(|token| token.expose())
        }
        Request::Configure(settings) => settings.join.token.as_ref().map(|token| token.expose()),
        Request::Agent(agent) => agent.access.token.as_ref().map(|token| token.expose()),
        _ => None,
    };
    // A feature that is still missing after one reboot must not cause another.
    arguments.retain(|argument| argument != "--reboot");
    for argument in arguments.iter_mut().filter(|argument| argument.starts_with("--token-file=")) {
        *argument = format!("--token={}", token.unwrap_or_default());
    }
    let is_read = |name: &str| {
        ["RKE2", "CATTLE_", "_PROXY", "STRICT_VERIFY", "SSL_CERT_FILE"]
            .iter()
            .any(|part| name.to_uppercase().contains(part))
    };
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        Some((name.into_string().ok()?.to_uppercase(), value.into_string().ok()?))
    });
    Ok(Pending {
        arguments,
        variables: variables.filter(|(name, _)| is_read(name)).collect(),
        directory: std::env::current_dir().unwrap_or_default(),
    })
}

pub fn run() -> i32 {
    let Ok(root) = Root::new(None) else { return 1 };
    let code = match Pending::read(&root) {
        Ok(Some(pending)) => {
            let _ = std::env::set_current_dir(&pending.directory);
            inputs::paste_variables(pending.variables);
            let arguments: Vec<OsString> = pending.arguments.into_iter().map(Into::into).collect();
            super::parse(&arguments)
                .ok()
                .flatten()
                .map_or(2, |command| super::execute(&command, &arguments, true))
        }
        _ => 1,
    };
    if let Err(error) = end_pending(&root) {
        Console::new(Verbosity::Normal).warn(error.message);
    }
    code
}
