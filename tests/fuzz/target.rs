//! One program for all readers, so that it is linked once. `READER` names the one to try.

#![no_main]

use std::sync::LazyLock;

static READER: LazyLock<fn(&[u8]) -> bool> = LazyLock::new(|| {
    let name = std::env::var("READER").unwrap_or_default();
    let found = rke2_install::fuzzing::READERS.iter().find(|(own, _)| *own == name);
    found.expect("READER names no reader").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    READER(bytes);
});
