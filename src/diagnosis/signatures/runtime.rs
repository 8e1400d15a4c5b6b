//! What keeps containerd, runc or the kubelet from running pods.

use super::Outlook::*;
use super::Signature;
use crate::checks::{CheckId, causes};
use crate::diagnosis::Stage;
use crate::error::Remedy;

pub const SIGNATURES: &[Signature] = &[
    Signature {
        id: CheckId::LogCisSysctl,
        outlook: MayHeal,
        patterns: &["invalid kernel flag"],
        cause: "the kubelet may not set the kernel parameters that it needs, because of \
                protect-kernel-defaults",
        fix: || {
            Remedy::PrepareHost
                .worded("Run `rke2-install configure --prepare-host`,")
                .and("which sets them.")
        },
        upstream: "kubernetes/pkg/kubelet/cm/container_manager_linux.go",
        sample: "invalid kernel flag: vm/overcommit_memory, expected value: 1, actual value: 0",
    },
    Signature {
        id: CheckId::LogKubeletConfig,
        outlook: MayHeal,
        patterns: &[
            "failed to load kubelet config file",
            "failed to merge kubelet configs",
            "failed to validate kubelet configuration",
        ],
        cause: "the kubelet refuses its configuration",
        fix: || {
            "Correct the file or the setting that the line names. The kubelet's files come from \
             kubelet-arg, and from agent/etc/kubelet.conf.d in the data dir."
                .into()
        },
        upstream: "kubernetes/cmd/kubelet/app/server.go",
        sample: "failed to load kubelet config file, path: /k.yaml, error: failed to decode",
    },
    Signature {
        id: CheckId::LogContainerdConfig,
        outlook: MayHeal,
        patterns: &[
            "failed to load toml",
            "failed to load plugin&invalid plugin config",
            "failed to load plugin&invalid cri",
        ],
        cause: "containerd refuses its configuration",
        fix: || {
            "Correct the template in agent/etc/containerd in the data dir, or registries.yaml. \
             RKE2 makes containerd's config from them at each start."
                .into()
        },
        upstream: "containerd/cmd/containerd/server/config/config.go",
        sample: "containerd: failed to load TOML: /d/config.toml: (3, 1): duplicated tables",
    },
    Signature {
        id: CheckId::LogContainerdConfig,
        outlook: Until(Stage::Containerd),
        patterns: &["template: compiled_template:", "template: base:"],
        cause: "RKE2 cannot render the template of containerd's config",
        fix: || {
            "Correct the template at the line and column that follow `compiled_template`, or \
             remove it. A copy of an earlier release's template may name fields that have gone: \
             begin yours with `{{ template \"base\" . }}`, and only add to that."
                .into()
        },
        upstream: "k3s/pkg/agent/templates/templates.go",
        sample: r#"panic: template: compiled_template:3: unexpected "}" in operand"#,
    },
    Signature {
        id: CheckId::LogContainerdLock,
        outlook: Until(Stage::Containerd),
        patterns: &["waiting for response from boltdb open"],
        cause: "another containerd holds the database that this one opens",
        fix: || {
            "End the other containerd. If it is Docker's, the template in agent/etc/containerd \
             in the data dir lacks RKE2's own paths."
                .into()
        },
        upstream: "containerd/plugins/metadata/plugin.go",
        sample: r#"level=warning msg="waiting for response from boltdb open""#,
    },
    Signature {
        id: CheckId::LogFilesystem,
        outlook: MayHeal,
        patterns: &[
            "snapshotter cannot be enabled",
            "does not support d_type",
            "pivot_root&invalid argument",
            "failed to mount rootfs component",
        ],
        cause: "containers cannot run from the filesystem of the data dir, or from this root \
                filesystem",
        fix: || {
            "Use ext4, or XFS with ftype=1. NFS, an overlay and a root filesystem in an initial \
             RAM disk do not work."
                .into()
        },
        upstream: "runc/libcontainer/rootfs_linux.go",
        sample: "error jailing process inside rootfs: pivot_root .: invalid argument",
    },
    Signature {
        id: CheckId::LogSecurityModule,
        outlook: MayHeal,
        patterns: &["/attr/keycreate", "/attr/exec"],
        cause: "SELinux refuses a container's label",
        fix: || {
            "Install rke2-selinux and container-selinux in the versions for this system, and \
             check that `semodule -l` lists rke2."
                .into()
        },
        upstream: "runc/libcontainer/standard_init_linux.go",
        sample: "error during container init: write /proc/self/attr/keycreate: invalid argument",
    },
    Signature {
        id: CheckId::LogSecurityModule,
        outlook: MayHeal,
        patterns: &["apparmor_parser", r#"apparmor_parser": executable file not found"#],
        cause: "containerd cannot load its AppArmor profile",
        fix: || "Install the package that has apparmor_parser, and restart RKE2.".into(),
        upstream: "containerd/contrib/apparmor/template.go",
        sample: r#"exec: "apparmor_parser": executable file not found in $PATH"#,
    },
    Signature {
        id: CheckId::LogPodManifest,
        outlook: MayHeal,
        patterns: &["could not process manifest file"],
        cause: "the kubelet refuses the manifest of a static pod",
        fix: || {
            "For one of RKE2's pods, correct its *-extra-mount, *-extra-env or control-plane-* \
             key. Otherwise correct the file."
                .into()
        },
        upstream: "kubernetes/pkg/kubelet/config/file.go",
        sample: r#""Could not process manifest file" err="invalid pod" path="/d/etcd.yaml""#,
    },
];

/// etcd uses the same library, so these count only in containerd's log.
pub const OF_CONTAINERD: &[Signature] = &[Signature {
    id: CheckId::LogStore,
    outlook: MayHeal,
    patterns: &["(in go.etcd.io/bbolt", "invalid database", "failed to load plugin&checksum error"],
    cause: "containerd's store of images and containers is damaged",
    fix: causes::renew_containerds_store,
    upstream: "bbolt/freelist.go",
    sample: "panic: invalid freelist page: 0 (in go.etcd.io/bbolt.(*freelist).read)",
}];
