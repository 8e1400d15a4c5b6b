//! An emulated machine. It has no way out: 10.0.2.100 leads to this test's mirror and registry.

use crate::support::http::{Server, closed_port};
use crate::support::mirror::Mirror;
use crate::support::release::{Tarball, labelled, stand_in_program};
use crate::support::run::{Finish, Run};
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const OLD: &str = "v1.34.0+rke2r1";
pub const NEW: &str = "v1.34.3+rke2r1";
pub const SOURCES: &str =
    "--artifact-url http://10.0.2.100/releases --channel-url http://10.0.2.100/channels";
pub const REGISTRIES: &str = r#"{mirrors: {docker.io: {endpoint: ["http://10.0.2.100:5000"]}}}"#;
/// Only a test that hangs comes near it.
const PATIENCE: Duration = Duration::from_secs(900);

fn in_the_cache(folder: &str) -> PathBuf {
    PathBuf::from(std::env::var("RIG_CACHE").expect("run ci/guest.sh")).join(folder)
}

fn cached(name: &str) -> PathBuf {
    in_the_cache("guest-1").join(name)
}

pub fn program() -> String {
    std::env::var("RIG_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_rke2-install").into())
}

#[track_caller]
pub fn patiently(what: &str, mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < PATIENCE, "never so: {what}");
        std::thread::sleep(Duration::from_secs(2));
    }
}

pub struct Guest {
    pub mirror: Mirror,
    pub dir: TempDir,
    pub cores: u32,
    /// The port on this machine that leads to the guest's API server.
    pub api_port: u16,
    /// Guest 1 listens there for the cable of guest 2.
    pub cable_port: u16,
    number: u32,
    ssh_port: u16,
    registry: Server,
    second_disk: Option<PathBuf>,
    qemu: Option<Child>,
    began: Instant,
}

impl Guest {
    /// A new machine named nodeNUMBER, not yet switched on.
    pub fn new(number: u32) -> Self {
        Self::with_a_registry(number, None)
    }

    /// Its /dev/vdb has ctr and the programs of v1.33, and its image of `NEW` has real programs.
    pub fn for_a_minor_upgrade() -> Self {
        let files = in_the_cache("guest-minor-1");
        let mut guest = Self::with_a_registry(1, Some(fs::read(files.join("layer.tar")).unwrap()));
        guest.second_disk = Some(files.join("disk.raw"));
        guest
    }

    fn with_a_registry(number: u32, programs: Option<Vec<u8>>) -> Self {
        let guest = Self {
            mirror: Mirror::start(None),
            dir: tempfile::tempdir().unwrap(),
            cores: std::env::var("RIG_GUEST_CORES").map_or(2, |cores| cores.parse().unwrap()),
            api_port: closed_port(),
            cable_port: closed_port(),
            number,
            ssh_port: closed_port(),
            registry: crate::registry::start(&fs::read(cached("busybox")).unwrap(), programs),
            second_disk: None,
            qemu: None,
            began: Instant::now(),
        };
        let mut overlay = Command::new("qemu-img");
        overlay.args(["create", "-q", "-f", "qcow2", "-F", "raw", "-b"]).arg(cached("disk.raw"));
        overlay.arg(guest.dir.path().join("disk")).finish().ok();
        guest.mirror.put("rke2-install", fs::read(program()).unwrap());
        guest.publish(OLD, "sound");
        guest.publish(NEW, "sound");
        guest
    }

    /// Switches it on, and gives it the program and /root/registries.yaml.
    pub fn with_the_program(mut self) -> Self {
        self.boot();
        self.sh(&format!(
            "curl -fsSo /usr/local/bin/rke2-install http://10.0.2.100/releases/rke2-install
             chmod +x /usr/local/bin/rke2-install
             echo '{REGISTRIES}' >registries.yaml; sync"
        ));
        self
    }

    pub fn publish(&self, version: &str, behaviour: &str) {
        let program = labelled(&stand_in_program(), version, behaviour);
        self.mirror.publish(version, &Tarball::linux(program).bytes());
        let tag = version.replace('+', "-");
        let lacking = if behaviour == "no-image-etcd" { "-lacking" } else { "" };
        let images = format!(
            "docker.io/rancher/hardened-etcd:{tag}{lacking}\ndocker.io/rancher/hardened-kubernetes:{tag}\n"
        );
        self.mirror.put(&format!("{version}/rke2-images-core.linux-amd64.txt"), images);
    }

