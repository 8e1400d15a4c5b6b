#!/usr/bin/env bash
# Runs tests/crash: faults injected by strace into the real program, and the order of its syncs.
# Arguments go to the test program.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

need_packages strace
trust_a_key
cargo test --locked --test crash -- --nocapture "$@"
