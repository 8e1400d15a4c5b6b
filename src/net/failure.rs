//! Why a request failed, dug out of the layers that wrap it.

use rustls::{AlertDescription, CertificateError};
use std::error::Error as StdError;
use std::time::Duration;
use std::{fmt, io};

#[derive(Clone, Debug)]
pub enum Failure {
    /// The name has no address.
    Dns,
    /// TCP, or a connection that broke. It may pass.
    Network(String),
    Silent,
    NotTls,
    Untrusted(String),
    /// A rule that the certificate breaks, whichever CA is trusted.
    Flawed(String),
    NoCommonCipher,
    WrongName(String),
    /// The certificate starts this much later than our clock says it is.
    NotYetValid(Duration),
    Expired(Duration),
    TooLarge,
}

impl Failure {
    pub(super) fn of(error: &(dyn StdError + 'static)) -> Self {
        if let Some(tls) = error.downcast_ref::<rustls::Error>() {
            return Self::of_tls(tls);
        }
        let io = error.downcast_ref::<io::Error>();
        if io.is_some_and(|io| io.kind() == io::ErrorKind::FileTooLarge) {
            return Self::TooLarge;
        }
        if error.downcast_ref::<reqwest::Error>().is_some_and(reqwest::Error::is_timeout) {
            return Self::Silent;
        }
        // hyper has no type for it.
        if error.to_string().starts_with("dns error") {
            return Self::Dns;
        }
        // An io::Error's `source` skips the error that it holds.
        let held = io.and_then(io::Error::get_ref).map(|held| held as &(dyn StdError + 'static));
        held.or_else(|| error.source()).map_or_else(|| Self::Network(error.to_string()), Self::of)
    }

    pub(super) fn of_request(error: reqwest::Error) -> Self {
        Self::of(&error.without_url())
    }

    fn of_tls(error: &rustls::Error) -> Self {
        let gap = |later: u64, earlier: u64| Duration::from_secs(later.saturating_sub(earlier));
        match error {
            rustls::Error::InvalidCertificate(problem) => match problem {
                CertificateError::NotValidYetContext { time, not_before } => {
                    Self::NotYetValid(gap(not_before.as_secs(), time.as_secs()))
                }
                CertificateError::ExpiredContext { time, not_after } => {
                    Self::Expired(gap(time.as_secs(), not_after.as_secs()))
                }
                CertificateError::NotValidForNameContext { expected, presented } => {
                    let names = match presented.as_slice() {
                        [] => "it has no subject alternative name".into(),
                        names => format!("it holds {}", crate::text::list(names)),
                    };
                    let expected = expected.to_str();
                    Self::WrongName(format!("its certificate is not valid for {expected}: {names}"))
                }
                CertificateError::NotValidForName => {
                    Self::WrongName("its certificate is not valid for this name".into())
                }
                CertificateError::BadSignature => Self::Flawed(
                    "a signature is wrong, or was made with an RSA key under 2048 bits".into(),
                ),
                CertificateError::Other(flaw) => Self::Flawed(flaw.to_string()),
                CertificateError::UnknownIssuer => Self::Untrusted("unknown issuer".into()),
                other => Self::Untrusted(other.to_string()),
            },
            rustls::Error::AlertReceived(
                AlertDescription::HandshakeFailure
                | AlertDescription::InsufficientSecurity
                | AlertDescription::ProtocolVersion,
            )
            | rustls::Error::PeerIncompatible(_) => Self::NoCommonCipher,
            rustls::Error::InvalidMessage(_) => Self::NotTls,
            other => Self::Network(format!("TLS failed: {other}")),
        }
    }

    /// For a fault that only the server's owner can put right.
    pub fn fix_at_the_server(&self) -> Option<&'static str> {
        match self {
            Self::Flawed(_) => Some("Issue the certificate again without that fault."),
            Self::NoCommonCipher => {
                Some("On that server, allow TLS 1.3, or TLS 1.2 with ECDHE and AES-GCM.")
            }
            _ => None,
        }
    }

    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Dns | Self::Network(_) | Self::Silent)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let span = |duration: &Duration| humantime::format_duration(*duration);
        match self {
            Self::Network(cause) | Self::WrongName(cause) => f.write_str(cause),
            Self::Dns => f.write_str("its name cannot be resolved"),
            Self::Silent => f.write_str("it stalled: the other side sent nothing in time"),
            Self::NotTls => f.write_str("it does not speak TLS"),
            Self::Untrusted(cause) => write!(f, "its certificate is not trusted ({cause})"),
            Self::Flawed(flaw) => write!(f, "its certificate is refused: {flaw}"),
            Self::NoCommonCipher => f.write_str(
                "it refuses the TLS handshake: it offers only CBC ciphers or a version before TLS \
                 1.2, or it wants a client certificate",
            ),
            Self::NotYetValid(gap) => {
                write!(f, "this machine's clock is {} before the certificate's start", span(gap))
            }
            Self::Expired(gap) => {
                write!(f, "its certificate ended {} ago by this machine's clock", span(gap))
            }
            Self::TooLarge => f.write_str("the answer is over the limit of 1 MiB"),
        }
    }
}
