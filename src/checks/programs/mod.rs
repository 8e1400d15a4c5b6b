//! What a release's own programs say of the flags and feature gates that the config gives them.
//!
//! A program is run in two ways. With `--version` last, it parses every flag and exits. With only
//! the flags that list names, and one of ours on which it must stop, it also looks those names up.

mod complaint;
mod questions;
#[cfg(test)]
mod tests;

pub use questions::{Question, questions};

use super::{Check, CheckId};
use crate::error::Code;
use crate::release::{Patch, Version};
use crate::text::list;
use complaint::Complaint;
use questions::Setting;

/// No program has a file, a controller, a plugin or a mode of this name.
const STOP: &str = "rke2-install-stops-here";
/// A program tells of one fault at a time, so each takes a run.
const MOST_REFUSALS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Program {
    ApiServer,
    ControllerManager,
    Scheduler,
    KubeProxy,
    Kubelet,
}

/// How one run of a program has ended.
pub struct Ended {
    /// `None` after a signal.
    pub code: Option<i32>,
    /// Of stdout and stderr.
    pub output: String,
}

/// Runs the program with these arguments, or tells why it could not.
pub type Run<'a> = &'a dyn Fn(&[String]) -> Result<Ended, String>;

#[derive(Clone, Copy)]
enum Round {
    Flags,
    Names,
}

impl Program {
    pub fn name(self) -> &'static str {
        match self {
            Self::ApiServer => "kube-apiserver",
            Self::ControllerManager => "kube-controller-manager",
            Self::Scheduler => "kube-scheduler",
            Self::KubeProxy => "kube-proxy",
            Self::Kubelet => "kubelet",
        }
    }

    /// The program finds `STOP` wrong after it has set its gates, and before it opens a port.
    fn arguments_that_stop_it(self) -> Vec<String> {
        let no_port = "--secure-port=0".to_owned();
        match self {
            // Without an address it would first fail to find a default route.
            Self::ApiServer => vec![
                no_port,
                "--advertise-address=127.0.0.1".into(),
                format!("--enable-admission-plugins={STOP}"),
            ],
            Self::ControllerManager => vec![no_port, format!("--controllers={STOP}")],
            Self::Scheduler => vec![no_port, format!("--config=/{STOP}")],
            Self::KubeProxy => vec![format!("--proxy-mode={STOP}")],
            Self::Kubelet => vec![format!("--config=/{STOP}")],
        }
    }
}

/// The program's answer to a question.
pub struct Answer {
    pub refusals: Vec<Check>,
    /// Why it has not judged the settings that it has not refused.
    pub doubt: Option<String>,
}

pub fn ask(question: &Question, version: &Version, run: Run<'_>) -> Answer {
    let mut hearing = Hearing {
        program: question.program,
        version,
        run,
        left: question.settings.clone(),
        refusals: Vec::new(),
    };
    let heard = hearing.hold(Round::Flags).and_then(|()| {
        hearing.left.retain(Setting::is_looked_up_late);
        hearing.hold(Round::Names)
    });
    Answer { refusals: hearing.refusals, doubt: heard.err() }
}

struct Hearing<'a> {
    program: Program,
    version: &'a Version,
    run: Run<'a>,
    /// The settings that have not been refused.
    left: Vec<Setting>,
    refusals: Vec<Check>,
}

impl Hearing<'_> {
    /// Runs the program again without what it has refused, until it accepts the rest.
    fn hold(&mut self, round: Round) -> Result<(), String> {
        while !self.left.is_empty() {
            if self.refusals.len() >= MOST_REFUSALS {
                return Err(format!("it was not asked again after {MOST_REFUSALS} refusals"));
            }
            let mut arguments: Vec<String> =
                self.left.iter().map(|setting| setting.passed.on_the_command_line()).collect();
            match round {
                Round::Flags => arguments.push("--version".into()),
                Round::Names => arguments.extend(self.program.arguments_that_stop_it()),
            }
            let ended = (self.run)(&arguments)?;
            let complaint = Complaint::in_the_end_of(&ended);
            if complaint.as_ref().is_some_and(|complaint| self.note_the_refusals(complaint)) {
                continue;
            }
            let is_accepted = match round {
                Round::Flags => self.has_told_its_version(&ended),
                Round::Names => complaint.is_some_and(|said| said.is_only_of_the_stop(&self.left)),
            };
            return if is_accepted { Ok(()) } else { Err(last_words(&ended)) };
        }
        Ok(())
    }

    /// False if the complaint refuses none of the settings.
    fn note_the_refusals(&mut self, complaint: &Complaint) -> bool {
        let before = self.left.len();
        for setting in std::mem::take(&mut self.left) {
            match complaint.refusal_of(&setting) {
                Some(words) => self.refusals.push(self.refusal(&setting, &words)),
                None => self.left.push(setting),
            }
        }
        self.left.len() < before
    }

    fn refusal(&self, setting: &Setting, words: &str) -> Check {
        let Setting { key, place, .. } = setting;
        let (program, version) = (self.program.name(), self.version);
        let message = format!(
            "{place}: {key} has {}, which the {program} of {version} refuses: {words}",
            setting.subject()
        );
        Check::fail(
            CheckId::ConfigPrograms,
            message,
            format!("Remove it from {key}, or correct it."),
        )
        .with_code(Code::ConfigInvalid)
    }

    fn has_told_its_version(&self, ended: &Ended) -> bool {
        let mut told = ended.output.lines().filter_map(|line| line.strip_prefix("Kubernetes "));
        ended.code == Some(0)
            && told.any(|text| Patch::reported(text.trim()) == Some(self.version.kubernetes))
    }
}

fn last_words(ended: &Ended) -> String {
    const MOST_CHARACTERS: usize = 300;
    let how = ended.code.map_or("by a signal".into(), |code| format!("with code {code}"));
    let last = ended.output.lines().map(str::trim).rfind(|line| !line.is_empty());
    let last: String = last.unwrap_or("nothing").chars().take(MOST_CHARACTERS).collect();
    format!("it has ended {how}, and has last said: {last}")
}

pub fn approval(question: &Question, version: &Version) -> Check {
    let program = question.program.name();
    Check::pass(
        CheckId::ConfigPrograms,
        format!("the {program} of {version} accepts its arguments"),
    )
}

/// `cause` completes "because".
pub fn unanswered(questions: &[Question], version: &Version, cause: &str) -> Check {
    let programs = list(questions.iter().map(|question| question.program.name()));
    let message = format!(
        "only rke2-install's own tables have judged the arguments of {programs}. {version} itself \
         could not, because {cause}"
    );
    let fix = "Compare those arguments with Kubernetes' changelog. A program exits on a flag or a \
               feature gate that it does not know.";
    Check::warn(CheckId::ConfigPrograms, message, fix)
}
