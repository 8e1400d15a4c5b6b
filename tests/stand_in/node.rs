//! The stand-in's config and log.

use crate::label::label;
use crate::support::pki::sha256;
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

/// RKE2 for Windows puts the drive in front by itself, so a path that has one breaks.
fn on_drive(path: &str) -> PathBuf {
    format!("{}{path}", if cfg!(windows) { "C:" } else { "" }).into()
}

pub struct Node {
    pub version: String,
    pub behaviour: String,
    pub data_dir: PathBuf,
    config: BTreeMap<String, Vec<Value>>,
}

/// Each `--name=value`, `--name value` and `--name` on the command line.
pub fn flags() -> Vec<(String, String)> {
    let mut found = Vec::new();
    let mut words = env::args().peekable();
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix("--") else { continue };
        found.push(match flag.split_once('=') {
            Some((name, value)) => (name.into(), value.into()),
            None => {
                let value = words.next_if(|next| !next.starts_with('-'));
                (flag.into(), value.unwrap_or("true".into()))
            }
        });
    }
    found
}

pub fn flag(name: &str) -> Option<String> {
    flags().into_iter().rfind(|(given, _)| given == name).map(|(_, value)| value)
}

fn config_files() -> Vec<PathBuf> {
    let named = env::var("RKE2_CONFIG_FILE").ok().or(flag("config"));
    let named = named.unwrap_or("/etc/rancher/rke2/config.yaml".into());
    let main = if named.starts_with('/') { on_drive(&named) } else { named.into() };
    let drop_ins = fs::read_dir(format!("{}.d", main.display())).into_iter().flatten();
    let mut files: Vec<PathBuf> = drop_ins.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files.insert(0, main);
    files
}

impl Node {
    /// As in RKE2, the files beat the environment, and the command line beats the files.
    pub fn load() -> Self {
        let mut config: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for (key, name) in [("data-dir", "RKE2_DATA_DIR"), ("token", "RKE2_TOKEN")] {
            config.extend(env::var(name).map(|value| (key.into(), vec![value.into()])));
        }
        for file in config_files() {
            let text = fs::read_to_string(file).unwrap_or_default();
            let keys: Option<BTreeMap<String, Value>> =
                serde_saphyr::from_str(&text).expect("the config parses");
            for (key, value) in keys.unwrap_or_default() {
                config.insert(key, value.as_array().cloned().unwrap_or(vec![value]));
            }
        }
        for (key, value) in flags() {
            config.entry(key).or_default().push(value.into());
        }
        let (version, behaviour) = label();
        let mut node = Self { version, behaviour, data_dir: PathBuf::new(), config };
        node.data_dir = on_drive(&node.text("data-dir").unwrap_or("/var/lib/rancher/rke2".into()));
        node
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let items = self.config.get(key).into_iter().flatten();
        items.map(|item| item.as_str().expect("the value is a string").to_owned()).collect()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.list(key).pop().filter(|text| !text.is_empty())
    }

    pub fn is_on(&self, key: &str) -> bool {
        let last = self.config.get(key).and_then(|items| items.last());
        last.is_some_and(|value| value == true || value == "true")
    }

    /// The name of the Node.
    pub fn name(&self) -> String {
        if !self.is_on("with-node-id") {
            return self.name_without_id();
        }
        let file = on_drive("/etc/rancher/node/id");
        if !file.exists() {
            self.write(&file, format!("{}\n", &random_secret()[..8]));
        }
        format!("{}-{}", self.name_without_id(), fs::read_to_string(file).unwrap().trim())
    }

    /// k3s's `ServerNodeName`, after which it names the etcd member.
    pub fn name_without_id(&self) -> String {
        let host = || fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or("windows".into());
        self.text("node-name").unwrap_or_else(|| host().trim().to_owned())
    }

    pub fn address(&self) -> String {
        self.list("node-ip").first().cloned().unwrap_or("10.0.2.15".into())
    }

    /// RKE2 prefers the file that `KEY-file` names to `KEY` itself.
    pub fn secret(&self, key: &str) -> Option<String> {
        let in_a_file = self.text(&format!("{key}-file")).and_then(|file| self.read(&file));
        in_a_file.or(self.text(key)).map(|secret| secret.trim().to_owned())
    }

    pub fn token(&self) -> Option<String> {
        self.secret("token")
    }

