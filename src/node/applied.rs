//! What the one-node commands read of the record that `cluster apply` leaves on each host.

use super::{layout, stored};
use crate::error::Result;
use crate::host::Root;
use serde::Deserialize;

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
}

/// `None` if no apply has been here, or if its file had no name.
pub fn cluster_name(root: &Root) -> Result<Option<String>> {
    let if_damaged = "Delete it, and run `rke2-install cluster apply` again.";
    let record: Option<Named> = stored::read(root, &layout::applied(), if_damaged)?;
    Ok(record.and_then(|record| record.name))
}
