//! The sweep for a program that replaces itself.

use crate::node::Node;
use crate::support::signing::{key, signed};
use crate::support::tool::{archive, publish};
use crate::trace::{FAULTS, own_copy, points, traced, with_a_fault};
use std::fs;

#[test]
fn self_update() {
    let node = Node::new(&[]);
    let new = b"#!/bin/sh\necho rke2-install 9.1.0\n";
    let (name, bytes) = archive(false, "9.1.0", new);
    let own = own_copy(&node);
    publish(&node.mirror, "9.1.0", &name, &signed(&name, &bytes, key()));
    let arguments = ["self", "update", "--update-url", &node.mirror.releases_url()];
    // Another process copies it, so that no child of another test holds it open for writing.
    std::process::Command::new("cp")
        .arg(env!("CARGO_BIN_EXE_rke2-install"))
        .arg(node.outside("old"))
        .status()
        .unwrap();
    let old = fs::read(node.outside("old")).unwrap();
    let reset = || {
        let _ = fs::remove_dir_all(node.path("tool"));
        fs::create_dir(node.path("tool")).unwrap();
        fs::hard_link(node.outside("old"), &own).unwrap();
    };
    reset();
    let points = points(&node, &arguments);
    let clean = node.tree();
    assert!(points.len() > 10 && clean.len() == 2);
    for ((name, path, number), fault) in
        points.iter().flat_map(|point| FAULTS.map(|fault| (point, fault)))
    {
        reset();
        let run = with_a_fault(&node, &arguments, (name, path, *number), fault);
        let case = format!("{fault} at {name} {number} of {path}");
        let found = fs::read(&own).unwrap();
        assert!(
            run.code.is_none_or(|code| (code == 0) == (found == new)),
            "{case}: {}",
            run.stderr
        );
        if found != new {
            assert!(found == old, "{case} left a broken program");
            traced(&node, &arguments, &["-e", "trace=none"]).0.ok();
            assert_eq!(node.tree(), clean, "{case}");
        }
    }
    println!(
        "sweep of self update: {} calls, {} faults",
        points.len(),
        points.len() * FAULTS.len()
    );
}
