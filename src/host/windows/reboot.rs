//! Rebooting the machine, and the signs by which Windows asks for that.

use super::machine::{REBOOT_PENDING, system_program};
use crate::error::Result;
use crate::host::reboot::{COMMAND_VARIABLE, RebootNeed};
use crate::host::service::failure;
use crate::host::{Root, command};
use std::process::{Command, ExitStatus};
use std::time::Duration;
use windows_registry::LOCAL_MACHINE;

const SESSION_MANAGER: &str = r"SYSTEM\CurrentControlSet\Control\Session Manager";
const OF_WINDOWS_UPDATE: &str =
    r"SOFTWARE\Microsoft\Windows\CurrentVersion\WindowsUpdate\Auto Update\RebootRequired";
/// This key is volatile, so the next boot removes it.
const OF_THE_COMMAND: &str = r"SOFTWARE\rke2-install-reboot-required";
/// ERROR_FILE_NOT_FOUND, as an HRESULT.
const NOT_FOUND: i32 = 0x8007_0002_u32.cast_signed();

/// Windows counts its boots. The kubelet reports the same number in its Node.
pub fn boot_id() -> Option<String> {
    let key =
        LOCAL_MACHINE.open(format!(r"{SESSION_MANAGER}\Memory Management\PrefetchParameters"));
    Some(key.and_then(|key| key.get_u32("BootId")).ok()?.to_string())
}

/// Windows has no inhibitor locks.
pub fn require_no_inhibitor() -> Result<()> {
    Ok(())
}

/// After a few seconds, so that the caller gets its exit code.
pub fn reboot() -> Result<()> {
    const IS_IN_PROGRESS: i32 = 1115;
    const IS_SCHEDULED: i32 = 1190;
    let mut shutdown = system_program("shutdown.exe");
    shutdown.args(["/r", "/t", "10", "/d", "p:2:4"]);
    let ended = command::run_long(&mut shutdown, Duration::from_secs(60));
    match ended.map_err(|cause| failure("reboot", cause))? {
        ended if matches!(ended.status.code(), Some(0 | IS_IN_PROGRESS | IS_SCHEDULED)) => Ok(()),
        ended => Err(failure("reboot", ended.complaint())),
    }
}

/// PowerShell runs the text as it is. It fails at a cmdlet's first error, or with the exit code of
/// the last program.
pub fn shell_for(text: &str) -> Command {
    let script = format!(
        "$ErrorActionPreference = 'Stop'; $block = [scriptblock]::Create($env:{COMMAND_VARIABLE}); \
         $env:{COMMAND_VARIABLE} = $null; $global:LASTEXITCODE = 0; & $block; exit $LASTEXITCODE"
    );
    let mut shell = system_program(r"WindowsPowerShell\v1.0\powershell.exe");
    shell.args(["-NoProfile", "-NonInteractive", "-Command", &script]);
    // PowerShell 7 leaves its own modules in this variable, and version 5.1 cannot load them.
    shell.env_remove("PSModulePath").env(COMMAND_VARIABLE, text);
    shell
}

/// Whether the user's command has succeeded. An installer may ask for a reboot by its exit code
/// alone, and need not ask again when it is repeated. So this notes the request.
pub fn accept_the_command(_root: &Root, status: ExitStatus) -> Result<bool> {
    const DONE_BUT_FOR_A_REBOOT: i32 = 3010;
    if status.code() != Some(DONE_BUT_FOR_A_REBOOT) {
        return Ok(status.success());
    }
    let noted = LOCAL_MACHINE.options().write().create().volatile().open(OF_THE_COMMAND);
    noted.map_err(|cause| failure("note that the command asks for a reboot", cause))?;
    Ok(true)
}

pub fn reboot_need(_root: &Root) -> RebootNeed {
    let has_the_key = |key: &str| LOCAL_MACHINE.open(key).map(|_| true);
    let renames = LOCAL_MACHINE
        .open(SESSION_MANAGER)
        .and_then(|key| key.get_multi_string("PendingFileRenameOperations"))
        .map(|names| names.iter().any(|name| !name.is_empty()));
    let mut need = RebootNeed::No;
    for (sign, found) in [
        ("a command has ended with exit code 3010", has_the_key(OF_THE_COMMAND)),
        ("Windows Update waits for it", has_the_key(OF_WINDOWS_UPDATE)),
        ("a component of Windows waits for it", has_the_key(REBOOT_PENDING)),
        ("files are to be replaced at the next boot", renames),
    ] {
        match found {
            Ok(true) => return RebootNeed::Yes(sign.into()),
            Err(cause) if cause.code().0 != NOT_FOUND => {
                need = RebootNeed::Unknown(format!("the registry cannot be read: {cause}"));
            }
            Ok(false) | Err(_) => {}
        }
    }
    need
}
