//! `job` on the command line.

use super::arguments::Common;
use super::{forwarding, inputs, resume, values};
use crate::commands::request::Request;
use crate::digest::Sha256;
use crate::error::Result;
use crate::node::pending::Pending;
use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum Command {
    /// From a privileged or HostProcess container: upgrade the host, in a service that outlasts the container
    Upgrade(Upgrade),
    /// From a pod: wait until other Plans are complete
    Wait(Wait),
}

#[derive(Args)]
pub struct Upgrade {
    /// Upgrade Rancher's agent, and not RKE2
    #[arg(long)]
    rancher_agent: bool,
    /// Any of `upgrade`, or of `rancher upgrade`
    #[arg(id = forwarding::ID, last = true, value_name = "OPTIONS")]
    forwarded: Vec<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub struct Wait {
    /// A Plan in this pod's namespace
    #[arg(long, value_name = "NAME", required = true, value_delimiter = ',', value_parser = values::node_name)]
    plan: Vec<String>,
    /// The version that it must be at
    #[arg(long)]
    version: String,
    #[command(flatten)]
    common: Common,
}

pub fn upgrade_words(of_the_agent: bool) -> Vec<String> {
    of_the_agent.then_some("rancher").into_iter().chain(["upgrade"]).map(String::from).collect()
}

impl Command {
    pub fn common(&self) -> &Common {
        match self {
            Self::Upgrade(Upgrade { common, .. }) | Self::Wait(Wait { common, .. }) => common,
        }
    }

    pub fn request(&self) -> Result<Request> {
        match self {
            Self::Wait(wait) => {
                Ok(Request::AwaitPlans { names: wait.plan.clone(), version: wait.version.clone() })
            }
            Self::Upgrade(upgrade) => {
                let arguments =
                    [upgrade_words(upgrade.rancher_agent), upgrade.forwarded.clone()].concat();
                forwarding::vet(&arguments)?;
                let plan = inputs::raw_variable("SYSTEM_UPGRADE_PLAN_LATEST_HASH");
                let job = Some(Sha256::of(format!("{plan:?} {arguments:?}").as_bytes()));
                Ok(Request::Job(Pending {
                    arguments,
                    variables: resume::variables(),
                    job,
                    ..Pending::default()
                }))
            }
        }
    }
}
