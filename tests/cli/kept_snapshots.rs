//! `restore` by a snapshot's name, and what it sends to S3. The cluster rig has a real S3 server.

use crate::backups::etcd_server;
use crate::node::*;
use crate::support::http::{Request, Response, Server};
use crate::support::pki::Identity;
use crate::support::run::Run;
use crate::support::snapshot::snapshot;
use base64::prelude::{BASE64_STANDARD, Engine};

const NAME: &str = "etcd-snapshot-s1-1700000000";
const KEYS: &str = "etcd-s3-access-key: ann\netcd-s3-secret-key: sesame\n";

/// The snapshot has passed every check, and only then is RKE2 found to be missing.
#[track_caller]
fn assert_is_proved(node: &Node, source: &str) {
    fails(node, source, 2, "usage").says("only RKE2 itself can restore etcd");
}

#[track_caller]
fn fails(node: &Node, source: &str, exit: i32, code: &str) -> Run {
    node.refuses(&["restore", source, "--yes"], exit, code).never_says("sesame")
}

fn bucket(request: &Request) -> Response {
    match request.path.rsplit('/').next().unwrap() {
        NAME => Response::new(200, snapshot("hunter2", "data")),
        "foreign" => Response::new(200, snapshot("another", "data")),
        "short" => Response::new(200, &snapshot("hunter2", "data")[..12288]),
        "elsewhere" => Response::redirect("/").with("x-amz-bucket-region", "eu-west-1"),
        "far" => Response::new(301, "").with("x-amz-bucket-region", "eu-west-1"),
        _ => Response::new(404, "<Error><Code>NoSuchKey</Code><Token>sesame</Token></Error>"),
    }
}

fn configure(node: &Node, server: &Server, more: &str) {
    let is_plain = server.url.starts_with("http:");
    let address = server.address;
    let settings = format!("etcd-s3-endpoint: {address}\netcd-s3-insecure: {is_plain}\n");
    node.write(CONFIG, format!("node-name: s1\netcd-s3-bucket: ours\n{settings}{more}"));
}

fn only_request(server: &Server) -> Request {
    let mut requests = server.take_requests();
    assert_eq!(requests.len(), 1, "{requests:?}");
    requests.remove(0)
}

#[test]
fn a_name_is_looked_for_in_the_folder_and_then_in_the_bucket() {
    let (node, server) = (etcd_server(), Server::plain(bucket));
    configure(&node, &server, &format!("{KEYS}etcd-snapshot-dir: /srv/saved\n"));
    node.write("srv/saved/on-demand-s1-1600000000", snapshot("hunter2", "data"));
    assert_is_proved(&node, "on-demand-s1-1600000000");
    fails(&node, NAME, 3, "check-failed").says("/srv/saved").says("is on-demand-s1-1600000000");
    assert!(server.take_requests().is_empty());

    configure(&node, &server, &format!("{KEYS}etcd-s3: true\netcd-s3-folder: /a b+c//prod/\n"));
    for source in [NAME.into(), format!("s3://{NAME}")] {
        assert_is_proved(&node, &source);
        assert_eq!(only_request(&server).path, format!("/ours/a%20b%2Bc/prod/{NAME}"));
    }
    assert_is_proved(&node, &format!("s3://other/old/{NAME}"));
    assert_eq!(only_request(&server).path, format!("/other/old/{NAME}"));
}

#[test]
fn an_object_that_cannot_be_restored_is_refused_untouched() {
    let (node, server) = (etcd_server(), Server::plain(bucket));
    configure(&node, &server, KEYS);
    fails(&node, "s3://foreign", 3, "token-rejected").says("s3://ours/foreign");
    fails(&node, "s3://short", 5, "archive-damaged");
    fails(&node, "s3://missing", 4, "download-failed").says("NoSuchKey").says("etcd-s3-folder");
    fails(&node, "s3://far", 4, "download-failed").says("is in eu-west-1");
    server.take_requests();
    fails(&node, "s3://elsewhere", 4, "download-failed");
    only_request(&server);
    for source in ["s3://", "s3://ours/", "s3://ours/../theirs/a", "s3://a@b/c"] {
        fails(&node, source, 2, "usage");
    }
}

