//! The source's imports point one way, so that a part can be read without those above it.

use crate::support::run::tree;
use std::fs;

/// Each folder of `src` may use only those after it. contributing/architecture.md has the same list.
const LAYERS: [&str; 25] = [
    "cli",
    "commands",
    "cluster",
    "reconcile",
    "resolve",
    "run",
    "request",
    "apply",
    "plan",
    "bug_report",
    "waiting",
    "diagnosis",
    "cluster_health",
    "checks",
    "health",
    "logs",
    "etcd",
    "backup",
    "kube",
    "node",
    "rancher",
    "release",
    "config",
    "net",
    "host",
];

#[test]
fn no_layer_uses_one_above_it() {
    let mut wrong = Vec::new();
    for (index, layer) in LAYERS.iter().enumerate() {
        let dir = format!("src/{layer}");
        let files = tree(dir.as_ref()).into_keys().filter(|name| name.ends_with(".rs"));
        let files: Vec<String> = files.collect();
        assert!(!files.is_empty(), "{dir}");
        for name in files {
            let text = fs::read_to_string(format!("{dir}/{name}")).unwrap();
            for path in text.split("crate::").skip(1) {
                // `crate::{a, b}` names several.
                let names = match path.strip_prefix('{') {
                    Some(list) => list.split('}').next().unwrap(),
                    None => path.split([':', ';']).next().unwrap(),
                };
                let used = names.split(',').map(str::trim);
                wrong.extend(
                    used.filter(|used| LAYERS[..index].contains(used))
                        .map(|used| format!("{dir}/{name} uses {used}")),
                );
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}
