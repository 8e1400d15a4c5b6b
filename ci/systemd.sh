#!/usr/bin/env bash
# Runs tests/systemd: each test boots real systemd in a throwaway container.
# Arguments go to the test program.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

need_root "the systemd rig"
need_packages debootstrap systemd-container util-linux
cached debian-systemd debian_root
cargo build --locked --examples
RIG_DEBIAN_ROOT=$CACHE/debian-systemd cargo test --locked --test systemd -- --test-threads 4 "$@"
