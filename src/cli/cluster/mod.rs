//! `cluster` on the command line.

mod args;
mod requests;
mod user_args;

use super::command::{CommandArgs, JsonAnswer};
use super::output::print_while_read;
use super::shared::inputs::absolute;
use super::shared::{CommonArgs, DownloadArgs, backup_source};
use crate::backup::BackupSource;
use crate::cluster::advice::reword_own_error;
use crate::cluster::rules::Creation;
use crate::cluster::verb::Verb;
use crate::commands::cluster::{
    access, change, doctor, import, init, logs, plan, report, status, user, validate,
};
use crate::commands::status::OnFaults;
use crate::error::{Error, Result};
use crate::request::Pulling;
use crate::run::Context;
use args::{
    ApplyArgs, BackupArgs, DoctorArgs, FileArgs, ImportArgs, InitArgs, KubeconfigArgs, LimitedArgs,
    LogsArgs, PlanArgs, RebootArgs, RestoreArgs, StatusArgs, UninstallArgs, ValidateArgs,
};
use clap::Subcommand;
use requests::cluster_file;

#[derive(Subcommand)]
pub enum Command {
    /// Print a cluster file to start from
    Init(InitArgs),
    /// Print the cluster file of a running cluster
    Import(ImportArgs),
    /// Check the file, with no ssh and no secrets
    Validate(ValidateArgs),
    /// List the upgrades to a release, and what stands in their way
    Plan(PlanArgs),
    /// Make the hosts match the file
    Apply(ApplyArgs),
    /// Show the state of every host, and of the cluster
    Status(StatusArgs),
    /// Check every host, and what lies between them
    Doctor(DoctorArgs),
    /// Show a log of one host
    Logs(LogsArgs),
    /// Print the admin kubeconfig, or a short-lived one for a user
    Kubeconfig(KubeconfigArgs),
    /// Restart the nodes in turn
    Restart(LimitedArgs),
    /// Drain, patch and reboot the hosts in turn
    Reboot(RebootArgs),
    /// Replace the cluster's secrets
    #[command(subcommand)]
    Rotate(Rotated),
    /// Save the cluster's data in a file on this machine
    Backup(BackupArgs),
    /// Take the whole cluster back to a backup
    Restore(RestoreArgs),
    /// Remove RKE2 from every host
    Uninstall(UninstallArgs),
}

#[derive(Subcommand)]
pub enum Rotated {
    /// Give every node a new token, and prove that the old ones are rejected
    ///
    /// It makes a backup, and restarts the servers in turn. Where the cluster file gives a token,
    /// put the new one there first.
    Token(FileArgs),
}

impl Command {
    fn shared(&self) -> (&CommonArgs, Option<&DownloadArgs>) {
        let tool = match self {
            Self::Init(init) => return (&init.common, Some(&init.downloads)),
            Self::Validate(validate) => return (&validate.common, None),
            Self::Import(import) => &import.tool,
            Self::Apply(ApplyArgs { hosts: LimitedArgs { file, .. }, .. })
            | Self::Reboot(RebootArgs { hosts: LimitedArgs { file, .. }, .. })
            | Self::Restart(LimitedArgs { file, .. })
            | Self::Rotate(Rotated::Token(file))
            | Self::Plan(PlanArgs { file, .. })
            | Self::Status(StatusArgs { file, .. })
            | Self::Doctor(DoctorArgs { file, .. })
            | Self::Logs(LogsArgs { file, .. })
            | Self::Kubeconfig(KubeconfigArgs { file, .. })
            | Self::Backup(BackupArgs { file, .. })
            | Self::Restore(RestoreArgs { file, .. })
            | Self::Uninstall(UninstallArgs { file, .. }) => &file.tool,
        };
        (&tool.common, Some(&tool.downloads))
    }
}

impl CommandArgs for Command {
    fn common(&self) -> &CommonArgs {
        self.shared().0
    }

    fn downloads(&self) -> Option<&DownloadArgs> {
        self.shared().1
    }

    fn is_a_dry_run(&self) -> bool {
        self.common().dry_run || matches!(self, Self::Apply(ApplyArgs { check: true, .. }))
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        if !context.root.is_live() {
            return Err(Error::usage(
                "--root does not apply to other machines",
                "To try it, use --dry-run.",
            ));
        }
        let answer = match self {
            Self::Init(arguments) => init::run(&arguments.request()?, context),
            Self::Import(arguments) => import::run(&arguments.request()?, context),
            Self::Validate(arguments) => {
                let (file, dir) = cluster_file(&arguments.cluster_file)?;
                validate::run(&file, &dir, context)
            }
            Self::Plan(arguments) => {
                let pulling = Pulling::of_the_flag(arguments.pull);
                plan::run(&arguments.file.request()?, arguments.release()?, pulling, context)
            }
            Self::Apply(ApplyArgs { new, check, reboot, hosts }) => {
                let creation = if *new { Creation::Allowed } else { Creation::Refused };
                let mut request = hosts.request()?;
                request.asking.may_reboot = *reboot;
                request.fails_on_drift = *check;
                change::run(Verb::Apply(creation), &request, context)
            }
            Self::Status(StatusArgs { check, file }) => {
                status::run(&file.request()?, OnFaults::of_the_flag(*check), context)
            }
            Self::Doctor(DoctorArgs { report: None, file }) => {
                doctor::run(&file.request()?, context)
            }
            Self::Doctor(DoctorArgs { report: Some(path), file }) => {
                report::run(&file.request()?, path, context)
            }
            Self::Logs(LogsArgs { host, choice, file }) => {
                logs::run(&file.request()?, host, &choice.request(), print_while_read, context)
            }
            Self::Kubeconfig(KubeconfigArgs { context: name, output, user, file }) => {
                let output = output.as_deref().map(absolute).transpose()?;
                let (request, name, output) = (file.request()?, name.as_deref(), output.as_deref());
                match user.request() {
                    Some(user) => user::kubeconfig(&request, &user, name, output, context),
                    None => access::kubeconfig(&request, name, output, context),
                }
            }
            Self::Restart(hosts) => change::run(Verb::Restart, &hosts.request()?, context),
            Self::Reboot(arguments) => change::run(
                Verb::Reboot(&arguments.request()?),
                &arguments.hosts.request()?,
                context,
            ),
            Self::Rotate(Rotated::Token(file)) => {
                change::run(Verb::RotateToken, &file.request()?, context)
            }
            Self::Backup(BackupArgs { output, file }) => {
                access::backup(&file.request()?, &output.request()?, context)
            }
            Self::Restore(RestoreArgs { backup, identity, file }) => {
                let request = file.request()?;
                let source = backup_source(backup, &identity.keys()?)?;
                if identity.is_given() && matches!(source, BackupSource::Kept(_)) {
                    return Err(Error::usage(
                        "a server fetches that by itself, and the key of --identity stays here",
                        "Download the file, and name it.",
                    ));
                }
                change::run(Verb::Restore(&source), &request, context)
            }
            Self::Uninstall(arguments) => {
                change::run(Verb::Uninstall(arguments.data()), &arguments.file.request()?, context)
            }
        };
        let mut answer = answer.map_err(reword_own_error)?.into_json();
        answer.failure = answer.failure.map(reword_own_error);
        Ok(answer)
    }
}
