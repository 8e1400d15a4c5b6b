//! The planner, on facts that are made up. Nothing here touches a service.

use super::{NodeGoal, Plan, ReleaseChange, ReleaseGoal, plan};
use crate::config::Edit;
use crate::host::service::{State, Status};
use crate::node::rke2::samples::{self, NEW, OLD};
use crate::node::{Receipt, Rke2State, TrialMark};
use crate::plan::{Activation, Direction, ServiceAction, ServiceIntent, ServiceRequest, Wait};

fn goal(node: &Rke2State, intent: ServiceIntent) -> NodeGoal {
    let service = ServiceRequest { intent, enable: false, wait: Wait::UntilHealthy };
    NodeGoal::keeping(node, node.config.clone(), service)
}

fn with_an_edit(node: &Rke2State, intent: ServiceIntent) -> Plan {
    let mut goal = goal(node, intent);
    goal.config = goal.config.edited(&Edit::set_text("node-name", "a")).unwrap();
    plan(node, &goal, ReleaseGoal::default()).unwrap()
}

fn to_release(node: &Rke2State, version: &str, direction: Direction) -> Plan {
    let change = Some(ReleaseChange::Restore(samples::record(version)));
    let release = ReleaseGoal { change, direction, ..ReleaseGoal::default() };
    plan(node, &goal(node, ServiceIntent::Restart), release).unwrap()
}

fn actions(plan: &Plan) -> Vec<serde_json::Value> {
    let name = |step: &crate::plan::Description| serde_json::json!(step.action);
    plan.steps().iter().map(name).collect()
}

/// A running server, with the receipt that a run would leave.
fn settled() -> Rke2State {
    let mut node = samples::running_server(OLD);
    node.receipt = plan(&node, &goal(&node, ServiceIntent::Leave), ReleaseGoal::default())
        .unwrap()
        .swap
        .receipt;
    node
}

#[test]
fn a_node_that_is_as_wanted_gets_no_steps() {
    let node = settled();
    let plan = plan(&node, &goal(&node, ServiceIntent::StartOrRestart), ReleaseGoal::default());
    assert_eq!(actions(&plan.unwrap()), [""; 0]);
}

#[test]
fn only_a_restart_opens_a_trial() {
    let node = settled();
    let left = with_an_edit(&node, ServiceIntent::Leave);
    assert_eq!(actions(&left), ["write-config", "write-receipt"]);
    assert!(!left.swap.opens_a_trial);

    let restarted = with_an_edit(&node, ServiceIntent::Restart);
    assert_eq!(restarted.activate.service, Some(Activation::Restart(node.role.service())));
    assert!(restarted.swap.opens_a_trial);
}

fn reasons(plan: &Plan) -> Vec<String> {
    plan.steps().pop().unwrap().reasons
}

#[test]
fn a_restart_has_its_reasons() {
    let node = settled();
    let config = &node.config.path;
    assert_eq!(
        reasons(&with_an_edit(&node, ServiceIntent::Restart)),
        [format!("{config} changes")]
    );
    let upgrade = format!("the release changes from {OLD} to {NEW}");
    assert_eq!(reasons(&to_release(&node, NEW, Direction::Forward)), [upgrade.as_str()]);

    let of = |node: &Rke2State, intent| {
        reasons(&plan(node, &goal(node, intent), ReleaseGoal::default()).unwrap())
    };
    assert_eq!(of(&node, ServiceIntent::StartAnew), ["the command asks for it"]);
    let mut node = Rke2State { restart_is_due: true, ..samples::running_server(NEW) };
    let unnamed = "a file that RKE2 uses changed after the service started";
    assert_eq!(of(&node, ServiceIntent::Restart), [unnamed]);
    node.running_version = OLD.parse().ok();
    node.changed_inputs = vec!["/etc/a".into()];
    let edited = "/etc/a changed after the service started";
    assert_eq!(of(&node, ServiceIntent::Restart), [upgrade.as_str(), edited]);
}

#[cfg(unix)]
#[test]
fn systemd_is_told_of_a_drop_in_that_goes() {
    let node = settled();
    let drop_in = crate::node::layout::hold().parent().join("limits.conf");
    let mut goal = goal(&node, ServiceIntent::Restart);
    goal.files.push(crate::plan::FileChange::removal(drop_in, "a file of yours"));
    let plan = plan(&node, &goal, ReleaseGoal::default()).unwrap();
    assert_eq!(actions(&plan), ["delete", "reload-units", "write-receipt"]);
}

#[test]
fn the_backup_comes_first_and_the_restart_last() {
    let steps = actions(&to_release(&settled(), NEW, Direction::Forward));
    assert_eq!(steps[..2], ["etcd-snapshot", "restore-release"]);
    assert_eq!(steps.last().unwrap(), "restart-service");
}

#[test]
fn going_back_makes_no_backup_and_has_no_way_back() {
    let plan = to_release(&settled(), NEW, Direction::Back);
    assert!(plan.prepare.backup.is_none());
    assert_eq!(plan.swap.receipt.unwrap().trial.unwrap().from, None);
}

#[test]
fn an_open_trial_keeps_the_release_that_last_worked() {
    let mut node = samples::running_server(NEW);
    let trial = Some(TrialMark { from: OLD.parse().ok() });
    node.receipt = Some(Receipt { trial, ..settled().receipt.unwrap() });
    let receipt = with_an_edit(&node, ServiceIntent::Restart).swap.receipt.unwrap();
    assert_eq!(receipt.trial.unwrap().from, OLD.parse().ok());
}

#[test]
fn what_becomes_of_the_service() {
    use ServiceAction::{Keep, Leave, RestartIfOutdated, Start};
    let intents = [ServiceIntent::Leave, ServiceIntent::Start, ServiceIntent::Restart];
    for (state, wanted) in [
        (State::Running, [Leave, Keep, RestartIfOutdated]),
        (State::Stopped, [Leave, Start, Leave]),
        (State::Failed, [Leave, Start, Start]),
    ] {
        let node = Rke2State { service: Some(Status { state, ..Status::default() }), ..settled() };
        assert_eq!(intents.map(|intent| ServiceAction::decide(intent, &node)), wanted, "{state}");
    }
}
