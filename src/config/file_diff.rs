//! The change to a file of the user's, for showing. Only a file of a known structure is shown at
//! all, since in any other nothing tells where the secrets are.

use super::charts::Rewriting;
use super::line_diff::compare;
use super::outline::Outline;
use super::{EnvironmentFile, manifests, objects};
use crate::host::NodePath;
use crate::secrets::{self, Secret};
use crate::text;
use serde_json::Value as Json;
use similar::{ChangeTag, DiffOp, DiffTag};

const MOST_LINES: usize = 200;
const CONTEXT: usize = 2;

pub struct FileDiff<'a> {
    pub path: &'a NodePath,
    /// `None` for a new file.
    pub old: Option<&'a [u8]>,
    /// `None` for a file that is removed.
    pub new: Option<&'a [u8]>,
    /// For a manifest that RKE2 may have rewritten.
    pub rewriting: Option<Rewriting>,
}

impl FileDiff<'_> {
    pub fn masked(&self) -> String {
        let [old, new] = [self.old, self.new].map(|bytes| text::decode(bytes.unwrap_or_default()));
        let is_secret = |text: &String| Secret::file(text).is_hidden();
        let body = match old.zip(new).filter(|(old, new)| !is_secret(old) && !is_secret(new)) {
            Some((old, new)) => match self.outlines(&old, &new) {
                Some((old, new)) => secrets::masked(&hunks(&old, &new)),
                None => format!("(not shown: {}; lines: {})\n", self.sizes(), counts(&old, &new)),
            },
            None => format!("(not shown: {})\n", self.sizes()),
        };
        format!("--- {0}\n+++ {0}\n{body}", self.path)
    }

    fn outlines(&self, old: &str, new: &str) -> Option<(Outline, Outline)> {
        if let Some((old, new)) = self.rewriting.and_then(|how| how.users_parts(old, new)) {
            return Some((Outline::of_documents(old), Outline::of_documents(new)));
        }
        Some((self.outline(old)?, self.outline(new)?))
    }

    fn outline(&self, text: &str) -> Option<Outline> {
        let name = self.path.name();
        let folders = ["/etc/default", "/etc/sysconfig"].map(NodePath::fixed);
        if name.ends_with(".env") || folders.contains(&self.path.parent()) {
            return Some(Outline::of_variables(
                EnvironmentFile::of(self.path, text.into()).variables(),
            ));
        }
        // A password with a colon in it is YAML too, so a file of another name must say what it is.
        let is_known = |document: &Json| manifests::is_one(name) || document.get("kind").is_some();
        let mut is_whole = true;
        let outline = Outline::of_documents(objects::documents_in(text).map_while(|document| {
            let document = document.filter(is_known);
            is_whole = document.is_some();
            document
        }));
        is_whole.then_some(outline)
    }

    fn sizes(&self) -> String {
        let size = |bytes: Option<&[u8]>| {
            bytes.map_or("no file".into(), |bytes| format!("{} bytes", bytes.len()))
        };
        format!("{} before, {} after", size(self.old), size(self.new))
    }
}

/// How many lines are removed, and how many are added.
fn changed_lines(operations: &[DiffOp]) -> (usize, usize) {
    let changes = operations.iter().filter(|operation| operation.tag() != DiffTag::Equal);
    changes.fold((0, 0), |(removed, added), change| {
        (removed + change.old_range().len(), added + change.new_range().len())
    })
}

fn counts(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<&str>>());
    let (removed, added) = changed_lines(&compare(&old, &new));
    format!("{removed} removed, {added} added")
}

/// The real lines are compared and the masked ones printed, so that a changed secret shows.
fn hunks(old: &Outline, new: &Outline) -> String {
    let operations = compare(&old.lines, &new.lines);
    let (removed, added) = changed_lines(&operations);
    let mut left_out = removed + added;
    if left_out == 0 {
        return "(no value changes, only the comments or the layout)\n".into();
    }
    let mut shown = String::new();
    let mut room = MOST_LINES;
    for hunk in similar::group_diff_ops(operations, CONTEXT) {
        let title = match hunk.iter().find(|operation| operation.tag() != DiffTag::Equal) {
            Some(first) if first.tag() == DiffTag::Delete => old.title_at(first.old_range().start),
            Some(first) => new.title_at(first.new_range().start),
            None => continue,
        };
        shown.push_str(&if title.is_empty() { "@@\n".into() } else { format!("@@ {title} @@\n") });
        let changes =
            hunk.iter().flat_map(|operation| operation.iter_changes(&old.lines, &new.lines));
        for change in changes.take(room) {
            shown.push_str(&format!("{}{}\n", change.tag(), change.value().shown()));
            left_out -= usize::from(change.tag() != ChangeTag::Equal);
            room -= 1;
        }
        if room == 0 {
            break;
        }
    }
    if left_out > 0 {
        shown.push_str(&format!("({left_out} more changed lines)\n"));
    }
    shown
}
