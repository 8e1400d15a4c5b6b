//! Turns a request, the node's state and what the network says into a goal.

pub mod choose;
mod destination;
mod files;
pub mod preparation;
pub mod rancher;
pub mod rke2;
