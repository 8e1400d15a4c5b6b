//! Puts a host's errors and findings into the words of `cluster`: its file's keys, its own
//! commands, and no path of the session.

use super::file::{ClusterFile, HostSpec, Source};
use crate::checks::Check;
use crate::error::{Clause, Error, Fix, Remedy};
use crate::host::Os;

pub struct Situation<'a> {
    pub host: &'a HostSpec,
    pub file: &'a ClusterFile,
    /// The folders on the host that hold what this run has sent.
    pub session_folders: &'a [String],
    /// The other servers still have a quorum on the minor that the host was to leave.
    pub has_peers_on_the_old_minor: bool,
}

pub fn reword_error(error: Error, situation: &Situation<'_>) -> Error {
    Error {
        code: error.code,
        message: situation.hide_session_paths(&error.message),
        fix: situation.reword(&error.fix),
    }
}

pub fn reword_check(check: Check, situation: &Situation<'_>) -> Check {
    Check {
        message: situation.hide_session_paths(&check.message),
        fix: check.fix.as_ref().map(|fix| situation.reword(fix)),
        ..check
    }
}

/// For an error on the operator's machine, from code that the one-node commands share.
pub fn reword_own_error(error: Error) -> Error {
    let mut text = Sentences::default();
    for Clause { words, remedy } in &error.fix.clauses {
        match remedy {
            Some(Remedy::OneNodeFlag | Remedy::Bundle) => text.leave_out(words),
            Some(_) | None => text.add(words),
        }
    }
    Error { fix: text.or("Correct that, and run the command again.".into()).into(), ..error }
}

impl Situation<'_> {
    /// The result is plain text, so rewording it again changes nothing.
    fn reword(&self, fix: &Fix) -> Fix {
        let mut text = Sentences::default();
        for Clause { words, remedy } in &fix.clauses {
            match remedy.as_ref().map_or(Wording::Same, |remedy| self.word(remedy)) {
                Wording::Same => text.add(words),
                Wording::Other(clause) => text.add_in_place_of(words, clause),
                Wording::Nothing => text.leave_out(words),
            }
        }
        let text =
            text.or(format!("Correct that on {}, and run the command again.", self.host.name));
        self.hide_session_paths(&text).into()
    }

    fn word(&self, remedy: &Remedy) -> Wording {
        let host = &self.host.name;
        Wording::Other(match remedy {
            Remedy::RunElsewhere => return Wording::Same,
            Remedy::OneNodeFlag => return Wording::Nothing,
            Remedy::SetKey { key, to } => {
                format!("set {key} to {to} in the cluster file's `config` for {host}")
            }
            Remedy::SetOnServers { key, to } => {
                format!("set {key} to {to} in the cluster file's `servers.config`")
            }
            Remedy::UnsetKeys(keys) => format!(
                "set {} to null in the cluster file's `config` for {host}",
                keys.join(" and ")
            ),
            Remedy::Config => "write its settings under `config` in the cluster file".into(),
            Remedy::Token { to } => format!("give {to} as `token` in the cluster file"),
            Remedy::AgentToken => format!(
                "put what `rke2-install generate agent-token` prints on a server into a file on \
                 {host}, and {}",
                self.run_on_the_host("configure --token-file FILE --restart")
            ),
            Remedy::Server { to } => format!("set `address` in the cluster file to {to}"),
            Remedy::Release { to } => format!("set `version` in the cluster file to {to}"),
            Remedy::Bundle => self.make_a_bundle(),
            Remedy::Mirror => {
                "name a site that has the release as `source.url` in the cluster file".into()
            }
            Remedy::RpmMirror => {
                "name a mirror of the RPMs with `rpm-url` in the cluster file".into()
            }
            Remedy::Method { to } => format!("set `method: {to}` in the cluster file"),
            Remedy::Registries => "name that file as `registries` in the cluster file".into(),
            Remedy::Proxy => match self.host.os {
                Os::Linux => format!(
                    "put the proxy's variables into a file, and copy it to /etc/default/{} with \
                     `files` in the cluster file",
                    self.host.role.service()
                ),
                Os::Windows => self.run_on_the_host("configure --proxy URL"),
            },
            Remedy::DownloadCa => format!(
                "add the CA of the mirror or proxy to the trust store of {host}, or send the \
                 release from this machine with `source.bundle` in the cluster file"
            ),
            Remedy::PrepareHost => "set `prepare-host: true` in the cluster file".into(),
            Remedy::DrainTimeout => "raise `rollout.drain-timeout` in the cluster file".into(),
            Remedy::DrainSkip => {
                "leave the pods in place with `rollout.drain-skip` in the cluster file".into()
            }
            Remedy::SkipCheck { id } => format!("--skip-check {id}"),
            Remedy::Install => format!("run {}", self.file.command("apply")),
            Remedy::Restart => {
                let limit = Os::HOST.command_word(host);
                format!("run {}", self.file.command(&format!("restart --limit {limit}")))
            }
            Remedy::Examine => format!("look at what {} finds", self.file.command("doctor")),
            Remedy::RemoveLostNode => {
                "list it in the cluster file with `state: absent`, and apply the file".into()
            }
            Remedy::Replace => self.replace_the_host(),
            Remedy::Restore => format!(
                "run {} with a backup or an etcd snapshot on this machine",
                self.file.command("restore FILE")
            ),
            Remedy::RestoreFromASurvivor => format!(
                "run {}, which saves the data of a server that is left. Then give the lost servers \
                 `state: absent`, and run {}",
                self.file.command("backup --output survivor.tar"),
                self.file.command("restore survivor.tar")
            ),
            Remedy::UndoMinor { older } => self.undo_the_minor(older),
            Remedy::Uninstall => format!("run {}", self.file.command("uninstall")),
            Remedy::Run { command } => self.run_on_the_host(command),
        })
    }

    fn run_on_the_host(&self, command: &str) -> String {
        let user = match self.host.os {
            Os::Linux => "root",
            Os::Windows => "Administrator",
        };
        format!("run `rke2-install {command}` on {} as {user}", self.host.name)
    }

    fn make_a_bundle(&self) -> String {
        let platform = match self.host.os {
            Os::Linux => "--arch ARCH --images",
            Os::Windows => "--os windows --images --windows-build BUILD",
        };
        let download = format!(
            "run `rke2-install download --version {} {platform} --output DIR` on a machine with \
             a network",
            self.file.version
        );
        match self.file.source {
            Source::Bundle(_) => {
                format!("{download}, and add its files to the folder in `source.bundle`")
            }
            Source::Upstream | Source::Mirror(_) => {
                format!("{download}, and name that folder as `source.bundle` in the cluster file")
            }
        }
    }

    fn replace_the_host(&self) -> String {
        format!(
            "apply the cluster file with `state: absent` for {}, and then again without it",
            self.host.name
        )
    }

    fn undo_the_minor(&self, older: &str) -> String {
        if self.has_peers_on_the_old_minor {
            return format!(
                "the other servers still run the cluster, so replace this one, which loses no \
                 data. Put `version: {older}` back. Then {}.",
                self.replace_the_host()
            );
        }
        format!(
            "apply a `version` that works. Or go back, which loses all changes since the backup: \
             put `version: {older}` back in the cluster file, and run {} with a backup from \
             before the upgrade.",
            self.file.command("restore FILE")
        )
    }

    /// A file is sent as FOLDER/NUMBER/NAME, and the user knows it by its name.
    pub fn hide_session_paths(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for folder in self.session_folders.iter().filter(|folder| !folder.is_empty()) {
            let mut pieces = text.split(folder.as_str());
            let mut shown = pieces.next().unwrap_or_default().to_owned();
            for after in pieces {
                match after.strip_prefix(['/', '\\']) {
                    Some(inside) => shown.push_str(without_the_number(inside)),
                    None => shown.extend(["the folder that was sent", after]),
                }
            }
            text = shown;
        }
        text
    }
}

