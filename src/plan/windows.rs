//! The machine's `Path` on Windows.

use crate::error::{Code, Error, Result};
use crate::host::search_path;
use crate::host::search_path::MachinePath;

pub fn missing_from_path(machine: &MachinePath, dirs: &[String]) -> Result<Vec<String>> {
    let missing = search_path::missing(&machine.expanded, dirs);
    let length = search_path::appended(&machine.expanded, &missing).encode_utf16().count();
    if !missing.is_empty() && length > search_path::MAX_LENGTH {
        return Err(Error::new(
            Code::CheckFailed,
            "the machine's Path has no room for RKE2's directories within Windows' limit of \
             32,767 characters",
            "Remove entries that are unused or repeated.",
        ));
    }
    Ok(missing)
}
