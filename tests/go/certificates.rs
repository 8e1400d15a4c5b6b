//! Certificates as OpenSSL makes and serves them, against Go's verdict on the same server.

use crate::support::http::closed_port;
use crate::support::run::{Finish, Run, eventually, isolated};
use std::fs;
use std::net::TcpStream;
use std::process::{Command, Stdio};

/// `root` makes ca.pem, `issue NAME ISSUER OPTION...` makes NAME.pem, and `leaf` makes the server's.
const FUNCTIONS: &str = r#"
    key="-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    names="subjectAltName=DNS:localhost"
    root() { openssl req -x509 $key -keyout ca.key -out ca.pem -subj /O=corp/CN=ca "$@"; }
    issue() { n=$1 by=$2; shift 2; openssl req -x509 $key -keyout $n.key -out $n.pem -subj /O=corp/CN=$n -CA $by.pem -CAkey $by.key "$@"; }
    leaf() { by=$1; shift; issue leaf $by -addext $names "$@"; }
    below() { root; issue middle ca "$@"; leaf middle; }
    in_directory() {
        printf '[req]\ndistinguished_name=d\n[d]\n[e]\nbasicConstraints=CA:TRUE\nnameConstraints=permitted;dirName:o\n[o]\nO=%s\n' $1 >config
        below -config config -extensions e
    }
"#;

/// Whether Go connects, and what the program says.
fn verdicts(script: &str, server_options: &str) -> (bool, Run) {
    let dir = tempfile::tempdir().unwrap();
    Command::new("sh")
        .args(["-ec", &format!("{FUNCTIONS}{script}")])
        .current_dir(&dir)
        .finish()
        .ok();
    let port = closed_port();
    let mut server = Command::new("openssl");
    server.args([
        "s_server",
        "-www",
        "-cert",
        "leaf.pem",
        "-key",
        "leaf.key",
        "-cipher",
        "ALL:@SECLEVEL=0",
    ]);
    server.args(["-accept", &format!("127.0.0.1:{port}")]).args(server_options.split_whitespace());
    if dir.path().join("middle.pem").exists() {
        server.args(["-cert_chain", "middle.pem"]);
    }
    let mut server =
        server.current_dir(&dir).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the server listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());

    fs::write(dir.path().join("input"), format!("\"localhost:{port}\"")).unwrap();
    let mut go = Command::new(std::env::var("RIG_JUDGE").unwrap());
    go.arg("server").current_dir(&dir).stdin(fs::File::open(dir.path().join("input")).unwrap());
    let go_connects = go.finish().ok().stdout.trim() != "null";
    let mut ours = isolated(Command::new(crate::program()));
    ours.args(
        "download --json --retries 0 --version v1.33.1+rke2r1 --download-ca ca.pem --output out"
            .split(' '),
    );
    let run =
        ours.arg(format!("--artifact-url=https://localhost:{port}")).current_dir(&dir).finish();
    server.kill().unwrap();
    server.wait().unwrap();
    (go_connects, run)
}

/// The server has only a status page, so that error shows a connection.
fn has_connected(run: &Run) -> bool {
    run.json()["error"]["code"] == "web-page"
}

#[test]
fn a_server_is_trusted_if_go_trusts_it() {
    let rsa = "key='-newkey rsa:2048 -nodes';";
    let policies = "-addext certificatePolicies=critical,1.2.3.4";
    for (script, is_trusted) in [
        ("root; leaf ca".to_owned(), true),
        (format!("{rsa} root; leaf ca"), true),
        (format!("{rsa} root -sha1; leaf ca"), true),
        ("key='-newkey ec -pkeyopt ec_paramgen_curve:P-384 -nodes'; root; leaf ca".into(), true),
        (format!("root; leaf ca {policies}"), true),
        (format!("below {policies}"), true),
        ("in_directory corp".into(), true),
        ("below; cp middle.pem ca.pem".into(), true),
        ("root; leaf ca; cp leaf.pem ca.pem".into(), true),
        ("root -addext $names; cp ca.pem leaf.pem; cp ca.key leaf.key".into(), true),
        (
            "root; mv ca.pem old.pem; root; leaf ca; cat ca.pem >>old.pem; mv old.pem ca.pem"
                .into(),
            true,
        ),
        ("root; leaf ca -addext extendedKeyUsage=anyExtendedKeyUsage".into(), true),
        ("below -addext 'nameConstraints=critical,permitted;DNS:localhost'".into(), true),
        ("below -addext 'nameConstraints=critical,permitted;DNS:corp'".into(), false),
        ("below -addext 'nameConstraints=excluded;DNS:localhost'".into(), false),
        ("root -addext 'nameConstraints=permitted;DNS:corp'; leaf ca".into(), false),
        ("root -addext 'nameConstraints=permitted;IP:10.0.0.0/255.0.0.0'; leaf ca".into(), true),
        ("root -addext keyUsage=digitalSignature; leaf ca".into(), false),
        ("below -addext extendedKeyUsage=clientAuth".into(), false),
        ("below -addext keyUsage=digitalSignature".into(), false),
        ("below -addext basicConstraints=CA:FALSE".into(), false),
        (
            "root -addext basicConstraints=CA:TRUE,pathlen:0; issue middle ca; leaf middle".into(),
            false,
        ),
        ("root; issue leaf ca -subj /CN=localhost".into(), false),
        ("root; leaf ca; root".into(), false),
        ("root; leaf ca -sha1".into(), false),
        (format!("{rsa} root; leaf ca -sha1"), false),
        (format!("{rsa} root; leaf ca -md5"), false),
    ] {
        for version in ["-tls1_2", "-tls1_3"] {
            let (go_connects, run) = verdicts(&script, version);
            assert_eq!(
                (go_connects, has_connected(&run)),
                (is_trusted, is_trusted),
                "{script}\n{}",
                run.stderr
            );
            run.never_says("OtherError");
        }
    }
}

#[test]
fn what_only_go_accepts_is_refused_with_the_reason() {
    let small = "usual=$key; key='-newkey rsa:1024 -nodes'; root; key=$usual; leaf ca";
    for (script, options, reason) in [
        ("root; leaf ca", "-tls1_2 -cipher ECDHE-ECDSA-AES128-SHA", "only CBC ciphers"),
        (small, "", "fewer than 2048 bits"),
        ("in_directory another", "", "permitted subtree violation"),
    ] {
        let (go_connects, run) = verdicts(script, options);
        assert!(go_connects, "{script}");
        run.fails(4, "download-failed").says(reason);
    }
}
