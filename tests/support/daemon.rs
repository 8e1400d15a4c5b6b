//! Real programs that the scripts in `ci/` have fetched.

use std::process::{Child, Command, Stdio};

pub fn cached(name: &str) -> String {
    format!("{}/{name}", std::env::var("RIG_CACHE").expect("run the rig's script in ci/"))
}

/// It runs in the network of the thread that starts it.
pub struct Daemon(Child);

impl Daemon {
    pub fn start(program: &str, arguments: &str, dir: &std::path::Path) -> Self {
        let mut command = Command::new(cached(program));
        Self(
            command
                .args(arguments.split_whitespace())
                .current_dir(dir)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}
