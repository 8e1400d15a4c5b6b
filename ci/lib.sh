# shellcheck shell=bash
# Shared by the CI scripts: the cache folder and the installers for each tool.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

CACHE=${RKE2_INSTALL_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rke2-install-ci}
WINDOWS_TARGET=x86_64-pc-windows-gnu
mkdir -p "$CACHE"

die() {
    echo "error: $*" >&2
    exit 1
}

need_root() {
    [ "$(id -u)" = 0 ] || die "$1 needs root"
}

# need_packages NAME...: installs the Debian packages that are missing.
need_packages() {
    local missing=() name
    for name in "$@"; do
        dpkg-query -W -f '${Status}' "$name" 2>/dev/null | grep -q 'ok installed' || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    need_root "installing ${missing[*]}"
    # An unrelated source that fails must not stop us; the install below still has to work.
    [ -n "${APT_IS_UPDATED:-}" ] || apt-get update -qq || true
    export APT_IS_UPDATED=1
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# cached NAME COMMAND...: fills $CACHE/NAME once. The command gets the folder as its last argument.
cached() {
    local dir=$CACHE/$1
    shift
    [ ! -e "$dir.done" ] || return 0
    # A build of a root that was cut off may have left /dev or /sys mounted in it.
    rm -rf --one-file-system "$dir"
    "$@" "$dir"
    touch "$dir.done"
}

# unpacked_package NAME DIR: a Debian package's files, without starting its service.
unpacked_package() {
    mkdir -p "$2"
    (cd "$2" && { apt-get download -qq "$1" || { apt-get update -qq; apt-get download -qq "$1"; }; } && dpkg -x ./*.deb .)
}

# conda_program SPEC DIR [OPTION...]: with all that it needs to run.
conda_program() {
    command -v micromamba >/dev/null || die "micromamba is needed to fetch $1 from conda-forge"
    micromamba create -q -y -p "$2" -c conda-forge "${@:3}" "$1" >/dev/null
}

# conda_package SPEC DIR
conda_package() { conda_program "$1" "$2" --no-deps; }

# go_program NAME: checks tests/go/NAME.go, and builds it as $CACHE/NAME with Debian's libraries.
go_program() (
    need_packages golang-go golang-gopkg-yaml.v2-dev golang-github-coreos-bbolt-dev
    export GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=$CACHE/go CGO_ENABLED=0
    go vet "tests/go/$1.go"
    go build -o "$CACHE/$1" "tests/go/$1.go"
)

has_target() {
    [ -d "$(rustc --print target-libdir --target "$1")" ] || timeout 120 rustup target add "$1" >/dev/null 2>&1
}

# cross TARGET CARGO SUBCOMMAND ARGUMENT...: where rustup cannot supply the target's standard
# library, cargo builds it from source.
cross() {
    local version command=("$2" "$3" --locked --target "$1")
    if has_target "$1"; then
        "${command[@]}" "${@:4}"
        return
    fi
    version=$(rustc --version | cut -d' ' -f2)
    cached "rust-src-$version" conda_package "rust-src=$version"
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$CACHE/rust-src-$version/lib/rustlib/src/rust/library \
        "${command[@]}" "-Zbuild-std${STD_CRATES:+=$STD_CRATES}" "${@:4}"
}

# cargo_windows SUBCOMMAND ARGUMENT...
cargo_windows() {
    need_packages gcc-mingw-w64-x86-64
    cross $WINDOWS_TARGET cargo "$@"
}

# debian_root PACKAGES DIR: a minimal Debian with systemd and these, separated by commas.
debian_root() {
    unshare -m mmdebstrap --quiet --variant=minbase "--include=systemd,systemd-sysv,dbus,ca-certificates,procps,iproute2,$1" bookworm "$2"
}

plain_root() { debian_root iptables "$1"; }

cloud_root() { debian_root iptables,curl,python3-cffi-backend,cloud-init "$1"; }

# rpm_root DIR: with the package managers, and with ssh for the cluster rig.
rpm_root() { debian_root iptables,openssh-server,openssh-client,sudo,rpm,dnf,zypper,createrepo-c,gnupg "$1"; }

# ssh_root DIR: for hosts that are reached over ssh, and for the machine that reaches them.
ssh_root() { debian_root iptables,openssh-server,openssh-client,sudo,ansible-core "$1"; }

# The real programs that the hosts of the cluster rig run.
need_the_control_plane() {
    local version
    cached kubectl conda_package kubernetes-client
    cached etcd-server unpacked_package etcd-server
    cached etcd-client unpacked_package etcd-client
    for version in 1.33.4 1.34.3; do
        cached "kubernetes-$version" conda_package "kubernetes-server=$version"
    done
}

new_key() {
    mkdir "$1"
    openssl genpkey -algorithm ed25519 -out "$1/key.pem"
}

# trust_key FILE: later builds accept updates that this key signs.
trust_key() {
    need_packages openssl
    SIGNING_KEY=$(realpath "$1")
    RKE2_INSTALL_UPDATE_KEY=$(openssl pkey -in "$SIGNING_KEY" -pubout -outform DER | tail -c 32 | od -An -v -tx1 | tr -d ' \n')
    export SIGNING_KEY RKE2_INSTALL_UPDATE_KEY
}

# The key of the release that is being tried, or else a throwaway one.
trust_a_key() {
    need_packages openssl
    cached trial-key new_key
    trust_key "${SIGNING_KEY:-$CACHE/trial-key/key.pem}"
}
