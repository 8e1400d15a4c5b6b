//! What is kept of the past, each within a bound: the log, earlier configs and earlier releases.

use crate::error::Result;
use crate::host::files::{self, FileAccess, Writer};
use crate::host::{NodePath, Root};
use crate::node::{Receipt, layout};
use crate::release::Store;
use std::time::SystemTime;

const LOG_LIMIT: u64 = 1 << 20;
const CONFIGS_KEPT: usize = 10;

/// Best effort: a log that cannot be written must not fail an install.
pub fn append_to_log(root: &Root, lines: &[String]) {
    let append = || -> Result<()> {
        let log = root.locate(&layout::state_dir().join("log"))?;
        if log.metadata().is_ok_and(|log| log.len() > LOG_LIMIT) {
            files::rename(&log, &files::with_suffix(&log, "1"))?;
        }
        let time = humantime::format_rfc3339_seconds(SystemTime::now().max(SystemTime::UNIX_EPOCH));
        let version = env!("CARGO_PKG_VERSION");
        let mut writer = Writer::append(&log, FileAccess::Secret)?;
        writer
            .put(format!("== {time} rke2-install {version}\n{}\n", lines.join("\n")).as_bytes())?;
        writer.sync()?;
        files::sync_parent(&log)
    };
    let _ = append();
}

fn configs_dir() -> NodePath {
    layout::state_dir().join("configs")
}

fn config_path(number: u64) -> NodePath {
    configs_dir().join(format!("{number}.yaml"))
}

/// Newest first.
fn config_numbers(root: &Root) -> Result<Vec<u64>> {
    let names = root.list(&configs_dir())?;
    let mut numbers: Vec<u64> =
        names.iter().filter_map(|name| name.strip_suffix(".yaml")?.parse().ok()).collect();
    numbers.sort_unstable_by(|a, b| b.cmp(a));
    Ok(numbers)
}

/// Where to keep the config that is about to be replaced.
pub fn next_earlier_config(root: &Root) -> Result<NodePath> {
    Ok(config_path(config_numbers(root)?.first().map_or(1, |newest| newest.saturating_add(1))))
}

/// Drops old configs, and releases but the current, the kept ones and any fetched ahead.
pub fn prune(root: &Root, store: &Store, receipt: &Receipt) -> Result<()> {
    for number in config_numbers(root)?.into_iter().skip(CONFIGS_KEPT) {
        files::remove(&root.entry(&config_path(number))?)?;
    }
    let Some(current) = &receipt.release else { return Ok(()) };
    for name in store.releases(root)? {
        let is_kept = receipt.history.kept_releases().any(|kept| kept.store == name);
        if !is_kept
            && name != current.store
            && name.version().is_none_or(|version| *version < current.version)
        {
            files::remove_tree(&root.entry(&store.folder(&name))?)?;
        } else if !is_kept {
            files::remove_tree(&root.entry(&store.replaced(&name))?)?;
        }
    }
    Ok(())
}
