//! What RKE2 says about its config, its host and its server. A line often wraps a cause in a more
//! general complaint, so the causes come first.

use super::Outlook::*;
use super::Signature;
use crate::checks::{CheckId, causes};
use crate::diagnosis::Stage;
use crate::error::{Fix, Remedy};

pub const SIGNATURES: &[Signature] = &[
    Signature {
        id: CheckId::LogTokenHash,
        outlook: Final,
        patterns: &["token ca hash does not match"],
        cause: "the token belongs to another cluster",
        fix: || "Copy it anew from one of this cluster's servers.".into(),
        upstream: "k3s/pkg/clientaccess/token.go",
        sample: "token CA hash does not match the Cluster CA certificate hash",
    },
    Signature {
        id: CheckId::LogTokenFormat,
        outlook: Final,
        patterns: &["invalid token ca hash length", "invalid token format"],
        cause: "the token is damaged",
        fix: || "Copy all of it anew, and put it in quotes.".into(),
        upstream: "k3s/pkg/clientaccess/token.go",
        sample: "invalid token CA hash length",
    },
    Signature {
        id: CheckId::LogServerScheme,
        outlook: Final,
        patterns: &["only https:// urls are supported"],
        cause: "the server's address is not an https:// URL",
        fix: || {
            Remedy::server("a name that leads to the servers")
                .worded("Set it with --server https://HOST:9345.")
        },
        upstream: "k3s/pkg/clientaccess/token.go",
        sample: "only https:// URLs are supported, invalid scheme: http",
    },
    Signature {
        id: CheckId::LogConfigMissing,
        outlook: Final,
        patterns: &["--token is required", "--server is required"],
        cause: "RKE2 has no server or no token",
        fix: || {
            "Check that config.yaml has both keys, spelt so, and is the file that the service \
             reads."
                .into()
        },
        upstream: "k3s/pkg/cli/agent/agent.go",
        sample: r#"level=fatal msg="--token is required""#,
    },
    Signature {
        id: CheckId::LogNodePassword,
        outlook: Final,
        patterns: &["node password rejected"],
        cause: "the cluster knows another node of this name, or this node has lost its \
                password file",
        fix: || {
            Fix::from("Run `kubectl delete node NAME`, or").and(
                Remedy::set_key("node-name", "another name").worded("choose another --node-name."),
            )
        },
        upstream: "k3s/pkg/agent/config/config.go",
        sample: "Node password rejected, duplicate hostname",
    },
    Signature {
        id: CheckId::LogNodeName,
        outlook: Final,
        patterns: &["kubelet.crt: 400 bad request"],
        cause: "the server refuses the request for a certificate, as it does when a node's name \
                is not the one in its present certificate",
        fix: || {
            Remedy::set_key("node-name", "the earlier name")
                .worded("Go back to the earlier name with --node-name.")
                .and("To keep the new one, delete agent/client-kubelet.crt in the data dir, and")
                .and(Remedy::Restart.worded("run `rke2-install restart`."))
        },
        upstream: "k3s/pkg/agent/config/config.go",
        sample: "Waiting to retrieve agent configuration; server is not ready: \
                 /v1-rke2/serving-kubelet.crt: 400 Bad Request",
    },
    Signature {
        id: CheckId::LogTokenChanged,
        outlook: Final,
        patterns: &["encrypted with different token"],
        cause: "the configured token is not the one that this server's data is encrypted with",
        fix: || {
            "If the cluster's token was rotated, use the new token. Otherwise put the old one \
             back; it is in server/token in the data dir."
                .into()
        },
        upstream: "k3s/pkg/cluster/storage.go",
        sample: "bootstrap data already found and encrypted with different token",
    },
    Signature {
        id: CheckId::LogNewerFiles,
        outlook: Final,
        patterns: &["newer than datastore"],
        cause: "files in the data dir have changed, and differ from the cluster's copies",
        fix: || {
            "Move the files that the line names out of the data dir. At its next start, RKE2 \
             writes them from the datastore."
                .into()
        },
        upstream: "k3s/pkg/cluster/bootstrap.go",
        sample: "/d/server/cred/passwd newer than datastore and could cause a cluster outage",
    },
    Signature {
        id: CheckId::LogSettingsMismatch,
        outlook: Final,
        patterns: &["critical configuration value mismatch"],
        cause: "this server's settings differ from the cluster's",
        fix: || {
            "Make the CIDRs, cluster-dns, cluster-domain, agent-token, egress-selector-mode and \
             the disable-* keys equal."
                .into()
        },
        upstream: "k3s/pkg/cluster/bootstrap.go",
        sample: "critical configuration value mismatch between servers",
    },
    Signature {
        id: CheckId::LogCisSysctl,
        outlook: Final,
        patterns: &["invalid kernel parameter value"],
        cause: "the kernel parameters of the CIS profile are not set",
        fix: || {
            "Copy share/rke2/rke2-cis-sysctl.conf from the prefix into /etc/sysctl.d, and run \
             `sysctl --system`."
                .into()
        },
        upstream: "rke2/pkg/cli/cmds/profile_linux.go",
        sample: "invalid kernel parameter value kernel.panic=0 - expected 10",
    },
    Signature {
        id: CheckId::LogEtcdAccount,
        outlook: Final,
        patterns: &["unknown user etcd", "unknown group etcd", "missing required&etcd"],
        cause: "the profile needs the user and the group etcd",
        fix: || "Run `useradd -r -U -M -s /sbin/nologin etcd`.".into(),
        upstream: "rke2/pkg/cli/cmds/profile_linux.go",
        sample: "missing required: user: unknown user etcd",
    },
    Signature {
        id: CheckId::LogProfile,
        outlook: Final,
        patterns: &["invalid value provided for --profile"],
        cause: "this release does not know that profile",
        fix: || Remedy::set_key("profile", "cis or etcd").worded("Use --profile cis or etcd."),
        upstream: "rke2/pkg/cli/cmds/profile_linux.go",
        sample: "invalid value provided for --profile flag",
    },
    Signature {
        id: CheckId::LogDefaultRoute,
        outlook: Until(Stage::Kubelet),
        patterns: &["no default routes found"],
        cause: "the machine has no default route",
        fix: || "Add one, even through a dummy interface.".into(),
        upstream: "kubernetes/staging/src/k8s.io/apimachinery/pkg/util/net/interface.go",
        sample: r#"no default routes found in "/proc/net/route""#,
    },
    Signature {
        id: CheckId::LogOtherRole,
        outlook: Final,
        patterns: &["rke2-server is running!", "rke2-agent is running!"],
        cause: "the other type's service is running",
        fix: || "Stop and disable it.".into(),
        upstream: "rke2/bundle/lib/systemd/system/rke2-server.service",
        sample: "Error: rke2-agent is running!",
    },
    Signature {
        id: CheckId::LogCni,
        outlook: Final,
        patterns: &["unsupported cni canal", "unsupported cni cilium"],
        cause: "Windows cannot use this cluster's CNI",
        fix: || "Windows nodes need a cluster that was made with cni: calico or flannel.".into(),
        upstream: "rke2/pkg/executor/pebinary/pebinary.go",
        sample: "unsupported CNI canal",
    },
    Signature {
        id: CheckId::LogNetwork,
        outlook: MayHeal,
        patterns: &[
            "calico startup failed",
            "error creating the external network",
            "flanneld exited",
        ],
        cause: "the CNI cannot set up this node's network",
        fix: || {
            "See calico-node.log or flanneld.log in agent\\logs in the data dir. Check that \
             node-ip is the address of an adapter."
                .into()
        },
        upstream: "rke2/pkg/windows/flannel.go",
        sample: "Flanneld exited: exit status 1",
    },
    Signature {
        id: CheckId::LogNetwork,
        outlook: MayHeal,
        patterns: &["kube-proxy exited"],
        cause: "kube-proxy ends",
        fix: || "See agent\\logs\\kube-proxy.log in the data dir, and check kube-proxy-arg.".into(),
        upstream: "rke2/pkg/executor/pebinary/pebinary.go",
        sample: "kube-proxy exited: exit status 1",
    },
    Signature {
        id: CheckId::LogPath,
        outlook: MayHeal,
        patterns: &["executable file not found in %path%"],
        cause: "the service does not have RKE2's directories on its PATH",
        fix: || Remedy::Install.worded("Run `rke2-install --restart`,").and("which adds them."),
        upstream: "go/src/os/exec/lp_windows.go",
        sample: r#"exec: "containerd": executable file not found in %PATH%"#,
    },
    Signature {
        id: CheckId::LogUnit,
        outlook: MayHeal,
        patterns: &["failed at step ", "failed to load environment files"],
        cause: "systemd cannot run the service's command",
        fix: || {
            Fix::from("Correct the file that the line names.")
                .and(Remedy::Install.worded("`rke2-install install` replaces a damaged RKE2."))
        },
        upstream: "systemd/src/core/exec-invoke.c",
        sample: "rke2-server.service: Failed at step EXEC spawning /a/rke2: Exec format error",
    },
    Signature {
        id: CheckId::LogUnitCommand,
        outlook: Until(Stage::Config),
        patterns: &[".service: control process exited"],
        cause: "a command that systemd runs before or after the service's start has failed",
        fix: || {
            "`systemctl status` of the service shows which. Make it succeed, or take it out of the \
             unit."
                .into()
        },
        upstream: "systemd/src/core/service.c",
        sample: "rke2-server.service: Control process exited, code=exited, status=1/FAILURE",
    },
    Signature {
        id: CheckId::LogMemory,
        outlook: MayHeal,
        patterns: &["killed by the oom killer"],
        cause: "the kernel has killed a process of the service for lack of memory",
        fix: || "Give the machine more memory, or raise the unit's MemoryMax.".into(),
        upstream: "systemd/src/core/unit.c",
        sample: "rke2-server.service: A process of this unit has been killed by the OOM killer.",
    },
    Signature {
        id: CheckId::LogServerCertificate,
        outlook: Until(Stage::Joining),
        patterns: &[
            "ca cert validation failed&127.0.0.1:9345&unknown authority",
            "ca cert validation failed&[::1]:9345&unknown authority",
        ],
        cause: "this server's certificate in server/tls/dynamic-cert.json is from another CA than \
                its present one",
        fix: causes::renew_the_serving_certificate,
        upstream: "k3s/pkg/clientaccess/token.go",
        sample: r#"CA cert validation failed: Get "https://127.0.0.1:9345/cacerts": x509: certificate signed by unknown authority"#,
    },
    Signature {
        id: CheckId::LogServerCertificate,
        outlook: Probed(Stage::Joining, CheckId::ServerCa),
        patterns: &["ca cert validation failed", "ca cert validation failed&unknown authority"],
        cause: "the server's certificate does not fit its CA",
        fix: || "Check the clock, tls-san, and that any load balancer passes TCP through.".into(),
        upstream: "k3s/pkg/clientaccess/token.go",
        sample: "Failed to validate connection to cluster: CA cert validation failed",
    },
    Signature {
        id: CheckId::LogServerUnreachable,
        outlook: Probed(Stage::Joining, CheckId::ServerReachable),
        patterns: &["failed to get ca certs"],
        cause: "the server cannot be reached on its joining port",
        fix: || "Check the address, port 9345, any proxy, and that the server is up.".into(),
        upstream: "k3s/pkg/clientaccess/token.go",
        sample: "failed to get CA certs: connection reset by peer",
    },
    Signature {
        id: CheckId::LogTokenRejected,
        outlook: Until(Stage::Joining),
        patterns: &["not authorized", "401 unauthorized"],
        cause: "the server rejects the token",
        fix: || {
            "Use the current one, and port 9345; bootstrap tokens expire. A server also needs \
             the agent-token of the other servers, if they have one."
                .into()
        },
        upstream: "k3s/pkg/clientaccess/token.go",
        sample: "https://127.0.0.1:6444/v1-rke2/config: 401 Unauthorized",
    },
    Signature {
        id: CheckId::LogUnknownKey,
        outlook: Remark,
        patterns: &["unknown flag&skipping"],
        cause: "RKE2 ignores a key of its config",
        fix: || "Check its spelling, and that it is for this type of node.".into(),
        upstream: "k3s/pkg/configfilearg/parser.go",
        sample: "Unknown flag --nod-name found in config.yaml, skipping",
    },
    Signature {
        id: CheckId::LogWaiting,
        outlook: Remark,
        patterns: &[
            "waiting to retrieve agent configuration",
            "failed to validate connection to cluster",
        ],
        cause: "RKE2 is waiting for its server",
        fix: || "That is usual for a while; the cause is at the end of the line.".into(),
        upstream: "k3s/pkg/agent/config/config.go",
        sample: "Waiting to retrieve agent configuration; server is not ready: 503",
    },
];
