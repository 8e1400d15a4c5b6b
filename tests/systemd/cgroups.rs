//! A cgroup for each container. Containers that share one also share their units' cgroups.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

/// One folder in each hierarchy by which systemd tracks its units.
pub struct Cgroups(Vec<PathBuf>);

impl Cgroups {
    pub fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let name = format!("rig-{}-{}", std::process::id(), NEXT.fetch_add(1, Ordering::SeqCst));
        let tops = ["/sys/fs/cgroup", "/sys/fs/cgroup/systemd", "/sys/fs/cgroup/unified"];
        let dirs: Vec<PathBuf> = tops
            .into_iter()
            .map(Path::new)
            .filter(|top| top.join("cgroup.procs").exists())
            .map(|top| top.join(&name))
            .collect();
        assert!(!dirs.is_empty(), "this machine has no cgroups");
        dirs.iter().for_each(|dir| fs::create_dir(dir).unwrap());
        Self(dirs)
    }

    /// Runs `program` in them.
    pub fn command(&self, program: &str) -> Command {
        let enter = |dir: &PathBuf| format!("echo $$ >{}/cgroup.procs; ", dir.display());
        let script = self.0.iter().map(enter).collect::<String>() + r#"exec "$0" "$@""#;
        let mut command = Command::new("sh");
        command.args(["-ec", &script, program]);
        command
    }
}

fn remove(cgroup: &Path) {
    let entries = fs::read_dir(cgroup).into_iter().flatten().flatten();
    entries.filter(|entry| entry.path().is_dir()).for_each(|entry| remove(&entry.path()));
    let _ = fs::remove_dir(cgroup);
}

impl Drop for Cgroups {
    fn drop(&mut self) {
        self.0.iter().for_each(|dir| remove(dir));
    }
}
