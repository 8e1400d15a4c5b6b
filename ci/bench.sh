#!/usr/bin/env bash
# Compares a release build with what install.sh comes down to, running the two in turn.
# The payload is a real 92 MB Go program, served by nginx in a network namespace of our own.
#   [RIG_PROGRAM=FILE] ci/bench.sh [ROUNDS | backups]
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

need_root "the benchmark's network namespace"
if [ -z "${BENCH_IS_ISOLATED:-}" ]; then
    need_packages curl iproute2 nginx-light openssl time
    cached kubernetes conda_package kubernetes-server
    go_program snapshot
    [ -n "${RIG_PROGRAM:-}" ] || cargo build --locked --release
    RIG_PROGRAM=$(realpath "${RIG_PROGRAM:-${CARGO_TARGET_DIR:-target}/release/rke2-install}")
    export RIG_PROGRAM
    BENCH_IS_ISOLATED=1 unshare --net "$PWD/ci/bench.sh" "$@"
    [ "${1:-}" != backups ] || exit 0
    RIG_THREADS=1 ci/systemd.sh --ignored --nocapture benchmark | grep 'met$\|MISSED$'
    cargo test --locked --lib -- --ignored --nocapture benchmark_of_a_thousand_hosts | grep 'met$\|MISSED$'
    RIG_THREADS=1 ci/cluster.sh --ignored --nocapture benchmark | grep 'met$\|MISSED$'
    exit
fi

rounds=${1:-15}
program=$RIG_PROGRAM
arch=$(dpkg --print-architecture)
tarball=rke2.linux-$arch.tar.gz
small=v1.33.1+rke2r1
large=v1.33.2+rke2r1
url=http://127.0.0.1:8080
# Not under /tmp, which may be in memory and would make syncing free.
work=$(mktemp -d "$CACHE/bench.XXXXXX")
trap 'kill "${nginx:-}" 2>/dev/null || true; rm -rf "$work"' EXIT
unset http_proxy HTTP_PROXY all_proxy ALL_PROXY

# publish VERSION COPIES
publish() {
    mkdir -p "$work/www/$1" "$work/payload/bin"
    for _ in $(seq "$2"); do cat "$CACHE/kubernetes/bin/kube-apiserver"; done >"$work/payload/bin/rke2"
    tar czf "$work/www/$1/$tarball" -C "$work/payload" bin
    (cd "$work/www/$1" && sha256sum "$tarball" >"sha256sum-$arch.txt")
    rm -r "$work/payload"
}

download_alone() { curl -fsS -o "$work/target/$tarball" "$url/$small/$tarball"; }

baseline() (
    cd "$work/target"
    curl -fsS -O "$url/$small/sha256sum-$arch.txt"
    curl -fsS -O "$url/$small/$tarball"
    sha256sum --quiet -c "sha256sum-$arch.txt"
    tar xzf "$tarball"
)

install=("$program" --root "$work/target" --artifact-url "$url" -q --version)
ours() { "${install[@]}" $small; }

clean() {
    rm -rf "$work/target"
    mkdir "$work/target"
    sync
}

# measure NAME COMMAND: appends its wall time in microseconds to the file NAME.
measure() {
    local began=${EPOCHREALTIME/[.,]/}
    "$2" >"$work/output" 2>&1 || die "$2 failed: $(cat "$work/output")"
    echo $((${EPOCHREALTIME/[.,]/} - began)) >>"$work/$1"
}

median() { sort -n "$work/$1" | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] / 1000 }'; }

# compare LABEL OURS THEIRS TARGET
compare() {
    awk -v label="$1" -v ours="$(median "$2")" -v theirs="$(median "$3")" -v target="$4" 'BEGIN {
        ratio = ours / theirs
        printf "%-30s %8.1f ms %8.1f ms %7.3fx  at most %sx: %s\n", label, ours, theirs, ratio, target,
            ratio <= target ? "met" : "MISSED" }'
}

# peak_memory LABEL VERSION
peak_memory() {
    clean
    /usr/bin/time -f %M -o "$work/memory" "${install[@]}" "$2" >/dev/null 2>&1
    report_memory "$1"
}

report_memory() {
    awk -v label="$1" '{ printf "%-30s %7.1f MiB  at most 32 MiB: %s\n", label, $1 / 1024,
        $1 <= 32 * 1024 ? "met" : "MISSED" }' "$work/memory"
}

snapshot=$work/snapshot
copy_the_snapshot() { dd if="$snapshot" of="$work/target/copy" bs=4M conv=fsync; }
back_up() {
    /usr/bin/time -f %M -o "$work/memory" "$program" --root "$work/server" backup --snapshot "$snapshot" \
        --output "$work/target/backup" -q "${options[@]}"
}
# backup LABEL MIB TARGET OPTION...: of a snapshot of about that size, with values of 16 kB.
backup() {
    options=("${@:4}")
    "$CACHE/snapshot" "$snapshot" secret "$2"
    for _ in 1 2 3 4 5; do
        clean && measure "snapshot-copy-$2" copy_the_snapshot
        clean && measure "backup-$2" back_up
    done
    compare "$1 of $(du -m --apparent-size "$snapshot" | cut -f1) MiB, against a copy" "backup-$2" "snapshot-copy-$2" "$3"
    report_memory "peak memory of the $1"
    rm "$snapshot"
}
backups() {
    local key
    key=$(sed -n 's/^# public key: //p' tests/fixtures/age/key.txt)
    mkdir -p "$work/server/usr/local/bin" "$work/server/var/lib/rancher/rke2/server/db/etcd/member/wal"
    printf '#!/bin/sh\necho rke2 version %s\n' $small | install /dev/stdin "$work/server/usr/local/bin/rke2"
    echo secret >"$work/server/var/lib/rancher/rke2/server/token"
    backup backup 1000 1.3
    backup "encrypted backup" 50 1.5 --encrypt-to "$key"
    backup "encrypted backup" 500 1.5 --encrypt-to "$key"
}
if [ "${1:-}" = backups ]; then
    backups
    exit
