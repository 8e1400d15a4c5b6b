//! The machine's store of trusted root certificates. Each is given as DER.

use crate::error::Result;
use crate::host::service::failure;
use schannel::cert_context::CertContext;
use schannel::cert_store::{CertAdd, CertStore};

const STORE: &str = "Root";

pub fn has_root(certificate: &[u8]) -> bool {
    CertStore::open_local_machine(STORE)
        .is_ok_and(|store| store.certs().any(|root| root.to_der() == certificate))
}

pub fn set_root(certificate: &[u8], is_trusted: bool) -> Result<()> {
    let set = || {
        let mut store = CertStore::open_local_machine(STORE)?;
        match store.certs().find(|root| root.to_der() == certificate) {
            None if is_trusted => {
                store.add_cert(&CertContext::new(certificate)?, CertAdd::Always).map(drop)
            }
            Some(root) if !is_trusted => root.delete(),
            _ => Ok(()),
        }
    };
    set().map_err(|cause| failure("change the machine's root store", cause))
}
