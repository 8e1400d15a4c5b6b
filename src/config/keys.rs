//! The keys of config.yaml: their types, their roles, and which are secret.
//!
//! The types are those of the flags in pkg/cli/cmds of RKE2 and of k3s.

use super::forms;
use crate::host::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Number,
    Duration,
    Switch,
    List,
}

#[derive(Clone, Copy)]
pub struct Key {
    pub kind: Kind,
    pub server_only: bool,
}

impl Kind {
    /// What a value must be, if RKE2 cannot parse this one.
    pub fn demand_on(self, value: &str) -> Option<&'static str> {
        match self {
            Self::Switch if forms::switch(value).is_none() => Some("true or false"),
            Self::Number if !forms::is_whole_number(value) => Some("a whole number"),
            Self::Duration if !forms::is_duration(value) => {
                Some("a time with a unit, such as 90s, 5m or 1h30m")
            }
            _ => None,
        }
    }
}

impl Key {
    pub fn is_read_by(self, role: Role) -> bool {
        role == Role::Server || !self.server_only
    }
}

const COMPONENTS: [&str; 6] = [
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kube-proxy",
    "etcd",
    "cloud-controller-manager",
];

/// RKE2 refuses a server whose values differ, and one with another CNI would install it too.
pub const SHARED_BY_SERVERS: &str = "cni cluster-cidr service-cidr cluster-dns cluster-domain \
    agent-token egress-selector-mode disable-cloud-controller disable-kube-proxy profile \
    system-default-registry embedded-registry supervisor-metrics secrets-encryption-provider \
    enable-servicelb disable ingress-controller prime";

/// Kind, whether only servers know it, names.
const TABLE: [(Kind, bool, &str); 9] = [
    (
        Kind::Text,
        false,
        "config data-dir server token token-file node-name bind-address resolv-conf kubelet-path \
         image-credential-provider-bin-dir image-credential-provider-config \
         container-runtime-endpoint default-runtime snapshotter private-registry profile \
         audit-policy-file pod-security-admission-config-file cloud-provider-name \
         cloud-provider-config pause-image runtime-image vmodule log system-default-registry",
    ),
    (Kind::Number, false, "lb-server-port v"),
    (
        Kind::Switch,
        false,
        "debug with-node-id disable-default-registry-endpoint nonroot-devices selinux \
         protect-kernel-defaults enable-pprof node-name-from-cloud-provider-metadata \
         alsologtostderr",
    ),
    (
        Kind::List,
        false,
        "node-label node-taint node-ip node-external-ip node-internal-dns node-external-dns \
         kubelet-arg kube-proxy-arg airgap-extra-registry control-plane-resource-requests \
         control-plane-resource-limits control-plane-probe-configuration",
    ),
    (
        Kind::Text,
        true,
        "advertise-address cluster-domain service-node-port-range egress-selector-mode \
         servicelb-namespace agent-token agent-token-file cluster-reset-restore-path \
         write-kubeconfig write-kubeconfig-mode write-kubeconfig-group write-kubeconfig-name \
         datastore-endpoint datastore-cafile datastore-certfile datastore-keyfile helm-job-image \
         secrets-encryption-provider etcd-snapshot-name etcd-snapshot-dir \
         etcd-snapshot-schedule-cron etcd-s3-endpoint \
         etcd-s3-endpoint-ca etcd-s3-access-key etcd-s3-secret-key etcd-s3-session-token \
         etcd-s3-bucket etcd-s3-bucket-lookup-type etcd-s3-region etcd-s3-folder etcd-s3-proxy \
         etcd-s3-config-secret",
    ),
    (Kind::Duration, true, "etcd-snapshot-reconcile-interval etcd-s3-timeout"),
    (Kind::Number, true, "etcd-snapshot-retention etcd-s3-retention"),
    (
        Kind::Switch,
        true,
        "tls-san-security enable-servicelb cluster-reset disable-scheduler \
         disable-cloud-controller disable-kube-proxy disable-apiserver disable-controller-manager \
         disable-etcd embedded-registry supervisor-metrics etcd-expose-metrics \
         etcd-disable-snapshots etcd-snapshot-compress etcd-s3 etcd-s3-insecure \
         etcd-s3-skip-ssl-verify disable-agent secrets-encryption prime",
    ),
    (
        Kind::List,
        true,
        "tls-san cluster-cidr service-cidr cluster-dns cni ingress-controller disable \
         kube-apiserver-arg kube-scheduler-arg kube-controller-manager-arg \
         kube-cloud-controller-manager-arg etcd-arg helm-controller-arg",
    ),
];

