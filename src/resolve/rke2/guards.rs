//! The checks that need to know the release, or the plan.

use super::hop;
use crate::checks;
use crate::checks::next_minor::{self, Hop};
use crate::checks::{Check, CheckId, CheckInput, Skip, registry};
use crate::error::{Fix, Remedy, Result};
use crate::host::{NodePath, Role};
use crate::plan::rke2::{DatabaseChange, Plan, ReleaseChange};
use crate::plan::{Direction, ServiceIntent};
use crate::release::{Selector, Version};
use crate::request::Install;
use crate::resolve::rke2::node::ResolvedNode;
use crate::run::Context;

/// A bundle's version is known only once its binary has told it, so these may have to wait.
pub struct ReleaseGuards<'a> {
    pub request: &'a Install,
    /// The names of the image archives that come with the release.
    pub images: Vec<String>,
    pub images_dir: NodePath,
    pub direction: Direction,
}

impl ReleaseGuards<'_> {
    pub fn enforce(
        &self,
        resolved: &ResolvedNode,
        version: &Version,
        context: &Context,
    ) -> Result<()> {
        let ResolvedNode { node, goal, cluster, .. } = resolved;
        let release = &self.request.release;
        let input = resolved.input(&context.root);
        self.require_the_named_version(version, context)?;
        let mut fit = self.fits_this_node(resolved, &input, version);
        if let Some(DatabaseChange::Restore { wrote: Some(wrote), .. }) = &goal.database {
            fit.extend(checks::restore::can_read(version, wrote));
        }
        // What is in place already passed the other checks when it was put there.
        if node.version() == Some(version) {
            // The cluster is asked as the release starts, which may be long after it was installed.
            if matches!(goal.service.intent, ServiceIntent::Restart | ServiceIntent::StartOrRestart)
            {
                fit.extend(self.of_a_new_minor(resolved, version, context)?);
            }
            return context.enforce(fit);
        }
        let is_to_run = goal.service.intent != ServiceIntent::Leave;
        let mut found = match goal.database {
            // These guards protect the data that is about to be moved aside.
            Some(_) => Vec::new(),
            None => checks::version::step_to(&context.root, node, version, is_to_run),
        };
        found.extend(fit);
        // A kept release comes back with the archives that it had.
        if self.direction == Direction::Forward {
            let names: Vec<&str> = self.images.iter().map(String::as_str).collect();
            let coverage = checks::images::coverage(
                &input,
                version,
                &names,
                &self.images_dir,
                release.platform,
                cluster.as_ref(),
            );
            let is_offline = release.sources.artifact_path.is_some();
            found.extend(coverage.map(|check| check.fatal_if(is_offline)));
        }
        found.extend(self.of_a_new_minor(resolved, version, context)?);
        context.enforce(found)
    }

    /// A database that is replaced takes its cluster with it, so nothing is asked of that one.
    fn of_a_new_minor(
        &self,
        resolved: &ResolvedNode,
        version: &Version,
        context: &Context,
    ) -> Result<Vec<Check>> {
        let Some(from) = resolved.node.last_run_version() else { return Ok(Vec::new()) };
        let hop = Hop { from: from.clone(), to: version.clone() };
        if !hop.crosses_a_minor() || resolved.goal.database.is_some() {
            return Ok(Vec::new());
        }
        let input = resolved.input(&context.root);
        let mut found = next_minor::checks(&input, &hop, &context.skips);
        if self.images.is_empty() {
            let release = &self.request.release;
            found.extend(hop::images_of_the_cluster(&input, version, release, context)?);
        }
        Ok(found)
    }

    /// install.sh ignores its version variable beside a bundle, so only a flag is binding.
    fn require_the_named_version(&self, found: &Version, context: &Context) -> Result<()> {
        let release = &self.request.release;
        let (Some(given), Some(folder)) = (&release.selector, &release.sources.artifact_path)
        else {
            return Ok(());
        };
        let differs = match &given.value {
            Selector::Exact(version) => version != found,
            Selector::Patch(patch) => *patch != found.kubernetes,
            Selector::Channel(_) | Selector::Commit(_) => false,
        };
        if !differs {
            return Ok(());
        }
        let wanted = &given.value;
        if given.is_flag() {
            let message = format!("the bundle holds {found}, but {wanted} is asked for");
            let fix = Fix::from("Use the right folder, or")
                .and(Remedy::release(found).worded("leave the flag out."));
            return context.enforce([Check::fail(CheckId::VersionBundle, message, fix).firm()]);
        }
        let (folder, variable) = (folder.display(), given.by);
        context.console.warn(format!("{folder} holds {found}, but {variable} asks for {wanted}"));
        Ok(())
    }

    /// Whether the release suits the config, the machine and the cluster that the node joins.
    fn fits_this_node(
        &self,
        resolved: &ResolvedNode,
        input: &CheckInput<'_>,
        version: &Version,
    ) -> Vec<Check> {
        let ResolvedNode { node, goal, cluster_version, .. } = resolved;
        let is_new = node.version() != Some(version);
        // On a node in a cluster, a new release starts at the next crash or boot at the latest.
        let will_run =
            goal.service.intent != ServiceIntent::Leave || is_new && node.cluster.exists();
        let mut found = Vec::new();
        for (key, check) in checks::release::accepts_the_config(input, version) {
            let is_changed = goal.config.list(key) != node.config.list(key);
            found.push(check.fatal_if(will_run || is_new || is_changed));
        }
        if is_new || !node.is_running() {
            let cgroups = checks::release::runs_on_these_cgroups(input, version);
            found.extend(cgroups.map(|check| check.fatal_if(will_run)));
        }
        if let Some(cluster) = cluster_version {
            let is_a_guess = !self.request.settings.names_a_release && node.installed.is_none();
            let skew = checks::version::fits_the_cluster(version, cluster, is_a_guess);
            // A newer server brings an API server of its own, as in an upgrade by replacement.
            found.extend(skew.map(|check| check.fatal_if(node.role == Role::Agent)));
        }
        found
    }
}

/// Checks that the images can be pulled, before a start or a step that cannot be undone.
/// `staged` is what a bundle's binary has told.
pub fn ask_the_registries(
    resolved: &ResolvedNode,
    plan: &Plan,
    staged: Option<&Version>,
    context: &Context,
) -> Result<()> {
    let ResolvedNode { node, goal, cluster, .. } = resolved;
    if Skip::covers_the_group_of(&context.skips, CheckId::RegistryImage) {
        return Ok(());
    }
    let release = plan.swap.release.as_ref();
    let version = staged.or(release.map_or(node.version(), ReleaseChange::version));
    let starts_at_boot = node.service.is_none() && goal.service.intent.starts();
    let is_one_way = context.root.is_live()
        && version.is_some_and(|new| Some(new) > node.version() && node.is_one_way(new));
    if plan.activate.service.is_none() && !starts_at_boot && !is_one_way {
        return Ok(());
    }
    let brings_images = release.is_some_and(|release| !release.images().is_empty());
    let input = CheckInput { version, brings_images, ..resolved.input(&context.root) };
    context.enforce(registry::of_new_logins(&input))?;
    let findings = registry::merged(
        registry::of_the_file(&input),
        registry::of_the_image(&input, cluster.as_ref()),
    );
    context.enforce(findings.before_a_start())
}
