//! Runs that a service carries out. `resume` is what that service is started with.

use super::forwarding::{FILE_FLAGS, split};
use super::{inputs, output, spelling};
use crate::apply;
use crate::commands::pending;
use crate::commands::request::Request;
use crate::console::{Console, Verbosity};
use crate::error::Result;
use crate::host::Root;
use crate::node::pending::{JobResult, Pending};
use std::ffi::OsString;
use std::path::Path;

/// This run once more. The token is taken as it was read, since stdin cannot be read again.
pub fn invocation(arguments: &[OsString], request: &Request) -> Result<Pending> {
    let arguments: Vec<String> = spelling::normalise(arguments)?
        .iter()
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    let token = match request {
        _ if !arguments.iter().any(|argument| argument == "--reboot") => {
            return Ok(Pending::default());
        }
        Request::Install(install) => {
            install.settings.join.token.as_ref().map(|token| token.expose())
        }
        Request::Configure(settings) => settings.join.token.as_ref().map(|token| token.expose()),
        Request::Agent(agent) => agent.access.token.as_ref().map(|token| token.expose()),
        _ => return Ok(Pending::default()),
    };
    let mut pending = Pending {
        variables: variables(),
        directory: std::env::current_dir().unwrap_or_default(),
        ..Pending::default()
    };
    for argument in &arguments {
        pending.arguments.push(match split(argument) {
            // A feature that is still missing after one reboot must not cause another.
            ("--reboot", _) => continue,
            ("--token-file", _) => format!("--token={}", token.unwrap_or_default()),
            (flag, path) if FILE_FLAGS.contains(&flag) => {
                let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
                let copy = Pending::files_dir().join(format!("{}/{name}", pending.files.len()));
                pending.files.push((copy.clone(), inputs::file(flag, path.as_ref())?));
                format!("{flag}={copy}")
            }
            _ => argument.clone(),
        });
    }
    Ok(pending)
}

/// Those of this process that a run may read.
pub fn variables() -> Vec<(String, String)> {
    let is_read = |name: &str| {
        ["RKE2", "CATTLE_", "_PROXY", "STRICT_VERIFY", "SSL_CERT_FILE"]
            .iter()
            .any(|part| name.contains(part))
    };
    let all = std::env::vars_os().filter_map(|(name, value)| {
        Some((name.into_string().ok()?.to_uppercase(), value.into_string().ok()?))
    });
    all.filter(|(name, _)| is_read(name)).collect()
}

/// Nobody sees this run, so it is logged whatever comes of it.
pub fn run() -> i32 {
    let (Ok(root), console) = (Root::new(None), Console::new(Verbosity::Normal)) else { return 1 };
    let (mut code, mut for_the_job) = (1, None);
    if let Ok(Some(pending)) = Pending::read(&root) {
        let _ = std::env::set_current_dir(&pending.directory);
        inputs::paste_variables(pending.variables);
        let arguments: Vec<OsString> = pending.arguments.into_iter().map(Into::into).collect();
        let (outcome, result, _) = match super::parse(&arguments) {
            Ok(Some(command)) => super::attempt(&command, &arguments, &console),
            other => (Default::default(), other.map(drop), None),
        };
        let (changed, rolled_back, summary) =
            (outcome.changed, outcome.rolled_back, outcome.summary.clone());
        for_the_job = pending.job.map(|job| JobResult {
            job,
            changed,
            rolled_back,
            messages: console.transcript(),
            summary: summary.clone(),
            error: result.clone().err(),
        });
        code = output::finish(outcome, result, false, false, &console);
        apply::append_to_log(&root, &[console.transcript(), vec![summary]].concat());
    }
    if let Err(error) = pending::end(&root, for_the_job) {
        console.warn(error.message);
    }
    code
}
