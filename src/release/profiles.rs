//! The values of `profile` that each release accepts, from `validateProfile` at RKE2's tags.

use super::Version;

pub const ALL: [&str; 5] = ["cis", "etcd", "cis-1.23", "cis-1.6", "cis-1.5"];

/// Each is a minor of v1 and the first of its patches with the change. Later minors all have it.
const FIRST_WITH_CIS: [(u64, u64); 4] = [(25, 15), (26, 10), (27, 7), (28, 2)];
/// These dropped `cis-1.23` at the same time.
const FIRST_WITH_ETCD: [(u64, u64); 4] = [(30, 14), (31, 10), (32, 6), (33, 2)];

/// The one to recommend comes first.
pub fn of(version: &Version) -> &'static [&'static str] {
    let minor = version.kubernetes.minor;
    let patch = version.kubernetes.patch;
    let has = |firsts: &[(u64, u64)]| {
        firsts.iter().any(|&(its_minor, first)| minor == its_minor && patch >= first)
            || firsts.iter().all(|&(its_minor, _)| minor > its_minor)
    };
    if has(&FIRST_WITH_ETCD) {
        &["cis", "etcd"]
    } else if has(&FIRST_WITH_CIS) {
        &["cis", "cis-1.23"]
    } else if minor >= 25 {
        &["cis-1.23"]
    } else {
        &["cis-1.6", "cis-1.5"]
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_names_changed_in_patch_releases() {
        for (version, names) in [
            ("1.24.17", "cis-1.6 cis-1.5"),
            ("1.26.9", "cis-1.23"),
            ("1.26.10", "cis cis-1.23"),
            ("1.29.15", "cis cis-1.23"),
            ("1.32.5", "cis cis-1.23"),
            ("1.32.6", "cis etcd"),
            ("1.33.1", "cis cis-1.23"),
            ("1.34.1", "cis etcd"),
        ] {
            assert_eq!(super::of(&format!("{version}+rke2r1").parse().unwrap()).join(" "), names);
        }
    }
}
