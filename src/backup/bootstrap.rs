//! The bootstrap data: the CAs and passwords that RKE2 keeps in the datastore, encrypted with the
//! server token (k3s, pkg/cluster/encrypt.go).

use crate::config::Token;
use crate::net::CaBundle;
use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::pbkdf2::{self, PBKDF2_HMAC_SHA1};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::num::NonZeroU32;

const ROUNDS: NonZeroU32 = NonZeroU32::new(4096).unwrap();

/// What a restore needs to know of it. A part is `None` if the data lacks it.
#[derive(Clone, Default)]
pub struct Bootstrap {
    pub server_ca: Option<CaBundle>,
    pub etcd_peer_ca: Option<CaBundle>,
    /// It equals the server token in a cluster that has no agent token.
    pub agent_token: Option<Token>,
}

impl Bootstrap {
    /// `None` if the password does not open it.
    pub fn decrypt(stored: &[u8], password: &str) -> Option<Self> {
        // RKE2 also uses the key as a lock, and then its value has no salt and holds nothing.
        let Some(colon) = stored.iter().position(|&byte| byte == b':') else {
            return Some(Self::default());
        };
        let (salt, sealed) = stored.split_at_checked(colon)?;
        let mut sealed = BASE64_STANDARD.decode(sealed.get(1..)?).ok()?;
        let (nonce, sealed) = sealed.split_at_mut_checked(NONCE_LEN)?;
        let mut key = [0; 32];
        pbkdf2::derive(PBKDF2_HMAC_SHA1, ROUNDS, salt, password.as_bytes(), &mut key);
        let key = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &key).ok()?);
        let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
        let files: Value =
            serde_json::from_slice(key.open_in_place(nonce, Aad::empty(), sealed).ok()?).ok()?;

        let content = |name: &str| {
            let file = files.get(name)?;
            // Releases before v1.22 stored the content alone, without a time.
            BASE64_STANDARD.decode(file.get("Content").unwrap_or(file).as_str()?).ok()
        };
        Some(Self {
            server_ca: content("ServerCA").and_then(|pem| CaBundle::parse(&pem)),
            etcd_peer_ca: content("ETCDPeerCA").and_then(|pem| CaBundle::parse(&pem)),
            agent_token: content("PasswdFile").and_then(|passwd| password_of_agents(&passwd)),
        })
    }
}

/// The file is CSV: a password, a user twice, and a role.
fn password_of_agents(passwd: &[u8]) -> Option<Token> {
    let mut lines = str::from_utf8(passwd).ok()?.lines();
    let field = lines.find_map(|line| line.strip_suffix(",node,node,rke2:agent"))?;
    match field.strip_prefix('"').and_then(|quoted| quoted.strip_suffix('"')) {
        Some(quoted) => quoted.replace("\"\"", "\"").parse().ok(),
        None => field.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_read_with_the_quotes_of_csv() {
        let passwd = b"s,server,server,rke2:server\n\"a,\"\"b\",node,node,rke2:agent\n";
        assert_eq!(password_of_agents(passwd).unwrap().expose(), "a,\"b");
    }
}
