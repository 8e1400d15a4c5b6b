//! One file per command, and the parts that they share.

mod bundle;
mod choose;
mod configure;
mod context;
mod converge;
mod doctor;
mod download;
mod extract;
mod extras;
mod founder;
mod generate;
mod install;
mod job;
mod join;
mod outcome;
mod packages;
pub mod pending;
mod preparation;
mod rancher;
mod removing;
mod report;
pub mod request;
mod rollback;
mod self_update;
mod settings;
mod status;
mod target;
mod unhealthy;
mod uninstall;
mod upgrade;
mod verify;

pub use context::Context;
pub use outcome::Outcome;

pub use rancher::request as agent_request;

use crate::error::Result;
use request::Request;

pub fn run(request: &Request, context: &Context, outcome: &mut Outcome) -> Result<()> {
    match request {
        Request::Install(request) => install::run(request, context, outcome),
        Request::Configure(request) => configure::run(request, context, outcome),
        Request::Download(request) => download::run(request, context, outcome),
        Request::Verify(request) => verify::run(request, context, outcome),
        Request::Extract(request) => extract::run(request, context, outcome),
        Request::Status(wish) => status::run(*wish, context, outcome),
        Request::Upgrade(request) => upgrade::run(request, context, outcome),
        Request::Rollback(wish) => rollback::run(*wish, context, outcome),
        Request::Doctor(request) => doctor::run(request, context, outcome),
        Request::Generate(request) => generate::run(request, context, outcome),
        Request::Job(pending) => job::upgrade(pending, context, outcome),
        Request::AwaitPlans { names, version } => job::wait(names, version, context, outcome),
        Request::SelfUpdate(request) => self_update::run(request, context, outcome),
        Request::Agent(request) => rancher::run(request, context, outcome),
        Request::RemoveAgent(request) => rancher::uninstall::run(request, context, outcome),
        Request::Uninstall(request) => uninstall::run(request, context, outcome),
    }
}
