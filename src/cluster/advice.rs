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

impl Situation<'_> {
    /// The result is plain text, so rewording it again changes nothing.
    fn reword(&self, fix: &Fix) -> Fix {
        let clauses = fix.clauses.iter().filter_map(|clause| self.reword_clause(clause));
        let text = clauses.fold(Fix::default(), Fix::and).to_string();
        if text.is_empty() && !fix.to_string().is_empty() {
            return format!("Correct that on {}, and run the command again.", self.host.name)
                .into();
        }
        self.hide_session_paths(&text).into()
    }

    fn reword_clause(&self, Clause { words, remedy }: &Clause) -> Option<String> {
        let Some(remedy) = remedy else { return Some(words.clone()) };
        let host = &self.host.name;
        let ours = match remedy {
            Remedy::RunElsewhere => return Some(words.clone()),
            Remedy::OneNodeFlag => return None,
            Remedy::SetKey { key, to } => {
                format!("set {key} to {to} in the cluster file's `config` for {host}")
            }
            Remedy::UnsetKey { key } => {
                format!("set {key} to null in the cluster file's `config` for {host}")
            }
            Remedy::Token => {
                "give the cluster's server token as `token` in the cluster file".into()
            }
            Remedy::Server { to } => format!("set `address` in the cluster file to {to}"),
            Remedy::Release { to } => format!("set `version` in the cluster file to {to}"),
            Remedy::Bundle => match self.file.source {
                Source::Bundle(_) => "make the folder in `source.bundle` anew, for the release in \
                                      `version`, with `rke2-install download` on this machine"
                    .into(),
                Source::Upstream | Source::Mirror(_) => {
                    "make a bundle with `rke2-install download` on this machine, and name its \
                     folder as `source.bundle` in the cluster file"
                        .into()
                }
            },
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
            Remedy::SkipCheck { id } => format!("--skip-check {id}"),
            Remedy::Install => "run `rke2-install cluster apply`".into(),
            Remedy::Restart => format!("run `rke2-install cluster restart --limit {host}`"),
            Remedy::Examine => "look for the cause with `rke2-install cluster doctor`".into(),
            Remedy::RemoveLostNode => {
                "give it `state: absent` in the cluster file, and apply that".into()
            }
            Remedy::Replace => self.replace_the_host(),
            Remedy::Restore => "run `rke2-install cluster restore FILE`".into(),
            Remedy::UndoMinor { older } => self.undo_the_minor(older),
            Remedy::Run { command } => self.run_on_the_host(command),
        };
        Some(in_place_of(words, ours))
    }

    fn run_on_the_host(&self, command: &str) -> String {
        let user = match self.host.os {
            Os::Linux => "root",
            Os::Windows => "Administrator",
        };
        format!("run `rke2-install {command}` on {} as {user}", self.host.name)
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
                "replace this server, which loses no data, since the others still run the cluster: \
                 put `version: {older}` back, {}",
                self.replace_the_host()
            );
        }
        format!(
            "apply a `version` that works. Or go back, which loses all changes since the backup: \
             put `version: {older}` back in the cluster file, and run `rke2-install cluster \
             restore FILE` with a backup from before the upgrade"
        )
    }

    /// A file is sent as FOLDER/NUMBER/NAME, and the user knows it by its name.
    fn hide_session_paths(&self, text: &str) -> String {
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

/// Gives a clause the capital and the last punctuation mark of the words that it replaces.
fn in_place_of(words: &str, mut clause: String) -> String {
    if !words.starts_with(char::is_lowercase)
        && let Some(first) = clause.get_mut(..1)
    {
        first.make_ascii_uppercase();
    }
    clause.extend(words.chars().last().filter(|last| ".,;:".contains(*last)));
    clause
}
