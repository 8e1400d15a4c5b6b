//! Containers that go down, and come back with their disks and a new boot id.

use crate::container::{Container, cached};
use crate::site::{Running, Site};
use crate::support::run::{Finish, Run};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";

/// A site whose hosts keep their files.
pub struct Rack {
    pub site: Site,
    binds: Vec<String>,
    /// The hosts, in the order in which they have gone down.
    reboots: Vec<String>,
    disks: Disks,
}

/// They are in memory, and only this thread and its children see them.
struct Disks(TempDir);

impl Disks {
    fn new(names: &[&str]) -> Self {
        // SAFETY: the table of file descriptors stays shared.
        unsafe { unshare_unsafe(UnshareFlags::NEWNS) }.unwrap();
        let dir = tempfile::tempdir().unwrap();
        let script = format!(
            "mount --make-rslave /; mount -t tmpfs none $0; cd $0
             for name in {}; do
                 mkdir -p $name/root $name/upper $name/work
                 mount -t overlay -o lowerdir={},upperdir=$0/$name/upper,workdir=$0/$name/work none $name/root
                 echo $name >$name/root/etc/hostname
             done",
            names.join(" "),
            cached("ssh-rig")
        );
        Command::new("sh").args(["-ec", &script]).arg(dir.path()).finish().ok();
        Self(dir)
    }

    fn root_of(&self, name: &str) -> String {
        format!("{}/{name}/root", self.0.path().display())
    }
}

impl Drop for Disks {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(self.0.path()).status();
    }
}

impl Rack {
    pub fn boot(names: &[&str], binds: &[String]) -> Self {
        let disks = Disks::new(names);
        let boot = |name: &&str| {
            (name.to_string(), Container::boot_from(&disks.root_of(name), &[], binds))
        };
        let site = Site::around(names.iter().map(boot).collect(), "ssh-rig", binds);
        let rack = Self { site, binds: binds.into(), reboots: Vec::new(), disks };
        names.iter().for_each(|name| rack.assert_is_a_container(name));
        rack
    }

    /// The login that the command uses must lead neither to this machine's boot nor to its processes.
    fn assert_is_a_container(&self, name: &str) {
        let script = format!("ssh {name} 'cat {BOOT_ID}; readlink /proc/self/ns/pid'");
        let said = self.site.as_ops(&script).finish().ok().stdout;
        let (boot, processes) = said.split_once('\n').unwrap();
        assert_ne!(boot, fs::read_to_string(BOOT_ID).unwrap().trim());
        assert_ne!(processes.trim(), fs::read_link("/proc/self/ns/pid").unwrap().to_str().unwrap());
    }

    fn host_that_is_down(&mut self) -> Option<String> {
        let mut hosts = self.site.hosts.iter_mut();
        hosts.find_map(|(name, host)| host.has_gone_down().then(|| name.clone()))
    }

    pub fn switch_on(&mut self, name: &str) {
        let (_, host) = self.site.hosts.iter_mut().find(|(own, _)| own == name).unwrap();
        host.boot_again(&self.disks.root_of(name), &self.binds);
        self.reboots.push(name.into());
    }

    /// Returns the next host that goes down, or `None` once the command has ended.
    pub fn follow(&mut self, running: &mut Running) -> Option<String> {
        let began = Instant::now();
        while running.child.try_wait().unwrap().is_none() {
            assert!(began.elapsed() < Duration::from_secs(600), "the command hangs");
            if let Some(name) = self.host_that_is_down() {
                return Some(name);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        self.host_that_is_down()
    }

    /// Each host that goes down comes back, after `while_down` has seen the site without it.
    pub fn run_and(&mut self, arguments: &str, mut while_down: impl FnMut(&Site, &str)) -> Run {
        let mut running = self.site.start(arguments);
        while let Some(name) = self.follow(&mut running) {
            while_down(&self.site, &name);
            self.switch_on(&name);
        }
        running.finish()
    }

    pub fn run(&mut self, arguments: &str) -> Run {
        self.run_and(arguments, |_, _| {})
    }

    /// For a script that may reboot hosts, and has time limits of its own.
    pub fn attend(&mut self, script: Command) -> Run {
        self.attend_and(script, |_| {})
    }

    /// `meanwhile` is called again and again while the script runs.
    pub fn attend_and(&mut self, mut script: Command, mut meanwhile: impl FnMut(&Site)) -> Run {
        let running = std::thread::spawn(move || script.finish());
        while !running.is_finished() {
            if let Some(name) = self.host_that_is_down() {
                self.switch_on(&name);
            }
            meanwhile(&self.site);
            std::thread::sleep(Duration::from_millis(100));
        }
        running.join().unwrap()
    }

    pub fn take_the_reboots(&mut self) -> String {
        std::mem::take(&mut self.reboots).join(" ")
    }
}
