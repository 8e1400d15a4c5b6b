//! A service's lines in the Application event log.

use super::wide;

use crate::host::service::{Record, Starts};
use std::mem::offset_of;
use std::ptr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use windows_sys::Win32::System::EventLog::{
    CloseEventLog, EVENTLOG_ERROR_TYPE, EVENTLOG_SEQUENTIAL_READ, EVENTLOG_WARNING_TYPE,
    EVENTLOGRECORD, OpenEventLogW, ReadEventLogW,
};

const BACKWARDS: u32 = 8;
/// The largest buffer that the call accepts.
const BUFFER: usize = 0x7FFFC;
const MAX_READS: usize = 16;

/// For a service that has died: Windows does not keep when it started, and it cannot be restarted sooner.
const LAST_RUN_SECONDS: u64 = 25;
/// Longer than Windows takes to restart a service that has crashed.
const RECOVERY_SECONDS: u64 = 90;

/// The newest `lines` entries of source `name`, oldest first.
pub fn service_log(name: &str, lines: usize) -> Vec<String> {
    records(name, lines).into_iter().map(|(_, text)| text).collect()
}

pub fn service_starts(name: &str, start: Option<SystemTime>, lines: usize) -> Starts {
    let start = start.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    split(records(name, lines), start.map(|time| time.as_secs()))
}

/// Windows counts no restarts, so the start before counts only if a fatal line has just ended it.
fn split(records: Vec<(u64, String)>, start: Option<u64>) -> Starts {
    let start = start
        .or(records.last().map(|(time, _)| time.saturating_sub(LAST_RUN_SECONDS)))
        .unwrap_or(0);
    let mut starts = Starts::default();
    for (seconds, text) in records {
        let record = Record { time: UNIX_EPOCH + Duration::from_secs(seconds), text };
        if seconds >= start {
            starts.latest.push(record);
        } else if start - seconds <= RECOVERY_SECONDS && record.text.starts_with("level=fatal") {
            starts.previous = vec![record];
        }
    }
    starts
}

/// Each with its time. RKE2 registers no message file, so the text is in a record's strings.
fn records(name: &str, lines: usize) -> Vec<(u64, String)> {
    let application = wide("Application");
    // SAFETY: the name ends in NUL; a null server means this machine.
    let log = unsafe { OpenEventLogW(ptr::null(), application.as_ptr()) };
    if log.is_null() {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut buffer = vec![0u8; BUFFER];
    for _ in 0..MAX_READS {
        let mut read = 0;
        let mut needed = 0;
        // SAFETY: `log` is open, and `buffer` has the length that is passed.
        let more = unsafe {
            let flags = EVENTLOG_SEQUENTIAL_READ | BACKWARDS;
            let into = buffer.as_mut_ptr().cast();
            ReadEventLogW(log, flags, 0, into, BUFFER as u32, &mut read, &mut needed)
        };
        if more == 0 || found.len() >= lines {
            break;
        }
        found.extend(messages(buffer.get(..read as usize).unwrap_or_default(), name));
    }
    // SAFETY: `log` is open and is not used again.
    unsafe { CloseEventLog(log) };
    found.truncate(lines);
    found.reverse();
    found
}

pub fn service_log_hint(name: &str) -> String {
    format!("the Application event log (source {name})")
}

fn messages(mut records: &[u8], source: &str) -> Vec<(u64, String)> {
    let header = size_of::<EVENTLOGRECORD>();
    let mut found = Vec::new();
    while let Some((record, rest)) = number(records, 0)
        .filter(|&length| length >= header)
        .and_then(|length| records.split_at_checked(length))
    {
        if strings(record, header, 1).concat().eq_ignore_ascii_case(source) {
            found.extend(message(record));
        }
        records = rest;
    }
    found
}

/// The record's time, and its text in the form of a line in the journal on Linux.
fn message(record: &[u8]) -> Option<(u64, String)> {
    // These fields have 16 bits, or use only that many.
    let short = |at: usize| Some(number(record, at)? & 0xFFFF);
    let id = short(offset_of!(EVENTLOGRECORD, EventID))?;
    let kind = short(offset_of!(EVENTLOGRECORD, EventType))? as u16;
    // RKE2 and wins add 10 to the id if a second string holds fields, such as the error.
    let level = match (id % 10, kind) {
        (2, _) => "debug",
        (3, _) => "panic",
        (4, _) => "fatal",
        (_, EVENTLOG_ERROR_TYPE) => "error",
        (_, EVENTLOG_WARNING_TYPE) => "warning",
        _ => "info",
    };
    let count = short(offset_of!(EVENTLOGRECORD, NumStrings))?;
    let text = strings(record, number(record, offset_of!(EVENTLOGRECORD, StringOffset))?, count);
    let time = number(record, offset_of!(EVENTLOGRECORD, TimeGenerated))?;
    Some((time as u64, format!("level={level} {}", text.join(" "))))
}

fn number(record: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*record.get(at..)?.first_chunk()?) as usize)
}

