//! Gives the Windows binary its version resource and its manifest.

fn main() -> std::io::Result<()> {
    const MANIFEST: &str = "packaging/rke2-install.manifest";
    println!("cargo::rerun-if-changed={MANIFEST}");
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("windows") {
        return Ok(());
    }
    winresource::WindowsResource::new()
        .set("FileDescription", env!("CARGO_PKG_DESCRIPTION"))
        .set("OriginalFilename", "rke2-install.exe")
        .set_manifest(&std::fs::read_to_string(MANIFEST)?)
        .compile()
}
