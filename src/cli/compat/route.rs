//! Finds the command in a command line, where flags may stand before it.

use super::flags::{self, Flag};
use crate::cli::rancher::ROLE_FLAGS;
use clap::Command;
use std::ffi::OsString;

pub struct Route<'a> {
    pub cli: &'a Command,
    /// It is `cli` itself if the line names none.
    pub command: &'a Command,
    pub words: Vec<&'a str>,
    /// The arguments without those words.
    pub rest: Vec<OsString>,
}

impl<'a> Route<'a> {
    /// The search ends at a word that it cannot place, so that `etcd-snapshot restore` is not
    /// taken for `restore`.
    pub fn of(cli: &'a Command, arguments: &[OsString]) -> Self {
        let mut route = Self { cli, command: cli, words: Vec::new(), rest: Vec::new() };
        let mut flags = flags::of_all_below(cli);
        let mut names_a_role = false;
        let mut arguments = arguments.iter().peekable();
        while route.command.has_subcommands()
            && let Some(argument) = arguments.next()
        {
            let text = argument.to_string_lossy();
            if route.enter(&text) {
                flags = flags::of_all_below(route.command);
                continue;
            }
            route.rest.push(argument.clone());
            let is_placed = ["help", "server", "agent", "/?"].contains(&&*text.to_lowercase());
            if !text.starts_with('-') && !is_placed {
                break;
            }
            let meant: Vec<&Flag> = flags.iter().filter(|flag| flag.is_meant_by(&text)).collect();
            names_a_role |= meant.iter().any(|flag| ROLE_FLAGS.contains(&flag.long));
            let is_its_value = |next: &&OsString| route.is_a_value(&next.to_string_lossy(), &meant);
            if flags::split(&text).1.is_none() {
                let value = arguments.next_if(is_its_value).cloned();
                route.rest.extend(value);
            }
        }
        route.rest.extend(arguments.cloned());
        if route.words.is_empty() && names_a_role {
            route.enter("rancher");
            route.enter("register");
        }
        route
    }

    fn inner(&self, word: &str) -> Option<&'a Command> {
        self.command.find_subcommand(word.to_lowercase())
    }

    fn enter(&mut self, word: &str) -> bool {
        let Some(inner) = self.inner(word) else { return false };
        self.command = inner;
        self.words.push(inner.get_name());
        true
    }

    /// Commands may differ on whether a flag such as `-f` takes a value.
    fn is_a_value(&self, word: &str, meant: &[&Flag]) -> bool {
        let may_be = meant.iter().any(|flag| flag.takes_value || flag.is_optional);
        let must_be = meant.iter().all(|flag| flag.takes_value);
        may_be && !word.starts_with('-') && (must_be || self.inner(word).is_none())
    }

    /// The command's words, which are `install` if the line names none.
    pub fn name(&self) -> String {
        if self.words.is_empty() { "install".into() } else { self.words.join(" ") }
    }

    pub fn flags(&self) -> Vec<Flag<'a>> {
        flags::of(self.cli, self.command, &self.name())
    }
}
