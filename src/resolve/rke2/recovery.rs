//! From a backup, or a bare snapshot, to the install that restores it.

use super::rebuild;
use crate::apply::rke2::database;
use crate::backup::{Backup, Bootstrap, Database, Header, Part, SavedConfig, Snapshot};
use crate::checks::{self, Check, CheckId};
use crate::config::{Change, Config, Edit, Token};
use crate::digest::Sha256;
use crate::error::{Code, Error, Remedy, Result};
use crate::etcd::Etcd;
use crate::host::{Os, Role, Root, address};
use crate::net::CaBundle;
use crate::node::{Rke2State, cluster_name};
use crate::plan::ServiceIntent;
use crate::plan::rke2::DatabaseChange;
use crate::release::{Selector, Version};
use crate::request::{Given, Install, NodeSpec};
use crate::run::Context;
use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// etcd advises seven members at most, and a damaged file may list any number.
const MOST_PEERS: usize = 32;

/// A backup or a bare snapshot that is whole, with the token that opens it.
pub struct Source {
    path: PathBuf,
    database: Database,
    token: Token,
    bootstrap: Bootstrap,
    pub saved: SystemTime,
    /// The name of the cluster that it is of, if it tells one.
    pub cluster: Option<String>,
    /// A bare snapshot has none.
    header: Option<Header>,
    /// It is read only for a new machine.
    config: Option<SavedConfig>,
}

pub fn require_a_server(node: &Rke2State) -> Result<()> {
    if Os::HOST == Os::Linux && node.role == Role::Server {
        return Ok(());
    }
    Err(Error::new(
        Code::CheckFailed,
        "only a server has a database, and this node is an agent",
        Remedy::OneNodeFlag.worded("After a restore, an agent needs only `rke2-install restart`."),
    ))
}

/// Makes `install` one that changes the database, and ends with a server that runs.
pub fn with_a_database_change(install: &mut Install, change: DatabaseChange) {
    let settings = &mut install.settings;
    settings.role = Some(Role::Server);
    settings.service.intent = ServiceIntent::StartOrRestart;
    settings.service.enable = true;
    settings.maintenance.database = Some(change);
}

pub fn name_the_release(install: &mut Install, selector: Selector, by: &'static str) {
    if !install.settings.names_a_release {
        install.release.selector = Some(Given { value: selector, by });
        install.settings.names_a_release = true;
    }
}

/// False on a new machine, also once a reset that did not finish has left data and CAs there.
pub fn has_a_cluster(root: &Root, node: &Rke2State) -> bool {
    node.cluster.exists() && !database::is_held_as_a_new_machine(root)
}

impl Source {
    /// `given` is the token from the command line.
    pub fn open(
        file: &Part,
        given: Option<&Token>,
        node: &Rke2State,
        context: &Context,
    ) -> Result<Self> {
        let root = &context.root;
        context.console.info(format!("Checking {}", file.path.display()));
        let source = if Backup::is_one(file)? {
            Self::of_a_backup(file, given, node, root)?
        } else {
            Self::of_a_snapshot(file, given, node, context)?
        };
        if node.cluster.has_datastore && has_a_cluster(root, node) {
            let own = node.ca_of_its_data(root);
            let theirs = source.bootstrap.server_ca.as_ref();
            context.enforce(own.and_then(|own| {
                checks::restore::is_of_this_cluster(&own, theirs, &source.token)
            }))?;
        }
        if let Some(theirs) = &source.cluster
            && let Some(own) = cluster_name(root)?
        {
            context.enforce(checks::restore::has_the_name(&own, theirs))?;
        }
        Ok(source)
    }

    /// The hash of its cluster's CA, as a token has it.
    pub fn ca(&self) -> Option<Sha256> {
        self.bootstrap.server_ca.as_ref().map(CaBundle::token_hash).or(self.token.ca_hash)
    }

