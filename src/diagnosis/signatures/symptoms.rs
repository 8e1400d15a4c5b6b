//! Last words that only follow from a fault in another component.

use super::Outlook::*;
use super::Signature;
use crate::checks::CheckId;

pub const SIGNATURES: &[Signature] = &[
    Signature {
        id: CheckId::LogDependency,
        outlook: Symptom,
        patterns: &["leaderelection lost", "leader election lost"],
        cause: "it lost its lease, because the API server or etcd did not answer in time",
        fix: || {
            "Look at etcd's log. A slow disk, an overloaded machine and a lost quorum are the \
             usual causes."
                .into()
        },
        upstream: "kubernetes/cmd/kube-controller-manager/app/controllermanager.go",
        sample: r#"level=fatal msg="leaderelection lost for rke2""#,
    },
    Signature {
        id: CheckId::LogDependency,
        outlook: Symptom,
        patterns: &["containerd exited"],
        cause: "it ended because containerd did",
        fix: || "Look at agent/containerd/containerd.log in the data dir.".into(),
        upstream: "k3s/pkg/agent/containerd/containerd.go",
        sample: r#"level=error msg="Shutdown request received: containerd exited: exit status 1""#,
    },
    Signature {
        id: CheckId::LogDependency,
        outlook: Symptom,
        patterns: &[
            "context deadline exceeded",
            "timed out waiting for the condition",
            ":6443: connect: connection refused",
            ":2379: connect: connection refused",
        ],
        cause: "it gave up waiting for another component",
        fix: || "The line names what it waited for. Look at that component's log.".into(),
        upstream: "go/src/context/context.go",
        sample: "F0102 15:04:05 1 instance.go:226] Error creating leases: context deadline exceeded",
    },
];
