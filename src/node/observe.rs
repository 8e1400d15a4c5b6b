//! One look at the node, taken before anything is decided.

use super::layout::{self, CONFIG_DIR, DEFAULT_DATA_DIR, DEFAULT_PREFIX, FALLBACK_PREFIX};
use super::{
    ClusterData, Installed, Layout, Receipt, ReleaseRecord, installed, service_environment,
};
use crate::config::{Config, ConfigFile, Variable};
use crate::error::{Error, Result};
use crate::host::search_path::MachinePath;
use crate::host::service::{Registration, StartMode, State, Status};
use crate::host::{NodePath, Os, Role, Root, system};
use crate::release::{Version, binary};

pub struct Node {
    pub receipt: Option<Receipt>,
    /// As it is now; on a new node, with the prefix that an install would take.
    pub layout: Layout,
    pub installed: Option<Installed>,
    /// The type that the node has and must keep.
    pub settled_role: Option<Role>,
    /// The settled type, else the wanted, remembered or default one.
    pub role: Role,
    /// `None` under `--root`, or where no service manager runs.
    pub service: Option<Status>,
    pub is_enabled: bool,
    pub other_role_is_started: bool,
    pub running_version: Option<Version>,
    /// The service's process is older than the files that it should be using.
    pub restart_is_due: bool,
    pub environment: Vec<Variable>,
    pub config_file: Option<ConfigFile>,
    /// Without the files if they cannot be read, which `config_error` then explains.
    pub config: Config,
    pub config_error: Option<Error>,
    pub cluster: ClusterData,
    pub profile_script: Option<String>,
    pub machine_path: Option<MachinePath>,
}

/// One role's service, as far as it can be seen.
struct Service {
    role: Role,
    status: Option<Status>,
    is_enabled: bool,
}

impl Service {
    fn observe(root: &Root, role: Role) -> Result<Self> {
        let managed = root.is_live() && system::has_service_manager();
        let status = managed.then(|| system::service_status(role.service())).transpose()?;
        let mut service = Self { role, status, is_enabled: false };
        service.is_enabled = match Os::HOST {
            Os::Linux => root.has_entry(&layout::enable_link(role)),
            Os::Windows => {
                service.registration().is_some_and(|found| found.start == StartMode::Automatic)
            }
        };
        Ok(service)
    }

    fn registration(&self) -> Option<&Registration> {
        self.status.as_ref()?.registration.as_ref()
    }

    fn is_started(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.state.is_started())
    }
}

/// The role whose service is in use. Where both are, the enabled or recorded one is meant.
fn role_in_use(services: &[Service], recorded: Option<Role>) -> Option<Role> {
    let in_use = services.iter().rev().filter(|service| service.is_enabled || service.is_started());
    in_use
        .max_by_key(|service| {
            (service.is_enabled, Some(service.role) == recorded, service.is_started())
        })
        .map(|s| s.role)
}

/// The receipt, unless upstream's uninstall script has removed all that it describes.
fn current_receipt(root: &Root) -> Result<Option<Receipt>> {
    let is_gone =
        |release: &ReleaseRecord| !release.files.iter().any(|file| root.exists(&file.path));
    Ok(Receipt::read(root)?.filter(|receipt| !receipt.release.as_ref().is_some_and(is_gone)))
}

fn default_prefix(root: &Root) -> NodePath {
    let usual = NodePath::fixed(DEFAULT_PREFIX);
    let is_unfit = root.locate(&usual).is_ok_and(|dir| system::is_mounted_or_read_only(&dir));
    if is_unfit { NodePath::fixed(FALLBACK_PREFIX) } else { usual }
}

fn config_path(environment: &[Variable], service: Option<&Registration>) -> NodePath {
    let named = environment.iter().rfind(|variable| variable.name == "RKE2_CONFIG_FILE");
    (named.and_then(|variable| variable.value.parse().ok()))
        .or_else(|| service?.config())
        .unwrap_or_else(|| NodePath::fixed(CONFIG_DIR).join("config.yaml"))
}