    fn of_a_backup(
        file: &Part,
        given: Option<&Token>,
        node: &Rke2State,
        root: &Root,
    ) -> Result<Self> {
        let path = &file.path;
        let Backup { header, token, files, database } = Backup::read(file)?;
        if given.is_some_and(|given| !given.has_the_secret_of(&token)) {
            return Err(Error::new(
                Code::TokenRejected,
                format!("the given token is not the one in {}", path.display()),
                Remedy::token("the token of the backup, or none,")
                    .worded("Leave out --token and RKE2_TOKEN.")
                    .and("A backup has its own."),
            ));
        }
        let mut config = None;
        if !has_a_cluster(root, node) {
            config = Some(SavedConfig::read(&header.config, files)?);
        }
        let bootstrap = match &database {
            Database::Etcd(snapshot) => {
                snapshot.decrypt(&token)?.ok_or_else(|| wrong_token(path))?
            }
            Database::Sqlite { .. } => {
                let agent_token = config.as_ref().map(SavedConfig::agent_token).transpose()?;
                Bootstrap { agent_token: agent_token.flatten(), ..Bootstrap::default() }
            }
        };
        let cluster = match &header.cluster {
            Some(name) => Some(name.clone()),
            None => database.cluster_name()?,
        };
        Ok(Self {
            path: path.into(),
            cluster,
            database,
            token,
            bootstrap,
            saved: header.time(),
            config,
            header: Some(header),
        })
    }

    fn of_a_snapshot(
        file: &Part,
        given: Option<&Token>,
        node: &Rke2State,
        context: &Context,
    ) -> Result<Self> {
        let scratch = context.root.locate(&node.layout.data_dir)?;
        let path = &file.path;
        let snapshot = Snapshot::of(file.clone(), &scratch, context.fetcher().space)?
            .ok_or_else(|| crate::backup::of_another_kind(path))?;
        snapshot.verify()?;
        let own =
            [node.cluster.server_token.clone(), node.config.token(&context.root).ok().flatten()];
        let tokens: Vec<Token> = match given {
            Some(given) => vec![given.clone()],
            None => own.into_iter().flatten().collect(),
        };
        for token in tokens {
            if let Some(bootstrap) = snapshot.decrypt(&token)? {
                return Ok(Self {
                    path: path.into(),
                    cluster: snapshot.cluster_name()?,
                    saved: snapshot.saved(),
                    database: Database::Etcd(snapshot),
                    token,
                    bootstrap,
                    header: None,
                    config: None,
                });
            }
        }
        Err(wrong_token(path))
    }

    /// Fills in all that the command line leaves open. `node` gets the variables that the backup brings.
    pub fn complete(
        &self,
        install: &mut Install,
        node: &mut Rke2State,
        context: &Context,
    ) -> Result<()> {
        let root = &context.root;
        let wrote: Option<Version> = self.header.as_ref().map(|header| header.version.clone());
        match &wrote {
            Some(version) => {
                name_the_release(install, Selector::Exact(version.clone()), "the backup")
            }
            None if node.installed.is_none() && !install.settings.names_a_release => {
                return Err(Error::usage(
                    "a bare snapshot does not tell its release, and none is installed",
                    Remedy::release("the release that saved it")
                        .worded("Name the one that saved it, with --version or --artifact-path."),
                ));
            }
            None => {}
        }
        let database = Box::new(self.database.clone());
        with_a_database_change(
            install,
            DatabaseChange::Restore { database, source: self.path.clone(), wrote },
        );

        let settings = &mut install.settings;
        // The cluster that `server:` names is the one that is being replaced.
        settings.offline = true;
        settings.join = Default::default();
        if let Some((header, saved)) = self.header.as_ref().zip(self.config.clone())
            && !node.cluster.exists()
        {
            context.enforce(checks::restore::left_out(&header.left_out))?;
            rebuild::inherit(saved, header.address, settings, node, context)?;
        }
        let in_force = node.config.token(root).ok().flatten().or(node.cluster.server_token.clone());
        let is_in_force = in_force.is_some_and(|own| own.has_the_secret_of(&self.token))
            && node.cluster.has_server_ca
            && settings.replacement.is_none();
        // Until the reset has written the cluster's CA, the hash in the long form would match none.
        if !is_in_force {
            settings.join.token = self.token.expose_secret_part().parse().ok();
        }
        self.add_the_edits(settings, node, root)
    }

