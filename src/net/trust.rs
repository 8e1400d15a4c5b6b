//! Whom a TLS connection trusts.

use super::SystemStore;
use super::ca::{Certificate, parsed};
use super::certificate::Presented;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{
    CertificateDer, PrivateKeyDer, ServerName, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use webpki::RawPublicKeyEntity;

#[derive(Clone, Debug)]
pub enum Trust {
    /// The system's CAs and these.
    System(SystemStore, Vec<Certificate>),
    /// These CAs alone.
    Only(Vec<Certificate>),
    /// These CAs alone, for the name 127.0.0.1 too: agents reach a server through a load balancer on
    /// loopback, so its certificate need not hold the name that they were given.
    Cluster(Vec<Certificate>),
    /// Anyone. Only for fetching a CA, never for sending a secret.
    Anyone,
}

pub struct ClientIdentity {
    chain: Vec<Certificate>,
    key: PrivateKeyDer<'static>,
}

impl ClientIdentity {
    pub fn common_name(&self) -> Option<String> {
        super::ca::common_name(self.chain.first()?)
    }

    pub fn from_pem(certificates: &[u8], key: &[u8]) -> Option<Self> {
        let chain = Certificate::pem_slice_iter(certificates).collect::<Result<_, _>>().ok()?;
        Some(Self { chain, key: PrivateKeyDer::from_pem_slice(key).ok()? })
    }
}

impl Trust {
    /// The system's CAs as this process has them, and these.
    pub fn system(cas: Vec<Certificate>) -> Self {
        Self::System(SystemStore::of_this_process(), cas)
    }

    /// The CAs that it names.
    pub fn cas(&self) -> &[Certificate] {
        match self {
            Self::System(_, cas) | Self::Only(cas) | Self::Cluster(cas) => cas,
            Self::Anyone => &[],
        }
    }

    pub(super) fn into_config(
        self,
        identity: Option<ClientIdentity>,
    ) -> Result<ClientConfig, Error> {
        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let verifier =
            Verifier { trust: self, algorithms: provider.signature_verification_algorithms };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        match identity {
            Some(identity) => builder.with_client_auth_cert(identity.chain, identity.key),
            None => Ok(builder.with_no_client_auth()),
        }
    }
}

#[derive(Debug)]
struct Verifier {
    trust: Trust,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    fn verify(&self, shown: &Presented<'_>, name: &ServerName<'_>) -> Result<(), Error> {
        match self {
            Self::Anyone => Ok(()),
            Self::Only(cas) => shown.verify(cas, name),
            Self::Cluster(cas) => shown.verify(cas, name).or_else(|error| {
                shown.verify(cas, &IpAddr::from(Ipv4Addr::LOCALHOST).into()).map_err(|_| error)
            }),
            Self::System(store, cas) => shown.verify(cas, name).or_else(|own| {
                // Where the user's CA did sign it, its verdict says more than the system's.
                let is_unknown = own == CertificateError::UnknownIssuer.into();
                store.verify(shown, name).map_err(|error| if is_unknown { error } else { own })
            }),
        }
    }
}

/// rustls would take the key from the certificate itself, and refuse some extensions on the way.
fn public_key<'a>(leaf: &'a CertificateDer<'_>) -> Result<SubjectPublicKeyInfoDer<'a>, Error> {
    let leaf = parsed(leaf).ok_or(CertificateError::BadEncoding)?;
    Ok(leaf.tbs_certificate.subject_pki.raw.into())
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.trust.verify(&Presented { leaf, intermediates, now }, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = public_key(leaf)?;
        let key = RawPublicKeyEntity::try_from(&key).map_err(|_| CertificateError::BadEncoding)?;
        // In TLS 1.2 a scheme does not name the curve, so it may stand for several algorithms.
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        for algorithm in schemes.flat_map(|(_, algorithms)| *algorithms) {
            if key.verify_signature(*algorithm, message, signed.signature()).is_ok() {
                return Ok(HandshakeSignatureValid::assertion());
            }
        }
        Err(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = public_key(leaf)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
