//! What the wizard asks. Each answer is checked before the next question.

use super::prompts::{confirm, hidden, line, say, select, until};
use super::{Choice, paste};
use crate::checks::Check;
use crate::checks::server::{CaPin, Visit};
use crate::cli::{attempt, inputs, parse, spelling, values};
use crate::commands::Context;
use crate::commands::request::ReleaseWish;
use crate::config::{ServerUrl, Token};
use crate::console::{Console, Verbosity};
use crate::error::Result;
use crate::host::{Os, Role};
use crate::net::{DownloadSettings, Downloader};
use crate::node::Node;
use crate::node::agent::{Agent, Places};
use crate::release::{Selector, Source, Version};
use crate::text::unquoted;
use std::ffi::OsString;
use std::time::Duration;

const MOST_CHANNELS: usize = 8;

pub struct Interview<'a> {
    pub context: &'a Context<'a>,
    pub wish: &'a ReleaseWish,
}

#[derive(Clone, Copy)]
enum Task {
    Found,
    Join,
    Register,
    Upgrade,
    Remove,
    Plain(&'static [&'static str], &'static [&'static str]),
}

fn told(check: &Check) -> String {
    format!("{}\n  {}", check.message, check.fix.as_deref().unwrap_or_default())
}

impl Interview<'_> {
    pub fn hold(&self) -> Result<Choice> {
        let root = &self.context.root;
        let (node, agent) =
            (Node::observe(root, None, None)?, Agent::observe(root, &Places::default())?);
        let (is_registered, is_in_use) = (
            agent.is_installed && agent.connection().is_some(),
            node.installed.is_some() && (node.cluster.exists() || node.is_started()),
        );
        let (is_free, has_rke2) =
            (!is_registered && !is_in_use, !is_registered && node.installed.is_some());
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
        let offered: Vec<(&str, Task)> = tasks
            .into_iter()
            .filter(|(is_offered, ..)| *is_offered)
            .map(|(_, label, task)| (label, task))
            .collect();
        say(&node.version().map_or("RKE2 is not installed here.".into(), |version| {
            format!("This machine has RKE2 {version} ({}).", node.role)
        }));
        say("Nothing changes until you confirm the plan. Ctrl-C leaves.\n");
        let (command, flags): (&[&str], _) = match select("What do you want to do", &offered)? {
            Task::Found => (&[], self.found()?),
            Task::Join => (&[], self.join()?),
            Task::Register => return self.register(),
            Task::Upgrade => (&["upgrade"], self.release(node.version())?),
            Task::Remove => (&["uninstall"], remove(&node)?),
            Task::Plain(command, flags) => {
                (command, flags.iter().map(|flag| flag.to_string()).collect())
            }
        };
        Ok(Choice { command, flags, variables: Vec::new() })
    }

    /// From an installed release, only what is one safe step away is offered.
    fn release(&self, installed: Option<&Version>) -> Result<Vec<String>> {
        if self.wish.selector.is_some() || self.wish.sources.artifact_path.is_some() {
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
        let judge = |text: &str| {
            Some(text)
                .filter(|text| !text.is_empty())
                .map(values::host_name)
                .transpose()
                .map_err(|cause| format!("That will not do: {cause}."))
        };
        let name = until(|| line("A DNS name for the cluster, or nothing"), judge)?;
        flags.extend(
            [format!("--cni={cni}")]
                .into_iter()
                .chain(name.map(|name| format!("--tls-san={name}")))
                .chain(["--start".into()]),
        );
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
                    let findings =
                        Visit { server: &server, role, token: None, pin: &CaPin::default() }.look();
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
        let token = until(
            || hidden("Token (hidden)"),
            |text| {
                let token: Token = unquoted(text.trim())
                    .parse()
                    .map_err(|cause| format!("That will not do: {cause}."))?;
                let findings =
                    Visit { server: &server, role, token: Some(&token), pin: &pin }.look();
                let is_accepted = findings
                    .checks
                    .iter()
                    .any(|check| check.id == "server.token" && check.fix.is_none());
                if is_accepted {
                    Ok(token)
                } else {
                    Err(findings.problem().map(told).unwrap_or_default())
                }
            },
        )?;
        say("The token is accepted. Choose the servers' release, or an older one.");
        let mut flags = self.release(None)?;
        flags.extend([
            format!("--type={role}"),
            format!("--server={server}"),
            format!("--token={}", token.expose()),
        ]);
        flags.extend(pin.checksum.map(|checksum| format!("--ca-checksum={checksum}")));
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
            Ok(Choice { command: &["rancher", "register"], flags, variables })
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
        parse(&trial)?.map_or(Ok(()), |command| {
            attempt(&command, &trial, &Console::new(Verbosity::Quiet)).1
        })?;
        Ok(flags)
    }
}

fn remove(node: &Node) -> Result<Vec<String>> {
    let delete = match node.cluster.has_datastore {
        true => {
            ("Delete it, with the cluster's datastore and snapshots", Some("--delete-datastore"))
        }
        false => ("Delete it", None),
    };
    let flag = select("What becomes of its data", &[("Keep it", Some("--keep-data")), delete])?;
    Ok(flag.into_iter().chain(["--yes"]).map(str::to_owned).collect())
}