fn strings(record: &[u8], at: usize, count: usize) -> Vec<String> {
    let pairs = record.get(at..).unwrap_or_default().as_chunks().0;
    let units: Vec<u16> = pairs.iter().copied().map(u16::from_le_bytes).collect();
    let all = units.split(|&unit| unit == 0).take(count);
    all.map(|text| String::from_utf16_lossy(text).trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(source: &str, id: u8, kind: u8, strings: &[&str]) -> Vec<u8> {
        let bytes = |text: &str| wide(text).into_iter().flat_map(u16::to_le_bytes);
        let mut record = vec![0; 56];
        record.extend(bytes(source).chain(bytes("HOST")));
        let offset = record.len() as u32;
        record.extend(strings.iter().flat_map(|text| bytes(text)).chain([0; 4]));
        let length = record.len() as u32;
        record[..4].copy_from_slice(&length.to_le_bytes());
        record[12] = 7;
        record[20] = id;
        record[24] = kind;
        record[26] = strings.len() as u8;
        record[36..40].copy_from_slice(&offset.to_le_bytes());
        record
    }

    #[test]
    fn only_whole_records_of_the_source_are_read() {
        let sources = [("rke2", "one\n"), ("other", "x"), ("RKE2", "two")];
        let log = sources.map(|(source, text)| record(source, 1, 4, &[text])).concat();
        let lines = [(7, "level=info one".into()), (7, "level=info two".into())];
        assert_eq!(messages(&log, "rke2"), lines);
        assert_eq!(messages(&log[..log.len() - 1], "rke2").len(), 1);
        assert!(messages(&[0; 100], "rke2").is_empty());
    }

    #[test]
    fn the_level_and_the_error_are_part_of_the_line() {
        for (id, kind, strings, line) in [
            (4, 1, ["no token"].as_slice(), "level=fatal no token"),
            (14, 1, &["Failed", "error=denied"], "level=fatal Failed error=denied"),
            (11, 1, &["Exited", "error=status 1"], "level=error Exited error=status 1"),
            (1, 2, &["slow"], "level=warning slow"),
        ] {
            assert_eq!(messages(&record("rke2", id, kind, strings), "rke2")[0].1, line);
        }
    }

    #[test]
    fn records_of_an_earlier_start_do_not_count() {
        let texts = |start| {
            let log = [(100, "level=fatal old"), (130, "start"), (135, "death")];
            let starts = split(log.map(|(time, text)| (time, text.into())).to_vec(), start);
            [starts.previous, starts.latest]
                .map(|records| Vec::from_iter(records.into_iter().map(|record| record.text)))
        };
        assert_eq!(texts(Some(131)), [vec!["level=fatal old"], vec!["death"]]);
        assert_eq!(texts(None)[1], ["start", "death"]);
        assert_eq!(texts(Some(200)), [[""; 0]; 2]);
    }
}
