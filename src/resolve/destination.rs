//! Where a file of the user's may go on the node, and what is kept of the one that it replaces.

use crate::config::registries::Registries;
use crate::config::{Config, EnvironmentFile, keys, masked_line};
use crate::error::{Error, Fix, Remedy, Result};
use crate::host::files::{self, FileAccess};
use crate::host::{NodePath, Os, Role, Root, system};
use crate::node::layout::{self, CONFIG_DIR, FAPOLICYD_RULES, PROFILE_SCRIPT};
use crate::node::rke2::ownership::among;
use crate::node::rke2::{ClusterData, NODE_PASSWORD_DIR, packaged_charts};
use crate::node::{Layout, StaticPod, kubeconfig_of};
use crate::plan::{Content, FileChange};
use crate::release::tool::tool_name;
use std::io::ErrorKind::{NotADirectory, NotFound};

/// Entries of folders in the data dir. A `*` stands for any text.
type Entries = [(&'static str, &'static [&'static str]); 2];

const DATA: Entries = [
    ("server", &["db", "db.*", "backups", "copying", "restoring", "kine.sock"]),
    ("agent", &["containerd"]),
];
const CREDENTIALS: Entries = [
    ("server", &["tls", "tls-*", "cred", "cred-old-*", "token", "agent-token", "node-token"]),
    ("agent", &["client-*", "server-ca.crt", "serving-kubelet.*", "*.kubeconfig"]),
];

pub struct Destinations<'a> {
    pub root: &'a Root,
    pub layout: &'a Layout,
    pub config: &'a Config,
}

impl Destinations<'_> {
    /// For `--file`. `path` has no links.
    pub fn require_open(&self, path: &NodePath) -> Result<()> {
        let refuse = |what: &str, fix: Fix| {
            Err(Error::usage(format!("no given file may go to {path}, which is {what}"), fix))
        };
        if self.is_among(path, [self.config.path.clone()])? {
            return refuse(
                "RKE2's config",
                Remedy::Config.worded("Use --config-from, which checks it first."),
            );
        }
        if self.is_among(path, [Registries::path(self.config)])? {
            return refuse(
                "RKE2's registries",
                Remedy::Registries.worded("Use --registries-from, which checks it first."),
            );
        }
        self.require_the_users(path, refuse)
    }

    /// For `--remove-file`. The folders in `path` have no links.
    pub fn require_removable(&self, path: &NodePath) -> Result<()> {
        let Self { root, layout, config } = *self;
        let refuse = |what: &str, fix: Fix| {
            Err(Error::usage(format!("rke2-install does not remove {path}, which is {what}"), fix))
        };
        if self.is_among(&root.follow(path)?, [config.path.clone()])? {
            return refuse(
                "RKE2's config",
                Remedy::OneNodeFlag.worded("Remove its keys with --unset."),
            );
        }
        self.require_the_users(path, refuse)?;
        let charts = packaged_charts(root, &layout.data_dir)?;
        let manifests = layout.data_dir.join("server/manifests");
        if self.is_among(path, charts.iter().map(|name| manifests.join(name)))? {
            let fix = "RKE2 writes it again at each start. List it under `disable` in config.yaml.";
            return refuse("a chart of RKE2's own", fix.into());
        }
        let entry = root.entry(path)?;
        match entry.symlink_metadata() {
            Ok(found) if found.is_file() => Ok(()),
            Ok(found) if found.is_dir() => refuse("a folder", "Name each file in it.".into()),
            Ok(found) if found.is_symlink() => refuse("a link", "Remove it yourself.".into()),
            Ok(_) => refuse("a device, a pipe or a socket", "Remove it yourself.".into()),
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(()),
            Err(cause) => Err(Error::file("inspect", &entry, &cause)),
        }
    }

    /// `refuse` gets what the file is, if it is RKE2's or this tool's, and the fix.
    fn require_the_users(
        &self,
        path: &NodePath,
        refuse: impl Fn(&str, Fix) -> Result<()>,
    ) -> Result<()> {
        let Self { root, layout, config } = *self;
        if self.is_among(path, self.own_files())? || path.name() == tool_name(Os::HOST) {
            return refuse(
                "one of the files that rke2-install manages",
                "Choose another path.".into(),
            );
        }
        let pods =
            StaticPod::ALL.iter().map(|pod| format!("agent/pod-manifests/{}.yaml", pod.name()));
        if self.is_among(path, pods.map(|pod| layout.data_dir.join(pod)))? {
            return refuse(
                "a static pod of RKE2's own",
                "Change that pod through config.yaml.".into(),
            );
        }
        let programs = ["bin", "data", "releases"].map(|name| layout.data_dir.join(name));
        let identity = [NodePath::fixed(NODE_PASSWORD_DIR), kubeconfig_of(config)];
        let is_a_credential = self.is_in(path, CREDENTIALS)? || self.is_among(path, identity)?;
        // RKE2 takes the CAs that it finds at its first start. That is how a cluster gets custom ones.
        if self.is_in(path, DATA)?
            || self.is_among(path, programs)?
            || is_a_credential && ClusterData::observe(root, &layout.data_dir).exists()
        {
            return refuse("RKE2's own data", "Choose another path.".into());
        }
        Ok(())
    }

    /// A release's environment files are there to be edited.
    fn own_files(&self) -> Vec<NodePath> {
        let mut own = vec![layout::state_dir(), layout::hold()];
        own.extend([PROFILE_SCRIPT, FAPOLICYD_RULES].map(NodePath::fixed));
        let members = layout::usual_members().into_iter().filter(|name| !name.ends_with(".env"));
        own.extend(members.map(|member| self.layout.destination(&member)));
        own
    }

    /// Whether `path` is one of `places`, or inside one.
    fn is_among(
        &self,
        path: &NodePath,
        places: impl IntoIterator<Item = NodePath>,
    ) -> Result<bool> {
        for place in places {
            let place = self.root.follow(&place)?;
            if *path == place || path.is_inside(&place) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_in(&self, path: &NodePath, entries: Entries) -> Result<bool> {
        for (folder, patterns) in entries {
            let folder = self.root.follow(&self.layout.data_dir.join(folder))?;
            let name = path.names().get(folder.names().len()).filter(|_| path.is_inside(&folder));
            // An entry such as `db` may itself be a link to another disk.
            if name.is_some_and(|name| among(patterns)(name))
                || self.is_among(path, patterns.iter().map(|name| folder.join(name)))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `change`, and where it replaces a file, the copy that is kept of that one.
    pub fn keeping_the_old(&self, change: FileChange) -> Result<Vec<FileChange>> {
        let path = &change.path;
        let file = self.root.locate(path)?;
        if !file.exists() {
            return Ok(vec![change]);
        }
        if !file.is_file() {
            let message = format!("{path} is a device, a pipe or a socket");
            return Err(Error::usage(message, "Choose another path."));
        }
        let (_, copy) = self.copy_of(path, "a copy of the file that is replaced")?;
        let replacement = if system::is_world_readable(&file) && self.gets_a_secret(&change)? {
            let purpose = "a file of yours that gets a secret, and is closed to other users";
            FileChange { access: FileAccess::Secret, purpose, ..change }
        } else {
            FileChange { access: FileAccess::AsBefore, ..change }
        };
        Ok(copy.into_iter().chain([replacement]).collect())
    }

    /// Only RKE2's settings are judged. Another file may have readers that we do not know of.
    fn gets_a_secret(&self, change: &FileChange) -> Result<bool> {
        let Some(Content::Bytes(bytes)) = &change.content else { return Ok(false) };
        let has_a_password = |text: &str| masked_line(text, &[]) != text;
        if self.is_among(&change.path, self.environment_files())? {
            let variables = EnvironmentFile::of(&change.path, bytes.clone()).variables();
            let mut variables = variables.iter();
            return Ok(
                variables.any(|each| keys::is_secret(&each.name) || has_a_password(&each.value))
            );
        }
        for (name, document) in self.config.files() {
            if !self.is_among(&change.path, name.parse::<NodePath>().ok())? {
                continue;
            }
            let mut lines =
                document.text.lines().filter(|line| !line.trim_start().starts_with('#'));
            return Ok(document.entries.iter().any(|entry| keys::is_secret(&entry.key))
                || lines.any(has_a_password));
        }
        Ok(false)
    }

    fn environment_files(&self) -> Vec<NodePath> {
        let mut files = Vec::new();
        if Os::HOST == Os::Linux {
            for role in [Role::Server, Role::Agent] {
                files.extend(layout::environment_files(role));
                files.push(self.layout.unit_environment(role));
            }
        }
        files
    }

    /// Where the file's copy is kept, and the change that makes it unless it is there already.
    /// Copies are numbered from 1, which is the oldest.
    pub fn copy_of(
        &self,
        path: &NodePath,
        purpose: &'static str,
    ) -> Result<(NodePath, Option<FileChange>)> {
        let file = self.root.locate(path)?;
        let digest = files::digest(&file)?;
        // An uninstall deletes `configs`, and so a copy goes when the file itself does.
        let in_data_dir = ["server", "agent"].map(|name| self.layout.data_dir.join(name));
        // The copy of an environment file goes too, because it may hold the proxy's password.
        let goes_with_rke2 = self.is_among(path, in_data_dir)?
            || self.is_among(path, self.environment_files())?
            || path.is_inside(&NodePath::fixed(CONFIG_DIR));
        let folder = if goes_with_rke2 { "configs/replaced" } else { "replaced" };
        let place = |number: u64| {
            layout::state_dir().join(folder).join(format!("{}.{number}", path.without_drive()))
        };
        let mut number = 1;
        while self.root.exists(&place(number)) {
            if files::has_digest(&self.root.locate(&place(number))?, digest)? {
                return Ok((place(number), None));
            }
            number += 1;
        }
        let copy = FileChange {
            content: Some(Content::Foreign { file, digest }),
            access: FileAccess::Secret,
            ..FileChange::removal(place(number), purpose)
        };
        Ok((place(number), Some(copy)))
    }
}
