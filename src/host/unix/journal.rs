//! A service's log, through `journalctl`.

use super::systemd::{COMMAND_LIMIT, run};
use crate::host::command;
use crate::host::service::{Record, Starts};
use serde_json::Value;
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// One entry may have 48 KiB, so their number alone is no bound.
const MOST_BYTES: u64 = 2 << 20;

pub fn service_log(name: &str, lines: usize) -> Vec<String> {
    entries(name, lines).into_iter().rev().map(|(_, record)| record.text).collect()
}

/// systemd marks each start's lines, which is more exact than a time.
pub fn service_starts(name: &str, _start: Option<SystemTime>, lines: usize) -> Starts {
    let unit = format!("{name}.service");
    let latest = run("systemctl", &["show", "--value", "--property=InvocationID", &unit]);
    let latest = latest.unwrap_or_default().trim().to_owned();
    let mut starts = Starts::default();
    if latest.is_empty() {
        return starts;
    }
    let mut previous = None;
    for (id, record) in entries(name, lines) {
        let Some(id) = id else { continue };
        if id == latest {
            starts.latest.push(record);
        } else if *previous.get_or_insert(id.clone()) == id {
            starts.previous.push(record);
        }
    }
    starts.latest.reverse();
    starts.previous.reverse();
    starts
}

/// Each with the id of its start, newest first.
fn entries(name: &str, lines: usize) -> Vec<(Option<String>, Record)> {
    let mut journalctl = Command::new("journalctl");
    journalctl.args([format!("--unit={name}.service"), format!("--lines={lines}")]);
    journalctl.args(["--reverse", "--all", "--no-pager", "--quiet", "--output=json"]);
    journalctl.arg("--output-fields=MESSAGE,INVOCATION_ID,_SYSTEMD_INVOCATION_ID");
    let output = command::start_of_output(&mut journalctl, MOST_BYTES, COMMAND_LIMIT);
    output.unwrap_or_default().lines().filter_map(entry).collect()
}

fn entry(line: &str) -> Option<(Option<String>, Record)> {
    let fields: Value = serde_json::from_str(line).ok()?;
    let field = |name: &str| fields.get(name)?.as_str().map(str::to_owned);
    // A message with a control character comes as a list of its bytes.
    let bytes = || serde_json::from_value::<Vec<u8>>(fields.get("MESSAGE")?.clone()).ok();
    let text = field("MESSAGE").or_else(|| Some(String::from_utf8_lossy(&bytes()?).into()))?;
    let micros = field("__REALTIME_TIMESTAMP")?.parse().ok()?;
    let time = UNIX_EPOCH.checked_add(Duration::from_micros(micros))?;
    // The first is on what systemd says about the service, the second on what the service says.
    Some((field("INVOCATION_ID").or(field("_SYSTEMD_INVOCATION_ID")), Record { time, text }))
}

pub fn service_log_hint(name: &str) -> String {
    format!("`journalctl -u {name}`")
}
