//! A path as the node sees it.

use super::Os;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{MAIN_SEPARATOR, MAIN_SEPARATOR_STR};
use std::str::FromStr;

const SEPARATORS: [char; 2] = ['/', MAIN_SEPARATOR];

/// Absolute, normalised, and without `--root`, so it can be written into files.
/// [`Root`](super::Root) turns it into a path that can be opened.
#[derive(Clone, Debug, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct NodePath {
    drive: Option<char>,
    names: Vec<String>,
}

impl NodePath {
    /// One of RKE2's fixed paths, which Windows has on `C:`.
    pub fn fixed(path: &str) -> Self {
        Self { drive: (Os::HOST == Os::Windows).then_some('C'), names: Vec::new() }.join(path)
    }

    pub fn join(&self, relative: impl AsRef<str>) -> Self {
        let mut joined = self.clone();
        for name in relative.as_ref().split(SEPARATORS) {
            match name {
                "" | "." => {}
                ".." => drop(joined.names.pop()),
                name => joined.names.push(name.to_owned()),
            }
        }
        joined
    }

    pub fn parent(&self) -> Self {
        self.join("..")
    }

    /// Where it lies once the folder `from` has become `to`.
    pub fn moved(&self, from: &Self, to: &Self) -> Self {
        match self.names().strip_prefix(from.names()) {
            Some(rest) => to.join(rest.join("/")),
            None => self.clone(),
        }
    }

    pub fn is_inside(&self, dir: &Self) -> bool {
        let above =
            self.names.get(..dir.names.len()).filter(|names| names.len() < self.names.len());
        above.is_some_and(|names| Self { drive: self.drive, names: names.to_vec() } == *dir)
    }

    pub fn top(&self) -> Self {
        Self { drive: self.drive, names: Vec::new() }
    }

    pub fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn drive(&self) -> Option<char> {
        self.drive
    }

    /// With the drive and forward slashes, which need no escapes.
    pub fn with_slashes(&self) -> String {
        self.to_string().replace(MAIN_SEPARATOR, "/")
    }

    /// With forward slashes and no drive, as RKE2's config wants it.
    pub fn without_drive(&self) -> String {
        format!("/{}", self.names.join("/"))
    }
}

impl PartialEq for NodePath {
    fn eq(&self, other: &Self) -> bool {
        match Os::HOST {
            Os::Linux => self.names == other.names,
            Os::Windows => self.to_string().to_lowercase() == other.to_string().to_lowercase(),
        }
    }
}

impl Hash for NodePath {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match Os::HOST {
            Os::Linux => self.names.hash(state),
            Os::Windows => self.to_string().to_lowercase().hash(state),
        }
    }
}

impl FromStr for NodePath {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut top = Self::fixed("");
        let mut rest = text;
        if Os::HOST == Os::Windows {
            rest = rest.strip_prefix(r"\\?\").unwrap_or(rest);
            if let ([letter, b':', ..], Some(after)) = (rest.as_bytes(), rest.get(2..)) {
                top.drive = Some(char::from(*letter).to_ascii_uppercase());
                rest = after;
            }
            if rest.starts_with(r"\\") || rest.contains([':', '"', '<', '>', '|', '*', '?']) {
                return Err(r"it must be a path on a local drive, such as C:\rke2");
            }
        }
        if !rest.starts_with(SEPARATORS) {
            return Err("it must be an absolute path");
        }
        if rest.contains(char::is_control) {
            return Err("it holds a control character");
        }
        Ok(top.join(rest))
    }
}

impl fmt::Display for NodePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(drive) = self.drive {
            write!(f, "{drive}:")?;
        }
        write!(f, "{MAIN_SEPARATOR}{}", self.names.join(MAIN_SEPARATOR_STR))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_normalised_and_cannot_climb_out() {
        let parse = |text: &str| text.parse::<NodePath>().map(|path| path.without_drive());
        assert_eq!(parse("/opt//rke2/./"), Ok("/opt/rke2".into()));
        assert_eq!(parse("/../../etc"), Ok("/etc".into()));
        assert!(parse("opt").is_err() && parse("/a\nb").is_err() && parse("C:rke2").is_err());
        if Os::HOST == Os::Windows {
            assert_eq!("c:/USR/local/".parse(), Ok(NodePath::fixed("/usr/local")));
            assert_eq!(NodePath::fixed("/usr/local").to_string(), r"C:\usr\local");
            assert!(parse(r"\\host\share").is_err());
        }
    }
}
