use crate::node::*;
use crate::support::http::{Delivery, Response, closed_port};
use crate::support::mirror::{Mirror, checksum_list};
use crate::support::pki::{Identity, sha256};
use crate::support::release::*;
use crate::support::run::Finish;

/// A release large enough to be cut in several places.
fn node() -> (Node, Vec<u8>) {
    let node = Node::new(&[]);
    let tarball = Tarball::for_this_system(V1).file("share/noise", noise(600_000)).bytes();
    node.mirror.publish(V1, &tarball);
    (node, tarball)
}

fn ranges(node: &Node) -> Vec<String> {
    node.mirror
        .take_tarball_requests()
        .iter()
        .map(|request| request.header("range").unwrap_or("all").to_owned())
        .collect()
}

fn partial() -> String {
    format!("{DATA}/releases/{V1}/{}.partial", tarball_name())
}

#[test]
fn a_cut_download_resumes_within_the_run_and_headway_earns_retries() {
    let (node, _) = node();
    let mut cuts = 0..3;
    node.mirror.tamper(".tar.gz", move |_, response| {
        if cuts.next().is_some() { response.delivered(Delivery::Cut(100_000)) } else { response }
    });
    node.run(&["--version", V1, "--retries", "1"]).ok();
    node.assert_has(V1);
    assert_eq!(ranges(&node), ["all", "bytes=100000-", "bytes=200000-", "bytes=300000-"]);
}

#[test]
fn a_cut_download_resumes_in_the_next_run() {
    let (node, _) = node();
    node.mirror.tamper(".tar.gz", |_, response| response.delivered(Delivery::Cut(250_000)));
    node.run(&["--version", V1, "--retries", "0"])
        .fails(4, "download-failed")
        .says("cut off at byte 250000");
    let files: Vec<String> =
        node.tree().into_iter().filter(|(_, hash)| hash != "dir").map(|(path, _)| path).collect();
    assert_eq!((files, node.path("usr").exists()), (vec![partial()], false));
    node.mirror.mend();
    node.run(&["--version", V1]).ok();
    node.assert_has(V1);
    assert_eq!(ranges(&node), ["all", "bytes=250000-"]);
}

#[test]
fn a_server_that_cannot_resume_is_read_again() {
    let (node, tarball) = node();
    node.write(&partial(), &tarball[..300_000]);
    node.mirror.tamper(".tar.gz", move |_, _| Response::new(200, tarball.clone()));
    node.run(&["--version", V1]).ok();
    node.assert_has(V1);
    assert_eq!(ranges(&node).len(), 1);
}

#[test]
fn an_earlier_part_may_be_whole_wrong_or_too_long() {
    let tarball = node().1;
    for (earlier, requests) in
        [(tarball.clone(), 1), (vec![7; 1000], 2), ([&tarball[..], b"more"].concat(), 2)]
    {
        let (node, _) = node();
        node.write(&partial(), earlier);
        node.run(&["--version", V1]).ok();
        node.assert_has(V1);
        assert_eq!(ranges(&node).len(), requests);
    }
}

#[test]
fn a_stall_or_a_trickle_ends_the_attempt() {
    for delivery in [Delivery::Stall(5000), Delivery::Slow(1)] {
        let (node, _) = node();
        node.mirror.tamper(".tar.gz", move |_, response| response.delivered(delivery));
        node.run(&["--version", V1, "--retries", "1", "--stall-timeout", "1s"])
            .fails(4, "download-failed")
            .says("stalled");
        assert_eq!((ranges(&node).len(), node.path("usr").exists()), (2, false));
    }
}

#[test]
fn passing_errors_are_retried_with_growing_pauses_and_others_are_not() {
    let (node, _) = node();
    node.mirror.tamper(".tar.gz", |_, _| Response::new(403, ""));
    node.refuses(&["--version", V1], 4, "download-failed").says("403");
    assert_eq!(ranges(&node).len(), 1);
    let mut errors = [
        Response::new(500, ""),
        Response::new(502, ""),
        Response::new(429, "").with("Retry-After", "0"),
    ]
    .into_iter();
    node.mirror.tamper(".tar.gz", move |_, response| errors.next().unwrap_or(response));
    node.run(&["--version", V1])
        .ok()
        .says("retry 1 of 5 in 0.5s")
        .says("retry 2 of 5 in 1s")
        .says("retry 3 of 5 in 0s");
}

