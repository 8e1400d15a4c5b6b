//! The kinds of file that commands write, and how each is recognised.

use super::merge;
use crate::backup::{Backup, Label, Part};
use crate::bug_report;
use crate::config::Token;
use crate::error::{FileContext, Result};
use crate::host::files::FileAccess;
use crate::text;
use regex_lite::Regex;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// A variant with a text has the new file's.
#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Backup,
    Report,
    /// `name` is the one that the user has chosen for the context.
    Kubeconfig {
        name: Option<&'a str>,
    },
    JoinCommand,
    Token,
    UserData(&'a str),
    Plans,
    ClusterSchema,
    Completions(&'a str),
    ManPage(&'a str),
    /// The checksums of a release, in a bundle.
    ChecksumList,
    /// This tool, in a bundle.
    Tool,
    ToolChecksum,
}

impl Kind<'_> {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Backup => "backup",
            Self::Report => "report",
            Self::Kubeconfig { .. } => "kubeconfig",
            Self::JoinCommand => "join command",
            Self::Token => "token for agents",
            Self::UserData(_) => "boot script of this kind",
            Self::Plans => "file of rke2-install's Plans",
            Self::ClusterSchema => "schema of the cluster file",
            Self::Completions(_) => "file of rke2-install's completions for that shell",
            Self::ManPage(_) => "man page of rke2-install",
            Self::ChecksumList => "checksum list of RKE2",
            Self::Tool => "copy of rke2-install",
            Self::ToolChecksum => "checksum of rke2-install",
        }
    }

    pub(super) fn access(self) -> FileAccess {
        match self {
            Self::Backup
            | Self::Report
            | Self::Kubeconfig { .. }
            | Self::JoinCommand
            | Self::Token
            | Self::UserData(_)
            | Self::Plans => FileAccess::Secret,
            Self::ClusterSchema
            | Self::Completions(_)
            | Self::ManPage(_)
            | Self::ChecksumList
            | Self::ToolChecksum => FileAccess::Public,
            Self::Tool => FileAccess::Executable,
        }
    }

    pub(super) fn is_that_of(self, path: &Path) -> Result<bool> {
        Ok(match self {
            Self::Backup => {
                let file = Part::open(path)?;
                Backup::is_one(&file)? || Label::of(&file).is_some()
            }
            Self::Report => bug_report::is_one(path),
            Self::Kubeconfig { .. } => merge::is_a_kubeconfig(path, text_of(path)?)?,
            Self::JoinCommand => is_a_join_command(&text_of(path)?),
            // A server's token may be the only key to its backups.
            Self::Token => text_of(path)?.parse::<Token>().is_ok_and(|token| {
                token.ca_hash.is_some() && (token.is_bootstrap || !token.names_the_server())
            }),
            Self::UserData(new) | Self::Completions(new) | Self::ManPage(new) => {
                begins_as(&text_of(path)?, new)
            }
            Self::Plans => text_of(path)?.split("\n---\n").all(is_of_our_plans),
            Self::ClusterSchema => {
                let old = serde_json::from_str::<serde_json::Value>(&text_of(path)?);
                let new = crate::cluster::file::schema::schema();
                old.is_ok_and(|old| old.get("title") == new.get("title"))
            }
            // k3s has a list of the same name.
            Self::ChecksumList => text_of(path)?.contains("rke2"),
            Self::Tool => [b"\x7fELF".as_slice(), b"MZ"]
                .iter()
                .any(|magic| start_of(path).is_ok_and(|start| start.starts_with(magic))),
            Self::ToolChecksum => text_of(path)?.contains("  rke2-install"),
        })
    }
}

fn start_of(path: &Path) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(4).read_to_end(&mut start)).on("read", path)?;
    Ok(start)
}

/// With plain line ends. It is empty for what is not text, or larger than any text that we write.
pub(super) fn text_of(path: &Path) -> Result<String> {
    const MOST_BYTES: u64 = 8 << 20;
    if path.metadata().on("inspect", path)?.len() > MOST_BYTES {
        return Ok(String::new());
    }
    Ok(text::decode(&std::fs::read(path).on("read", path)?).unwrap_or_default())
}

/// These files have a fixed start, which reaches at least to the first mention of the tool.
fn begins_as(old: &str, new: &str) -> bool {
    let mention = Regex::new("rke2[-_]+install").ok().and_then(|name| name.find(new));
    mention.and_then(|mention| new.get(..mention.end())).is_some_and(|start| old.starts_with(start))
}

/// A script in which someone has added to the command is theirs.
fn is_a_join_command(text: &str) -> bool {
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let [line] = lines.as_slice() else { return false };
    ["rke2-install", " --server ", " --token"].iter().all(|part| line.contains(part))
}

fn is_of_our_plans(document: &str) -> bool {
    let is_a_plan = document.starts_with("apiVersion: upgrade.cattle.io/v1\nkind: Plan\n")
        && document.contains(r#"args: ["job", "upgrade""#);
    is_a_plan
        || document.starts_with("apiVersion: v1\nkind: Secret\nmetadata:\n  name: rke2-install-")
}
