//! Runs another program, for a bounded time.

use super::interrupt;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

/// Room for the firewall rules of a large cluster.
const MAX_OUTPUT: u64 = 256 << 20;

/// The program's stdout, or an error that holds its stderr.
pub fn output(command: &mut Command, limit: Duration) -> io::Result<String> {
    output_for(command, String::new(), limit)
}

pub fn output_for(command: &mut Command, input: String, limit: Duration) -> io::Result<String> {
    match run_with(command, input, limit)? {
        ended if ended.status.success() => Ok(ended.stdout),
        ended => Err(io::Error::other(format!("{} ({})", ended.stderr.trim(), ended.status))),
    }
}

/// The first `bytes` of the program's stdout. It is killed if it has more to say.
#[cfg(unix)]
pub fn start_of_output(command: &mut Command, bytes: u64, limit: Duration) -> io::Result<String> {
    let mut child =
        spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()))?;
    let reading = drain(child.stdout.take().map(|stdout| stdout.take(bytes)));
    let output = reading.and_then(|stream| stream.recv_timeout(limit).map_err(io::Error::other));
    let _ = child.kill();
    let _ = child.wait();
    output
}

pub struct Ended {
    pub status: ExitStatus,
    stdout: String,
    stderr: String,
}

impl Ended {
    pub fn has_said(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    pub fn all_output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// The end of all that it said, for a program that reports its errors on either stream.
    pub fn complaint(&self) -> String {
        let lines: Vec<&str> = self
            .stdout
            .lines()
            .chain(self.stderr.lines())
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        let last =
            lines.iter().skip(lines.len().saturating_sub(8)).map(|line| format!("\n  | {line}"));
        format!("{}{}", self.status, last.collect::<String>())
    }
}

fn run_with(command: &mut Command, input: String, limit: Duration) -> io::Result<Ended> {
    let mut child =
        spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let result = collect(&mut child, input, limit);
    if result.is_err() {
        let _ = child.kill();
        let _ = child.wait();
    }
    result
}

fn collect(child: &mut Child, input: String, limit: Duration) -> io::Result<Ended> {
    let started = Instant::now();
    let late = || io::Error::other(format!("it did not end within {}s", limit.as_secs()));
    if let Some(mut stdin) = child.stdin.take()
        && !input.is_empty()
    {
        interrupt::detach(move || stdin.write_all(input.as_bytes()))?;
    }
    let stdout = drain(child.stdout.take())?;
    let stderr = drain(child.stderr.take())?;
    let receive = |stream: Receiver<String>| {
        stream.recv_timeout(limit.saturating_sub(started.elapsed())).map_err(|_| late())
    };
    let stdout = receive(stdout)?;
    let stderr = receive(stderr)?;
    while started.elapsed() < limit {
        match child.try_wait()? {
            Some(status) => return Ok(Ended { status, stdout, stderr }),
            None => thread::sleep(Duration::from_millis(1)),
        }
    }
    Err(late())
}

fn drain(stream: Option<impl Read + Send + 'static>) -> io::Result<Receiver<String>> {
    Ok(interrupt::detach(move || {
        let mut bytes = Vec::new();
        let _ = stream.map(|stream| stream.take(MAX_OUTPUT).read_to_end(&mut bytes));
        String::from_utf8_lossy(&bytes).into_owned()
    })?)
}

/// For a program that would do harm if it were killed half way, such as a package manager.
/// After `limit` it is left to finish by itself, so its output goes to a file and not to a pipe.
pub fn run_without_killing(command: &mut Command, limit: Duration) -> io::Result<Ended> {
    let mut logged = Logged::start(command)?;
    let started = Instant::now();
    while started.elapsed() < limit {
        if let Some(status) = logged.child.try_wait()? {
            return logged.ended(status);
        }
        thread::sleep(Duration::from_millis(20));
    }
    Err(io::Error::other(format!(
        "it is still running after {}s as process {}, and was left to finish",
        limit.as_secs(),
        logged.child.id()
    )))
}

/// For a program that may take minutes. Ctrl-C ends it, and so does `limit`.
pub fn run_long(command: &mut Command, limit: Duration) -> io::Result<Ended> {
    let mut logged = Logged::start(command)?;
    let started = Instant::now();
    let mut waited = Ok(());
    while waited.is_ok() && started.elapsed() < limit {
        if let Some(status) = logged.child.try_wait()? {
            return logged.ended(status);
        }
        waited = interrupt::sleep(Duration::from_millis(50));
    }
    let _ = logged.child.kill();
    let status = logged.child.wait()?;
    waited?;
    let said = logged.ended(status)?.complaint();
    Err(io::Error::other(format!("it did not end within {}s, and got the {said}", limit.as_secs())))
}

/// A program whose output goes to a file, which its own children may keep open for as long as they like.
struct Logged {
    child: Child,
    log: File,
}

impl Logged {
    fn start(command: &mut Command) -> io::Result<Self> {
        let log = tempfile::tempfile()?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        Ok(Self { child: spawn(command)?, log })
    }

    fn ended(mut self, status: ExitStatus) -> io::Result<Ended> {
        let mut output = Vec::new();
        self.log.rewind()?;
        self.log.take(MAX_OUTPUT).read_to_end(&mut output)?;
        let stdout = String::from_utf8_lossy(&output).into_owned();
        Ok(Ended { status, stdout, stderr: String::new() })
    }
}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    // A terminal sends Ctrl-C to our whole group, and the program must not stop half way.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    // A token of this process goes to no child, but one that was set for the child does.
    for token in ["RKE2_TOKEN", "CATTLE_TOKEN"] {
        if command.get_envs().all(|(name, _)| name != token) {
            command.env_remove(token);
        }
    }
    command.spawn()
}
