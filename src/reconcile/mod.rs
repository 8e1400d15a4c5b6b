//! Brings a node to a goal, and back again if it does not become healthy.

pub mod containers_feature;
mod flow;
pub mod rancher_agent;
pub mod removal;
pub mod rke2;
pub mod unhealthy;
