//! Without kube-proxy, something else must route Services, and must reach the API without one.

use super::{Settings, Values};
use crate::checks::{Check, CheckId};
use crate::error::{Fix, Remedy};
use crate::kube::text;
use serde_json::Value;

const KEY: &str = "disable-kube-proxy";
/// All but the first are from before Cilium 1.14.
const REPLACING: [&str; 4] = ["true", "strict", "probe", "partial"];
/// A DaemonSet with one of these in its name routes Services.
const OTHER_PROXIES: [&str; 4] = ["kube-proxy", "kube-router", "kubeproxy", "antrea"];

pub fn check(settings: &Settings<'_>) -> Option<Check> {
    if !settings.input.config.is_on(KEY) {
        return None;
    }
    let cni = settings.cni()?;
    let values = settings.values_of(&format!("rke2-{cni}"))?;
    let (problem, fix) = match cni.as_str() {
        "cilium" => of_cilium(&values)?,
        "calico" => of_calico(&values)?,
        _ => {
            (format!("{cni} does not replace kube-proxy"), "Run a replacement of your own,".into())
        }
    };
    let has_another = has_another_proxy(settings, &cni);
    if has_another == Some(true) {
        return None;
    }
    let message = format!(
        "{}{KEY} is set, and {problem}. No Service's address then works, not even the API's",
        settings.at(KEY)
    );
    let unset = Remedy::UnsetKeys(vec![KEY.into()]).worded(format!("or remove {KEY}."));
    let fault = Check::fail(CheckId::ConfigKubeProxy, message, Fix::from(fix).and(unset));
    // Beside the other CNIs, a new cluster may be about to get a kube-proxy of the user's. Calico
    // may also have its settings from objects that the user has made.
    let is_certain = cni == "cilium" || has_another == Some(false) && cni != "calico";
    Some(if is_certain { settings.weigh(fault, KEY, &values) } else { fault.into_a_remark() })
}

/// The problem, and the first half of the fix.
fn of_cilium(values: &Values) -> Option<(String, String)> {
    let replaces = REPLACING.contains(&values.text("kubeProxyReplacement").as_str());
    let knows_the_api = ["k8sServiceHost", "k8sServiceHostRef.name", "k8s.apiServerURLs"]
        .iter()
        .any(|key| !values.text(key).is_empty())
        || values.text("extraEnv").contains("KUBERNETES_SERVICE_HOST");
    let place = values.place_of("kubeProxyReplacement");
    let problem = match (replaces, knows_the_api) {
        (true, true) => return None,
        (true, false) => format!("Cilium has no k8sServiceHost in {place}"),
        (false, _) => format!("Cilium has no `kubeProxyReplacement: true` in {place}"),
    };
    let fix = "In a HelmChartConfig named rke2-cilium, set `kubeProxyReplacement: true`, \
               `k8sServiceHost: localhost` and `k8sServicePort: 6443`,";
    Some((problem, fix.into()))
}

fn of_calico(values: &Values) -> Option<(String, String)> {
    const DATAPLANE: &str = "installation.calicoNetwork.linuxDataplane";
    const API: &str = "kubernetesServiceEndpoint.host";
    let place = values.place_of(DATAPLANE);
    let problem = match (values.text(DATAPLANE) == "BPF", !values.text(API).is_empty()) {
        (true, true) => return None,
        (true, false) => format!("Calico has no {API} in {place}"),
        (false, _) => format!("Calico has no `linuxDataplane: BPF` in {place}"),
    };
    let fix = format!(
        "In a HelmChartConfig named rke2-calico, set {DATAPLANE} to BPF, and {API} to a server's \
         address,"
    );
    Some((problem, fix))
}

/// `None` if the cluster cannot be asked.
fn has_another_proxy(settings: &Settings<'_>, cni: &str) -> Option<bool> {
    let api = &settings.cluster.as_ref()?.api;
    for daemons in api.list::<Value>("/apis/apps/v1/daemonsets", "").only_metadata() {
        let daemons = daemons.ok()?;
        let name = text(&daemons, "/metadata/name");
        if OTHER_PROXIES.iter().any(|part| name.contains(part)) || name == "cilium" && cni != name {
            return Some(true);
        }
    }
    Some(false)
}
