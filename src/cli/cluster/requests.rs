//! Turns the flags into checked requests.

use super::args::{
    FileArgs, ImportArgs, InitArgs, LimitedArgs, PlanArgs, RebootArgs, ToolArgs, UninstallArgs,
};
use crate::cli::shared::ReleaseArgs;
use crate::cli::shared::inputs::{self, absolute, either, flag, parsed};
use crate::cli::wizard::prompts;
use crate::config::ConfigFile;
use crate::error::{Error, Result};
use crate::net::WebUrl;
use crate::request::cluster::{Asking, Cluster, Data, Import, Init, Reboot};
use crate::request::{Given, ReleaseRequest};
use secrecy::SecretString;
use std::path::{Path, PathBuf};

impl ToolArgs {
    fn sudo_password(&self) -> Result<Option<SecretString>> {
        if !self.ask_sudo_password {
            return Ok(None);
        }
        if !inputs::can_ask() {
            return Err(Error::usage(
                "there is no terminal to ask for sudo's password on",
                "Put `ssh: {sudo-password: {env: NAME}}` into the cluster file.",
            ));
        }
        let _terminal = prompts::Terminal::borrow();
        Ok(Some(prompts::hidden("The password for sudo")?.into()))
    }

    fn mirror(&self) -> Result<Option<WebUrl>> {
        parsed(
            either("--update-url", self.update_url.as_ref(), "RKE2_INSTALL_UPDATE_URL"),
            str::parse,
        )
    }
}

/// Also returns the folder that holds it.
pub fn cluster_file(path: &Path) -> Result<(ConfigFile, PathBuf)> {
    let bytes = inputs::file("-f", path).map_err(|error| Error {
        fix: "Name the cluster file with -f. `rke2-install cluster init HOST` prints a new one."
            .into(),
        ..error
    })?;
    let dir = absolute(path)?.parent().map(Into::into).unwrap_or_default();
    Ok((ConfigFile { name: path.display().to_string(), bytes }, dir))
}

impl FileArgs {
    pub fn request(&self) -> Result<Cluster> {
        let (file, dir) = cluster_file(&self.cluster_file)?;
        Ok(Cluster {
            file,
            dir,
            sudo_password: self.tool.sudo_password()?,
            limit: Vec::new(),
            fails_on_drift: false,
            mirror: self.tool.mirror()?,
            asking: Asking {
                confirm: self.tool.common.confirmation(),
                is_on_a_terminal: inputs::can_ask(),
                may_reboot: false,
            },
        })
    }
}

impl LimitedArgs {
    pub fn request(&self) -> Result<Cluster> {
        Ok(Cluster { limit: self.limit.clone(), ..self.file.request()? })
    }
}

impl PlanArgs {
    pub fn release(&self) -> Result<ReleaseRequest> {
        let mut release = ReleaseArgs::of_mirrors(None, self.channel_url.as_ref())?;
        let selector = parsed(flag("--to", self.to.as_ref()), str::parse)?;
        release.selector = selector.map(|value| Given { value, by: "--to" });
        Ok(release)
    }
}

impl RebootArgs {
    pub fn request(&self) -> Result<Reboot> {
        // The text travels in a variable, and Windows allows 32,767 characters in one.
        const MOST_BYTES: usize = 30_000;
        if self.run.as_ref().is_some_and(|text| text.trim().is_empty()) {
            return Err(Error::usage("--run has no command", "Give it one, or leave it out."));
        }
        if self.run.as_ref().is_some_and(|text| text.len() > MOST_BYTES) {
            return Err(Error::usage(
                format!("the command of --run is over the limit of {MOST_BYTES} bytes"),
                "Put the script on the hosts with `files`, and run it from there.",
            ));
        }
        Ok(Reboot {
            // sh would take the CR of a script from Windows for a part of each line's last word.
            command: self.run.as_ref().map(|text| {
                text.trim_start_matches('\u{feff}').trim_end_matches('\r').replace("\r\n", "\n")
            }),
            only_if_needed: self.if_needed,
            limit: self.hosts.limit.clone(),
        })
    }
}

impl InitArgs {
    pub fn request(&self) -> Result<Init> {
        let mut release = ReleaseArgs::of_mirrors(None, self.channel_url.as_ref())?;
        let selector = parsed(flag("--version", self.version.as_ref()), str::parse)?;
        release.selector = selector.map(|value| Given { value, by: "--version" });
        Ok(Init { name: self.name.clone(), hosts: self.hosts.clone(), release })
    }
}

impl ImportArgs {
    pub fn request(&self) -> Result<Import> {
        let port = self.port.map(|port| port.to_string());
        let ssh = [
            ("user", &self.user),
            ("port", &port),
            ("identity", &self.identity),
            ("jump", &self.jump),
            ("config", &self.ssh_config),
        ];
        Ok(Import {
            sudo_password: self.tool.sudo_password()?,
            name: self.name.clone(),
            host: self.host.clone(),
            output_dir: self.output_dir.clone(),
            ssh: ssh.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect(),
            mirror: self.tool.mirror()?,
        })
    }
}

impl UninstallArgs {
    pub fn data(&self) -> Data {
        if self.keep_data {
            Data::Keep
        } else if self.delete_datastore {
            Data::DeleteAll
        } else {
            Data::DeleteAllButTheDatastore
        }
    }
}
