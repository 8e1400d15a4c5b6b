//! Runs another program, for a bounded time.

use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

/// The program's stdout, or an error that holds its stderr.
pub fn output(command: &mut Command, limit: Duration) -> io::Result<String> {
    let mut child = command
        .env_remove("RKE2_TOKEN")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let result = collect(&mut child, limit);
    if result.is_err() {
        let _ = child.kill();
        let _ = child.wait();
    }
    result
}

fn collect(child: &mut Child, limit: Duration) -> io::Result<String> {
    let started = Instant::now();
    let late = || io::Error::other(format!("it did not end within {}s", limit.as_secs()));
    let (stdout, stderr) = (drain(child.stdout.take())?, drain(child.stderr.take())?);
    let receive = |stream: Receiver<String>| {
        stream.recv_timeout(limit.saturating_sub(started.elapsed())).map_err(|_| late())
    };
    let (stdout, stderr) = (receive(stdout)?, receive(stderr)?);
    while started.elapsed() < limit {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(stdout),
            Some(status) => return Err(io::Error::other(format!("{} ({status})", stderr.trim()))),
            None => thread::sleep(Duration::from_millis(1)),
        }
    }
    Err(late())
}

fn drain(stream: Option<impl Read + Send + 'static>) -> io::Result<Receiver<String>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let bytes = stream.and_then(|stream| crate::text::read_small(stream).ok());
        let _ = sender.send(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned());
    })?;
    Ok(receiver)
}
