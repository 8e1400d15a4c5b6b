//! The host's node, as the requests of one session see it.

use crate::cluster::ssh::connection::locked;
use crate::error::Result;
use crate::host::Root;
use crate::kube::Client;
use crate::node::Rke2State;
use crate::resolve::rke2::drain::admin_api;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Requests come in bursts, and those of one burst share a look.
const BURST: Duration = Duration::from_secs(1);

pub struct Node {
    pub root: Root,
    last_seen: Mutex<Option<(Arc<Rke2State>, Instant)>>,
}

impl Node {
    pub fn new(root: Root) -> Self {
        Self { root, last_seen: Mutex::default() }
    }

    pub fn observe(&self) -> Result<Arc<Rke2State>> {
        let began = Instant::now();
        let state = Arc::new(Rke2State::observe(&self.root, None, None)?);
        *locked(&self.last_seen) = Some((state.clone(), began));
        Ok(state)
    }

    pub fn as_just_seen(&self) -> Result<Arc<Rke2State>> {
        let last_seen = locked(&self.last_seen).clone();
        match last_seen {
            Some((state, moment)) if moment.elapsed() < BURST => Ok(state),
            Some(_) | None => self.observe(),
        }
    }

    /// A server's own API, as its administrator.
    pub fn api(&self) -> Result<Client> {
        admin_api(&self.root, self.as_just_seen()?.as_ref())
    }
}