impl Node {
    /// The wanted role and prefix count only where the node has none yet.
    pub fn observe(
        root: &Root,
        wanted_role: Option<Role>,
        wanted_prefix: Option<&NodePath>,
    ) -> Result<Self> {
        let receipt = current_receipt(root)?;
        let services: Vec<Service> = Role::POSSIBLE
            .iter()
            .map(|&role| Service::observe(root, role))
            .collect::<Result<_>>()?;
        let registration = services.iter().find_map(Service::registration);
        let program = services.iter().find_map(|service| service.status.as_ref()?.program.clone());
        // A service whose program has gone says nothing, unless that is damage to our own install.
        let is_recorded = |program: &NodePath| {
            receipt
                .iter()
                .flat_map(|receipt| &receipt.release)
                .flat_map(|release| &release.files)
                .any(|file| file.path == *program)
        };
        let program = program.filter(|program| root.exists(program) || is_recorded(program));
        let found_prefix =
            installed::find_prefix(root, program.as_ref(), receipt.as_ref(), wanted_prefix);
        let prefix = found_prefix
            .as_ref()
            .or(wanted_prefix)
            .or(receipt.as_ref().map(|receipt| &receipt.prefix));
        let mut layout = Layout {
            prefix: prefix.cloned().unwrap_or_else(|| default_prefix(root)),
            program,
            data_dir: NodePath::fixed(DEFAULT_DATA_DIR),
        };

        let recorded =
            receipt.as_ref().filter(|receipt| receipt.role_chosen).map(|receipt| receipt.role);
        let in_use = role_in_use(&services, recorded).filter(|_| found_prefix.is_some());
        let likely = in_use
            .or(recorded.filter(|_| found_prefix.is_some()))
            .or(wanted_role)
            .or(recorded)
            .unwrap_or(Role::DEFAULT);
        let service_of = |role: Role| services.iter().find(|service| service.role == role);
        let status = service_of(likely).and_then(|service| service.status.clone());
        let environment =
            service_environment::observe(root, &layout, likely, &status.unwrap_or_default());

        let path = config_path(&environment, registration);
        let config_file = ConfigFile::read(root, &path);
        let loaded = config_file.clone().and_then(|file| {
            let config = Config::load(root, &path, file.as_ref(), &environment)?;
            layout.data_dir = data_dir_of(&config)?;
            Ok(config)
        });
        let (config, config_error) = match loaded {
            Ok(config) => (config, None),
            Err(error) => (Config::without_files(&path, &environment), Some(error)),
        };

        let cluster = ClusterData::observe(root, &layout.data_dir);
        let of_data = if cluster.has_server_ca && cluster.exists() || cluster.has_datastore {
            Role::DEFAULT
        } else {
            Role::Agent
        };
        let settled_role = in_use
            .or(recorded.filter(|_| found_prefix.is_some()))
            .or(cluster.exists().then_some(of_data));
        let role = settled_role.unwrap_or(likely);
        let installed = found_prefix
            .map(|_| Installed::observe(root, &layout, receipt.as_ref()))
            .transpose()?;

        let mut node = Self {
            service: service_of(role).and_then(|service| service.status.clone()),
            is_enabled: service_of(role).is_some_and(|service| service.is_enabled),
            other_role_is_started: services
                .iter()
                .any(|service| service.role != role && service.is_started()),
            running_version: None,
            restart_is_due: false,
            config_file: config_file.ok().flatten(),
            profile_script: root.peek(&NodePath::fixed(layout::PROFILE_SCRIPT)),
            machine_path: if root.is_live() { system::machine_path()? } else { None },
            receipt,
            layout,
            installed,
            settled_role,
            role,
            environment,
            config,
            config_error,
            cluster,
        };
        node.observe_process();
        Ok(node)
    }

    fn observe_process(&mut self) {
        let Some(process) = self.service.as_ref().and_then(|service| service.process) else {
            return;
        };
        let outdated = self.receipt.as_ref().and_then(|receipt| receipt.outdated_process.as_ref());
        (self.running_version, self.restart_is_due) =
            match outdated.filter(|outdated| outdated.process == process) {
                Some(outdated) => (outdated.version.clone(), true),
                None => match system::replaced_program(process) {
                    Some(program) => (binary::version_of(&program).ok(), true),
                    None => (self.version().cloned(), false),
                },
            };
    }

    pub fn record(&self) -> Option<&ReleaseRecord> {
        self.installed.as_ref()?.record.as_ref()
    }

    pub fn version(&self) -> Option<&Version> {
        self.installed.as_ref()?.version()
    }

    pub fn is_started(&self) -> bool {
        self.service.as_ref().is_some_and(|service| service.state.is_started())
    }

    pub fn is_running(&self) -> bool {
        self.service.as_ref().is_some_and(|service| service.state == State::Running)
    }

    pub fn readable_config(&self) -> Result<&Config> {
        self.config_error.clone().map_or(Ok(&self.config), Err)
    }
}

pub fn data_dir_of(config: &Config) -> Result<NodePath> {
    Ok(config.path_in("data-dir")?.unwrap_or_else(|| NodePath::fixed(DEFAULT_DATA_DIR)))
}

/// Where a server writes the administrator's kubeconfig.
pub fn kubeconfig_of(config: &Config) -> NodePath {
    config
        .path_in("write-kubeconfig")
        .ok()
        .flatten()
        .unwrap_or_else(|| NodePath::fixed(CONFIG_DIR).join("rke2.yaml"))
}
