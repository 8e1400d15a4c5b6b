#!/usr/bin/env bash
# Runs tests/systemd: each test boots real systemd in a throwaway container.
# Arguments go to the test program.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

need_root "the systemd rig"
need_packages iproute2 mmdebstrap strace systemd-container util-linux
trust_a_key
cached debian-rig plain_root
cached rpm-rig rpm_root
cached ssh-rig ssh_root
cached cloud-rig cloud_root
cached tinyproxy unpacked_package tinyproxy-bin
cached dnf-plugins unpacked_package dnf-plugins-core
cached kubernetes conda_package kubernetes-server
cached kubectl conda_package kubernetes-client
cached etcd conda_package etcd
cached docker-registry unpacked_package docker-registry
cargo build --locked --examples
RIG_CACHE=$CACHE cargo test --locked --test systemd -- --test-threads "${RIG_THREADS:-4}" "$@"
if [[ ${1:---skip} = --skip* ]]; then
    # The Kubernetes client's own test starts an API server, in a network of its own.
    RIG_CACHE=$CACHE unshare --net sh -ec 'ip link set lo up; exec cargo test --locked --offline --lib -- --ignored kube::'
fi
