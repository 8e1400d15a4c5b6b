//! RKE2's services, as far as they can be seen: two units, or one Windows service.

use super::layout;
use crate::error::Result;
use crate::host::service::{Registration, StartMode, Status};
use crate::host::{NodePath, Os, Role, Root, system};

pub struct Services(Vec<Service>);

struct Service {
    role: Role,
    /// `None` under `--root`, or where no service manager runs.
    status: Option<Status>,
    is_enabled: bool,
}

impl Service {
    fn observe(root: &Root, role: Role) -> Result<Self> {
        let managed = root.is_live() && system::has_service_manager();
        let status = managed.then(|| system::service_status(role.service())).transpose()?;
        let start = status.as_ref().and_then(|status| Some(status.registration.as_ref()?.start));
        let is_enabled = match Os::HOST {
            Os::Linux => root.has_entry(&layout::enable_link(role)),
            Os::Windows => start == Some(StartMode::Automatic),
        };
        Ok(Self { role, status, is_enabled })
    }

    fn is_started(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.state.is_started())
    }
}

impl Services {
    pub fn observe(root: &Root) -> Result<Self> {
        Role::POSSIBLE
            .iter()
            .map(|&role| Service::observe(root, role))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn status(&self, role: Role) -> Option<Status> {
        self.0.iter().find(|service| service.role == role)?.status.clone()
    }

    pub fn is_enabled(&self, role: Role) -> bool {
        self.0.iter().any(|service| service.role == role && service.is_enabled)
    }

    pub fn another_is_started(&self, role: Role) -> bool {
        self.0.iter().any(|service| service.role != role && service.is_started())
    }

    pub fn registration(&self) -> Option<&Registration> {
        self.0.iter().find_map(|service| service.status.as_ref()?.registration.as_ref())
    }

    pub fn program(&self) -> Option<&NodePath> {
        self.0.iter().find_map(|service| service.status.as_ref()?.program.as_ref())
    }

    /// The role whose service is in use. Where both are, the enabled or recorded one is meant.
    pub fn role_in_use(&self, recorded: Option<Role>) -> Option<Role> {
        let in_use =
            self.0.iter().rev().filter(|service| service.is_enabled || service.is_started());
        let weight = |service: &&Service| {
            (service.is_enabled, Some(service.role) == recorded, service.is_started())
        };
        in_use.max_by_key(weight).map(|service| service.role)
    }
}
