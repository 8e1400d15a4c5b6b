//! Turns a job into the options of the one-node command that does it. A host so takes the same
//! course for `cluster` as it does for a person.

use crate::checks::CheckId;
use crate::cluster::file::Settings;
use crate::cluster::protocol::job::{Goal, Job, Release, Task};
use crate::cluster::protocol::{LOOK_AHEAD, REBOOT_STEP};
use crate::request::Pulling;
use crate::request::cluster::Data;
use std::fmt::Display;
use std::net::IpAddr;

/// What only the host knows of a job.
#[derive(Default)]
pub struct Local {
    /// The session's folder, which has the uploads.
    pub files: String,
    /// The paths of the files that hold the new config.yaml and the job's tokens.
    pub config: Option<String>,
    pub token: Option<String>,
    pub agent_token: Option<String>,
    pub removals: Vec<String>,
    /// The uploads of `files` and `registries` that need not be written.
    pub in_place: Vec<String>,
    /// Each pair is the path of a drop-in, and that of a copy without its tokens.
    pub drop_ins: Vec<(String, String)>,
    /// An agent drains with its kubelet's credentials, so that no agent ever gets an administrator's.
    pub kubeconfig: Option<String>,
}

struct Options<'a> {
    words: Vec<String>,
    local: &'a Local,
}

pub fn of(job: &Job, local: &Local) -> Vec<String> {
    let mut options = Options { words: Vec::new(), local };
    options.task(job);
    options.each("--type", job.role);
    if let Some(release) = &job.release {
        options.release(release);
    }
    if let Some(goal) = &job.goal {
        options.goal(goal);
    }
    options.each("--server", &job.server);
    options.each("--token-file", &local.token);
    match (&job.task, &local.agent_token) {
        (Task::SetTokens { agent_token_file: Some(path) }, Some(content)) => {
            options.each("--set", [format!("agent-token-file={path}")]);
            options.each("--file", [format!("{path}={content}")]);
        }
        (_, content) => options.each("--agent-token-file", content),
    }
    if let Some(drain) = &job.drain {
        options.add(&[if job.task == Task::Leave { "--leave" } else { "--drain" }]);
        options
            .each("--drain-timeout", drain.limit.map(|limit| format!("{}ms", limit.as_millis())));
        options.each("--drain-skip", &drain.skip);
        options.each("--kubeconfig", &local.kubeconfig);
    }
    options.each("--skip-check", &job.skips);
    options.each("--timeout", job.timeout.map(|limit| format!("{}ms", limit.as_millis())));
    if job.is_a_dry_run {
        options.add(&["--dry-run"]);
    }
    options.words
}

/// `node-ip` if it is `auto` or names an interface. Only the flag knows those, and RKE2 does not.
pub fn node_ip_by_name(settings: &Settings) -> Option<String> {
    let addresses = settings.list("node-ip").join(",");
    let is_a_name = |item: &str| item.trim().parse::<IpAddr>().is_err();
    (!addresses.is_empty() && addresses.split(',').any(is_a_name)).then_some(addresses)
}

