//! One ssh session with a host, on which any number of requests are under way at once.

use super::failure::{self, Stage};
use super::script::EarlierCopy;
use super::sudo::{self, Trials};
use super::tool::{Tool, Tools};
use super::{command_line, retry};
use crate::cluster::file::HostSpec;
use crate::cluster::host::unexpected_answer;
use crate::cluster::operator::{Link, Upload};
use crate::cluster::protocol::frames::{self, Call, Frame, Reply};
use crate::cluster::protocol::{self, Answer, Event, MARK, Request, Session};
use crate::error::{Code, Error, FileContext, Result};
use crate::host::threads::locked;
use crate::host::{Arch, Os, Platform, command, files, interrupt};
use clap::ValueEnum;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The time for each line of the start. Only a prompt that nobody sees takes longer.
const START_LIMIT: Duration = Duration::from_secs(120);
const LAST_WORDS: usize = 20;

/// Where the replies to each request go. It is `None` once the connection has ended.
type Waiting = Arc<Mutex<Option<HashMap<u64, SyncSender<Frame<Reply>>>>>>;

pub struct Connection {
    platform: Platform,
    session: Session,
    ssh: Mutex<Child>,
    input: Mutex<Option<ChildStdin>>,
    /// The end of ssh's stderr.
    said: Arc<Mutex<Vec<String>>>,
    has_said_all: Mutex<Receiver<()>>,
    waiting: Waiting,
    next_id: AtomicU64,
    sent: Mutex<HashSet<String>>,
}

impl Connection {
    pub fn open(
        host: &HostSpec,
        session: &str,
        tools: &Tools<'_>,
        trials: &Trials,
    ) -> Result<Self> {
        let mut connection = match host.os {
            Os::Linux => Self::to_linux(host, tools, trials, EarlierCopy::Start)?,
            Os::Windows => Self::to_windows(host, tools)?,
        };
        let open = Call::Open { session: session.into(), host: host.name.clone() };
        let Reply::Opened(session) = connection.call(&open, &mut |_| Ok(()))? else {
            return Err(unexpected_answer());
        };
        connection.session = session;
        Ok(connection)
    }

    fn to_linux(
        host: &HostSpec,
        tools: &Tools<'_>,
        trials: &Trials,
        earlier: EarlierCopy,
    ) -> Result<Self> {
        let (mut connection, lines, mut system) =
            Self::log_in(host, || command_line::to_linux(host, earlier))?;
        if let Some(password) = host.sudo_password().filter(|_| system == sudo::NEEDS_A_PASSWORD) {
            system = sudo::answer(host, password, trials, |line| {
                let _ =
                    connection.with_input(|input| input.write_all(format!("{line}\n").as_bytes()));
                connection.next_line(host, Stage::Login, &lines)
            })?;
        }
        let arch =
            system.strip_prefix("system Linux ").and_then(|arch| Arch::from_str(arch, true).ok());
        connection.platform.arch = arch.ok_or_else(|| {
            let message = format!("RKE2 is not built for this {system}");
            Error::new(Code::HostRefused, message, "It runs on Linux, for amd64 and arm64.")
        })?;
        let tool = tools.get(connection.platform)?;
        let stage = Stage::Script(connection.platform.arch);
        // If a write fails, the next line does not come, and that tells the cause.
        let _ = connection.with_input(|input| writeln!(input, "{} {}", tool.digest, tool.size));
        let is_sent = connection.next_line(host, stage, &lines)? == "send";
        if is_sent {
            let file = File::open(&tool.path).on("read", &tool.path)?;
            let _ = connection.with_input(|input| files::pump(file, input).map(drop));
        }
        let greeting = connection.next_line(host, stage, &lines);
        match greeting.and_then(|line| require_the_tool(&line, &tool)) {
            Ok(()) => Ok(connection),
            // A damaged program may fail in any way at all.
            Err(error) if !is_sent && error.code != Code::Interrupted => {
                drop(connection);
                Self::to_linux(host, tools, trials, EarlierCopy::Replace)
            }
            Err(error) => Err(error),
        }
    }

