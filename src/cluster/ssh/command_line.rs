//! The command lines for the system's ssh, and what its failures mean.

use super::tool::{COPY, Tool};
use crate::cluster::file::HostSpec;
use crate::cluster::protocol::{MARK, SERVE};
use crate::error::{Code, Error, Result};
use crate::host::{Os, command};
use crate::node::layout;
use crate::text::shell_word;
use std::process::Command;
use std::time::Duration;

const OPTIONS: [&str; 8] = [
    // Nobody could answer for many hosts at once. This also refuses a host key that is unknown.
    "BatchMode=yes",
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=4",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "RequestTTY=no",
    "RemoteCommand=none",
];
const FAULTS_OF_THE_CONFIG: [&str; 3] =
    ["user config file", "bad configuration option", "Bad owner or permissions"];
const COPY_LIMIT: Duration = Duration::from_secs(30 * 60);

/// `program` is ssh or scp.
fn with_options(program: &str, host: &HostSpec) -> Command {
    let ssh = &host.ssh;
    let mut command = Command::new(program);
    for (flag, path) in [("-F", &ssh.config), ("-i", &ssh.identity)] {
        if let Some(path) = path {
            command.arg(flag).arg(path);
        }
    }
    let port = ssh.port.map(|port| port.to_string());
    for (name, value) in [("User", &ssh.user), ("Port", &port), ("ProxyJump", &ssh.jump)] {
        if let Some(value) = value {
            command.arg("-o").arg(format!("{name}={value}"));
        }
    }
    for option in OPTIONS {
        command.args(["-o", option]);
    }
    command.arg("--");
    command
}

/// What becomes of a copy of the tool that a host has from an earlier run.
#[derive(Clone, Copy)]
pub enum EarlierCopy {
    /// Only root can reach it, and it gets no request before it has told its own hash.
    Start,
    Replace,
}

/// A script that tells the processor, takes the tool from stdin unless the host has it, and starts it.
/// It is one line with no backslash, so that any login shell hands it on as it is.
pub fn to_linux(host: &HostSpec, earlier: EarlierCopy) -> Command {
    let reuse = match earlier {
        EarlierCopy::Start => {
            format!("if [ -f $tool ]; then echo {MARK}found; exec $tool {SERVE}; fi;")
        }
        EarlierCopy::Replace => String::new(),
    };
    let state_dir = layout::state_dir().with_slashes();
    let dir = format!("{state_dir}/{}", layout::CLUSTER);
    let script = format!(
        "set -e; echo; echo {MARK}system $(uname -sm); read hash size; tool={dir}/{COPY}$hash; \
         {reuse} umask 022; mkdir -p {state_dir}; umask 077; mkdir -p {dir}; echo {MARK}send; \
         head -c $size >$tool.$$; \
         [ $(wc -c <$tool.$$) = $size ] || {{ rm $tool.$$; echo the copy is not whole >&2; exit 1; }}; \
         chmod 700 $tool.$$; mv $tool.$$ $tool; exec $tool {SERVE}"
    );
    let otherwise = match host.ssh.sudo {
        Some(false) => format!("echo {MARK} the user is not root >&2"),
        Some(true) | None => "exec sudo -n sh -c \"$0\"".into(),
    };
    let as_root = format!("if [ $(id -u) = 0 ]; then exec sh -c \"$0\"; else {otherwise}; fi");
    let mut command = with_options("ssh", host);
    command.arg(&host.name).arg(format!("sh -c {} {}", shell_word(&as_root), shell_word(&script)));
    command
}

/// It lies in the user's profile. cmd and PowerShell read this command alike.
pub fn to_windows(host: &HostSpec, tool: &Tool) -> Command {
    let mut command = with_options("ssh", host);
    command.arg(&host.name).arg(format!(r".\{COPY}{}.exe {SERVE}", tool.digest));
    command
}

