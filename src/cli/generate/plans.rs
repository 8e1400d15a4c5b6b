//! The options of `generate upgrade-plan`.

use super::Output;
use crate::cli::forwarding::{self, split};
use crate::cli::job;
use crate::cli::shared::inputs::unusable;
use crate::cli::shared::values;
use crate::error::{Error, Result};
use crate::release::Version;
use crate::request::Rollout;
use crate::text::is_label_value;
use clap::Args;
use std::num::NonZeroU32;

#[derive(Args)]
pub struct Arguments {
    /// The release of RKE2
    ///
    /// With --rancher-agent, give the version of Rancher itself.
    #[arg(long)]
    version: String,
    /// An image of rke2-install, with a tag or digest
    #[arg(long, value_parser = image)]
    image: String,
    /// The image for Windows nodes
    ///
    /// The default is the value of --image.
    #[arg(long, value_name = "IMAGE", value_parser = image)]
    windows_image: Option<String>,
    /// Upgrade Rancher's agent on every node, and not RKE2
    #[arg(long)]
    rancher_agent: bool,
    /// How many agents of each system to upgrade at once
    #[arg(long, value_name = "N", default_value = "1")]
    concurrency: NonZeroU32,
    /// Drain each agent first
    ///
    /// Without this, an agent is only cordoned.
    #[arg(long, conflicts_with = "rancher_agent")]
    drain: bool,
    /// Cordon or drain Windows nodes too
    ///
    /// That takes controller v0.19 or later.
    #[arg(long, conflicts_with = "rancher_agent")]
    cordon_windows: bool,
    /// The controller's namespace
    ///
    /// The default is system-upgrade, or cattle-system with --rancher-agent.
    #[arg(long, value_name = "NAME", value_parser = values::node_name)]
    namespace: Option<String>,
    /// The service account of the jobs
    ///
    /// The default is system-upgrade, or system-upgrade-controller with --rancher-agent.
    #[arg(long, value_name = "NAME", value_parser = values::node_name)]
    service_account: Option<String>,
    /// Flags of `upgrade` or of `rancher upgrade`
    ///
    /// A path is read on each node.
    #[arg(id = forwarding::ID, last = true, value_name = "OPTIONS")]
    forwarded: Vec<String>,
    #[command(flatten)]
    pub output: Output,
}

fn image(text: &str) -> Result<String, &'static str> {
    let is_pinned = text.rsplit('/').next().is_some_and(|name| name.contains(':'));
    let is_usable = is_pinned && crate::text::is_name(text, "-_./:@", 400);
    is_usable
        .then(|| text.to_owned())
        .ok_or("it is written NAME:TAG; without a tag the controller would add RKE2's version")
}

impl Arguments {
    pub fn rollout(&self) -> Result<Rollout> {
        let mut options = self.forwarded.clone();
        let version = match self.rancher_agent {
            true if is_label_value(&self.version) => self.version.clone(),
            true => return Err(unusable("--version", "it is written like v2.12.1")),
            false => self
                .version
                .parse::<Version>()
                .map_err(|cause| unusable("--version", cause))?
                .to_string(),
        };
        if options.iter().any(|option| split(option).0 == "--token") {
            return Err(Error::usage(
                "a token does not belong in a Plan",
                "Leave it out; the jobs for Rancher's agent get it from the secret \
                 stv-aggregation.",
            ));
        }
        options.extend((!self.rancher_agent).then(|| format!("--version={version}")));
        forwarding::vet(&[job::upgrade_words(self.rancher_agent), options.clone()].concat())?;
        let (namespace, account) = if self.rancher_agent {
            ("cattle-system", "system-upgrade-controller")
        } else {
            ("system-upgrade", "system-upgrade")
        };
        Ok(Rollout {
            version,
            options,
            is_of_the_agent: self.rancher_agent,
            image: self.image.clone(),
            windows_image: self.windows_image.clone().unwrap_or_else(|| self.image.clone()),
            concurrency: self.concurrency.get(),
            drains: self.drain,
            cordons_windows: self.cordon_windows,
            namespace: self.namespace.clone().unwrap_or(namespace.into()),
            service_account: self.service_account.clone().unwrap_or(account.into()),
        })
    }
}
