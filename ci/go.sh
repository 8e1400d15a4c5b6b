#!/usr/bin/env bash
# Runs tests/go: the program's verdicts on YAML, proxies and certificates against Go's own libraries.
# Arguments go to the test program.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

need_packages golang-go golang-gopkg-yaml.v2-dev openssl
export GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=$CACHE/go CGO_ENABLED=0
[ -z "$(gofmt -l tests/go)" ] || die "run gofmt -w tests/go"
go vet tests/go/judge.go
go build -o "$CACHE/judge" tests/go/judge.go
export RIG_JUDGE=$CACHE/judge
cargo test --locked --test go -- "$@"
[ $# != 0 ] || cargo test --locked --lib -- --ignored net::
