//! Rancher's agent on a node, whoever installed it.

mod in_force;
mod layout;
mod observe;
mod record;
mod unit_files;
mod wins_path;

pub use in_force::InForce;
pub use layout::{AgentLayout, Places};
pub use observe::{CSI_PROXY_SERVICE, RancherAgent, sign_of_provisioning};
pub use record::{AgentDetails, AgentRecord, AgentTrial, RootCertificate, WinsService};
pub use unit_files::UnitFiles;