#[test]
fn the_credentials_are_those_of_the_config_or_of_the_service() {
    let (mut node, server) = (etcd_server(), Server::plain(bucket));
    let source = format!("s3://{NAME}");
    node.variables =
        vec![("AWS_ACCESS_KEY_ID", "own".into()), ("AWS_SECRET_ACCESS_KEY", "a".into())];
    configure(&node, &server, "");
    fails(&node, &source, 3, "config-invalid").says("etcd-s3-access-key");
    node.write(CONFIG, "etcd-s3: true\netcd-s3-config-secret: s3\n");
    fails(&node, &source, 3, "config-invalid").says("Secret");
    assert!(server.take_requests().is_empty());

    let variables =
        "AWS_ACCESS_KEY_ID=bob\nAWS_SECRET_ACCESS_KEY=sesame\nAWS_SESSION_TOKEN=today\n";
    node.write("etc/default/rke2-server", variables);
    for (keys, user) in [("", "bob"), (KEYS, "ann")] {
        configure(&node, &server, &format!("{keys}etcd-s3-region: mars\n"));
        assert_is_proved(&node, &source);
        let request = only_request(&server);
        let signed = request.header("authorization").unwrap();
        for part in [&format!("Credential={user}/"), "/mars/s3/", ";x-amz-security-token,"] {
            assert!(signed.contains(part), "{signed}");
        }
        assert_eq!(request.header("x-amz-security-token"), Some("today"));
    }
}

#[test]
fn the_endpoint_is_trusted_as_the_config_says() {
    let ca = Identity::ca("ca", &[]);
    let server = Server::start(0, ca.issue("s3", &["127.0.0.1"]).tls(None), bucket);
    let (node, source) = (etcd_server(), format!("s3://{NAME}"));
    node.write("etc/s3.pem", &ca.pem);
    node.write("etc/other.pem", Identity::ca("other", &[]).pem);
    for setting in ["", "etcd-s3-endpoint-ca: /etc/other.pem\n"] {
        configure(&node, &server, &format!("{KEYS}{setting}"));
        fails(&node, &source, 4, "download-failed").says("etcd-s3-endpoint-ca");
    }
    assert!(server.take_requests().is_empty());
    for setting in [
        "etcd-s3-endpoint-ca: /etc/other.pem /etc/s3.pem".into(),
        format!("etcd-s3-endpoint-ca: {}", BASE64_STANDARD.encode(&ca.pem)),
        "etcd-s3-skip-ssl-verify: true".into(),
    ] {
        configure(&node, &server, &format!("{KEYS}{setting}\n"));
        assert_is_proved(&node, &source);
    }
}

#[test]
fn the_proxy_is_the_one_for_s3_or_else_that_of_the_service() {
    let (node, source) = (etcd_server(), format!("s3://{NAME}"));
    let [of_the_service, for_s3] = [(); 2].map(|()| Server::plain(bucket));
    node.write("etc/default/rke2-server", format!("HTTP_PROXY={}\n", of_the_service.url));
    let settings =
        format!("{KEYS}etcd-s3-bucket: ours\netcd-s3-endpoint: s3.test\netcd-s3-insecure: true\n");
    node.write(CONFIG, &settings);
    assert_is_proved(&node, &source);
    assert_eq!(only_request(&of_the_service).path, format!("http://s3.test/ours/{NAME}"));

    let more = format!("etcd-s3-proxy: {}\netcd-s3-bucket-lookup-type: DNS\n", for_s3.url);
    node.write(CONFIG, settings + &more);
    assert_is_proved(&node, &source);
    assert_eq!(only_request(&for_s3).path, format!("http://ours.s3.test/{NAME}"));
}
