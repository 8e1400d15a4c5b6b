//! The configuration as RKE2 will see it: the service's environment, config.yaml, its drop-ins,
//! then the service's command line.

use super::typography::Pasted;
use super::yaml::{Document, SyntaxError, Value};
use super::yaml_reader::{self, Documents};
use super::{Edit, Launch, ServerUrl, Token, forms, keys};
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::{NodePath, Root};
use crate::text;
use std::collections::BTreeSet;

/// A file as it is on disk, which may not parse.
#[derive(Clone)]
pub struct ConfigFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone)]
pub struct Config {
    pub path: NodePath,
    pub main: Document,
    drop_ins: Vec<(String, Document)>,
    launch: Launch,
    /// Other files that the run is about to write, which the settings may name.
    /// One that it is about to remove has no content.
    coming: Vec<(NodePath, Option<Vec<u8>>)>,
}

/// What one place gives for a key. RKE2 makes a flag of each value.
pub struct Flags {
    pub values: Vec<String>,
    pub place: String,
}

impl ConfigFile {
    pub fn read(root: &Root, path: &NodePath) -> Result<Option<Self>> {
        let bytes = root.read_small(path).map_err(|error| match error.code {
            Code::Io => Error::new(
                Code::ConfigInvalid,
                error.message,
                "Make it a readable YAML file under 1 MiB.",
            ),
            _ => error,
        })?;
        Ok(bytes.map(|bytes| Self { name: path.to_string(), bytes }))
    }

    pub fn text(&self) -> Option<String> {
        text::decode(&self.bytes)
    }

    pub fn parse(&self) -> Result<Document> {
        let text = self.readable_text()?;
        Document::parse(text)
            .map_err(|error| self.syntax_error(&error, |text| Document::parse(text).map(drop)))
    }

    /// The text of a Kubernetes manifest, which may hold many documents.
    pub fn as_a_manifest(&self) -> Result<String> {
        self.checked_text(Documents::Mappings)
    }

    /// For a file that another program reads.
    pub fn require_yaml(&self) -> Result<()> {
        self.checked_text(Documents::Anything).map(drop)
    }

    fn checked_text(&self, documents: Documents) -> Result<String> {
        let text = self.readable_text()?;
        yaml_reader::check(&text, documents).map_err(|error| {
            self.syntax_error(&error, |text| yaml_reader::check(&text, documents))
        })?;
        Ok(text)
    }

    /// It has no setting at all, as when the command that was to write it failed.
    pub fn is_blank(&self) -> bool {
        self.parse().is_ok_and(|document| document.entries.is_empty())
    }

    fn readable_text(&self) -> Result<String> {
        self.text().ok_or_else(|| {
            let message = format!("{} is neither UTF-8 nor UTF-16 text", self.name);
            Error::new(Code::ConfigInvalid, message, "Save it as UTF-8.")
        })
    }

    fn syntax_error(
        &self,
        error: &SyntaxError,
        parse: impl Fn(String) -> Result<(), SyntaxError>,
    ) -> Error {
        let text = self.text().unwrap_or_default();
        let SyntaxError { line, column, problem } = error;
        let (place, fix) = match Pasted::behind(error, &text, parse) {
            Some(pasted) => (format!("in {pasted}"), pasted.fix()),
            None => (format!("at line {line}, column {column}: {problem}"), fix_for(&text).into()),
        };
        Error::new(Code::ConfigInvalid, format!("{} does not parse {place}", self.name), fix)
    }
}

/// RKE2 silently ignores all of a file from the first line that is indented less than the first.
pub fn ignored_lines(file: &str, document: &Document) -> Option<Error> {
    if !document.is_cut_short {
        return None;
    }
    let line = document.first_unread_line()?;
    let first = document.entries.first().map_or(1, |entry| entry.line);
    Some(Error::new(
        Code::ConfigInvalid,
        format!("{file}, line {line}: RKE2 ignores this line and all that follow it"),
        format!("Start line {first} and every other setting in the same column."),
    ))
}

