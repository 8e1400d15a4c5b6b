//! A node in a temporary folder, with a mirror of its own.

use crate::support::advice;
use crate::support::mirror::Mirror;
use crate::support::release::{BINARY, version_only};
use crate::support::run::{Finish, Run, isolated, tree};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub const V1: &str = "v1.33.1+rke2r1";
pub const V2: &str = "v1.33.2+rke2r1";
pub const V3: &str = "v1.33.3+rke2r1";
pub const CONFIG: &str = "etc/rancher/rke2/config.yaml";
pub const DATA: &str = "var/lib/rancher/rke2";
pub const STATE: &str = "var/lib/rancher/rke2-install";

pub fn program() -> Command {
    isolated(Command::new(env!("CARGO_BIN_EXE_rke2-install")))
}

pub struct Node {
    pub mirror: Mirror,
    pub root: PathBuf,
    /// Every run gets them.
    pub variables: Vec<(&'static str, String)>,
    dir: tempfile::TempDir,
}

impl Node {
    pub fn new(versions: &[&str]) -> Self {
        Self::with_mirror(Mirror::with(versions))
    }

    pub fn with_mirror(mirror: Mirror) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().join("the root");
        fs::create_dir(&root).unwrap();
        Self { mirror, root, variables: Vec::new(), dir }
    }

    /// A node that has run `version`.
    pub fn member(version: &str, others: &[&str]) -> Self {
        let node = Self::new(&[&[version], others].concat());
        node.run(&["--version", version]).ok();
        node.write(&format!("{DATA}/agent/client-kubelet.crt"), "");
        node
    }

    #[cfg(unix)]
    pub fn etcd_server(version: &str, others: &[&str]) -> Self {
        let node = Self::member(version, others);
        node.write(&format!("{DATA}/server/db/etcd/member/wal/0.wal"), "");
        node
    }

    pub fn installed() -> Self {
        let node = Self::new(&[V1, V2]);
        node.run(&["--version", V1]).ok();
        node.mirror.server.take_requests();
        node
    }

    /// Without `--json`.
    pub fn for_people(&self, arguments: &[&str]) -> Command {
        let mut command = program();
        command.env("INSTALL_RKE2_ARTIFACT_URL", self.mirror.releases_url());
        command.env("INSTALL_RKE2_CHANNEL_URL", self.mirror.channels_url());
        command.envs(self.variables.clone()).arg("--root").arg(&self.root).args(arguments);
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.for_people(&[&["--json"], arguments].concat())
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.command(arguments).finish()
    }

    /// Asserts the failure, and that the node is exactly as it was.
    #[track_caller]
    pub fn refuses(&self, arguments: &[&str], exit: i32, code: &str) -> Run {
        let before = self.tree();
        let run = self.run(arguments).fails(exit, code).has(serde_json::json!({"changed": false}));
        assert_eq!(self.tree(), before, "{}", run.stderr);
        run
    }

    /// Does what the first command in a fix says: runs it, or adds its options to `failed`.
    #[track_caller]
    pub fn follow(&self, fix: &str, failed: &[&str]) -> Run {
        let command = advice::commands(fix).remove(0);
        let words: Vec<&str> = command.split(' ').collect();
        match words[0] {
            "rke2-install" => self.run(&words[1..]),
            _ => self.run(&[failed, &words].concat()),
        }
    }

    pub fn tree(&self) -> BTreeMap<String, String> {
        tree(&self.root)
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|cause| panic!("{path}: {cause}"))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// As `write`, for a file that only its owner may read.
    pub fn write_secret(&self, path: &str, content: impl AsRef<[u8]>) {
        self.write(path, content);
        #[cfg(unix)]
        fs::set_permissions(self.path(path), std::os::unix::fs::PermissionsExt::from_mode(0o600))
            .unwrap();
    }

    /// Leaves the files of a node that the cluster with this CA has accepted.
    pub fn join(&self, ca: &str) {
        self.write(&format!("{DATA}/agent/server-ca.crt"), ca);
        self.write(&format!("{DATA}/agent/client-kubelet.crt"), "");
    }

    /// A path outside the root.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn users_file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        fs::write(self.outside(name), content).unwrap();
        self.outside(name).display().to_string()
    }

    /// Puts a binary in place as something other than the installer would.
    pub fn plant(&self, version: &str) {
        let path = format!("usr/local/{BINARY}");
        let _ = fs::remove_file(self.path(&path));
        self.write(&path, version_only(version));
        #[cfg(unix)]
        fs::set_permissions(self.path(&path), std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .unwrap();
    }

    #[track_caller]
    pub fn assert_has(&self, version: &str) {
        assert!(
            fs::read(self.path("usr/local").join(BINARY)).unwrap() == version_only(version),
            "the binary is not {version}"
        );
        let litter: Vec<String> = self
            .tree()
            .into_keys()
            .filter(|path| {
                [".rke2-install", ".partial", "journal", ".new"]
                    .iter()
                    .any(|mark| path.contains(mark))
            })
            .collect();
        assert_eq!(litter, [""; 0]);
    }
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}
