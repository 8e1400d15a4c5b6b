//! What a service's variables mean for its requests.

use crate::config::Variable;
use crate::host::{Root, system};
use crate::net::{Proxies, SystemStore};

/// A service's own variables come first, and then those that its manager gives to every service.
pub fn value(root: &Root, own: &[Variable], name: &str) -> Option<String> {
    match Variable::find(own, name) {
        Some(variable) => Some(variable.value.clone()),
        None if root.is_live() => system::variable_of_all_services(name),
        None => None,
    }
}

pub fn proxies(root: &Root, variables: &[Variable]) -> Proxies {
    Proxies::from(|name| value(root, variables, name)).by_gos_rules()
}

/// An image has no running system to ask, so the machine that builds it stands in.
pub fn system_store(root: &Root, variables: &[Variable]) -> SystemStore {
    if !root.is_live() {
        return SystemStore::of_this_process();
    }
    SystemStore::of_a_service(|name| value(root, variables, name))
}
