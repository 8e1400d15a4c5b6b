//! Builds the jobs from the cluster file.

use super::file::{ClusterFile, HostSpec, LocalFile, Source};
use super::joining::Redirection;
use super::labels;
use super::protocol::Tokens;
use super::protocol::job::{Drain, Goal, Job, Release, Secret, Staged, Task};
use super::secrets;
use super::step::Action;
use super::view::{Seen, View};
use crate::backup::BackupSource;
use crate::checks::CheckId;
use crate::error::Result;
use crate::host::Os;
use crate::request::cluster::Data;
use std::sync::Arc;

fn manifests<'a>(file: &'a ClusterFile, host: &HostSpec) -> &'a [Arc<LocalFile>] {
    if host.is_a_server() { &file.manifests } else { &[] }
}

/// The files that a host needs for its goal.
pub fn uploads<'a>(
    file: &'a ClusterFile,
    host: &'a HostSpec,
) -> impl Iterator<Item = &'a Arc<LocalFile>> {
    let given = host.files.iter().map(|(_, file)| file);
    given.chain(&file.registries).chain(manifests(file, host)).chain(&host.static_pods)
}

pub fn goal(file: &ClusterFile, host: &HostSpec) -> Goal {
    let settings = labels::with_labels_and_taints(host).without(|key| key == "server");
    Goal {
        secrets: secrets::of_a_goal(file, &settings, uploads(file, host)),
        settings,
        files: host.files.iter().map(|(path, file)| (path.clone(), file.name.clone())).collect(),
        manifests: manifests(file, host).iter().map(|file| file.name.clone()).collect(),
        static_pods: host.static_pods.iter().map(|file| file.name.clone()).collect(),
        registries: file.registries.as_ref().map(|file| file.name.clone()),
        prepares_the_host: file.prepares_hosts,
    }
}

fn release(file: &ClusterFile) -> Release {
    let mirror = match &file.source {
        Source::Mirror(url) => Some(url.clone()),
        Source::Upstream | Source::Bundle(_) => None,
    };
    Release {
        version: file.version.clone(),
        mirror,
        method: None,
        rpm_url: None,
        staged: Staged::default(),
    }
}

/// A job with all that the file says of this host, but for how it joins.
pub fn to_the_goal(task: Task, file: &ClusterFile, host: &HostSpec, staged: Staged) -> Job {
    let mut release = Release { staged, ..release(file) };
    if host.os == Os::Linux {
        (release.method, release.rpm_url) = (file.method, file.rpm_url.clone());
    }
    Job { release: Some(release), ..configure(file, host).with_task(task) }
}

pub fn configure(file: &ClusterFile, host: &HostSpec) -> Job {
    Job { role: Some(host.role), goal: Some(goal(file, host)), ..Job::new(Task::Configure) }
}

/// Only an upgrade can drain, and only an install starts a service that is stopped.
pub fn change(file: &ClusterFile, host: &Seen<'_>, staged: Staged) -> Job {
    let task = if host.is_healthy() { Task::Upgrade } else { Task::Install };
    to_the_goal(task, file, host.spec, staged)
}

pub fn create(file: &ClusterFile, host: &HostSpec, staged: Staged) -> Job {
    let job = to_the_goal(Task::Install, file, host, staged).directed(&Redirection::Nowhere);
    with_the_files_token(job, file)
}

/// A backup has its own token, which may be from before a rotation. A bare snapshot has none.
pub fn with_the_token_for(backup: &BackupSource, job: Job, file: &ClusterFile) -> Result<Job> {
    Ok(if backup.is_a_backup()? { job } else { with_the_files_token(job, file) })
}

fn with_the_files_token(job: Job, file: &ClusterFile) -> Job {
    match &file.token {
        Some(token) => job.with_token(token.expose()),
        None => job,
    }
}

pub fn download(file: &ClusterFile, host: &HostSpec) -> Job {
    let data_dir = host.settings.list("data-dir").pop();
    Job { release: Some(release(file)), ..Job::new(Task::Download { data_dir }) }
}

/// Both checks that are skipped are for the sake of a cluster that goes on.
pub fn uninstall(data: Data) -> Job {
    Job::new(Task::Uninstall(data)).skipping(CheckId::EtcdQuorum).skipping(CheckId::NodePassword)
}

impl Job {
    fn with_task(self, task: Task) -> Self {
        Self { task, ..self }
    }

    pub fn directed(mut self, server: &Redirection) -> Self {
        match (server, &mut self.goal) {
            (Redirection::To(url), _) => self.server = Some(url.to_string()),
            (Redirection::Nowhere, Some(goal)) => goal.settings.set("server", None),
            (Redirection::Nowhere, None) => self.server = None,
        }
        self
    }

    /// A new server needs the cluster's agent token too, unless the file gives it one.
    pub fn with_the_tokens_of(mut self, server: &HostSpec, tokens: &Tokens) -> Self {
        if ["agent-token", "agent-token-file"].iter().all(|key| server.settings.get(key).is_none())
        {
            self.agent_token = tokens.agent.clone().map(Secret);
        }
        self.with_token(&tokens.server)
    }

    pub fn draining(self, host: &HostSpec) -> Self {
        let drain =
            Drain { limit: host.rollout.drain_timeout, skip: host.rollout.drain_skip.clone() };
        Self { drain: Some(drain), ..self }
    }

    /// Fails if the Nodes are unknown, since they decide whether a drain is due.
    pub fn draining_if_due(self, view: &View<'_>, host: &Seen<'_>, action: Action) -> Result<Self> {
        Ok(if view.drains(host, action)? { self.draining(host.spec) } else { self })
    }
}
