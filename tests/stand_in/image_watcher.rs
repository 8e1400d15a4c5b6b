//! The import of the archives in `agent/images`, at the start and while RKE2 runs, as in k3s's
//! `pkg/agent/containerd/watcher.go`. A played image is a line in containerd's folder.

use crate::node::{Node, has_real_parts, sleep};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

const ENDINGS: [&str; 8] =
    [".tar", ".tar.lz4", ".tar.bz2", ".tbz", ".tar.gz", ".tgz", ".tar.zst", ".tzst"];
/// The watcher lets each event wait this long.
const DELAY: f32 = 2.0;

/// The size that each file had when it was last tried. A file that has failed is not tried again.
type Tried = HashMap<PathBuf, u64>;

pub fn start(node: &'static Node) {
    if has_real_parts() {
        return;
    }
    let mut tried = Tried::new();
    import_what_is_new(node, &mut tried);
    let tag = node.tag();
    let numbers: Vec<u32> = tag.split(['.', '-']).filter_map(|part| part.parse().ok()).collect();
    if matches!((numbers[0], numbers[1]), (30, 9..) | (31, 5..) | (32.., _)) {
        std::thread::spawn(move || {
            loop {
                sleep(DELAY);
                import_what_is_new(node, &mut tried);
            }
        });
    }
}

fn import_what_is_new(node: &Node, tried: &mut Tried) {
    tried.retain(|path, _| path.exists());
    for entry in fs::read_dir(node.path("agent/images")).into_iter().flatten().flatten() {
        let (path, Ok(file)) = (entry.path(), entry.metadata()) else { continue };
        let is_an_archive = ENDINGS.iter().any(|ending| path.to_string_lossy().ends_with(ending));
        if is_an_archive && tried.insert(path.clone(), file.len()) != Some(file.len()) {
            import(node, &path);
        }
    }
}

/// An archive of plain text holds one image of that name. With the file `/scene/import`, each
/// import fails with the text of that file.
fn import(node: &Node, path: &Path) {
    let shown = path.display();
    node.info(&format!("Importing images from {shown}"));
    if let Ok(cause) = fs::read_to_string("/scene/import") {
        let message = format!("failed to import {shown}: {}", cause.trim());
        return node.log("error", &format!("Failed to process image event: {message}"));
    }
    if let Ok(image) = fs::read_to_string(path) {
        node.append("containerd/played-images", image.lines().next().unwrap_or_default());
    }
    node.info(&format!("Imported 1 images from {shown} in 1ms"));
}
