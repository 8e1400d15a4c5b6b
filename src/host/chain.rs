//! AWS-LC's verifier of certificate chains, behind a safe interface.
//!
//! rustls' own verifier refuses certificates that Go accepts, such as a server's that is marked as a
//! CA. This is in `host` only because calling the library takes `unsafe`.

use aws_lc_sys as sys;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use std::ffi::{CStr, c_int};
use std::net::IpAddr;
use std::{ptr, slice};

pub enum Refusal {
    UnknownIssuer,
    WrongName,
    /// This certificate of the chain is not within its dates.
    OutOfDate(CertificateDer<'static>),
    /// In the library's words.
    Other(String),
}

/// An object of the library, with the function that frees it.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

impl<T> Owned<T> {
    fn new(object: *mut T, free: unsafe extern "C" fn(*mut T)) -> Result<Self, Refusal> {
        if object.is_null() { Err(unreadable()) } else { Ok(Self(object, free)) }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the object is not null, came with this function, and is freed only here.
        unsafe { (self.1)(self.0) }
    }
}

fn unreadable() -> Refusal {
    Refusal::Other("it cannot be read".into())
}

fn succeeded(result: c_int) -> Result<(), Refusal> {
    if result == 1 { Ok(()) } else { Err(unreadable()) }
}

fn parse(der: &[u8]) -> Result<Owned<sys::X509>, Refusal> {
    let length = der.len().try_into().map_err(|_| unreadable())?;
    // SAFETY: the call reads at most `length` bytes, and copies what it keeps.
    let parsed = unsafe { sys::d2i_X509(ptr::null_mut(), &mut der.as_ptr(), length) };
    Owned::new(parsed, sys::X509_free)
}

/// Returns the chain from `leaf` to one of `roots`. As in Go, any certificate can be a root.
pub fn verify(
    leaf: &CertificateDer<'_>,
    intermediates: &[CertificateDer<'_>],
    roots: &[CertificateDer<'_>],
    name: &ServerName<'_>,
    now: UnixTime,
) -> Result<Vec<CertificateDer<'static>>, Refusal> {
    let leaf = parse(leaf)?;
    let intermediates: Vec<_> = intermediates.iter().flat_map(|der| parse(der)).collect();
    let now = now.as_secs().try_into().map_err(|_| unreadable())?;
    // SAFETY: every object is checked for null by `Owned`. The store takes references of its own.
    // The stack and the context only borrow, and are dropped before what they point to.
    unsafe {
        sys::CRYPTO_library_init();
        let store = Owned::new(sys::X509_STORE_new(), sys::X509_STORE_free)?;
        for root in roots.iter().flat_map(|der| parse(der)) {
            succeeded(sys::X509_STORE_add_cert(store.0, root.0))?;
        }
        let untrusted = Owned::new(sys::OPENSSL_sk_new_null(), sys::OPENSSL_sk_free)?;
        for certificate in &intermediates {
            sys::OPENSSL_sk_push(untrusted.0, certificate.0.cast());
        }
        let context = Owned::new(sys::X509_STORE_CTX_new(), sys::X509_STORE_CTX_free)?;
        succeeded(sys::X509_STORE_CTX_init(context.0, store.0, leaf.0, untrusted.0.cast()))?;
        sys::X509_STORE_CTX_set_flags(context.0, sys::X509_V_FLAG_PARTIAL_CHAIN as _);
        sys::X509_STORE_CTX_set_time_posix(context.0, 0, now);
        let is_verified = sys::X509_verify_cert(context.0) == 1;
        sys::ERR_clear_error();
        if !is_verified {
            return Err(refusal(&context));
        }
        if !holds_the_name(&leaf, name) {
            return Err(Refusal::WrongName);
        }
        let chain = sys::X509_STORE_CTX_get0_chain(context.0).cast::<sys::OPENSSL_STACK>();
        let places = 0..sys::OPENSSL_sk_num(chain);
        places.map(|place| encode(sys::OPENSSL_sk_value(chain, place).cast())).collect()
    }
}

/// As in Go, the common name does not count.
fn holds_the_name(leaf: &Owned<sys::X509>, name: &ServerName<'_>) -> bool {
    let address = |octets: &[u8]| {
        // SAFETY: `leaf` is a live certificate, and `octets` has the length that is passed.
        unsafe { sys::X509_check_ip(leaf.0, octets.as_ptr(), octets.len(), 0) == 1 }
    };
    match name {
        ServerName::IpAddress(given) => match IpAddr::from(*given) {
            IpAddr::V4(given) => address(&given.octets()),
            IpAddr::V6(given) => address(&given.octets()),
        },
        ServerName::DnsName(host) => {
            let host = host.as_ref().trim_end_matches('.');
            let flags = sys::X509_CHECK_FLAG_NEVER_CHECK_SUBJECT as _;
            let text = host.as_ptr().cast();
            // SAFETY: `leaf` is a live certificate, and `host` has the length that is passed.
            unsafe { sys::X509_check_host(leaf.0, text, host.len(), flags, ptr::null_mut()) == 1 }
        }
        _ => false,
    }
}

fn refusal(context: &Owned<sys::X509_STORE_CTX>) -> Refusal {
    // SAFETY: the context is live and owns its current certificate. The error's text is static.
    unsafe {
        match sys::X509_STORE_CTX_get_error(context.0) {
            sys::X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT
            | sys::X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY
            | sys::X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE
            | sys::X509_V_ERR_CERT_SIGNATURE_FAILURE
            | sys::X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT
            | sys::X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN => Refusal::UnknownIssuer,
            sys::X509_V_ERR_CERT_NOT_YET_VALID | sys::X509_V_ERR_CERT_HAS_EXPIRED => {
                match encode(sys::X509_STORE_CTX_get_current_cert(context.0)) {
                    Ok(certificate) => Refusal::OutOfDate(certificate),
                    Err(refusal) => refusal,
                }
            }
            other => {
                let text = CStr::from_ptr(sys::X509_verify_cert_error_string(other as _));
                Refusal::Other(text.to_string_lossy().into_owned())
            }
        }
    }
}

/// # Safety
/// `certificate` must be null or live.
unsafe fn encode(certificate: *mut sys::X509) -> Result<CertificateDer<'static>, Refusal> {
    if certificate.is_null() {
        return Err(unreadable());
    }
    let mut bytes = ptr::null_mut();
    // SAFETY: on success the call allocates `length` bytes, which are freed after the copy.
    unsafe {
        let length = sys::i2d_X509(certificate, &mut bytes);
        let bytes = Owned::new(bytes.cast(), sys::OPENSSL_free)?;
        let length = usize::try_from(length).map_err(|_| unreadable())?;
        Ok(slice::from_raw_parts(bytes.0.cast::<u8>(), length).to_vec().into())
    }
}
