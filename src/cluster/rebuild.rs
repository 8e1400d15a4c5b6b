//! What new servers take from a backup before `cluster restore` gives the cluster its data.

use super::file::HostSpec;
use super::host::{Host, Volume};
use super::hosts::Hosts;
use super::labels;
use super::operator::Upload;
use super::protocol::job::{Job, Task};
use super::view::{Seen, View};
use crate::backup::{Backup, BackupSource, SavedConfig, edited};
use crate::checks::restore::not_put_in_place;
use crate::config::registries::Registries;
use crate::config::{Change, Config, Document, Edit, Value, keys};
use crate::digest::Digest;
use crate::error::Result;
use crate::host::{NodePath, Role};
use crate::node::layout::{CONFIG_DIR, DEFAULT_DATA_DIR};
use crate::text::list;

/// The settings go into a drop-in, because an apply leaves those as they are.
const DROP_IN: &str = "config.yaml.d/00-from-the-backup.yaml";
/// A server gets the tokens when it joins. The other keys say which server the backup was made on.
const WITHHELD: &str = "token agent-token agent-token-file node-name node-ip node-external-ip node-internal-dns \
    node-external-dns advertise-address bind-address node-label node-taint data-dir disable-etcd \
    disable-apiserver disable-controller-manager disable-scheduler disable-agent";

/// The settings and files of a backup that the cluster file leaves open.
#[derive(Default)]
pub struct Inheritance {
    /// The keys that the cluster file decides, or that belong to one server.
    withheld: Vec<String>,
    registries: Option<Vec<u8>>,
    /// With the paths that they have in the default data dir.
    files: Vec<(NodePath, Vec<u8>)>,
}

impl Inheritance {
    /// A bare snapshot has nothing to pass on.
    pub fn read(source: &BackupSource, hosts: &Hosts<'_>, view: &View<'_>) -> Result<Self> {
        let Some(Backup { header, files, .. }) = source.backup()? else {
            return Ok(Self::default());
        };
        let mut saved = SavedConfig::read(&header.config, files)?;
        let before = saved.effective()?;
        let is_in_the_file = |key: &str| {
            hosts.file.hosts.iter().any(|host| host.is_a_server() && host.settings.names(key))
        };
        let mut withheld = Vec::from_iter(before.keys());
        withheld.retain(|key| is_in_the_file(key) || WITHHELD.split(' ').any(|own| own == key));
        let addresses = saved.addresses(header.address)?;
        saved.drop_addresses(&addresses)?;
        for address in view.hosts.iter().filter_map(Seen::address) {
            saved.exempt_from_the_proxy(address, &addresses)?;
        }
        for key in withheld.iter().map(String::as_str).chain(["node-name"]) {
            saved.unset(key)?;
        }

        let mut inheritance = Self { withheld, ..Self::default() };
        let settings = flattened(&saved.effective()?)?;
        if !settings.entries.is_empty() {
            hosts.context.console.alert(format!(
                "New servers get these settings from the backup, in {DROP_IN}: {}. A server that \
                 you add later gets only those of the cluster file.",
                list(settings.entries.iter().map(|entry| keys::shown(&entry.key)))
            ));
            inheritance
                .files
                .push((NodePath::fixed(CONFIG_DIR).join(DROP_IN), settings.text.into()));
        }
        let environment =
            saved.environment.into_iter().map(|(path, file)| (path, file.into_bytes()));
        let data_dir = crate::node::data_dir_of(&before)?;
        for (path, bytes) in environment.chain(saved.other_files) {
            if path == Registries::path(&before) {
                inheritance.registries = Some(bytes).filter(|_| hosts.file.registries.is_none());
            } else if !path.is_inside(&data_dir.join("server/manifests")) {
                // The restored server gets the manifests, and one server is enough to apply them.
                let path = path.moved(&data_dir, &NodePath::fixed(DEFAULT_DATA_DIR));
                inheritance.files.push((path, bytes));
            }
        }
        Ok(inheritance)
    }

    /// The keys that the restored server must not take out of the backup by itself.
    pub fn withheld_from(&self, target: &HostSpec) -> Vec<String> {
        let settings = labels::with_labels_and_taints(target);
        let open =
            self.withheld.iter().filter(|key| *key != "token" && settings.get(key).is_none());
        open.cloned().collect()
    }

    /// A file that the host has, or gets from the cluster file, is left as it is.
    pub fn hand_to(&self, server: &Host<'_>, hosts: &Hosts<'_>) -> Result<()> {
        let usual = NodePath::fixed(DEFAULT_DATA_DIR);
        let chosen = server.spec.settings.list("data-dir").pop().and_then(|dir| dir.parse().ok());
        let place = |path: &NodePath| path.moved(&usual, chosen.as_ref().unwrap_or(&usual));
        let paths: Vec<String> =
            self.files.iter().map(|(path, _)| place(path).without_drive()).collect();
        if paths.is_empty() && self.registries.is_none() {
            return Ok(());
        }
        let digests = server.digests(paths.clone())?;
        let upload =
            |name: String, bytes: &[u8]| server.upload(&name, Upload::Bytes(bytes)).map(|()| name);
        let mut files = Vec::new();
        let mut passed_over = Vec::new();
        for ((path, (_, bytes)), digest) in paths.iter().zip(&self.files).zip(digests) {
            match digest {
                _ if server.spec.files.iter().any(|(given, _)| given == path) => {}
                None => {
                    files.push((path.clone(), upload(format!("inherited-{}", files.len()), bytes)?))
                }
                Some(digest) if digest != Digest::of(bytes) => passed_over.push(path.clone()),
                Some(_) => {}
            }
        }
        hosts.enforce(not_put_in_place(&server.spec.name, &passed_over))?;
        let registries = self
            .registries
            .as_ref()
            .map(|bytes| upload("inherited-registries".into(), bytes))
            .transpose()?;
        if files.is_empty() && registries.is_none() {
            return Ok(());
        }
        let job = Job { role: Some(Role::Server), ..Job::new(Task::Inherit { files, registries }) };
        server.run(job, Volume::Heard).map(drop)
    }
}

/// The settings of config.yaml and its drop-ins, as one file.
fn flattened(config: &Config) -> Result<Document> {
    let mut document = Document::default();
    for (_, file) in config.files() {
        for entry in &file.entries {
            let key = entry.key.trim_end_matches('+');
            let is_a_list = keys::lookup(key).is_some_and(|known| known.kind == keys::Kind::List);
            let value = if is_a_list {
                Value::List(config.list(key).iter().map(|item| Value::text(item)).collect())
            } else {
                entry.value.clone()
            };
            document = edited(document, &Edit { key: key.into(), change: Change::Set(value) })?;
        }
    }
    Ok(document)
}