impl Options<'_> {
    fn add(&mut self, words: &[&str]) {
        self.words.extend(words.iter().map(|word| word.to_string()));
    }

    /// The `=` keeps a value from being taken for a flag.
    fn each(&mut self, flag: &str, values: impl IntoIterator<Item = impl Display>) {
        self.words.extend(values.into_iter().map(|value| format!("{flag}={value}")));
    }

    fn path_of(&self, upload: &str) -> String {
        format!("{}/{upload}", self.local.files)
    }

    fn task(&mut self, job: &Job) {
        match &job.task {
            Task::Install => self.add(&["install", "--start", "--restart"]),
            Task::InstallWithoutARestart => self.add(&["install", "--start"]),
            Task::Upgrade => self.add(&["upgrade"]),
            Task::Configure => self.add(&["configure"]),
            Task::Point => {
                self.add(&["configure", "--at-next-start"]);
                self.each("--unset", job.server.is_none().then_some("server"));
            }
            Task::SetTokens { .. } => {
                self.add(&["configure", "--at-next-start"]);
                let drop_ins = self.local.drop_ins.iter();
                self.each("--file", drop_ins.map(|(path, copy)| format!("{path}={copy}")));
            }
            Task::Inherit { files, registries } => {
                self.add(&["configure"]);
                self.files(files, registries.as_ref());
            }
            Task::Start => self.add(&["start"]),
            Task::Restart => self.add(&["restart"]),
            Task::Stop => self.add(&["stop"]),
            Task::StopWithPods => self.add(&["stop", "--pods"]),
            Task::PrepareForAReboot { command } => {
                self.add(&[REBOOT_STEP]);
                self.each("--run", command.as_ref().map(|command| &command.0));
            }
            Task::Reboot { boot } => {
                self.add(&[REBOOT_STEP]);
                self.each("--end-boot", [boot]);
            }
            Task::Download { data_dir } => {
                self.add(&["download"]);
                self.each("--data-dir", data_dir);
            }
            Task::LookAhead { from, pulling } => {
                self.add(&[LOOK_AHEAD]);
                self.each("--from", from);
                if *pulling == Pulling::Allowed {
                    self.add(&["--pull"]);
                }
            }
            Task::Backup(name) => {
                self.add(&["backup"]);
                self.each("--output", [self.path_of(name)]);
            }
            Task::Restore { upload, kept_snapshot, unset } => {
                let file = self.path_of(upload);
                self.add(&["restore", "--yes", kept_snapshot.as_ref().unwrap_or(&file)]);
                self.each("--copy-to", kept_snapshot.is_some().then_some(file));
                self.each("--unset", unset);
            }
            Task::Rejoin => self.add(&["rejoin", "--yes"]),
            Task::RemoveNode(name) => self.add(&["remove-node", "--yes", name]),
            Task::Leave | Task::Uninstall(Data::DeleteAll) => {
                self.add(&["uninstall", "--yes", "--delete-datastore"]);
            }
            Task::Uninstall(Data::Keep) => self.add(&["uninstall", "--yes", "--keep-data"]),
            Task::Uninstall(Data::DeleteAllButTheDatastore) => self.add(&["uninstall", "--yes"]),
            Task::InstallTheTool => self.add(&["self", "install"]),
            Task::Status => self.add(&["status"]),
            Task::Doctor { version } => {
                self.add(&["doctor"]);
                self.each("--version", version);
            }
            Task::Report(name) => {
                self.add(&["doctor"]);
                self.each("--report", [self.path_of(name)]);
            }
            Task::Kubeconfig { address, context } => {
                self.add(&["generate", "kubeconfig"]);
                self.each("--address", address);
                self.each("--context", context);
            }
            Task::AgentToken => self.add(&["generate", "agent-token"]),
        }
    }

    fn release(&mut self, release: &Release) {
        self.each("--version", [&release.version]);
        self.each("--artifact-url", &release.mirror);
        self.each("--method", release.method);
        self.each("--rpm-url", &release.rpm_url);
        self.each("--artifact-path", &release.staged.folder);
        self.each("--image-archive", &release.staged.image_archives);
        self.each("--skip-check", release.staged.is_hollow.then_some(CheckId::VersionBundle));
    }

    fn goal(&mut self, goal: &Goal) {
        if goal.prepares_the_host {
            self.add(&["--prepare-host"]);
        }
        self.each("--config-from", &self.local.config);
        self.each("--node-ip", node_ip_by_name(&goal.settings));
        self.files(&goal.files, goal.registries.as_ref());
        for upload in &goal.manifests {
            self.each("--manifest", [self.path_of(upload)]);
        }
        for upload in &goal.static_pods {
            self.each("--static-pod", [self.path_of(upload)]);
        }
        self.each("--remove-file", &self.local.removals);
    }

    fn files(&mut self, files: &[(String, String)], registries: Option<&String>) {
        let local = self.local;
        let is_due = |upload: &String| !local.in_place.contains(upload);
        for (path, upload) in files.iter().filter(|(_, upload)| is_due(upload)) {
            self.each("--file", [format!("{path}={}", self.path_of(upload))]);
        }
        let registries = registries.filter(|upload| is_due(upload));
        self.each("--registries-from", registries.map(|upload| self.path_of(upload)));
    }
}
