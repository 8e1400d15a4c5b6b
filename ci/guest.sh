#!/usr/bin/env bash
# Runs tests/guest: the program in a QEMU guest with real containerd, kubelet and control plane.
#   ci/guest.sh                     one node's life, from install to uninstall
#   ci/guest.sh all [ARGUMENT...]   every scenario, or those that the arguments name
# The guests are emulated, so they need both cores to themselves.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=ci/guest-image.sh
. ci/guest-image.sh

need_root "the guest rig"
need_the_guests_packages
trust_a_key
cached guest-1 guest_image

case ${1:-} in
"") ;;
all)
    cached coredns conda_package coredns
    cached guest-minor-1 guest_minor_files
    set -- --include-ignored "${@:2}"
    ;;
*) die "the first argument is all, or nothing" ;;
esac
cargo build --locked --examples
RIG_CACHE=$CACHE cargo test --locked --test guest -- --test-threads 1 --nocapture "$@"
