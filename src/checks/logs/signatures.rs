//! What known lines in the logs of RKE2, its components and Rancher's agent mean.

use crate::checks::CheckId;
use crate::checks::health::StaticPod;
use Outlook::{Final, MayHeal, Remark};

pub struct Signature {
    pub id: CheckId,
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
    if is_about_a_workload(line) {
        return None;
    }
    // What cannot heal is only ever said by RKE2 or by Rancher's agent, and neither uses klog.
    let may_be_final = !is_klog(line);
    let line = line.to_lowercase();
    let mut candidates =
        SIGNATURES.iter().filter(|signature| may_be_final || signature.outlook != Final);
    candidates.find(|signature| {
        signature.patterns.iter().any(|pattern| pattern.split('&').all(|part| line.contains(part)))
    })
}

/// The kubelet and containerd name the pod that a line is about. Only a static pod is the node's own.
fn is_about_a_workload(line: &str) -> bool {
    let after = |mark: &str| line.split_once(mark).map(|(_, rest)| rest);
    let pod = after(" pod=\"").or_else(|| after("PodSandboxMetadata{Name:"));
    let is_static = |pod: &str| {
        let name = pod.trim_start_matches("kube-system/");
        StaticPod::ALL.iter().any(|known| name.starts_with(&format!("{}-", known.name())))
    };
    pod.is_some_and(|pod| !is_static(pod))
}

/// Such a line starts like `E0102 15:04:05`.
fn is_klog(line: &str) -> bool {
    let date = line.strip_prefix(['I', 'W', 'E', 'F']).and_then(|rest| rest.get(..4));
    date.is_some_and(|date| date.bytes().all(|digit| digit.is_ascii_digit()))
}

const fn known(
    id: CheckId,
    patterns: &'static [&'static str],
    outlook: Outlook,
    cause: &'static str,
    fix: &'static str,
) -> Signature {
    Signature { id, patterns, cause, fix, outlook }
}

