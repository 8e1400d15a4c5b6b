//! A Wine prefix as a host that is reached over ssh. Debian's sshd stands in for that of Windows.

use crate::machine::{Machine, V1};
use crate::site::{HOME, Site};
use crate::support::daemon::cached;
use crate::support::release::Tarball;
use crate::support::run::{Finish, eventually};
use crate::support::signing::{key, signed};
use crate::support::tool;
use std::fs;
use std::net::TcpStream;
use std::process::{Child, Command};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const OF_STDIN: &str = "-NoProfile -NonInteractive -Command -";
const BOOT_COUNT: &str =
    r"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters";

/// The machine is win1 at 10.9.0.9, and this thread is in its network afterwards.
pub fn boot_beside(site: &Site) -> Machine {
    let machine = Machine::boot();
    let link = format!(
        "ip link add eth0 type veth peer name windows netns {}
         ip address add 10.9.0.9/24 dev eth0; ip link set eth0 up; ip route add default via 10.9.0.254",
        site.operator.pid()
    );
    Command::new("sh").args(["-ec", &link]).finish().ok();
    site.operator.sh("ip link set windows up master switch; echo 10.9.0.9 win1 >>/etc/hosts");
    machine
}

/// Only the stand-in gets a request for a reboot, and it runs in this test's own prefix.
pub fn play_the_reboots(machine: &Machine) {
    machine.set_value(BOOT_COUNT, "BootId", "REG_DWORD", "0");
    machine.write("booted", "");
    machine.play("shutdown.exe");
    let shutdown = fs::read(machine.path("windows/system32/shutdown.exe")).unwrap();
    assert!(shutdown == Machine::stand_in(V1, "sound"));
    assert!(machine.path("").starts_with(std::env::temp_dir()));
}

pub fn publish_the_tool(site: &Site, is_windows: bool, program: &[u8]) {
    let (name, archive) = tool::archive(is_windows, VERSION, program);
    tool::publish(&site.mirror, VERSION, &name, &signed(&name, &archive, key()));
}

pub fn publish_for_windows(site: &Site, version: &str) {
    let tarball = Tarball::windows(Machine::stand_in(version, "sound")).bytes();
    let list = site.mirror.get(&format!("{version}/sha256sum-amd64.txt"));
    site.mirror.publish_as(version, "rke2.windows-amd64.tar.gz", "windows.txt", &tarball);
    let of_windows = site.mirror.get(&format!("{version}/windows.txt"));
    site.mirror.put(&format!("{version}/sha256sum-amd64.txt"), [list, of_windows].concat());
}

pub struct Sshd(Child);

impl Sshd {
    /// Like that of Windows, it hands each command to cmd, in the user's profile. Wine has no
    /// PowerShell, so a script on stdin goes to the one for Linux.
    pub fn start(site: &Site, machine: &Machine) -> Self {
        let dir = machine.path("sshd");
        let profile = machine.path("users/ops");
        fs::create_dir_all(&profile).unwrap();
        machine.write(
            "sshd/key",
            fs::read(site.operator.path("/etc/ssh/ssh_host_ed25519_key")).unwrap(),
        );
        machine.write(
            "sshd/keys",
            fs::read(site.operator.path(&format!("{HOME}/.ssh/id_ed25519.pub"))).unwrap(),
        );
        machine.write("sshd/windows.ps1", include_str!("windows.ps1"));
        let variables = ["WINEDEBUG", "WINEDLLOVERRIDES"]
            .map(|name| format!("{name}='{}'", std::env::var(name).unwrap()));
        machine.write(
            "sshd/shell",
            format!(
                "cd {profile}; [ \"$SSH_ORIGINAL_COMMAND\" != sftp ] || exec {sftp}
                 export {variables} WINEPREFIX={prefix}
                 [ \"$SSH_ORIGINAL_COMMAND\" = 'powershell {OF_STDIN}' ] || exec wine cmd /c \"$SSH_ORIGINAL_COMMAND\"
                 {{ echo '. ../../sshd/windows.ps1'; cat; }} | DOTNET_ROOT={powershell}/lib/dotnet \
                 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 POWERSHELL_TELEMETRY_OPTOUT=1 TERM=dumb {powershell}/bin/pwsh {OF_STDIN}",
                powershell = cached("powershell"),
                profile = profile.display(),
                sftp = cached("ssh-rig/usr/lib/openssh/sftp-server"),
                variables = variables.join(" "),
                prefix = machine.path("..").display(),
            ),
        );
        let dir = dir.display();
        machine.write(
            "sshd/config",
            format!(
                "HostKey {dir}/key\nAuthorizedKeysFile {dir}/keys\nStrictModes no\nPidFile none\n\
                 Subsystem sftp sftp\nForceCommand sh {dir}/shell\n"
            ),
        );
        // The accounts that it needs exist only in its own view of the files.
        let script = format!(
            "chmod 600 {dir}/key; printf 'root:*:0:0::/:/bin/sh\\nsshd:*:99:99::/:/bin/false\\n' >{dir}/passwd
             echo 'root:*:::::::' >{dir}/shadow
             mount --bind {dir}/passwd /etc/passwd; mount --bind {dir}/shadow /etc/shadow
             mount -t tmpfs none /run; mkdir -m 755 /run/sshd; exec {} -D -f {dir}/config",
            cached("ssh-rig/usr/sbin/sshd")
        );
        let sshd =
            Self(Command::new("unshare").args(["-m", "sh", "-ec", &script]).spawn().unwrap());
        eventually("sshd listens", || TcpStream::connect("127.0.0.1:22").is_ok());
        sshd
    }

    /// Plays a reboot that the machine has been asked for, and counts it in `boots`.
    pub fn reboot_if_asked(&mut self, site: &Site, machine: &Machine, boots: &mut u32) {
        if fs::remove_file(machine.path("reboot-asked")).is_err() {
            return;
        }
        self.end();
        machine.reboot_with_the_feature();
        *boots += 1;
        machine.set_value(BOOT_COUNT, "BootId", "REG_DWORD", &boots.to_string());
        machine.write("booted", "");
        *self = Self::start(site, machine);
    }

    fn end(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.end();
    }
}
