//! The flags that `download`, `verify` and `extract` share.

use super::inputs::absolute;
use super::{ProxyArgs, ReleaseArgs, data_dir};
use crate::console::Console;
use crate::error::Result;
use crate::host::Os;
use crate::release::images;
use crate::request::Stage;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct StageArgs {
    #[command(flatten)]
    pub release: ReleaseArgs,
    /// The system that the release is for
    ///
    /// The default is the system of this machine.
    #[arg(long, ignore_case = true)]
    #[arg(help_heading = "Release")]
    pub os: Option<Os>,
    /// The data dir that holds the release store
    ///
    /// [RKE2_DATA_DIR]
    #[arg(long, value_name = "DIR", help_heading = "Folder")]
    pub data_dir: Option<String>,
    /// Also download image archives
    ///
    /// Without a value, this takes the combined archive. With a list such as cilium,multus, it
    /// takes the core archive and those.
    #[arg(long, value_name = "CNI,...", num_args = 0..=1, require_equals = true)]
    #[arg(value_delimiter = ',', value_parser = images::COMPONENTS, hide_possible_values = true)]
    #[arg(help_heading = "Release")]
    pub images: Option<Vec<String>>,
    #[command(flatten)]
    pub proxy: ProxyArgs,
    /// Use this folder, not the release store
    #[arg(long, value_name = "DIR")]
    #[arg(help_heading = "Folder")]
    pub output: Option<PathBuf>,
}

impl StageArgs {
    pub fn request(&self, console: &Console) -> Result<Stage> {
        Ok(Stage {
            release: self.release.request(self.os.unwrap_or(Os::HOST), console)?,
            data_dir: data_dir(self.data_dir.as_ref())?,
            output: self.output.as_deref().map(absolute).transpose()?,
            images: self.images.clone(),
        })
    }
}
