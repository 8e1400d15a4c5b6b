//! The interfaces and firewall rules that RKE2's network plugins and kube-proxy leave.

use crate::host::{command, files};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fmt, io};

const LIMIT: Duration = Duration::from_secs(120);
const INTERFACES: &str = "cni0 flannel.1 flannel.4096 flannel-v6.1 flannel-v6.4096 flannel-wg \
                          flannel-wg-v6 vxlan.calico vxlan-v6.calico cilium_vxlan cilium_net \
                          cilium_wg0 kube-ipvs0 nodelocaldns";
const CHAINS: [&str; 6] = ["KUBE-", "CNI-", "cali-", "CILIUM_", "OLD_CILIUM_", "FLANNEL-"];
const COMMENTS: [&str; 3] = ["cali:", "flanneld ", "NodeLocal DNS Cache"];

pub enum NetworkItem {
    Interface(String),
    /// `script` is for `<tool>-restore --noflush`, so that every other rule stays as it is.
    Rules {
        tool: String,
        script: String,
    },
}

/// Each error is something that could not be looked at.
pub fn network_items() -> Vec<io::Result<NetworkItem>> {
    let devices = Path::new("/sys/class/net");
    let ports = files::list(&devices.join("cni0/brif")).unwrap_or_default();
    let named = INTERFACES.split(' ').filter(|name| devices.join(name).exists()).map(str::to_owned);
    let mut items: Vec<_> =
        ports.into_iter().chain(named).map(|name| Ok(NetworkItem::Interface(name))).collect();
    for family in ["iptables", "ip6tables"] {
        // Pods choose their own backend, which need not be the host's.
        let mut saved: Vec<_> = ["-nft", "-legacy"]
            .into_iter()
            .filter_map(|backend| save(format!("{family}{backend}")))
            .collect();
        if saved.is_empty() {
            saved.extend(save(family.to_owned()));
        }
        for (tool, rules) in saved {
            match rules.map(|rules| removal_script(&rules)) {
                Ok(script) if script.is_empty() => {}
                Ok(script) => items.push(Ok(NetworkItem::Rules { tool, script })),
                Err(cause) => {
                    items.push(Err(io::Error::other(format!("the rules of {tool}: {cause}"))))
                }
            }
        }
    }
    items
}

/// `None` if the tool is not installed.
fn save(tool: String) -> Option<(String, io::Result<String>)> {
    let rules = command::output(&mut Command::new(format!("{tool}-save")), LIMIT);
    (!rules.as_ref().is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound))
        .then_some((tool, rules))
}

fn removal_script(saved: &str) -> String {
    let is_ours = |chain: &str| CHAINS.iter().any(|prefix| chain.starts_with(prefix));
    let mut script = String::new();
    for table in saved.split("\nCOMMIT") {
        let Some(name) = table.lines().find(|line| line.starts_with('*')) else { continue };
        let chains = table
            .lines()
            .filter_map(|line| line.strip_prefix(':')?.split(' ').next())
            .filter(|chain| is_ours(chain));
        let rules = table.lines().filter_map(|line| line.strip_prefix("-A ")).filter(|rule| {
            let after = |option: &str| {
                rule.rsplit_once(option).map(|(_, rest)| rest.trim_start_matches('"'))
            };
            let jumps_to_ours = [" -j ", " -g "].into_iter().filter_map(after).any(is_ours);
            let is_marked = after(" --comment ")
                .is_some_and(|text| COMMENTS.iter().any(|mark| text.starts_with(mark)));
            !is_ours(rule) && (jumps_to_ours || is_marked)
        });
        let deletions = rules.map(|rule| format!("-D {rule}\n"));
        let (flushes, drops): (String, String) =
            chains.map(|chain| (format!("-F {chain}\n"), format!("-X {chain}\n"))).unzip();
        let changes: String = deletions.chain([flushes, drops]).collect();
        if !changes.is_empty() {
            script.push_str(&format!("{name}\n{changes}COMMIT\n"));
        }
    }
    script
}

impl NetworkItem {
    pub fn remove(&self) -> io::Result<()> {
        match self {
            // One end of a pair goes with the other.
            Self::Interface(name) if !Path::new("/sys/class/net").join(name).exists() => Ok(()),
            Self::Interface(name) => {
                command::output(Command::new("ip").args(["link", "delete", "dev", name]), LIMIT)
                    .map(drop)
            }
            Self::Rules { tool, script } => command::output_for(
                Command::new(format!("{tool}-restore")).arg("--noflush"),
                script.clone(),
                LIMIT,
            )
            .map(drop),
        }
    }
}

impl fmt::Display for NetworkItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interface(name) => write!(f, "the interface {name}"),
            Self::Rules { tool, script } => {
                let count =
                    |action: &str| script.lines().filter(|line| line.starts_with(action)).count();
                write!(
                    f,
                    "Kubernetes' part of {tool} (chains: {}, rules in other chains: {})",
                    count("-X"),
                    count("-D")
                )
            }
        }
    }
}