/// For a file that does not parse.
fn fix_for(text: &str) -> &'static str {
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        if line.trim_start_matches(' ').starts_with('\t') {
            return "The file is indented with a tab. Use spaces.";
        }
        if line.starts_with("```") {
            return "Remove the ``` lines, which belong to Markdown.";
        }
    }
    "Fix that line; a value with punctuation, such as a token, needs quotes."
}

fn drop_in_dir(config: &NodePath) -> NodePath {
    config.parent().join(format!("{}.d", config.name()))
}

fn is_a_drop_in(name: &str) -> bool {
    let lower = name.to_lowercase();
    lower.ends_with(".yaml") || lower.ends_with(".yml")
}

impl Config {
    /// `main` stands in for the file at `path`; the drop-ins are read from beside it.
    pub fn load(
        root: &Root,
        path: &NodePath,
        main: Option<&ConfigFile>,
        launch: &Launch,
    ) -> Result<Self> {
        let dir = drop_in_dir(path);
        let mut drop_ins = Vec::new();
        for name in root.list(&dir)? {
            let path = dir.join(&name);
            if is_a_drop_in(&name)
                && !root.locate(&path)?.is_dir()
                && let Some(file) = ConfigFile::read(root, &path)?
            {
                drop_ins.push((path.to_string(), file.parse()?));
            }
        }
        let main = main.map(ConfigFile::parse).transpose()?.unwrap_or_default();
        Ok(Self { path: path.clone(), main, drop_ins, launch: launch.clone(), coming: Vec::new() })
    }

    /// What is known when the files cannot be read.
    pub fn without_files(path: &NodePath, launch: &Launch) -> Self {
        let (main, drop_ins) = Default::default();
        Self { path: path.clone(), main, drop_ins, launch: launch.clone(), coming: Vec::new() }
    }

    /// The config as it will be once `file` has been written to `path`.
    pub fn with_file(mut self, path: &NodePath, file: &ConfigFile) -> Result<Self> {
        if self.reads_as_a_drop_in(path) {
            let name = path.to_string();
            self.drop_ins.retain(|(other, _)| *other != name);
            self.drop_ins.push((name, file.parse()?));
            self.drop_ins.sort_by(|(one, _), (other, _)| one.cmp(other));
        }
        self.coming.push((path.clone(), Some(file.bytes.clone())));
        Ok(self)
    }

    /// The config as it will be once the file at `path` has been removed.
    pub fn without_file(mut self, path: &NodePath) -> Self {
        self.drop_ins.retain(|(name, _)| *name != path.to_string());
        self.coming.push((path.clone(), None));
        self
    }

    /// Every path in a setting or in a component's argument, with its key.
    pub fn named_paths(&self) -> Vec<(String, NodePath)> {
        let mut named = Vec::new();
        for key in self.keys() {
            for item in self.list(&key) {
                for mut part in item.split(['=', ',']) {
                    if key.ends_with("-extra-mount") {
                        part = part.split_once(':').map_or(part, |(source, _)| source);
                    }
                    named.extend(part.parse().map(|path| (key.clone(), path)));
                }
            }
        }
        named
    }

    pub fn reads_as_a_drop_in(&self, path: &NodePath) -> bool {
        path.parent() == self.drop_in_dir() && is_a_drop_in(path.name())
    }

    /// A small file that a setting names, as it will be after the run.
    pub fn named_file(&self, root: &Root, path: &NodePath) -> Result<Option<Vec<u8>>> {
        match self.coming.iter().find(|(coming, _)| coming == path) {
            Some((_, bytes)) => Ok(bytes.clone()),
            None => root.read_small(path),
        }
    }

    /// The service's environment, in rising precedence.
    pub fn variables(&self) -> &[super::Variable] {
        &self.launch.variables
    }

    pub fn faults_of_the_environment(&self) -> &[Error] {
        &self.launch.faults
    }

    pub fn drop_in_dir(&self) -> NodePath {
        drop_in_dir(&self.path)
    }

    /// Each file with its name, in the order in which RKE2 reads them.
    pub fn files(&self) -> impl Iterator<Item = (String, &Document)> {
        let drop_ins = self.drop_ins.iter().map(|(name, document)| (name.clone(), document));
        [(self.path.to_string(), &self.main)].into_iter().chain(drop_ins)
    }

