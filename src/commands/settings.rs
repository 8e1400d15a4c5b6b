//! From the flags of `install`, `upgrade` or `configure` to the node as it should be, with every
//! check that needs no release.

use super::converge::Convergence;
use super::extras::Extras;
use super::join::Joining;
use super::request::Settings;
use super::{Context, Outcome};
use crate::checks::survey::Subject;
use crate::checks::{self, Check};
use crate::config::{Change, Config, Edit, Variable, keys};
use crate::error::{Error, Result};
use crate::host::{Os, Platform, Role};
use crate::node::{Layout, Node, data_dir_of};

pub fn observe(request: &Settings, context: &Context) -> Result<Node> {
    let implied = request.founder.as_ref().map(|_| Role::Server).or(request
        .join
        .server
        .as_ref()
        .map(|_| Role::Agent));
    Node::observe(&context.root, request.role.or(implied), request.prefix.as_ref())
}

pub fn prepare<'a>(
    request: &Settings,
    mut node: Node,
    platform: Option<Platform>,
    context: &'a Context,
    outcome: &mut Outcome,
) -> Result<Convergence<'a>> {
    let (root, request) = (&context.root, &super::founder::settle(request, &node, context)?);
    outcome.version = node.version().cloned();
    context.enforce(
        outcome,
        checks::node::keeps_its_identity(
            &node,
            request.role,
            request.prefix.as_ref().filter(|_| !node.layout.is_packaged),
        ),
    )?;

    context.enforce(outcome, checks::rancher::may_change_rke2(root, &node)?)?;
    let mut config = edited_config(request, &node, context)?;
    let layout = Layout { data_dir: data_dir_of(&config)?, ..node.layout.clone() };
    let server = config.server();
    let extras = Extras::of(request, root, &node, &layout, &config)?;
    node.environment.extend(extras.variables.iter().map(|(name, value)| Variable {
        name: name.to_string(),
        value: value.clone(),
        source: "--proxy".into(),
    }));
    require_a_purpose_at_boot(request, &node, &config)?;
    let starts = request.service.start || request.service.restart && node.is_started();
    let token = match &request.join.token {
        Some(token) => Some(token.clone()),
        None => config.token(root).or_else(|error| {
            let check = Check::fail("config.token", error.message, error.fix).with_code(error.code);
            context.enforce(outcome, [check.fatal_if(starts)]).map(|()| None)
        })?,
    };

    let mut found = checks::host::check(root, &node, &layout, platform, starts);
    let is_brought_in = |key: &str| config.list(key) != node.config.list(key);
    found
        .extend(checks::config::lint(root, &config, node.role, |key| starts || is_brought_in(key)));
    let will_start = starts && (request.service.restart || !node.is_running());
    if will_start || node.installed.is_none() {
        let subject = Subject { layout: &layout, config: &config, ..Subject::of(root, &node) };
        found.extend(
            checks::host::fitness(&subject)
                .into_iter()
                .filter(|check| !extras.mends.contains(&check.id))
                .map(|check| check.fatal_if(starts)),
        );
    }
    if starts {
        found.extend(checks::config::can_start(
            &config,
            node.role,
            server.as_ref(),
            token.as_ref(),
            &node.cluster,
        ));
    }
    context.enforce(outcome, found)?;

    let joining =
        Joining { context, request, node: &node, server: server.as_ref(), token: token.as_ref() };
    let mut cluster = None;
    let new_token = joining.settle(&mut cluster, outcome)?;
    context.enforce(
        outcome,
        cluster
            .iter()
            .flat_map(|cluster| cluster.checks(&config, node.role))
            .map(|check| check.fatal_if(starts)),
    )?;
    if let Some(server) = server.as_ref().filter(|_| will_start) {
        context.enforce(outcome, checks::cluster::proxy(server, &node.proxies()))?;
    }
    if let Some(token) = new_token {
        // RKE2 prefers a token file to the token.
        config = config.edited(&Edit { key: "token-file".into(), change: Change::Unset })?;
        config = config.edited(&Edit::set_text("token", token.expose()))?;
    }
    context.enforce(outcome, checks::config::keeps_its_cluster(&node, &config, &layout))?;

    let role_chosen = request.role.is_some()
        || request.join.server.is_some()
        || request.service.enable
        || request.founder.is_some();
    Ok(Convergence {
        context,
        node,
        layout,
        config,
        cluster,
        extras,
        service: request.service,
        role_chosen,
        skip_reload: request.skip_reload,
    })
}

/// The node's config, or its replacement, with every edit but the token's.
fn edited_config(request: &Settings, node: &Node, context: &Context) -> Result<Config> {
    // A file that does not parse may be replaced, but only if it could be read and so be kept.
    if request.replacement.is_none() || node.config_file.is_none() {
        node.readable_config()?;
    }
    let main = request.replacement.as_ref().or(node.config_file.as_ref());
    let mut config = Config::load(&context.root, &node.config.path, main, &node.environment)?;
    if let Some(dir) =
        request.data_dir.as_ref().filter(|&dir| data_dir_of(&config).ok().as_ref() != Some(dir))
    {
        config = config.edited(&Edit::set_text("data-dir", &dir.without_drive()))?;
    }
    if let Some(server) =
        request.join.server.as_ref().filter(|&server| config.server().as_ref() != Some(server))
    {
        config = config.edited(&Edit::set_text("server", &server.to_string()))?;
    }
    for edit in &request.edits {
        let is_for_servers = keys::lookup(&edit.key).is_some_and(|key| key.server_only);
        if is_for_servers && node.role == Role::Agent && !matches!(edit.change, Change::Unset) {
            let may_be_a_server = Os::HOST == Os::Linux && node.settled_role.is_none();
            let fix = if may_be_a_server {
                "Leave it out, or add --type server to join as a server."
            } else {
                "Leave it out."
            };
            return Err(Error::usage(
                format!("{} is an option for servers, and this node is an agent", edit.key),
                fix,
            ));
        }
        config = config.edited(edit)?;
    }
    Ok(config)
}

/// Every clone of an image that starts a default server at boot would found its own cluster.
fn require_a_purpose_at_boot(request: &Settings, node: &Node, config: &Config) -> Result<()> {
    let only_enables = request.service.enable && !request.service.start && !node.is_enabled;
    let is_a_founder = request.role == Some(Role::Server)
        || request.founder.is_some()
        || node.cluster.has_datastore;
    if only_enables && config.text("server").is_none() && !is_a_founder {
        let fix = if node.role == Role::Server {
            "Add --server, or --type server to found a cluster at boot."
        } else {
            "Add --server."
        };
        return Err(Error::usage("--enable without a start needs a server to join", fix));
    }
    Ok(())
}
