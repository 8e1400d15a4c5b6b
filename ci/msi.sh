#!/usr/bin/env bash
# Signs the Windows program in place and packs it into a signed MSI, for ci/release.sh.
#   ci/msi.sh PROGRAM.exe VERSION OUTPUT.msi
# Without WINDOWS_CERTIFICATE, a PKCS#12 file, nothing is signed. WINDOWS_CERTIFICATE_PASSWORD and
# WINDOWS_TIMESTAMP_URL are optional.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

[ $# = 3 ] || die "give the program, its version and the output"
program=$(realpath "$1") version=$2 msi=$(realpath -m "$3")
need_packages msitools osslsigncode wixl
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# sign FILE
sign() {
    [ -n "${WINDOWS_CERTIFICATE:-}" ] || return 0
    local options=(-pkcs12 "$WINDOWS_CERTIFICATE" -h sha256 -n rke2-install)
    if [ -n "${WINDOWS_CERTIFICATE_PASSWORD:-}" ]; then
        printenv WINDOWS_CERTIFICATE_PASSWORD >"$work/password"
        options+=(-readpass "$work/password")
    fi
    [ -z "${WINDOWS_TIMESTAMP_URL:-}" ] || options+=(-ts "$WINDOWS_TIMESTAMP_URL")
    osslsigncode sign "${options[@]}" -in "$1" -out "$work/signed" >&2
    mv "$work/signed" "$1"
}

sign "$program"
cp "$program" "$work/rke2-install.exe"
cp LICENSE packaging/rke2-install.wxs "$work"
# An MSI's version is three numbers, without a suffix such as -rc.1.
(cd "$work" && wixl --arch x64 -D "Version=${version%%[-+]*}" -o "$msi" rke2-install.wxs)

# Debian 12's wixl cannot set a variable. The name's prefix means: set it on install, take it out
# on removal, and do so for the machine.
msibuild "$msi" \
    -q "CREATE TABLE Environment (Environment CHAR(72) NOT NULL, Name CHAR(255) NOT NULL LOCALIZABLE,
        Value CHAR(255) LOCALIZABLE, Component_ CHAR(72) NOT NULL PRIMARY KEY Environment)" \
    -q "INSERT INTO Environment (Environment, Name, Value, Component_)
        VALUES ('Path', '=-*Path', '[~];[INSTALLDIR]', 'Program')" \
    -q "INSERT INTO InstallExecuteSequence (Action, Sequence) VALUES ('RemoveEnvironmentStrings', 3300)" \
    -q "INSERT INTO InstallExecuteSequence (Action, Sequence) VALUES ('WriteEnvironmentStrings', 5200)"
sign "$msi"
