#!/usr/bin/env bash
# Runs tests/go: the program's verdicts on YAML, proxies and certificates against Go's own libraries.
# Arguments go to the test program.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

need_packages openssl
go_program judge
go_program snapshot
[ -z "$(gofmt -l tests/go)" ] || die "run gofmt -w tests/go"
export RIG_JUDGE=$CACHE/judge
cargo test --locked --test go -- "$@"
[ $# != 0 ] || cargo test --locked --lib -- --ignored net::
