//! Faults that a test has written into `/scene`, for the parts that are only played.
//!
//! A file there is named after a component, or after a point in RKE2's start. Its lines are logged.
//! A last line of `!exit` or `!hang` then ends or stalls the program. Lines that start with a klog
//! severity and a space, or with `level=`, get their usual time.

use crate::node::sleep;
use std::fs;
use std::time::SystemTime;

/// False if the test has no such file.
pub fn play(name: &str, mut log: impl FnMut(String)) -> bool {
    let Ok(text) = fs::read_to_string(format!("/scene/{name}")) else { return false };
    let (lines, ending) = text.rsplit_once("\n!").unwrap_or((&text, ""));
    // A program that goes on says the same again.
    for _ in 0..if ending.trim() == "exit" { 1 } else { 3 } {
        lines.lines().for_each(|line| log(stamped(line)));
    }
    fs::write(format!("/scene/.{name}"), "").unwrap();
    match ending.trim() {
        "exit" => std::process::exit(1),
        "hang" => sleep(86_400.0),
        _ => {}
    }
    true
}

pub fn at(point: &str) {
    play(point, |line| eprintln!("{line}"));
}

/// containerd puts this before each line of a container.
pub fn in_a_pod(name: &str) {
    play(name, |line| eprintln!("{} stderr F {line}", now()));
}

fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

pub fn stamped(line: &str) -> String {
    let now = now();
    match line.split_once(' ') {
        Some((severity @ ("I" | "W" | "E" | "F"), text)) => {
            format!(
                "{severity}{}{} {}.000001 1 a.go:1] {text}",
                &now[5..7],
                &now[8..10],
                &now[11..19]
            )
        }
        _ if line.starts_with("level=") => format!("time=\"{now}\" {line}"),
        _ => line.into(),
    }
}
