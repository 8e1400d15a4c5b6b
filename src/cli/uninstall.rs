//! `uninstall` on the command line.

use super::shared::{data_dir, prefix};
use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, EvictionArgs};
use crate::commands;
use crate::error::Result;
use crate::request::Uninstall;
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct UninstallArgs {
    /// Keep the data and the config
    ///
    /// The data dir, the config, the node's password and the kubelet's directory stay.
    #[arg(long)]
    pub keep_data: bool,
    /// Also delete etcd's data and snapshots
    ///
    /// Without this or --keep-data, a server that has a datastore is refused.
    #[arg(long, conflicts_with = "keep_data")]
    pub delete_datastore: bool,
    /// Leave the cluster first
    ///
    /// The node is drained, its etcd member is removed, and its Node and password are deleted.
    #[arg(long, conflicts_with = "keep_data")]
    pub leave: bool,
    /// Where RKE2 is installed
    ///
    /// Needed only if neither the service nor the receipt tells. [INSTALL_RKE2_TAR_PREFIX]
    #[arg(long, value_name = "DIR")]
    pub prefix: Option<String>,
    /// Where RKE2 keeps its data
    ///
    /// Needed only if the config cannot be read. [RKE2_DATA_DIR]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<String>,
    #[command(flatten)]
    pub eviction: EvictionArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for UninstallArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let request = Uninstall {
            prefix: prefix(self.prefix.as_ref())?,
            data_dir: data_dir(self.data_dir.as_ref())?,
            keep_data: self.keep_data,
            delete_datastore: self.delete_datastore,
            leave: self.eviction.request_if(self.leave, "--leave")?,
            confirm: self.common.confirmation(),
        };
        Ok(commands::uninstall::run(&request, context)?.into_json())
    }
}
