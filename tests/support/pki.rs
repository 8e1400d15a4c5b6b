//! Throwaway CAs and certificates.

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use sha2::Digest;
use std::sync::Arc;

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(sha2::Sha256::digest(bytes))
}

#[derive(Clone)]
pub struct Identity {
    pub name: String,
    pub pem: String,
    pub key: String,
}

pub fn params(name: &str, hosts: &[&str]) -> CertificateParams {
    let mut params =
        CertificateParams::new(hosts.iter().map(|host| host.to_string()).collect::<Vec<_>>())
            .unwrap();
    params.distinguished_name.push(DnType::CommonName, name);
    params
}

pub fn ca_params(name: &str, hosts: &[&str]) -> CertificateParams {
    let mut params = params(name, hosts);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

/// With LF on every system, as RKE2 writes it.
fn pem(certificate: rcgen::Certificate) -> String {
    certificate.pem().replace('\r', "")
}

impl Identity {
    /// With `hosts` it can serve too, like the result of `openssl req -x509`.
    pub fn ca(name: &str, hosts: &[&str]) -> Self {
        let key = KeyPair::generate().unwrap();
        Self {
            name: name.into(),
            pem: ca_params(name, hosts).self_signed(&key).map(pem).unwrap(),
            key: key.serialize_pem(),
        }
    }

    pub fn intermediate(&self, name: &str) -> Self {
        self.sign(name, ca_params(name, &[]))
    }

    pub fn issue(&self, name: &str, hosts: &[&str]) -> Self {
        self.sign(name, params(name, hosts))
    }

    /// A Kubernetes user in a group.
    pub fn user(&self, name: &str, group: &str) -> Self {
        let mut params = params(name, &[]);
        params.distinguished_name.push(DnType::OrganizationName, group);
        self.sign(name, params)
    }

    /// For this user, with the certificates inside.
    pub fn kubeconfig(&self, server: &str, ca: &Identity) -> String {
        let [ca, certificate, key] =
            [&ca.pem, &self.pem, &self.key].map(|pem| BASE64_STANDARD.encode(pem));
        format!(
            "current-context: default\ncontexts:\n- name: default\n  context:\n    cluster: default\n    user: default\n\
             clusters:\n- name: default\n  cluster:\n    certificate-authority-data: {ca}\n    server: {server}\n\
             users:\n- name: default\n  user:\n    client-certificate-data: {certificate}\n    client-key-data: {key}\n"
        )
    }

    pub fn issue_for_later(&self, delay: std::time::Duration) -> Self {
        let mut params = params("early", &["127.0.0.1"]);
        params.not_before = (std::time::SystemTime::now() + delay).into();
        self.sign("early", params)
    }

    pub fn issue_ending_in(&self, days: i64) -> Self {
        let mut params = params("ending", &["127.0.0.1"]);
        let now = std::time::SystemTime::now();
        let span = std::time::Duration::from_secs(days.unsigned_abs() * 24 * 60 * 60);
        params.not_after = if days < 0 { now - span } else { now + span }.into();
        self.sign("ending", params)
    }

    pub fn sign(&self, name: &str, mut params: CertificateParams) -> Self {
        params.use_authority_key_identifier_extension = true;
        let issuer = Issuer::new(ca_params(&self.name, &[]), KeyPair::from_pem(&self.key).unwrap());
        let key = KeyPair::generate().unwrap();
        Self {
            name: name.into(),
            pem: params.signed_by(&key, &issuer).map(pem).unwrap(),
            key: key.serialize_pem(),
        }
    }

    /// For one that was read from files, since signing with it takes its name.
    pub fn named_by_its_certificate(self) -> Self {
        let der = self.der();
        let (_, certificate) = x509_parser::parse_x509_certificate(&der).unwrap();
        let name = certificate.subject().iter_common_name().next().unwrap().as_str().unwrap();
        Self { name: name.into(), ..self }
    }

    pub fn der(&self) -> CertificateDer<'static> {
        CertificateDer::from_pem_slice(self.pem.as_bytes()).unwrap()
    }

    /// For a certificate that rustls itself would not load, and one with intermediates.
    pub fn tls_as_it_is(&self) -> Option<Arc<rustls::ServerConfig>> {
        let chain = CertificateDer::pem_slice_iter(self.pem.as_bytes()).map(Result::unwrap);
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap();
        let key = rustls::crypto::aws_lc_rs::sign::any_supported_type(&key).unwrap();
        let mut config = Self::ca("unused", &[]).tls(None)?.as_ref().clone();
        let certified = CertifiedKey::new(chain.collect(), key);
        config.cert_resolver = Arc::new(SingleCertAndKey::from(certified));
        Some(Arc::new(config))
    }

    /// Clients may show any certificate, or none.
    pub fn tls_that_asks_for_a_certificate(&self) -> Option<Arc<rustls::ServerConfig>> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let verifier = AnyClient(provider.signature_verification_algorithms);
        let builder = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(Arc::new(verifier));
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap();
        Some(Arc::new(builder.with_single_cert(vec![self.der()], key).unwrap()))
    }

    /// The user's name in a certificate that this CA has signed.
    pub fn user_in(&self, certificate: &CertificateDer<'_>) -> Option<String> {
        let own = self.der();
        let (_, own) = x509_parser::parse_x509_certificate(&own).ok()?;
        let (_, shown) = x509_parser::parse_x509_certificate(certificate).ok()?;
        shown.verify_signature(Some(own.public_key())).ok()?;
        Some(shown.subject().iter_common_name().next()?.as_str().ok()?.into())
    }

    /// With a `client_ca`, clients must show a certificate from it.
    pub fn tls(&self, client_ca: Option<&Identity>) -> Option<Arc<rustls::ServerConfig>> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = rustls::ServerConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()
            .unwrap();
        let builder = match client_ca {
            None => builder.with_no_client_auth(),
            Some(ca) => {
                let mut roots = rustls::RootCertStore::empty();
                roots.add(ca.der()).unwrap();
                let verifier = rustls::server::WebPkiClientVerifier::builder_with_provider(
                    roots.into(),
                    provider,
                );
                builder.with_client_cert_verifier(verifier.build().unwrap())
            }
        };
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap();
        Some(Arc::new(builder.with_single_cert(vec![self.der()], key).unwrap()))
    }
}

/// Go's `RequestClientCert`: the client must hold the key, and the handler judges the certificate.
#[derive(Debug)]
struct AnyClient(WebPkiSupportedAlgorithms);

impl ClientCertVerifier for AnyClient {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[rustls::DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: rustls::pki_types::UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &rustls::DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &rustls::DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<rustls::SignatureScheme> {
        self.0.supported_schemes()
    }
}