/// A line often wraps a cause in a more general complaint, so the causes come first.
#[rustfmt::skip]
const SIGNATURES: &[Signature] = &[
    known(CheckId::LogRegistryScheme, &["runtime image&http response to https client"], Final,
        "a registry speaks plain HTTP, and is asked over HTTPS",
        "Give it an http:// endpoint in registries.yaml; insecure_skip_verify does not do that."),
    known(CheckId::LogRegistryScheme, &["/v2/&http response to https client", "pull&http response to https client"], MayHeal,
        "a registry speaks plain HTTP, and is asked over HTTPS",
        "Give it an http:// endpoint in registries.yaml; insecure_skip_verify does not do that."),
    known(CheckId::LogRegistryCa, &["image&unknown authority", "/v2/&unknown authority"], MayHeal,
        "a registry's certificate is not trusted",
        "Name its CA as tls.ca_file in registries.yaml."),
    known(CheckId::LogRegistryLogin, &["image&unauthorized", "/v2/&unauthorized", "no basic auth credentials"], MayHeal,
        "a registry refuses the credentials, or gets none",
        "Check auth under configs in registries.yaml; the key is the endpoint's HOST[:PORT]."),
    known(CheckId::LogRuntimeImage, &["failed to get runtime image"], MayHeal,
        "RKE2 can get its runtime image neither from a registry nor from an archive",
        "Give the node a way to a registry, or this release's image archive."),
        known(CheckId::LogPodImage, &["errimagepull& pod=", "imagepullbackoff& pod="], MayHeal,
        "the kubelet cannot pull the image of a static pod",
        "Make sure that the registry has this image, or give the node this release's image archive."),
    known(CheckId::LogTokenHash, &["token ca hash does not match"], Final,
        "the token belongs to another cluster",
        "Copy it anew from one of this cluster's servers."),
    known(CheckId::LogTokenFormat, &["invalid token ca hash length", "invalid token format"], Final,
        "the token is damaged",
        "Copy all of it anew, and put it in quotes."),
    known(CheckId::LogServerScheme, &["only https:// urls are supported"], Final,
        "the server's address is not an https:// URL",
        "Set it with --server https://HOST:9345."),
    known(CheckId::LogConfigMissing, &["--token is required", "--server is required"], Final,
        "RKE2 has no server or no token",
        "Check that config.yaml has both keys, spelt so, and is the file that the service reads."),
    known(CheckId::LogNodePassword, &["node password rejected"], Final,
        "the cluster knows another node of this name, or this node has lost its password file",
        "Run `kubectl delete node NAME`, or choose another --node-name."),
    known(CheckId::LogTokenChanged, &["encrypted with different token"], Final,
        "the token has changed since this server's data was made",
        "Put the old token back; it is in server/token in the data dir."),
    known(CheckId::LogSettingsMismatch, &["critical configuration value mismatch"], Final,
        "this server's settings differ from the cluster's",
        "Make the CIDRs, cluster-dns, cluster-domain, agent-token, egress-selector-mode and the disable-* keys equal."),
    known(CheckId::LogCisSysctl, &["invalid kernel parameter value"], Final,
        "the kernel parameters of the CIS profile are not set",
        "Copy share/rke2/rke2-cis-sysctl.conf from the prefix into /etc/sysctl.d, and run `sysctl --system`."),
    known(CheckId::LogEtcdAccount, &["unknown user etcd", "unknown group etcd", "missing required&etcd"], Final,
        "the profile needs the user and the group etcd",
        "Run `useradd -r -U -M -s /sbin/nologin etcd`."),
    known(CheckId::LogProfile, &["invalid value provided for --profile"], Final,
        "this release does not know that profile",
        "Use --profile cis or etcd."),
    known(CheckId::LogDefaultRoute, &["no default routes found"], MayHeal,
        "the machine has no default route",
        "Add one, even through a dummy interface."),
    known(CheckId::LogOtherRole, &["rke2-server is running!", "rke2-agent is running!"], Final,
        "the other type's service is running",
        "Stop and disable it."),
    known(CheckId::LogCni, &["unsupported cni canal", "unsupported cni cilium"], Final,
        "Windows cannot use this cluster's CNI",
        "Windows nodes need a cluster that was made with cni: calico or flannel."),
    known(CheckId::LogNetwork, &["calico startup failed", "error creating the external network", "flanneld exited"], MayHeal,
        "the CNI cannot set up this node's network",
        "See calico-node.log or flanneld.log in agent\\logs in the data dir. Check that node-ip is the address of an adapter."),
    known(CheckId::LogNetwork, &["kube-proxy exited"], MayHeal,
        "kube-proxy ends",
        "See agent\\logs\\kube-proxy.log in the data dir, and check kube-proxy-arg."),
    known(CheckId::LogPath, &["executable file not found in %path%"], MayHeal,
        "the service does not have RKE2's directories on its PATH",
        "Run `rke2-install --restart`, which adds them."),
    known(CheckId::LogAgentNoCa, &["ca data in provided kubeconfig was empty"], Final,
        "the agent is strict, and Rancher has given it no CA",
        "Set Rancher's cacerts, then run `rke2-install rancher configure` with --token and --ca-checksum."),
    known(CheckId::LogAgentCa, &["with nullified ca data", "connecting to kubernetes cluster&unknown authority"], Final,
        "the agent's CA did not sign Rancher's certificate",
        "Run `rke2-install rancher configure` with --token and the current --ca-checksum."),
    known(CheckId::LogAgentFileMode, &["was not expected 0600", "was not owned by uid="], Final,
        "the agent refuses a file's mode or owner",
        "Run `rke2-install rancher configure`, which fixes them."),
    known(CheckId::LogAgentConnectionFile, &["unable to parse connection info file"], Final,
        "the agent's connection file is missing or damaged",
        "Run `rke2-install rancher configure` with --server, --token and --ca-checksum."),
    known(CheckId::LogAgentInterlock, &["restart is pending for system-agent"], Remark,
        "the agent has held back a plan for a restart",
        "If no upgrade is under way, delete interlock/restart-pending, or wait 5 minutes."),
    known(CheckId::LogAgentUnreachable, &["error while connecting to kubernetes cluster"], MayHeal,
        "the agent cannot reach Rancher",
        "Check the network and the agent's proxy."),
    known(CheckId::LogServerCertificate, &["ca cert validation failed"], MayHeal,
        "the server's certificate does not fit its CA",
        "Check the clock, tls-san, and that any load balancer passes TCP through."),
    known(CheckId::LogServerUnreachable, &["failed to get ca certs"], MayHeal,
        "the server cannot be reached on its joining port",
        "Check the address, port 9345, any proxy, and that the server is up."),
    known(CheckId::LogTokenRejected, &["not authorized", "401 unauthorized"], MayHeal,
        "the server rejects the token",
        "Use the current one, and port 9345; bootstrap tokens expire."),
    known(CheckId::LogUnknownKey, &["unknown flag&skipping"], Remark,
        "RKE2 ignores a key of its config",
        "Check its spelling, and that it is for this type of node."),
    known(CheckId::LogWaiting, &["waiting to retrieve agent configuration", "failed to validate connection to cluster"], Remark,
        "RKE2 is waiting for its server",
        "That is usual for a while; the cause is at the end of the line."),
    known(CheckId::LogFatal, &["level=fatal", "level=panic", "level=error&shutdown request received", "\"command failed\""], MayHeal,
        "it ended with an error",
        "Fix what that line says."),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_static_pods_failed_pull_is_a_cause() {
        for reason in ["ErrImagePull", "ImagePullBackOff"] {
            let cause = |subject: &str| {
                let line = format!(r#"E0102 15:04:05 "Error" err="with {reason}: gone"{subject}"#);
                of(&line).map(|signature| signature.id)
            };
            assert_eq!(cause(r#" pod="kube-system/etcd-node1""#), Some(CheckId::LogPodImage));
            assert_eq!(cause(r#" pod="default/web-1""#), None);
            assert_eq!(cause(""), None);
        }
    }
}
