//! A service's lines in the Application event log.

use super::wide;

use std::ptr;
use std::time::{SystemTime, UNIX_EPOCH};
use windows_sys::Win32::System::EventLog::{
    CloseEventLog, EVENTLOG_SEQUENTIAL_READ, EVENTLOGRECORD, OpenEventLogW, ReadEventLogW,
};

const BACKWARDS: u32 = 8;
/// The largest buffer that the call accepts.
const BUFFER: usize = 0x7FFFC;
const MAX_READS: usize = 16;

/// For a service that has died: Windows does not keep when it started, and it cannot be restarted sooner.
const LAST_RUN_SECONDS: u64 = 25;

/// The newest `lines` entries of source `name`, oldest first.
pub fn service_log(name: &str, lines: usize) -> Vec<String> {
    records(name, lines).into_iter().map(|(_, text)| text).collect()
}

pub fn service_log_since_start(name: &str, start: Option<SystemTime>, lines: usize) -> Vec<String> {
    since(
        records(name, lines),
        start.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map(|time| time.as_secs()),
    )
}

fn since(records: Vec<(u64, String)>, start: Option<u64>) -> Vec<String> {
    let start = start
        .or(records.last().map(|(time, _)| time.saturating_sub(LAST_RUN_SECONDS)))
        .unwrap_or(0);
    records.into_iter().filter(|(time, _)| *time >= start).map(|(_, text)| text).collect()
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
    let number = |record: &[u8], at: usize| {
        Some(u32::from_le_bytes(*record.get(at..)?.first_chunk()?) as usize)
    };
    let string = |record: &[u8], at: usize| {
        let units = record.get(at..)?.as_chunks().0.iter().copied().map(u16::from_le_bytes);
        Some(String::from_utf16_lossy(&units.take_while(|&unit| unit != 0).collect::<Vec<_>>()))
    };
    let header = size_of::<EVENTLOGRECORD>();
    let mut found = Vec::new();
    while let Some((record, rest)) = number(records, 0)
        .filter(|&length| length >= header)
        .and_then(|length| records.split_at_checked(length))
    {
        if string(record, header).is_some_and(|name| name.eq_ignore_ascii_case(source)) {
            let text = number(record, std::mem::offset_of!(EVENTLOGRECORD, StringOffset));
            let time = number(record, std::mem::offset_of!(EVENTLOGRECORD, TimeGenerated))
                .unwrap_or(0) as u64;
            found.extend(
                text.and_then(|at| string(record, at)).map(|text| (time, text.trim().to_owned())),
            );
        }
        records = rest;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(source: &str, message: &str) -> Vec<u8> {
        let bytes = |text: &str| wide(text).into_iter().flat_map(u16::to_le_bytes);
        let mut record = vec![0; 56];
        record.extend(bytes(source).chain(bytes("HOST")));
        let strings = record.len() as u32;
        record.extend(bytes(message).chain([0; 4]));
        let length = record.len() as u32;
        record[..4].copy_from_slice(&length.to_le_bytes());
        record[12] = 7;
        record[36..40].copy_from_slice(&strings.to_le_bytes());
        record
    }

    #[test]
    fn only_whole_records_of_the_source_are_read() {
        let log = [record("rke2", "one\n"), record("other", "x"), record("RKE2", "two")].concat();
        assert_eq!(messages(&log, "rke2"), [(7, "one".into()), (7, "two".into())]);
        assert_eq!(messages(&log[..log.len() - 1], "rke2").len(), 1);
        assert!(messages(&[0; 100], "rke2").is_empty());
    }

    #[test]
    fn records_of_an_earlier_start_do_not_count() {
        let log = || vec![(100, "old".into()), (130, "start".into()), (135, "death".into())];
        assert_eq!(since(log(), Some(131)), ["death"]);
        assert_eq!(since(log(), None), ["start", "death"]);
    }
}
