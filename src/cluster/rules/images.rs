//! Whether every running node will have a bundle's images when a server starts the new release.

use super::names;
use crate::checks::{Check, CheckId};
use crate::cluster::import;
use crate::cluster::step::{Action, Step};
use crate::cluster::view::{Seen, View};
use crate::host::Os;
use crate::release::images::name_of_an_early_copy;

/// `steps` are those that are still to come, in their order.
pub fn images_reach_every_node(view: &View<'_>, steps: &[Step]) -> Vec<Check> {
    let has_archives = view.hosts.iter().any(|host| !host.new_archives.is_empty());
    let first = steps.iter().find(|&&step| import::brings_new_charts(view, step));
    let Some(first) = first.filter(|_| has_archives) else { return Vec::new() };
    let is_at_risk = |host: &&Seen<'_>| {
        let lacks_them = match host.facts {
            Some(_) => import::lacks_the_images(view, host),
            None => host.spec.os == Os::Linux,
        };
        lacks_them
            && import::runs_pods(view, host)
            && host.index != first.host
            && !(import::is_due(view, host) && steps.contains(&Step::new(host, Action::Import)))
    };
    let causes = super::grouped(view.hosts.iter().filter(is_at_risk), |host| Some(cause_of(host)));
    causes.into_iter().map(|(cause, hosts)| refusal(view, cause, &names(hosts))).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    OldRelease,
    Limit,
    OutOfReach,
    HasJustComeUp,
}

fn cause_of(host: &Seen<'_>) -> Cause {
    if host.facts.is_none() || host.is_skipped {
        Cause::OutOfReach
    } else if !import::can_import(host) {
        Cause::OldRelease
    } else if host.is_selected {
        Cause::HasJustComeUp
    } else {
        Cause::Limit
    }
}

fn refusal(view: &View<'_>, cause: Cause, hosts: &str) -> Check {
    let version = &view.file.version;
    let by_hand = format!(
        "each image archive of the bundle into agent/images there, as {}",
        name_of_an_early_copy(version, "NAME")
    );
    let (because, fix) = match cause {
        Cause::OldRelease => (
            "their release imports archives only when it starts",
            format!(
                "Copy {by_hand}. Run {}, and then skip this check.",
                view.file.command("restart")
            ),
        ),
        Cause::Limit => (
            "--limit leaves them out",
            format!(
                "Run it without --limit. Or copy {by_hand}, wait for RKE2 to import it, and skip this check."
            ),
        ),
        Cause::OutOfReach => (
            "this run cannot work on them",
            format!(
                "Repair them, or shut them down. Or copy {by_hand}, wait for RKE2 to import it, and skip this check."
            ),
        ),
        Cause::HasJustComeUp => ("they have only just come up", "Run the command again.".into()),
    };
    let message = format!(
        "the charts of {version} would replace pods on nodes that cannot get its images first, \
         because {because}: {hosts}"
    );
    Check::fail(CheckId::ClusterImages, message, fix)
}