fn without_the_number(path: &str) -> &str {
    let after_the_digits = path.trim_start_matches(|c: char| c.is_ascii_digit());
    after_the_digits.strip_prefix(['/', '\\']).unwrap_or(path)
}

/// What `cluster` says for a remedy.
enum Wording {
    /// The words of the one-node command.
    Same,
    /// An imperative clause.
    Other(String),
    Nothing,
}

/// The text of a fix, which stays whole sentences while clauses are replaced or left out.
#[derive(Default)]
struct Sentences {
    text: String,
    has_left_out: bool,
}

impl Sentences {
    fn add(&mut self, words: &str) {
        self.text = Fix::from(self.text.as_str()).and(words).to_string();
    }

    fn add_in_place_of(&mut self, words: &str, mut clause: String) {
        let begins_a_sentence = self.text.is_empty() || self.text.ends_with('.');
        if begins_a_sentence && let Some(first) = clause.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        if !clause.ends_with('.') {
            clause.extend(words.chars().last().filter(|last| ".,;".contains(*last)));
        }
        self.add(&clause);
    }

    /// A sentence stands without its alternative, but not without any other clause.
    fn leave_out(&mut self, words: &str) {
        self.has_left_out = true;
        if self.text.is_empty() || self.text.ends_with('.') {
            return;
        }
        self.text = if words.starts_with("or ") {
            format!("{}.", self.text.trim_end_matches([',', ';']))
        } else {
            self.text.rsplit_once(". ").map_or(String::new(), |(before, _)| format!("{before}."))
        };
    }

    /// `otherwise` stands in if all was left out.
    fn or(self, otherwise: String) -> String {
        if self.text.is_empty() && self.has_left_out { otherwise } else { self.text }
    }
}

#[cfg(test)]
pub mod tests;
