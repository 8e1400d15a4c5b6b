//! Whether this node fits the cluster that it joins, and can reach it through its proxy.

use super::Check;
use crate::config::{Config, ServerUrl};
use crate::host::{Os, Role};
use crate::net::{Probe, Proxies, Trust};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

/// The answer of `/v1-rke2/config`. Its fields are not a stable interface, so each may be missing.
#[derive(Clone)]
pub struct Cluster(Value);

impl Cluster {
    pub fn parse(body: &[u8]) -> Option<Self> {
        serde_json::from_slice(body).ok().filter(Value::is_object).map(Self)
    }

    fn text(&self, field: &str) -> Option<String> {
        let value = self.0.get(field)?;
        value
            .as_str()
            .map(str::to_owned)
            .or(value.as_bool().map(|is_on| is_on.to_string()))
            .filter(|text| !text.is_empty())
    }

    pub fn default_registry(&self) -> Option<String> {
        self.text("SystemDefaultRegistry")
    }

    /// A server disables the chart of every CNI but its own.
    pub fn cni(&self) -> Option<&'static str> {
        let disabled = self.0.get("Disables")?.as_object()?;
        let in_use = ["canal", "calico", "cilium"]
            .map(|cni| (!disabled.contains_key(&format!("rke2-{cni}"))).then_some(cni));
        let mut in_use = in_use.into_iter().flatten();
        in_use.next().filter(|_| in_use.next().is_none())
    }

    fn first_range(&self, field: &str) -> Option<String> {
        let range = self.0.get(field)?;
        let bits: u32 = BASE64_STANDARD
            .decode(range.get("Mask")?.as_str()?)
            .ok()?
            .iter()
            .map(|byte| byte.count_ones())
            .sum();
        Some(format!("{}/{bits}", range.get("IP")?.as_str()?))
    }

    pub fn checks(&self, config: &Config, role: Role) -> Vec<Check> {
        let cni = self.cni().filter(|cni| Os::HOST == Os::Windows && *cni != "calico").map(|cni| {
            Check::fail(
                "server.cni",
                format!("the cluster's CNI is {cni}, which Windows cannot use"),
                "Windows nodes need a cluster that was made with cni: calico or flannel.",
            )
        });
        let shared = [
            ("cluster-cidr", self.first_range("ClusterIPRange"), Some("10.42.0.0/16")),
            ("service-cidr", self.first_range("ServiceIPRange"), Some("10.43.0.0/16")),
            ("cluster-dns", self.text("ClusterDNS"), None),
            ("cluster-domain", self.text("ClusterDomain"), Some("cluster.local")),
            ("egress-selector-mode", self.text("EgressSelectorMode"), None),
            ("disable-cloud-controller", self.text("DisableCCM"), None),
        ];
        let differing = shared.into_iter().filter(|_| role == Role::Server).filter_map(
            |(key, theirs, default)| {
                let (theirs, ours) = (theirs?, config.split_list(key));
                // The defaults differ on IPv6.
                let agrees = ours.contains(&theirs)
                    || ours.is_empty()
                        && default.is_none_or(|default| default == theirs || theirs.contains(':'));
                (!agrees).then(|| {
                    Check::suspect(
                        "server.settings",
                        format!(
                            "the cluster's {key} is {theirs}, and every server must have the same"
                        ),
                        format!("Pass --set {key}={theirs}."),
                    )
                })
            },
        );
        cni.into_iter().chain(differing).collect()
    }
}

pub fn proxy(server: &ServerUrl, proxies: &Proxies) -> Option<Check> {
    let url = format!("{server}/ping");
    let answer = proxies
        .applies_to(&url)
        .then(|| Probe::through(proxies, Trust::Anyone, None)?.get(&url, None))?;
    let fix = format!(
        "Add {} and the nodes' addresses to NO_PROXY in the service's environment.",
        server.host()
    );
    Some(match answer {
        Ok(reply) if reply.status == 200 => Check::warn(
            "server.proxy",
            format!("the service would reach {server} through its proxy"),
            fix,
        ),
        _ => Check::suspect(
            "server.proxy",
            format!(
                "the service sends its traffic for {server} to its proxy, and it does not get \
                 through"
            ),
            fix,
        ),
    })
}