    /// With `seed.iso` in its folder, cloud-init runs.
    pub fn boot(&mut self) {
        let dir = self.dir.path();
        let has_seed = dir.join("seed.iso").exists();
        let kernel_arguments = format!(
            "console=ttyS0 quiet mitigations=off nokaslr norandmaps audit=0 lsm=yama \
             cryptomgr.notests transparent_hugepage=never \
             tsc=reliable no_timer_check net.ifnames=0 systemd.hostname=node{} {}",
            self.number,
            if has_seed { "ds=nocloud" } else { "cloud-init=disabled" }
        );
        let outside = format!(
            "user,id=outside,restrict=on,ipv6=off,\
             hostfwd=tcp:127.0.0.1:{}-10.0.2.15:22,hostfwd=tcp:127.0.0.1:{}-10.0.2.15:6443,\
             guestfwd=tcp:10.0.2.100:80-cmd:busybox nc 127.0.0.1 {},\
             guestfwd=tcp:10.0.2.100:5000-cmd:busybox nc 127.0.0.1 {}",
            self.ssh_port,
            self.api_port,
            self.mirror.server.address.port(),
            self.registry.address.port()
        );
        let end = if self.number == 1 { "listen" } else { "connect" };
        let cable = format!("socket,id=cable,{end}=127.0.0.1:{}", self.cable_port);
        let card =
            format!("virtio-net-pci,romfile=,netdev=cable,mac=52:54:00:77:00:0{}", self.number);
        let mut qemu = Command::new("qemu-system-x86_64");
        qemu.args("-accel tcg,thread=multi,tb-size=512 -M q35 -cpu qemu64 -m 4096".split(' '))
            .args("-nodefaults -display none -serial file:console".split(' '))
            .args(["-smp", &self.cores.to_string(), "-append", &kernel_arguments])
            .args(["-kernel".into(), cached("kernel"), "-initrd".into(), cached("initrd")])
            .args(["-drive", "file=disk,if=virtio,cache=writeback"])
            .args(["-netdev", &outside, "-device", "virtio-net-pci,romfile=,netdev=outside"])
            .args(["-netdev", &cable, "-device", &card]);
        if let Some(disk) = &self.second_disk {
            qemu.args([
                "-drive",
                &format!("file={},if=virtio,format=raw,readonly=on", disk.display()),
            ]);
        }
        if has_seed {
            qemu.args(["-drive", "file=seed.iso,if=virtio,format=raw,readonly=on"]);
        }
        let _ = fs::remove_file(dir.join("console"));
        self.qemu = Some(qemu.current_dir(dir).stdin(Stdio::null()).spawn().expect("QEMU starts"));
        self.await_boot(1);
    }

    /// Trying ssh over and over would slow the boot down.
    pub fn await_boot(&mut self, count: usize) {
        patiently("the guest has booted", || {
            assert!(self.qemu.as_mut().unwrap().try_wait().unwrap().is_none(), "QEMU has ended");
            let console = fs::read(self.dir.path().join("console")).unwrap_or_default();
            String::from_utf8_lossy(&console).matches("ssh-is-ready").count() >= count
        });
        self.forget_the_connection();
        self.lap("booted");
    }

    /// All that the guest's kernel has not written to its disk is lost.
    pub fn cut_the_power(&mut self) {
        if let Some(mut qemu) = self.qemu.take() {
            let _ = qemu.kill();
            let _ = qemu.wait();
        }
    }

    fn forget_the_connection(&self) {
        let _ = self.ssh().args(["-O", "exit", "guest"]).output();
    }

    fn ssh(&self) -> Command {
        let options = [
            "HostName=127.0.0.1",
            "User=root",
            "StrictHostKeyChecking=no",
            "UserKnownHostsFile=/dev/null",
            "LogLevel=ERROR",
            "BatchMode=yes",
            "ConnectTimeout=120",
            "ControlMaster=auto",
            "ControlPersist=1800",
            "ControlPath=ssh",
        ];
        let mut ssh = Command::new("ssh");
        ssh.args(["-F", "none", "-p", &self.ssh_port.to_string(), "-i"]).arg(cached("id"));
        ssh.args(options.into_iter().flat_map(|option| ["-o", option]));
        ssh.current_dir(self.dir.path()).stdin(Stdio::null());
        ssh
    }

    /// With it, ssh on this machine reaches the guest by the name `guest`.
    pub fn write_an_ssh_config(&self) -> PathBuf {
        let path = self.dir.path().join("ssh-config");
        let text = format!(
            "HostName 127.0.0.1\nPort {}\nUser root\nIdentityFile {}\nStrictHostKeyChecking no\n\
             UserKnownHostsFile /dev/null\nLogLevel ERROR\n",
            self.ssh_port,
            cached("id").display()
        );
        fs::write(&path, text).unwrap();
        path
    }

    pub fn command(&self, script: &str) -> Command {
        let mut ssh = self.ssh();
        ssh.args(["guest", &format!("set -e\n{script}")]);
        ssh
    }

    /// The output of a shell script that must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.command(script).finish().ok().stdout.trim_end().to_owned()
    }

    /// The time-out is far above what a run takes, so that no result depends on the machine's speed.
    pub fn run(&self, arguments: &str) -> Run {
        let run = self.command(&format!("rke2-install --json --timeout 20m {arguments}")).finish();
        self.lap(&format!("{}: exit {:?}", arguments.replace(SOURCES, "…"), run.code));
        run
    }

    pub fn lap(&self, what: &str) {
        println!("node{} {:>5} s  {what}", self.number, self.began.elapsed().as_secs());
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        if std::thread::panicking() && self.qemu.is_some() {
            let console = fs::read(self.dir.path().join("console")).unwrap_or_default();
            println!("{}", String::from_utf8_lossy(&console));
            let logs = "timeout 60 journalctl -u 'rke2-*' -n 40 -o cat
                        tail -n 25 /var/lib/rancher/rke2/agent/logs/* /var/log/pods/*/*/*.log";
            println!("{}", self.command(logs).finish().stdout);
        }
        self.cut_the_power();
    }
}