#[test]
fn a_wrong_or_missing_checksum_leaves_the_old_release() {
    let node = Node::installed();
    let list = format!("{V2}/{}", checksum_name());
    let name = tarball_name();
    let right = checksum_list(&name, &Tarball::for_this_system(V2).bytes());
    for (text, exit, code, cause) in [
        (checksum_list(&name, b"other"), 5, "checksum-mismatch", sha256("other")),
        (
            checksum_list("rke2.other.tar.gz", b""),
            5,
            "checksum-missing",
            format!("no checksum for {name}"),
        ),
        (String::new(), 5, "checksum-missing", "no checksum".into()),
        (right + &checksum_list(&name, b"other"), 5, "checksum-missing", "conflicting".into()),
        ("\n<!DOCTYPE html><p>Sign in".into(), 4, "web-page", "web page".into()),
        ("#".repeat((1 << 20) + 1), 4, "download-failed", "limit of 1 MiB".into()),
    ] {
        node.mirror.put(&list, text);
        node.refuses(&["--version", V2], exit, code).says(&cause);
    }
}

#[test]
fn a_web_page_in_place_of_the_tarball_is_called_one() {
    let (node, _) = node();
    node.mirror.put(&format!("{V1}/{}", tarball_name()), "<html>Blocked by policy</html>");
    node.refuses(&["--version", V1], 5, "checksum-mismatch").says("is a web page");
}

#[test]
fn pins_must_agree_and_can_stand_in_for_the_list() {
    let (node, tarball) = node();
    let wrong = sha256("other");
    let list = checksum_list(&tarball_name(), &tarball);
    node.refuses(&["--version", V1, "--sha256", &wrong], 5, "checksum-mismatch")
        .says(&sha256(&tarball));
    node.refuses(
        &["--version", V1, "--sha256", &format!("{}={wrong}", checksum_name())],
        5,
        "checksum-mismatch",
    );
    node.refuses(&["--version", V1, "--sha256", &format!("typo={wrong}")], 2, "usage");
    node.run(&[
        "--dry-run",
        "--version",
        V1,
        "--sha256",
        &format!("{}={}", checksum_name(), sha256(list)),
    ])
    .ok();
    node.mirror.remove(&format!("{V1}/{}", checksum_name()));
    node.run(&["--version", V1, "--sha256", &sha256(&tarball).to_uppercase()]).ok();
    node.refuses(&["--version", V1, "--sha256", &wrong], 5, "checksum-mismatch");
}

#[test]
fn ten_redirects_are_followed_and_no_more() {
    let (node, tarball) = node();
    for (hops, exit) in [(11, 4), (10, 0)] {
        let mut left = 0..hops;
        let tarball = tarball.clone();
        node.mirror.tamper(".tar.gz", move |_, _| match left.next() {
            Some(hop) => Response::redirect(format!("/{hop}.tar.gz")),
            None => Response::new(200, tarball.clone()),
        });
        assert_eq!(node.run(&["--version", V1]).code, Some(exit));
    }
}

#[test]
fn a_mirrors_password_is_sent_to_it_alone_and_never_shown() {
    let node = Node::new(&[]);
    let storage = Node::new(&[]);
    let elsewhere = storage.mirror.server.url.clone();
    let tarball = Tarball::for_this_system(V1).bytes();
    node.mirror.publish(V1, &tarball);
    storage.mirror.tamper("", move |_, _| Response::new(200, tarball.clone()));
    node.mirror.tamper(".tar.gz", move |request, _| {
        Response::redirect(format!("{elsewhere}{}?signature=hunter3", request.path))
    });
    let url = node.mirror.releases_url().replace("://", "://me:hunter2@");
    node.run(&["--version", V1, "-v", "--artifact-url", &url])
        .ok()
        .never_says("hunter")
        .says("plain HTTP");
    let credentials = |node: &Node| -> Vec<bool> {
        node.mirror
            .server
            .take_requests()
            .iter()
            .map(|request| request.header("authorization").is_some())
            .collect()
    };
    assert_eq!((credentials(&node), credentials(&storage)), (vec![true, true], vec![false]));
}