    /// That of the config's token, or else of the one that the server last ran with.
    pub fn server_password(&self) -> Option<String> {
        let token = self.token().or(self.read("server/token"))?;
        let token = token.trim();
        let credentials = token.strip_prefix("K10").and_then(|rest| rest.split_once("::"));
        let password = credentials.and_then(|(_, credentials)| credentials.split_once(':'));
        Some(password.map_or(token, |(_, password)| password).into())
    }

    /// The release as image tags spell it.
    pub fn tag(&self) -> String {
        self.version.replace('+', "-")
    }

    /// What the config gives a component. A release that is `bad-COMPONENT` adds a flag that kills it.
    pub fn arguments_of(&self, component: &str) -> Vec<String> {
        let mut arguments = self.list(&format!("{component}-arg"));
        if self.behaviour == format!("bad-{component}") {
            arguments.push("no-such-flag".into());
        }
        arguments.iter().map(|argument| format!("--{argument}")).collect()
    }

    pub fn path(&self, path: &str) -> String {
        self.data_dir.join(path).display().to_string()
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.data_dir.join(path)).ok()
    }

    /// On Linux whole or not at all, so that a power cut tests the installer and not the stand-in.
    /// On Windows in place, as k3s's `pkg/agent/config/config.go` does: Wine refuses a rename onto
    /// a file that the installer is reading.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.data_dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if cfg!(windows) {
            return fs::write(path, content).unwrap();
        }
        let new = path.with_file_name(format!(".{}.tmp", path.file_name().unwrap().display()));
        let mut file = fs::File::create(&new).unwrap();
        file.write_all(content.as_ref()).unwrap();
        file.sync_all().unwrap();
        drop(file);
        fs::rename(new, path).unwrap();
    }

    pub fn open_log(&self, path: &str) -> fs::File {
        let path = self.data_dir.join("agent").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::File::options().create(true).append(true).open(path).unwrap()
    }

    pub fn append(&self, path: &str, line: &str) {
        self.open_log(path).write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Wine keeps no event log, so there it uses the kubelet's file.
    pub fn log(&self, level: &str, message: &str) {
        let time = humantime::format_rfc3339_seconds(SystemTime::now());
        let line = format!("time=\"{time}\" level={level} msg={message:?}");
        match self.text("log") {
            Some(file) => self.append(&file, &line),
            None => eprintln!("{line}"),
        }
        #[cfg(windows)]
        if Path::new(r"C:\has-an-event-log").exists() {
            crate::windows_node::report_event(level, message);
        } else {
            self.append("logs/kubelet.log", &line);
        }
    }

    pub fn info(&self, message: &str) {
        self.log("info", message);
    }

    pub fn fatal(&self, message: &str) -> ! {
        self.log("fatal", message);
        std::process::exit(1)
    }

    /// RKE2 ends with 0 on an error that comes late in its start.
    pub fn shut_down(&self, cause: &str) -> ! {
        self.log("error", &format!("Shutdown request received: {cause}"));
        std::process::exit(if cfg!(windows) { 1 } else { 0 })
    }
}

/// 32 hex digits, which differ at each call.
pub fn random_secret() -> String {
    sha256(format!("{:?}", SystemTime::now()))[..32].to_owned()
}

pub fn sleep(seconds: f32) {
    std::thread::sleep(Duration::from_secs_f32(seconds));
}

/// True in the guest of `ci/guest.sh`, where the programs that RKE2 supervises are the real ones.
pub fn has_real_parts() -> bool {
    cfg!(unix) && Path::new("/usr/lib/rig").is_dir()
}

/// The folder with the real etcd and API servers, which the guest and the cluster rig have.
pub fn real_programs() -> Option<&'static Path> {
    let folders = ["/usr/lib/rig", "/usr/lib/control-plane"].map(Path::new);
    folders.into_iter().find(|folder| cfg!(unix) && folder.is_dir())
}

/// True in the cluster rig, where a played kubelet meets a real API server.
pub fn has_only_a_real_control_plane() -> bool {
    real_programs().is_some() && !has_real_parts()
}

pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let pause = match real_programs() {
        Some(_) if has_real_parts() => 3.0,
        Some(_) => 0.3,
        None => 0.02,
    };
    while !is_so() {
        sleep(pause);
    }
}
