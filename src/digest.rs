//! SHA-256 checksums, and the digests in our own records.

use aws_lc_rs::digest::{Context, SHA256};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use sha2::Digest as _;
use std::str::FromStr;
use std::{fmt, io};

#[derive(Clone, Copy, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Sha256([u8; 32]);

impl Sha256 {
    pub fn of(bytes: &[u8]) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl FromStr for Sha256 {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let mut bytes = [0; 32];
        hex::decode_to_slice(text.strip_prefix("sha256:").unwrap_or(text), &mut bytes)
            .map_err(|_| "a SHA-256 is 64 hexadecimal digits")?;
        Ok(Self(bytes))
    }
}

impl fmt::Display for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// A file's content, as our own records name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub enum Digest {
    /// For a file that came with a checksum, so that it is hashed only once.
    Sha256(Sha256),
    /// For the rest. Without SHA instructions, SHA-256 would be half the work of an install.
    Blake3(blake3::Hash),
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self::Blake3(blake3::hash(bytes))
    }

    /// Digests of two kinds differ even for the same content.
    pub fn is_comparable_with(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }
}

impl From<Sha256> for Digest {
    fn from(checksum: Sha256) -> Self {
        Self::Sha256(checksum)
    }
}

impl FromStr for Digest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':') {
            Some(("sha256", hex)) => hex.parse().ok().map(Self::Sha256),
            Some(("blake3", hex)) => hex.parse().ok().map(Self::Blake3),
            _ => None,
        }
        .ok_or("a digest is sha256: or blake3:, then 64 hexadecimal digits")
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sha256(hash) => write!(f, "sha256:{hash}"),
            Self::Blake3(hash) => write!(f, "blake3:{hash}"),
        }
    }
}

/// SHA-256 of a stream, which may be an image archive of a gigabyte.
pub enum Sha256Hasher {
    Sha2(sha2::Sha256),
    /// Without the processor's SHA instructions, `sha2` takes 1.6 times as long as AWS-LC's
    /// assembly, and a bundle's install would miss its target in docs/performance.md.
    AwsLc(Box<Context>),
}

impl Sha256Hasher {
    fn for_this_processor() -> Self {
        if has_sha_instructions() {
            Self::Sha2(sha2::Sha256::new())
        } else {
            Self::AwsLc(Box::new(Context::new(&SHA256)))
        }
    }

    fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha2(hasher) => hasher.update(bytes),
            Self::AwsLc(hasher) => hasher.update(bytes),
        }
    }

    fn finish(self) -> Sha256 {
        match self {
            Self::Sha2(hasher) => Sha256(hasher.finalize().into()),
            Self::AwsLc(hasher) => Sha256(hasher.finish().as_ref().try_into().unwrap_or_default()),
        }
    }
}

fn has_sha_instructions() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("sha");
    #[cfg(target_arch = "aarch64")]
    return std::arch::is_aarch64_feature_detected!("sha2");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    return false;
}

/// Hashes what is read through it.
pub struct Hashing<R, H> {
    inner: R,
    hasher: H,
    update: fn(&mut H, &[u8]),
}

impl<R> Hashing<R, Sha256Hasher> {
    pub fn sha256(inner: R) -> Self {
        Self { inner, hasher: Sha256Hasher::for_this_processor(), update: Sha256Hasher::update }
    }

    pub fn finish(self) -> Sha256 {
        self.hasher.finish()
    }
}

impl<R> Hashing<R, blake3::Hasher> {
    pub fn blake3(inner: R) -> Self {
        Self {
            inner,
            hasher: blake3::Hasher::new(),
            update: |hasher, bytes| _ = hasher.update(bytes),
        }
    }

    pub fn finish(self) -> Digest {
        Digest::Blake3(self.hasher.finalize())
    }
}

impl<R: io::Read, H> io::Read for Hashing<R, H> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        (self.update)(&mut self.hasher, buffer.get(..count).unwrap_or_default());
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_hashers_give_the_published_digest() {
        let known = "BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD".parse();
        let mut reader = Hashing::sha256(&b"abc"[..]);
        io::copy(&mut reader, &mut io::sink()).unwrap();
        assert_eq!(Ok(reader.finish()), known);
        assert_eq!(Ok(Sha256::of(b"abc")), known);
        let aws_lc = Sha256Hasher::AwsLc(Box::new(Context::new(&SHA256)));
        for mut hasher in [Sha256Hasher::Sha2(sha2::Sha256::new()), aws_lc] {
            hasher.update(b"a");
            hasher.update(b"bc");
            assert_eq!(Ok(hasher.finish()), known);
        }
    }

    #[test]
    fn a_stored_digest_names_its_kind() {
        let known = "blake3:6437b3ac38465133ffb63b75273a8db548c558465d79db03fd359c6cd5bd9d85";
        let mut reader = Hashing::blake3(&b"abc"[..]);
        io::copy(&mut reader, &mut io::sink()).unwrap();
        assert_eq!(reader.finish().to_string(), known);
        for digest in [Digest::of(b"abc"), Sha256::of(b"abc").into()] {
            assert_eq!(digest.to_string().parse(), Ok(digest));
            assert_eq!(
                digest.is_comparable_with(known.parse().unwrap()),
                digest.to_string() == known
            );
        }
        for bad in ["blake3:", "blake", "85"].map(|part| known.replace(part, "")) {
            assert!(bad.parse::<Digest>().is_err(), "{bad}");
        }
    }
}
