//! The flags that say what becomes of the service.

use crate::plan::{ServiceIntent, ServiceRequest, Wait};
use clap::Args;
use serde::{Deserialize, Serialize};

#[derive(Args, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Service")]
pub struct ServiceArgs {
    /// Restart the service if needed
    ///
    /// A running service is restarted if its files have changed. If the node then does not become
    /// healthy, the change is rolled back.
    #[arg(long, conflicts_with = "no_start")]
    pub restart: bool,
    /// Start nothing, as for an image
    ///
    /// No cluster is contacted either.
    #[arg(long)]
    pub no_start: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub waiting: WaitArgs,
}

impl ServiceArgs {
    pub fn request(&self) -> ServiceRequest {
        let intent = if self.restart { ServiceIntent::Restart } else { ServiceIntent::Leave };
        ServiceRequest { intent, enable: false, wait: self.waiting.wait() }
    }
}

#[derive(Args, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Service")]
pub struct WaitArgs {
    /// Do not wait for the node to be healthy
    ///
    /// Without the wait, a bad change is not rolled back.
    #[arg(long)]
    pub no_wait: bool,
    /// Also wait until the node is Ready
    ///
    /// Kubernetes calls a node Ready once its CNI runs.
    #[arg(long, conflicts_with = "no_wait")]
    #[arg(hide_short_help = true)]
    pub wait_ready: bool,
}

impl WaitArgs {
    pub fn wait(&self) -> Wait {
        if self.no_wait {
            Wait::No
        } else if self.wait_ready {
            Wait::UntilReady
        } else {
            Wait::UntilHealthy
        }
    }
}
