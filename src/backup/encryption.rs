//! Encrypted backups, in the format of age. They are read where they lie, so no plain copy is made.

use super::part::{Content, Reader};
use super::{Part, PublicKeys, SecretKeys, damaged};
use crate::digest::Sha256;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::threads::locked;
use age::stream::{StreamReader, StreamWriter};
use age::{DecryptError, Decryptor, EncryptError, Encryptor, Identity, Recipient};
use age_core::format::{FileKey, Stanza};
use secrecy::ExposeSecret;
use std::cell::OnceCell;
use std::collections::HashSet;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const START: &[u8] = b"age-encryption.org/";
const START_IN_ARMOR: &[u8] = b"-----BEGIN AGE ENCRYPTED FILE-----";
/// The crate reads a header of any size, and parses it anew after each line.
const MOST_BYTES_OF_A_HEADER: u64 = 64 << 10;
const MOST_LINES_OF_A_HEADER: usize = 1024;
/// The type of our own stanza in the header. age passes over a type that it does not know.
const LABEL: &str = "rke2-install-backup";

/// How a new backup is encrypted.
#[derive(Clone, Copy)]
pub struct Encryption<'a> {
    pub to: &'a PublicKeys,
    /// The hash of the cluster's CA, which is no secret. It goes into the label.
    pub ca: Option<Sha256>,
}

/// What the header of an encrypted backup tells without a key.
pub struct Label {
    pub ca: Option<Sha256>,
}

/// The key of one file. Its writer keeps it to read the file back, for which it has no secret key.
pub(super) struct KeyOfTheFile(FileKey);

/// To age, this is one recipient that has all the public keys.
struct Recipients<'a> {
    encryption: Encryption<'a>,
    key: OnceCell<KeyOfTheFile>,
}

impl Recipient for Recipients<'_> {
    fn wrap_file_key(&self, key: &FileKey) -> Result<(Vec<Stanza>, HashSet<String>), EncryptError> {
        let mut stanzas = Vec::new();
        for recipient in &self.encryption.to.keys {
            stanzas.extend(recipient.wrap_file_key(key)?.0);
        }
        if stanzas.is_empty() {
            return Err(EncryptError::MissingRecipients);
        }
        let args = self.encryption.ca.iter().map(Sha256::to_string).collect();
        stanzas.push(Stanza { tag: LABEL.into(), args, body: Vec::new() });
        self.key.get_or_init(|| KeyOfTheFile(copy_of(key)));
        // These would tell age which recipients may be mixed, and `PublicKeys` has seen to that.
        Ok((stanzas, HashSet::new()))
    }
}

impl Identity for KeyOfTheFile {
    fn unwrap_stanza(&self, _: &Stanza) -> Option<Result<FileKey, DecryptError>> {
        Some(Ok(copy_of(&self.0)))
    }
}

fn copy_of(key: &FileKey) -> FileKey {
    FileKey::init_with_mut(|bytes| *bytes = *key.expose_secret())
}

impl Encryption<'_> {
    pub(super) fn begin<W: Write>(self, output: W) -> io::Result<(StreamWriter<W>, KeyOfTheFile)> {
        let recipients = Recipients { encryption: self, key: OnceCell::new() };
        let encryptor = Encryptor::with_recipients([&recipients as &dyn Recipient].into_iter());
        let writer = encryptor.map_err(io::Error::other)?.wrap_output(output)?;
        Ok((writer, recipients.key.into_inner().ok_or(io::ErrorKind::InvalidInput)?))
    }
}

impl KeyOfTheFile {
    pub fn open(&self, file: &Part) -> Result<Part> {
        decrypt(file, &[self])
    }
}

impl Label {
    /// `None` for any file but an encrypted backup that this tool has written.
    pub fn of(file: &Part) -> Option<Self> {
        let start = format!("-> {LABEL}");
        let lines = header_of(file).ok()??;
        let rest = lines.iter().find_map(|line| line.strip_prefix(&start))?;
        Some(Self { ca: rest.parse().ok() })
    }
}

