//! The plan for RKE2. Install, upgrade, rollback and configure differ only in their goal.

mod files;
mod goal;
mod maintenance;
mod planner;
mod reasons;
mod release;
mod system;
#[cfg(test)]
mod tests;

pub use files::FileStep;
pub use goal::{NodeGoal, ReleaseGoal, Security, Undo};
pub use maintenance::{DatabaseChange, Drain, ImagePull, StopPods, Uncordon};
pub use planner::{Plan, Prepare, plan};
pub use release::{Backup, NewRelease, Packages, ReleaseChange};
pub use system::SystemStep;
