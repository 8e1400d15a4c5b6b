//! `generate` on the command line.

mod plans;
mod userdata;

use super::help;
use super::shared::values;
use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::CommonArgs;
use crate::commands;
use crate::error::{Error, Result};
use crate::host::{Os, Role};
use crate::request::{Generate, Product};
use crate::run::Context;
use clap::{Args, Subcommand};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Subcommand)]
pub enum Command {
    /// The admin kubeconfig of this server, for another machine
    Kubeconfig(Kubeconfig),
    /// The command that joins a node to this node's cluster
    Join(Join),
    /// A token that admits agents to this server's cluster
    ///
    /// It is the cluster's agent token if it has one. Otherwise it is a bootstrap token that does
    /// not expire, which is made once.
    AgentToken(AgentToken),
    /// A cloud-config that downloads and runs rke2-install
    CloudInit(userdata::Arguments),
    /// User data that does the same, for sh or PowerShell
    Userdata(userdata::Arguments),
    /// Plans that upgrade a cluster with system-upgrade-controller
    UpgradePlan(plans::Arguments),
    /// The JSON Schema of the cluster file, for editors
    ClusterSchema(Output),
    /// Completions for bash, zsh, fish or powershell
    Completions(Completions),
    /// The man page, or with --output a folder of them all
    Man(Output),
}

#[derive(Args)]
pub struct Completions {
    /// The shell
    ///
    /// You can also give its name without --shell.
    #[arg(long, ignore_case = true)]
    shell: clap_complete::Shell,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct Output {
    /// Write it to this file
    ///
    /// Only the owner can read a file that may hold secrets. It replaces only a file of the same
    /// kind and cluster, and a kubeconfig is merged.
    #[arg(long = "output", value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct Access {
    /// How other machines reach this server
    ///
    /// A name or an address. The default is the first tls-san, or else this server's own address.
    #[arg(long, value_name = "HOST", value_parser = values::host_name)]
    address: Option<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct Kubeconfig {
    /// A name for the context, cluster and user
    ///
    /// RKE2 calls all three default, which does not tell two clusters apart.
    #[arg(long, value_name = "NAME", value_parser = values::context_name)]
    context: Option<String>,
    #[command(flatten)]
    access: Access,
}

#[derive(Args)]
pub struct Join {
    /// The type of the node that joins
    #[arg(
        long = "type",
        value_name = "server|agent",
        default_value = "agent",
        ignore_case = true,
        hide_possible_values = true
    )]
    role: Role,
    /// The system of that node
    #[arg(long, default_value = "linux", ignore_case = true)]
    os: Os,
    /// Make a token for agents that expires, as in 1h
    ///
    /// An agent that has joined with it stays in the cluster afterwards.
    #[arg(long, value_name = "TIME", value_parser = values::lifetime)]
    ttl: Option<Duration>,
    #[command(flatten)]
    access: Access,
}

#[derive(Args)]
pub struct AgentToken {
    /// Make a token for agents that expires, as in 1h
    ///
    /// An agent that has joined with it stays in the cluster afterwards.
    #[arg(long, value_name = "TIME", value_parser = values::lifetime)]
    ttl: Option<Duration>,
    #[command(flatten)]
    output: Output,
}

impl Command {
    pub fn output(&self) -> &Output {
        match self {
            Self::Kubeconfig(Kubeconfig { access, .. }) | Self::Join(Join { access, .. }) => {
                &access.output
            }
            Self::CloudInit(arguments) | Self::Userdata(arguments) => &arguments.output,
            Self::UpgradePlan(arguments) => &arguments.output,
            Self::Completions(Completions { output, .. })
            | Self::AgentToken(AgentToken { output, .. })
            | Self::ClusterSchema(output)
            | Self::Man(output) => output,
        }
    }

    fn request(&self) -> Result<Generate> {
        let product = match self {
            Self::CloudInit(arguments) => Product::CloudInit(arguments.boot(true)?),
            Self::Userdata(arguments) => Product::Userdata(arguments.boot(false)?),
            Self::UpgradePlan(arguments) => Product::Plans(arguments.rollout()?),
            Self::Completions(arguments) => {
                Product::Completions(help::completions(arguments.shell))
            }
            Self::AgentToken(AgentToken { ttl, .. }) => Product::AgentToken { ttl: *ttl },
            Self::ClusterSchema(_) => Product::ClusterSchema,
            Self::Man(_) => Product::Pages(help::man_pages()),
            Self::Kubeconfig(Kubeconfig { context, access }) => {
                Product::Kubeconfig { address: access.address.clone(), name: context.clone() }
            }
            Self::Join(Join { role: Role::Server, ttl: Some(_), .. }) => {
                return Err(Error::usage(
                    "a token that expires admits only agents",
                    "Leave out --ttl.",
                ));
            }
            Self::Join(Join { role: Role::Server, os: Os::Windows, .. }) => {
                return Err(Error::usage(
                    "a Windows node can only be an agent",
                    "Leave out the type.",
                ));
            }
            Self::Join(Join { role, os, ttl, access }) => {
                Product::Join { address: access.address.clone(), role: *role, os: *os, ttl: *ttl }
            }
        };
        Ok(Generate { product, output: self.output().file.clone() })
    }
}

impl CommandArgs for Command {
    fn common(&self) -> &CommonArgs {
        &self.output().common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        Ok(commands::generate::run(&self.request()?, context)?.into_json())
    }
}
