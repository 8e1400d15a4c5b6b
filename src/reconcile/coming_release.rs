//! Pulls the images of a release that is to come, and asks its programs about the config. The
//! service runs on meanwhile.

use crate::apply::rke2::images;
use crate::apply::rke2::sandbox::Sandbox;
use crate::checks::programs::{self, Question};
use crate::checks::{self, Check, CheckId, Skip, registry};
use crate::config::Mask;
use crate::error::{Remedy, Result};
use crate::host::{Os, interrupt};
use crate::plan::rke2::ImagePull;
use crate::release::Version;
use crate::resolve::rke2::node::ResolvedNode;
use crate::run::Context;

/// Returns the failure of the first image that cannot be had.
pub fn pull(pull: &ImagePull, resolved: &ResolvedNode, context: &Context) -> Result<Option<Check>> {
    let masked = |cause: std::io::Error| masked(&cause.to_string(), resolved, context);
    let fetch = |image: &String| {
        context.console.info(format!("Pulling {image}"));
        let pulled = images::pull(&context.root, pull, image, context.timeout);
        interrupt::check().map(|()| pulled)
    };
    for image in &pull.images {
        if let Err(cause) = fetch(image)? {
            return Ok(Some(Check::fail(
                CheckId::ImagesPull,
                format!("containerd cannot pull {image}: {}", masked(cause)),
                "Put the new release's images into the registry, or upgrade from a bundle that has them.",
            )));
        }
    }
    // The node can start without this one. If it is missing, `ask` says so.
    if let Some(image) = &pull.only_for_its_programs
        && let Err(cause) = fetch(image)?
    {
        context.console.detail(masked(cause));
    }
    Ok(None)
}

pub struct ComingRelease<'a> {
    pub resolved: &'a ResolvedNode,
    pub version: &'a Version,
    pub context: &'a Context<'a>,
}

impl ComingRelease<'_> {
    /// What the programs say, or else that they could not be asked.
    pub fn ask(&self) -> Result<Vec<Check>> {
        let questions = self.questions();
        if questions.is_empty() {
            return Ok(Vec::new());
        }
        let found = self.sandbox().and_then(|sandbox| Ok((self.image_in(&sandbox)?, sandbox)));
        let (image, sandbox) = match found {
            Ok(found) => found,
            Err(cause) => return Ok(self.without_the_programs(&questions, &cause)),
        };
        let mut checks = Vec::new();
        for question in &questions {
            let program = question.program.name();
            self.context.console.info(format!("Asking the {program} of {}", self.version));
            let run = |arguments: &[String]| sandbox.run(&image, program, arguments);
            let answer = programs::ask(question, self.version, &run);
            interrupt::check()?;
            match answer.doubt {
                Some(cause) => checks.push(programs::unanswered(
                    std::slice::from_ref(question),
                    self.version,
                    &cause,
                )),
                None if answer.refusals.is_empty() => {
                    checks.push(programs::approval(question, self.version));
                }
                None => {}
            }
            checks.extend(answer.refusals);
        }
        let masked = |check: Check| Check { message: self.masked(&check.message), ..check };
        Ok(checks.into_iter().map(masked).collect())
    }

    /// For a run that starts no container. It tells if a real one could not ask either.
    pub fn foresee(&self) -> Vec<Check> {
        let questions = self.questions();
        match self.sandbox() {
            Err(cause) if !questions.is_empty() => self.without_the_programs(&questions, &cause),
            Err(_) | Ok(_) => Vec::new(),
        }
    }

    /// For a run that leaves the asking to the upgrade.
    pub fn not_yet_asked(&self) -> Vec<Check> {
        let questions = self.questions();
        if questions.is_empty() || self.sandbox().is_err() {
            return self.foresee();
        }
        let check = programs::unanswered(&questions, self.version, "its images were not pulled");
        let fix = Remedy::RunElsewhere.worded(
            "Add --pull to ask its programs now. An upgrade asks them before it stops anything.",
        );
        vec![Check { fix: Some(fix), ..check }]
    }

    fn questions(&self) -> Vec<Question> {
        if Skip::covers(&self.context.skips, CheckId::ConfigPrograms) {
            return Vec::new();
        }
        programs::questions(&self.resolved.input(&self.context.root))
    }

    fn sandbox(&self) -> Result<Sandbox, String> {
        let Self { resolved: ResolvedNode { node, .. }, context, .. } = self;
        if Os::HOST == Os::Windows {
            return Err("its programs for Windows are in no image that containerd can run".into());
        }
        if !node.is_running() {
            return Err("RKE2's containerd is not running".into());
        }
        Sandbox::find(&context.root, &node.layout, &node.config, context.timeout)
            .ok_or_else(|| format!("there is no {}", node.layout.data_dir.join("bin/ctr")))
    }

    /// RKE2's Dockerfile copies the kubelet of its runtime image from this image too.
    fn image_in(&self, sandbox: &Sandbox) -> Result<String, String> {
        let input = self.resolved.input(&self.context.root);
        let repository = registry::kubernetes_repository(&input, self.resolved.cluster.as_ref())
            .ok_or("nothing tells from which registry this node takes its images")?;
        let name = format!("{repository}:{}", self.version.kubernetes);
        let image = sandbox.image_like(&format!("{name}-"))?;
        image.ok_or(format!("containerd has no image of {name} yet"))
    }

    /// A patch release drops no flag and no gate, so that gets no warning.
    fn without_the_programs(&self, questions: &[Question], cause: &str) -> Vec<Check> {
        let check = programs::unanswered(questions, self.version, &self.masked(cause));
        let input = self.resolved.input(&self.context.root);
        if input.node.last_run_version().is_some_and(|own| own.minor() == self.version.minor()) {
            self.context.console.info(format!("Note: {}.", check.message));
            return Vec::new();
        }
        let mut checks = vec![check];
        checks.extend(checks::release::may_lack_a_gate(&input, self.version));
        checks
    }

    fn masked(&self, text: &str) -> String {
        masked(text, self.resolved, self.context)
    }
}

fn masked(text: &str, resolved: &ResolvedNode, context: &Context) -> String {
    let mask = Mask::of(&resolved.input(&context.root).secrets());
    text.lines().map(|line| mask.line(line)).collect::<Vec<_>>().join("\n")
}
