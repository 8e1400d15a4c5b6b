//! The path that `install` and `configure` share: observe, check, plan, apply, wait.

use super::join::{Joining, configured_server, configured_token};
use super::outcome::StepReport;
use super::request::Settings;
use super::{Context, Outcome};
use crate::apply::{Applied, Executor};
use crate::checks::health::{Health, STEADY};
use crate::checks::server::{CaPin, Visit};
use crate::checks::{self, Check};
use crate::config::{Change, Config, Edit, keys};
use crate::error::{Code, Error, Result};
use crate::host::{Os, Platform, Role};
use crate::node::{Layout, Node, data_dir_of};
use crate::plan::{self, Goal, NewRelease, Plan, Security, Step};
use crate::release::{Fetcher, Version};

pub struct Convergence<'a> {
    context: &'a Context<'a>,
    request: &'a Settings,
    pub node: Node,
    /// As the node will be.
    pub layout: Layout,
    config: Config,
}

impl<'a> Convergence<'a> {
    /// Works out the new config and runs every check that needs no release.
    pub fn prepare(
        request: &'a Settings,
        platform: Option<Platform>,
        context: &'a Context,
        outcome: &mut Outcome,
    ) -> Result<Self> {
        let root = &context.root;
        let implied = request.join.server.as_ref().map(|_| Role::Agent);
        let node = Node::observe(root, request.role.or(implied), request.prefix.as_ref())?;
        outcome.version = node.version().cloned();
        context.enforce(
            outcome,
            checks::node::keeps_its_identity(&node, request.role, request.prefix.as_ref()),
        )?;

        let mut config = edited_config(request, &node, context)?;
        let layout = Layout { prefix: node.layout.prefix.clone(), data_dir: data_dir_of(&config)? };
        let server = configured_server(&config);
        require_a_purpose_at_boot(request, &node, &config)?;
        let starts = request.service.start || request.service.restart && node.is_started();
        let token = match &request.join.token {
            Some(token) => Some(token.clone()),
            None => configured_token(root, &config).or_else(|error| {
                let check =
                    Check::fail("config.token", error.message, error.fix).with_code(error.code);
                context.enforce(outcome, [check.fatal_if(starts)]).map(|()| None)
            })?,
        };

        let mut found = checks::host::check(root, &node, &layout, platform, starts);
        let sets = request.edits.iter().filter(|edit| !matches!(edit.change, Change::Unset));
        found.extend(sets.filter_map(|edit| checks::config::unknown_key(&edit.key)));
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

        let joining = Joining {
            context,
            request,
            node: &node,
            server: server.as_ref(),
            token: token.as_ref(),
        };
        if let Some(token) = joining.settle(outcome)? {
            // RKE2 prefers a token file to the token.
            config = config.edited(&Edit { key: "token-file".into(), change: Change::Unset })?;
            config = config.edited(&Edit::set_text("token", token.expose()))?;
        }
        context.enforce(outcome, checks::config::keeps_its_cluster(&node, &config, &layout))?;
        context.enforce(outcome, checks::config::pitfalls(root, &config))?;
        Ok(Self { context, request, node, layout, config })
    }

    /// Plans, then shows the plan or carries it out. `vet` may still refuse the staged release.
    pub fn finish(
        &self,
        release: Option<NewRelease>,
        security: Security,
        fetcher: &Fetcher<'_>,
        vet: impl FnOnce(&Version) -> Result<()>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let Self { context, request, node, .. } = self;
        let service = request.service;
        let role_chosen = request.role.is_some() || request.join.server.is_some() || service.enable;
        let goal = Goal {
            layout: self.layout.clone(),
            role_chosen,
            release,
            config: &self.config,
            service,
            security,
            skip_reload: request.skip_reload,
        };
        let plan = plan::converge(node, goal)?;
        if context.dry_run {
            plan.steps.iter().for_each(|step| report(step, outcome));
            let restarts = plan.steps.iter().any(|step| matches!(step, Step::Restart(_)));
            let outdates = node.restart_is_due || plan.steps.iter().any(Step::outdates_the_service);
            outcome.restart_required = node.is_started() && outdates && !restarts;
            return Ok(());
        }

        outcome.is_logged |= !plan.steps.is_empty();
        let executor = Executor { root: &context.root, fetcher, node, timeout: context.timeout };
        let applied = executor.run(&plan, vet, |step| {
            context.console.info(format!("Done: {step}"));
            report(step, outcome);
        });
        // After a failure, the version is the one that the node still has.
        let installed = outcome.steps.iter().any(|step| step.action == "install-release");
        let applied = applied.inspect_err(|_| {
            outcome.version =
                if installed { outcome.version.take() } else { node.version().cloned() }
        })?;
        outcome.version = applied.version.clone();
        outcome.restart_required = applied.outdated.is_some() && !applied.restarted;
        let waits = request.wait && node.service.is_some() && (service.start || applied.restarted);
        if waits {
            self.await_health(&applied)?;
        }
        outcome.summary = self.summary(&plan, waits, outcome);
        Ok(())
    }

