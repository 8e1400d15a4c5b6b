//! Whether a server's certificate is good, by the rules of the Go programs that will meet it.

use super::ca::{Certificate, parsed};
use crate::host::chain::{self, Refusal};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, Error, OtherError};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use x509_parser::oid_registry::{
    OID_PKCS1_MD5WITHRSAENC, OID_PKCS1_SHA1WITHRSA, OID_SHA1_WITH_RSA,
};
use x509_parser::prelude::{GeneralName, X509Certificate};
use x509_parser::public_key::PublicKey;

const ECDSA_WITH_SHA1: &str = "1.2.840.10045.4.1";
const LEAST_RSA_BITS: usize = 2048;

/// What a server has shown.
pub(super) struct Presented<'a> {
    pub leaf: &'a CertificateDer<'a>,
    pub intermediates: &'a [CertificateDer<'a>],
    pub now: UnixTime,
}

impl Presented<'_> {
    pub fn verify(&self, roots: &[Certificate], name: &ServerName<'_>) -> Result<(), Error> {
        let chain = chain::verify(self.leaf, self.intermediates, roots, name, self.now)
            .map_err(|refusal| self.explain(refusal, name))?;
        for (place, certificate) in chain.iter().enumerate() {
            let certificate = parsed(certificate).ok_or(CertificateError::BadEncoding)?;
            // A root is trusted for what it is, and not for its signature.
            let is_the_root = place + 1 == chain.len();
            if !is_the_root && has_a_weak_signature(&certificate) {
                return Err(flawed("it is signed with SHA-1 or MD5".into()).into());
            }
            if let Some(flaw) = flaw_of(&certificate, place.saturating_sub(1)) {
                return Err(flawed(flaw).into());
            }
        }
        Ok(())
    }

    fn explain(&self, refusal: Refusal, name: &ServerName<'_>) -> CertificateError {
        match refusal {
            Refusal::UnknownIssuer => CertificateError::UnknownIssuer,
            Refusal::WrongName => CertificateError::NotValidForNameContext {
                expected: name.to_owned(),
                presented: parsed(self.leaf).iter().flat_map(names_in).collect(),
            },
            Refusal::OutOfDate(certificate) => out_of_date(&certificate, self.now),
            Refusal::Other(flaw) => flawed(flaw),
        }
    }
}

fn flawed(flaw: String) -> CertificateError {
    CertificateError::Other(OtherError(Arc::new(std::io::Error::other(flaw))))
}

fn has_a_weak_signature(certificate: &X509Certificate<'_>) -> bool {
    let algorithm = &certificate.signature_algorithm.algorithm;
    [OID_PKCS1_MD5WITHRSAENC, OID_PKCS1_SHA1WITHRSA, OID_SHA1_WITH_RSA].contains(algorithm)
        || algorithm.to_id_string() == ECDSA_WITH_SHA1
}

/// What Go checks and the library does not.
fn flaw_of(certificate: &X509Certificate<'_>, cas_below: usize) -> Option<String> {
    let subject = &certificate.subject;
    // The library overlooks this limit in a root.
    if let Ok(Some(constraints)) = certificate.basic_constraints()
        && constraints.value.path_len_constraint.is_some_and(|most| cas_below > most as usize)
    {
        return Some(format!("the path length constraint of {subject} is exceeded"));
    }
    if let Ok(PublicKey::RSA(key)) = certificate.public_key().parsed()
        && key.key_size() < LEAST_RSA_BITS
    {
        return Some(format!("the RSA key of {subject} has fewer than {LEAST_RSA_BITS} bits"));
    }
    let is_for_servers = match certificate.extended_key_usage() {
        Ok(None) => true,
        Ok(Some(usage)) => usage.value.server_auth || usage.value.any,
        Err(_) => false,
    };
    (!is_for_servers).then(|| format!("the extended key usage of {subject} lacks serverAuth"))
}

fn names_in(certificate: &X509Certificate<'_>) -> Vec<String> {
    let Ok(Some(names)) = certificate.subject_alternative_name() else { return Vec::new() };
    let text = |name: &GeneralName<'_>| match name {
        GeneralName::DNSName(host) => Some((*host).to_owned()),
        GeneralName::IPAddress(octets) => {
            let short = <[u8; 4]>::try_from(*octets).map(IpAddr::from);
            let address = short.or_else(|_| <[u8; 16]>::try_from(*octets).map(IpAddr::from));
            Some(address.ok()?.to_string())
        }
        _ => None,
    };
    names.value.general_names.iter().filter_map(text).collect()
}

fn out_of_date(certificate: &Certificate, time: UnixTime) -> CertificateError {
    let Some(certificate) = parsed(certificate) else { return CertificateError::BadEncoding };
    let unix_time = |seconds: i64| {
        UnixTime::since_unix_epoch(Duration::from_secs(seconds.try_into().unwrap_or(0)))
    };
    let not_before = unix_time(certificate.validity.not_before.timestamp());
    if time < not_before {
        return CertificateError::NotValidYetContext { time, not_before };
    }
    let not_after = unix_time(certificate.validity.not_after.timestamp());
    CertificateError::ExpiredContext { time, not_after }
}
