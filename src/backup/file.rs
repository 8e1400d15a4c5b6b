//! The backup file: a plain tar archive, whose members docs/reference.md lists.

use super::{Encryption, NewFile, Part, Snapshot, damaged};
use crate::config::Token;
use crate::digest::{Digest, Hashing};
use crate::error::{Code, Error, FileContext, Result};
use crate::host::NodePath;
use crate::host::files;
use crate::release::Version;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::IpAddr;
use std::path::Path;
use std::time::{Duration, SystemTime};

const FORMAT: u64 = 1;
pub const MOST_FILES: usize = 4096;
/// A restore holds the files in memory. This is also the limit for one manifest.
pub const MOST_BYTES_OF_FILES: u64 = 16 << 20;
const BLOCK: u64 = 512;
const HEADER: &str = "backup.json";
const TOKEN: &str = "token";
const CHECKSUMS: &str = "checksums.json";
const SNAPSHOT: &str = "database/snapshot";
const SQLITE: [&str; 2] = ["database/state.db", "database/state.db-wal"];

pub struct Backup {
    pub header: Header,
    pub token: Token,
    /// The config and the user's other files, each with its path.
    pub files: Vec<(NodePath, Vec<u8>)>,
    pub database: Database,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    /// The release that wrote the data.
    pub version: Version,
    pub node: String,
    /// The name that `cluster apply` has given the cluster.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// When the data was saved, in seconds since 1970.
    pub saved: u64,
    /// Which of the files is config.yaml.
    pub config: NodePath,
    /// The addresses of the other etcd members.
    pub peers: Vec<IpAddr>,
    /// The server's own.
    #[serde(default)]
    pub address: Option<IpAddr>,
    /// What a rebuilt server would lack, each as a path and the reason.
    #[serde(default)]
    pub left_out: Vec<String>,
    /// The data is a copy of one member's, which may have been behind the others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub without_a_quorum: bool,
}

impl Header {
    /// When the data was saved.
    pub fn time(&self) -> SystemTime {
        let time = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(self.saved));
        time.unwrap_or_else(SystemTime::now)
    }
}

#[derive(Clone)]
pub enum Database {
    Etcd(Snapshot),
    Sqlite { main: Part, log: Option<Part> },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum DatabaseKind {
    Etcd,
    Sqlite,
}

/// `backup.json`. The file at place N of `files` is the member `files/N`.
#[derive(Serialize, Deserialize)]
struct Stored {
    format: u64,
    #[serde(flatten)]
    header: Header,
    datastore: DatabaseKind,
    files: Vec<NodePath>,
}

impl Database {
    fn kind(&self) -> DatabaseKind {
        match self {
            Self::Etcd(_) => DatabaseKind::Etcd,
            Self::Sqlite { .. } => DatabaseKind::Sqlite,
        }
    }

    /// Each with its name in the backup.
    pub fn parts(&self) -> Vec<(&'static str, &Part)> {
        match self {
            Self::Etcd(Snapshot(part)) => vec![(SNAPSHOT, part)],
            Self::Sqlite { main, log } => {
                SQLITE.into_iter().zip([main].into_iter().chain(log)).collect()
            }
        }
    }

    /// The name in the data itself, which only etcd's tells.
    pub fn cluster_name(&self) -> Result<Option<String>> {
        match self {
            Self::Etcd(snapshot) => snapshot.cluster_name(),
            Self::Sqlite { .. } => Ok(None),
        }
    }

    pub fn size(&self) -> u64 {
        self.parts().iter().map(|(_, part)| part.size).sum()
    }
}

impl Backup {
    /// Writes a new private file, and reads it back while the disk takes it.
    pub fn write(&self, path: &Path, encryption: Option<Encryption<'_>>) -> Result<()> {
        let stored = Stored {
            format: FORMAT,
            header: self.header.clone(),
            datastore: self.database.kind(),
            files: self.files.iter().map(|(path, _)| path.clone()).collect(),
        };
        let mut archive = Archive {
            writer: NewFile::create(path, encryption)?,
            time: self.header.saved,
            checksums: BTreeMap::new(),
        };
        let mut append_all = || -> io::Result<()> {
            archive.append_bytes(HEADER, &serde_json::to_vec_pretty(&stored)?)?;
            archive.append_bytes(TOKEN, format!("{}\n", self.token.expose()).as_bytes())?;
            for (index, (_, bytes)) in self.files.iter().enumerate() {
                archive.append_bytes(&format!("files/{index}"), bytes)?;
            }
            for (name, part) in self.database.parts() {
                archive.append(name, part.size, part.reader())?;
            }
            archive.append_bytes(CHECKSUMS, &serde_json::to_vec_pretty(&archive.checksums)?)?;
            archive.writer.write_all(&[0; 2 * BLOCK as usize])
        };
        append_all().on("write", path)?;
        archive.writer.finish(|written| members_of(written).map(drop))
    }

    /// Whether the file begins as a backup does.
    pub fn is_one(file: &Part) -> Result<bool> {
        file.starts_with(format!("{HEADER}\0").as_bytes())
    }

