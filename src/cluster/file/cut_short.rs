//! The signs that the end of a file is lost. A cut between two whole lines often leaves none.

use super::item::Item;
use crate::config::Document;
use crate::error::Result;

/// Whether the parser has run out of text.
pub fn explains_the_syntax_error(text: &str) -> bool {
    let whole_lines = text.matches('\n').count();
    Document::parse(text.into()).is_err_and(|error| error.line > whole_lines)
}

/// Refuses a file that ends where a value is due. A whole last line such as `agents:` is valid,
/// except in a `config`, where it would remove the key from the hosts.
pub fn require_a_whole_end(root: &Item<'_>, text: &str) -> Result<()> {
    let last_line = text.trim_end().lines().next_back().unwrap_or_default();
    if last_line.contains('#') || !last_line.ends_with([':', '-']) {
        return Ok(());
    }
    let mut last = root.clone();
    let mut is_in_a_config = false;
    while let Some(inner) = last.last_child() {
        is_in_a_config |= last.key == "config";
        last = inner;
    }
    let is_a_whole_line = text.trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
    if !last.is_blank() || is_a_whole_line && !is_in_a_config {
        return Ok(());
    }
    Err(last.fault(
        "the file ends where a value is due",
        "If it is cut short, get the whole file. If there is to be no value, write null.",
    ))
}
