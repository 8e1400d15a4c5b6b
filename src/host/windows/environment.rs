//! The machine's `Path` and the settings of services, in the registry.

use super::wide;
use crate::error::Result;
use crate::host::search_path::MachinePath;
use crate::host::service::failure;
use std::path::Path;
use std::{io, ptr};
use windows_registry::{CURRENT_USER, Key, LOCAL_MACHINE, Type, Value};
use windows_sys::Win32::System::Environment::ExpandEnvironmentStringsW;
use windows_sys::Win32::UI::WindowsAndMessaging::{
    HWND_BROADCAST, SMTO_ABORTIFHUNG, SendMessageTimeoutW, WM_SETTINGCHANGE,
};

const MACHINE: &str = r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment";
const SERVICES: &str = r"SYSTEM\CurrentControlSet\Services";
const NOT_FOUND: i32 = 0x8007_0002_u32 as i32;

fn read_value(key: &Key, name: &str) -> io::Result<Option<Value>> {
    match key.get_value(name) {
        Err(cause) if cause.code().0 == NOT_FOUND => Ok(None),
        value => Ok(Some(value?)),
    }
}

/// Fails on what is not text rather than write back something else.
fn text_of(value: &Value) -> io::Result<String> {
    if !matches!(value.ty(), Type::String | Type::ExpandString | Type::MultiString) {
        return Err(io::Error::other("the registry value is not text"));
    }
    let text = String::from_utf16(value.as_wide()).map_err(io::Error::other)?;
    Ok(text.trim_end_matches('\0').to_owned())
}

fn read_path(key: &Key) -> io::Result<(String, Type)> {
    match read_value(key, "Path")? {
        Some(value) => Ok((text_of(&value)?, value.ty())),
        None => Ok((String::new(), Type::ExpandString)),
    }
}

pub fn machine_path() -> Result<Option<MachinePath>> {
    let read = || read_path(&LOCAL_MACHINE.open(MACHINE)?);
    let (path, _) = read().map_err(|cause| failure("read the machine's Path", cause))?;
    // Entry by entry, since the call has a length limit of its own.
    Ok(Some(MachinePath { expanded: path.split(';').map(expand).collect::<Vec<_>>().join(";") }))
}

/// A variable of the machine, which every service gets from the next boot on.
pub fn variable_of_all_services(name: &str) -> Option<String> {
    Some(expand(&text_of(&LOCAL_MACHINE.open(MACHINE).ok()?.get_value(name).ok()?).ok()?))
}

/// The user's proxy and the exceptions from it, if that is turned on.
pub fn internet_settings() -> Option<(String, String)> {
    let key = r"Software\Microsoft\Windows\CurrentVersion\Internet Settings";
    let key = CURRENT_USER.open(key).ok()?;
    if key.get_u32("ProxyEnable").ok()? == 0 {
        return None;
    }
    Some((key.get_string("ProxyServer").ok()?, key.get_string("ProxyOverride").unwrap_or_default()))
}

/// The MSI notes where it has put the binary.
pub fn is_from_the_msi(program: &Path) -> bool {
    let dir = LOCAL_MACHINE.open(r"SOFTWARE\rke2-install").and_then(|key| key.get_string("Folder"));
    dir.is_ok_and(|dir| program.parent() == Some(Path::new(&dir)))
}

pub(super) fn expand(entry: &str) -> String {
    if !entry.contains('%') {
        return entry.to_owned();
    }
    let source = wide(entry);
    let mut buffer = vec![0u16; 32 << 10];
    // SAFETY: `source` ends in NUL, and `buffer` has the length that is passed.
    let length = unsafe {
        ExpandEnvironmentStringsW(source.as_ptr(), buffer.as_mut_ptr(), buffer.len() as u32)
    };
    let expanded = (length as usize).checked_sub(1).and_then(|length| buffer.get(..length));
    expanded.map_or_else(|| entry.to_owned(), String::from_utf16_lossy)
}

