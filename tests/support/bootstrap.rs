//! The bootstrap data: the files that all servers share, as k3s's `pkg/cluster/encrypt.go` stores them.

use super::pki::sha256;
use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::pbkdf2;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::time::SystemTime;

/// A file's name in the data, its content and its time.
pub type File = (String, Vec<u8>, SystemTime);

/// The key in etcd, which is named after the server token's password.
pub fn key(password: &str) -> String {
    format!("/bootstrap/{}", &sha256(password)[..12])
}

pub fn to_json(files: impl IntoIterator<Item = File>) -> String {
    let entry = |(name, content, time): File| {
        let time = humantime::format_rfc3339(time).to_string();
        (name, json!({"Timestamp": time, "Content": BASE64_STANDARD.encode(content)}))
    };
    Value::Object(files.into_iter().map(entry).collect()).to_string()
}

pub fn from_json(data: &str) -> Vec<File> {
    let data: serde_json::Map<String, Value> = serde_json::from_str(data).unwrap();
    let file = |(name, file): (String, Value)| {
        let content = BASE64_STANDARD.decode(file["Content"].as_str().unwrap()).unwrap();
        (name, content, humantime::parse_rfc3339(file["Timestamp"].as_str().unwrap()).unwrap())
    };
    data.into_iter().map(file).collect()
}

fn cipher(password: &str, salt: &str) -> LessSafeKey {
    let mut key = [0; 32];
    let rounds = 4096.try_into().unwrap();
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA1, rounds, salt.as_ref(), password.as_ref(), &mut key);
    LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &key).unwrap())
}

pub fn encrypt(password: &str, data: &str) -> String {
    let salt = &sha256(data)[..16];
    let nonce = [7; 12];
    let mut sealed = data.as_bytes().to_vec();
    let unique = Nonce::assume_unique_for_key(nonce);
    cipher(password, salt).seal_in_place_append_tag(unique, Aad::empty(), &mut sealed).unwrap();
    format!("{salt}:{}", BASE64_STANDARD.encode([&nonce[..], &sealed].concat()))
}

pub fn decrypt(password: &str, stored: &str) -> Option<String> {
    let (salt, sealed) = stored.split_once(':')?;
    let mut sealed = BASE64_STANDARD.decode(sealed).ok()?;
    let (nonce, rest) = sealed.split_at_mut(12);
    let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
    let plain = cipher(password, salt).open_in_place(nonce, Aad::empty(), rest).ok()?;
    String::from_utf8(plain.to_vec()).ok()
}
