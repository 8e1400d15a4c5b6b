//! Releases of the tool itself, and what `self update` must do with them on either system.

use super::mirror::Mirror;
use super::pki::sha256;
use super::release::{Tarball, labelled};
use super::run::{Run, tree};
use super::signing::{key, signed};
use serde_json::json;
use std::io::{Cursor, Write};
use std::path::Path;

pub fn archive(is_windows: bool, version: &str, program: &[u8]) -> (String, Vec<u8>) {
    if !is_windows {
        return (
            format!("rke2-install-{version}-linux-amd64.tar.gz"),
            Tarball::default().file("LICENSE", "").file("rke2-install", program).bytes(),
        );
    }
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(
        "rke2-install.exe",
        zip::write::SimpleFileOptions::default().compression_level(Some(1)),
    )
    .unwrap();
    zip.write_all(program).unwrap();
    (format!("rke2-install-{version}-windows-amd64.zip"), zip.finish().unwrap().into_inner())
}

/// As the latest.
pub fn publish(mirror: &Mirror, version: &str, name: &str, bytes: &[u8]) {
    for folder in ["latest/download".into(), format!("download/v{version}")] {
        mirror.put(&format!("{folder}/SHA256SUMS"), format!("{}  {name}\n", sha256(bytes)));
        mirror.put(&format!("{folder}/{name}"), bytes);
    }
}

/// `run` runs the program at `own`, which is alone in its folder.
pub fn updates_only_to_what_is_signed(
    mirror: &Mirror,
    own: &Path,
    stand_in: &Path,
    run: impl Fn(&[&str]) -> Run,
) {
    let is_windows = own.extension().is_some();
    let url = mirror.releases_url();
    let update =
        |more: &[&str]| run(&[&["self", "update", "--json", "--update-url", &url], more].concat());
    let folder = || tree(own.parent().unwrap());
    let new = labelled(stand_in, "9.1.0", "sound");
    let before = folder();
    let (name, unsigned) = archive(is_windows, "9.1.0", &new);
    run(&["self", "update", "--json"]).fails(3, "check-failed").says("no source of updates");
    update(&[]).fails(4, "unknown-release");

    let (old_name, old) = archive(is_windows, "0.0.1", &labelled(stand_in, "0.0.1", "sound"));
    let signed_old = signed(&old_name, &old, key());
    publish(mirror, "0.0.1", &old_name, &signed_old);
    update(&[]).ok().has(json!({"changed": false, "tool_version": env!("CARGO_PKG_VERSION")}));
    update(&["--version", "v0.0.1", "--check"])
        .ok()
        .has(json!({"changed": true, "tool_version": "0.0.1"}));

    let of_a_stranger = signed(
        &name,
        &unsigned,
        zipsign_api::SigningKey::from_bytes(
            &hex::decode(sha256(&url)).unwrap().try_into().unwrap(),
        ),
    );
    for (bytes, code) in [
        (unsigned.clone(), "signature-invalid"),
        (of_a_stranger, "signature-invalid"),
        (signed_old, "signature-invalid"),
        (signed(&name, &old, key()), "binary-unusable"),
    ] {
        publish(mirror, "9.1.0", &name, &bytes);
        update(&[]).fails(5, code);
    }
    let sound = signed(&name, &unsigned, key());
    publish(mirror, "9.1.0", &name, &sound);
    mirror.put(&format!("download/v9.1.0/{name}"), &sound[1..]);
    update(&[]).fails(5, "checksum-mismatch");
    update(&["--check"]).ok().has(json!({"changed": true, "tool_version": "9.1.0"}));
    assert_eq!(folder(), before);

    publish(mirror, "9.1.0", &name, &sound);
    update(&[]).ok().has(json!({"changed": true, "tool_version": "9.1.0"}));
    run(&["-V"]).ok().says("rke2-install 9.1.0");
    assert_eq!(folder().len(), if is_windows { 2 } else { 1 });
}
