//! The import of a bundle's images on the running nodes, before a server starts the new release.

use super::Engine;
use crate::checks::{Check, CheckId, Skip};
use crate::cluster::host::{Host, unexpected_answer};
use crate::cluster::protocol::{Answer, ImageOffer, ImportState, Request};
use crate::cluster::step::{Action, Step, Wave};
use crate::cluster::view::Seen;
use crate::cluster::{ahead, import, probe, rules};
use crate::error::{Code, Error, Result};
use crate::request::Pulling;

impl Engine<'_> {
    pub(super) fn import_images(&self, host: &Host<'_>, seen: &Seen<'_>) -> Result<()> {
        let version = &self.view.file.version;
        self.lock.confirm_the_claims()?;
        host.order(Request::OfferImages(ImageOffer {
            version: version.clone(),
            archives: seen.new_archives.clone(),
            checks_the_space: !Skip::covers(&self.view.skips, CheckId::HostSpace),
        }))?;
        let mut wait = self.hosts.wait();
        loop {
            let Answer::Import(state) = host.ask(Request::Import)? else {
                return Err(unexpected_answer());
            };
            match state {
                ImportState::Done => {
                    // A bundle's programs can be asked only now, and no node has restarted yet.
                    return ahead::ask_the_programs(
                        host,
                        seen,
                        self.view.file,
                        Default::default(),
                        Pulling::Never,
                    );
                }
                ImportState::Failed(said) => {
                    return Err(failure(
                        format!("RKE2 cannot import the images of {version}: {said}"),
                        "Remove that cause, and run the command again.",
                    ));
                }
                ImportState::Waiting(name) if wait.is_over() => {
                    return Err(failure(
                        format!("RKE2 has not logged the import of {name} within --timeout"),
                        "Run the command again, with a longer --timeout if the disk is slow.",
                    ));
                }
                ImportState::Waiting(_) => {
                    wait.pause(|| host.board.info("Waiting for RKE2 to import the images"))?;
                }
            }
        }
    }

    /// A node that was down in the phase of the import may have come up since, and one that was to
    /// take part may have been skipped.
    pub(super) fn require_the_images_for(&mut self, wave: &[Step]) -> Result<()> {
        if !wave.iter().any(|&step| import::brings_new_charts(&self.view, step)) {
            return Ok(());
        }
        let is_lacking =
            |host: &&Seen<'_>| host.is_selected && import::lacks_the_images(&self.view, host);
        let lacking: Vec<usize> =
            self.view.hosts.iter().filter(is_lacking).map(|host| host.index).collect();
        probe::refresh(self.hosts, &mut self.view, &lacking)?;
        let is_late = |host: &&Seen<'_>| {
            import::is_due(&self.view, host) && self.staged.contains_key(&host.index)
        };
        let late = self.view.hosts.iter().filter(is_late);
        let late: Wave = late.map(|host| Step::new(host, Action::Import)).collect();
        if !late.is_empty() {
            self.run_wave(late)?;
        }
        self.hosts.enforce(rules::images_reach_every_node(&self.view, wave))
    }
}

fn failure(message: String, fix: &str) -> Error {
    Check::fail(CheckId::ImagesImport, message, fix).with_code(Code::Unhealthy).to_error()
}
