//! The upgrades that lead to a release, each with what stands in its way.

use super::{Check, CheckId, Skip, Verdict};
use crate::error::{Code, Error, Result};
use crate::release::Version;
use crate::text::list;
use serde::Serialize;

/// A fault of these kinds stands in the way of every later hop too, and is listed only once.
const LASTING: [CheckId; 3] =
    [CheckId::ConfigRelease, CheckId::ConfigPrograms, CheckId::HostCgroups];

#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Route {
    hops: Vec<ListedHop>,
}

#[derive(Serialize)]
struct ListedHop {
    version: Version,
    obstacles: Vec<Obstacle>,
}

#[derive(Serialize)]
struct Obstacle {
    #[serde(flatten)]
    check: Check,
    /// The hosts that have found it. One of the whole cluster's may have none.
    hosts: Vec<String>,
}

impl Route {
    pub fn add_a_hop(&mut self, version: &Version) {
        self.hops.push(ListedHop { version: version.clone(), obstacles: Vec::new() });
    }

    /// Adds the warnings and failures to the last hop.
    pub fn note(&mut self, host: Option<&str>, checks: Vec<Check>, skips: &[Skip]) {
        let Some((hop, earlier)) = self.hops.split_last_mut() else { return };
        for check in checks {
            let is_a_fault = matches!(check.verdict, Verdict::Warn | Verdict::Fail);
            let is_repeated = |before: &ListedHop| before.has_had(&check, host, &hop.version);
            if !is_a_fault || check.is_skipped_by(skips) || earlier.iter().any(is_repeated) {
                continue;
            }
            let is_the_same = |known: &&mut Obstacle| {
                (known.check.verdict, &known.check.message) == (check.verdict, &check.message)
            };
            match hop.obstacles.iter_mut().find(is_the_same) {
                Some(known) if known.is_on(host) => {}
                Some(known) => known.hosts.extend(host.map(str::to_owned)),
                None => {
                    let hosts = Vec::from_iter(host.map(str::to_owned));
                    hop.obstacles.push(Obstacle { check, hosts });
                }
            }
        }
        hop.obstacles.sort_by_key(|obstacle| obstacle.check.rank());
    }

    pub fn is_empty(&self) -> bool {
        self.hops.is_empty()
    }

    pub fn checks(&self) -> impl Iterator<Item = Check> {
        self.hops.iter().flat_map(|hop| &hop.obstacles).map(|obstacle| obstacle.check.clone())
    }

    /// A numbered list. `heading` gives the first line of each hop.
    pub fn text(&self, heading: impl Fn(&Version) -> String) -> String {
        let mut lines = Vec::new();
        for (number, hop) in (1..).zip(&self.hops) {
            lines.push(format!("  {number}. {}", heading(&hop.version)));
            for Obstacle { check, hosts } in &hop.obstacles {
                let Check { verdict, id, message, .. } = check;
                let on =
                    if hosts.is_empty() { String::new() } else { format!(" ({})", list(hosts)) };
                lines.push(format!("     {verdict} {id}{on}: {}", indented(message)));
                let fix = check.fix.iter().map(|fix| indented(&fix.to_string()));
                lines.extend(fix.map(|fix| format!("          {fix}")));
            }
        }
        lines.join("\n")
    }

    /// Fails if any hop would be refused.
    pub fn verdict(&self) -> Result<()> {
        let is_a_failure = |obstacle: &Obstacle| obstacle.check.verdict == Verdict::Fail;
        let blocked = self.hops.iter().filter(|hop| hop.obstacles.iter().any(is_a_failure));
        let blocked = list(blocked.map(|hop| &hop.version));
        if blocked.is_empty() {
            return Ok(());
        }
        Err(Error::new(
            Code::CheckFailed,
            format!("something stands in the way of the upgrade to {blocked}"),
            "Each failed check has its fix. To leave one out, name its id with --skip-check.",
        ))
    }
}

fn indented(text: &str) -> String {
    text.replace('\n', "\n          ")
}

impl ListedHop {
    /// Whether it lists the same fault, which a later hop words with its own `version`.
    fn has_had(&self, check: &Check, host: Option<&str>, version: &Version) -> bool {
        let message = check.message.replace(&version.to_string(), &self.version.to_string());
        let is_it = |known: &Obstacle| known.check.message == message && known.is_on(host);
        LASTING.contains(&check.id) && self.obstacles.iter().any(is_it)
    }
}

impl Obstacle {
    fn is_on(&self, host: Option<&str>) -> bool {
        host.is_none_or(|host| self.hosts.iter().any(|own| own == host))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_is_listed_once_for_all_its_hosts_and_under_the_first_hop_that_it_blocks() {
        let mut route = Route::default();
        for version in ["v1.34.3+rke2r1", "v1.35.0+rke2r1"] {
            route.add_a_hop(&version.parse().unwrap());
            let checks = vec![
                Check::pass(CheckId::VersionApis, "none is called"),
                Check::warn(CheckId::ImagesPull, format!("{version} has no list"), "Add it."),
                Check::fail(CheckId::ConfigRelease, format!("{version} lacks a flag"), "Drop it."),
                Check::fail(CheckId::HostCgroups, "it is skipped", "Skip it."),
            ];
            for host in ["a", "b"] {
                route.note(Some(host), checks.clone(), &[Skip::Check(CheckId::HostCgroups)]);
            }
        }
        let wanted = "  1. v1.34.3+rke2r1
     FAIL config.release (a, b): v1.34.3+rke2r1 lacks a flag
          Drop it.
     WARN images.pull (a, b): v1.34.3+rke2r1 has no list
          Add it.
  2. v1.35.0+rke2r1
     WARN images.pull (a, b): v1.35.0+rke2r1 has no list
          Add it.";
        assert_eq!(route.text(Version::to_string), wanted);
        assert!(route.verdict().unwrap_err().message.ends_with("upgrade to v1.34.3+rke2r1"));
    }
}
