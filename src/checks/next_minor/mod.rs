//! What in a running cluster stands in the way of a server's step to a new minor.

mod apis;
mod crds;

use super::{Check, CheckId, CheckInput, Skip, images};
use crate::host::Role;
use crate::release::Version;

/// From this minor, RKE2's plans have no ingress-nginx for the community (its docs/adrs/012).
const ENDS_INGRESS_NGINX: (u64, u64) = (1, 37);

/// One upgrade on the way to a release.
#[derive(Clone)]
pub struct Hop {
    pub from: Version,
    pub to: Version,
}

impl Hop {
    pub fn crosses_a_minor(&self) -> bool {
        self.from.minor() < self.to.minor()
    }

    /// Whether this hop is the first to have that minor.
    fn reaches(&self, minor: (u64, u64)) -> bool {
        self.from.minor() < minor && minor <= self.to.minor()
    }
}

/// The API is not asked for a check that is skipped.
pub fn checks(input: &CheckInput<'_>, hop: &Hop, skips: &[Skip]) -> Vec<Check> {
    let CheckInput { root, node, .. } = input;
    if node.role != Role::Server || !hop.crosses_a_minor() || !node.cluster.exists() {
        return Vec::new();
    }
    let mut checks = Vec::from_iter(unnamed_ingress(input, hop));
    if root.is_live() && !Skip::covers(skips, CheckId::VersionApis) {
        checks.extend(apis::still_called(input, hop));
    }
    if root.is_live() && !Skip::covers(skips, CheckId::VersionCrds) {
        checks.extend(crds::taken_over(input, hop));
    }
    checks
}

/// `config.release` refuses an ingress-nginx that the config names.
fn unnamed_ingress(input: &CheckInput<'_>, hop: &Hop) -> Option<Check> {
    let config = input.config;
    let has_it = config.split_list("ingress-controller").is_empty()
        && images::keeps_ingress_nginx(input)
        && !config.split_list("disable").iter().any(|name| name == "rke2-ingress-nginx");
    (has_it && hop.reaches(ENDS_INGRESS_NGINX)).then(|| {
        Check::warn(
            CheckId::ConfigRelease,
            format!(
                "the config names no ingress-controller, so the cluster has kept ingress-nginx, \
                 which {} supports only beside traefik",
                hop.to
            ),
            "Move to Traefik first, as RKE2's guide to the ingress migration describes.",
        )
    })
}