/// `None` for a typo, or a key of a later release.
pub fn lookup(name: &str) -> Option<Key> {
    let per_component =
        COMPONENTS.iter().find_map(|component| match name.strip_prefix(component)? {
            "-image" => Some(Kind::Text),
            "-extra-mount" | "-extra-env" => Some(Kind::List),
            _ => None,
        });
    let listed = TABLE.iter().find(|(_, _, names)| names.split(' ').any(|listed| listed == name));
    (listed.map(|&(kind, server_only, _)| Key { kind, server_only }))
        .or(per_component.map(|kind| Key { kind, server_only: false }))
}

/// All that `lookup` knows.
pub fn names() -> impl Iterator<Item = String> {
    let per_component = COMPONENTS.iter().flat_map(|name| {
        ["image", "extra-mount", "extra-env"].map(|kind| format!("{name}-{kind}"))
    });
    TABLE.iter().flat_map(|(_, _, names)| names.split(' ')).map(str::to_owned).chain(per_component)
}

/// The known key that an unknown one is a slip for.
pub fn nearest(typed: &str) -> Option<String> {
    let names: Vec<String> = names().collect();
    let names = names.iter().map(String::as_str);
    let synonyms = [
        ("url", "server"),
        ("server-url", "server"),
        ("labels", "node-label"),
        ("taints", "node-taint"),
        ("cis-profile", "profile"),
    ];
    let plain = typed.to_lowercase().replace('_', "-");
    let synonym = synonyms
        .into_iter()
        .find(|(other, _)| *other == plain.trim_start_matches("rke2-"))
        .map(|(_, name)| name);
    synonym
        .or_else(|| crate::text::nearest(plain.trim_start_matches("rke2-"), names))
        .map(str::to_owned)
}

/// Goes by the name, so that it also covers unknown keys and components' arguments.
pub fn is_secret(name: &str) -> bool {
    let name = name.trim_end_matches('+').to_ascii_lowercase().replace('_', "-");
    let words = ["token", "secret", "passw", "access-key", "datastore-endpoint", "extra-env"];
    let names_a_place = name.ends_with("-file")
        || name.ends_with("config-secret")
        || name.starts_with("secrets-encryption");
    words.iter().any(|word| name.contains(word)) && !names_a_place
}

/// An unknown key, unless it may be a secret that has strayed there.
pub fn shown(key: &str) -> &str {
    let is_a_name =
        key.len() <= 50 && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+ ".contains(c));
    if is_a_name && key.chars().filter(char::is_ascii_digit).count() <= 3 {
        key
    } else {
        "this key"
    }
}

/// The variables that RKE2 reads for a key that has a type, or that our decisions depend on.
/// The first one that is set counts.
pub fn variables(name: &str) -> &'static [&'static str] {
    match name {
        "server" => &["RKE2_URL"],
        "token" => &["RKE2_TOKEN"],
        "token-file" => &["RKE2_TOKEN_FILE"],
        "data-dir" => &["RKE2_DATA_DIR"],
        "node-name" => &["RKE2_NODE_NAME"],
        "datastore-endpoint" => &["RKE2_DATASTORE_ENDPOINT"],
        "write-kubeconfig" => &["RKE2_KUBECONFIG_OUTPUT"],
        "profile" => &["RKE2_CIS_PROFILE"],
        "cni" => &["RKE2_CNI"],
        "system-default-registry" => &["RKE2_SYSTEM_DEFAULT_REGISTRY"],
        "runtime-image" => &["RKE2_RUNTIME_IMAGE"],
        "ingress-controller" => &["RKE2_INGRESS_CONTROLLER", "RKE_INGRESS_CONTROLLER"],
        "prime" => &["RKE2_PRIME"],
        "debug" => &["RKE2_DEBUG"],
        "selinux" => &["RKE2_SELINUX"],
        "cluster-reset" => &["RKE2_CLUSTER_RESET"],
        "enable-servicelb" => &["RKE2_ENABLE_SERVICELB"],
        "lb-server-port" => &["RKE2_LB_SERVER_PORT"],
        "cloud-provider-name" => &["RKE2_CLOUD_PROVIDER_NAME"],
        "node-name-from-cloud-provider-metadata" => {
            &["RKE2_NODE_NAME_FROM_CLOUD_PROVIDER_METADATA"]
        }
        _ => &[],
    }
}
