//! The password that `--proxy` saves for the service, in a file that may hold other settings too.

use crate::error::Result;
use crate::host::{NodePath, Role, Root};

/// The environment files that have one.
pub fn files(root: &Root) -> Result<Vec<NodePath>> {
    let mut found = Vec::new();
    for role in Role::POSSIBLE.iter() {
        let path = root.follow(&NodePath::fixed("/etc/default").join(role.service()))?;
        // A dry run by another user may not read it, and must still show the rest of the plan.
        let bytes = root.read_small(&path).ok().flatten().unwrap_or_default();
        if lines(&bytes).any(has_a_login) {
            found.push(path);
        }
    }
    Ok(found)
}

/// `None` if no more would be left than what `--proxy` writes.
pub fn removed_from(bytes: &[u8]) -> Option<Vec<u8>> {
    let left: Vec<&[u8]> = lines(bytes).filter(|line| !has_a_login(line)).collect();
    let is_the_users = |line: &&[u8]| !line.starts_with(b"NO_PROXY=");
    left.iter().any(is_the_users).then(|| left.concat())
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}

fn has_a_login(line: &[u8]) -> bool {
    (line.starts_with(b"HTTP_PROXY=") || line.starts_with(b"HTTPS_PROXY=")) && line.contains(&b'@')
}
