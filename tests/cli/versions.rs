use crate::node::*;
use crate::support::http::{Delivery, Response, closed_port};
use crate::support::release::*;
use crate::support::run::Finish;
use serde_json::json;

#[test]
fn every_way_to_name_a_release_finds_it() {
    let node = Node::new(&[]);
    let r3 = "v1.33.1+rke2r3";
    let old = "v1.32.9+rke2r1";
    for version in [old, V1, r3, V2] {
        node.mirror.publish(version, b"never fetched");
    }
    node.mirror.set_channel("latest", "v1.33.1%2Brke2r3");
    type Variables<'a> = &'a [(&'a str, &'a str)];
    let cases: [(&[&str], Variables, &str); 17] = [
        (&[], &[], V2),
        (&["--version", "1.33.1+rke2r1"], &[], V1),
        (&["--version=v1.33.1-rke2r1"], &[], V1),
        (&["--version", "1.33.1~rke2r1"], &[], V1),
        (&["--channel", "v1.33.1%2Brke2r1"], &[], V1),
        (&["--version", "v1.33.1"], &[], r3),
        (&["--version", "v1.32"], &[], old),
        (&["--channel", "latest"], &[], r3),
        (&["-Channel", "Latest", "-Method", "Tar", "-Type", "Agent"], &[], r3),
        (&["-channel", "latest", "-VERSION", V1], &[], V1),
        (&[], &[("INSTALL_RKE2_VERSION", V1), ("INSTALL_RKE2_CHANNEL", "latest")], V1),
        (&[], &[("INSTALL_RKE2_VERSION", ""), ("INSTALL_RKE2_CHANNEL", "latest")], r3),
        (&[], &[("INSTALL_RKE2_CHANNEL", V1), ("INSTALL_RKE2_ARTIFACT_PATH", "")], V1),
        (&[], &[("INSTALL_RKE2_METHOD", "anything"), ("INSTALL_RKE2_EXEC", "agent")], V2),
        (&["--version", old], &[("INSTALL_RKE2_VERSION", V1)], old),
        (&["--channel", "latest"], &[("INSTALL_RKE2_VERSION", V1)], r3),
        (&["agent"], &[], V2),
    ];
    for (arguments, variables, version) in cases {
        node.command(&[&["--dry-run"], arguments].concat())
            .envs(variables.iter().copied())
            .finish()
            .ok()
            .has(json!({"version": version}));
    }
    node.run(&["--dry-run", "--version", "v1.33.1-rke2r1"]).says(&format!("to mean {V1}"));
    node.command(&["--dry-run"])
        .env("INSTALL_RKE2_VERSION", V1)
        .finish()
        .says("from INSTALL_RKE2_VERSION");
}

#[test]
fn powershell_spellings_name_the_places_too() {
    let node = Node::new(&[]);
    let source = Node::new(&[V1]);
    let releases = source.mirror.releases_url();
    let channels = source.mirror.channels_url();
    node.run(&[
        "-ArtifactURL",
        &releases,
        "-ChannelUrl",
        &channels,
        "-TarPrefix",
        "/rke2",
        "-AgentImagesDir",
        "/i",
    ])
    .ok();
    assert!(node.path("rke2").join(BINARY).is_file());
}

#[test]
fn a_mirror_may_spell_the_tag_with_a_hyphen() {
    let node = Node::new(&[]);
    node.mirror.publish("v1.33.1-rke2r1", &Tarball::for_this_system(V1).bytes());
    node.run(&["--version", V1]).ok();
    node.assert_has(V1);
}

#[test]
fn what_is_no_version_is_refused_before_any_download() {
    let node = Node::new(&[V1]);
    for text in ["v1.33.1+k3s1", "v1.33.x", "../stable"] {
        node.refuses(&["--version", text], 2, "usage").says("v1.33.1+rke2r1");
    }
    assert!(node.mirror.server.take_requests().is_empty());
}

#[test]
fn an_unknown_channel_or_release_is_named() {
    let node = Node::new(&[V1]);
    node.refuses(&["--channel", "stabel"], 4, "unknown-channel").says("Use one of: stable, v1.33.");
    node.refuses(&["--version", V2], 4, "unknown-release").says(V2).says("--channel v1.33");
    node.refuses(&["--version", "v1.33.2"], 4, "unknown-release");
    node.mirror.remove(&format!("{V1}/{}", tarball_name()));
    node.refuses(&["--version", V1], 4, "unknown-release").says(&tarball_name());
}

#[test]
fn a_missing_architecture_is_told_from_a_missing_release() {
    let node = Node::new(&[]);
    node.mirror.publish_as(
        "v1.26.12+rke2r1",
        "rke2.linux-amd64.tar.gz",
        "sha256sum-amd64.txt",
        b"",
    );
    let run =
        node.refuses(&["download", "--os", "linux", "--arch", "arm64"], 4, "missing-architecture");
    run.says("no arm64 files").says("start at v1.27.3+rke2r1");
}

#[test]
fn a_failing_channel_server_never_yields_a_version() {
    let node = Node::new(&[V1]);
    let answers: [fn() -> Response; 3] = [
        || Response::new(200, "").delivered(Delivery::Reset),
        || Response::new(200, "<html>Please sign in</html>"),
        || Response::new(503, ""),
    ];
    for answer in answers {
        node.mirror.tamper("/channels/", move |_, _| answer());
        node.refuses(&["--retries", "1"], 4, "download-failed")
            .says(&node.mirror.channels_url())
            .says("Pin a release with --version");
        assert_eq!(
            node.mirror
                .server
                .take_requests()
                .iter()
                .map(|request| &request.path)
                .collect::<Vec<_>>(),
            ["/channels/stable"; 2]
        );
    }
    let nowhere = format!("http://127.0.0.1:{}", closed_port());
    node.refuses(&["--channel-url", &nowhere, "--retries", "0"], 4, "download-failed")
        .says("--artifact-path");
}
