//! Text that a web page or a word processor has made pretty.

use crate::node::*;

#[test]
fn the_character_that_breaks_a_config_is_named_with_its_own_line() {
    let node = Node::new(&[]);
    for (config, place, character) in [
        ("token: \"hunter2”\nv: 1\nv: 2\nnode-name: \"a\"\n", "line 1, column 16", "U+201D"),
        ("v: 1\nnode-name:\u{A0}a\n\n# One.\n\ndebug: true\n", "line 2, column 11", "no-break"),
        ("v: 1\nnode-label:\n\u{A0} - a=b\n\u{A0} - c=d\nv: 2\n", "line 3, column 1", "no-break"),
        ("node-label:\n- a=b\n– c=d\n\nv: 2\n", "line 3, column 1", "a long dash (U+2013)"),
        ("log: \"a “b” c\"\nv：1\n\ndebug: true\n", "line 2, column 2", "U+FF1A"),
        ("debug: “true”\n", "line 1, column 8", "a curly quote (U+201C)"),
        ("node-ip:\n- 192.0.2.1\n- 192.0.2.2\u{200B}\n", "line 3, column 12", "U+200B"),
        ("kubelet-arg:\n- v=2\n- \"–-max-pods=9\"\n", "line 3, column 4", "a long dash"),
        ("v: 1\ndata-dir: “/srv”\n", "line 2, column 11", "a curly quote"),
    ] {
        let file = node.users_file("new.yaml", config);
        let run = node.refuses(&["configure", "--config-from", &file], 3, "config-invalid");
        let message = run.json()["error"]["message"].to_string();
        assert!(message.contains(place) && message.contains(character), "{config:?}: {message}");
        run.never_says("hunter2");
    }
}

#[test]
fn one_that_rke2_would_take_as_it_stands_gets_a_warning() {
    for (config, place) in [
        ("token: “hunter2”\n", "line 1, column 8"),
        ("v: 1\nnode\u{2011}name: a\n", "line 2, column 5"),
        ("v: 1\n\u{FEFF}debug: true\n", "line 2, column 1"),
    ] {
        let node = Node::new(&[]);
        node.write(CONFIG, config);
        let run = node.run(&["configure"]).ok().check("config.character", "warn");
        run.says(place).never_says("hunter2");
    }
}

#[test]
fn one_that_does_no_harm_is_not_blamed() {
    let node = Node::new(&[]);
    let harmless = "# It’s\u{A0}ours – really.\ntoken: \"a—b\" # “why”\n";
    node.write(CONFIG, harmless);
    node.run(&["configure"]).ok().never_says("config.character");
    node.write(CONFIG, format!("{harmless}log: a\u{A0}b\nnode-name: ]a\n"));
    let run = node.refuses(&["configure"], 3, "config-invalid");
    run.says("line 4, column 12").never_says("no-break").never_says("U+");
}