/// Rewrites the unexpanded value, keeping its registry type.
pub fn edit_machine_path(edit: impl FnOnce(&str) -> String) -> Result<()> {
    let write = || -> io::Result<()> {
        let key = LOCAL_MACHINE.options().read().write().open(MACHINE)?;
        let (path, kind) = read_path(&key)?;
        let bytes: Vec<u8> = wide(edit(&path)).into_iter().flat_map(u16::to_le_bytes).collect();
        Ok(key.set_bytes("Path", kind, &bytes)?)
    };
    write().map_err(|cause| failure("change the machine's Path", cause))?;
    announce_change();
    Ok(())
}

/// Makes Explorer, and so each new shell, read the environment again.
fn announce_change() {
    let area = wide("Environment");
    // SAFETY: `area` ends in NUL and outlives the call, which waits at most a second per window.
    unsafe {
        let area = area.as_ptr() as isize;
        SendMessageTimeoutW(
            HWND_BROADCAST,
            WM_SETTINGCHANGE,
            0,
            area,
            SMTO_ABORTIFHUNG,
            1000,
            ptr::null_mut(),
        )
    };
}

fn service_key(name: &str) -> String {
    format!(r"{SERVICES}\{}", super::services::registered_name(name))
}

pub(super) fn is_delayed(name: &str) -> bool {
    LOCAL_MACHINE.open(service_key(name)).and_then(|key| key.get_u32("DelayedAutostart")) == Ok(1)
}

pub(super) fn store_delay(name: &str, is_delayed: bool) -> io::Result<()> {
    Ok(LOCAL_MACHINE.create(service_key(name))?.set_u32("DelayedAutostart", is_delayed.into())?)
}

fn event_source_key(name: &str) -> String {
    format!(r"{SERVICES}\EventLog\Application\{name}")
}

/// Without it, the Event Viewer shows no text for the service's lines.
pub(super) fn add_event_source(name: &str) -> io::Result<()> {
    const INFORMATION_WARNING_AND_ERROR: u32 = 7;
    let key = LOCAL_MACHINE.create(event_source_key(name))?;
    key.set_expand_string("EventMessageFile", r"%SystemRoot%\System32\EventCreate.exe")?;
    key.set_u32("CustomSource", 1)?;
    Ok(key.set_u32("TypesSupported", INFORMATION_WARNING_AND_ERROR)?)
}

pub(super) fn remove_event_source(name: &str) {
    let _ = LOCAL_MACHINE.remove_tree(event_source_key(name));
}

/// False in a container with services of its own. A HostProcess container has the host's.
pub fn sees_the_host() -> bool {
    LOCAL_MACHINE
        .open(r"SYSTEM\CurrentControlSet\Control")
        .and_then(|key| key.get_value("ContainerType"))
        .is_err()
}

/// The program that NSSM runs for the service.
pub(super) fn wrapped_program(name: &str) -> Option<String> {
    let key = LOCAL_MACHINE.open(format!(r"{}\Parameters", service_key(name))).ok()?;
    Some(expand(&text_of(&key.get_value("Application").ok()?).ok()?))
}

pub(super) fn service_list(name: &str, list: &str) -> io::Result<Vec<String>> {
    let value = read_value(&LOCAL_MACHINE.open(service_key(name))?, list)?;
    let text = value.as_ref().map(text_of).transpose()?.unwrap_or_default();
    Ok(text.split('\0').filter(|entry| !entry.is_empty()).map(str::to_owned).collect())
}

pub(super) fn set_service_list(name: &str, list: &str, entries: &[String]) -> io::Result<()> {
    let key = LOCAL_MACHINE.options().read().write().open(service_key(name))?;
    if !entries.is_empty() {
        key.set_multi_string(list.to_owned(), entries)?;
    } else if read_value(&key, list)?.is_some() {
        key.remove_value(list)?;
    }
    Ok(())
}
