//! Images that cannot be had.

use super::Outlook::*;
use super::Signature;
use crate::checks::CheckId;

pub const SIGNATURES: &[Signature] = &[
    Signature {
        id: CheckId::LogRegistryScheme,
        outlook: Final,
        patterns: &["runtime image&http response to https client"],
        cause: "a registry speaks plain HTTP, and is asked over HTTPS",
        fix: || {
            "Give it an http:// endpoint in registries.yaml; insecure_skip_verify does not do \
             that."
                .into()
        },
        upstream: "rke2/pkg/bootstrap/bootstrap.go",
        sample: "failed to get runtime image r/i: http: server gave HTTP response to HTTPS client",
    },
    Signature {
        id: CheckId::LogRegistryScheme,
        outlook: MayHeal,
        patterns: &["/v2/&http response to https client", "pull&http response to https client"],
        cause: "a registry speaks plain HTTP, and is asked over HTTPS",
        fix: || {
            "Give it an http:// endpoint in registries.yaml; insecure_skip_verify does not do \
             that."
                .into()
        },
        upstream: "go/src/net/http/client.go",
        sample: "failed to pull image r/i: http: server gave HTTP response to HTTPS client",
    },
    Signature {
        id: CheckId::LogRegistryCa,
        outlook: MayHeal,
        patterns: &["image&unknown authority", "/v2/&unknown authority"],
        cause: "a registry's certificate is not trusted",
        fix: || "Name its CA as tls.ca_file in registries.yaml.".into(),
        upstream: "go/src/crypto/x509/verify.go",
        sample: "failed to pull image r/i: x509: certificate signed by unknown authority",
    },
    Signature {
        id: CheckId::LogRegistryLogin,
        outlook: MayHeal,
        patterns: &["image&unauthorized", "/v2/&unauthorized", "no basic auth credentials"],
        cause: "a registry refuses the credentials, or gets none",
        fix: || {
            "Check auth under configs in registries.yaml; the key is the endpoint's HOST[:PORT]."
                .into()
        },
        upstream: "containerd/core/remotes/docker/resolver.go",
        sample: "failed to pull and unpack image r/i: 401 Unauthorized",
    },
    Signature {
        id: CheckId::LogRuntimeImage,
        outlook: MayHeal,
        patterns: &["failed to get runtime image"],
        cause: "RKE2 can get its runtime image neither from a registry nor from an archive",
        fix: || "Give the node a way to a registry, or this release's image archive.".into(),
        upstream: "rke2/pkg/bootstrap/bootstrap.go",
        sample: "failed to get runtime image r/i: i/o timeout",
    },
    Signature {
        id: CheckId::LogPodImage,
        outlook: MayHeal,
        patterns: &["failed to get sandbox image"],
        cause: "containerd cannot get the sandbox image, which every pod needs",
        fix: || {
            "Make sure that the registry has this image, or give the node this release's image \
             archive and restart RKE2. The kubelet deletes images when the disk is nearly full."
                .into()
        },
        upstream: "containerd/internal/cri/server/podsandbox/sandbox_run.go",
        sample: r#"failed to get sandbox image "r/pause:3.6": not found"#,
    },
    Signature {
        id: CheckId::LogPodImage,
        outlook: MayHeal,
        patterns: &["errimagepull& pod=", "imagepullbackoff& pod="],
        cause: "the kubelet cannot pull the image of a static pod",
        fix: || {
            "Make sure that the registry has this image, or give the node this release's image \
             archive."
                .into()
        },
        upstream: "kubernetes/pkg/kubelet/images/types.go",
        sample: r#""Error syncing pod, skipping" err="ErrImagePull: gone" pod="kube-system/etcd-a""#,
    },
];
