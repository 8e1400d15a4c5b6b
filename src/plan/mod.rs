//! Turns a goal and the node's state into steps. Nothing here does I/O.

mod chore;
mod file;
mod file_change;
pub mod preparation;
pub mod rancher;
pub mod rke2;
mod service;
mod step;
mod step_kind;
pub mod uninstall;
pub mod windows;

pub use chore::Chore;
pub use file::{Content, NewFile, Restoration};
pub use file_change::{FileChange, Reader};
pub use service::{
    Activation, Direction, ServiceAction, ServiceIntent, ServiceRequest, Urgency, Wait,
};
pub use step::{Description, Step};
pub use step_kind::StepKind;
