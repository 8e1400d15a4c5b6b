//! The service's environment files and drop-ins, as people save them.

use crate::node::*;
use std::fs;

const FILE: &str = "etc/default/rke2-server";
const SET_A_PROXY: [&str; 3] = ["configure", "--proxy", "http://127.0.0.1:3128"];

#[test]
fn a_latin_1_comment_hides_no_setting() {
    for (file, content) in [
        (FILE, &b"# caf\xE9\nRKE2_CONFIG_FILE=/srv/a.yaml\n"[..]),
        (
            "etc/systemd/system/rke2-server.service.d/a.conf",
            b"# caf\xE9\n[Service]\nEnvironment=RKE2_CONFIG_FILE=/srv/a.yaml\n",
        ),
    ] {
        let node = Node::installed();
        node.write(file, content);
        node.run(&["configure", "--set", "debug=true"]).ok().never_says("config.environment");
        assert_eq!(node.read("srv/a.yaml"), "debug: true\n");
    }
}

#[test]
fn an_edit_leaves_every_other_byte() {
    let node = Node::installed();
    let kept = b"# caf\xE9\r\nNOTE='one\nHTTP_PROXY=two'\r\n";
    node.write(FILE, [kept, &b"https_proxy=http://\\\nold\r\nGOGC=50"[..]].concat());
    node.run(&SET_A_PROXY).ok();
    let written = fs::read(node.path(FILE)).unwrap();
    let added = written.strip_prefix(kept).and_then(|rest| rest.strip_prefix(b"GOGC=50\n"));
    let added = String::from_utf8_lossy(added.expect("the other bytes stay"));
    assert!(added.contains("HTTPS_PROXY=http://127.0.0.1:3128"), "{added}");
    node.run(&SET_A_PROXY).ok().has(serde_json::json!({"changed": false}));
}

#[test]
fn what_systemd_ignores_is_said() {
    let node = Node::installed();
    for (content, cause) in [
        (b"A=b\nRKE2_TOKEN=hunter2\xE9\n".to_vec(), "line 2 is not UTF-8"),
        (utf16("RKE2_TOKEN=hunter2\n"), "UTF-16"),
        (b"\xEF\xBB\xBFRKE2_TOKEN=hunter2\n".to_vec(), "byte order mark"),
        (b"\nexport RKE2_TOKEN=hunter2\n".to_vec(), "line 2"),
        (b"A='a # b'\nRKE2_TOKEN=hunter2 # ours\n".to_vec(), "part of the value in line 2"),
        (vec![b'#'; (1 << 20) + 1], "1 MiB"),
    ] {
        node.write(FILE, content);
        let run = node.run(&["configure"]).ok().check("config.environment", "warn");
        run.says(FILE).says(cause).never_says("hunter2");
    }
}

#[test]
fn an_edit_that_systemd_would_not_see_is_refused() {
    let node = Node::installed();
    for content in [b"A=caf\xE9\n".to_vec(), utf16("A=b\n"), b"A=\"open\n".to_vec()] {
        node.write(FILE, content);
        node.refuses(&SET_A_PROXY, 3, "config-invalid").says(FILE);
    }
}
