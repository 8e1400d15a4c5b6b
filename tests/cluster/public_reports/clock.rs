//! Times in the recent past, as the API and the logs write them.

use std::time::{Duration, SystemTime};

/// The age of every object, and of every fault, in seconds.
pub const AGE: u64 = 25 * 60;

pub fn ago(seconds: u64) -> String {
    humantime::format_rfc3339_seconds(SystemTime::now() - Duration::from_secs(seconds)).to_string()
}

pub fn in_microseconds(time: &str) -> String {
    time.replace('Z', ".204816Z")
}

/// Gives a line the time that its program would: klog's after a severity and a space, logrus's before
/// `level=`, and Calico's before a level and a process id.
pub fn stamped(line: &str, time: &str) -> String {
    let (date, clock) = (&time[..10], &time[11..19]);
    match line.split_once(' ') {
        Some((severity @ ("I" | "W" | "E"), text)) => {
            format!("{severity}{} {clock}.204816       1 {text}", date[5..].replace('-', ""))
        }
        Some((level, _)) if level.contains("][") => format!("{date} {clock}.204 {line}"),
        _ if line.starts_with("level=") => format!("time=\"{time}\" {line}"),
        _ => line.into(),
    }
}

/// A container's log, in which `text` is said at each of these ages.
pub fn container_log(text: &str, ages: &[u64]) -> String {
    let mut log = String::new();
    for time in ages.iter().map(|age| ago(*age)) {
        for line in text.lines() {
            let line = stamped(line.trim_start(), &time);
            log += &format!("{} stderr F {line}\n", time.replace('Z', ".204816327Z"));
        }
    }
    log
}
