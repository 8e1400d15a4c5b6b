//! Values that RKE2's flag for their key cannot parse, on which it exits before anything else.

use crate::checks::{Check, CheckId};
use crate::config::keys;
use crate::config::{Config, Variable};
use crate::host::Role;

/// Each with the key that it is about.
pub fn faults(config: &Config, role: Role) -> Vec<(String, Check)> {
    let mut found = Vec::new();
    for name in keys::names() {
        let Some(key) = keys::lookup(&name).filter(|key| key.is_read_by(role)) else { continue };
        let fault = |place: &str, subject: &str, value: &str| {
            let demand = key.kind.demand_on(value)?;
            let message = format!("{place}: {subject} must be {demand}");
            Some(Check::fail(CheckId::ConfigType, message, "Correct it."))
        };
        let of_flags = config.flags_for(&name).into_iter().find_map(|flags| {
            flags.values.iter().find_map(|value| fault(&flags.place, &name, value))
        });
        // RKE2 parses a variable even where a flag overrides it.
        let of_variables = keys::variables(&name).iter().find_map(|variable| {
            let set = Variable::find(config.variables(), variable)?;
            fault(&set.source, variable, &set.value).filter(|_| !set.value.is_empty())
        });
        found.extend(of_flags.or(of_variables).map(|check| (name.clone(), check)));
    }
    found
}
