//! Brings a node to a goal, and back again if it does not become healthy.

pub mod cluster_lock;
mod coming_release;
pub mod containers_feature;
pub mod cordon;
mod flow;
pub mod leaving;
pub mod look_ahead;
pub mod rancher_agent;
pub mod rancher_plan;
pub mod removal;
pub mod rke2;
pub mod unhealthy;
