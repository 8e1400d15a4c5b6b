//! Tarballs whose checksum is right and whose content is not.

use crate::node::*;
use crate::support::release::*;
use tar::EntryType;

fn sound() -> Tarball {
    Tarball::default().file(BINARY, "a program")
}

#[track_caller]
fn assert_refused(node: &Node, tarball: &[u8], code: &str, cause: &str) {
    node.mirror.publish(V3, tarball);
    node.refuses(&["--version", V3], 5, code).says(cause);
}

#[test]
fn unsafe_members_are_refused() {
    let node = Node::installed();
    for (name, kind, cause) in [
        ("../../../../escaped", EntryType::Regular, "leaves the prefix"),
        ("bin/../../escaped", EntryType::Regular, "leaves the prefix"),
        ("/etc/escaped", EntryType::Regular, "leaves the prefix"),
        (r"bin\..\..\escaped", EntryType::Regular, "leaves the prefix"),
        ("C:escaped", EntryType::Regular, "leaves the prefix"),
        ("../escaped/", EntryType::Directory, "leaves the prefix"),
        ("bin/link", EntryType::Symlink, "is a link"),
        ("bin/link", EntryType::Link, "is a link"),
        ("bin/tty", EntryType::Char, "is a device"),
        ("bin/disk", EntryType::Block, "is a device"),
        ("bin/pipe", EntryType::Fifo, "not a plain file"),
        ("bin/\x1b[2J", EntryType::Regular, "cannot be written safely"),
        (BINARY, EntryType::Regular, "more than one member"),
        (&format!("{BINARY}/inside"), EntryType::Regular, "more than one member"),
        ("bin", EntryType::Regular, "more than one member"),
    ] {
        assert_refused(&node, &sound().member(name, kind, "").bytes(), "archive-unsafe", cause);
    }
    if cfg!(windows) {
        assert_refused(
            &node,
            &sound().file("bin/NUL.txt", "").bytes(),
            "archive-unsafe",
            "cannot be written safely",
        );
    }
    assert!(!node.outside("escaped").exists());
}

#[test]
fn damaged_archives_are_refused() {
    let node = Node::installed();
    let tarball = sound().file("share/noise", noise(100_000));
    let tar = tarball.tar();
    let whole = tarball.bytes();
    let mut wrong_crc = whole.clone();
    wrong_crc[whole.len() - 6] ^= 1;
    for bytes in [&whole[..50_000], &wrong_crc, &tar, &gzip(&noise(2000)), &[]] {
        assert_refused(&node, bytes, "archive-damaged", "is damaged");
    }
    assert_refused(
        &node,
        &gzip(&tar[..50_000]),
        "archive-damaged",
        "ends in the middle of share/noise",
    );
    assert_refused(
        &node,
        &tarball.without(BINARY).bytes(),
        "archive-damaged",
        &format!("has no {BINARY}"),
    );
}

#[test]
fn archives_past_the_limits_are_refused() {
    let node = Node::new(&[]);
    let many = (0..10_000).fold(sound(), |tarball, index| {
        tarball.member(&format!("{index}/"), EntryType::Directory, "")
    });
    assert_refused(&node, &many.bytes(), "archive-too-large", "10,000 members");
    let huge = Tarball::header(BINARY, EntryType::Regular, (4 << 30) + 1);
    assert_refused(&node, &gzip(huge.as_bytes()), "archive-too-large", "4 GiB");
    let long_name =
        sound().member("././@LongLink", EntryType::GNULongName, vec![b'a'; 3 << 20]).file("x", "");
    assert_refused(&node, &long_name.bytes(), "archive-too-large", "1 MiB");
}

#[test]
fn harmless_differences_in_packing_are_accepted() {
    let tar = Tarball::default()
        .member("pax_global_header", EntryType::XGlobalHeader, "13 comment=x\n")
        .member("./", EntryType::Directory, "")
        .file(&format!("./{BINARY}"), version_only(V1))
        .tar();
    let node = Node::new(&[]);
    node.mirror.publish(V1, &[gzip(&tar[..700]), gzip(&tar[700..]), vec![0; 512]].concat());
    node.run(&[]).ok();
    node.assert_has(V1);
}
