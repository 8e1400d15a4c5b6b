//! The flags that prepare the machine.

use crate::error::{Error, Result};
use crate::host::Os;
use crate::request::HostRequest;
use clap::Args;
use serde::{Deserialize, Serialize};

#[derive(Args, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Machine")]
pub struct HostArgs {
    /// Set up the machine for RKE2
    ///
    /// On Linux this sets up NetworkManager, kernel modules and firewalld. On Windows it enables
    /// the Containers feature, opens the firewall, and closes RKE2's folders to ordinary users.
    #[arg(long)]
    pub prepare_host: bool,
    /// Windows: reboot if needed, then continue
    #[arg(long, requires = "prepare_host")]
    #[arg(hide_short_help = true)]
    pub reboot: bool,
}

impl HostArgs {
    pub fn request(&self) -> Result<HostRequest> {
        if self.reboot && Os::HOST == Os::Linux {
            return Err(Error::usage("--reboot is for Windows", "Leave it out."));
        }
        Ok(HostRequest { prepare: self.prepare_host, reboot: self.reboot, names_a_profile: false })
    }
}
