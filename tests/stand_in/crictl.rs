//! `crictl pull`. It sends the CRI's own request to containerd, and has curl speak HTTP/2 for that.

use crate::node::flag;
use std::io::Write;
use std::process::{Command, Stdio};

/// A protobuf message whose only field is number 1.
fn message(field: &[u8]) -> Vec<u8> {
    assert!(field.len() < 128, "the length must fit one byte");
    [&[0x0A, field.len() as u8], field].concat()
}

pub fn run(arguments: &[String]) {
    let [.., verb, dashes, image] = arguments else { panic!("unknown arguments {arguments:?}") };
    assert_eq!([verb, dashes], ["pull", "--"]);
    if !crate::node::has_real_parts() {
        return crate::ctr::note_a_pull(image);
    }
    let request = message(&message(image.as_bytes()));
    let frame = [&[0], &(request.len() as u32).to_be_bytes()[..], &request].concat();

    let socket = flag("image-endpoint").unwrap().replace("unix://", "");
    let mut curl = Command::new("curl");
    curl.args(["-sS", "--http2-prior-knowledge", "--unix-socket", &socket, "--data-binary", "@-"]);
    curl.args(["-H", "Content-Type: application/grpc", "-D", "-", "-o", "/dev/null"]);
    curl.arg("http://localhost/runtime.v1.ImageService/PullImage");
    let mut curl = curl.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    curl.stdin.take().unwrap().write_all(&frame).unwrap();
    let headers = String::from_utf8(curl.wait_with_output().unwrap().stdout).unwrap();
    let header = |name: &str| headers.lines().find_map(|line| line.strip_prefix(name));
    if header("grpc-status: ") != Some("0") {
        let cause = header("grpc-message: ").unwrap_or("no answer");
        eprintln!("level=fatal msg={:?}", format!("pulling image: {cause}"));
        std::process::exit(1);
    }
}