    /// The key's items, and the last place that gave any.
    fn lookup(&self, key: &str) -> Option<(Vec<String>, String)> {
        let mut merged = None;
        let mut source = None;
        for (name, document) in self.files() {
            if document.merge_into(key, &mut merged) {
                source = Some(name);
            }
        }
        let is_a_list = keys::lookup(key).is_some_and(|known| known.kind == keys::Kind::List);
        for argument in self.launch.arguments_for(key) {
            let items = merged.get_or_insert_default();
            if !is_a_list {
                items.clear();
            }
            items.push(argument.value.clone());
            source = Some(argument.source.clone());
        }
        merged.zip(source).or_else(|| {
            let find = |name: &&str| super::Variable::find(&self.launch.variables, name);
            let variable = keys::variables(key).iter().find_map(find)?;
            Some((vec![variable.value.clone()], variable.source.clone()))
        })
    }

    /// Every value that RKE2 parses for the key, also one that a later flag then overrides.
    /// A key that is left blank gives an empty one.
    pub fn flags_for(&self, key: &str) -> Vec<Flags> {
        let mut all: Vec<Flags> = Vec::new();
        for (file, document) in self.files() {
            for entry in document.entries.iter().filter(|entry| entry.is_for(key)) {
                if entry.key == key {
                    all.clear();
                }
                let values = match &entry.value {
                    single @ Value::Scalar { .. } if all.is_empty() => vec![single.as_read()],
                    value => value.items().iter().map(Value::as_read).collect(),
                };
                all.push(Flags { values, place: entry.place_in(&file) });
            }
        }
        for argument in self.launch.arguments_for(key) {
            all.push(Flags {
                values: vec![argument.value.clone()],
                place: argument.source.clone(),
            });
        }
        all
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        self.lookup(key).map(|(items, _)| items).unwrap_or_default()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.list(key).pop().filter(|text| !text.is_empty())
    }

    /// The value of `name=value` in a list of a component's arguments.
    pub fn argument(&self, key: &str, name: &str) -> Option<String> {
        self.list(key).iter().rev().find_map(|each| {
            Some(each.trim_start_matches('-').strip_prefix(name)?.strip_prefix('=')?.to_owned())
        })
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.text(key).is_some_and(|text| forms::switch(&text) == Some(true))
    }

    /// Whether a server with this config is an etcd member.
    pub fn runs_etcd(&self) -> bool {
        !self.is_on("disable-etcd") && self.text("datastore-endpoint").is_none()
    }

    pub fn path_in(&self, key: &str) -> Result<Option<NodePath>> {
        self.text(key).map(|text| text.parse()).transpose().map_err(|cause| {
            let place = self.place_of(key).unwrap_or_default();
            Error::new(
                Code::ConfigInvalid,
                format!("{place}: {key} is not usable: {cause}"),
                "Correct it.",
            )
        })
    }

    /// The `server` that RKE2 will use, if it can.
    pub fn server(&self) -> Option<ServerUrl> {
        self.text("server").filter(|text| text.to_lowercase().starts_with("https://"))?.parse().ok()
    }

    /// The token that RKE2 will use. A token file that does not exist yet gives none.
    pub fn token(&self, root: &Root) -> Result<Option<Token>> {
        let text = match self.path_in("token-file")? {
            Some(file) => {
                self.named_file(root, &file).ok().flatten().and_then(|bytes| text::decode(&bytes))
            }
            None => self.text("token"),
        };
        text.map(|text| text.parse()).transpose().map_err(|cause| {
            Error::new(
                Code::ConfigInvalid,
                format!("the configured token is not usable: {cause}"),
                Remedy::run("configure --token-file FILE").worded("Pass a whole one with --token."),
            )
        })
    }

    /// The items of a list, of which each may hold several with commas between.
    pub fn split_list(&self, key: &str) -> Vec<String> {
        self.list(key)
            .iter()
            .flat_map(|item| item.split(','))
            .map(|item| item.trim().to_owned())
            .filter(|item| !item.is_empty())
            .collect()
    }

