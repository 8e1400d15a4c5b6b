#!/usr/bin/env bash
# Fuzzes the readers of tests/fuzz/readers.rs with cargo fuzz, one after the other.
#   [FUZZ_SECONDS=600] ci/fuzz.sh [READER...]
# To make a finding a test, move it from the folder that is printed to tests/fuzz/inputs/READER.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

cargo_fuzz() { cargo install --quiet --locked --debug cargo-fuzz --root "$1"; }

# seed READER DIR
seed() {
    mkdir -p "$2"
    [ ! -d "tests/fuzz/inputs/$1" ] || cp "tests/fuzz/inputs/$1"/* "$2"
    case $1 in
    bbolt) cp tests/fixtures/etcd.snapshot "$2" ;;
    backup) cp tests/fixtures/format-1/backup-*.tar tests/fixtures/age/*.age "$2" ;;
    cluster-file) cp tests/fixtures/format-1/cluster/cluster.yaml examples/repository/base.yaml "$2" ;;
    logs) grep -rh '^ *sample: "' src | sed 's/^ *sample: "/Error: /; s/",$//' | split -l 1 - "$2/sample-" ;;
    frames) ;;
    *) die "there is no reader $1" ;;
    esac
}

need_packages g++
cached cargo-fuzz cargo_fuzz
cp Cargo.lock tests/fuzz/
# cargo fuzz passes flags that a stable compiler would refuse.
export RUSTC_BOOTSTRAP=1 PATH=$CACHE/cargo-fuzz/bin:$PATH
[ $# != 0 ] || set -- bbolt backup frames logs cluster-file
for reader in "$@"; do
    seed "$reader" "$CACHE/fuzz/$reader"
    READER=$reader cargo fuzz run --fuzz-dir tests/fuzz --sanitizer none --codegen-units 16 readers "$CACHE/fuzz/$reader" -- \
        "-max_total_time=${FUZZ_SECONDS:-600}" -timeout=10 -rss_limit_mb=1024 -malloc_limit_mb=64 -print_final_stats=1
done
