//! What the wizard asks. Each answer is checked before the next question.

use super::machine;
use super::prompts::{confirm, hidden, line, say, select, until};
use super::upkeep::{self, Upkeep};
use super::{Choice, paste};
use crate::checks::Check;
use crate::checks::server::{CaPin, Visit};
use crate::cli::compat::spelling;
use crate::cli::shared::{ConfigArgs, JoinArgs, NodeArgs, TrustArgs, inputs, values};
use crate::cli::{attempt, parse};
use crate::config::{ServerUrl, Token};
use crate::console::{Console, Verbosity};
use crate::error::Result;
use crate::host::{Os, Role};
use crate::net::{DownloadSettings, Downloader};
use crate::node::Rke2State;
use crate::node::rancher::{Places, RancherAgent};
use crate::release::{Selector, Source, Version};
use crate::request::ReleaseRequest;
use crate::run::Context;
use crate::text::unquoted;
use std::ffi::OsString;
use std::time::Duration;

const MOST_CHANNELS: usize = 8;

pub struct Interview<'a> {
    pub context: &'a Context<'a>,
    pub wish: &'a ReleaseRequest,
}

#[derive(Clone, Copy)]
enum Task {
    Found,
    Join,
    Register,
    Upgrade,
    Remove,
    Upkeep(Upkeep),
    Plain(&'static [&'static str], &'static [&'static str]),
}

fn told(check: &Check) -> String {
    format!("{}\n  {}", check.message, check.fix.clone().unwrap_or_default())
}

