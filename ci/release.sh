#!/usr/bin/env bash
# Builds all that a release publishes into target/dist, and tries it out.
#   ci/release.sh KEY.pem   signs with that Ed25519 key; RKE2_INSTALL_UPDATE_URL says where it will be
#   ci/release.sh --trial   signs with a throwaway key and a throwaway certificate
# ci/msi.sh names the variables for signing the Windows program and its MSI.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

case ${1:-} in
--trial) trust_a_key ;;
*.pem) trust_key "$1" ;;
*) die "name the signing key, a .pem file, or pass --trial" ;;
esac
need_packages dpkg-dev git python3-venv qemu-user rpm zip
zig_tools() { python3 -m venv "$1" && "$1/bin/pip" install -q -r ci/zig-requirements.txt; }
cached zig zig_tools

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
dist=$target/dist
version=$(cargo pkgid | sed 's/.*[#@]//')
summary=$(sed -n 's/^description = "\(.*\)"/\1/p' Cargo.toml)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf "$dist"
mkdir -p "$dist"
export STD_CRATES=std,panic_abort SOURCE_DATE_EPOCH
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)

# deb TREE ARCH
deb() {
    cp -r "$1" "$1-deb"
    mkdir "$1-deb/DEBIAN"
    printf '%s\n' 'Package: rke2-install' "Version: ${version/-/\~}" "Architecture: $2" 'Section: admin' 'Priority: optional' \
        'Maintainer: The rke2-install authors' 'Recommends: ca-certificates' "Description: $summary" >"$1-deb/DEBIAN/control"
    dpkg-deb -Zxz --root-owner-group --build "$1-deb" "$dist/rke2-install_${version}_$2.deb" >/dev/null
}

# rpm_package TREE MACHINE
rpm_package() {
    cp -r "$1" "$1-rpm"
    mv "$1-rpm/usr/share/zsh/"{vendor-completions,site-functions}
    {
        printf '%s\n' 'Name: rke2-install' "Version: ${version/-/\~}" 'Release: 1' "Summary: $summary" 'License: Apache-2.0' \
            'AutoReqProv: no' %description "$summary." %install "cp -r $1-rpm/. %buildroot" %files
        find "$1-rpm" -type f -printf '/%P\n'
    } >"$work/spec"
    rpmbuild --quiet -bb --target "$2" "$work/spec" -D "_topdir $work/rpm" -D "_dbpath $work/rpm/db" -D "_rpmdir $dist" \
        -D "_rpmfilename rke2-install-$version.$2.rpm" -D '__os_install_post %nil' -D '_build_id_links none' >/dev/null
}

for pair in amd64:x86_64 arm64:aarch64; do
    arch=${pair%:*} machine=${pair#*:}
    triple=$machine-unknown-linux-musl tree=$work/$arch
    program=$target/$triple/release/rke2-install
    linking=()
    has_target "$triple" || linking=(-- -C link-self-contained=no)
    PATH=$CACHE/zig/bin:$PATH cross "$triple" cargo-zigbuild rustc --release --bin rke2-install "${linking[@]}"
    [ "$(stat -c %s "$program")" -lt 12000000 ] || die "$program is not under 12 MB"
    # User data fetches the bare program.
    cp "$program" "$dist/rke2-install-linux-$arch"
    tar czf "$dist/rke2-install-$version-linux-$arch.tar.gz" --owner=0 --group=0 --sort=name --mtime="@$SOURCE_DATE_EPOCH" \
        LICENSE README.md CHANGELOG.md completions man -C "${program%/*}" rke2-install
    install -D "$program" "$tree/usr/bin/rke2-install"
    install -Dm644 -t "$tree/usr/share/man/man1" man/*.1
    gzip -9n "$tree/usr/share/man/man1"/*
    install -Dm644 completions/rke2-install.bash "$tree/usr/share/bash-completion/completions/rke2-install"
    install -Dm644 -t "$tree/usr/share/zsh/vendor-completions" completions/_rke2-install
    install -Dm644 -t "$tree/usr/share/fish/vendor_completions.d" completions/rke2-install.fish
    install -Dm644 LICENSE "$tree/usr/share/doc/rke2-install/copyright"
    deb "$tree" "$arch"
    rpm_package "$tree" "$machine"
done

cargo_windows build --release --bin rke2-install
program=$work/rke2-install.exe
cp "$target/$WINDOWS_TARGET/release/rke2-install.exe" "$program"
if [ "$1" = --trial ] && [ -z "${WINDOWS_CERTIFICATE:-}" ]; then
    openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=trial -addext extendedKeyUsage=codeSigning \
        -keyout "$work/trial.key" -out "$work/trial.pem" 2>/dev/null
    openssl pkcs12 -export -inkey "$work/trial.key" -in "$work/trial.pem" -passout pass:trial -out "$work/trial.pfx"
    export WINDOWS_CERTIFICATE=$work/trial.pfx WINDOWS_CERTIFICATE_PASSWORD=trial
fi
msi=$dist/rke2-install-$version-windows-amd64.msi
ci/msi.sh "$program" "$version" "$msi"
if [ -e "$work/trial.pem" ]; then
    for file in "$program" "$msi"; do osslsigncode verify -CAfile "$work/trial.pem" -in "$file" >/dev/null; done
fi
cp "$program" "$dist/rke2-install-windows-amd64.exe"
zip -qjX "$dist/rke2-install-$version-windows-amd64.zip" "$program" LICENSE README.md CHANGELOG.md completions/rke2-install.ps1

unset STD_CRATES SOURCE_DATE_EPOCH
cargo run -q --locked --example sign -- "$dist"/*.tar.gz "$dist"/*.zip
(
    cd "$dist"
    sha256sum rke2-install* >SHA256SUMS
    openssl pkey -in "$SIGNING_KEY" -pubout -out public-key.pem
    openssl pkeyutl -sign -rawin -inkey "$SIGNING_KEY" -in SHA256SUMS -out SHA256SUMS.sig
    openssl pkeyutl -verify -rawin -pubin -inkey public-key.pem -in SHA256SUMS -sigfile SHA256SUMS.sig
)

# As a user of cargo would get it, outside the checkout. Unoptimised, since the packaging is on trial.
cargo package -q --locked --no-verify --allow-dirty
tar xzf "$target/package/rke2-install-$version.crate" -C "$work"
checkout=$PWD
(
    cd "$work"
    install=(cargo install -q --locked --debug --target-dir "$target")
    "${install[@]}" --root from-crate --path "rke2-install-$version"
    "${install[@]}" --root from-git --git "file://$checkout"
)
RIG_DIST=$dist RIG_INSTALLED=$work ci/systemd.sh --ignored shipped
RIG_DIST=$dist ci/windows.sh rig --ignored shipped
ls -l "$dist"
