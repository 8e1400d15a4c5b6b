//! What the service manager gives RKE2 besides its config files.

use super::Variable;
use super::keys::{self, Kind};
use crate::error::Error;

#[derive(Clone, Default)]
pub struct Launch {
    /// In rising precedence. The config files beat them.
    pub variables: Vec<Variable>,
    /// They beat the config files, or add to a list.
    pub arguments: Vec<Argument>,
    /// Of the environment files: what systemd ignores in them, or why one could not be read.
    pub faults: Vec<Error>,
}

/// A flag on the service's command line, under the name of its config key.
#[derive(Clone)]
pub struct Argument {
    pub key: String,
    pub value: String,
    pub source: String,
}

impl Argument {
    /// `words` are those after `server` or `agent`.
    pub fn all_in(words: &[String], source: &str) -> Vec<Self> {
        let mut arguments = Vec::new();
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix('-') else { continue };
            let flag = flag.trim_start_matches('-');
            let (name, value) = match flag.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (flag, None),
            };
            let key = long_name(name);
            let value = match (value, keys::lookup(key).map(|known| known.kind)) {
                (Some(value), _) => Some(value),
                (None, Some(Kind::Switch)) => None,
                (None, Some(_)) => words.next().map(String::as_str),
                (None, None) => words.next_if(|next| !next.starts_with('-')).map(String::as_str),
            };
            let value = value.unwrap_or("true").to_owned();
            arguments.push(Self { key: key.into(), value, source: source.into() });
        }
        arguments
    }
}

fn long_name(name: &str) -> &str {
    match name {
        "c" => "config",
        "d" => "data-dir",
        "i" => "node-ip",
        "o" => "write-kubeconfig",
        "s" => "server",
        "t" => "token",
        long => long,
    }
}

impl Launch {
    /// Here the variable beats the flag, as it does in RKE2.
    pub fn config_file(&self) -> Option<&str> {
        let variable = Variable::find(&self.variables, "RKE2_CONFIG_FILE");
        let named =
            variable.map(|variable| variable.value.as_str()).filter(|path| !path.is_empty());
        named.or_else(|| Some(self.arguments_for("config").next()?.value.as_str()))
    }

    pub fn arguments_for<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Argument> {
        self.arguments.iter().filter(move |argument| argument.key == key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_read_in_every_spelling_that_rke2_takes() {
        let line = "--debug -d /srv --node-label a=b -token=-x --later --newer 1 --node-name -n";
        let words: Vec<String> = line.split(' ').map(String::from).collect();
        let found = Argument::all_in(&words, "");
        let found: Vec<String> =
            found.iter().map(|each| format!("{} {}", each.key, each.value)).collect();
        assert_eq!(
            found.join(", "),
            "debug true, data-dir /srv, node-label a=b, token -x, later true, newer 1, node-name -n"
        );
    }
}
