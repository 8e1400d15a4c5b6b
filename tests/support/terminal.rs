//! A program on a real pseudo-terminal of 80 columns, and the screen that it draws.

use super::run::eventually;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

pub const ENTER: &str = "\r";
pub const DOWN: &str = "\x1b[B";
pub const CTRL_C: &str = "\x03";
const ROWS: u16 = 200;

pub struct Terminal {
    child: Child,
    keyboard: File,
    screen: Arc<Mutex<vt100::Parser>>,
    /// How often each text has been waited for.
    seen: Vec<String>,
}

impl Terminal {
    pub fn run(mut command: Command) -> Self {
        let master =
            openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        tcsetwinsize(&master, Winsize { ws_row: ROWS, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        let name = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
        let open = || {
            File::from(
                rustix::fs::open(
                    &name,
                    rustix::fs::OFlags::RDWR
                        | rustix::fs::OFlags::NOCTTY
                        | rustix::fs::OFlags::CLOEXEC,
                    rustix::fs::Mode::empty(),
                )
                .unwrap(),
            )
        };
        command.stdin(open()).stdout(open()).stderr(open()).env("TERM", "xterm");
        // SAFETY: both are plain system calls.
        unsafe {
            command.pre_exec(|| {
                Ok(rustix::process::setsid()
                    .and_then(|_| rustix::process::ioctl_tiocsctty(rustix::stdio::stdin()))?)
            })
        };
        let child = command.spawn().unwrap();
        let keyboard = File::from(master);
        let screen = Arc::new(Mutex::new(vt100::Parser::new(
            ROWS.try_into().unwrap(),
            80.try_into().unwrap(),
            0,
        )));
        let mut output = keyboard.try_clone().unwrap();
        let drawn = screen.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                drawn.lock().unwrap().process(&bytes[..count]);
            }
        });
        Self { child, keyboard, screen, seen: Vec::new() }
    }

    /// A line that is wider than the screen counts as one.
    pub fn screen(&self) -> String {
        self.screen.lock().unwrap().screen().contents()
    }

    /// Until the text is there once more than it has been waited for.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        let earlier = self.seen.iter().filter(|seen| *seen == text).count();
        eventually(text, || self.screen().matches(text).count() > earlier);
        self.seen.push(text.into());
        self
    }

    #[track_caller]
    pub fn answer(&mut self, prompt: &str, keys: &str) -> &mut Self {
        self.shows(prompt);
        // A prompt is drawn just before its terminal mode is set.
        std::thread::sleep(std::time::Duration::from_millis(300));
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Picks the item of the newest menu that holds this text.
    #[track_caller]
    pub fn choose(&mut self, item: &str) -> &mut Self {
        eventually(item, || self.screen().contains(item));
        let screen = self.screen();
        let lines: Vec<&str> = screen.lines().collect();
        let first = lines.iter().rposition(|line| line.starts_with('>')).unwrap();
        let wanted = lines.iter().rposition(|line| line.contains(item)).unwrap();
        self.answer(item, &(DOWN.repeat(wanted - first) + ENTER))
    }

    /// Also asserts that the terminal is left fit for the shell.
    #[track_caller]
    pub fn ends_with(&mut self, code: i32) -> String {
        eventually("the program has ended", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(code));
        eventually("the cursor is back", || !self.screen.lock().unwrap().screen().hide_cursor());
        eventually("the echo is back", || {
            tcgetattr(&self.keyboard)
                .unwrap()
                .local_modes
                .contains(LocalModes::ECHO | LocalModes::ICANON)
        });
        std::thread::sleep(std::time::Duration::from_millis(100));
        self.screen()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
        println!("{}", self.screen());
    }
}
