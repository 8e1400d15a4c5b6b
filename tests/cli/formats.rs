//! State files of each format, which every later release must open. The fixtures must not change.

use crate::node::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use std::fs;

const JOURNAL: &str = include_str!("../fixtures/format-1/journal.json");
const FILES: [&str; 5] = ["swapped", "edited", "waiting", "added", "removed"];

/// A node on which a run died in the middle of its swap; someone has edited one file since.
fn interrupted(journal: impl AsRef<[u8]>) -> Node {
    let node = Node::new(&[]);
    node.write(&format!("{STATE}/journal.json"), journal);
    node.write(&format!("{STATE}/lock"), "");
    fs::create_dir(node.path("made")).unwrap();
    for (name, content) in [
        ("swapped", "new"),
        ("edited", "by hand"),
        ("waiting", "old"),
        ("added", "new"),
        (".waiting.rke2-install-new", "new"),
        (".rke2-install-staging/0", ""),
    ] {
        node.write(&format!("etc/{name}"), content);
    }
    for name in ["swapped", "edited", "waiting", "removed"] {
        node.write(&format!("etc/.{name}.rke2-install-old0"), "old");
    }
    node
}

fn contents(node: &Node) -> [String; 5] {
    FILES.map(|name| fs::read_to_string(node.path("etc").join(name)).unwrap_or("-".into()))
}

#[test]
fn a_journal_is_undone_finished_or_tidied_as_its_phase_says() {
    for (phase, expected) in [
        ("open", ["old", "by hand", "old", "-", "old"]),
        ("forward", ["new", "by hand", "new", "new", "-"]),
        ("committed", ["new", "by hand", "old", "new", "-"]),
    ] {
        let node = interrupted(JOURNAL.replace("\"open\"", &format!("\"{phase}\"")));
        node.run(&["status"]).ok().has(json!({"interrupted": true}));
        node.run(&["configure"]).ok();
        assert_eq!(
            (contents(&node), node.path("made").exists()),
            (expected.map(String::from), phase != "open")
        );
        assert!(
            !node
                .tree()
                .keys()
                .any(|path| path.contains(".rke2-install") || path.contains("journal"))
        );
    }
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(&text.replace("C:", "").replace(r"\\", "/")).unwrap()
}

/// The receipt as a run that changes only the config writes it back.
fn rewritten(receipt: &str) -> Value {
    let node = Node::new(&[]);
    node.write(&format!("{STATE}/receipt.json"), receipt);
    node.write("opt/rke2/share/rke2/LICENSE.txt", "new");
    node.run(&["status"]).ok().has(json!({"version": V2, "previous_version": "v1.33.1+dev.1a2b3c4d", "type": "agent", "interrupted": true}));
    node.run(&["configure", "--node-name", "a"]).ok();
    parsed(&node.read(&format!("{STATE}/receipt.json")))
}

#[test]
fn a_receipt_opens_whole() {
    let second = include_str!("../fixtures/format-2/receipt.json");
    let mut wanted = parsed(second);
    assert_eq!(rewritten(second), wanted);

    // The fixtures differ in that the first format knows only the last upgrade.
    let last = wanted["history"].as_array().unwrap().last().unwrap().clone();
    wanted["history"] = json!([last]);
    let first = include_str!("../fixtures/format-1/receipt.json");
    assert_eq!(rewritten(first), wanted);

    // An open trial also keeps the release before the previous one.
    let mut on_trial: Value = serde_json::from_str(first).unwrap();
    let mut earlier = on_trial["previous"].clone();
    earlier["version"] = json!("v1.33.0+rke2r1");
    earlier["store"] = json!("v1.33.0+rke2r1");
    on_trial["trial"]["earlier"] = earlier.clone();
    let history = rewritten(&on_trial.to_string())["history"].take();
    assert_eq!((&history[0]["kept"], &history[1]), (&earlier, &last));
}

#[test]
fn an_unfinished_uninstall_is_finished() {
    let node = Node::new(&[]);
    node.write(
        &format!("{STATE}/uninstall.json"),
        include_str!("../fixtures/format-1/uninstall.json"),
    );
    for path in ["disk/agent/etc/x", "kubelet/pods/x", "opt/rke2/share/rke2/LICENSE.txt"] {
        node.write(path, "");
    }
    node.run(&["uninstall", "-y"]).ok();
    assert!(node.tree().values().all(|content| content == "dir"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_cut_journal_is_refused_untouched(length in 0..JOURNAL.trim_end().len()) {
        interrupted(&JOURNAL[..length]).refuses(&["configure"], 3, "state-unreadable");
    }

    #[test]
    fn a_damaged_journal_never_costs_a_file_that_was_there(at in 0..JOURNAL.len(), byte: u8) {
        let mut damaged = JOURNAL.as_bytes().to_vec();
        damaged[at] = byte;
        let node = interrupted(damaged);
        let before = node.tree();
        let run = node.run(&["configure"]);
        if run.code != Some(0) {
            run.fails(3, "state-unreadable");
            prop_assert_eq!(node.tree(), before);
        }
        let [swapped, edited, waiting, ..] = contents(&node);
        prop_assert!(swapped != "-" && edited == "by hand" && waiting == "old");
    }
}
