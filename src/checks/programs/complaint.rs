//! The error with which a program has exited, and which setting it is about.

use super::questions::{Listed, Setting};
use super::{Ended, STOP};

/// Kubernetes' words for a gate that it does not take. Each is next to the gate's name.
const OF_A_GATE: [&str; 5] = [
    "unrecognized feature gate",
    "cannot set feature gate",
    "depends on features that are disabled",
    "invalid value of",
    "missing bool value",
];

pub struct Complaint(String);

impl Complaint {
    /// A program that refuses its arguments exits with 1. A Go program that crashes exits with 2.
    pub fn in_the_end_of(ended: &Ended) -> Option<Self> {
        if ended.code != Some(1) {
            return None;
        }
        if let Some((_, logged)) = ended.output.rsplit_once("\"command failed\" err=") {
            // klog quotes an error of one line, and puts a longer one between < and >.
            let text = match logged.strip_prefix('<') {
                Some(lines) => lines.split_whitespace().collect::<Vec<_>>().join(" "),
                None => {
                    let line = logged.lines().next()?.trim();
                    serde_json::from_str(line).unwrap_or_else(|_| line.replace("\\\"", "\""))
                }
            };
            return Some(Self(text));
        }
        let printed = ended.output.lines().rev().find_map(|line| line.strip_prefix("Error: "));
        printed.map(|text| Self(text.trim().to_owned()))
    }

    /// The program's words, if they refuse this very setting.
    pub fn refusal_of(&self, setting: &Setting) -> Option<String> {
        let Self(text) = self;
        let (flag, value) = (&setting.passed.flag, &setting.passed.value);
        if text.ends_with(&format!("unknown flag: --{flag}")) {
            return Some("unknown flag".into());
        }
        if text.ends_with(&format!("bad flag syntax: {}", setting.passed.on_the_command_line())) {
            return Some("bad flag syntax".into());
        }
        // The kubelet puts a pod's variables in for these, and they are not known here.
        if value.contains("$(") {
            return None;
        }
        if text.contains(&format!("invalid argument {value:?} for \""))
            && let Some((_, cause)) =
                text.split_once(&format!("--{}\" flag: ", setting.passed.name()))
        {
            return Some(cause.to_owned());
        }
        let (kind, name) = setting.listed()?;
        let said = |words: String| text.contains(&words).then_some(words);
        match kind {
            Listed::Gate => {
                let is_of_a_gate = OF_A_GATE.iter().any(|words| text.contains(words));
                (is_of_a_gate && self.has_the_word(name)).then(|| text.clone())
            }
            Listed::AdmissionPlugin => said(format!("plugin {name:?} is unknown")),
            Listed::Controller => said(format!("{name:?} is not in the list of known controllers")),
            Listed::AuthorizationMode => said(format!("{name:?} is not a valid mode")),
            Listed::ApiGroup => {
                let (_, rest) = text.split_once("unknown api groups ")?;
                let mut groups = rest.split([' ', ']']).next()?.split(',');
                groups.any(|group| group == name).then(|| "unknown API group".into())
            }
            Listed::EmulatedVersion => {
                let start = text.find("emulation version ")?;
                let words = text.get(start..)?.split_inclusive(']').next()?;
                Some(words.to_owned())
            }
        }
    }

    /// Whether the program has got as far as our stop. One that also names a setting, in words that
    /// are not known here, has neither refused nor accepted it.
    pub fn is_only_of_the_stop(&self, settings: &[Setting]) -> bool {
        let is_named = |setting: &Setting| match setting.listed() {
            Some((Listed::Gate | Listed::AdmissionPlugin, name)) => self.has_the_word(name),
            Some((_, name)) => self.0.contains(&format!("{name:?}")),
            None => false,
        };
        self.0.contains(STOP) && !settings.iter().any(is_named)
    }

    fn has_the_word(&self, word: &str) -> bool {
        !word.is_empty() && self.0.split(|c: char| !c.is_alphanumeric()).any(|each| each == word)
    }
}
