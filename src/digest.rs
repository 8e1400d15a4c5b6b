//! SHA-256 digests.

use crate::text::stored_as_text;
use sha2::Digest as _;
use std::{fmt, io, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sha256([u8; 32]);

impl Sha256 {
    pub fn of(bytes: &[u8]) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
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

stored_as_text!(Sha256);

/// Hashes what is read through it. Bulk data goes to aws-lc, whose assembly is the faster one on
/// processors without SHA instructions.
pub struct Hashing<R> {
    inner: R,
    context: aws_lc_rs::digest::Context,
}

impl<R> Hashing<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, context: aws_lc_rs::digest::Context::new(&aws_lc_rs::digest::SHA256) }
    }

    pub fn finish(self) -> Sha256 {
        Sha256(self.context.finish().as_ref().try_into().unwrap_or_default())
    }
}

impl<R: io::Read> io::Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.context.update(buffer.get(..count).unwrap_or_default());
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_hashers_give_the_published_digest() {
        let known = "BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD".parse();
        let mut reader = Hashing::new(&b"abc"[..]);
        io::copy(&mut reader, &mut io::sink()).unwrap();
        assert_eq!(Ok(reader.finish()), known);
        assert_eq!(Ok(Sha256::of(b"abc")), known);
    }
}
