//! The flags of a drain.

use super::config::config_file;
use super::values;
use crate::error::{Error, Result};
use crate::kube::Client;
use crate::kube::labels::LabelSelector;
use crate::request::DrainRequest;
use clap::{Args, ValueHint};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

const DEFAULT_LIMIT: Duration = Duration::from_secs(10 * 60);

#[derive(Args)]
#[command(next_help_heading = "Service")]
pub struct DrainArgs {
    /// Evict the node's pods first
    ///
    /// PodDisruptionBudgets hold. The Node is uncordoned when it is next seen healthy.
    #[arg(long)]
    pub drain: bool,
    #[command(flatten)]
    pub eviction: EvictionArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Service")]
pub struct EvictionArgs {
    /// How long the drain may take [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = values::duration, hide_short_help = true)]
    pub drain_timeout: Option<Duration>,
    /// Leave the pods with these labels
    ///
    /// It is a label selector, as in app=cache or 'app in (cache, queue)'.
    #[arg(long, value_name = "SELECTOR", hide_short_help = true)]
    pub drain_skip: Option<LabelSelector>,
    /// Credentials for the drain
    ///
    /// An agent needs them. A server has its own.
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath, hide_short_help = true)]
    pub kubeconfig: Option<PathBuf>,
}

impl DrainArgs {
    pub fn request(&self) -> Result<Option<DrainRequest>> {
        self.eviction.request_if(self.drain, "--drain")
    }
}

impl EvictionArgs {
    /// `flag` is the one that asks for a drain.
    pub fn request_if(&self, is_given: bool, flag: &str) -> Result<Option<DrainRequest>> {
        let has_an_option =
            self.drain_timeout.is_some() || self.drain_skip.is_some() || self.kubeconfig.is_some();
        if has_an_option && !is_given {
            let message =
                format!("--drain-skip, --drain-timeout and --kubeconfig do nothing without {flag}");
            return Err(Error::usage(message, format!("Add {flag}, or leave them out.")));
        }
        let client = |path: &PathBuf| {
            let dir = path.parent().unwrap_or(Path::new(""));
            Client::of_a_kubeconfig(&config_file("--kubeconfig", path)?, dir).map(Arc::new)
        };
        let api = self.kubeconfig.as_ref().map(client).transpose()?;
        let limit = self.drain_timeout.unwrap_or(DEFAULT_LIMIT);
        Ok(is_given.then(|| DrainRequest { api, limit, skip: self.drain_skip.clone() }))
    }
}
