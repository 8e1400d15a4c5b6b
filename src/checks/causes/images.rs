//! Why an image cannot be pulled. One workload's wrong image is no fault of the node.

use super::Kind::*;
use super::Rule;
use crate::checks::CheckId;
use crate::error::Fix;

pub const RULES: &[Rule] = &[
    Rule {
        id: CheckId::LogRegistryScheme,
        kind: OfAFailure,
        patterns: &["pull&http response to https client", "/v2/&http response to https client"],
        cause: "a registry speaks plain HTTP, and is asked over HTTPS",
        fix: give_it_an_http_endpoint,
        sample: r#"failed to pull image: Head "https://r.example:5000/v2/a/manifests/1": http: server gave HTTP response to HTTPS client"#,
    },
    Rule {
        id: CheckId::LogRegistryCa,
        kind: OfAFailure,
        patterns: &["pull&unknown authority", "/v2/&unknown authority"],
        cause: "a registry's certificate is not trusted",
        fix: |_| {
            "Name its CA as tls.ca_file in registries.yaml on each node, and restart RKE2 there."
                .into()
        },
        sample: "failed to pull image r/i: x509: certificate signed by unknown authority",
    },
    Rule {
        id: CheckId::LogRegistryLogin,
        kind: OfAFailure,
        patterns: &["pull&toomanyrequests", "pull&429 too many requests"],
        cause: "the registry limits how often this address may pull",
        fix: |_| {
            "Give a login for that registry, or a mirror, in registries.yaml on each node, and \
             restart RKE2 there."
                .into()
        },
        sample: "failed to pull image r/i: 429 Too Many Requests",
    },
    Rule {
        id: CheckId::LogRegistryLogin,
        kind: OfAFailure,
        patterns: &[
            "pull&unauthorized",
            "no basic auth credentials",
            "pull access denied",
            "pull&403 forbidden",
            "pull&insufficient_scope",
        ],
        cause: "a registry refuses the credentials or gets none, or it has no such repository",
        fix: |_| {
            "Check the image's name, and the pod's imagePullSecrets or auth under configs in \
             registries.yaml; the key there is the endpoint's HOST[:PORT]."
                .into()
        },
        sample: "failed to pull and unpack image r/i: 401 Unauthorized",
    },
    Rule {
        id: CheckId::LogPodImage,
        kind: Lasting,
        patterns: &["failed to get sandbox image"],
        cause: "containerd cannot get the sandbox image, which every pod needs",
        fix: |_| {
            "Make sure that the registry has this image, or give the node this release's image \
             archive and restart RKE2. The kubelet deletes images when the disk is nearly full."
                .into()
        },
        sample: r#"failed to get sandbox image "r/pause:3.6": not found"#,
    },
    Rule {
        id: CheckId::LogPodImage,
        kind: OfAFailure,
        patterns: &["no match for platform in manifest"],
        cause: "the image is not built for this node's processor or system",
        fix: |_| {
            "Use an image for this platform, or keep the pod off this node with a nodeSelector."
                .into()
        },
        sample: "failed to pull image r/i: no match for platform in manifest: not found",
    },
    Rule {
        id: CheckId::LogPodImage,
        kind: OfAFailure,
        patterns: &[
            "failed to resolve reference&not found",
            "failed to resolve image&not found",
            "manifest unknown",
            "errimageneverpull",
        ],
        cause: "the registry does not have the image",
        fix: |_| {
            "Correct the image's name and tag, or push it. After an upgrade, a private registry \
             or an air-gapped node needs the new release's images, with those of its CNI."
                .into()
        },
        sample: r#"failed to resolve reference "r/i:1": r/i:1: not found"#,
    },
    Rule {
        id: CheckId::LogPodImage,
        kind: OfAFailure,
        patterns: &[
            "pull&/v2/&i/o timeout",
            "pull&/v2/&connection refused",
            "pull&/v2/&no route to host",
            "pull&/v2/&network is unreachable",
            "pull&/v2/&no such host",
            "pull&/v2/&server misbehaving",
        ],
        cause: "the node cannot reach the image's registry",
        fix: |_| {
            "Check the node's DNS, firewall and proxy. An air-gapped node needs the image in an \
             archive in agent/images, or a mirror in registries.yaml."
                .into()
        },
        sample: r#"failed to pull image r/i: Head "https://r/v2/i/manifests/1": dial tcp 192.0.2.1:443: i/o timeout"#,
    },
    Rule {
        id: CheckId::LogName,
        kind: OfAFailure,
        patterns: &["invalid reference format", "invalidimagename"],
        cause: "the image's name is not valid",
        fix: |_| {
            "Correct it. A registry in a name has no scheme, and a repository is in lower case."
                .into()
        },
        sample: r#"couldn't parse image name "https://r/i": invalid reference format"#,
    },
];

fn give_it_an_http_endpoint(line: &str) -> Fix {
    let in_the_line = line.split_once("https://").and_then(|(_, url)| url.split_once("/v2/"));
    let is_a_host = |host: &&str| host.chars().all(|c| c.is_alphanumeric() || ".:-[]".contains(c));
    let host = in_the_line.map(|(host, _)| host).filter(is_a_host).unwrap_or("HOST:PORT");
    format!(
        "Add `mirrors: {{\"{host}\": {{endpoint: [\"http://{host}\"]}}}}` to registries.yaml on \
         each node, and restart RKE2 there."
    )
    .into()
}
