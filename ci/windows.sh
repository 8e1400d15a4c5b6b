#!/usr/bin/env bash
# Builds for Windows and tests under Wine.
#   ci/windows.sh suite [ARGUMENT...]   the unit tests and tests/cli, as Windows programs
#   ci/windows.sh rig [ARGUMENT...]     tests/wine: the registry and the service
#   ci/windows.sh [both [ARGUMENT...]]  one after the other
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

# Debian's Wine has no preloader, so a randomly placed heap can cover the page that Windows has at
# 0x7ffe0000. About one start in 10,000 then exits with 1 before the program runs.
ADDR_NO_RANDOMIZE=0x40000
((0x$(cat /proc/self/personality) & ADDR_NO_RANDOMIZE)) || exec setarch --addr-no-randomize ci/windows.sh "$@"

# Without its debugger, a program that faults ends instead of hanging.
export WINEDEBUG=-all WINEDLLOVERRIDES="mscoree=;mshtml=;powershell.exe,dism.exe,shutdown.exe=n,b;winedbg.exe=d" LC_ALL=C.UTF-8
unset DISPLAY

wine_prefix() {
    WINEPREFIX=$1 wine wineboot -i >/dev/null 2>&1
    # With no display, windows can be made only through the null driver.
    WINEPREFIX=$1 wine reg add 'HKCU\Software\Wine\Drivers' /v Graphics /d null /f >/dev/null 2>&1
    WINEPREFIX=$1 wineserver -w
}

need_packages gcc-mingw-w64-x86-64 iproute2 wine wine64
cached wine-prefix wine_prefix
cached powershell conda_program powershell
cached kubernetes conda_package kubernetes-server
cached kubectl conda_package kubernetes-client
cached etcd conda_package etcd
trust_a_key

# Every run works on a copy, which is ended and removed on exit.
work=$(mktemp -d)
export WINEPREFIX=$work/prefix
trap 'wineserver -k 2>/dev/null || true; wineserver -w; rm -rf "$work"' EXIT
cp -a "$CACHE/wine-prefix" "$WINEPREFIX"
system32=$WINEPREFIX/drive_c/windows/system32
[ -e "$system32/bcryptprimitives.dll" ] ||
    x86_64-w64-mingw32-gcc -Wall -Werror -shared -o "$system32/bcryptprimitives.dll" tests/wine/bcryptprimitives.c
x86_64-w64-mingw32-gcc -Wall -Werror -municode -o "$system32/probe.exe" tests/wine/probe.c -lversion -lcrypt32
x86_64-w64-mingw32-gcc -Wall -Werror -shared -o "$system32/vmcompute.dll" tests/wine/vmcompute.c -lole32

cargo_windows build --bins --examples
part=${1:-both}
shift || true
case $part in suite | rig | both) ;; *) die "the first argument is suite, rig or both" ;; esac

if [ "$part" != rig ]; then
    # Wine's own processes would otherwise start under cargo and hold on to its pipes.
    wineserver -p
    wine wineboot >/dev/null 2>&1
    CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine cargo_windows test --no-fail-fast --lib --test cli -- "$@"
    wineserver -k
    wineserver -w
fi
if [ "$part" != suite ]; then
    need_root "the Wine rig"
    need_packages libwrap0 mmdebstrap nftables openssh-client systemd-container
    cached ssh-rig ssh_root
    need_the_control_plane
    cargo build --locked --examples
    RIG_CACHE=$CACHE RIG_WINE_TEMPLATE=$WINEPREFIX RIG_WINDOWS_BUILD=$(realpath "${CARGO_TARGET_DIR:-target}/$WINDOWS_TARGET/debug") \
        cargo test --locked --test wine -- --test-threads 3 "$@"
fi
