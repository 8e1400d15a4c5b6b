//! The stand-in's config and log.

use crate::label::label;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

/// RKE2 for Windows puts the drive in front by itself, so a path that has one breaks.
fn on_drive(path: &str) -> PathBuf {
    format!("{}{path}", if cfg!(windows) { "C:" } else { "" }).into()
}

pub struct Node {
    pub version: String,
    pub behaviour: String,
    pub data_dir: PathBuf,
    config: BTreeMap<String, Value>,
}

impl Node {
    pub fn load() -> Self {
        let named = std::env::args().skip_while(|argument| argument != "--config").nth(1);
        let path = named.unwrap_or("/etc/rancher/rke2/config.yaml".into());
        let text =
            fs::read_to_string(if path.starts_with('/') { on_drive(&path) } else { path.into() })
                .unwrap_or_default();
        let config = serde_saphyr::from_str::<Option<_>>(&text)
            .expect("config.yaml parses")
            .unwrap_or_default();
        let (version, behaviour) = label();
        let mut node = Self { version, behaviour, data_dir: PathBuf::new(), config };
        node.data_dir = on_drive(&node.text("data-dir").unwrap_or("/var/lib/rancher/rke2".into()));
        node
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.config.get(key).map(|value| {
            value.as_str().unwrap_or_else(|| panic!("{key} is not a string")).to_owned()
        })
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let items = self
            .config
            .get(key)
            .into_iter()
            .flat_map(|value| value.as_array().cloned().unwrap_or(vec![value.clone()]));
        items.map(|item| item.as_str().unwrap().to_owned()).collect()
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.data_dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn append(&self, path: &str, line: &str) {
        let path = self.data_dir.join("agent").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        writeln!(fs::File::options().create(true).append(true).open(path).unwrap(), "{line}")
            .unwrap();
    }

    /// Wine keeps no event log, so there it uses the kubelet's file.
    pub fn log(&self, line: &str) {
        eprintln!("{line}");
        if cfg!(windows) {
            self.append("logs/kubelet.log", line);
        }
    }

    pub fn fatal(&self, line: &str) -> ! {
        self.log(line);
        std::process::exit(1)
    }
}
