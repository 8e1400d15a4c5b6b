//! CA certificates, and the hashes by which RKE2 knows them.

use crate::digest::Sha256;
use crate::text;
use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use x509_parser::prelude::{FromDer, ParsedExtension, X509Certificate};
use x509_parser::time::ASN1Time;

pub type Certificate = CertificateDer<'static>;

/// One or more certificates, with the bytes that they came in.
#[derive(Clone, PartialEq, Eq)]
pub struct CaBundle {
    raw: Vec<u8>,
    certificates: Vec<Certificate>,
}

pub(super) fn parsed<'a>(certificate: &'a CertificateDer<'_>) -> Option<X509Certificate<'a>> {
    X509Certificate::from_der(certificate).ok().map(|(_, certificate)| certificate)
}

pub(super) fn common_name(certificate: &Certificate) -> Option<String> {
    Some(parsed(certificate)?.subject.iter_common_name().next()?.as_str().ok()?.to_owned())
}

impl CaBundle {
    /// PEM in any encoding, or one DER certificate.
    pub fn parse(raw: &[u8]) -> Option<Self> {
        let certificates: Vec<Certificate> = match text::decode(raw) {
            Some(pem) => {
                Certificate::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>().ok()?
            }
            None => vec![raw.to_vec().into()],
        };
        let sound =
            !certificates.is_empty() && certificates.iter().all(|each| parsed(each).is_some());
        sound.then(|| Self { raw: raw.to_vec(), certificates })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.raw
    }

    pub fn first_common_name(&self) -> Option<String> {
        common_name(self.certificates().first()?)
    }

    pub fn certificates(&self) -> &[Certificate] {
        &self.certificates
    }

    /// From when and until when the first certificate is valid.
    pub fn validity(&self) -> Option<(SystemTime, SystemTime)> {
        let certificate = parsed(self.certificates.first()?)?;
        let time = |time: ASN1Time| {
            UNIX_EPOCH.checked_add(Duration::from_secs(time.timestamp().try_into().unwrap_or(0)))
        };
        time(certificate.validity().not_before).zip(time(certificate.validity().not_after))
    }

    pub fn subject(&self) -> String {
        self.certificates
            .first()
            .and_then(parsed)
            .map(|ca| ca.subject.to_string())
            .unwrap_or_default()
    }

    /// As `--ca-checksum` counts it.
    pub fn checksum(&self) -> Sha256 {
        Sha256::of(&self.raw)
    }

    /// As a `K10` token counts it: the root of a chain, else the raw bytes.
    pub fn token_hash(&self) -> Sha256 {
        match self.chain().as_slice() {
            [_, .., root] if parsed(root).is_some_and(|root| is_root(&root)) => Sha256::of(root),
            _ => self.checksum(),
        }
    }

    /// The bundle as RKE2 would serve it, whatever an editor or a copy did to the file.
    pub fn as_served(&self) -> Self {
        let mut pem = String::new();
        for certificate in &self.certificates {
            pem.push_str("-----BEGIN CERTIFICATE-----\n");
            for line in certificate.chunks(48) {
                pem.push_str(&(BASE64_STANDARD.encode(line) + "\n"));
            }
            pem.push_str("-----END CERTIFICATE-----\n");
        }
        Self { raw: pem.into_bytes(), certificates: self.certificates.clone() }
    }

    /// Whether a token with this hash can belong to a cluster that uses this CA.
    pub fn may_have_token_hash(&self, hash: Sha256) -> bool {
        [self.checksum(), self.as_served().checksum()].contains(&hash)
            || self.certificates.iter().any(|certificate| Sha256::of(certificate) == hash)
    }

    /// The certificates that a token with `hash` vouches for. The hash of a chain covers only its
    /// root, so anything else in the bundle, which anyone could have added, is left out.
    pub fn vouched_for_by_token(&self, hash: Sha256) -> Option<Vec<Certificate>> {
        (hash == self.token_hash())
            .then(|| if hash == self.checksum() { self.certificates.clone() } else { self.chain() })
    }

    /// The part of this bundle's chain that is in `trusted` or was issued by it.
    pub fn vouched_for_by(&self, trusted: &Self) -> Option<Vec<Certificate>> {
        let mut chain = self.chain();
        let last = chain.iter().rposition(|each| {
            trusted.certificates.iter().any(|known| known == each || has_issued(known, each))
        })?;
        chain.truncate(last + 1);
        Some(chain)
    }

    /// The first certificate, then its issuers as far as the bundle has them.
    fn chain(&self) -> Vec<Certificate> {
        const LONGEST: usize = 8;
        let mut chain: Vec<Certificate> = self.certificates.iter().take(1).cloned().collect();
        while let Some(last) = chain.last()
            && chain.len() < LONGEST
        {
            let mut unused = self.certificates.iter().filter(|each| !chain.contains(each));
            let Some(issuer) = unused.find(|each| has_issued(each, last)) else { break };
            chain.push(issuer.clone());
        }
        chain
    }
}

fn has_issued(issuer: &Certificate, ca: &Certificate) -> bool {
    parsed(issuer).zip(parsed(ca)).is_some_and(|(issuer, ca)| {
        ca.is_ca()
            && ca.issuer == issuer.subject
            && ca.verify_signature(Some(issuer.public_key())).is_ok()
    })
}

/// RKE2's test: no authority key id, or one equal to the certificate's own.
fn is_root(certificate: &X509Certificate<'_>) -> bool {
    let mut own = None;
    let mut authority = None;
    for extension in certificate.extensions() {
        match extension.parsed_extension() {
            ParsedExtension::SubjectKeyIdentifier(id) => own = Some(id),
            ParsedExtension::AuthorityKeyIdentifier(id) => authority = id.key_identifier.as_ref(),
            _ => {}
        }
    }
    authority.is_none() || authority == own
}
