//! Releases with image archives.

use super::mirror::{Mirror, checksum_list};
use super::pki::sha256;
use super::release::{ARCH, Tarball, checksum_name, tarball_name};

pub const WINDOWS_ARCHIVES: [&str; 2] =
    ["rke2-windows-1809-amd64-images.tar.zst", "rke2-windows-ltsc2022-amd64-images.tar.zst"];

pub fn archive(component: &str) -> String {
    format!("rke2-images-{component}.linux-{ARCH}.tar.zst")
}

pub fn layers(version: &str, name: &str) -> String {
    format!("the layers of {name} in {version}")
}

/// Both systems' tarballs, and archives in both formats. That for Server 2025 has no checksum line.
pub fn publish(mirror: &Mirror, version: &str, tarball: &[u8]) {
    mirror.publish(version, tarball);
    let mut list = checksum_list(&tarball_name(), tarball);
    let mut add = |name: String, bytes: Vec<u8>| {
        list.push_str(&format!("{}  {name}\n", sha256(&bytes)));
        mirror.put(&format!("{version}/{name}"), bytes);
    };
    let other = if cfg!(windows) { "linux" } else { "windows" };
    add(format!("rke2.{other}-{ARCH}.tar.gz"), Tarball::windows(version.into()).bytes());
    let of_linux = ["core", "canal", "cilium", "multus"]
        .map(archive)
        .into_iter()
        .chain([format!("rke2-images.linux-{ARCH}.tar.zst")]);
    for name in of_linux.chain(WINDOWS_ARCHIVES.map(String::from)) {
        for name in [name.replace("tar.zst", "txt"), name.replace(".zst", ".gz"), name] {
            add(name.clone(), layers(version, &name).into());
        }
    }
    mirror.put(&format!("{version}/{}", checksum_name()), list);
    mirror.put(&format!("{version}/rke2-windows-2025-amd64-images.tar.zst"), "unlisted");
}
