//! The files in a backup, read as the config of the server that saved them.

use crate::config::{
    Change, Config, ConfigFile, Document, Edit, EnvironmentFile, Launch, Token, Value, Variable,
    keys,
};
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::{NodePath, Role};
use crate::node::layout;
use std::net::IpAddr;

/// A server that is restored joins no other, gets the backup's token, and is reset only once.
const NEVER_KEPT: [&str; 5] =
    ["server", "token-file", "config", "cluster-reset", "cluster-reset-restore-path"];
const ADDRESS_KEYS: [&str; 4] =
    ["node-ip", "node-external-ip", "advertise-address", "bind-address"];

#[derive(Clone)]
pub struct SavedConfig {
    /// Where config.yaml was.
    path: NodePath,
    pub main: Document,
    /// Each by its file's name.
    pub drop_ins: Vec<(String, Document)>,
    pub environment: Vec<(NodePath, EnvironmentFile)>,
    pub other_files: Vec<(NodePath, Vec<u8>)>,
}

impl SavedConfig {
    /// `path` is that of config.yaml.
    pub fn read(path: &NodePath, files: Vec<(NodePath, Vec<u8>)>) -> Result<Self> {
        let mut saved = Self {
            path: path.clone(),
            main: Document::default(),
            drop_ins: Vec::new(),
            environment: Vec::new(),
            other_files: Vec::new(),
        };
        let config = Config::without_files(path, &Launch::default());
        for (place, bytes) in files {
            let name = format!("{place} in the backup");
            if place == *path {
                saved.main = ConfigFile { name, bytes }.parse()?;
            } else if config.reads_as_a_drop_in(&place) {
                saved.drop_ins.push((place.name().into(), ConfigFile { name, bytes }.parse()?));
            } else if layout::environment_files(Role::Server).contains(&place) {
                saved.environment.push((place.clone(), EnvironmentFile::of(&place, bytes)));
            } else {
                saved.other_files.push((place, bytes));
            }
        }
        for key in NEVER_KEPT {
            saved.unset(key)?;
        }
        saved.edit_all_but_the_main_file(&unsetting("token"))?;
        Ok(saved)
    }

    /// What RKE2 would read from these files.
    pub fn effective(&self) -> Result<Config> {
        let variables = self.environment.iter().flat_map(|(_, file)| file.variables()).collect();
        let launch = Launch { variables, ..Launch::default() };
        let mut config = Config::without_files(&self.path, &launch);
        config.main = self.main.clone();
        for (name, document) in &self.drop_ins {
            let file = ConfigFile { name: name.clone(), bytes: document.text.clone().into() };
            let path = config.drop_in_dir().join(name);
            config = config.with_file(&path, &file)?;
        }
        Ok(config)
    }

    pub fn agent_token(&self) -> Result<Option<Token>> {
        let config = self.effective()?;
        let text = match config.path_in("agent-token-file")? {
            Some(named) => {
                let file = self.other_files.iter().find(|(path, _)| *path == named);
                file.and_then(|(_, bytes)| crate::text::decode(bytes))
            }
            None => config.text("agent-token"),
        };
        Ok(text.and_then(|text| text.parse().ok()))
    }

    pub fn unset(&mut self, key: &str) -> Result<()> {
        self.edit(&unsetting(key))
    }

    /// Those of the machine that saved it. `own` is the one that etcd had there.
    pub fn addresses(&self, own: Option<IpAddr>) -> Result<Vec<IpAddr>> {
        let config = self.effective()?;
        let named = ADDRESS_KEYS.iter().flat_map(|key| config.split_list(key));
        let all = named.filter_map(|item| item.parse().ok()).chain(own);
        Ok(all.filter(|each| !each.is_unspecified() && !each.is_loopback()).collect())
    }

    /// Takes them out of the settings and the components' arguments. Returns the keys that had one.
    pub fn drop_addresses(&mut self, addresses: &[IpAddr]) -> Result<Vec<String>> {
        let config = self.effective()?;
        let mut changed = Vec::new();
        for key in config.keys() {
            let mut items = match key.as_str() {
                key if ADDRESS_KEYS.contains(&key) => config.split_list(key),
                key if key.ends_with("-arg") => config.list(key),
                _ => continue,
            };
            items.retain(|item| mentions(item, addresses));
            if !items.is_empty() {
                let items = items.iter().map(|item| Value::text(item)).collect();
                self.edit(&Edit { key: key.clone(), change: Change::Remove(items) })?;
                changed.push(key);
            }
        }
        Ok(changed)
    }

    /// RKE2 reaches its own etcd by the machine's address, which must not go to the proxy.
    pub fn exempt_from_the_proxy(&mut self, new: IpAddr, in_place_of: &[IpAddr]) -> Result<()> {
        for (_, file) in &mut self.environment {
            for Variable { name, value, .. } in file.variables() {
                let is_missing = mentions(&value, in_place_of) && !mentions(&value, &[new]);
                if name.eq_ignore_ascii_case("NO_PROXY") && is_missing {
                    file.set(&name, &format!("{value},{new}"))?;
                }
            }
        }
        Ok(())
    }

    fn edit(&mut self, edit: &Edit) -> Result<()> {
        self.main = edited(std::mem::take(&mut self.main), edit)?;
        self.edit_all_but_the_main_file(edit)
    }

    fn edit_all_but_the_main_file(&mut self, edit: &Edit) -> Result<()> {
        for (_, document) in &mut self.drop_ins {
            *document = edited(std::mem::take(document), edit)?;
        }
        let variables = match (edit.key.as_str(), &edit.change) {
            ("config", Change::Unset) => &["RKE2_CONFIG_FILE"],
            (key, Change::Unset) => keys::variables(key),
            _ => &[],
        };
        for (_, file) in &mut self.environment {
            variables.iter().for_each(|variable| file.unset(variable));
        }
        Ok(())
    }
}

/// As in `address=10.0.0.1`, or `listen-metrics-urls=http://10.0.0.1:2381`.
fn mentions(text: &str, addresses: &[IpAddr]) -> bool {
    addresses.iter().any(|address| {
        let is_a_part =
            |c: char| c.is_ascii_hexdigit() || c == '.' || (c == ':' && address.is_ipv6());
        text.split(|c| !is_a_part(c)).any(|word| word.parse() == Ok(*address))
    })
}

fn unsetting(key: &str) -> Edit {
    Edit { key: key.into(), change: Change::Unset }
}

pub fn edited(document: Document, edit: &Edit) -> Result<Document> {
    document.edited(edit).ok_or_else(|| {
        Error::new(
            Code::ConfigInvalid,
            format!("{} cannot be changed in the config without changing something else", edit.key),
            Fix::from("Take the snapshot and the token out of the backup with tar, and").and(
                Remedy::Restore
                    .worded("restore that snapshot with --token, --version and --config-from."),
            ),
        )
    })
}
