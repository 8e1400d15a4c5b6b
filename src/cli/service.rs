//! `start`, `restart` and `stop` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, DrainArgs, WaitArgs};
use crate::commands;
use crate::error::{Error, Result};
use crate::plan::{ServiceIntent, ServiceRequest, Wait};
use crate::request::{NodeSpec, Stop};
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct StartArgs {
    #[command(flatten)]
    pub waiting: WaitArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct RestartArgs {
    #[command(flatten)]
    pub drain: DrainArgs,
    #[command(flatten)]
    pub start: StartArgs,
}

#[derive(Args)]
pub struct StopArgs {
    /// Also end all pods
    ///
    /// As with rke2-killall.sh, their mounts and networks go too. All data stays.
    #[arg(long)]
    pub pods: bool,
    #[command(flatten)]
    pub drain: DrainArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl StartArgs {
    fn request(&self, intent: ServiceIntent) -> NodeSpec {
        NodeSpec::keeping(ServiceRequest { intent, enable: false, wait: self.waiting.wait() })
    }
}

pub fn require_a_wait_after_a_drain(request: &NodeSpec) -> Result<()> {
    if request.maintenance.drain.is_some() && (request.service.wait == Wait::No || request.offline)
    {
        return Err(Error::usage(
            "--drain needs a restart and the wait after it, or the Node would stay cordoned",
            "Leave out --no-wait and --no-start.",
        ));
    }
    Ok(())
}

impl CommandArgs for StartArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        Ok(commands::service::start(&self.request(ServiceIntent::Start), context)?.into_json())
    }
}

impl CommandArgs for RestartArgs {
    fn common(&self) -> &CommonArgs {
        &self.start.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let mut request = self.start.request(ServiceIntent::StartAnew);
        request.maintenance.drain = self.drain.request()?;
        require_a_wait_after_a_drain(&request)?;
        Ok(commands::service::start(&request, context)?.into_json())
    }
}

impl CommandArgs for StopArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let request = Stop { drain: self.drain.request()?, ends_the_pods: self.pods };
        Ok(commands::service::stop(&request, context)?.into_json())
    }
}
