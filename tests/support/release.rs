//! Stand-in release tarballs, laid out as RKE2's are.

use flate2::Compression;
use flate2::write::GzEncoder;
use std::io::Write;
use std::path::{Path, PathBuf};
use tar::{EntryType, Header};

pub const OS: &str = if cfg!(windows) { "windows" } else { "linux" };
pub const ARCH: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
pub const BINARY: &str = if cfg!(windows) { "bin/rke2.exe" } else { "bin/rke2" };

pub fn tarball_name() -> String {
    format!("rke2.{OS}-{ARCH}.tar.gz")
}

pub fn checksum_name() -> String {
    format!("sha256sum-{ARCH}.txt")
}

/// `tests/stand_in`, which `cargo test` builds into the folder above the tests' own.
pub fn stand_in_program() -> PathBuf {
    example("stand-in-rke2")
}

pub fn example(name: &str) -> PathBuf {
    let name = format!("../examples/{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::current_exe().unwrap().parent().unwrap().join(name)
}

/// The stand-in reads its version and its behaviour from a line after its own code.
pub fn labelled(program: &Path, version: &str, behaviour: &str) -> Vec<u8> {
    let code = std::fs::read(program)
        .unwrap_or_else(|_| panic!("build {} with `cargo build --examples`", program.display()));
    [code, format!("\n{version} {behaviour}").into()].concat()
}

/// A program that only tells its version.
pub fn version_only(version: &str) -> Vec<u8> {
    if cfg!(windows) {
        return labelled(&example("stand-in-version"), version, "sound");
    }
    format!("#!/bin/sh\n# A stand-in, not RKE2.\necho \"${{0##*/}} version {version} (stand-in)\"\necho 'go version go1.24'\n").into()
}

/// Bytes that do not compress.
pub fn noise(length: usize) -> Vec<u8> {
    let steps = std::iter::successors(Some(0x9E37_79B9_7F4A_7C15_u64), |x| {
        Some(x.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
    });
    steps.map(|x| (x >> 56) as u8).take(length).collect()
}

/// Like RKE2's, it stops the services and the pods, drops the static pods' manifests, and keeps all data.
const KILLALL: &str = r#"#!/bin/sh
systemctl stop rke2-server rke2-agent
data=${RKE2_DATA_DIR:-/var/lib/rancher/rke2}
for shim in $(pgrep -f "^$data/data/[^/]*/bin/"); do
    pkill -KILL -P "$shim"
    kill -KILL "$shim"
done
rm -f "$data"/agent/pod-manifests/*.yaml
"#;

fn unit(role: &str) -> String {
    format!(
        "[Unit]\nDescription=Stand-in for the RKE2 {role}\n\n[Service]\nType=notify\n\
         EnvironmentFile=-/etc/default/%N\nEnvironmentFile=-/etc/sysconfig/%N\n\
         EnvironmentFile=-/usr/local/lib/systemd/system/%N.env\n\
         KillMode=process\nTimeoutStartSec=0\nRestart=always\nRestartSec=1s\n\
         ExecStart=/usr/local/bin/rke2 {role}\n\n[Install]\nWantedBy=multi-user.target\n"
    )
}

#[derive(Clone, Default)]
pub struct Tarball(Vec<(String, EntryType, Vec<u8>)>);

impl Tarball {
    pub fn for_this_system(version: &str) -> Self {
        if cfg!(windows) {
            Self::windows(version_only(version))
        } else {
            Self::linux(version_only(version))
        }
    }

    pub fn linux(binary: Vec<u8>) -> Self {
        let mut tarball = Self::default()
            .member("bin/", EntryType::Directory, "")
            .file("bin/rke2", binary)
            .file("bin/rke2-killall.sh", KILLALL)
            .file("bin/rke2-uninstall.sh", "#!/bin/sh\nroot=\"/usr/local\"\n")
            .file("share/rke2/LICENSE.txt", "A stand-in, not RKE2.\n")
            .file("share/rke2/rke2-cis-sysctl.conf", "kernel.panic=10\n");
        for role in ["server", "agent"] {
            let path = format!("lib/systemd/system/rke2-{role}");
            tarball = tarball
                .file(&format!("{path}.service"), unit(role))
                .file(&format!("{path}.env"), "HOME=/root\n");
        }
        tarball
    }

    /// Like every published one so far, it holds the Linux files too.
    pub fn windows(binary: Vec<u8>) -> Self {
        Self::linux("for Linux".into())
            .file("bin/rke2.exe", binary)
            .file("bin/rke2-uninstall.ps1", "# A stand-in.\n")
            .member("share/rke2-windows/", EntryType::Directory, "")
    }

    pub fn file(self, name: &str, content: impl Into<Vec<u8>>) -> Self {
        self.member(name, EntryType::Regular, content)
    }

    pub fn member(mut self, name: &str, kind: EntryType, content: impl Into<Vec<u8>>) -> Self {
        self.0.push((name.into(), kind, content.into()));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.0.retain(|(member, ..)| member != name);
        self
    }

    /// Names go into the headers unchecked, and modes and owners are ones that must not survive.
    pub fn header(name: &str, kind: EntryType, size: u64) -> Header {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_mode(0o6777);
        header.set_uid(1234);
        header.set_gid(1234);
        if matches!(kind, EntryType::Symlink | EntryType::Link) {
            header.set_link_name("/etc/passwd").unwrap();
        }
        header.set_cksum();
        header
    }

    pub fn tar(&self) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for (name, kind, content) in &self.0 {
            builder
                .append(&Self::header(name, *kind, content.len() as u64), content.as_slice())
                .unwrap();
        }
        builder.into_inner().unwrap()
    }

    pub fn bytes(&self) -> Vec<u8> {
        gzip(&self.tar())
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
