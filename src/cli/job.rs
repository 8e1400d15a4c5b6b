//! `job` on the command line.

use super::shared::{inputs, values};
use super::{forwarding, resume};
use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::CommonArgs;
use crate::commands;
use crate::digest::Sha256;
use crate::error::Result;
use crate::node::pending::Pending;
use crate::request::{AwaitPlans, JOB_OPTIONS};
use crate::run::Context;

use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum Command {
    /// Upgrade the host from a container
    ///
    /// The container must be privileged, or on Windows a HostProcess container. The upgrade runs in
    /// a service on the host, so it continues if the restart of RKE2 ends the container.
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
    common: CommonArgs,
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
    common: CommonArgs,
}

pub fn upgrade_words(of_the_agent: bool) -> Vec<String> {
    of_the_agent.then_some("rancher").into_iter().chain(["upgrade"]).map(String::from).collect()
}

impl CommandArgs for Command {
    fn common(&self) -> &CommonArgs {
        match self {
            Self::Upgrade(Upgrade { common, .. }) | Self::Wait(Wait { common, .. }) => common,
        }
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let answer = match self {
            Self::Upgrade(upgrade) => commands::job::upgrade(&upgrade.pending()?, context)?,
            Self::Wait(wait) => {
                let request =
                    AwaitPlans { names: wait.plan.clone(), version: wait.version.clone() };
                commands::job::wait(&request, context)?
            }
        };
        Ok(answer.into_json())
    }
}

impl Upgrade {
    fn pending(&self) -> Result<Pending> {
        let more = inputs::parsed(inputs::variable(JOB_OPTIONS), |text| {
            serde_json::from_str(text).map_err(|_| "it must be a JSON list of strings")
        })?;
        let words = upgrade_words(self.rancher_agent);
        let arguments = [words, self.forwarded.clone(), more.unwrap_or_default()].concat();
        forwarding::vet(&arguments)?;
        let plan = inputs::raw_variable("SYSTEM_UPGRADE_PLAN_LATEST_HASH");
        let job = Some(Sha256::of(format!("{plan:?} {arguments:?}").as_bytes()));
        Ok(Pending { arguments, variables: resume::variables(), job, ..Pending::default() })
    }
}