fn tls_node(certificate: &Identity) -> Node {
    let node = Node::with_mirror(Mirror::start(certificate.tls(None)));
    node.mirror.publish(V1, &Tarball::for_this_system(V1).bytes());
    node
}

#[test]
fn a_tls_mirror_needs_its_ca_from_a_flag_or_the_system() {
    let ca = Identity::ca("mirror-ca", &[]);
    let node = tls_node(&ca.issue("mirror", &["127.0.0.1"]));
    let right = node.users_file("ca.pem", &ca.pem);
    let wrong = node.users_file("other.pem", Identity::ca("other", &[]).pem);
    node.refuses(&[], 4, "download-failed").says("--download-ca");
    node.refuses(&["--download-ca", &wrong], 4, "download-failed").says("not trusted");
    node.refuses(&["--download-ca", &node.users_file("key.pem", &ca.key)], 2, "usage");
    node.command(&["--dry-run"]).env("SSL_CERT_FILE", &right).finish().ok();

    node.mirror.tamper(".tar.gz", |_, _| Response::redirect("http://127.0.0.1:1/x"));
    node.refuses(&["--download-ca", &right], 4, "download-failed").says("from HTTPS to plain HTTP");
    node.mirror.mend();
    node.run(&["--download-ca", &right]).ok().never_says("plain HTTP");
    node.assert_has(V1);
}

#[test]
fn a_self_signed_mirror_is_trusted_for_its_own_name_only() {
    for (host, exit) in [("127.0.0.1", 0), ("mirror.example", 4)] {
        let certificate = Identity::ca("mirror", &[host]);
        let node = tls_node(&certificate);
        assert_eq!(
            node.run(&[
                "--dry-run",
                "--download-ca",
                &node.users_file("ca.der", certificate.der())
            ])
            .code,
            Some(exit)
        );
    }
}

#[test]
fn https_to_a_plain_mirror_is_explained() {
    let (node, _) = node();
    let url = node.mirror.releases_url().replace("http:", "https:");
    node.refuses(&["--version", V1, "--artifact-url", &url], 4, "download-failed")
        .says("does not speak TLS")
        .says("with http://");
}

#[test]
fn proxy_variables_count_in_either_case() {
    let (node, _) = node();
    let dead = format!("127.0.0.1:{}", closed_port());
    let behind_the_proxy = format!("http://{dead}/releases");
    for name in ["HTTP_PROXY", "http_proxy"] {
        let mut command =
            node.command(&["--dry-run", "--version", V1, "--artifact-url", &behind_the_proxy]);
        command.env("HTTP_PROXY", "").env(name, &node.mirror.server.url).finish().ok();
    }
    let mut command = node.command(&["--dry-run", "--version", V1, "--retries", "0"]);
    command
        .env("HTTP_PROXY", format!("http://me:hunter2@{dead}"))
        .finish()
        .fails(4, "download-failed")
        .says(&dead)
        .never_says("hunter2");
    command.env("no_proxy", "example.org,127.0.0.0/8").finish().ok();
}

#[test]
fn off_a_terminal_progress_is_plain_lines() {
    let (node, tarball) = node();
    node.mirror.tamper(".tar.gz", move |_, response| {
        response.delivered(Delivery::Slow(tarball.len() / 115))
    });
    node.run(&["--version", V1])
        .ok()
        .says(&format!("{}: ", tarball_name()))
        .says("iB/s")
        .never_says("\x1b")
        .never_says("\r");
}

#[test]
fn a_body_without_an_end_is_cut_off_at_the_limit() {
    let (node, _) = node();
    node.mirror.tamper(".tar.gz", |_, response| response.delivered(Delivery::Endless));
    let run = node.run(&["--version", V1]).says("1 GiB");
    assert_ne!(run.code, Some(0));
    assert_eq!(ranges(&node), ["all"]);
    assert!(!node.path(&partial()).exists());
}
