//! A registry whose images are all one small layer. The static pods mount their programs from the
//! guest, because an emulated machine takes minutes to unpack real images.

use crate::machine::NEW;
use crate::support::http::{Delivery, Response, Server};
use crate::support::pki::sha256;
use crate::support::release::noise;
use serde_json::{Value, json};
use std::collections::HashMap;
use tar::{Builder, EntryType, Header};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

/// The images of these releases have 32 MiB more, which come at 5 Mbit/s.
pub const HEAVY: [&str; 2] = ["v1.34.3+rke2r8", "v1.34.3+rke2r9"];
const WEIGHT: usize = 32 << 20;
const SLOW_LINK: Delivery = Delivery::Slow(5_000_000 / 8 / 20);

fn layer(name: &str, content: &[u8]) -> Vec<u8> {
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
    tar.append_data(&mut header(EntryType::Regular, content.len()), name, content).unwrap();
    for name in ["lib", "lib64"] {
        tar.append_link(&mut header(EntryType::Symlink, 0), name, format!("usr/{name}")).unwrap();
    }
    tar.into_inner().unwrap()
}

/// It has every tag but those that end in `-lacking`. `programs` is one more layer for Kubernetes'
/// image of `NEW`.
pub fn start(busybox: &[u8], programs: Option<Vec<u8>>) -> Server {
    let mut blobs = HashMap::new();
    let mut add = |kind: &str, bytes: Vec<u8>| -> Value {
        let digest = format!("sha256:{}", sha256(&bytes));
        let descriptor = json!({"mediaType": kind, "digest": digest, "size": bytes.len()});
        blobs.insert(digest, bytes);
        descriptor
    };
    let mut manifest_of = |layers: Vec<Vec<u8>>| {
        let kind = "application/vnd.oci.image.layer.v1.tar";
        let layers: Vec<Value> = layers.into_iter().map(|layer| add(kind, layer)).collect();
        let digests: Vec<&Value> = layers.iter().map(|layer| &layer["digest"]).collect();
        let config = json!({
            "architecture": "amd64", "os": "linux",
            "config": {"Entrypoint": ["/busybox", "sleep", "2000000000"]},
            "rootfs": {"type": "layers", "diff_ids": digests},
        });
        let config = add("application/vnd.oci.image.config.v1+json", config.to_string().into());
        json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": layers})
            .to_string()
    };
    let base = layer("busybox", busybox);
    let usual = manifest_of(vec![base.clone()]);
    let mut manifests = HashMap::new();
    for tag in HEAVY.map(|release| release.replace('+', "-")) {
        let manifest = manifest_of(vec![base.clone(), layer(&tag, &noise(WEIGHT))]);
        manifests.insert(format!("sha256:{}", sha256(&manifest)), manifest.clone());
        manifests.insert(tag, manifest);
    }
    let with_programs = programs.map(|programs| manifest_of(vec![base.clone(), programs]));
    let by_digest = |manifest: &String| (format!("sha256:{}", sha256(manifest)), manifest.clone());
    manifests.extend(with_programs.iter().map(by_digest));
    let its_path = format!("/hardened-kubernetes/manifests/{}", NEW.replace('+', "-"));
    Server::plain(move |request| {
        let path = request.path.split('?').next().unwrap();
        let name = path.rsplit('/').next().unwrap();
        match blobs.get(name) {
            Some(blob) if blob.len() > WEIGHT && with_programs.is_none() => {
                Response::new(200, &blob[..]).delivered(SLOW_LINK)
            }
            Some(blob) => Response::new(200, blob.as_slice()),
            None if name.ends_with("-lacking") => Response::new(404, ""),
            None => {
                let manifest = manifests.get(name).unwrap_or(&usual);
                let real = with_programs.as_ref().filter(|_| path.ends_with(&its_path));
                let manifest = real.unwrap_or(manifest);
                Response::new(200, manifest.as_str()).with("Content-Type", MANIFEST)
            }
        }
    })
}
