//! The goal for Rancher's agent.

mod binary;
mod contact;
mod draft;
mod goal;
pub mod windows;

pub use draft::Draft;
