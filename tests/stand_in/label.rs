//! What makes one stand-in program into many releases.

use std::fs;
use std::io::{Read, Seek, SeekFrom};

/// The version and behaviour that a test appended to this program.
pub fn label() -> (String, String) {
    let own =
        if cfg!(windows) { std::env::current_exe().unwrap() } else { "/proc/self/exe".into() };
    let mut file = fs::File::open(own).unwrap();
    let mut tail = Vec::new();
    file.seek(SeekFrom::End(-100)).unwrap();
    file.read_to_end(&mut tail).unwrap();
    let tail = String::from_utf8_lossy(&tail);
    let (version, behaviour) = tail.rsplit('\n').next().unwrap().split_once(' ').unwrap();
    (version.into(), behaviour.into())
}

/// As RKE2 does, it calls itself by the name of its file.
#[allow(dead_code)]
pub fn print_version() {
    let program = std::env::current_exe().unwrap();
    println!("{} version {} (stand-in)", program.file_name().unwrap().display(), label().0);
}
