//! What known lines in the logs of RKE2, its components and Rancher's agent mean.

pub struct Signature {
    pub id: &'static str,
    /// A line matches if it holds every `&`-joined part of one of these, in any letter case.
    patterns: &'static [&'static str],
    pub cause: &'static str,
    pub fix: &'static str,
    pub outlook: Outlook,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outlook {
    /// Nothing changes until someone acts.
    Final,
    MayHeal,
    /// It does no harm by itself.
    Remark,
}

/// Everything before such a line is over.
pub fn is_success(line: &str) -> bool {
    ["rke2 is up and running", "rke2 agent is up and running"]
        .iter()
        .any(|text| line.contains(text))
}

/// The first line of each start of the kubelet and of containerd.
pub fn is_banner(line: &str) -> bool {
    line.contains("\"Kubelet version\"") || line.contains("\"starting containerd\"")
}

pub fn of(line: &str) -> Option<&'static Signature> {
    let line = line.to_lowercase();
    SIGNATURES.iter().find(|signature| {
        signature.patterns.iter().any(|pattern| pattern.split('&').all(|part| line.contains(part)))
    })
}

const fn known(
    id: &'static str,
    patterns: &'static [&'static str],
    outlook: Outlook,
    cause: &'static str,
    fix: &'static str,
) -> Signature {
    Signature { id, patterns, cause, fix, outlook }
}

use Outlook::{Final, MayHeal, Remark};

/// A line often wraps a cause in a more general complaint, so the causes come first.
#[rustfmt::skip]
const SIGNATURES: &[Signature] = &[
    known("log.registry-scheme", &["runtime image&http response to https client"], Final,
        "a registry speaks plain HTTP, and is asked over HTTPS",
        "Give it an http:// endpoint in registries.yaml; insecure_skip_verify does not do that."),
    known("log.registry-scheme", &["/v2/&http response to https client", "pull&http response to https client"], MayHeal,
        "a registry speaks plain HTTP, and is asked over HTTPS",
        "Give it an http:// endpoint in registries.yaml; insecure_skip_verify does not do that."),
    known("log.registry-ca", &["image&unknown authority", "/v2/&unknown authority"], MayHeal,
        "a registry's certificate is not trusted",
        "Name its CA as tls.ca_file in registries.yaml."),
    known("log.registry-login", &["image&unauthorized", "/v2/&unauthorized", "no basic auth credentials"], MayHeal,
        "a registry refuses the credentials, or gets none",
        "Check auth under configs in registries.yaml; the key is the endpoint's HOST[:PORT]."),
    known("log.runtime-image", &["failed to get runtime image"], MayHeal,
        "RKE2 can get its runtime image neither from a registry nor from an archive",
        "Give the node a way to a registry, or this release's image archive."),
    known("log.token-hash", &["token ca hash does not match"], Final,
        "the token belongs to another cluster",
        "Copy it anew from one of this cluster's servers."),
    known("log.token-format", &["invalid token ca hash length", "invalid token format"], Final,
        "the token is damaged",
        "Copy all of it anew, and put it in quotes."),
    known("log.server-scheme", &["only https:// urls are supported"], Final,
        "the server's address is not an https:// URL",
        "Set it with --server https://HOST:9345."),
    known("log.config-missing", &["--token is required", "--server is required"], Final,
        "RKE2 has no server or no token",
        "Check that config.yaml has both keys, spelt so, and is the file that the service reads."),
    known("log.node-password", &["node password rejected"], Final,
        "the cluster knows another node of this name, or this node has lost its password file",
        "Run `kubectl delete node NAME` on a server, or choose another --node-name."),
    known("log.token-changed", &["encrypted with different token"], Final,
        "the token has changed since this server's data was made",
        "Put the old token back; it is in server/token in the data dir."),
    known("log.settings-mismatch", &["critical configuration value mismatch"], Final,
        "this server's settings differ from the cluster's",
        "Make the CIDRs, cluster-dns, cluster-domain, agent-token, egress-selector-mode and the disable-* keys equal."),
    known("log.cis-sysctl", &["invalid kernel parameter value"], Final,
        "the kernel parameters of the CIS profile are not set",
        "Copy share/rke2/rke2-cis-sysctl.conf from the prefix into /etc/sysctl.d, and run `sysctl --system`."),
    known("log.etcd-account", &["unknown user etcd", "unknown group etcd", "missing required&etcd"], Final,
        "the profile needs the user and the group etcd",
        "Run `useradd -r -U -M -s /sbin/nologin etcd`."),
    known("log.profile", &["invalid value provided for --profile"], Final,
        "this release does not know that profile",
        "Use --profile cis or etcd."),
    known("log.default-route", &["no default routes found"], MayHeal,
        "the machine has no default route",
        "Add one, even through a dummy interface."),
    known("log.other-role", &["rke2-server is running!", "rke2-agent is running!"], Final,
        "the other type's service is running",
        "Stop and disable it."),
    known("log.cni", &["unsupported cni"], Final,
        "Windows cannot use this cluster's CNI",
        "Windows nodes need a cluster that was made with cni: calico or flannel."),
    known("log.path", &["executable file not found in %path%"], MayHeal,
        "the service does not have RKE2's directories on its PATH",
        "Run `rke2-install --restart`, which adds them."),
    known("log.agent-no-ca", &["ca data in provided kubeconfig was empty"], Final,
        "the agent is strict, and Rancher has given it no CA",
        "Set Rancher's cacerts, then run `rke2-install rancher configure` with --token and --ca-checksum."),
    known("log.agent-ca", &["with nullified ca data", "connecting to kubernetes cluster&unknown authority"], Final,
        "the agent's CA did not sign Rancher's certificate",
        "Run `rke2-install rancher configure` with --token and the current --ca-checksum."),
    known("log.agent-file-mode", &["was not expected 0600", "was not owned by uid="], Final,
        "the agent refuses a file's mode or owner",
        "Run `rke2-install rancher configure`, which mends them."),
    known("log.agent-connection-file", &["unable to parse connection info file"], Final,
        "the agent's connection file is missing or damaged",
        "Run `rke2-install rancher configure` with --server, --token and --ca-checksum."),
    known("log.agent-interlock", &["restart is pending for system-agent"], Remark,
        "the agent has held back a plan for a restart",
        "If no upgrade is under way, delete interlock/restart-pending, or wait 5 minutes."),
    known("log.agent-unreachable", &["error while connecting to kubernetes cluster"], MayHeal,
        "the agent cannot reach Rancher",
        "Check the network and the agent's proxy."),
    known("log.server-certificate", &["ca cert validation failed"], MayHeal,
        "the server's certificate does not fit its CA",
        "Check the clock, tls-san, and that any balancer passes TCP through."),
    known("log.server-unreachable", &["failed to get ca certs"], MayHeal,
        "the server cannot be reached on its joining port",
        "Check the address, port 9345, any proxy, and that the server is up."),
    known("log.token-rejected", &["not authorized", "401 unauthorized"], MayHeal,
        "the server rejects the token",
        "Use the current one, and port 9345; bootstrap tokens expire."),
    known("log.unknown-key", &["unknown flag&skipping"], Remark,
        "RKE2 ignores a key of its config",
        "Check its spelling, and that it is for this type of node."),
    known("log.waiting", &["waiting to retrieve agent configuration", "failed to validate connection to cluster"], Remark,
        "RKE2 is waiting for its server",
        "That is usual for a while; the cause is at the end of the line."),
    known("log.fatal", &["level=fatal", "\"command failed\""], MayHeal,
        "it ended with an error",
        "Mend what that line says."),
];