    fn to_windows(host: &HostSpec, tools: &Tools<'_>) -> Result<Self> {
        let tool = tools.get(Platform { os: Os::Windows, arch: Arch::Amd64 })?;
        let start = || {
            let (connection, _, greeting) =
                Self::log_in(host, || command_line::to_windows(host, &tool))?;
            require_the_tool(&greeting, &tool).map(|()| connection)
        };
        match start() {
            Err(error) if error.code == Code::BinaryUnusable => {
                // The copy fails if another run has sent the same file and started it meanwhile.
                let copied = command_line::copy_to_windows(host, &tool);
                interrupt::check()?;
                start().map_err(|error| {
                    if error.code == Code::BinaryUnusable {
                        command_line::delete_from_windows(host, &tool);
                    }
                    copied.err().unwrap_or(error)
                })
            }
            started => started,
        }
    }

    /// Also returns the lines that are still to come, and the first of ours.
    fn log_in(
        host: &HostSpec,
        ssh: impl Fn() -> Command,
    ) -> Result<(Self, Receiver<String>, String)> {
        retry::while_turned_away(|| {
            let (connection, lines) = Self::spawn(&mut ssh(), host.os)?;
            let first = connection.next_line(host, Stage::Login, &lines)?;
            Ok((connection, lines, first))
        })
    }

    /// Also returns the lines of the start, up to the tool's greeting.
    fn spawn(ssh: &mut Command, os: Os) -> Result<(Self, Receiver<String>)> {
        ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            command::spawn(ssh).map_err(|cause| command_line::not_started("ssh", &cause))?;
        let stdout = child.stdout.take().map(BufReader::new);
        let stderr = child.stderr.take().map(BufReader::new);
        let waiting: Waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        let said = Arc::<Mutex<Vec<String>>>::default();
        let (sender, lines) = mpsc::channel();

        let routes = waiting.clone();
        interrupt::detach(move || {
            if let Some(stdout) = stdout {
                route(stdout, &sender, &routes);
            }
            *locked(&routes) = None;
        })?;
        let words = said.clone();
        let has_said_all = interrupt::detach(move || {
            if let Some(stderr) = stderr {
                keep_the_end(stderr, &words);
            }
        })?;
        let connection = Self {
            platform: Platform { os, arch: Arch::Amd64 },
            session: Session::default(),
            input: Mutex::new(child.stdin.take()),
            ssh: Mutex::new(child),
            said,
            has_said_all: Mutex::new(has_said_all),
            waiting,
            next_id: AtomicU64::new(0),
            sent: Mutex::default(),
        };
        Ok((connection, lines))
    }

    /// Returns the next line that has our mark, without the mark.
    fn next_line(&self, host: &HostSpec, stage: Stage, lines: &Receiver<String>) -> Result<String> {
        let began = Instant::now();
        // A shell such as nologin gives its reason on stdout, and so does sudo if it may prompt.
        let mut last_of_the_shell: [String; 2] = Default::default();
        while let Some(left) = START_LIMIT.checked_sub(began.elapsed())
            && let Some(line) = interrupt::receive_within(lines, left)?
        {
            match line.strip_prefix(MARK) {
                Some(ours) => return Ok(ours.into()),
                None if line.is_empty() => {}
                None => {
                    let [_, last] = last_of_the_shell;
                    last_of_the_shell = [last, line];
                }
            }
        }
        let said = format!("{}\n{}", last_of_the_shell.join("\n"), self.last_words());
        Err(failure::explain(host, stage, self.exit_code(), &said))
    }

    fn last_words(&self) -> String {
        let _ = locked(&self.has_said_all).recv_timeout(Duration::from_secs(1));
        locked(&self.said).join("\n")
    }

