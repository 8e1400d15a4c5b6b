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
    apt-get update -qq || true
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# cached NAME COMMAND...: fills $CACHE/NAME once. The command gets the folder as its last argument.
cached() {
    local dir=$CACHE/$1
    shift
    [ ! -e "$dir.done" ] || return 0
    rm -rf "$dir"
    "$@" "$dir"
    touch "$dir.done"
}

# unpacked_package NAME DIR: a Debian package's files, without starting its service.
unpacked_package() {
    mkdir -p "$2"
    (cd "$2" && { apt-get download -qq "$1" || { apt-get update -qq; apt-get download -qq "$1"; }; } && dpkg -x ./*.deb .)
}

# conda_package SPEC DIR
conda_package() {
    command -v micromamba >/dev/null || die "micromamba is needed to fetch $1 from conda-forge"
    micromamba create -q -y -p "$2" -c conda-forge --no-deps "$1" >/dev/null
}

# cargo_windows SUBCOMMAND ARGUMENT...: cargo for Windows. Where rustup cannot supply the
# target's standard library, cargo builds it from source.
cargo_windows() {
    local subcommand=$1 version
    shift
    need_packages gcc-mingw-w64-x86-64
    if [ -d "$(rustc --print target-libdir --target $WINDOWS_TARGET)" ] ||
        timeout 120 rustup target add $WINDOWS_TARGET >/dev/null 2>&1; then
        cargo "$subcommand" --locked --target $WINDOWS_TARGET "$@"
        return
    fi
    version=$(rustc --version | cut -d' ' -f2)
    cached "rust-src-$version" conda_package "rust-src=$version"
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$CACHE/rust-src-$version/lib/rustlib/src/rust/library \
        cargo "$subcommand" --locked -Zbuild-std --target $WINDOWS_TARGET "$@"
}

# debian_root DIR: a minimal Debian with systemd.
debian_root() {
    debootstrap --variant=minbase --include=systemd,systemd-sysv,dbus,ca-certificates,procps,iproute2,iptables bookworm "$1" >/dev/null
}

# rpm_root DIR: the same with real dnf and zypper, and what makes and signs a repository.
rpm_root() {
    debootstrap --variant=minbase --include=systemd,systemd-sysv,dbus,ca-certificates,procps,iproute2,iptables,rpm,dnf,zypper,createrepo-c,gnupg bookworm "$1" >/dev/null
}

# cloud_root DIR: the same with real cloud-init.
cloud_root() {
    debootstrap --variant=minbase --include=systemd,systemd-sysv,dbus,ca-certificates,procps,iproute2,iptables,curl,cloud-init bookworm "$1" >/dev/null
}

# conda_program SPEC DIR: with all that it needs to run.
conda_program() {
    micromamba create -q -y -p "$2" -c conda-forge "$1" >/dev/null
}
