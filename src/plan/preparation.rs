//! What a run changes on the machine beyond files, mostly for `--prepare-host` or a profile.

use super::StepKind;
use super::step::{Description, Step};
use crate::host::processes::{self, Running};
use crate::node::Firewall;
use crate::node::access::Place;
use crate::node::rke2::windows_firewall::Opening;
use crate::text::list;

#[derive(Clone)]
pub enum HostAction {
    SetKernelParameters(Vec<(&'static str, &'static str)>),
    /// From the sysusers.d file at this path.
    CreateEtcdAccount(&'static str),
    LoadModules(Vec<&'static str>),
    ReloadNetworkManager,
    DisableCloudSetup(Vec<String>),
    OpenFirewall(Firewall),
    AddFirewallRule(Opening),
    CloseToUsers(Place),
    EndOrphans(Vec<Running>),
}

impl Step for HostAction {
    fn describe(&self) -> Description {
        let (action, text) = match self {
            Self::SetKernelParameters(all) => {
                let assignments = list(all.iter().map(|(name, value)| format!("{name}={value}")));
                (StepKind::SetKernelParameters, format!("set {assignments}"))
            }
            Self::CreateEtcdAccount(_) => {
                (StepKind::CreateAccount, "create the user and the group etcd".into())
            }
            Self::LoadModules(names) => {
                (StepKind::LoadModules, format!("load the kernel modules {}", list(names)))
            }
            Self::ReloadNetworkManager => {
                (StepKind::ReloadNetworkManager, "reload NetworkManager's config".into())
            }
            Self::DisableCloudSetup(units) => (
                StepKind::DisableNmCloudSetup,
                format!("stop and disable {}; its routes remain until the next boot", list(units)),
            ),
            Self::OpenFirewall(firewall) => {
                let opened = list(firewall.ports.iter().chain(&firewall.trusted));
                (StepKind::OpenFirewall, format!("open firewalld for {opened}"))
            }
            Self::AddFirewallRule(opening) => (
                StepKind::OpenFirewall,
                format!("add the firewall rule {} for {opening}", opening.id),
            ),
            Self::CloseToUsers(place) => {
                (StepKind::CloseAccess, format!("close {} to ordinary users", place.path))
            }
            Self::EndOrphans(orphans) => (
                StepKind::KillProcesses,
                format!("end what an earlier start has left: {}", list(processes::names(orphans))),
            ),
        };
        Description::new(action, text)
    }
}
