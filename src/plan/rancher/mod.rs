//! The plan for Rancher's agent. Its commands and its rollback differ only in their goal.

mod goal;
mod planner;
mod step;

pub use goal::{AgentFile, AgentGoal, AgentIntent};
pub use planner::{AgentPlan, plan};
pub use step::{AgentSwapStep, AgentSystemStep, subject_of};
