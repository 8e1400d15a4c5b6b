//! The firewall rules and the Host Network Service objects that RKE2 leaves.

use super::wide;
use crate::host::command;
use serde_json::Value;

use std::time::Duration;
use std::{fmt, io, ptr};
use windows_registry::LOCAL_MACHINE;
use windows_sys::Win32::System::Com::CoTaskMemFree;
use windows_sys::Win32::System::LibraryLoader::{
    GetProcAddress, LOAD_LIBRARY_SEARCH_SYSTEM32, LoadLibraryExW,
};

const FIREWALL_RULES: &str =
    r"SYSTEM\CurrentControlSet\Services\SharedAccess\Parameters\FirewallPolicy\FirewallRules";
/// Not `nat`, which is Docker's too.
const NETWORKS: [&str; 4] = ["Calico", "vxlan0", "External", "flannel.4096"];

pub enum NetworkItem {
    FirewallRule(String),
    Hns { kind: &'static str, id: String, name: String },
}

/// Each error is something that could not be looked at.
pub fn network_items() -> Vec<io::Result<NetworkItem>> {
    let mut items: Vec<_> =
        firewall_rules().into_iter().map(|name| Ok(NetworkItem::FirewallRule(name))).collect();
    match hns_items() {
        Ok(found) => items.extend(found.into_iter().map(Ok)),
        // Without the Containers feature there is no such service, and nothing of RKE2's in it.
        Err(cause) if cause.kind() == io::ErrorKind::Unsupported => {}
        Err(cause) => items.push(Err(io::Error::other(format!("the HNS networks: {cause}")))),
    }
    items
}

/// Display names. Each value is named by the rule's id and reads `v2.30|Action=Allow|Name=...|`.
fn firewall_rules() -> Vec<String> {
    let Ok(key) = LOCAL_MACHINE.open(FIREWALL_RULES) else { return Vec::new() };
    let is_ours =
        |name: &str| name.to_lowercase().starts_with("rke2") || name == "OverlayTraffic4789UDP";
    let mut names: Vec<String> = (key.values().into_iter().flatten())
        .filter_map(|(id, value)| {
            let rule = String::try_from(value).ok()?;
            let name = rule.split('|').find_map(|field| field.strip_prefix("Name="))?;
            // To netsh, "all" means every rule.
            ((is_ours(&id) || is_ours(name)) && !name.eq_ignore_ascii_case("all"))
                .then(|| name.to_owned())
        })
        .collect();
    names.sort();
    names.dedup();
    names
}

/// RKE2's networks and what hangs on them, dependants first.
fn hns_items() -> io::Result<Vec<NetworkItem>> {
    let text = |object: &Value, key: &str| {
        object.get(key).and_then(Value::as_str).unwrap_or_default().to_owned()
    };
    let matching =
        |kind: &'static str, is_ours: &dyn Fn(&Value) -> bool| -> io::Result<Vec<NetworkItem>> {
            let all = hns("GET", &format!("/{kind}/"))?;
            let ours = all.as_array().into_iter().flatten().filter(|object| is_ours(object));
            Ok(ours
                .map(|object| NetworkItem::Hns {
                    kind,
                    id: text(object, "ID"),
                    name: text(object, "Name"),
                })
                .collect())
        };
    let mentions = |object: &Value, key: &str, items: &[NetworkItem]| {
        let field = object.get(key).map(Value::to_string).unwrap_or_default().to_lowercase();
        items.iter().any(|item| match item {
            NetworkItem::Hns { id, .. } => !id.is_empty() && field.contains(&id.to_lowercase()),
            NetworkItem::FirewallRule(_) => false,
        })
    };
    // A Hyper-V switch is often called External too, but is of another type.
    let networks = matching("networks", &|network| {
        NETWORKS.contains(&text(network, "Name").as_str())
            && matches!(text(network, "Type").to_lowercase().as_str(), "overlay" | "l2bridge")
    })?;
    let endpoints =
        matching("endpoints", &|endpoint| mentions(endpoint, "VirtualNetwork", &networks))?;
    let policies = matching("policylists", &|policy| mentions(policy, "References", &endpoints))?;
    let namespaces =
        matching("namespaces", &|namespace| mentions(namespace, "ResourceList", &endpoints))?;
    Ok([policies, endpoints, namespaces, networks].into_iter().flatten().collect())
}

fn hns(method: &str, path: &str) -> io::Result<Value> {
    type HnsCall =
        unsafe extern "system" fn(*const u16, *const u16, *const u16, *mut *mut u16) -> i32;
    let library = wide("vmcompute.dll");
    let method = wide(method);
    let path = wide(path);
    let request = wide("");
    let mut response = ptr::null_mut();
    // SAFETY: the library comes from System32 alone and stays loaded. HNSCall has this signature,
    // takes NUL-terminated strings, and returns one that is ours to free.
    let (result, response) = unsafe {
        let library =
            LoadLibraryExW(library.as_ptr(), ptr::null_mut(), LOAD_LIBRARY_SEARCH_SYSTEM32);
        let call = (!library.is_null())
            .then(|| GetProcAddress(library, c"HNSCall".as_ptr().cast()))
            .flatten();
        let call = std::mem::transmute::<unsafe extern "system" fn() -> isize, HnsCall>(
            call.ok_or(io::ErrorKind::Unsupported)?,
        );
        let result = call(method.as_ptr(), path.as_ptr(), request.as_ptr(), &mut response);
        let text = super::narrow(response);
        CoTaskMemFree(response.cast());
        (result, text)
    };
    if result < 0 {
        return Err(io::Error::from_raw_os_error(result));
    }
    let response: Value = serde_json::from_str(&response)?;
    match response.get("Success").and_then(Value::as_bool) {
        Some(true) => Ok(response.get("Output").cloned().unwrap_or_default()),
        _ => Err(io::Error::other(
            response.get("Error").and_then(Value::as_str).unwrap_or("HNS refused").to_owned(),
        )),
    }
}

impl NetworkItem {
    pub fn remove(&self) -> io::Result<()> {
        match self {
            Self::Hns { kind, id, .. } => hns("DELETE", &format!("/{kind}/{id}")).map(drop),
            Self::FirewallRule(name) => {
                let mut netsh = super::machine::system_program("netsh.exe");
                netsh.args(["advfirewall", "firewall", "delete", "rule", &format!("name={name}")]);
                command::output(&mut netsh, Duration::from_secs(60)).map(drop)
            }
        }
    }
}

impl fmt::Display for NetworkItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FirewallRule(name) => write!(f, "the firewall rule {name}"),
            Self::Hns { kind, id, name } if name.is_empty() => write!(f, "{id} from HNS {kind}"),
            Self::Hns { kind, name, .. } => write!(f, "{name} from HNS {kind}"),
        }
    }
}