    fn exit_code(&self) -> Option<i32> {
        let began = Instant::now();
        loop {
            match locked(&self.ssh).try_wait() {
                Ok(None) if began.elapsed() < Duration::from_secs(2) => {}
                ended => return ended.ok()??.code(),
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn with_input(&self, write: impl FnOnce(&mut ChildStdin) -> std::io::Result<()>) -> Result<()> {
        let written = locked(&self.input).as_mut().map(write);
        if matches!(written, Some(Ok(()))) {
            Ok(())
        } else {
            Err(command_line::lost(&self.last_words()))
        }
    }

    /// Returns the last reply. `listen` gets each event that comes before it.
    fn call(&self, call: &Call, listen: &mut dyn FnMut(Event) -> Result<()>) -> Result<Reply> {
        interrupt::check()?;
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, replies) = mpsc::sync_channel(4);
        // On a connection that has ended the sender is dropped, and so no reply is awaited.
        locked(&self.waiting).as_mut().map(|waiting| waiting.insert(id, sender));
        self.with_input(|input| frames::write(input, id, call, &[]))?;
        while let Some(Frame { message, bytes, .. }) = interrupt::receive(&replies)? {
            match message {
                Reply::Event(Event::Chunk(_)) => listen(Event::Chunk(bytes))?,
                Reply::Event(event) => listen(event)?,
                Reply::Failure(failure) => return Err(failure.into()),
                Reply::Opened(_) | Reply::Answer(_) => return Ok(message),
            }
        }
        Err(command_line::lost(&self.last_words()))
    }
}

impl Link for Connection {
    fn platform(&self) -> Platform {
        self.platform
    }

    fn session(&self) -> &Session {
        &self.session
    }

    fn upload(&self, name: &str, content: Upload<'_>) -> Result<()> {
        if !locked(&self.sent).insert(name.into()) {
            return Ok(());
        }
        let append = Call::Append(name.into());
        let send = |chunk: &[u8]| {
            interrupt::check()?;
            Ok(self.with_input(|input| frames::write(input, 0, &append, chunk))?)
        };
        match content {
            Upload::Bytes(bytes) => frames::in_chunks(bytes, send).on("read", name.as_ref()),
            Upload::Content(file) => frames::in_chunks(file.reader(), send).on("read", &file.path),
            Upload::File(path) => {
                File::open(path).and_then(|file| frames::in_chunks(file, send)).on("read", path)
            }
        }
    }

    fn ask(&self, request: Request, listen: &mut dyn FnMut(Event) -> Result<()>) -> Result<Answer> {
        match self.call(&Call::Request(request), listen)? {
            Reply::Answer(answer) => Ok(answer),
            Reply::Opened(_) | Reply::Event(_) | Reply::Failure(_) => Err(unexpected_answer()),
        }
    }
}

fn route(mut stdout: impl BufRead, lines: &Sender<String>, waiting: &Waiting) {
    loop {
        let Ok(line) = frames::read_line(&mut stdout) else { return };
        let is_the_greeting = line.strip_prefix(MARK).is_some_and(|ours| ours.starts_with("ready"));
        let _ = lines.send(line);
        if is_the_greeting {
            break;
        }
    }
    while let Ok(frame) = frames::read::<Reply>(&mut stdout) {
        let is_the_last = !matches!(frame.message, Reply::Event(_));
        let sender = locked(waiting).as_mut().and_then(|waiting| {
            if is_the_last { waiting.remove(&frame.id) } else { waiting.get(&frame.id).cloned() }
        });
        if let Some(sender) = sender {
            let _ = sender.send(frame);
        }
    }
}

fn keep_the_end(mut stderr: impl BufRead, said: &Mutex<Vec<String>>) {
    while let Ok(line) = frames::read_line(&mut stderr) {
        let mut said = locked(said);
        if said.len() == LAST_WORDS {
            said.remove(0);
        }
        said.push(line);
    }
}

fn require_the_tool(line: &str, tool: &Tool) -> Result<()> {
    if line == protocol::greeting(tool.digest) { Ok(()) } else { Err(another_build()) }
}

fn another_build() -> Error {
    Error::new(
        Code::BinaryUnusable,
        format!(
            "the copy of rke2-install there is not a whole one of version {}",
            env!("CARGO_PKG_VERSION")
        ),
        "Put one of that version into the bundle.",
    )
}

impl Drop for Connection {
    /// The host sees the end of its input, finishes what it is doing, and cleans up.
    fn drop(&mut self) {
        *locked(&self.input) = None;
        self.exit_code();
        let mut ssh = locked(&self.ssh);
        let _ = ssh.kill();
        let _ = ssh.wait();
    }
}
