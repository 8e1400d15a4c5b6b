//! Who must import a bundle's images before a server starts its release. Nothing here does I/O.
//!
//! The first server that starts a release applies its charts (RKE2's `pkg/bootstrap/bootstrap.go`).
//! The pods of the CNI and of the ingress are then replaced on every Linux node, upgraded or not.

use super::protocol::facts::{Facts, Imported};
use super::step::{Action, Step};
use super::view::{Seen, View};
use crate::release::images;

/// What the host's facts list once it has all of its archives.
pub fn wanted_by(view: &View<'_>, host: &Seen<'_>) -> Vec<Imported> {
    let imported = |digest| Imported { version: view.file.version.clone(), digest };
    host.new_archives.iter().map(|file| imported(file.digest)).collect()
}

/// Whether the host is a member on another release, which has yet to import some of the archives.
pub fn lacks_the_images(view: &View<'_>, host: &Seen<'_>) -> bool {
    let lacks_one = |facts: &Facts| {
        !facts.has_another_runtime
            && wanted_by(view, host).iter().any(|archive| !facts.imported.contains(archive))
    };
    host.is_a_member()
        && host.running_version() != Some(&view.file.version)
        && host.facts.as_ref().is_some_and(lacks_one)
}

/// A node that is down runs no pods. It gets the images with its own upgrade.
pub fn runs_pods(view: &View<'_>, host: &Seen<'_>) -> bool {
    let has_a_ready_node = view.known_node_of(host).is_some_and(|node| node.is_ready);
    host.is_healthy() || (has_a_ready_node && !host.is_stopped())
}

pub fn can_import(host: &Seen<'_>) -> bool {
    host.running_version().is_some_and(images::are_imported_at_once_by)
}

/// A host that is to leave goes last, so it needs the images too while servers are being upgraded.
pub fn is_due(view: &View<'_>, host: &Seen<'_>) -> bool {
    let is_behind = |server: &Seen<'_>| server.running_version() != Some(&view.file.version);
    host.is_selected
        && lacks_the_images(view, host)
        && runs_pods(view, host)
        && can_import(host)
        && (host.spec.stays() || view.member_servers().any(is_behind))
}

/// Whether the step has a server start a release whose charts the cluster may not have yet.
pub fn brings_new_charts(view: &View<'_>, step: Step) -> bool {
    let Ok(host) = view.host(step.host) else { return false };
    let wanted = &view.file.version;
    let is_behind = |server: &Seen<'_>| server.running_version() != Some(wanted);
    host.spec.is_a_server()
        && match step.action {
            Action::ChangeAndRestart => is_behind(host),
            Action::Repair => is_behind(host) && !host.is_one_way_to(wanted),
            Action::Join => view.member_servers().all(is_behind),
            _ => false,
        }
}
