//! Options that hold a secret. Every user can read a command line, so they travel in a variable.

use super::masked_line;

/// It holds more arguments for any command, as a JSON list.
pub const VARIABLE: &str = "RKE2_INSTALL_SECRET_OPTIONS";

/// Takes them out of `arguments`, and returns the variable's value if there are any.
pub fn take_from(arguments: &mut Vec<String>) -> Option<String> {
    // Edits apply in their order, so those after a secret one go with it.
    let mut follows_a_secret_edit = false;
    let mut secret = Vec::new();
    for argument in std::mem::take(arguments) {
        let is_an_edit = argument.starts_with("--set=");
        if holds_a_secret(&argument) || is_an_edit && follows_a_secret_edit {
            follows_a_secret_edit |= is_an_edit;
            secret.push(argument);
        } else {
            arguments.push(argument);
        }
    }
    (!secret.is_empty()).then(|| serde_json::json!(secret).to_string())
}

/// `argument` is written `--flag=value`.
fn holds_a_secret(argument: &str) -> bool {
    match argument.split_once('=') {
        Some(("--set", setting)) => masked_line(setting, &[]) != setting,
        // A signed URL has its signature in the query.
        Some((flag, url)) if flag == "--proxy" || flag.ends_with("-url") => {
            url.contains(['@', '?'])
        }
        _ => false,
    }
}
