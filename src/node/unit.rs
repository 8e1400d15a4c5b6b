//! A systemd unit with its drop-ins, as systemd will run it at the next start.
//!
//! systemd names the files that it has loaded. Their text is read from the disk, along with any
//! drop-in that it has not loaded yet, because a restart by this tool reloads them first.

use crate::config::Variable;
use crate::host::{NodePath, Root};
use crate::text::words;

/// In falling precedence.
const UNIT_DIRS: [&str; 6] = [
    "/etc/systemd/system.control",
    "/etc/systemd/system",
    "/run/systemd/system",
    "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system",
    "/lib/systemd/system",
];

#[derive(Clone, Default)]
pub struct Unit {
    name: String,
    /// `None` if there are only drop-ins.
    pub main: Option<NodePath>,
    pub drop_ins: Vec<NodePath>,
    /// Those of the `[Service]` sections, in the order in which they take effect.
    pub directives: Vec<Directive>,
}

#[derive(Clone)]
pub struct Directive {
    pub key: String,
    /// As written, with its specifiers.
    pub value: String,
    pub file: NodePath,
}

impl Unit {
    /// `loaded` has the files that systemd reports, if it could be asked.
    pub fn read(root: &Root, name: &str, loaded: &[NodePath]) -> Self {
        let file_name = format!("{name}.service");
        let usual = UNIT_DIRS.iter().map(|dir| NodePath::fixed(dir).join(&file_name));
        let reported = loaded.iter().filter(|path| path.name() == file_name).cloned();
        let main = usual.chain(reported).find(|path| root.has_entry(path));
        let text = main.as_ref().and_then(|file| root.peek(file)).unwrap_or_default();
        Self::assemble(root, name, main, &text, loaded)
    }

    /// The unit as it will be once `main` holds `text`.
    pub fn planned(root: &Root, name: &str, main: &NodePath, text: &str) -> Self {
        Self::assemble(root, name, Some(main.clone()), text, &[])
    }

    fn assemble(
        root: &Root,
        name: &str,
        main: Option<NodePath>,
        text: &str,
        loaded: &[NodePath],
    ) -> Self {
        let drop_ins = drop_ins(root, name, loaded);
        let mut all = main.as_ref().map(|file| directives(text, file)).unwrap_or_default();
        for file in &drop_ins {
            all.extend(directives(&root.peek(file).unwrap_or_default(), file));
        }
        Self { name: name.into(), main, drop_ins, directives: all }
    }

    /// An empty assignment drops those before it.
    fn in_force(&self, key: &str) -> Vec<&Directive> {
        let mut found = Vec::new();
        for directive in self.directives.iter().filter(|directive| directive.key == key) {
            if directive.value.is_empty() {
                found.clear();
            } else {
                found.push(directive);
            }
        }
        found
    }

    fn expanded(&self, directive: &Directive) -> String {
        let parts = directive.value.split("%%").map(|part| {
            part.replace("%n", &format!("{}.service", self.name))
                .replace("%N", &self.name)
                .replace("%p", &self.name)
                .replace("%h", "/root")
                .replace("%E", "/etc")
                .replace("%t", "/run")
        });
        parts.collect::<Vec<_>>().join("%")
    }

    pub fn environment_files(&self, root: &Root) -> Vec<NodePath> {
        let named = self.in_force("EnvironmentFile").into_iter().filter_map(|directive| {
            self.expanded(directive).trim_start_matches('-').parse::<NodePath>().ok()
        });
        named.flat_map(|path| matching(root, path)).collect()
    }

    /// In rising precedence: every environment file beats every `Environment=` line.
    pub fn variables(&self, root: &Root) -> Vec<Variable> {
        let mut variables = Vec::new();
        for directive in self.in_force("Environment") {
            let entries = words(&self.expanded(directive));
            variables
                .extend(entries.iter().filter_map(|each| Variable::parse(each, &directive.file)));
        }
        for file in self.environment_files(root) {
            variables.extend(Variable::all_in(root, &file));
        }
        for directive in self.in_force("UnsetEnvironment") {
            let names = words(&directive.value);
            variables.retain(|variable| !names.contains(&variable.name));
        }
        variables
    }

    /// The words of `ExecStart=` with the variables filled in, and the file that gives them.
    pub fn command(&self, variables: &[Variable]) -> Option<(Vec<String>, &NodePath)> {
        let directive = *self.in_force("ExecStart").last()?;
        let line = self.expanded(directive);
        let written = words(line.trim_start_matches(['-', '+', '!', ':', '@']));
        let command = written.iter().flat_map(|word| substituted(word, variables)).collect();
        Some((command, &directive.file))
    }
}

/// They take effect in the order of their names, and of two with one name the first counts.
fn drop_ins(root: &Root, name: &str, loaded: &[NodePath]) -> Vec<NodePath> {
    let family = name.split_inclusive('-').next().unwrap_or(name);
    let folders = [format!("{name}.service.d"), format!("{family}.service.d"), "service.d".into()];
    let mut found = Vec::new();
    for folder in &folders {
        for dir in UNIT_DIRS.map(|dir| NodePath::fixed(dir).join(folder)) {
            found.extend(root.list(&dir).unwrap_or_default().iter().map(|name| dir.join(name)));
        }
    }
    found.extend(loaded.iter().cloned());
    found.retain(|path| path.name().ends_with(".conf"));
    found.sort_by_key(|path| path.name().to_owned());
    found.dedup_by_key(|path| path.name().to_owned());
    found
}

fn directives(text: &str, file: &NodePath) -> Vec<Directive> {
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    let joined = lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    let mut section = "";
    let mut found = Vec::new();
    for line in joined.lines() {
        if line.starts_with('[') {
            section = line;
        } else if let Some((key, value)) = line.split_once('=')
            && section == "[Service]"
        {
            let key = key.trim().into();
            found.push(Directive { key, value: value.trim().into(), file: file.clone() });
        }
    }
    found
}

/// The files that a name with one `*` stands for.
fn matching(root: &Root, pattern: NodePath) -> Vec<NodePath> {
    let Some((start, end)) = pattern.name().split_once('*') else { return vec![pattern] };
    let dir = pattern.parent();
    let names = root.list(&dir).unwrap_or_default();
    let fitting = names.iter().filter(|name| name.starts_with(start) && name.ends_with(end));
    fitting.map(|name| dir.join(name)).collect()
}

/// `$NAME` alone becomes any number of words, and `${NAME}` a part of one.
fn substituted(word: &str, variables: &[Variable]) -> Vec<String> {
    let value = |name: &str| Variable::find(variables, name).map_or("", |found| &found.value);
    if let Some(name) = word.strip_prefix('$').filter(|name| !name.starts_with(['{', '$'])) {
        return words(value(name));
    }
    let mut parts = word.split("${");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or(("", part));
        filled.push_str(value(name));
        filled.push_str(rest);
    }
    vec![filled]
}
