//! Facts of the machine as a whole, and its terminal.

use crate::host::platform::WindowsFacts;
use std::os::windows::io::AsRawHandle;
use windows_registry::LOCAL_MACHINE;
use windows_sys::Win32::System::Console::{GetConsoleMode, SetConsoleMode};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

const VERSION: &str = r"SOFTWARE\Microsoft\Windows NT\CurrentVersion";
const REBOOT_PENDING: &str =
    r"SOFTWARE\Microsoft\Windows\CurrentVersion\Component Based Servicing\RebootPending";

pub fn memory() -> Option<u64> {
    let mut status =
        MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: `status` states its own size.
    super::succeeded(unsafe { GlobalMemoryStatusEx(&mut status) })
        .ok()
        .map(|()| status.ullTotalPhys)
}

pub fn windows_facts() -> WindowsFacts {
    let has_key = |key: &str| LOCAL_MACHINE.open(key).is_ok();
    // The feature brings these two services with the reboot that completes it.
    let is_there = ["hns", "vmcompute"]
        .iter()
        .all(|name| has_key(&format!(r"SYSTEM\CurrentControlSet\Services\{name}")));
    WindowsFacts {
        build: LOCAL_MACHINE
            .open(VERSION)
            .and_then(|key| key.get_string("CurrentBuildNumber"))
            .ok()
            .and_then(|build| build.parse().ok()),
        has_containers_feature: is_there,
        awaits_reboot: has_key(REBOOT_PENDING),
    }
}

/// Puts the console back as it was, for a prompt that is abandoned with its echo off.
pub struct TerminalMode(Option<u32>);

impl TerminalMode {
    pub fn save() -> Self {
        let mut mode = 0;
        // SAFETY: the handle is this process's own, and `mode` is a live local.
        Self(
            (unsafe { GetConsoleMode(std::io::stdin().as_raw_handle(), &mut mode) } != 0)
                .then_some(mode),
        )
    }
}

impl Drop for TerminalMode {
    fn drop(&mut self) {
        // SAFETY: the handle is this process's own.
        let _ =
            self.0.map(|mode| unsafe { SetConsoleMode(std::io::stdin().as_raw_handle(), mode) });
    }
}
