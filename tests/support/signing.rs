//! Signs an archive as `self update` expects, with the key in the PEM file `$SIGNING_KEY`.

use base64::prelude::{BASE64_STANDARD, Engine};
use std::io::Cursor;
use zipsign_api::SigningKey;
use zipsign_api::sign::{copy_and_sign_tar, copy_and_sign_zip};

pub fn key() -> SigningKey {
    let pem = std::fs::read_to_string(std::env::var("SIGNING_KEY").expect("run a script in ci/"))
        .unwrap();
    let der = BASE64_STANDARD.decode(pem.lines().nth(1).unwrap()).unwrap();
    SigningKey::from_bytes(der.last_chunk().unwrap())
}

pub fn signed(name: &str, archive: &[u8], key: SigningKey) -> Vec<u8> {
    let mut input = Cursor::new(archive);
    let mut output = Cursor::new(Vec::new());
    let context = Some(name.as_bytes());
    if name.ends_with(".zip") {
        copy_and_sign_zip(&mut input, &mut output, &[key], context).unwrap();
    } else {
        copy_and_sign_tar(&mut input, &mut output, &[key], context).unwrap();
    }
    output.into_inner()
}
