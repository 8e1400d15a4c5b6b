//! vmcompute.dll, the way to the Host Network Service and to the layers of containers.

use super::wide;
use serde_json::Value;
use std::ffi::CStr;
use std::path::Path;
use std::{io, mem, ptr};
use windows_sys::Win32::System::Com::CoTaskMemFree;
use windows_sys::Win32::System::LibraryLoader::{
    GetProcAddress, LOAD_LIBRARY_SEARCH_SYSTEM32, LoadLibraryExW,
};

type AnyFunction = unsafe extern "system" fn() -> isize;

/// The library comes with the Containers feature, so it is loaded only when it is needed.
fn function(name: &CStr) -> io::Result<AnyFunction> {
    let library = wide("vmcompute.dll");
    // SAFETY: both names end in NUL. The library comes from System32 alone, and stays loaded.
    let found = unsafe {
        let library =
            LoadLibraryExW(library.as_ptr(), ptr::null_mut(), LOAD_LIBRARY_SEARCH_SYSTEM32);
        if library.is_null() { None } else { GetProcAddress(library, name.as_ptr().cast()) }
    };
    found.ok_or(io::ErrorKind::Unsupported.into())
}

fn succeeded(result: i32) -> io::Result<()> {
    if result < 0 { Err(io::Error::from_raw_os_error(result)) } else { Ok(()) }
}

pub(super) fn hns(method: &str, path: &str) -> io::Result<Value> {
    type HnsCall =
        unsafe extern "system" fn(*const u16, *const u16, *const u16, *mut *mut u16) -> i32;
    let [method, path, request] = [method, path, ""].map(wide);
    let mut response = ptr::null_mut();
    // SAFETY: HNSCall has this signature, takes NUL-terminated strings, and returns one that is
    // ours to free.
    let (result, response) = unsafe {
        let call = mem::transmute::<AnyFunction, HnsCall>(function(c"HNSCall")?);
        let result = call(method.as_ptr(), path.as_ptr(), request.as_ptr(), &mut response);
        let text = super::narrow(response);
        CoTaskMemFree(response.cast());
        (result, text)
    };
    succeeded(result)?;
    let response: Value = serde_json::from_str(&response)?;
    match response.get("Success").and_then(Value::as_bool) {
        Some(true) => Ok(response.get("Output").cloned().unwrap_or_default()),
        _ => Err(io::Error::other(
            response.get("Error").and_then(Value::as_str).unwrap_or("HNS refused").to_owned(),
        )),
    }
}

#[repr(C)]
struct DriverInfo {
    flavour: usize,
    home: *const u16,
}

/// A layer's files have access lists and hard links that no ordinary deletion gets past.
pub fn destroy_layer(dir: &Path) -> io::Result<()> {
    type LayerCall = unsafe extern "system" fn(*const DriverInfo, *const u16) -> i32;
    const FILTER_DRIVER: usize = 1;
    let home = wide("");
    let driver = DriverInfo { flavour: FILTER_DRIVER, home: home.as_ptr() };
    let dir = wide(dir);
    let call = |name: &CStr| {
        // SAFETY: all three functions have this signature, and both strings end in NUL.
        succeeded(unsafe {
            mem::transmute::<AnyFunction, LayerCall>(function(name)?)(&driver, dir.as_ptr())
        })
    };
    // A container that was killed leaves its layer mounted. For any other layer these two fail.
    let _ = call(c"UnprepareLayer");
    let _ = call(c"DeactivateLayer");
    call(c"DestroyLayer")
}
