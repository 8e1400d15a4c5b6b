//! Installs a stand-in release from loopback under a temporary root, and shows `status`.
//! It needs no network and no privilege, and touches nothing else on the machine.

#[path = "../tests/support"]
#[allow(dead_code)]
mod support {
    pub mod http;
    pub mod mirror;
    pub mod pki;
    pub mod release;
}

use support::mirror::Mirror;
use support::release::Tarball;

const VERSION: &str = "v1.33.1+rke2r1";

fn main() -> std::io::Result<()> {
    let root = tempfile::tempdir()?;
    let mirror = Mirror::start(None);
    let program = b"#!/bin/sh\necho 'This is a stand-in, not RKE2.'\n".to_vec();
    let tarball = if cfg!(windows) { Tarball::windows(program) } else { Tarball::linux(program) };
    mirror.publish(VERSION, &tarball.bytes());
    println!("Serving a STAND-IN for {VERSION} (not real RKE2) at {}", mirror.server.url);
    println!("Each command below also gets --root {}", root.path().display());

    let url = mirror.releases_url();
    let commands: [&[&str]; 3] = [
        &["--version", VERSION, "--artifact-url", &url, "--node-label", "zone=a"],
        &["configure", "--node-name", "demo", "--token", "a-secret", "--dry-run"],
        &["status"],
    ];
    for arguments in commands {
        println!("\n$ rke2-install {}", arguments.join(" "));
        let root = ["--root".as_ref(), root.path().as_os_str()];
        let code = rke2_install::run(arguments.iter().map(std::ffi::OsStr::new).chain(root));
        if code != 0 {
            return Err(std::io::Error::other(format!("rke2-install exited with {code}")));
        }
    }
    Ok(())
}
