//! A node that names no release takes its cluster's, and so waits until the cluster tells it.

use crate::checks::Verdict;
use crate::checks::server::{Findings, Visit};
use crate::error::{Code, Error, Remedy, Result};
use crate::host::{Role, interrupt};
use crate::release::Patch;
use crate::run::Context;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_secs(1);
/// An API server that has just come up needs a moment to be listed.
const GRACE: Duration = Duration::from_secs(10);

/// Keeps `findings` up to date. The inner error says why the version is still unknown.
pub fn wait(
    visit: &Visit<'_>,
    findings: &mut Findings,
    context: &Context,
) -> Result<Result<Patch, String>> {
    let began = Instant::now();
    let mut has_announced = false;
    let mut only_etcd_since = None;
    loop {
        let cause = match visit.kubernetes_version(findings) {
            Ok(version) => return Ok(Ok(version)),
            Err(cause) => cause,
        };
        let problem = findings.problem().filter(|_| !findings.is_admitted());
        let cause = problem.map_or(cause, |problem| problem.message.clone());
        let is_refused = findings.checks.iter().any(|check| check.verdict == Verdict::Fail);
        let is_over = context.dry_run || began.elapsed() >= context.timeout;
        // The API server that would tell the release may be this very server.
        if visit.role == Role::Server && !is_refused && visit.finds_only_etcd(findings) {
            if is_over || only_etcd_since.get_or_insert_with(Instant::now).elapsed() >= GRACE {
                return Err(no_api_server_yet(visit));
            }
        } else {
            only_etcd_since = None;
        }
        if is_refused || is_over {
            return Ok(Err(cause));
        }
        if !std::mem::replace(&mut has_announced, true) {
            context.console.info(format!("Waiting for the cluster, to take its release: {cause}"));
        }
        interrupt::sleep(POLL)?;
        *findings = visit.look();
    }
}

fn no_api_server_yet(visit: &Visit<'_>) -> Error {
    Error::usage(
        format!(
            "no release is named, and {} is an etcd-only server whose cluster has no API server \
             yet to tell its own",
            visit.server
        ),
        Remedy::OneNodeFlag.worded(
            "Add --version, with the release that `rke2-install status` shows on that server.",
        ),
    )
}

pub fn unknown(cause: &str, findings: &Findings) -> Error {
    let remedy = match findings.problem().and_then(|problem| problem.fix.clone()) {
        Some(fix) if !findings.is_admitted() => fix,
        Some(_) | None => {
            "Check that a server runs the API, and that its port 6443 is open.".into()
        }
    };
    Error::new(
        Code::ServerUnreachable,
        format!("no release is named, and the cluster has not told its own: {cause}"),
        remedy.and(
            Remedy::OneNodeFlag.worded(
                "To install without that answer, name the servers' release with --version.",
            ),
        ),
    )
}
