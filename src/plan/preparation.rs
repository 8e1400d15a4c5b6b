//! What `--prepare-host` and a hardening profile change on the machine, beyond files.

use crate::node::Firewall;
use crate::text::list;
use std::fmt;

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

impl HostAction {
    /// The stable name in `--json`.
    pub fn action(&self) -> &'static str {
        match self {
            Self::SetKernelParameters(_) => "set-kernel-parameters",
            Self::CreateEtcdAccount(_) => "create-account",
            Self::LoadModules(_) => "load-modules",
            Self::ReloadNetworkManager => "reload-network-manager",
            Self::DisableCloudSetup(_) => "disable-nm-cloud-setup",
            Self::OpenFirewall(_) => "open-firewall",
        }
    }
}

impl fmt::Display for HostAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SetKernelParameters(all) => {
                write!(f, "set {}", list(all.iter().map(|(name, value)| format!("{name}={value}"))))
            }
            Self::CreateEtcdAccount(_) => f.write_str("create the user and the group etcd"),
            Self::LoadModules(names) => write!(f, "load the kernel modules {}", list(names)),
            Self::ReloadNetworkManager => f.write_str("reload NetworkManager's config"),
            Self::DisableCloudSetup(units) => {
                write!(f, "stop and disable {}; its routes go with the next boot", list(units))
            }
            Self::OpenFirewall(firewall) => write!(
                f,
                "have firewalld admit {}",
                list(firewall.ports.iter().chain(&firewall.trusted))
            ),
        }
    }
}
