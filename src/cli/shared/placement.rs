//! The flags that `install` and `upgrade` share.

use super::{NodeArgs, ReleaseArgs};
use crate::cli::shared::inputs::{either, flag, parsed, variable};
use crate::config::{ServerUrl, Token};
use crate::console::Console;
use crate::error::Result;
use crate::host::Os;
use crate::node::Method;
use crate::release::Selector;
use crate::request::{Install, NodeSpec, RpmRequest};
use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct PlacementArgs {
    #[command(flatten)]
    pub release: ReleaseArgs,
    /// tar or rpm
    ///
    /// As in install.sh, the default is rpm where yum is installed. [INSTALL_RKE2_METHOD]
    #[arg(long, ignore_case = true, hide_possible_values = true)]
    #[arg(help_heading = "Release", hide_short_help = true)]
    pub method: Option<Method>,
    /// A mirror of RKE2's RPM site
    ///
    /// This implies --method rpm.
    #[arg(long, value_name = "URL")]
    #[arg(hide_short_help = true)]
    #[arg(help_heading = "Release")]
    pub rpm_url: Option<String>,
    /// Where image archives go
    ///
    /// [INSTALL_RKE2_AGENT_IMAGES_DIR]
    #[arg(long, value_name = "DIR")]
    #[arg(hide_short_help = true)]
    #[arg(help_heading = "Release")]
    pub agent_images_dir: Option<String>,
    #[command(flatten)]
    pub settings: NodeArgs,
}

impl PlacementArgs {
    pub fn request(&self, console: &Console) -> Result<Install> {
        // As in install.sh, any other text in the variable means tar.
        let of_the_variable = variable("INSTALL_RKE2_METHOD")
            .map(|given| Method::from_str(&given.value, true).unwrap_or(Method::Tar));
        let rpm = self.rpm()?;
        let settings = self.settings.spec()?;
        let release = self.release.request(Os::HOST, console)?;
        let names_a_release = release.selector.is_some() || release.sources.artifact_path.is_some();
        let images_dir = either(
            "--agent-images-dir",
            self.agent_images_dir.as_ref(),
            "INSTALL_RKE2_AGENT_IMAGES_DIR",
        );
        Ok(Install {
            method: self.method.or(of_the_variable),
            rpm,
            release,
            settings: NodeSpec { installs: true, names_a_release, ..settings },
            images_dir: parsed(images_dir, str::parse)?,
            skip_restorecon: variable("INSTALL_RKE2_SKIP_RESTORECON").is_some(),
            skip_fapolicy: variable("INSTALL_RKE2_SKIP_FAPOLICY").is_some(),
            is_a_rollback: false,
        })
    }

    fn rpm(&self) -> Result<RpmRequest> {
        let given = either("--channel", self.release.channel.as_ref(), "INSTALL_RKE2_CHANNEL");
        let channel = match given.map(|given| given.value.parse()) {
            Some(Ok(Selector::Channel(name))) => Some(name.to_string()),
            Some(_) | None => None,
        };
        let release = |text: &str| {
            if crate::text::is_name(text, "._", 30) {
                Ok(text.to_owned())
            } else {
                Err("it is written like 0.el9")
            }
        };
        Ok(RpmRequest {
            site: parsed(flag("--rpm-url", self.rpm_url.as_ref()), str::parse)?,
            channel,
            release: parsed(variable("INSTALL_RKE2_RPM_RELEASE_VERSION"), release)?,
        })
    }

    /// Checks the values that do not depend on the machine.
    pub fn vet(&self) -> Result<()> {
        let join = &self.settings.join;
        parsed(flag("--version", self.release.version.as_ref()), str::parse::<Selector>)?;
        parsed(flag("--server", join.server.as_ref()), str::parse::<ServerUrl>)?;
        parsed(flag("--token", join.token.as_ref()), str::parse::<Token>)?;
        self.settings.config.edits().map(drop)
    }
}
