//! What etcd says, and what RKE2 says about it. An earlier line here explains the later ones.

use super::Outlook::*;
use super::Signature;
use crate::checks::{CheckId, causes};
use crate::diagnosis::Stage;
use crate::error::{Fix, Remedy};

pub const SIGNATURES: &[Signature] = &[
    Signature {
        id: CheckId::LogEtcdName,
        outlook: Final,
        patterns: &["duplicate node name found"],
        cause: "another server in the cluster has this node's name",
        fix: || {
            Remedy::set_key("node-name", "another name")
                .worded("Choose another --node-name.")
                .and("If that server has gone, first")
                .and(
                    Remedy::RemoveLostNode
                        .worded("run `rke2-install remove-node NAME` on another."),
                )
        },
        upstream: "k3s/pkg/etcd/etcd.go",
        sample: "etcd cluster join failed: duplicate node name found, please use a unique name",
    },
    Signature {
        id: CheckId::LogEtcdAddress,
        outlook: Until(Stage::ETCD),
        patterns: &["not a member of the etcd cluster"],
        cause: "etcd knows this server by another address or name than it has now",
        fix: || {
            Remedy::set_key("node-ip", "the address that the line gives as found")
                .worded("Set --node-ip to the address that the line gives as found.")
                .and("To keep the new address,")
                .and(Remedy::Replace.worded("delete the node and join it again;"))
                .and("on a single server, stop RKE2 and run `rke2 server --cluster-reset`.")
        },
        upstream: "k3s/pkg/etcd/etcd.go",
        sample: "this server is a not a member of the etcd cluster. Found [a=https://192.0.2.1:2380]",
    },
    Signature {
        id: CheckId::LogEtcdMembership,
        outlook: Until(Stage::ETCD),
        patterns: &[
            "permanently removed",
            "cluster id mismatch",
            "already been bootstrapped",
            "error validating peerurls",
            "peer urls already exists",
        ],
        cause: "this server's etcd data does not match the cluster's list of members",
        fix: || {
            Remedy::Replace.worded(
                "Run `rke2-install stop --pods` here, `rke2-install remove-node NAME` on a \
                 healthy server, and then `rke2-install rejoin --server THAT_SERVER` here.",
            )
        },
        upstream: "etcd/server/etcdserver/api/rafthttp/util.go",
        sample: "the member has been permanently removed from the cluster",
    },
    Signature {
        id: CheckId::LogEtcdVersion,
        outlook: MayHeal,
        patterns: &["invalid downgrade", "cluster cannot be downgraded"],
        cause: "a newer etcd has written this server's data",
        fix: || {
            Remedy::release("the release that the server ran last")
                .worded("Install the release that the server ran last,")
                .and("or")
                .and(
                    Remedy::Restore
                        .worded("undo that upgrade with `rke2-install rollback --restore`."),
                )
        },
        upstream: "etcd/server/etcdserver/version/downgrade.go",
        sample: "invalid downgrade; server version is lower than determined cluster version",
    },
    Signature {
        id: CheckId::LogEtcdDamaged,
        outlook: MayHeal,
        patterns: &[
            "crc mismatch",
            "failed to recover v3 backend",
            "failed to open database",
            "failed to read wal",
            "data inconsistency",
            "is out of range [lastindex",
            "(in go.etcd.io/bbolt",
            "(in go.etcd.io/etcd/server",
            "(in go.etcd.io/raft",
            "(in go.etcd.io/etcd/raft",
        ],
        cause: "etcd's database is damaged",
        fix: || {
            Fix::from("If other servers still work,")
                .and(Remedy::Replace.worded(
                    "run `rke2-install stop --pods` here, `rke2-install remove-node NAME` on one \
                     of them, and then `rke2-install rejoin --server THAT_SERVER` here.",
                ))
                .and("Otherwise")
                .and(Remedy::Restore.worded(
                    "run `rke2-install restore FILE`, with a backup or a file from \
                     server/db/snapshots.",
                ))
        },
        upstream: "etcd/server/storage/wal/decoder.go",
        sample: "panic: invalid freelist page: 0 (in go.etcd.io/bbolt.(*freelist).read)",
    },
    Signature {
        id: CheckId::LogEtcdFull,
        outlook: Repeated,
        patterns: &["database space exceeded", "nospace"],
        cause: "etcd's database has reached its quota, and takes no more writes",
        fix: causes::raise_etcds_quota,
        upstream: "etcd/api/v3rpc/rpctypes/error.go",
        sample: "etcdserver: mvcc: database space exceeded",
    },
    Signature {
        id: CheckId::LogEtcdAlone,
        outlook: Until(Stage::ETCD),
        patterns: &["join&etcdclient: no available endpoints"],
        cause: "this joining server has been told of no member of etcd but itself, as when a load \
                balancer leads it to itself",
        fix: || {
            Fix::from("Take this server out of the load balancer until it has joined, or").and(
                Remedy::server("the address of a server that runs")
                    .worded("give --server the address of a server that runs."),
            )
        },
        upstream: "etcd/client/v3/client.go",
        sample: "etcd cluster join failed: etcdclient: no available endpoints",
    },
    Signature {
        id: CheckId::LogEtcdLearner,
        outlook: Until(Stage::ETCD),
        patterns: &["too many learner members"],
        cause: "another server is joining, and etcd admits one at a time",
        fix: || {
            "Wait until that server has joined. If it never does, stop it; RKE2 then removes it \
             from etcd within minutes."
                .into()
        },
        upstream: "k3s/pkg/etcd/etcd.go",
        sample: "Waiting for other members to finish joining etcd cluster: too many learner members",
    },
    Signature {
        id: CheckId::LogEtcdQuorum,
        outlook: Until(Stage::ETCD),
        patterns: &["etcdserver: unhealthy cluster"],
        cause: "etcd admits no server while one of its members is down",
        fix: || {
            Fix::from("Start that server, or").and(
                Remedy::RemoveLostNode.worded("remove it with `rke2-install remove-node NAME`."),
            )
        },
        upstream: "k3s/pkg/etcd/etcd.go",
        sample: "Waiting for other members to finish joining etcd cluster: etcdserver: unhealthy cluster",
    },
    Signature {
        id: CheckId::LogEtcdPeer,
        outlook: Until(Stage::ETCD),
        patterns: &[
            "rejected connection&does not match any of",
            "rejected connection&tls: bad certificate&peer",
        ],
        cause: "etcd members refuse each other, because a connection comes from another \
                address than its certificate has",
        fix: || {
            Remedy::set_key("node-ip", "the address from which this server reaches the others")
                .worded(
                    "Set --node-ip on each server to the address that it uses to reach the others.",
                )
                .and("There must be no NAT between servers.")
        },
        upstream: "etcd/server/embed/config_logging.go",
        sample: r#"rejected connection on peer endpoint error="tls: "192.0.2.9" does not match any of DNSNames""#,
    },
    Signature {
        id: CheckId::LogEtcdQuorum,
        outlook: NoQuorum,
        patterns: &[
            "is starting a new election",
            "failed to publish local member",
            "serving /health false; no leader",
        ],
        cause: "etcd has no quorum: it reaches too few of the other members",
        fix: || {
            Fix::from(
                "Start the other servers, and open ports 2379 and 2380 between all of them. If \
                 they are lost for good,",
            )
            .and(crate::checks::quorum::restore_from_a_survivor())
        },
        upstream: "etcd/server/etcdserver/server.go",
        sample: "failed to publish local member to cluster through raft",
    },
    Signature {
        id: CheckId::LogEtcdPeer,
        outlook: Probed(Stage::ETCD, CheckId::ServerEtcd),
        patterns: &[
            "prober detected unhealthy status",
            "failed to reach the peer url",
            "cannot fetch cluster info from peer urls",
        ],
        cause: "etcd cannot exchange data with another member",
        fix: || {
            "Check that the other servers are up, and that ports 2379 and 2380 are open between \
             all servers, in both directions."
                .into()
        },
        upstream: "etcd/server/etcdserver/bootstrap.go",
        sample: "cannot fetch cluster info from peer urls",
    },
    Signature {
        id: CheckId::LogEtcdPeer,
        outlook: Until(Stage::ETCD),
        patterns: &["not yet been promoted from learner"],
        cause: "this server is still a learner in etcd, and has not caught up with the others",
        fix: || {
            "Check that the other servers reach this one on ports 2379 and 2380, at its node-ip. \
             A large database on a slow disk or link takes minutes."
                .into()
        },
        upstream: "k3s/pkg/etcd/etcd.go",
        sample: "this server has not yet been promoted from learner to voting member",
    },
    Signature {
        id: CheckId::LogEtcdSlow,
        outlook: Repeated,
        patterns: &[
            "slow fdatasync",
            "leader failed to send out heartbeat",
            "apply request took too long",
        ],
        cause: "the disk is too slow for etcd, or the machine is overloaded",
        fix: || {
            "Put the data dir on an SSD that syncs within 10 ms, and keep other load off that \
             disk and this machine."
                .into()
        },
        upstream: "etcd/server/storage/wal/wal.go",
        sample: r#"slow fdatasync took="7.4s" expected-duration="1s""#,
    },
];
