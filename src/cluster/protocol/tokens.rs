//! What hosts tell of their tokens, and the requests of a rotation. A hash is always that of a
//! token's secret part.

use super::Tokens;
use super::job::Secret;
use crate::digest::Sha256;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TokenFacts {
    /// The token in the config, with which the node will start next.
    pub configured: Option<Sha256>,
    pub is_a_bootstrap_token: bool,
    /// A server's own token for agents, as its config has it.
    pub configured_for_agents: Option<Sha256>,
    /// The same, as the server has last started with it.
    pub started_for_agents: Option<Sha256>,
    /// The running server rejects the token with which it would start next.
    pub rejects_its_own: bool,
    /// The server has `cred/passwd`, which RKE2 writes again at a start if it is missing.
    pub has_passwords: bool,
    pub has_an_external_datastore: bool,
    /// The drop-ins that set a token.
    pub drop_ins: Vec<String>,
    /// Why the node cannot be given another token.
    pub obstacle: Option<String>,
    pub rotation: Option<RotationFacts>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct RotationFacts {
    pub old: Sha256,
    pub new: Sha256,
    pub is_unconfirmed: bool,
}

/// What every server keeps from before the token changes until the rotation has ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rotation {
    pub old: Tokens,
    pub new: Tokens,
    /// The bootstrap tokens to revoke, each as `ID.SECRET`.
    pub retiring: Vec<Secret>,
    /// This server's RKE2 has been asked to rotate, and has not been heard to succeed.
    pub is_unconfirmed: bool,
}

/// What one server can tell of the token that the datastore is encrypted with.
#[derive(Clone, Serialize, Deserialize)]
pub enum Evidence {
    /// The latest bootstrap key in its copy of the data, which has the first digits of the hash.
    Key { revision: u64, digits: String },
    /// Its SQLite database has the key of none of its tokens.
    UnknownKey,
    /// For a server that has no copy of the data.
    Passwords {
        /// When they have last changed, in milliseconds since 1970.
        changed: u64,
        /// The server has started with them, which a failed rotation would have prevented.
        are_proven: bool,
    },
}

/// All of them are for servers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TokenRequest {
    Evidence,
    /// Asks for the server token with this hash. It comes with an agent token only if a rotation
    /// has made both. The answer is `Answer::Tokens`.
    Find(Sha256),
    /// Asks for this tool's bootstrap tokens, and for those with these hashes.
    Retiring(Vec<Sha256>),

    Begin(Rotation),
    /// Has RKE2 encrypt the datastore's secrets with the new token.
    Rotate,
    /// Deletes the passwords that a rotation may have left newer than the datastore's.
    DropPasswords,
    Revoke,
    /// Fails unless the server accepts the new tokens, and rejects the old ones.
    Prove {
        for_agents: Option<Secret>,
    },
    End,
}

#[derive(Serialize, Deserialize)]
pub enum TokenAnswer {
    Evidence(Evidence),
    /// `others` has the ids of the bootstrap tokens that stay valid.
    Retiring {
        tokens: Vec<Secret>,
        others: Vec<String>,
    },
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}
