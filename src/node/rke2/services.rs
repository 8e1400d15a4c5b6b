//! RKE2's services, as far as they can be seen: two units, or one Windows service.

use super::launch;
use crate::error::Result;
use crate::host::service::{StartMode, Status};
use crate::host::{NodePath, Os, Role, Root, system};
use crate::node::layout;
use crate::node::unit::Unit;

pub struct Services(Vec<Service>);

struct Service {
    role: Role,
    /// `None` under `--root`, or where no service manager runs.
    status: Option<Status>,
    is_enabled: bool,
    unit: Unit,
}

impl Service {
    fn observe(root: &Root, role: Role, status: Option<Status>) -> Self {
        let start = status.as_ref().and_then(|status| Some(status.registration.as_ref()?.start));
        let is_enabled = match Os::HOST {
            Os::Linux => root.has_entry(&layout::enable_link(role)),
            Os::Windows => start == Some(StartMode::Automatic),
        };
        let loaded = status.as_ref().map_or(&[][..], |status| &status.unit_files);
        let unit = match Os::HOST {
            Os::Linux => Unit::read(root, role.service(), loaded),
            Os::Windows => Unit::default(),
        };
        Self { role, status, is_enabled, unit }
    }

    fn is_started(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.state.is_started())
    }
}

impl Services {
    pub fn observe(root: &Root) -> Result<Self> {
        let names: Vec<&str> = Role::POSSIBLE.iter().map(|role| role.service()).collect();
        let is_managed = root.is_live() && system::has_service_manager();
        let statuses = if is_managed { system::service_statuses(&names)? } else { Vec::new() };
        let mut statuses = statuses.into_iter();
        let service = |&role: &Role| Service::observe(root, role, statuses.next());
        Ok(Self(Role::POSSIBLE.iter().map(service).collect()))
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

    pub fn unit(&self, role: Role) -> Unit {
        let service = self.0.iter().find(|service| service.role == role);
        service.map(|service| service.unit.clone()).unwrap_or_default()
    }

    /// The RKE2 that a service runs, where that need not be in the usual place.
    pub fn program(&self, root: &Root) -> Option<NodePath> {
        self.0.iter().find_map(|service| match Os::HOST {
            Os::Linux => launch::program_of_a_drop_in(root, &service.unit),
            Os::Windows => service.status.as_ref()?.program.clone(),
        })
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
