//! Whom a TLS connection trusts.

use super::ca::{Certificate, is_current};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug)]
pub enum Trust {
    /// The system's CAs and these.
    System(Vec<Certificate>),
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
    /// The CAs that it names.
    pub fn cas(&self) -> &[Certificate] {
        match self {
            Self::System(cas) | Self::Only(cas) | Self::Cluster(cas) => cas,
            Self::Anyone => &[],
        }
    }

    pub(super) fn into_config(
        self,
        identity: Option<ClientIdentity>,
    ) -> Result<ClientConfig, Error> {
        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let verifier =
            Verifier { trust: self, provider: provider.clone(), system: OnceLock::new() };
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
    provider: Arc<CryptoProvider>,
    /// Loaded on first use: it takes time, and a minimal image may have no CAs at all.
    system: OnceLock<Result<rustls_platform_verifier::Verifier, Error>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let against = |cas: &[Certificate], name: &ServerName<'_>| {
            let parsed = ParsedCertificate::try_from(leaf)?;
            // A self-signed server certificate is usually marked as a CA, which rustls refuses in a leaf.
            if !(cas.iter().any(|ca| ca == leaf) && is_current(leaf, now.as_secs() as i64)) {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(cas.iter().cloned());
                let algorithms = self.provider.signature_verification_algorithms.all;
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    &roots,
                    intermediates,
                    now,
                    algorithms,
                )?;
            }
            verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
        };
        match &self.trust {
            Trust::Anyone => Ok(ServerCertVerified::assertion()),
            Trust::Only(cas) => against(cas, name),
            Trust::Cluster(cas) => against(cas, name).or_else(|error| {
                against(cas, &IpAddr::from(Ipv4Addr::LOCALHOST).into()).map_err(|_| error)
            }),
            Trust::System(extra) => against(extra, name).or_else(|own| {
                let load = || rustls_platform_verifier::Verifier::new(self.provider.clone());
                let system = self.system.get_or_init(load).as_ref().map_err(|_| own.clone())?;
                // Where the user's CA did sign it, its verdict says more than the system's.
                let unknown = Error::InvalidCertificate(CertificateError::UnknownIssuer);
                system
                    .verify_server_cert(leaf, intermediates, name, ocsp, now)
                    .map_err(|error| if extra.is_empty() || own == unknown { error } else { own })
            }),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(
            message,
            leaf,
            signed,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(
            message,
            leaf,
            signed,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