/// Neither shell of Windows can be trusted to pass bytes from stdin to a file.
pub fn copy_to_windows(host: &HostSpec, tool: &Tool) -> Result<()> {
    let name = if host.name.contains(':') { format!("[{}]", host.name) } else { host.name.clone() };
    let mut scp = with_options("scp", host);
    scp.arg(&tool.path).arg(format!("{name}:{COPY}{}.exe", tool.digest));
    let ended =
        command::run_long(&mut scp, COPY_LIMIT).map_err(|cause| not_started("scp", &cause))?;
    if ended.status.success() {
        return Ok(());
    }
    Err(Error::new(
        Code::HostRefused,
        format!("scp cannot copy rke2-install there: {}", ended.complaint()),
        "Check that the host's sshd has its sftp subsystem, and that its disk has room.",
    ))
}

pub fn not_started(program: &str, cause: &std::io::Error) -> Error {
    Error::carried_by(cause).unwrap_or_else(|| {
        Error::new(Code::Io, format!("cannot run {program}: {cause}"), "Install OpenSSH's client.")
    })
}

/// Why a session has ended before the tool was ready. ssh exits with 255 for a failure of its own.
pub fn failure(host: &HostSpec, exit_code: Option<i32>, said: &str) -> Error {
    let by_hand = format!("ssh {}", host.name);
    let (code, what, fix) = match exit_code {
        Some(255) if said.contains("HOST IDENTIFICATION HAS CHANGED") => (
            Code::HostRefused,
            "its host key has changed",
            format!("If the machine was rebuilt, run `ssh-keygen -R {}`, and then `{by_hand}`.", host.name),
        ),
        Some(255) if said.contains("Host key verification failed") => (
            Code::HostRefused,
            "its host key is unknown",
            format!("Run `{by_hand}` once and compare the fingerprint, or add the key to known_hosts."),
        ),
        Some(255) if said.contains("Permission denied") || said.contains("authentication failures") => (
            Code::HostRefused,
            "it refuses the login",
            "Check the user and the key under `ssh`. Load a key that has a passphrase into ssh-agent.".into(),
        ),
        Some(255) if FAULTS_OF_THE_CONFIG.iter().any(|words| said.contains(words)) => (
            Code::HostRefused,
            "ssh cannot use its config",
            "Correct that file. For a jump host, ssh also needs its path to have no space.".into(),
        ),
        Some(255) | None => {
            (Code::HostUnreachable, "it is out of reach", format!("Check that `{by_hand}` works."))
        }
        _ if said.lines().any(is_a_refusal_of_root) => (
            Code::NoPrivilege,
            "the user cannot become root without a password",
            "Log in as root, or allow the user sudo with NOPASSWD.".into(),
        ),
        _ => (
            Code::BinaryUnusable,
            "rke2-install does not start there",
            match host.os {
                Os::Linux => "Use a released build, which is static, and let programs run from \
                              /var/lib/rancher. A group of Windows hosts needs `os: windows`.",
                Os::Windows => "Check that it runs Windows, and lets programs in the user's profile run.",
            }
            .into(),
        ),
    };
    Error::new(code, with_last_words(what, said), fix)
}

/// sudo warns of a host name that does not resolve, and goes on.
fn is_a_refusal_of_root(line: &str) -> bool {
    line.contains("sudo") && !line.contains("resolve host") || line.contains("the user is not root")
}

pub fn lost(said: &str) -> Error {
    Error::new(
        Code::HostUnreachable,
        with_last_words("the connection was lost, and any work on the host goes on", said),
        "Run the same command again once the host can be reached.",
    )
}

fn with_last_words(what: &str, said: &str) -> String {
    let mut lines: Vec<&str> =
        said.lines().rev().map(str::trim).filter(|line| !line.is_empty()).take(3).collect();
    lines.reverse();
    lines.iter().fold(what.to_owned(), |text, line| format!("{text}\n  | {line}"))
}
