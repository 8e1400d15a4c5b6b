//! What Rancher's agent says.

use super::Outlook::*;
use super::Signature;
use crate::checks::CheckId;

pub const SIGNATURES: &[Signature] = &[
    Signature {
        id: CheckId::LogAgentNoCa,
        outlook: Final,
        patterns: &["ca data in provided kubeconfig was empty"],
        cause: "the agent is strict, and Rancher has given it no CA",
        fix: || {
            "Set Rancher's cacerts, then run `rke2-install rancher configure` with --token and \
             --ca-checksum."
                .into()
        },
        upstream: "system-agent/pkg/k8splan/watcher.go",
        sample: "CA Data in provided kubeconfig was empty while strict verify was enabled",
    },
    Signature {
        id: CheckId::LogAgentCa,
        outlook: Final,
        patterns: &["with nullified ca data", "connecting to kubernetes cluster&unknown authority"],
        cause: "the agent's CA did not sign Rancher's certificate",
        fix: || {
            "Run `rke2-install rancher configure` with --token and the current --ca-checksum."
                .into()
        },
        upstream: "system-agent/pkg/k8splan/watcher.go",
        sample: "error while connecting to Kubernetes cluster with nullified CA data",
    },
    Signature {
        id: CheckId::LogAgentFileMode,
        outlook: Final,
        patterns: &["was not expected 0600", "was not owned by uid="],
        cause: "the agent refuses a file's mode or owner",
        fix: || "Run `rke2-install rancher configure`, which fixes them.".into(),
        upstream: "system-agent/pkg/config/config_unix.go",
        sample: "file had permission 0644 which was not expected 0600",
    },
    Signature {
        id: CheckId::LogAgentConnectionFile,
        outlook: Final,
        patterns: &["unable to parse connection info file"],
        cause: "the agent's connection file is missing or damaged",
        fix: || {
            "Run `rke2-install rancher configure` with --server, --token and --ca-checksum.".into()
        },
        upstream: "system-agent/main.go",
        sample: "unable to parse connection info file",
    },
    Signature {
        id: CheckId::LogAgentInterlock,
        outlook: Remark,
        patterns: &["restart is pending for system-agent"],
        cause: "the agent has held back a plan for a restart",
        fix: || {
            "If no upgrade is under way, delete interlock/restart-pending, or wait 5 minutes."
                .into()
        },
        upstream: "system-agent/pkg/applyinator/applyinator.go",
        sample: "restart is pending for system-agent, waiting 5m0s",
    },
    Signature {
        id: CheckId::LogAgentUnreachable,
        outlook: MayHeal,
        patterns: &["error while connecting to kubernetes cluster"],
        cause: "the agent cannot reach Rancher",
        fix: || "Check the network and the agent's proxy.".into(),
        upstream: "system-agent/pkg/k8splan/watcher.go",
        sample: "error while connecting to Kubernetes cluster: connection refused",
    },
];
