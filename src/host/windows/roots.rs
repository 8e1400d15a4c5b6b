//! The machine's store of trusted root certificates. Each is given as DER.

use crate::error::Result;
use crate::host::service::failure;
use schannel::RawPointer;
use schannel::cert_context::CertContext;
use schannel::cert_store::{CertAdd, CertStore};
use std::io;
use windows_sys::Win32::Security::Cryptography::{
    CERT_STORE_PROV_SYSTEM_REGISTRY_W, CERT_SYSTEM_STORE_LOCAL_MACHINE, CertOpenStore,
};

const STORE: &str = "Root";

/// The whole store also shows what Group Policy and Windows Update provide, which is never ours.
fn own_part() -> io::Result<CertStore> {
    let name = super::wide(STORE);
    // SAFETY: `name` ends in NUL; a handle that is not null is ours, and `CertStore` closes it.
    unsafe {
        let store = CertOpenStore(
            CERT_STORE_PROV_SYSTEM_REGISTRY_W,
            0,
            0,
            CERT_SYSTEM_STORE_LOCAL_MACHINE,
            name.as_ptr().cast(),
        );
        if store.is_null() {
            Err(io::Error::last_os_error())
        } else {
            Ok(CertStore::from_ptr(store))
        }
    }
}

pub fn has_root(certificate: &[u8]) -> bool {
    CertStore::open_local_machine(STORE)
        .is_ok_and(|store| store.certs().any(|root| root.to_der() == certificate))
}

pub fn set_root(certificate: &[u8], is_trusted: bool) -> Result<()> {
    let set = || {
        let mut store = own_part()?;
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
