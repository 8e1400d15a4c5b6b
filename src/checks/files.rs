//! Files that a node depends on and that nobody looks into: RKE2's program, and its certificates.

use super::{Check, CheckId, CheckInput, causes};
use crate::error::{Fix, Remedy};
use crate::host::NodePath;
use crate::host::Root;
use crate::net::CaBundle;
use crate::node::Layout;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::fs::File;
use std::io::Read;
use std::time::{Duration, SystemTime};

const DAY: u64 = 24 * 60 * 60;
const NOTICE: Duration = Duration::from_secs(30 * DAY);
/// Clocks that NTP keeps still differ a little.
const HARMLESS_SKEW: Duration = Duration::from_secs(60);

/// Earlier releases leave other certificates behind, which nothing uses or renews.
const RENEWED_AT_A_START: [&str; 14] = [
    "agent/client-kubelet.crt",
    "agent/serving-kubelet.crt",
    "agent/client-kube-proxy.crt",
    "agent/client-rke2-controller.crt",
    "server/tls/serving-kube-apiserver.crt",
    "server/tls/client-kube-apiserver.crt",
    "server/tls/client-admin.crt",
    "server/tls/client-supervisor.crt",
    "server/tls/client-controller.crt",
    "server/tls/client-scheduler.crt",
    "server/tls/client-auth-proxy.crt",
    "server/tls/etcd/client.crt",
    "server/tls/etcd/server-client.crt",
    "server/tls/etcd/peer-server-client.crt",
];
const CAS: [&str; 5] = [
    "agent/server-ca.crt",
    "agent/client-ca.crt",
    "server/tls/request-header-ca.crt",
    "server/tls/etcd/server-ca.crt",
    "server/tls/etcd/peer-ca.crt",
];
/// On a node of Rancher's these make a certificate of their own, and only if they find none.
const SELF_SIGNING: [&str; 2] = ["kube-scheduler", "kube-controller-manager"];

/// It reads the start of the file, because a program that is no program cannot be asked.
pub fn program(input: &CheckInput<'_>) -> Option<Check> {
    let path = input.layout.binary();
    let mut start = Vec::new();
    let file = input.root.locate(&path).ok().filter(|file| file.is_file())?;
    File::open(file).ok()?.take(20).read_to_end(&mut start).ok()?;
    let is_for_another_processor = |machine: u8| match std::env::consts::ARCH {
        "x86_64" => machine != 0x3E,
        "aarch64" => machine != 0xB7,
        _ => false,
    };
    let what = match start.as_slice() {
        [] => "empty",
        [0x1F, 0x8B, ..] => "a gzipped archive, and not the program inside it",
        [b'P', b'K', ..] => "a zip archive, and not a program",
        [b'<' | b'{', ..] | [b'N', b'o', b't', ..] => "a web server's answer, and not a program",
        [0x7F, b'E', b'L', b'F', .., machine, _]
            if input.root.is_live() && is_for_another_processor(*machine) =>
        {
            "a program for another processor"
        }
        _ => return None,
    };
    let fix = Remedy::Install
        .worded("Run `rke2-install install --version VERSION`,")
        .and("which replaces it.");
    Some(Check::fail(CheckId::NodeBinary, format!("{path} is {what}"), fix))
}

pub fn certificates(input: &CheckInput<'_>) -> Vec<Check> {
    let data_dir = &input.layout.data_dir;
    let paths = |names: &[&str]| names.iter().map(|name| data_dir.join(name)).collect::<Vec<_>>();
    let mut checks = Vec::new();
    let fix = "A restart does not renew a CA. Rotate it with `rke2 certificate rotate-ca`.";
    checks.extend(first_to_expire(input, &paths(&CAS), fix));
    checks.extend(serving_certificate(input));
    let fix = Remedy::Restart
        .worded("Run `rke2-install restart`.")
        .and("RKE2 renews these certificates when it starts.");
    checks.extend(first_to_expire(input, &paths(&RENEWED_AT_A_START), fix));
    for name in SELF_SIGNING {
        let dir = input.config.argument(&format!("{name}-arg"), "cert-dir");
        let Some(dir) = dir.and_then(|dir| dir.parse::<NodePath>().ok()) else { continue };
        let fix = format!(
            "Delete {name}.crt and {name}.key in {dir}, and run `pkill -f '^{name} '`. It makes \
             new ones when the kubelet starts it again."
        );
        checks.extend(first_to_expire(input, &[dir.join(format!("{name}.crt"))], &fix));
    }
    checks
}

/// The file is a copy of the Secret rke2-serving. A server that runs renews it in time.
fn serving_certificate(input: &CheckInput<'_>) -> Option<Check> {
    let path = input.layout.data_dir.join("server/tls/dynamic-cert.json");
    let secret: serde_json::Value = serde_json::from_str(&input.root.peek(&path)?).ok()?;
    let pem = BASE64_STANDARD.decode(secret.pointer("/data/tls.crt")?.as_str()?).ok()?;
    let (_, end) = CaBundle::parse(&pem)?.validity()?;
    let days = end.elapsed().ok()?.as_secs() / DAY;
    let message = format!("the certificate of port 9345 in {path} expired {days} days ago");
    Some(Check::suspect(CheckId::NodeCertificate, message, causes::renew_the_serving_certificate()))
}

/// When the first of the node's certificates expires.
pub fn first_expiry(root: &Root, layout: &Layout) -> Option<(SystemTime, NodePath)> {
    let expiry = |name: &&str| {
        let path = layout.data_dir.join(name);
        let (_, end) = CaBundle::parse(&root.read_small(&path).ok()??)?.validity()?;
        Some((end, path))
    };
    CAS.iter().chain(&RENEWED_AT_A_START).filter_map(expiry).min_by_key(|(end, _)| *end)
}

fn first_to_expire(
    input: &CheckInput<'_>,
    paths: &[NodePath],
    fix: impl Into<Fix>,
) -> Option<Check> {
    let validity = |path: &NodePath| {
        let (start, end) = CaBundle::parse(&input.root.read_small(path).ok()??)?.validity()?;
        Some((end, start, path.to_string()))
    };
    let all: Vec<_> = paths.iter().filter_map(validity).collect();
    let now = SystemTime::now();
    if let Some((_, _, path)) = all.iter().find(|(_, start, _)| *start > now + HARMLESS_SKEW) {
        let message = format!("{path} is not valid yet by this machine's clock");
        let fix = "Set the clock, best with NTP. If it was ahead when RKE2 made the certificate, \
                   RKE2 comes up only once that time is reached.";
        return Some(Check::suspect(CheckId::NodeCertificate, message, fix));
    }
    let (end, _, path) = all.into_iter().min()?;
    let days = |time: Duration| time.as_secs() / DAY;
    match end.duration_since(now) {
        Ok(left) if left > NOTICE => None,
        Ok(left) => {
            let message = format!("{path} expires in {} days", days(left));
            Some(Check::warn(CheckId::NodeCertificate, message, fix))
        }
        Err(past) => {
            let message = format!("{path} expired {} days ago", days(past.duration()));
            Some(Check::suspect(CheckId::NodeCertificate, message, fix))
        }
    }
}
