//! The checks of `cluster doctor` that compare the hosts' facts.

use super::host::Host;
use super::protocol::facts::{Facts, milliseconds};
use super::rules::{self, grouped, names};
use super::view::{Seen, View};
use crate::checks::{Check, CheckId};
use crate::error::Result;
use std::collections::BTreeMap;
use std::time::SystemTime;

/// etcd complains from here on, in milliseconds.
const MOST_DRIFT: i64 = 1000;

/// The least and the most by which a host's clock may be ahead of the operator's, in milliseconds.
#[derive(Clone, Copy)]
pub struct Offset {
    least: i64,
    most: i64,
}

/// A probe, with the time that it took as the margin of error.
pub fn timed_probe(host: &Host<'_>) -> Result<(Facts, Offset)> {
    let now = || milliseconds(SystemTime::now()) as i64;
    let before = now();
    let facts = host.probe()?;
    let clock = facts.clock as i64;
    Ok((facts, Offset { least: clock.saturating_sub(now()), most: clock.saturating_sub(before) }))
}

pub fn checks(view: &View<'_>, offsets: &[(&str, Offset)]) -> Vec<Check> {
    let mut checks = rules::identity(view);
    checks.extend(rules::unfinished_restore(view).or_else(|| rules::split(view)));
    checks.extend(rules::duplicates(view));
    checks.extend(clocks(offsets));
    checks.extend(machine_ids(view));
    checks.extend(settings(view));
    checks.extend(versions(view));
    checks.extend(rules::even_number(view));
    checks
}

fn clocks(offsets: &[(&str, Offset)]) -> Option<Check> {
    let (ahead, early) = offsets.iter().max_by_key(|(_, offset)| offset.least)?;
    let (behind, late) = offsets.iter().min_by_key(|(_, offset)| offset.most)?;
    let drift = early.least.saturating_sub(late.most);
    (drift > MOST_DRIFT).then(|| {
        Check::fail(
            CheckId::ClusterClock,
            format!("the clock of {ahead} is at least {}s ahead of that of {behind}", drift / 1000),
            "Have all hosts follow one time server, as with chrony.",
        )
    })
}

fn machine_ids(view: &View<'_>) -> Vec<Check> {
    let by_id = grouped(&view.hosts, |host| host.facts.as_ref()?.machine_id.clone());
    let check = |clones| {
        Check::warn(
            CheckId::ClusterMachineId,
            format!(
                "these hosts have one /etc/machine-id, and so may get the same MAC and DHCP addresses: {}",
                names(clones)
            ),
            "On each clone, delete that file, run `systemd-machine-id-setup`, and reboot.",
        )
    };
    by_id.into_values().filter(|hosts| hosts.len() > 1).map(check).collect()
}

fn sides<'a>(groups: BTreeMap<String, Vec<&'a Seen<'a>>>) -> Option<String> {
    let side = |(value, hosts): (String, _)| {
        format!("{} on {}", if value.is_empty() { "unset" } else { &value }, names(hosts))
    };
    (groups.len() > 1).then(|| groups.into_iter().map(side).collect::<Vec<_>>().join("; "))
}

fn settings(view: &View<'_>) -> Vec<Check> {
    let first = view.member_servers().find_map(Seen::membership);
    let differing = first.iter().flat_map(|first| first.shared_settings.keys()).filter_map(|key| {
        let values = grouped(view.servers(), |server| {
            server.membership()?.shared_settings.get(key).cloned()
        });
        Some(Check::warn(
            CheckId::ClusterSettings,
            format!("the servers differ in {key}: {}", sides(values)?),
            format!(
                "Set it once for all servers in the file, and run {}.",
                view.file.command("apply")
            ),
        ))
    });
    differing.collect()
}

fn versions(view: &View<'_>) -> Option<Check> {
    let releases =
        grouped(&view.hosts, |host| Some(host.facts.as_ref()?.version.as_ref()?.to_string()));
    Some(Check::warn(
        CheckId::ClusterSettings,
        format!("the hosts differ in their release: {}", sides(releases)?),
        format!("Run {}.", view.file.command("apply")),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clocks_differ_only_beyond_the_margins_of_error() {
        let of = |least, most| Offset { least, most };
        assert!(clocks(&[("a", of(-3000, 10)), ("b", of(0, 3000))]).is_none());
        assert!(clocks(&[("a", of(90_000, 90_100)), ("b", of(90_500, 90_600))]).is_none());
        let found = clocks(&[("a", of(-20, 10)), ("b", of(0, 5)), ("c", of(7200, 7300))]).unwrap();
        assert_eq!(found.message, "the clock of c is at least 7s ahead of that of b");
    }
}
