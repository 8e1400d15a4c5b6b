//! Which etcd a release of RKE2 brings, as far as upgrades depend on it.

use super::Version;
use super::version::Patch;

const fn v1(minor: u64, patch: u64) -> Patch {
    Patch { major: 1, minor, patch }
}

/// etcd 3.6 arrived in a patch release.
const FIRST_WITH_3_6: Patch = v1(33, 11);

fn has_3_6(version: &Version) -> bool {
    version.kubernetes >= FIRST_WITH_3_6
}

/// Whether the two differ in their Kubernetes or their etcd minor. Once the later one has started
/// on a server, the earlier one may not be able to read the data.
pub fn crosses_a_minor(from: &Version, to: &Version) -> bool {
    from.minor() != to.minor() || has_3_6(from) != has_3_6(to)
}

/// The first release with etcd 3.5.26 on the way, if the step to 3.6 needs it first.
pub fn stop_before(from: &Version, to: &Version) -> Option<Version> {
    let stop = if from.kubernetes < v1(33, 0) { v1(32, 11) } else { v1(33, 7) }.revision(2);
    (has_3_6(to) && *from < stop).then_some(stop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_to_3_6_leads_through_3_5_26() {
        for (from, to, stop, crosses) in [
            ("v1.33.7+rke2r1", "v1.33.11+rke2r1", Some("v1.33.7+rke2r2"), true),
            ("v1.33.7+rke2r2", "v1.33.11+rke2r1", None, true),
            ("v1.33.1+rke2r1", "v1.33.10+rke2r3", None, false),
            ("v1.33.1+rke2r1", "v1.34.1+rke2r1", Some("v1.33.7+rke2r2"), true),
            ("v1.32.11+rke2r1", "v1.33.12+rke2r1", Some("v1.32.11+rke2r2"), true),
            ("v1.32.11+rke2r2", "v1.33.12+rke2r1", None, true),
            ("v1.33.11+rke2r1", "v1.33.13+rke2r2", None, false),
        ] {
            let from = from.parse().unwrap();
            let to = to.parse().unwrap();
            assert_eq!(stop_before(&from, &to).map(|stop| stop.to_string()).as_deref(), stop);
            assert_eq!([crosses_a_minor(&from, &to), crosses_a_minor(&to, &from)], [crosses; 2]);
        }
    }
}
