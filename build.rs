//! Gives the Windows binary its version resource and its manifest, and keeps the static one small.

use std::{env, fs, io};

const MANIFEST: &str = "packaging/rke2-install.manifest";
const LINKER_SCRIPT: &str = "packaging/no-unwind-tables.ld";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={MANIFEST}");
    println!("cargo::rerun-if-changed={LINKER_SCRIPT}");
    if is_set_to("CARGO_CFG_TARGET_ENV", "musl") && is_set_to("PROFILE", "release") {
        let script = std::path::absolute(LINKER_SCRIPT)?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    if is_set_to("CARGO_CFG_TARGET_OS", "windows") {
        winresource::WindowsResource::new()
            .set("FileDescription", env!("CARGO_PKG_DESCRIPTION"))
            .set("OriginalFilename", "rke2-install.exe")
            .set_manifest(&fs::read_to_string(MANIFEST)?)
            .compile()?;
    }
    Ok(())
}

fn is_set_to(variable: &str, value: &str) -> bool {
    env::var(variable).is_ok_and(|own| own == value)
}