    /// Where the key gets its value, down to the column.
    pub fn place_of(&self, key: &str) -> Option<String> {
        if let Some(argument) = self.launch.arguments_for(key).last() {
            return Some(argument.source.clone());
        }
        let entries = self.files().flat_map(|(file, document)| {
            document.entries.iter().map(move |entry| (file.clone(), entry))
        });
        let last = entries.filter(|(_, entry)| entry.key.trim_end_matches('+') == key).last();
        let in_a_file = last.map(|(file, entry)| entry.place_in(&file));
        in_a_file.or_else(|| Some(self.lookup(key)?.1))
    }

    /// As `place_of`, for one item of a list.
    pub fn place_of_item(&self, key: &str, item: &str) -> Option<String> {
        let in_a_file = |(file, document): (String, &Document)| {
            let entry = document.entries.iter().rfind(|entry| {
                entry.key.trim_end_matches('+') == key
                    && entry.value.items().iter().any(|each| each.as_read() == item)
            })?;
            let mut lines = document.text.lines().skip(entry.line.saturating_sub(1));
            let below =
                lines.position(|line| line.contains(item) && !line.trim_start().starts_with('#'));
            Some(format!("{file}, line {}", entry.line + below.unwrap_or(0)))
        };
        self.files().filter_map(in_a_file).last().or_else(|| self.place_of(key))
    }

    /// Those that RKE2 knows, and that a file or the service's command line sets.
    pub fn keys(&self) -> BTreeSet<String> {
        let entries = self.files().flat_map(|(_, document)| &document.entries);
        let in_files = entries.map(|entry| entry.key.trim_end_matches('+'));
        let all = in_files.chain(self.launch.arguments.iter().map(|each| each.key.as_str()));
        all.filter(|key| keys::lookup(key).is_some()).map(str::to_owned).collect()
    }

    /// Values that must not be shown, wherever they turn up.
    pub fn secrets(&self) -> Vec<String> {
        let files = self.files().flat_map(|(_, document)| super::diff::secret_values(document));
        let variables = self.launch.variables.iter().map(|each| (&each.name, &each.value));
        let arguments = self.launch.arguments.iter().map(|each| (&each.key, &each.value));
        let given = variables.chain(arguments).filter(|(name, _)| keys::is_secret(name));
        files.chain(given.map(|(_, value)| value.clone())).collect()
    }

    /// Changes config.yaml, unless RKE2 would then still read something else.
    pub fn edited(mut self, edit: &Edit) -> Result<Self> {
        let key = &edit.key;
        let path = &self.path;
        if let Some(error) = ignored_lines(&path.to_string(), &self.main) {
            return Err(error);
        }
        self.main = self.main.edited(edit).ok_or_else(|| {
            Error::new(
                Code::ConfigInvalid,
                format!("{key} in {path} cannot be changed without changing something else"),
                Fix::from("Write the file as plain `key: value` lines, without anchors,")
                    .and(Remedy::OneNodeFlag.worded("or replace it with --config-from.")),
            )
        })?;
        let mut effective = None;
        let mut shadow = None;
        let takes_away = matches!(edit.change, super::Change::Unset | super::Change::Remove(_));
        for (name, document) in self.files() {
            document.merge_into(key, &mut effective);
            // A drop-in that only adds to a list leaves the edit in force.
            if document.get(key).is_some() || takes_away {
                shadow =
                    (!edit.holds_for(effective.as_deref())).then(|| shadow.take().unwrap_or(name));
            }
        }
        let of_the_service = self.lookup(key).filter(|(items, _)| {
            let is_added_to = keys::lookup(key).is_some_and(|known| known.kind == keys::Kind::List);
            if matches!(edit.change, super::Change::Remove(_)) {
                return !edit.holds_for(Some(items));
            }
            effective.is_none()
                || !is_added_to
                    && self.launch.arguments_for(key).next().is_some()
                    && !edit.holds_for(Some(items))
        });
        let shadow = shadow.filter(|name| *name != self.path.to_string());
        match shadow.or(of_the_service.map(|(_, source)| source)) {
            Some(source) => Err(Error::new(
                Code::ConfigShadowed,
                format!(
                    "{key} is also set in {source}, which would override the change to {}",
                    self.path
                ),
                format!("Change or remove {key} there."),
            )),
            None => Ok(self),
        }
    }
}