impl Interview<'_> {
    pub fn hold(&self) -> Result<Choice> {
        let root = &self.context.root;
        let node = Rke2State::observe(root, None, None)?;
        let agent = RancherAgent::observe(root, &Places::default())?;
        let is_registered = agent.is_installed && agent.connection().is_some();
        let is_in_use = node.installed.is_some() && (node.cluster.exists() || node.is_started());
        let is_free = !is_registered && !is_in_use;
        let has_rke2 = !is_registered && node.installed.is_some();
        let tasks = [
            (is_free && Os::HOST == Os::Linux, "Start a new cluster", Task::Found),
            (is_free, "Join a cluster", Task::Join),
            (is_free, "Register with Rancher", Task::Register),
            (has_rke2, "Upgrade RKE2", Task::Upgrade),
            (is_registered, "Upgrade Rancher's agent", Task::Plain(&["rancher", "upgrade"], &[])),
            (true, "Diagnose this machine", Task::Plain(&["doctor"], &[])),
            (has_rke2, "Remove RKE2", Task::Remove),
            (
                agent.is_installed,
                "Remove Rancher's agent",
                Task::Plain(&["rancher", "uninstall"], &["--yes"]),
            ),
        ];
        let mut offered: Vec<(&str, Task)> = tasks
            .into_iter()
            .filter(|(is_offered, ..)| *is_offered)
            .map(|(_, label, task)| (label, task))
            .collect();
        if !is_registered {
            // They come before the removals.
            let place = offered
                .iter()
                .position(|(label, _)| label.starts_with("Remove"))
                .unwrap_or(offered.len());
            let more =
                upkeep::offered(&node).into_iter().map(|(label, task)| (label, Task::Upkeep(task)));
            offered.splice(place..place, more);
        }
        say(&node.version().map_or("RKE2 is not installed here.".into(), |version| {
            format!("This machine has RKE2 {version} ({}).", node.role)
        }));
        say("Nothing changes until you confirm the plan. Ctrl-C leaves.\n");
        let (command, flags): (&[&str], _) = match select("What do you want to do", &offered)? {
            Task::Found => (&[], self.found()?),
            Task::Join => (&[], self.join()?),
            Task::Register => return self.register(),
            Task::Upkeep(task) => return task.ask(&node),
            Task::Upgrade => (&["upgrade"], self.release(node.version())?),
            Task::Remove => (&["uninstall"], remove(&node)?),
            Task::Plain(command, flags) => {
                (command, flags.iter().map(|flag| flag.to_string()).collect())
            }
        };
        let irreversible = self.irreversible(command, &flags, &node);
        Ok(Choice { command, flags, variables: Vec::new(), irreversible })
    }

    fn irreversible(
        &self,
        command: &[&str],
        flags: &[String],
        node: &Rke2State,
    ) -> Option<&'static str> {
        match command {
            ["upgrade"] if self.is_one_way(flags, node) => Some(
                "A server's minor upgrade cannot be rolled back. It can only be undone by \
                 restoring etcd from a snapshot.",
            ),
            ["uninstall"] if !flags.iter().any(|flag| flag == "--keep-data") => {
                Some("This deletes the node's data, and cannot be undone.")
            }
            ["rancher", "uninstall"] => {
                Some("This deletes the node's identity in Rancher, and cannot be undone.")
            }
            _ => None,
        }
    }

    /// A server's upgrade to a release that is not known yet counts as one that is.
    fn is_one_way(&self, flags: &[String], node: &Rke2State) -> bool {
        let chosen = flags.iter().find_map(|flag| flag.strip_prefix("--version=")?.parse().ok());
        let selector = chosen.or_else(|| Some(self.wish.selector.as_ref()?.value.clone()));
        let fetcher = self.context.fetcher();
        let source = crate::resolve::choose::source(self.wish, &fetcher);
        match selector.and_then(|selector| source.pin_down(&selector).ok()?.version().cloned()) {
            Some(version) => node.is_one_way(&version),
            None => node.role == Role::Server && node.cluster.exists(),
        }
    }

    fn has_a_release(&self) -> bool {
        self.wish.selector.is_some() || self.wish.sources.artifact_path.is_some()
    }

    /// From an installed release, only what is one safe step away is offered.
    fn release(&self, installed: Option<&Version>) -> Result<Vec<String>> {
        if self.has_a_release() {
            return Ok(Vec::new());
        }
        let settings = DownloadSettings {
            retries: 0,
            stall_limit: Duration::from_secs(10),
            ..self.context.downloads.clone()
        };
        let downloader = Downloader::new(&settings, self.context.console);
        let mut channels = Source {
            sources: &self.wish.sources,
            platform: self.wish.platform,
            downloader: &downloader,
        }
        .channels();
        let problem = if channels.is_empty() {
            "The channel server does not answer."
        } else {
            "No channel has a release to step up to."
        };
        let is_a_step = |version: &Version| {
            installed.is_none_or(|old| version > old && version.minor().1 <= old.minor().1 + 1)
        };
        channels.retain(|(name, version)| name != "testing" && is_a_step(version));
        channels.sort_by_key(|(name, version)| {
            (name != "stable", name != "latest", std::cmp::Reverse(version.clone()))
        });
        let mut options: Vec<_> = channels
            .iter()
            .take(MOST_CHANNELS)
            .map(|(name, version)| (format!("{name:<7} {version}"), Some(version.to_string())))
            .collect();
        options.push(("another release".into(), None));
        let chosen = if channels.is_empty() {
            say(problem);
            None
        } else {
            select("Which release", &options)?
        };
        let typed = || {
            until(
                || line("Release, such as v1.33.1+rke2r1"),
                |text| {
                    text.parse::<Selector>()
                        .map(|_| text.to_owned())
                        .map_err(|cause| format!("That will not do: {cause}."))
                },
            )
        };
        Ok(vec![format!("--version={}", chosen.map_or_else(typed, Ok)?)])
    }

    fn found(&self) -> Result<Vec<String>> {
        let mut flags = self.release(None)?;
        let cnis: &[&str] = if confirm("Will Windows nodes join this cluster?", false)? {
            &["calico", "flannel"]
        } else {
            &["canal", "calico", "cilium", "flannel"]
        };
        let cni = select(
            "Which network plugin (it cannot be changed later)",
            &cnis.iter().map(|cni| (cni, cni)).collect::<Vec<_>>(),
        )?;
        let config = ConfigArgs {
            cni: vec![cni.to_string()],
            tls_san: Vec::from_iter(name_of_the_cluster()?),
            ..machine::ask(&self.context.root)?
        };
        flags.extend(NodeArgs { config, ..NodeArgs::default() }.to_arguments());
        flags.push("--start".into());
        Ok(flags)
    }

    fn join(&self) -> Result<Vec<String>> {
        let roles =
            [("An agent, which runs workloads", Role::Agent), ("Another server", Role::Server)];
        let role = if Os::HOST == Os::Linux { select("Join as", &roles)? } else { Role::Agent };
        let (server, pin) = loop {
            let (server, ca) = until(
                || line("Address of a server"),
                |text| {
                    let server: ServerUrl =
                        text.parse().map_err(|cause| format!("That will not do: {cause}."))?;
                    let findings = Visit {
                        server: &server,
                        role,
                        token: None,
                        agent_token: None,
                        pin: &CaPin::default(),
                    }
                    .look();
                    let problem = findings.problem().map(told).unwrap_or_default();
                    findings.ca.map(|ca| (server, ca)).ok_or(problem)
                },
            )?;
            say(&format!("Its CA is {}, with the SHA-256\n  {}", ca.subject(), ca.checksum()));
            say(
                "A server shows its own with\n  sha256sum /var/lib/rancher/rke2/server/tls/server-ca.crt",
            );
            if confirm("Is that your cluster's CA?", false)? {
                break (server, CaPin { file: None, checksum: Some(ca.checksum()) });
            }
        };
        say(match role {
            Role::Agent => {
                "A server prints a token for agents with\n  sudo rke2-install generate agent-token"
            }
            Role::Server => "A server has the token in\n  /var/lib/rancher/rke2/server/token",
        });
        let (token, of_the_cluster) = until(
            || hidden("Token (hidden)"),
            |text| {
                let token: Token = unquoted(text.trim())
                    .parse()
                    .map_err(|cause| format!("That will not do: {cause}."))?;
                let visit = Visit {
                    server: &server,
                    role,
                    token: Some(&token),
                    agent_token: None,
                    pin: &pin,
                };
                let findings = visit.look();
                if findings.is_admitted() {
                    Ok((token.clone(), visit.kubernetes_version(&findings)))
                } else {
                    Err(findings.problem().map(told).unwrap_or_default())
                }
            },
        )?;
        let mut flags = match of_the_cluster {
            Ok(version) if !self.has_a_release() => {
                say(&format!(
                    "The token is accepted. The cluster runs {version}, so this node will too."
                ));
                vec![format!("--version={version}")]
            }
            _ => {
                say("The token is accepted. Choose the servers' release, or an older one.");
                self.release(None)?
            }
        };
        let join = JoinArgs {
            server: Some(server.to_string()),
            token: Some(token.expose().into()),
            token_file: None,
            trust: TrustArgs { ca_checksum: pin.checksum, ..TrustArgs::default() },
        };
        flags.extend(
            NodeArgs {
                role: Some(role),
                join,
                config: machine::ask(&self.context.root)?,
                ..NodeArgs::default()
            }
            .to_arguments(),
        );
        Ok(flags)
    }

    fn register(&self) -> Result<Choice> {
        say("Copy the cluster's registration command from Rancher, with the roles ticked.");
        let whole_command = || {
            let mut text = hidden("Paste it (hidden)")?;
            while text.trim_end().ends_with(['\\', '`']) {
                text = format!(
                    "{} {}",
                    text.trim_end().trim_end_matches(['\\', '`']),
                    hidden("And the next line")?
                );
            }
            Ok(text)
        };
        until(whole_command, |text| {
            let pasted = paste::parse(text).ok_or("That is not a registration command.")?;
            let variables = pasted.variables.iter().map(|(name, _)| name.clone()).collect();
            inputs::paste_variables(pasted.variables);
            let arguments: Vec<OsString> = ["rancher", "register"]
                .map(String::from)
                .into_iter()
                .chain(pasted.arguments)
                .map(Into::into)
                .collect();
            let flags =
                self.try_out(&arguments).map_err(|error| format!("{error}\n  {}", error.fix))?;
            Ok(Choice { command: &["rancher", "register"], flags, variables, irreversible: None })
        })
    }

    /// A dry run proves Rancher's address and CA. Its token cannot be tried without making a machine.
    fn try_out(&self, arguments: &[OsString]) -> Result<Vec<String>> {
        let flags = spelling::normalise(arguments)?
            .into_iter()
            .skip(2)
            .map(|flag| flag.to_string_lossy().into_owned())
            .collect();
        let root =
            self.context.root.dir().into_iter().flat_map(|dir| ["--root".into(), dir.into()]);
        let trial: Vec<OsString> = arguments
            .iter()
            .cloned()
            .chain(root)
            .chain(["--dry-run", "--timeout=10s", "--skip-check=host"].map(Into::into))
            .collect();
        if let Some(command) = parse(&trial)?
            && let Some(error) =
                attempt(command.arguments(), &trial, &Console::new(Verbosity::Quiet)).answer.failure
        {
            return Err(error);
        }
        Ok(flags)
    }
}

fn remove(node: &Rke2State) -> Result<Vec<String>> {
    let delete = if node.cluster.has_datastore {
        ("Delete it, with the cluster's datastore and snapshots", Some("--delete-datastore"))
    } else {
        ("Delete it", None)
    };
    let flag = select("What becomes of its data", &[("Keep it", Some("--keep-data")), delete])?;
    Ok(flag.into_iter().chain(["--yes"]).map(str::to_owned).collect())
}

/// Nodes must reach a cluster of several servers by an address that outlives any one of them.
fn name_of_the_cluster() -> Result<Option<String>> {
    let judge =
        |text: &str| values::host_name(text).map_err(|cause| format!("That will not do: {cause}."));
    if confirm("Will it have several servers, for high availability?", false)? {
        say("It takes three servers, behind a load balancer, a virtual IP or a DNS name.");
        return until(|| line("That fixed name or address"), judge).map(Some);
    }
    until(
        || line("A DNS name for the cluster, or nothing"),
        |text| if text.is_empty() { Ok(None) } else { judge(text).map(Some) },
    )
}
