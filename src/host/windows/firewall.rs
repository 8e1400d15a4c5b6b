//! Windows Firewall. Rules are read from the registry, which is quick. They are changed through
//! PowerShell, because neither netsh nor the COM interface knows a rule by its id.

use super::machine::system_program;
use crate::host::command;
use crate::text::powershell_word;
use std::io;
use std::time::Duration;
use windows_registry::LOCAL_MACHINE;

const LOCAL: &str = r"SYSTEM\CurrentControlSet\Services\SharedAccess\Parameters\FirewallPolicy";
const GROUP_POLICY: &str = r"SOFTWARE\Policies\Microsoft\WindowsFirewall";

/// In any profile, since the profile of a network can change.
pub fn firewall_is_on() -> bool {
    let setting = |store: &str, profile: &str| {
        LOCAL_MACHINE.open(format!(r"{store}\{profile}Profile"))?.get_u32("EnableFirewall")
    };
    // The two stores have different names for the private profile.
    let profiles = [("Domain", "Domain"), ("Private", "Standard"), ("Public", "Public")];
    profiles.into_iter().any(|(in_the_policy, local)| {
        setting(GROUP_POLICY, in_the_policy).or_else(|_| setting(LOCAL, local)) == Ok(1)
    })
}

/// The text of each rule, which reads `v2.30|Action=Allow|Dir=In|...|`.
pub fn firewall_rules() -> Vec<String> {
    [LOCAL, GROUP_POLICY].into_iter().flat_map(rules_in).map(|(_, text)| text).collect()
}

/// The id and the text of each rule that can be removed.
pub(super) fn local_rules() -> Vec<(String, String)> {
    rules_in(LOCAL)
}

fn rules_in(store: &str) -> Vec<(String, String)> {
    let Ok(key) = LOCAL_MACHINE.open(format!(r"{store}\FirewallRules")) else { return Vec::new() };
    let values = key.values().into_iter().flatten();
    values.filter_map(|(id, value)| Some((id, String::try_from(value).ok()?))).collect()
}

/// Admits inbound traffic, in place of any rule with this id.
pub fn set_firewall_rule(id: &str, protocol: &str, ports: &str, limit: Duration) -> io::Result<()> {
    if local_rules().iter().any(|(present, _)| present == id) {
        remove_rule(id, limit)?;
    }
    let [id, protocol, ports] = [id, protocol, ports].map(powershell_word);
    let script = format!(
        "New-NetFirewallRule -Name {id} -DisplayName {id} -Direction Inbound -Action Allow \
         -Protocol {protocol} -LocalPort {ports}"
    );
    powershell(&script, limit)
}

pub(super) fn remove_rule(id: &str, limit: Duration) -> io::Result<()> {
    // The name is a pattern to PowerShell.
    let mut literal = String::new();
    for character in id.chars() {
        if "`*?[]".contains(character) {
            literal.push('`');
        }
        literal.push(character);
    }
    powershell(&format!("Remove-NetFirewallRule -Name {}", powershell_word(&literal)), limit)
}

fn powershell(script: &str, limit: Duration) -> io::Result<()> {
    let mut shell = system_program(r"WindowsPowerShell\v1.0\powershell.exe");
    // PowerShell 7 leaves its own modules in this variable, and version 5.1 cannot load them.
    shell.env_remove("PSModulePath");
    command::output(shell.args(["-NoProfile", "-NonInteractive", "-Command", script]), limit)
        .map(drop)
}