pub fn is_encrypted(start: &[u8]) -> bool {
    start.starts_with(START) || start.trim_ascii_start().starts_with(START_IN_ARMOR)
}

/// Its lines. `None` if the file does not begin with a header that is within the limits.
fn header_of(file: &Part) -> Result<Option<Vec<String>>> {
    let start = file.bytes_at(0, MOST_BYTES_OF_A_HEADER).on("read", &file.path)?;
    if !start.starts_with(START) {
        return Ok(None);
    }
    let mut lines = Vec::new();
    for line in start.split(|&byte| byte == b'\n').take(MOST_LINES_OF_A_HEADER) {
        if line.starts_with(b"--- ") {
            return Ok(Some(lines));
        }
        lines.push(String::from_utf8_lossy(line).into_owned());
    }
    Ok(None)
}

impl SecretKeys {
    /// The content of a file. One that is not encrypted is returned as it is.
    pub fn open(&self, file: Part) -> Result<Part> {
        let start = file.bytes_at(0, 64).on("read", &file.path)?;
        if !is_encrypted(&start) {
            return Ok(file);
        }
        if !start.starts_with(START) {
            return Err(needs_converting(&file.path, "is in age's text form"));
        }
        let keys: Vec<&dyn Identity> = self.keys.iter().map(|key| key.as_ref() as _).collect();
        decrypt(&file, &keys)
    }
}

fn decrypt(file: &Part, keys: &[&dyn Identity]) -> Result<Part> {
    let path = &file.path;
    let bad_header = || damaged(path, "its header of age does not parse, or has changed");
    header_of(file)?.ok_or_else(bad_header)?;
    let failed = |cause: DecryptError| match cause {
        DecryptError::NoMatchingKeys => wrong_key(path, keys.is_empty()),
        DecryptError::Io(cause) => unreadable(path, &cause),
        DecryptError::UnknownFormat => {
            damaged(path, "it has another version of age's format, or other line ends")
        }
        _ => bad_header(),
    };
    let decryptor = Decryptor::new_buffered(BufReader::new(file.reader())).map_err(failed)?;
    if decryptor.is_scrypt() {
        return Err(needs_converting(path, "is encrypted with a passphrase"));
    }
    let mut stream = decryptor.decrypt(keys.iter().copied()).map_err(failed)?;
    // This also proves that the last piece is the one that was written last.
    let size = stream.seek(SeekFrom::End(0)).map_err(|cause| unreadable(path, &cause))?;
    let content = Decrypted { path: path.clone(), stream: Mutex::new(stream) };
    Ok(Part::new(content, size, file.modified, path))
}

/// age proves each piece of 64 KiB before it gives out a byte of it.
struct Decrypted {
    path: PathBuf,
    stream: Mutex<StreamReader<BufReader<Reader>>>,
}

impl Content for Decrypted {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut stream = locked(&self.stream);
        let read = stream.seek(SeekFrom::Start(offset)).and_then(|_| stream.read(buffer));
        Ok(read.map_err(|cause| unreadable(&self.path, &cause))?)
    }
}

fn unreadable(path: &Path, cause: &io::Error) -> Error {
    Error::carried_by(cause).unwrap_or_else(|| match cause.raw_os_error() {
        Some(_) => Error::file("read", path, cause),
        None => damaged(path, "it is cut short, or bytes of it have changed"),
    })
}

fn wrong_key(path: &Path, has_none: bool) -> Error {
    let cause = if has_none { "no key was given" } else { "no given key opens it" };
    Error::new(
        Code::WrongKey,
        format!("{} is encrypted, and {cause}", path.display()),
        "Give --identity the file with the secret key. `age-keygen -y FILE` prints its public key, \
         which must be one that the backup was encrypted to.",
    )
}

fn needs_converting(path: &Path, cause: &str) -> Error {
    Error::new(
        Code::CheckFailed,
        format!("{} {cause}, which rke2-install does not read", path.display()),
        "Convert it, with no plain copy: `age -d [-i KEY_FILE] FILE | age -r PUBLIC_KEY -o NEW_FILE`.",
    )
}
