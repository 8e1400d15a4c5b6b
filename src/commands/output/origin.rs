//! Tells whether an earlier file comes from the same cluster.

use super::Kind;
use super::kind::text_of;
use crate::backup::{Label, Part};
use crate::bug_report;
use crate::config::Token;
use crate::digest::Sha256;
use crate::error::Result;
use crate::host::Root;
use crate::net::CaBundle;
use crate::node::Rke2State;
use crate::text;
use std::fs::File;
use std::path::Path;

/// A cluster is known by its CA, since tokens are rotated and two clusters may share one. Only a
/// file that names no CA is judged by its token.
#[derive(Clone, Default)]
pub struct Origin {
    ca_hashes: Vec<Sha256>,
    tokens: Vec<Token>,
}

impl Origin {
    pub fn of_tokens(tokens: impl IntoIterator<Item = Token>) -> Self {
        let tokens: Vec<Token> = tokens.into_iter().collect();
        Self { ca_hashes: tokens.iter().filter_map(|token| token.ca_hash).collect(), tokens }
    }

    pub fn of_ca_hashes(ca_hashes: Vec<Sha256>) -> Self {
        Self { ca_hashes, tokens: Vec::new() }
    }

    pub fn of_node(root: &Root, node: &Rke2State) -> Self {
        let configured = node.config.token(root).ok().flatten();
        let mut origin =
            Self::of_tokens(node.cluster.server_token.iter().cloned().chain(configured));
        origin.ca_hashes.extend(node.cluster.ca.as_ref().map(CaBundle::token_hash));
        origin
    }

    pub fn ca_hash(&self) -> Option<Sha256> {
        self.ca_hashes.first().copied()
    }

    pub(super) fn has_made(&self, path: &Path, kind: Kind<'_>) -> Result<bool> {
        Ok(match kind {
            Kind::Backup => match Part::open(path).ok().as_ref().and_then(Label::of) {
                Some(label) => label.ca.is_some_and(|hash| self.ca_hashes.contains(&hash)),
                None => token_in_a_backup(path).is_some_and(|token| self.has_issued(&token)),
            },
            Kind::Report => {
                bug_report::ca_hash_in(path).is_none_or(|hash| self.ca_hashes.contains(&hash))
            }
            Kind::JoinCommand | Kind::Token => {
                let text = text_of(path)?;
                if text.contains("K10") {
                    self.ca_hashes.iter().any(|hash| text.contains(&format!("K10{hash}")))
                } else {
                    self.tokens.iter().any(|token| text.contains(token.expose_secret_part()))
                }
            }
            // User data is made away from any cluster, and knows it only by its address.
            Kind::UserData(new) => {
                server_in(&text_of(path)?).is_none_or(|server| server_in(new) == Some(server))
            }
            // A merge takes nothing from another cluster, and the others belong to none.
            Kind::Kubeconfig { .. }
            | Kind::Plans
            | Kind::ClusterSchema
            | Kind::Completions(_)
            | Kind::ManPage(_)
            | Kind::ChecksumList
            | Kind::Tool
            | Kind::ToolChecksum => true,
        })
    }

    fn has_issued(&self, token: &Token) -> bool {
        match token.ca_hash {
            Some(hash) if !self.ca_hashes.is_empty() => self.ca_hashes.contains(&hash),
            _ => self.tokens.iter().any(|own| own.has_the_secret_of(token)),
        }
    }
}

/// `Backup::read` would first hash the whole database.
fn token_in_a_backup(path: &Path) -> Option<Token> {
    let mut archive = tar::Archive::new(File::open(path).ok()?);
    let mut members = archive.entries_with_seek().ok()?.map_while(Result::ok);
    let member = members.find(|member| *member.path_bytes() == *b"token")?;
    text::decode(&text::read_small(member).ok()?)?.parse().ok()
}

fn server_in(script: &str) -> Option<&str> {
    let (_, rest) = script.rsplit_once("--server=")?;
    rest.split(['\'', '"', ' ', '\n']).next()
}
