//! Whether this node fits the cluster that it joins, and can reach it through its proxy.

use crate::checks::{Check, CheckId};
use crate::config::{Config, ServerUrl};
use crate::error::Remedy;
use crate::host::{Os, Role};
use crate::net::{Probe, Proxies, Trust};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::net::Ipv4Addr;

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

    pub fn is_told_by_an_etcd_only_server(&self) -> bool {
        self.0.get("DisableAPIServer") == Some(&Value::Bool(true))
    }

    pub fn has_kube_proxy(&self) -> Option<bool> {
        Some(!self.0.get("DisableKubeProxy")?.as_bool()?)
    }

    /// A server disables the chart of every CNI but its own.
    pub fn cni(&self) -> Option<&'static str> {
        let disabled = self.0.get("Disables")?.as_object()?;
        let in_use = ["canal", "calico", "cilium"]
            .map(|cni| (!disabled.contains_key(&format!("rke2-{cni}"))).then_some(cni));
        let mut in_use = in_use.into_iter().flatten();
        match (in_use.next(), in_use.next()) {
            (only, None) => only,
            (_, Some(_)) => None,
        }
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

    /// Each key that servers must agree on, with the cluster's value and RKE2's default.
    fn shared_settings(&self) -> [(&'static str, Option<String>, Option<&'static str>); 10] {
        let has_servicelb =
            self.0.get("DisableServiceLB").and_then(Value::as_bool).map(|is_off| !is_off);
        [
            ("cluster-cidr", self.first_range("ClusterIPRange"), Some("10.42.0.0/16")),
            ("service-cidr", self.first_range("ServiceIPRange"), Some("10.43.0.0/16")),
            // Its default follows from service-cidr.
            ("cluster-dns", self.text("ClusterDNS"), None),
            ("cluster-domain", self.text("ClusterDomain"), Some("cluster.local")),
            ("egress-selector-mode", self.text("EgressSelectorMode"), Some("agent")),
            ("disable-cloud-controller", self.text("DisableCCM"), Some("false")),
            ("embedded-registry", self.text("EmbeddedRegistry"), Some("false")),
            ("supervisor-metrics", self.text("SupervisorMetrics"), Some("false")),
            ("secrets-encryption-provider", self.text("EncryptProvider"), Some("aescbc")),
            ("enable-servicelb", has_servicelb.map(|is_on| is_on.to_string()), Some("false")),
        ]
    }

    pub fn has_embedded_registry(&self) -> bool {
        self.text("EmbeddedRegistry").is_some_and(|is_on| is_on == "true")
    }

    pub fn disables(&self, chart: &str) -> bool {
        self.0.get("Disables").is_some_and(|charts| charts.get(chart).is_some())
    }

    pub fn checks(&self, config: &Config, role: Role) -> Vec<Check> {
        let cni = self
            .cni()
            .filter(|cni| Os::HOST == Os::Windows && *cni != "calico")
            .map(unfit_for_windows);
        let differing = self.shared_settings().into_iter().filter_map(|(key, theirs, default)| {
            if role != Role::Server {
                return None;
            }
            let theirs = theirs?;
            differs(config, key, &theirs, default).then(|| {
                Check::fail(
                    CheckId::ServerSettings,
                    format!("the cluster's {key} is {theirs}, and every server must have the same"),
                    Remedy::set_on_servers(key, &theirs)
                        .worded(format!("Add `--set {key}={theirs}` to this command.")),
                )
            })
        });
        let other_cni = self.other_cni(config).filter(|_| role == Role::Server);
        cni.into_iter().chain(differing).chain(other_cni).collect()
    }

    /// RKE2 does not compare this. The server would install its own CNI, and remove the cluster's.
    fn other_cni(&self, config: &Config) -> Option<Check> {
        let own = config.split_list("cni").pop().unwrap_or("canal".into());
        let chart = format!("rke2-{own}");
        let installs_it = !config.split_list("disable").contains(&chart);
        let removes_theirs = self.cni().is_some_and(|theirs| theirs != own);
        if !(removes_theirs || (installs_it && self.disables(&chart))) {
            return None;
        }
        let fix = match self.cni() {
            Some(theirs) => Remedy::set_on_servers("cni", theirs)
                .worded(format!("Add `--cni {theirs}` to this command.")),
            None => "Give this server the `cni` and `disable` that the other servers have.".into(),
        };
        Some(Check::fail(
            CheckId::ServerSettings,
            format!("this server's cni is {own}, which the cluster does not use"),
            fix,
        ))
    }
}

pub fn unfit_for_windows(cni: &str) -> Check {
    Check::fail(
        CheckId::ServerCni,
        format!("the cluster's CNI is {cni}, which Windows cannot use"),
        "Windows nodes need a cluster that was made with cni: calico or flannel.",
    )
}

/// True only where it is certain.
fn differs(config: &Config, key: &str, theirs: &str, default: Option<&str>) -> bool {
    let ours = config.split_list(key);
    if matches!(theirs, "true" | "false") {
        // Some cloud providers turn RKE2's own controller off.
        let may_be_implied = key == "disable-cloud-controller"
            && ours.is_empty()
            && config.text("cloud-provider-name").is_some();
        return !may_be_implied && config.is_on(key).to_string() != theirs;
    }
    if ours.is_empty() {
        // The defaults differ on IPv6.
        return default.is_some_and(|default| default != theirs && !theirs.contains(':'));
    }
    // An IPv6 address has many spellings, and a range may be written with any of its addresses.
    !theirs.contains(':') && !ours.iter().any(|item| item == theirs || is_one_range(item, theirs))
}

fn is_one_range(ours: &str, theirs: &str) -> bool {
    let network = |range: &str| {
        let (address, bits) = range.split_once('/')?;
        let bits: u32 = bits.parse().ok()?;
        let address = address.parse::<Ipv4Addr>().ok()?.to_bits();
        Some((address.checked_shr(32_u32.checked_sub(bits)?), bits))
    };
    network(ours).is_some() && network(ours) == network(theirs)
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
            CheckId::ServerProxy,
            format!("the service would reach {server} through its proxy"),
            fix,
        ),
        _ => Check::suspect(
            CheckId::ServerProxy,
            format!(
                "the service sends its traffic for {server} to its proxy, and it does not get \
                 through"
            ),
            fix,
        ),
    })
}
