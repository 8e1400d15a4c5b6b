//! The flags of a drain.

use super::config::config_file;
use super::values;
use crate::error::{Error, Result};
use crate::kube::Client;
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
        if !is_given && (self.drain_timeout.is_some() || self.kubeconfig.is_some()) {
            let message = format!("--drain-timeout and --kubeconfig do nothing without {flag}");
            return Err(Error::usage(message, format!("Add {flag}, or leave them out.")));
        }
        let client = |path: &PathBuf| {
            let dir = path.parent().unwrap_or(Path::new(""));
            Client::of_a_kubeconfig(&config_file("--kubeconfig", path)?, dir).map(Arc::new)
        };
        let api = self.kubeconfig.as_ref().map(client).transpose()?;
        Ok(is_given
            .then(|| DrainRequest { api, limit: self.drain_timeout.unwrap_or(DEFAULT_LIMIT) }))
    }
}
