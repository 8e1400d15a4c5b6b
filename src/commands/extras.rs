//! What goes with the config: registries.yaml, manifests, the service's proxy, and the host's preparation.

use super::request::Settings;
use super::{Context, preparation};
use crate::checks::Check;
use crate::config::registries::Registries;
use crate::config::{Config, ConfigFile, Variable, stray_characters};
use crate::error::{Code, Error, Result};
use crate::host::address::default_address;
use crate::host::files::FileAccess;
use crate::host::{NodePath, Os, Role, Root};
use crate::node::{Layout, Node};
use crate::plan::Setting;
use crate::plan::preparation::HostAction;

#[derive(Default)]
pub struct Extras {
    pub settings: Vec<Setting>,
    pub actions: Vec<HostAction>,
    /// For the service's environment.
    pub variables: Vec<(&'static str, String)>,
    pub registries: Option<ConfigFile>,
    pub mends: Vec<&'static str>,
}

impl Extras {
    pub fn of(
        request: &Settings,
        root: &Root,
        node: &Node,
        layout: &Layout,
        config: &Config,
    ) -> Result<Self> {
        let cni = crate::checks::host_linux::cni_of(node.role, config);
        let prepared =
            preparation::of_linux(root, request.host, node.role, cni.as_deref(), config)?;
        let (variables, registries) =
            (proxy_variables(request, root, node, config), request.registries.clone());
        let mut settings = prepared.settings;
        if let Some(file) = &registries {
            let (path, text) = (Registries::path(config), usable_registries(file)?);
            settings.extend(
                Setting::unless_in_place(root, &path, text, FileAccess::Secret, "registries")?
                    .map(Setting::read_at_start),
            );
        }
        if node.role == Role::Agent && !request.manifests.is_empty() {
            return Err(Error::usage(
                "--manifest is an option for servers, and this node is an agent",
                "Leave it out.",
            ));
        }
        for (name, text) in &request.manifests {
            let path = layout.data_dir.join("server/manifests").join(name);
            settings.extend(Setting::unless_in_place(
                root,
                &path,
                text.clone(),
                FileAccess::Secret,
                "a manifest",
            )?);
        }
        if Os::HOST == Os::Linux && !variables.is_empty() {
            settings.extend(environment_file(root, node, &variables)?);
        }
        let has_no_service = !root.is_live() || node.installed.is_none();
        if Os::HOST == Os::Windows && !variables.is_empty() && has_no_service && !request.installs {
            return Err(Error::usage(
                "the proxy is a setting of the service, and there is none yet",
                "Pass --proxy to the install.",
            ));
        }
        Ok(Self {
            settings,
            actions: prepared.actions,
            variables,
            registries,
            mends: prepared.mends,
        })
    }
}

fn usable_registries(file: &ConfigFile) -> Result<String> {
    let registries = Registries { path: NodePath::fixed(""), document: file.parse()? };
    match registries.flaws().into_iter().find(|flaw| flaw.is_fatal) {
        Some(flaw) => Err(Error::new(
            Code::ConfigInvalid,
            format!("{}: {}", file.name, flaw.problem),
            stray_characters(&registries.document.text).map_or(flaw.fix, Into::into),
        )),
        None => Ok(registries.document.text),
    }
}

/// RKE2 adds the pods' and services' ranges by itself, but no node's address.
fn proxy_variables(
    request: &Settings,
    root: &Root,
    node: &Node,
    config: &Config,
) -> Vec<(&'static str, String)> {
    let (given, present) = (&request.proxies, node.proxies());
    let mut variables: Vec<_> = given
        .for_a_service()
        .filter(|(name, _)| *name != "NO_PROXY")
        .map(|(name, value)| (name, value.to_owned()))
        .collect();
    if given.for_a_service().next().is_none() {
        return variables;
    }
    let own = default_address()
        .filter(|_| root.is_live() && config.list("node-ip").is_empty())
        .map(|address| address.to_string());
    let server = config.server().map(|server| server.host().trim_matches(['[', ']']).to_owned());
    let listed = given
        .or(&present)
        .exceptions()
        .into_iter()
        .chain(["localhost".into(), "127.0.0.0/8".into()]);
    let mut exceptions: Vec<String> = Vec::new();
    for each in listed.chain(config.split_list("node-ip")).chain(own).chain(server) {
        exceptions.extend(Some(each).filter(|each| !exceptions.contains(each)));
    }
    variables.push(("NO_PROXY", exceptions.join(",")));
    variables
}

fn environment_file(
    root: &Root,
    node: &Node,
    variables: &[(&'static str, String)],
) -> Result<Option<Setting>> {
    let path = NodePath::fixed("/etc/default").join(node.role.service());
    let mut lines: Vec<String> = root
        .read_small(&path)?
        .iter()
        .flat_map(|bytes| {
            String::from_utf8_lossy(bytes).lines().map(str::to_owned).collect::<Vec<_>>()
        })
        .collect();
    let mut is_changed = false;
    for (name, value) in variables {
        // The unit reads these after ours.
        let is_later = |set: &&Variable| {
            set.source.starts_with('/') && set.source != path.to_string() && set.value != *value
        };
        if let Some(set) = Variable::find(&node.environment, name).filter(is_later) {
            let message = format!(
                "{name} is also set in {}, which would override the change to {path}",
                set.source
            );
            return Err(Error::new(
                Code::ConfigShadowed,
                message,
                format!("Change or remove {name} there."),
            ));
        }
        is_changed |= Variable::set(&mut lines, name, value, Variable::assignment(name, value));
    }
    let setting = Setting::unless_in_place(
        root,
        &path,
        lines.join("\n") + "\n",
        FileAccess::Secret,
        "the service's proxy",
    )?;
    Ok(setting.filter(|_| is_changed).map(Setting::read_at_start))
}

pub fn proxy_left_behind(node: &Node, context: &Context) -> Option<Check> {
    let fix = "Pass it as --proxy, with any --no-proxy, and it is written for the service too.";
    (context.downloads.proxies.is_set() && !node.proxies().is_set()).then(|| {
        Check::warn(
            "host.proxy",
            "this run has a proxy, and the service, which pulls images, will have none",
            fix,
        )
    })
}
