//! Answers sudo's question for the password, without locking the user's account.
//!
//! The password is sent only in reply to sudo's own prompt, so no other program can read it. Hosts
//! often share one account, which locks after a few failures. So only one host at a time tries a
//! password that has not worked yet, and none tries one that has failed. A host that has taken the
//! password before may be asked again, since its sudo may only have been unready after a boot.

use crate::cluster::file::{HostSpec, SudoPassword};
use crate::error::{Code, Error, Result};
use crate::host::threads::locked;
use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

const REFUSED: &str = "sudo refuses the password";
/// The script says this if sudo needs a password, and starts sudo once it has read a line.
pub const NEEDS_A_PASSWORD: &str = "needs a password";
/// sudo's prompt.
pub const PROMPT: &str = "password";

/// What a run has learnt of each password.
#[derive(Default)]
pub struct Trials(Mutex<HashMap<String, Standing>>);

#[derive(Default)]
struct Standing {
    accepted_by: HashSet<String>,
    refused_by: Vec<String>,
}

/// `exchange` sends a line, and returns the next line that has our mark. So does this function,
/// once sudo has started the script.
pub fn answer(
    host: &HostSpec,
    password: &SudoPassword,
    trials: &Trials,
    exchange: impl Fn(&str) -> Result<String>,
) -> Result<String> {
    let text = password.expose()?;
    let mut all = locked(&trials.0);
    let standing = all.entry(text.clone()).or_default();
    let has_worked = !standing.accepted_by.is_empty();
    if standing.refused_by.contains(&host.name) && !standing.accepted_by.contains(&host.name) {
        return Err(refused(password));
    }
    if let Some(other) = standing.refused_by.first().filter(|_| !has_worked) {
        return Err(not_tried(password, other));
    }
    let turn = (!has_worked).then_some(all);

    let first = exchange("")?;
    if first != PROMPT {
        return Ok(first);
    }
    let result = match exchange(&text) {
        Ok(line) if line == PROMPT => None,
        // sudo ends at once if it allows only one try.
        Err(error) if is_about_the_password(&error) => None,
        other => Some(other),
    };
    let mut all = turn.unwrap_or_else(|| locked(&trials.0));
    let standing = all.entry(text).or_default();
    match &result {
        Some(Ok(_)) => _ = standing.accepted_by.insert(host.name.clone()),
        Some(Err(_)) => {}
        None => standing.refused_by.push(host.name.clone()),
    }
    result.unwrap_or_else(|| Err(refused(password)))
}

fn is_about_the_password(error: &Error) -> bool {
    error.code == Code::NoPrivilege && !super::failure::is_not_allowed_sudo(error)
}

/// Whether a password was sent and has counted as a failure.
pub fn has_refused_the_password(error: &Error) -> bool {
    error.code == Code::NoPrivilege && error.message.starts_with(REFUSED)
}

fn refused(password: &SudoPassword) -> Error {
    Error::new(
        Code::NoPrivilege,
        format!("{REFUSED} {}", password.origin()),
        "Correct the password before you run the command again, since more failures may lock the \
         account. It is also refused if the account is locked already, which `faillock --reset` \
         undoes.",
    )
}

fn not_tried(password: &SudoPassword, other: &str) -> Error {
    Error::new(
        Code::NoPrivilege,
        format!(
            "sudo on {other} refuses the password {}, so it was not tried here",
            password.origin()
        ),
        "Correct the password. A host that has another one needs its own `ssh: {sudo-password: ...}`.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::file::SshSpec;
    use crate::host::{Os, Role};
    use std::cell::Cell;

    #[test]
    fn a_refused_password_is_sent_again_only_to_a_host_that_has_taken_it() {
        let (password, trials) = (SudoPassword::Typed("secret".into()), Trials::default());
        let sent = Cell::new(0);
        let logs_in = |name: &str, is_accepted: bool| {
            let host = HostSpec::of(name, Role::Server, Os::Linux, SshSpec::default());
            let sudo = |line: &str| {
                sent.set(sent.get() + usize::from(line == "secret"));
                Ok(if line == "secret" && is_accepted { "system" } else { PROMPT }.to_owned())
            };
            (answer(&host, &password, &trials, sudo).is_ok(), sent.take())
        };
        assert_eq!(logs_in("s1", true), (true, 1));
        assert_eq!([logs_in("s1", false), logs_in("s1", true)], [(false, 1), (true, 1)]);
        assert_eq!([logs_in("s2", false), logs_in("s2", true)], [(false, 1), (false, 0)]);
    }
}
