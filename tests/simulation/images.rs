//! The import of a bundle's images: what RKE2 does, the invariant, and fixed stories.

use super::file::{Command, File, Kind, version};
use super::operator::{At, Fault};
use super::rows::steps;
use super::site::Site;
use super::world::{Damage, World};
use crate::checks::{CheckId, Skip};
use crate::cluster::protocol::facts::Imported;
use crate::cluster::protocol::{ImageOffer, ImportState};
use crate::digest::Sha256;
use crate::error::Result;
use crate::release::Version;
use std::time::Duration;

pub const ARCHIVE: &str = "rke2-images.linux-amd64.tar.zst";

#[derive(Clone)]
pub struct EarlyCopies {
    pub version: Version,
    archives: Vec<Imported>,
    placed: Duration,
    /// What the host has recorded as imported.
    pub seen: Vec<Imported>,
}

impl World {
    pub fn offer_images(&mut self, index: usize, offer: &ImageOffer) -> Result<()> {
        self.require_space(index)?;
        let version = offer.version.clone();
        let archives = offer.archives.iter();
        let archives = archives
            .map(|file| Imported { version: version.clone(), digest: file.digest })
            .collect();
        if !self.has_imported(index, &version) {
            let copies = EarlyCopies { version, archives, placed: self.now, seen: Vec::new() };
            self.machines[index].early_copies = Some(copies);
        }
        Ok(())
    }

    fn has_imported(&self, index: usize, wanted: &Version) -> bool {
        let machine = &self.machines[index];
        let watches = machine.service.as_ref().is_some_and(|own| own.version >= version("1.31.5"));
        machine.early_copies.as_ref().is_some_and(|copies| {
            let has_ended = watches && self.now >= copies.placed + self.import_takes;
            copies.version == *wanted
                && (has_ended || !copies.seen.is_empty())
                && self.import_fails_on != Some(index)
        })
    }

    pub fn follow_the_import(&mut self, index: usize) -> ImportState {
        if self.import_fails_on == Some(index) {
            return ImportState::Failed("unexpected EOF".into());
        }
        let copies = self.machines[index].early_copies.clone();
        let Some(copies) = copies.filter(|own| self.has_imported(index, &own.version)) else {
            return ImportState::Waiting(ARCHIVE.into());
        };
        self.machines[index].early_copies =
            Some(EarlyCopies { seen: copies.archives.clone(), ..copies });
        ImportState::Done
    }

    /// No server starts a new release from a bundle while a running member lacks the images.
    pub fn check_the_images(&mut self, server: usize, run: usize) {
        let Command { kind, file, .. } = self.runs[run].command.clone();
        let is_skipped = Skip::covers(&file.skips, CheckId::ClusterImages);
        if !matches!(kind, Kind::Apply(_)) || file.bundle.is_none() || is_skipped {
            return;
        }
        for host in file.hosts.iter().filter(|_| self.servers.contains(&server)).collect::<Vec<_>>()
        {
            let index = self.by_name[&host.name];
            let service = self.machines[index].service.as_ref();
            let lacks_them = index != server
                && self.is_healthy(index)
                && service.is_some_and(|service| service.version != file.version)
                && !self.has_imported(index, &file.version);
            self.require(
                !lacks_them,
                index,
                "a server starts a release whose images this node lacks",
            );
        }
    }
}

impl Site {
    pub fn use_a_bundle(&mut self) {
        let folder = tempfile::tempdir().unwrap();
        let mut list = String::new();
        for name in ["rke2.linux-amd64.tar.gz", ARCHIVE] {
            std::fs::write(folder.path().join(name), name).unwrap();
            list += &format!("{}  {name}\n", Sha256::of(name.as_bytes()));
        }
        std::fs::write(folder.path().join("sha256sum-amd64.txt"), list).unwrap();
        self.file.bundle = Some(folder.path().into());
        self.bundle = Some(folder);
        self.with(|world| world.import_takes = Duration::from_secs(10));
    }
}

