//! For `ci/release.sh`: signs each archive that is named, in place, and checks it as `self update` will.

#[path = "../tests/support/signing.rs"]
mod signing;

use std::error::Error;
use std::fs;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let name = path.file_name().ok_or("not a file")?.to_string_lossy();
        fs::write(&path, signing::signed(&name, &fs::read(&path)?, signing::key()))?;
        self_update::verify_signature(&path, &[signing::key().verifying_key().to_bytes()])?;
    }
    Ok(())
}
