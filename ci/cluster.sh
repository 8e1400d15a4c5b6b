#!/usr/bin/env bash
# Runs tests/cluster: several containers, whose servers run the real etcd and API server.
# Arguments go to the test program.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

need_root "the cluster rig"
need_packages ethtool iproute2 mmdebstrap nftables systemd-container util-linux
trust_a_key
cached debian-rig plain_root
cached ssh-rig ssh_root
cached rpm-rig rpm_root
cached helm-4.2.0 conda_package kubernetes-helm=4.2.0
cached coredns conda_package coredns
cached sops conda_package go-sops
cached seaweedfs-4.18 conda_package seaweedfs=4.18
cached age unpacked_package age
need_the_control_plane
cargo build --locked --examples
RIG_CACHE=$CACHE cargo test --locked --test cluster -- --test-threads "${RIG_THREADS:-3}" "$@"
