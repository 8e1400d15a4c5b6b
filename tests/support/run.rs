//! Running the built program, and looking at what it did.

use super::pki::sha256;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

/// Removes what the caller's own environment would add to a run.
pub fn isolated(mut command: Command) -> Command {
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        let parts = ["RKE2", "CATTLE_", "_PROXY", "STRICT_VERIFY", "SSL_CERT_"];
        if parts.iter().any(|part| upper.contains(part)) || upper == "ARCH" || upper == "DEBUG" {
            command.env_remove(name);
        }
    }
    command
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

pub trait Finish {
    fn finish(&mut self) -> Run;
}

impl Finish for Command {
    fn finish(&mut self) -> Run {
        self.output().unwrap_or_else(|cause| panic!("cannot run {self:?}: {cause}")).into()
    }
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// For a run with `--json`: its exit code, its error's name, and that there is a fix.
    #[track_caller]
    pub fn fails(self, exit: i32, code: &str) -> Self {
        assert_eq!(
            (self.code, self.json()["error"]["code"].as_str()),
            (Some(exit), Some(code)),
            "{}",
            self.stderr
        );
        assert_eq!(self.json()["ok"], false);
        let fix = self.json()["error"]["fix"].as_str().unwrap().to_owned();
        assert!(!fix.is_empty());
        self.says(&format!("fix: {fix}"))
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text) || self.stdout.contains(text),
            "no {text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stderr.contains(text) && !self.stdout.contains(text),
            "{text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("not JSON:\n{}\n{}", self.stdout, self.stderr))
    }

    /// Asserts the given top-level fields of the JSON result.
    #[track_caller]
    pub fn has(self, fields: Value) -> Self {
        for (name, value) in fields.as_object().unwrap() {
            assert_eq!(
                self.json().get(name),
                Some(value),
                "{name} in:\n{}\n{}",
                self.stdout,
                self.stderr
            );
        }
        self
    }

    /// The error's fix.
    pub fn fix(&self) -> String {
        self.json()["error"]["fix"].as_str().unwrap().into()
    }

    /// The fix of the first finding with this id that has one.
    #[track_caller]
    pub fn fix_of(&self, id: &str) -> String {
        let checks = self.json()["checks"].as_array().unwrap().clone();
        let found = checks.iter().find(|check| check["id"] == id && check["fix"].is_string());
        let found = found.unwrap_or_else(|| panic!("no {id} in:\n{:#?}", self.faults()));
        found["fix"].as_str().unwrap().into()
    }

    pub fn actions(&self) -> Vec<String> {
        self.json()["steps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step["action"].as_str().unwrap().into())
            .collect()
    }

    /// For `doctor` or a wait that has run out: the fault that comes first.
    #[track_caller]
    pub fn names_first(self, id: &str, text: &str) -> Self {
        let first = self.json()["checks"][0].clone();
        let told = format!("{} {}", first["message"], first["fix"])
            .replace(r"\\", "/")
            .replace("\\\"", "\"");
        assert!(
            first["id"] == id && first["fix"].is_string() && told.contains(text),
            "not {id} with {text:?} first in:\n{:#?}",
            self.faults()
        );
        self
    }

    /// Every check that neither passed nor was skipped.
    pub fn faults(&self) -> Vec<String> {
        let checks = self.json()["checks"].as_array().unwrap().clone();
        let faults =
            checks.iter().filter(|check| check["status"] == "fail" || check["status"] == "warn");
        faults
            .map(|check| format!("{} {} {}", check["status"], check["id"], check["message"]))
            .collect()
    }

    #[track_caller]
    pub fn check(self, id: &str, status: &str) -> Self {
        let found = self.json()["checks"]
            .as_array()
            .unwrap()
            .iter()
            .any(|check| check["id"] == id && check["status"] == status);
        assert!(found, "no {id} with {status} in:\n{}", self.stdout);
        self
    }
}

/// Every file's hash and every directory, by path with forward slashes.
pub fn tree(dir: &Path) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let name = entry.file_name().into_string().unwrap();
        let path = entry.path();
        let content = match fs::read_link(&path) {
            Ok(target) => format!("-> {}", target.display()),
            Err(_) if path.is_dir() => {
                found.extend(
                    tree(&path)
                        .into_iter()
                        .map(|(inner, content)| (format!("{name}/{inner}"), content)),
                );
                "dir".into()
            }
            Err(_) => sha256(fs::read(&path).unwrap_or_default()),
        };
        found.insert(name, content);
    }
    found
}

#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < Duration::from_secs(60), "never so: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
