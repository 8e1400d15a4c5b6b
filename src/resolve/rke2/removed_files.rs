//! The files that the user has given before, and now takes away.

use super::given_files::rewriting_of;
use super::support_files::SupportFiles;
use crate::checks::{Check, CheckId};
use crate::config::registries::Registries;
use crate::config::{Config, manifests};
use crate::error::{Code, Error, Result};
use crate::host::files::FileAccess;
use crate::host::{NodePath, Os, Root};
use crate::node::{Layout, Rke2State, kubeconfig_of, layout};
use crate::plan::{FileChange, Reader};
use crate::request::NodeSpec;
use crate::resolve::destination::Destinations;
use crate::resolve::files::with_a_diff;
use crate::run::Context;

/// The removal of each that is there, after the copy that is kept of it.
pub fn changes(
    request: &NodeSpec,
    support: &SupportFiles,
    node: &Rke2State,
    destinations: &Destinations<'_>,
    context: &Context,
) -> Result<Vec<FileChange>> {
    let Destinations { root, layout, config } = *destinations;
    let mut changes: Vec<FileChange> = Vec::new();
    if request.files.removed.is_empty() {
        return Ok(changes);
    }
    let written = written_paths(request, support, node, destinations)?;
    let named = named_paths(support, config, root)?;
    let manifests = root.follow(&layout.data_dir.join("server/manifests"))?;
    let static_pods = root.follow(&layout.data_dir.join("agent/pod-manifests"))?;
    for given in &request.files.removed {
        let path = root.follow(&given.parent())?.join(given.name());
        destinations.require_removable(&path)?;
        if written.contains(&path) {
            let message = format!("this command would both write and remove {path}");
            return Err(Error::usage(message, "Leave out one of the two."));
        }
        if !root.exists(&path) || changes.iter().any(|change| change.path == path) {
            continue;
        }
        if let Some((_, place)) = named.iter().find(|(named, _)| *named == path) {
            return Err(Error::new(
                Code::ConfigInvalid,
                format!("{path} cannot be removed, because {place} still names it"),
                "Remove that setting too, in the same command or before it.",
            ));
        }
        let (kept, copy) = destinations.copy_of(&path, "a copy of the file that is removed")?;
        let (purpose, reader) = if path.is_inside(&manifests) {
            if manifests::is_one(path.name()) && node.cluster.exists() {
                context.enforce([objects_stay(&path, &kept, layout, config)])?;
            }
            ("a manifest", Reader::Rke2AtAnyTime)
        } else if path.is_inside(&static_pods) {
            ("a static pod", Reader::Rke2AtAnyTime)
        } else if node.reads_at_its_start(root, &path) {
            ("a file of yours", Reader::Rke2AtItsStart)
        } else {
            ("a file of yours", Reader::Unknown)
        };
        changes.extend(copy);
        // A failed trial puts it back with its owner and mode.
        let access = FileAccess::AsBefore;
        let removal = FileChange { access, reader, ..FileChange::removal(path, purpose) };
        changes.push(with_a_diff(removal, rewriting_of(given, node), root)?);
    }
    Ok(changes)
}

/// Every file that the command gives, also one that is in place already.
fn written_paths(
    request: &NodeSpec,
    support: &SupportFiles,
    node: &Rke2State,
    destinations: &Destinations<'_>,
) -> Result<Vec<NodePath>> {
    let Destinations { root, layout, config } = *destinations;
    let mut paths = request.files.paths(&layout.data_dir);
    paths.extend(support.settings.iter().map(|change| change.path.clone()));
    if request.registries.is_some() {
        paths.push(Registries::path(config));
    }
    if !support.variables.is_empty() {
        let [with_the_proxy, _] = layout::environment_files(node.role);
        paths.push(with_the_proxy);
    }
    paths.iter().map(|path| root.follow(path)).collect()
}

/// What the config and registries.yaml will name after the run, each with the setting's place.
fn named_paths(
    support: &SupportFiles,
    config: &Config,
    root: &Root,
) -> Result<Vec<(NodePath, String)>> {
    let mut named = Vec::new();
    for (key, path) in config.named_paths() {
        let place = config.place_of(&key).unwrap_or_default();
        named.push((root.follow(&path)?, format!("{key} in {place}")));
    }
    let registries = match &support.registries {
        Some(file) => Registries { path: Registries::path(config), document: file.parse()? },
        None => Registries::read(root, config)?,
    };
    for path in registries.tls_files() {
        named.push((root.follow(&path)?, registries.path.to_string()));
    }
    Ok(named)
}

/// RKE2 deletes the objects only of a manifest that is disabled while its file is there. They have
/// no owner reference, so deleting the AddOn leaves them too (k3s, pkg/deploy/controller.go).
fn objects_stay(path: &NodePath, kept: &NodePath, layout: &Layout, config: &Config) -> Check {
    let word = |path: &NodePath| Os::HOST.command_word(&path.to_string());
    let command = format!(
        "{} --kubeconfig {} delete --ignore-not-found -f {}",
        word(&layout.data_dir.join("bin/kubectl")),
        word(&kubeconfig_of(config)),
        word(kept)
    );
    Check::warn(
        CheckId::ConfigObjectsStay,
        format!("RKE2 leaves the objects of {path} in the cluster when the file is removed"),
        format!("To delete them, run `{command}` here once no server has the file."),
    )
}
