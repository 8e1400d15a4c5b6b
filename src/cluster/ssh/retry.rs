//! Logs in again where an sshd turns connections away, as it does past its `MaxStartups`.

use super::failure;
use crate::error::Result;
use crate::host::interrupt;
use crate::host::threads::locked;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A proxy in front of a host that is down closes connections in the same way, so this is short.
const PATIENCE: Duration = Duration::from_secs(10);

/// Logins that were turned away take turns, so that they do not crowd each other out again.
static TURN: Mutex<()> = Mutex::new(());

/// Any other failure is returned at once.
pub fn while_turned_away<T>(log_in: impl Fn() -> Result<T>) -> Result<T> {
    let began = Instant::now();
    let mut result = log_in();
    // The wait for a turn does not count, since it grows with the number of hosts.
    let mut spent = began.elapsed();
    let mut pause = FIRST_PAUSE;
    while result.as_ref().is_err_and(failure::is_turned_away) && spent + pause < PATIENCE {
        interrupt::sleep(pause)?;
        let _turn = locked(&TURN);
        interrupt::check()?;
        let began = Instant::now();
        result = log_in();
        spent += pause + began.elapsed();
        pause = LONGEST_PAUSE.min(pause * 2);
    }
    result
}
