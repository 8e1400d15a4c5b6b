//! `remove-node` on the command line.

use crate::cli::command::{CommandArgs, JsonAnswer};
use crate::cli::shared::{CommonArgs, values};
use crate::commands;
use crate::error::Result;
use crate::request::RemoveNode;
use crate::run::Context;
use clap::Args;

#[derive(Args)]
pub struct RemoveNodeArgs {
    /// The node's name in the cluster
    #[arg(value_name = "NAME", value_parser = values::node_name)]
    pub name: String,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl CommandArgs for RemoveNodeArgs {
    fn common(&self) -> &CommonArgs {
        &self.common
    }

    fn run(&self, context: &Context) -> Result<JsonAnswer> {
        let request =
            RemoveNode { name: self.name.to_lowercase(), confirm: self.common.confirmation() };
        Ok(commands::remove_node::run(&request, context)?.into_json())
    }
}