fi

publish $small 1
publish $large 10
cat >"$work/nginx.conf" <<CONF
daemon off; master_process off; pid $work/nginx.pid; events {}
http { access_log off; sendfile on; server { listen 127.0.0.1:8080; root $work/www; } }
CONF
ip link set lo up
nginx -e stderr -c "$work/nginx.conf" &
nginx=$!
curl -fs --retry 5 --retry-connrefused -o /dev/null "$url/$small/$tarball"

for _ in $(seq "$rounds"); do
    clean && measure baseline baseline
    clean && measure fresh ours
    cmp "$work/target/usr/local/bin/rke2" "$CACHE/kubernetes/bin/kube-apiserver"
    measure rerun ours
done
printf '%-30s %11s %11s %8s\n' "median of $rounds" ours baseline ratio
compare "fresh install" fresh baseline 0.5
compare "rerun with nothing to do" rerun baseline 0.03
peak_memory "peak memory" $small
peak_memory "peak memory, 10x payload" $large

# Ten times the input may take at most 13 times as long.
configure() { "$program" --root "$work/target" configure --set debug=true -q; }
from_folder() { "$program" --root "$work/target" --artifact-path "$work/members" -q; }
# Without a journal, ext4 steps over every inode that was just freed each time it makes a file.
set_aside() {
    mv "$work/target" "$(mktemp -d "$work/old.XXXXXX")"
    clean
}
# scale COUNT: measures a config with five times COUNT items, and a tarball with COUNT members.
scale() {
    mkdir -p "$work/members/bin" "$work/members/share/rke2"
    printf '#!/bin/sh\necho rke2 version %s\n' $small >"$work/members/bin/rke2"
    (cd "$work/members/share/rke2" && seq "$1" | split -l 1 -a 4)
    tar czf "$work/members/$tarball" -C "$work/members" bin share
    (cd "$work/members" && sha256sum "$tarball" >"sha256sum-$arch.txt")
    for _ in 1 2 3; do
        set_aside && measure "members-$1" from_folder
        set_aside && mkdir -p "$work/target/etc/rancher/rke2"
        { echo etcd-extra-env:; seq -f '  - NAME_%g=a-secret-value' $(($1 * 5)); } >"$work/target/etc/rancher/rke2/config.yaml"
        measure "items-$1" configure
    done
    mv "$work/members" "$work/members-$1.done"
}
scale 500
scale 5000
compare "25,000 items, against 2,500" items-5000 items-500 13
compare "5,000 members, against 500" members-5000 members-500 13

# images MIB ROUNDS: an install from a bundle with an image archive of that size.
archive=$work/bundle/rke2-images.linux-$arch.tar.zst
hash_alone() { openssl dgst -sha256 "$archive"; }
copy_alone() { dd if="$archive" of="$work/target/copy" bs=4M conv=fsync; }
from_bundle() { /usr/bin/time -f %M -o "$work/memory" "$program" --root "$work/target" --artifact-path "$work/bundle" -q; }
images() {
    [ "$(df --output=avail -m "$work" | tail -1)" -gt $(($1 * 3)) ] || die "the disk has no room for an archive of $1 MiB"
    mkdir -p "$work/bundle/bin"
    printf '#!/bin/sh\necho rke2 version %s\n' $small >"$work/bundle/bin/rke2"
    tar czf "$work/bundle/$tarball" -C "$work/bundle" bin
    head -c "${1}M" /dev/zero | openssl enc -aes-128-ctr -pbkdf2 -k noise -nosalt >"$archive"
    (cd "$work/bundle" && openssl dgst -sha256 -r rke2* >"sha256sum-$arch.txt")
    for _ in $(seq "$2"); do
        clean && measure "hash-$1" hash_alone
        clean && measure "copy-$1" copy_alone
        clean && measure "images-$1" from_bundle
    done
    slower=$(for name in "hash-$1" "copy-$1"; do echo "$(median "$name") $name"; done | sort -n | tail -1)
    compare "$1 MiB of images, against ${slower#* }" "images-$1" "${slower#* }" 1.2
    report_memory "peak memory, $1 MiB of images"
}
images 775 5
rm -r "$work/bundle"

backups

ip link set lo mtu 1500
tc qdisc add dev lo root tbf rate 100mbit burst 256k latency 50ms
for _ in 1 2 3 4 5; do
    clean && measure slow-download download_alone
    clean && measure slow-install ours
done
compare "100 Mbit/s, against curl alone" slow-install slow-download 1.15
