//! From a backup, or a bare snapshot, to the install that restores it.

use crate::backup::{Backup, Database, Header, Snapshot};
use crate::checks::members::Etcd;
use crate::checks::{self, addresses};
use crate::config::registries::Registries;
use crate::config::{Config, ConfigFile, Token};
use crate::error::{Code, Error, FileContext, Result};
use crate::host::{NodePath, Os, Role};
use crate::node::Rke2State;
use crate::plan::ServiceIntent;
use crate::plan::rke2::DatabaseChange;
use crate::release::{Selector, Version};
use crate::request::{Given, Install, NodeSpec};
use crate::run::Context;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A backup or a bare snapshot that is whole, with the token that opens it.
pub struct Source {
    path: PathBuf,
    database: Database,
    token: Token,
    pub saved: SystemTime,
    /// A bare snapshot has neither.
    header: Option<Header>,
    files: Vec<(NodePath, Vec<u8>)>,
}

pub fn require_a_server(node: &Rke2State) -> Result<()> {
    if Os::HOST == Os::Linux && node.role == Role::Server {
        return Ok(());
    }
    Err(Error::new(
        Code::CheckFailed,
        "only a server has a database, and this node is an agent",
        "After a restore, an agent needs only `rke2-install restart`.",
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

impl Source {
    /// `given` is the token from the command line.
    pub fn open(
        path: &Path,
        given: Option<&Token>,
        node: &Rke2State,
        context: &Context,
    ) -> Result<Self> {
        context.console.info(format!("Checking {}", path.display()));
        let source = if Backup::is_one(path) {
            Self::of_a_backup(path, given)?
        } else {
            Self::of_a_snapshot(path, given, node, context)?
        };
        context.enforce(checks::restore::is_of_this_cluster(node, &source.token))?;
        Ok(source)
    }

    fn of_a_backup(path: &Path, given: Option<&Token>) -> Result<Self> {
        let Backup { header, token, files, database } = Backup::read(path)?;
        if given.is_some_and(|given| !given.has_the_secret_of(&token)) {
            return Err(Error::new(
                Code::TokenRejected,
                format!("the given token is not the one in {}", path.display()),
                "Leave out --token and RKE2_TOKEN. A backup has its own.",
            ));
        }
        if let Database::Etcd(snapshot) = &database
            && !snapshot.is_opened_by(&token)?
        {
            return Err(wrong_token(path));
        }
        let saved = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(header.saved));
        let saved = saved.unwrap_or_else(SystemTime::now);
        Ok(Self { path: path.into(), database, token, saved, header: Some(header), files })
    }

    fn of_a_snapshot(
        path: &Path,
        given: Option<&Token>,
        node: &Rke2State,
        context: &Context,
    ) -> Result<Self> {
        let scratch = context.root.locate(&node.layout.data_dir)?;
        let snapshot = Snapshot::open(path, &scratch, context.fetcher().space)?.ok_or_else(|| {
            Error::new(
                Code::CheckFailed,
                format!("{} is neither a backup of rke2-install's nor an etcd snapshot", path.display()),
                "Check the path. If you have compressed or encrypted the file, undo that first.",
            )
        })?;
        snapshot.verify()?;
        let own =
            [node.cluster.server_token.clone(), node.config.token(&context.root).ok().flatten()];
        let tokens: Vec<Token> = match given {
            Some(given) => vec![given.clone()],
            None => own.into_iter().flatten().collect(),
        };
        for token in tokens {
            if snapshot.is_opened_by(&token)? {
                let saved = path.metadata().and_then(|file| file.modified()).on("inspect", path)?;
                let database = Database::Etcd(snapshot);
                return Ok(Self {
                    path: path.into(),
                    database,
                    token,
                    saved,
                    header: None,
                    files: Vec::new(),
                });
            }
        }
        Err(wrong_token(path))
    }

    /// Fills in all that the command line leaves open.
    pub fn complete(
        &self,
        install: &mut Install,
        node: &Rke2State,
        context: &Context,
    ) -> Result<()> {
        let wrote: Option<Version> = self.header.as_ref().map(|header| header.version.clone());
        match &wrote {
            Some(version) => {
                name_the_release(install, Selector::Exact(version.clone()), "the backup")
            }
            None if node.installed.is_none() && !install.settings.names_a_release => {
                return Err(Error::usage(
                    "a bare snapshot does not tell its release, and none is installed",
                    "Name the one that saved it, with --version or --artifact-path.",
                ));
            }
            None => {}
        }
        let database = self.database.clone();
        with_a_database_change(
            install,
            DatabaseChange::Restore { database, source: self.path.clone(), wrote },
        );

        let settings = &mut install.settings;
        // The cluster that `server:` names is the one that is being replaced.
        settings.offline = true;
        settings.join = Default::default();
        let has_a_config = node.config_error.is_some()
            || node.config.files().any(|(_, document)| !document.entries.is_empty());
        if !has_a_config {
            self.add_the_config(settings, node, context)?;
        }
        let in_force =
            node.config.token(&context.root).ok().flatten().or(node.cluster.server_token.clone());
        let is_in_force = in_force.is_some_and(|own| own.has_the_secret_of(&self.token))
            && node.cluster.has_server_ca
            && settings.replacement.is_none();
        // Until the reset has written the cluster's CA, the hash in the long form would match none.
        if !is_in_force {
            settings.join.token = self.token.expose_secret_part().parse().ok();
        }
        Ok(())
    }

    /// Files that the machine has, or that the command line gives, are left as they are.
    fn add_the_config(
        &self,
        settings: &mut NodeSpec,
        node: &Rke2State,
        context: &Context,
    ) -> Result<()> {
        let Some(header) = &self.header else { return Ok(()) };
        let file_of = |(path, bytes): &(NodePath, Vec<u8>)| ConfigFile {
            name: format!("{path} in the backup"),
            bytes: bytes.clone(),
        };
        let main = self.files.iter().find(|(path, _)| *path == header.config).map(file_of);
        settings.replacement = settings.replacement.take().or(main);
        let mut config = Config::load(
            &context.root,
            &node.config.path,
            settings.replacement.as_ref(),
            &node.launch,
        )?;
        let their_drop_ins = Config::without_files(&header.config, &node.launch).drop_in_dir();
        let mut others = Vec::new();
        for entry in self.files.iter().filter(|(path, _)| *path != header.config) {
            let (path, _) = entry;
            let is_a_drop_in = path.parent() == their_drop_ins;
            let path =
                if is_a_drop_in { config.drop_in_dir().join(path.name()) } else { path.clone() };
            let is_given = settings.files.others.iter().any(|(given, _)| *given == path);
            if !is_given && !context.root.exists(&path) {
                config = config.with_file(&path, &file_of(entry))?;
                others.push((path, file_of(entry)));
            }
        }
        for (path, file) in others {
            if path == Registries::path(&config) {
                settings.registries.get_or_insert(file);
            } else {
                settings.files.others.push((path, file));
            }
        }
        Ok(())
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
        if matches!(self.database, Database::Sqlite { .. }) {
            return Ok(());
        }
        if node.service.is_none() {
            return Err(Error::usage(
                "only RKE2 itself can restore etcd, and there is no service manager here to run it",
                "Leave out --root.",
            ));
        }
        let peers = self.header.as_ref().map(|header| header.peers.as_slice()).unwrap_or_default();
        let etcd = Etcd::ask(&context.root, &node.layout, peers);
        let own = addresses::own_address(config);
        context.enforce(etcd.and_then(|etcd| checks::restore::peers_are_stopped(&etcd, own)))
    }

    pub fn database(&self) -> &Database {
        &self.database
    }
}

fn wrong_token(path: &Path) -> Error {
    Error::new(
        Code::TokenRejected,
        format!("no token at hand opens {}", path.display()),
        "Give the server token that the cluster had when the snapshot was saved, with --token or \
         --token-file. Its servers have it in /var/lib/rancher/rke2/server/token.",
    )
}