/// The cluster runs `from`, and its file has a bundle of `to`.
fn upgrading(hosts: &str, from: &str, to: &str) -> Site {
    let mut site = Site::built(File { version: version(from), ..File::of(hosts) }, None);
    site.use_a_bundle();
    site.succeeds(&site.file.apply());
    site.file.version = version(to);
    site
}

fn with_a_patch(hosts: &str) -> Site {
    upgrading(hosts, "1.34.1", "1.34.2")
}

#[test]
fn every_node_imports_before_the_first_server_even_one_that_is_to_leave() {
    let mut site = with_a_patch("s1 w1 w2");
    site.file.host("w2").stays = false;
    assert_eq!(
        steps(&site.succeeds(&site.file.apply())),
        "import s1, import w1, import w2, change s1, change w1, leave w2"
    );
}

#[test]
fn a_stopped_server_imports_once_it_runs_and_a_stopped_agent_does_not() {
    let site = with_a_patch("s1 s2 s3 w1");
    site.stop("s3");
    site.stop("w1");
    assert_eq!(
        steps(&site.succeeds(&site.file.apply())),
        "import s1, import s2, start s3, import s3, change s1, change s2, change s3, change w1"
    );
}

#[test]
fn an_import_that_fails_or_takes_too_long_stops_the_run_before_any_restart() {
    let site = with_a_patch("s1 w1");
    let stops = |cause: &str| {
        let outcome = site.run(&site.file.apply(), None);
        assert!(outcome.error.as_ref().unwrap().message.contains(cause), "{:?}", outcome.error);
        steps(&outcome)
    };
    site.with(|world| world.import_fails_on = Some(world.by_name["w1"]));
    assert_eq!(stops("unexpected EOF"), "import s1");
    site.with(|world| {
        (world.import_fails_on, world.import_takes) = (None, Duration::from_secs(90))
    });
    assert_eq!(stops("within --timeout"), "");
    site.simulation.pass(Duration::from_secs(60));
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "import w1, change s1, change w1");
}

#[test]
fn a_running_node_that_cannot_get_the_images_is_refused_beforehand() {
    let mut site = with_a_patch("s1 w1");
    let servers = |site: &Site| Command { limit: Some("servers"), ..site.file.apply() };
    assert!(site.is_refused(&servers(&site)).ends_with("--limit leaves them out: w1"));
    site.damage("w1", Damage::FullDisk);
    assert!(site.is_refused(&site.file.apply()).ends_with("cannot work on them: w1"));
    site.mend("w1");
    site.file.skips.push("cluster.images".parse().unwrap());
    assert_eq!(steps(&site.succeeds(&servers(&site))), "import s1, change s1");

    let old = upgrading("s1 w1", "1.31.4", "1.31.5");
    assert!(old.is_refused(&old.file.apply()).ends_with("only when it starts: w1"));
    let alone = upgrading("s1", "1.31.4", "1.31.5");
    assert_eq!(steps(&alone.succeeds(&alone.file.apply())), "change s1");
}

#[test]
fn without_the_import_a_node_lacks_the_images() {
    let mut site = with_a_patch("s1 w1");
    site.file.skips.push("images.import".parse().unwrap());
    assert_eq!(steps(&site.simulation.run(&site.file.apply(), None)), "change s1, change w1");
    let violations = site.with(|world| world.violations.clone());
    assert_eq!(violations, ["w1: a server starts a release whose images this node lacks"]);
}

#[test]
fn a_machine_that_is_off_does_not_stop_the_upgrade() {
    let site = with_a_patch("s1 w1");
    site.damage("w1", Damage::PowerOff);
    assert_eq!(steps(&site.run(&site.file.apply(), None)), "import s1, change s1");
}

#[test]
fn a_rerun_finishes_an_upgrade_that_is_killed_at_any_request() {
    let whole = with_a_patch("s1 w1");
    for at in 0..whole.succeeds(&whole.file.apply()).requests {
        let site = with_a_patch("s1 w1");
        site.run(&site.file.apply(), Some((Fault::Killed, At::Request(at))));
        site.succeeds(&site.file.apply());
    }
}
