//! `verify BACKUP`: proves a backup or a snapshot as a restore would, on any machine.

use crate::backup::{Backup, Database, Header, Part, SecretKeys, Snapshot};
use crate::config::Token;
use crate::digest::Sha256;
use crate::error::{Code, Error, Result};
use crate::net::CaBundle;
use crate::run::{Answer, Context};
use crate::text;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

/// Scripts read these fields, so none may be renamed.
#[derive(Serialize)]
pub struct Verified {
    path: String,
    encrypted: bool,
    cluster: Option<String>,
    /// The hash of the cluster's CA, as a token has it.
    ca: Option<Sha256>,
    /// The server that made it. A bare snapshot does not tell.
    node: Option<String>,
    saved: String,
    age_seconds: u64,
    datastore: &'static str,
    /// `None` for SQLite, whose data is not read.
    objects: Option<BTreeMap<String, usize>>,
}

/// `given` is for a bare snapshot, which has no token of its own.
pub fn run(
    path: &Path,
    keys: &SecretKeys,
    given: Option<&Token>,
    context: &Context,
) -> Result<Answer<Verified>> {
    let stored = Part::open_given(path)?;
    let file = keys.open(stored.clone())?;
    let encrypted = file.size != stored.size;
    let (header, token, database) = if Backup::is_one(&file)? {
        let Backup { header, token, database, .. } = Backup::read(&file)?;
        if given.is_some_and(|given| !given.has_the_secret_of(&token)) {
            let message = format!("the given token is not the one in {}", path.display());
            let fix = "Leave out --token-file. A backup has its own.";
            return Err(Error::new(Code::TokenRejected, message, fix));
        }
        (Some(header), token, database)
    } else {
        let snapshot = bare_snapshot(&file, encrypted, context)?;
        (None, given.cloned().ok_or_else(|| needs_a_token(path))?, Database::Etcd(snapshot))
    };

    let mut saved = header.as_ref().map(Header::time);
    let mut fields = Verified {
        path: path.display().to_string(),
        encrypted,
        cluster: header.as_ref().and_then(|header| header.cluster.clone()),
        ca: token.ca_hash,
        node: header.as_ref().map(|header| header.node.clone()),
        saved: String::new(),
        age_seconds: 0,
        datastore: "sqlite",
        objects: None,
    };
    if let Database::Etcd(snapshot) = &database {
        snapshot.verify()?;
        let bootstrap = snapshot.decrypt(&token)?.ok_or_else(|| wrong_token(path))?;
        fields.ca = bootstrap.server_ca.as_ref().map(CaBundle::token_hash).or(fields.ca);
        if fields.cluster.is_none() {
            fields.cluster = snapshot.cluster_name()?;
        }
        fields.datastore = "etcd";
        fields.objects = Some(snapshot.objects()?);
        saved.get_or_insert(snapshot.saved());
    }
    let saved = saved.unwrap_or(file.modified);
    fields.saved = text::moment(saved);
    fields.age_seconds = saved.elapsed().unwrap_or_default().as_secs();
    if let Some(header) = &header {
        context.report.set_version(Some(&header.version));
        context.enforce(crate::checks::restore::left_out(&header.left_out))?;
    }
    Ok(Answer::new(described(&fields, header.as_ref(), saved), fields))
}

fn bare_snapshot(file: &Part, is_encrypted: bool, context: &Context) -> Result<Snapshot> {
    if is_encrypted && Snapshot::is_compressed(file)? {
        return Err(Error::new(
            Code::CheckFailed,
            format!(
                "{} is compressed, and would be unpacked in plain on this disk",
                file.path.display()
            ),
            "Try it on a server, with `rke2-install restore FILE --dry-run`.",
        ));
    }
    let snapshot = Snapshot::of(file.clone(), &std::env::temp_dir(), context.fetcher().space)?;
    snapshot.ok_or_else(|| crate::backup::of_another_kind(&file.path))
}

fn needs_a_token(path: &Path) -> Error {
    Error::usage(
        format!("{} is a bare snapshot, and is of no use without its token", path.display()),
        "Add --token-file. The servers have the token in /var/lib/rancher/rke2/server/token.",
    )
}

fn wrong_token(path: &Path) -> Error {
    Error::new(
        Code::TokenRejected,
        format!("the token does not open the data in {}", path.display()),
        "A snapshot needs the server token that the cluster had when it was saved.",
    )
}

fn described(fields: &Verified, header: Option<&Header>, saved: SystemTime) -> String {
    let verdict = match fields.objects {
        Some(_) => "is whole, and the token opens it.",
        None => "is whole. It has a copy of SQLite, so its token and its objects are not checked.",
    };
    let mut rows = vec![("cluster", fields.cluster.clone().unwrap_or("it has no name".into()))];
    rows.extend(fields.ca.map(|hash| ("ca", hash.to_string())));
    rows.push(("release", header.map_or("unknown".into(), |header| header.version.to_string())));
    let mut when = format!("{}, {} ago", fields.saved, text::age(saved));
    if let Some(header) = header {
        when += &format!(", on {}", header.node);
        if header.without_a_quorum {
            when += ", while etcd had no quorum";
        }
    }
    rows.push(("saved", when));
    rows.extend(
        fields.objects.as_ref().map(|all| ("objects", all.values().sum::<usize>().to_string())),
    );
    let kinds = fields.objects.iter().flatten();
    let kinds: String = kinds.map(|(kind, count)| format!("{count:>10} {kind}\n")).collect();
    format!("{} {verdict}\n{}{kinds}", fields.path, text::table(&rows))
}
