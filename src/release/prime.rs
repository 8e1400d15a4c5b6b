//! The key `prime`, with which RKE2 takes its images from SUSE's registry.

use super::Version;

pub const REGISTRY: &str = "registry.rancher.com";

/// Each is a minor of v1, with the first patch and revision that know the key.
const FIRST: [(u64, u64, u32); 4] = [(32, 13, 2), (33, 10, 1), (34, 6, 1), (35, 3, 1)];

pub fn is_known_to(version: &Version) -> bool {
    let kubernetes = version.kubernetes;
    match FIRST.into_iter().find(|&(minor, ..)| minor == kubernetes.minor) {
        Some((_, patch, revision)) => {
            *version >= super::Patch { patch, ..kubernetes }.revision(revision)
        }
        None => FIRST.iter().all(|&(minor, ..)| kubernetes.minor > minor),
    }
}