    /// Takes `server` out of the config, and adds the cluster's agent token if it is missing.
    fn add_the_edits(&self, settings: &mut NodeSpec, node: &Rke2State, root: &Root) -> Result<()> {
        let config = super::node::given_config(settings, node, root)?;
        // RKE2's procedure removes `server`. A server with an API server does well with one that a
        // drop-in keeps, as it falls back on its own data (k3s, `Bootstrap` in pkg/cluster/bootstrap.go).
        // The agent of an etcd-only server would wait for that server for ever (pkg/cli/server/server.go).
        let unset = Edit { key: "server".into(), change: Change::Unset };
        if config.is_on("disable-apiserver") || config.clone().edited(&unset).is_ok() {
            settings.edits.push(unset);
        }
        let is_set = |key: &str| match settings.edits.iter().rfind(|edit| edit.key == key) {
            Some(edit) => !matches!(edit.change, Change::Unset),
            None => config.text(key).is_some(),
        };
        if let Some(token) = self.own_agent_token()
            && !is_set("agent-token")
            && !is_set("agent-token-file")
        {
            settings.edits.push(Edit::set_text("agent-token", token.expose()));
        }
        Ok(())
    }

    fn own_agent_token(&self) -> Option<&Token> {
        self.bootstrap.agent_token.as_ref().filter(|token| !token.has_the_secret_of(&self.token))
    }

    /// `config` is the one that the server is to have.
    pub fn require_fit(&self, config: &Config, node: &Rke2State, context: &Context) -> Result<()> {
        let is_external = config.text("datastore-endpoint").is_some();
        let (kind, fits) = match self.database {
            Database::Etcd(_) => ("etcd", config.runs_etcd()),
            Database::Sqlite { .. } => {
                ("SQLite", !config.runs_etcd() && !is_external && config.text("server").is_none())
            }
        };
        if !fits {
            return Err(Error::new(
                Code::CheckFailed,
                format!(
                    "{} has {kind}'s data, and this server's config does not run {kind}",
                    self.path.display()
                ),
                "Restore it on a server that does, or on a new machine.",
            ));
        }
        if let Some(saved) = &self.config {
            context.enforce(checks::config::fits_the_backup(&saved.effective()?, config))?;
        }
        context.enforce(self.has_the_agent_token(config, &context.root)?)?;
        let Database::Etcd(snapshot) = &self.database else { return Ok(()) };
        if node.service.is_none() {
            return Err(Error::usage(
                "only RKE2 itself can restore etcd, and there is no service manager here to run it",
                Remedy::OneNodeFlag.worded("Leave out --root."),
            ));
        }
        let peers = self.peers(snapshot, node, &context.root)?;
        let peer_ca = self.bootstrap.etcd_peer_ca.as_ref();
        context.enforce(checks::restore::peers_are_stopped(&peers, peer_ca))
    }

    /// The reset writes the config's agent token into `cred/passwd`. If that is not the cluster's,
    /// the next start finds the file newer than the datastore, and exits.
    fn has_the_agent_token(&self, config: &Config, root: &Root) -> Result<Option<Check>> {
        let Some(theirs) = &self.bootstrap.agent_token else { return Ok(None) };
        let own = config.agent_token(root)?.unwrap_or(self.token.clone());
        Ok((!own.has_the_secret_of(theirs)).then(|| {
            Check::fail(
                CheckId::ConfigFixed,
                "this server's agent token is not the one in the backup, so RKE2 would not start",
                Remedy::UnsetKeys(vec!["agent-token".into(), "agent-token-file".into()])
                    .worded("Add `--unset agent-token --unset agent-token-file`.")
                    .and("The backup has its own."),
            )
        }))
    }

    /// The members of today and those of the backup's time, but for this machine.
    fn peers(&self, snapshot: &Snapshot, node: &Rke2State, root: &Root) -> Result<Vec<IpAddr>> {
        let mut peers = BTreeSet::from_iter(snapshot.members()?);
        peers.extend(self.header.iter().flat_map(|header| &header.peers));
        let etcd = Etcd::of_this_server(root, &node.layout);
        peers.extend(etcd.iter().flat_map(Etcd::others).map(|member| member.address));
        for (_, own) in address::interfaces() {
            peers.remove(&own);
        }
        Ok(peers.into_iter().filter(|peer| !peer.is_loopback()).take(MOST_PEERS).collect())
    }

    pub fn database(&self) -> &Database {
        &self.database
    }
}

fn wrong_token(path: &Path) -> Error {
    Error::new(
        Code::TokenRejected,
        format!("no token at hand opens {}", path.display()),
        Remedy::token("the server token that the cluster had when the snapshot was saved")
            .worded(
                "Give the server token that the cluster had when the snapshot was saved, with \
                 --token or --token-file.",
            )
            .and("Its servers have it in /var/lib/rancher/rke2/server/token."),
    )
}
