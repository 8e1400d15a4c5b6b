//! A registry whose images are all one small layer. The static pods mount their programs from the
//! guest, because an emulated machine takes minutes to unpack real images.

use crate::support::http::{Response, Server};
use crate::support::pki::sha256;
use serde_json::{Value, json};
use std::collections::HashMap;
use tar::{Builder, EntryType, Header};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

fn layer(busybox: &[u8]) -> Vec<u8> {
    let header = |kind: EntryType, size: usize| {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(size as u64);
        header.set_mode(0o755);
        header.set_uid(0);
        header.set_gid(0);
        header
    };
    let mut tar = Builder::new(Vec::new());
    tar.append_data(&mut header(EntryType::Regular, busybox.len()), "busybox", busybox).unwrap();
    for name in ["lib", "lib64"] {
        tar.append_link(&mut header(EntryType::Symlink, 0), name, format!("usr/{name}")).unwrap();
    }
    tar.into_inner().unwrap()
}

/// It has every tag but those that end in `-lacking`.
pub fn start(busybox: &[u8]) -> Server {
    let mut blobs = HashMap::new();
    let mut add = |kind: &str, bytes: Vec<u8>| -> Value {
        let digest = format!("sha256:{}", sha256(&bytes));
        let descriptor = json!({"mediaType": kind, "digest": digest, "size": bytes.len()});
        blobs.insert(digest, bytes);
        descriptor
    };
    let layer = add("application/vnd.oci.image.layer.v1.tar", layer(busybox));
    let config = json!({
        "architecture": "amd64", "os": "linux",
        "config": {"Entrypoint": ["/busybox", "sleep", "2000000000"]},
        "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
    });
    let config = add("application/vnd.oci.image.config.v1+json", config.to_string().into());
    let manifest =
        json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [layer]});
    Server::plain(move |request| {
        let path = request.path.split('?').next().unwrap();
        let name = path.rsplit('/').next().unwrap();
        match blobs.get(name) {
            Some(blob) => Response::new(200, blob.as_slice()),
            None if name.ends_with("-lacking") => Response::new(404, ""),
            None => Response::new(200, manifest.to_string()).with("Content-Type", MANIFEST),
        }
    })
}