    /// Every byte that it returns has been checked.
    pub fn read(whole: &Part) -> Result<Self> {
        let path = &whole.path;
        let (_, first, _) = member_at(whole, 0)?;
        require_the_format(&first)?;
        let mut members = members_of(whole)?;
        let mut take = |name: &str| {
            members.remove(name).ok_or_else(|| damaged(path, format!("it lacks {name}")))
        };
        let stored: Stored = parsed(&take(HEADER)?)?;
        let token = String::from_utf8_lossy(&small(&take(TOKEN)?)?).parse();
        let token = token.map_err(|cause| damaged(path, format!("of its token, {cause}")))?;
        let mut files = Vec::new();
        let mut size = 0;
        for (index, file) in stored.files.into_iter().enumerate() {
            let member = take(&format!("files/{index}"))?;
            size += member.size;
            // 0.1.0 wrote up to 256 files of 1 MiB each.
            if size > 256 << 20 {
                return Err(damaged(path, "its files are too large"));
            }
            files.push((file, small(&member)?));
        }
        let [main, log] = SQLITE;
        let database = match stored.datastore {
            DatabaseKind::Etcd => Database::Etcd(Snapshot(take(SNAPSHOT)?)),
            DatabaseKind::Sqlite => Database::Sqlite { main: take(main)?, log: take(log).ok() },
        };
        Ok(Self { header: stored.header, token, files, database })
    }
}

struct Archive {
    writer: NewFile,
    time: u64,
    checksums: BTreeMap<String, Digest>,
}

impl Archive {
    fn append_bytes(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.append(name, bytes.len() as u64, bytes)
    }

    /// `tar::Builder` copies in small pieces, which takes twice as long for a database.
    fn append(&mut self, name: &str, size: u64, content: impl Read) -> io::Result<()> {
        let mut header = tar::Header::new_gnu();
        header.set_path(name)?;
        header.set_size(size);
        header.set_mode(0o600);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(self.time);
        header.set_cksum();
        self.writer.write_all(header.as_bytes())?;
        let mut hashing = Hashing::blake3(content);
        files::pump(&mut hashing, &mut self.writer)?;
        self.writer.write_all(&vec![0; (size.next_multiple_of(BLOCK) - size) as usize])?;
        self.checksums.insert(name.into(), hashing.finish());
        Ok(())
    }
}

/// Its name, its content, and where the next one begins.
fn member_at(whole: &Part, at: u64) -> Result<(String, Part, u64)> {
    let cut_short = || damaged(&whole.path, "it is cut short, or bytes of it have changed");
    let block = whole.bytes_at(at, BLOCK).on("read", &whole.path)?;
    if block.len() as u64 != BLOCK {
        return Err(cut_short());
    }
    let header = tar::Header::from_byte_slice(&block);
    let size = header.entry_size().map_err(|_| cut_short())?;
    let content = whole.slice(at + BLOCK, size).ok_or_else(cut_short)?;
    let name = String::from_utf8_lossy(&header.path_bytes()).into_owned();
    Ok((name, content, at + BLOCK + size.next_multiple_of(BLOCK)))
}

/// The checksums come last, so a file that is cut short has none.
fn members_of(whole: &Part) -> Result<BTreeMap<String, Part>> {
    let path = &whole.path;
    let mut members = BTreeMap::new();
    let mut at = 0;
    for _ in 0..MOST_FILES + BLOCK as usize {
        let (name, content, next) = member_at(whole, at)?;
        if name != CHECKSUMS {
            members.insert(name, content);
            at = next;
            continue;
        }
        let checksums: BTreeMap<String, Digest> = parsed(&content)?;
        if !checksums.keys().eq(members.keys()) {
            return Err(damaged(path, "its checksums are for other members than it has"));
        }
        for ((name, content), checksum) in members.iter().zip(checksums.values()) {
            let mut hashing = Hashing::blake3(content.reader());
            files::pump(&mut hashing, io::sink()).on("read", path)?;
            if hashing.finish() != *checksum {
                return Err(damaged(path, format!("{name} does not match its checksum")));
            }
        }
        return Ok(members);
    }
    Err(damaged(path, "it has too many members"))
}

/// It comes before all else, since another format may have other rules.
fn require_the_format(header: &Part) -> Result<()> {
    #[derive(Deserialize)]
    struct Numbered {
        format: u64,
    }
    let Numbered { format } = parsed(header)?;
    if format == FORMAT {
        return Ok(());
    }
    Err(Error::new(
        Code::StateUnreadable,
        format!(
            "{} has format {format}, and this rke2-install knows format {FORMAT}",
            header.path.display()
        ),
        "Use the newer rke2-install that wrote it.",
    ))
}

fn small(member: &Part) -> Result<Vec<u8>> {
    if member.size > MOST_BYTES_OF_FILES {
        return Err(damaged(&member.path, "a file in it is over 16 MiB"));
    }
    member.bytes_at(0, member.size).on("read", &member.path)
}

fn parsed<T: serde::de::DeserializeOwned>(member: &Part) -> Result<T> {
    serde_json::from_slice(&small(member)?).map_err(|cause| damaged(&member.path, cause))
}
