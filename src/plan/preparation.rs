//! What `--prepare-host` and a hardening profile change on the machine, beyond files.

use super::step::{Description, Step};
use crate::node::Firewall;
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
}

impl Step for HostAction {
    fn describe(&self) -> Description {
        let (action, text) = match self {
            Self::SetKernelParameters(all) => {
                let assignments = list(all.iter().map(|(name, value)| format!("{name}={value}")));
                ("set-kernel-parameters", format!("set {assignments}"))
            }
            Self::CreateEtcdAccount(_) => {
                ("create-account", "create the user and the group etcd".into())
            }
            Self::LoadModules(names) => {
                ("load-modules", format!("load the kernel modules {}", list(names)))
            }
            Self::ReloadNetworkManager => {
                ("reload-network-manager", "reload NetworkManager's config".into())
            }
            Self::DisableCloudSetup(units) => (
                "disable-nm-cloud-setup",
                format!("stop and disable {}; its routes remain until the next boot", list(units)),
            ),
            Self::OpenFirewall(firewall) => {
                let opened = list(firewall.ports.iter().chain(&firewall.trusted));
                ("open-firewall", format!("open firewalld for {opened}"))
            }
        };
        Description::new(action, text)
    }
}
