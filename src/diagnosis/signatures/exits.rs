//! The usual reasons for which any program ends. They count only in its last words.

use super::Outlook::*;
use super::Signature;
use crate::checks::CheckId;
use crate::error::Remedy;

pub const SIGNATURES: &[Signature] = &[
    Signature {
        id: CheckId::LogArgument,
        outlook: MayHeal,
        patterns: &[
            "unknown flag",
            "flag provided but not defined",
            "unrecognized feature gate",
            "feature is locked",
            "is unknown",
            r#"invalid argument ""#,
            "invalid value ",
        ],
        cause: "it refuses one of its arguments",
        fix: || {
            "Correct or remove that argument. Each minor release of Kubernetes drops some flags \
             and feature gates."
                .into()
        },
        upstream: "pflag/errors.go",
        sample: "Error: unknown flag: --max-pod",
    },
    Signature {
        id: CheckId::LogPort,
        outlook: MayHeal,
        patterns: &["address already in use", "only one usage of each socket address"],
        cause: "it finds its port taken",
        fix: || "Stop the program that listens there.".into(),
        upstream: "go/src/syscall/zerrors_linux_amd64.go",
        sample: "Error: listen tcp 0.0.0.0:10250: bind: address already in use",
    },
    Signature {
        id: CheckId::LogAddress,
        outlook: MayHeal,
        patterns: &["cannot assign requested address"],
        cause: "it is to listen on an address that this machine does not have",
        fix: || {
            Remedy::set_key("node-ip", "one of the machine's addresses")
                .worded("Set --node-ip to one of this machine's addresses,")
                .and("or give the machine that address again.")
        },
        upstream: "go/src/syscall/zerrors_linux_amd64.go",
        sample: "Error: listen tcp 192.0.2.1:2380: bind: cannot assign requested address",
    },
    Signature {
        id: CheckId::LogLimit,
        outlook: MayHeal,
        patterns: &["inotify", "too many open files"],
        cause: "it has reached a limit of the kernel",
        fix: || {
            "Raise fs.inotify.max_user_instances, fs.inotify.max_user_watches or the limit on \
             open files."
                .into()
        },
        upstream: "go/src/syscall/zerrors_linux_amd64.go",
        sample: "Error: inotify_init: too many open files",
    },
    Signature {
        id: CheckId::LogSpace,
        outlook: MayHeal,
        patterns: &["no space left on device"],
        cause: "a disk is full",
        fix: || "Free space, or inodes, on the disk of the path in that line.".into(),
        upstream: "go/src/syscall/zerrors_linux_amd64.go",
        sample: "Error: write /d/wal/0.tmp: no space left on device",
    },
    Signature {
        id: CheckId::LogCertificate,
        outlook: MayHeal,
        patterns: &["certificate has expired or is not yet valid"],
        cause: "a certificate is not valid at this time",
        fix: || {
            "Check this machine's clock. A restart of RKE2 renews its expired certificates.".into()
        },
        upstream: "go/src/crypto/x509/verify.go",
        sample: "Error: x509: certificate has expired or is not yet valid",
    },
    Signature {
        id: CheckId::LogProgram,
        outlook: MayHeal,
        patterns: &["exec format error"],
        cause: "a program is damaged, or is for another processor",
        fix: || "Install the release and the images for this machine's processor.".into(),
        upstream: "go/src/syscall/zerrors_linux_amd64.go",
        sample: "Error: fork/exec /d/bin/containerd: exec format error",
    },
    Signature {
        id: CheckId::LogFile,
        outlook: MayHeal,
        patterns: &["permission denied", "operation not permitted", "read-only file system"],
        cause: "it may not use a file",
        fix: || {
            "Check the owner, mode and mount of the path in that line. On a hardened host, look \
             for a umask above 022, and for a denial by SELinux, AppArmor or fapolicyd."
                .into()
        },
        upstream: "go/src/syscall/zerrors_linux_amd64.go",
        sample: "Error: open /d/db/etcd/config: permission denied",
    },
    Signature {
        id: CheckId::LogFile,
        outlook: MayHeal,
        patterns: &["open &no such file or directory", "stat &no such file or directory"],
        cause: "it cannot find a file",
        fix: || {
            "Put the file there and restart RKE2, or correct the path. A static pod sees only \
             the files that its arguments name, and its *-extra-mount."
                .into()
        },
        upstream: "go/src/syscall/zerrors_linux_amd64.go",
        sample: "Error: open /etc/oidc.crt: no such file or directory",
    },
];
