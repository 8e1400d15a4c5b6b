//! The variables of a service's environment.

use super::EnvironmentFile;
use crate::host::{NodePath, Os, Root};
use crate::text;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub value: String,
    pub source: String,
}

impl Variable {
    /// `NAME=value`, as in a unit or in the environment of a Windows service.
    pub fn parse(line: &str, source: impl ToString) -> Option<Self> {
        let (name, value) =
            line.trim().split_once('=').filter(|(name, _)| !name.starts_with(['#', ';']))?;
        let value = match value.trim() {
            quoted if text::unquoted(quoted) != quoted => text::words(quoted).join(" "),
            bare => bare.to_owned(),
        };
        Some(Self { name: name.trim().into(), value, source: source.to_string() })
    }

    /// Those of an environment file. `Launch::faults` tells of one that gives none by mistake.
    pub fn all_in(root: &Root, file: &NodePath) -> Vec<Self> {
        EnvironmentFile::read(root, file).map(|file| file.variables()).unwrap_or_default()
    }

    /// Replaces a variable in any letter case by `entry`, unless it has the value; true if it did.
    pub fn set(entries: &mut Vec<String>, name: &str, value: &str, entry: String) -> bool {
        let value_in = |entry: &String| {
            Self::parse(entry, "")
                .filter(|set| set.name.eq_ignore_ascii_case(name))
                .map(|set| set.value)
        };
        let differs = entries.iter().rev().find_map(value_in).as_deref() != Some(value);
        if differs {
            entries.retain(|entry| value_in(entry).is_none());
            entries.push(entry);
        }
        differs
    }

    /// The last one of that name, which is the one in force.
    pub fn find<'a>(all: &'a [Self], name: &str) -> Option<&'a Self> {
        all.iter().rfind(|variable| match Os::HOST {
            Os::Linux => variable.name == name,
            Os::Windows => variable.name.eq_ignore_ascii_case(name),
        })
    }
}
