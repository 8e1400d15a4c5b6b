//! `generate` on the command line.

mod plans;
mod userdata;

use super::arguments::Common;
use super::{help, values};
use crate::commands::request::{Generate, Product, Request};
use crate::error::{Error, Result};
use crate::host::{Os, Role};
use clap::{Args, Subcommand};
use std::path::PathBuf;

#[derive(Subcommand)]
pub enum Command {
    /// On a server: the administrator's kubeconfig, for use on another machine
    Kubeconfig(Access),
    /// On a server: the command that joins another node
    Join(Join),
    /// A cloud-config that fetches this tool and runs it with the other options
    CloudInit(userdata::Arguments),
    /// The same as a shell script, or with --os windows in PowerShell
    Userdata(userdata::Arguments),
    /// Plans with which system-upgrade-controller upgrades a whole cluster
    UpgradePlan(plans::Arguments),
    /// Completions for bash, zsh, fish or powershell
    Completions(Completions),
    /// The man page, or with --output a folder of them all
    Man(Output),
}

#[derive(Args)]
pub struct Completions {
    /// The shell; the word alone will do
    #[arg(long, ignore_case = true)]
    shell: clap_complete::Shell,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct Output {
    /// Write it there; only the owner can read what may hold secrets
    #[arg(long = "output", value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Access {
    /// The name or address by which others reach this server [default: the first tls-san, else its own]
    #[arg(long, value_name = "HOST", value_parser = values::host_name)]
    address: Option<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct Join {
    /// The kind of node that joins
    #[arg(
        long = "type",
        value_name = "server|agent",
        default_value = "agent",
        ignore_case = true,
        hide_possible_values = true
    )]
    role: Role,
    /// Its system
    #[arg(long, default_value = "linux", ignore_case = true)]
    os: Os,
    #[command(flatten)]
    access: Access,
}

impl Command {
    pub fn output(&self) -> &Output {
        match self {
            Self::Kubeconfig(access) | Self::Join(Join { access, .. }) => &access.output,
            Self::CloudInit(arguments) | Self::Userdata(arguments) => &arguments.output,
            Self::UpgradePlan(arguments) => &arguments.output,
            Self::Completions(Completions { output, .. }) | Self::Man(output) => output,
        }
    }

    pub fn request(&self) -> Result<Request> {
        let product = match self {
            Self::CloudInit(arguments) => Product::CloudInit(arguments.boot(true)?),
            Self::Userdata(arguments) => Product::Userdata(arguments.boot(false)?),
            Self::UpgradePlan(arguments) => Product::Plans(arguments.rollout()?),
            Self::Completions(arguments) => {
                Product::Completions(help::completions(arguments.shell))
            }
            Self::Man(_) => Product::Pages(help::man_pages()),
            Self::Kubeconfig(access) => Product::Kubeconfig { address: access.address.clone() },
            Self::Join(Join { role: Role::Server, os: Os::Windows, .. }) => {
                return Err(Error::usage(
                    "a Windows node can only be an agent",
                    "Leave out the type.",
                ));
            }
            Self::Join(Join { role, os, access }) => {
                Product::Join { address: access.address.clone(), role: *role, os: *os }
            }
        };
        Ok(Request::Generate(Generate { product, output: self.output().file.clone() }))
    }
}