    fn await_health(&self, applied: &Applied) -> Result<()> {
        let Self { context, node, layout, config, .. } = self;
        let keeps_running = node.is_started() && !applied.restarted;
        let version =
            node.running_version.as_ref().filter(|_| keeps_running).or(applied.version.as_ref());
        let leaving = applied.outdated.filter(|_| applied.restarted);
        let health = Health {
            root: &context.root,
            role: node.role,
            layout,
            config,
            version,
            leaving,
            steady: STEADY,
        };
        let Err(reason) = health.wait(context.timeout, context.console) else { return Ok(()) };

        let token = configured_token(&context.root, config).ok().flatten();
        let findings = configured_server(config).map(|server| {
            Visit {
                server: &server,
                role: node.role,
                token: token.as_ref(),
                pin: &CaPin::default(),
            }
            .look()
        });
        let cause = findings.as_ref().and_then(|findings| findings.problem());
        let secrets: Vec<String> = config
            .secrets()
            .into_iter()
            .chain(token.iter().map(|token| token.expose_secret_part().to_owned()))
            .collect();
        let message = format!(
            "the node is not healthy after {}: {reason}\n{}{}",
            humantime::format_duration(context.timeout),
            cause.map(|cause| format!("Likely cause: {}\n", cause.message)).unwrap_or_default(),
            health.log_tail(&secrets),
        );
        let fix = match cause.and_then(|cause| cause.fix.as_deref()) {
            Some(fix) => fix,
            None if keeps_running && applied.outdated.is_some() => {
                "The service still has its old settings; add --restart."
            }
            None => "Mend what the log shows, or allow more time with --timeout.",
        };
        Err(Error::new(
            Code::Unhealthy,
            message,
            format!(
                "{fix} The service is left to keep trying; `rke2-install status` shows how it goes."
            ),
        ))
    }

    fn summary(&self, plan: &Plan, is_healthy: bool, outcome: &Outcome) -> String {
        let (role, service) = (self.node.role, self.node.role.service());
        let mut summary = match (&outcome.version, outcome.changed) {
            (Some(version), true) => {
                format!("RKE2 {version} ({role}) is installed and configured.")
            }
            (Some(version), false) => {
                format!("RKE2 {version} ({role}) is installed; nothing to change.")
            }
            (None, true) => "The configuration is written.".into(),
            (None, false) => "Nothing to change.".into(),
        };
        let was_started =
            plan.steps.iter().any(|step| matches!(step, Step::Start(_) | Step::Restart(_)));
        if is_healthy {
            summary.push_str(" The node is healthy.");
        } else if was_started {
            summary.push_str(&format!(" {service} is starting."));
        }
        if outcome.restart_required {
            summary.push_str(&format!("\n{service} still runs as it was started; `rke2-install --restart` applies the change."));
        } else if outcome.changed
            && outcome.version.is_some()
            && self.node.service.is_some()
            && !was_started
            && !self.node.is_started()
        {
            let how = if role == Role::Agent && self.config.text("server").is_none() {
                "--server URL --token TOKEN"
            } else {
                "--start"
            };
            summary.push_str(&format!("\nIt is not running; `rke2-install {how}` starts it."));
        }
        summary
    }
}

fn report(step: &Step, outcome: &mut Outcome) {
    let diff = if let Step::WriteConfig(change) = step { Some(change.diff.clone()) } else { None };
    outcome.changed = true;
    outcome.steps.push(StepReport { action: step.action(), description: step.to_string(), diff });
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
    if let Some(server) = request
        .join
        .server
        .as_ref()
        .filter(|&server| configured_server(&config).as_ref() != Some(server))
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
    let is_a_founder = request.role == Some(Role::Server) || node.cluster.has_datastore;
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
