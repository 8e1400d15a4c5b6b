//! `before-node` and `after-node`, and whether this machine can run them.

use super::ClusterFile;
use crate::error::{Error, Result};
use crate::host::{Os, system};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Linux reads no more than this of a script's first line.
const LONGEST_FIRST_LINE: u64 = 256;

/// The problem, and its fix.
type Obstacle = (&'static str, &'static str);

/// A program that runs on the operator's machine, before or after a host's turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    pub program: PathBuf,
    /// The file and the line, for an error.
    pub place: String,
    /// `before-node` or `after-node`.
    pub key: &'static str,
}

impl ClusterFile {
    /// Only a command that runs the hooks calls this, so that the others work on any machine.
    pub fn require_runnable_hooks(&self) -> Result<()> {
        self.hosts
            .iter()
            .flat_map(|host| host.rollout.hooks())
            .try_for_each(Hook::require_to_be_runnable)
    }
}

impl Hook {
    fn require_to_be_runnable(&self) -> Result<()> {
        let Self { program, place, key } = self;
        let obstacle = match Os::HOST {
            _ if program.is_dir() => Some(("is a folder", "Name the program itself.")),
            Os::Windows => obstacle_on_windows(program),
            Os::Linux => obstacle_on_unix(program),
        };
        let Some((problem, fix)) = obstacle else { return Ok(()) };
        Err(Error::usage(format!("{place}: {key} {problem}: {}", program.display()), fix))
    }
}

pub(super) fn obstacle_on_windows(program: &Path) -> Option<Obstacle> {
    let extension = program.extension().unwrap_or_default().to_ascii_lowercase();
    let is_a_program = ["exe", "com", "cmd", "bat"].iter().any(|known| extension == *known);
    // Rust's `Command` tries the name with .exe first.
    let mut with_exe = program.as_os_str().to_owned();
    with_exe.push(".exe");
    if is_a_program || Path::new(&with_exe).is_file() {
        return None;
    }
    Some(("is not executable on Windows", "Name an .exe or a .cmd file, which may call a script."))
}

fn obstacle_on_unix(program: &Path) -> Option<Obstacle> {
    if !system::is_executable(program) {
        return Some(("is not executable", "Allow it with `chmod +x`."));
    }
    // A program may be executable without being readable.
    let mut start = Vec::new();
    File::open(program).ok()?.take(LONGEST_FIRST_LINE).read_to_end(&mut start).ok()?;
    let first_line = start.split(|&byte| byte == b'\n').next()?;
    if first_line.starts_with(b"#!") && first_line.ends_with(b"\r") {
        return Some(("has Windows line endings", "Save the script with LF line endings."));
    }
    None
}
