//! The log that `cluster logs` reads. The operator asks for each further piece, so nothing goes on
//! here once the operator has gone.

use super::observe;
use crate::checks::CheckInput;
use crate::cluster::protocol::frames::in_chunks;
use crate::error::{FileContext, Result};
use crate::host::Root;
use crate::host::threads::locked;
use crate::logs::components::Component;
use crate::logs::tail::{Excerpt, Tail};
use std::io;
use std::sync::Mutex;

#[derive(Default)]
pub struct OpenLog(Mutex<Option<Tail>>);

impl OpenLog {
    pub fn send_the_last_lines(
        &self,
        root: &Root,
        component: Component,
        count: usize,
        send: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> Result<()> {
        let node = observe(root)?;
        let mut tail = Tail::of(component, &node, &CheckInput::of(root, &node).secrets())?;
        let excerpts = tail.last_lines(root, count)?;
        *locked(&self.0) = Some(tail);
        send_as_json(&excerpts, send)
    }

    pub fn send_the_new_lines(
        &self,
        root: &Root,
        send: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> Result<()> {
        let excerpts = locked(&self.0).as_mut().map(|tail| tail.new_lines(root)).transpose()?;
        send_as_json(&excerpts.unwrap_or_default(), send)
    }
}

/// The lines may be more than one frame holds.
fn send_as_json(excerpts: &[Excerpt], send: impl FnMut(&[u8]) -> io::Result<()>) -> Result<()> {
    let json = serde_json::to_vec(excerpts).map_err(io::Error::from);
    json.and_then(|json| in_chunks(json.as_slice(), send)).on("send", "the log".as_ref())
}
