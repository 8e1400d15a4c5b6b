//! What would block the drains of some Nodes, from one listing of the cluster's pods and budgets.

use super::drain::no_controller;
use crate::apply::drain::{is_to_be_evicted, is_unmanaged};
use crate::checks::{Check, CheckId};
use crate::error::{Fix, Remedy};
use crate::kube::budgets::Budget;
use crate::kube::labels::LabelSelector;
use crate::kube::pods::Pod;
use crate::kube::{ApiError, Client};
use crate::text::list;
use std::collections::{BTreeMap, HashMap};

const MOST_LISTED: usize = 10;

/// The names of the Nodes to drain, each with the pods that its drain leaves.
pub type Drains = BTreeMap<String, Option<LabelSelector>>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    NoController,
    /// The API evicts no pod that several budgets cover, whatever they allow.
    SeveralBudgets(String),
    Budget {
        name: String,
        healthy: i64,
        needed: i64,
    },
    /// Longhorn guards each instance manager with a budget, and deletes that after the cordon.
    LonghornsBudget(String),
}

/// By the Node's name. A Node that nothing would block is left out.
pub fn of(api: &Client, drains: &Drains) -> Result<BTreeMap<String, Vec<Check>>, ApiError> {
    let budgets = api.all_budgets().collect::<Result<_, _>>()?;
    let pods = match Vec::from_iter(drains.keys()).as_slice() {
        [node] => api.all_pods_on(node),
        _ => api.list("/api/v1/pods", ""),
    };
    judge(drains, budgets, pods)
}

fn judge(
    drains: &Drains,
    budgets: Vec<Budget>,
    pods: impl Iterator<Item = Result<Pod, ApiError>>,
) -> Result<BTreeMap<String, Vec<Check>>, ApiError> {
    let mut by_namespace: HashMap<String, Vec<Budget>> = HashMap::new();
    for budget in budgets {
        by_namespace.entry(budget.metadata.namespace.clone()).or_default().push(budget);
    }
    let mut blocked: BTreeMap<(String, Obstacle), Vec<String>> = BTreeMap::new();
    for pod in pods {
        let pod = pod?;
        let node = &pod.spec.node_name;
        if !drains.get(node).is_some_and(|skip| is_to_be_evicted(&pod, skip.as_ref())) {
            continue;
        }
        let budgets = by_namespace.get(&pod.metadata.namespace).map_or(&[][..], Vec::as_slice);
        let no_controller = is_unmanaged(&pod).then_some(Obstacle::NoController);
        for obstacle in no_controller.into_iter().chain(obstacle_among(budgets, &pod)) {
            blocked.entry((node.clone(), obstacle)).or_default().push(pod.full_name());
        }
    }
    let mut checks: BTreeMap<String, Vec<Check>> = BTreeMap::new();
    for ((node, obstacle), pods) in blocked {
        checks.entry(node).or_default().push(obstacle.as_a_check(&pods));
    }
    Ok(checks)
}

fn obstacle_among(budgets: &[Budget], pod: &Pod) -> Option<Obstacle> {
    // The API evicts these without a look at any budget.
    if pod.has_finished() || pod.is_ending() || pod.is_pending() {
        return None;
    }
    let covering: Vec<&Budget> = budgets.iter().filter(|budget| budget.covers(pod)).collect();
    match covering.as_slice() {
        [] => None,
        [budget] if budget.lets_go(pod) => None,
        [budget] if is_an_instance_manager(pod) => {
            Some(Obstacle::LonghornsBudget(budget.full_name()))
        }
        [budget] => Some(Obstacle::Budget {
            name: budget.full_name(),
            healthy: budget.status.current_healthy,
            needed: budget.status.desired_healthy,
        }),
        several => Some(Obstacle::SeveralBudgets(list(several.iter().map(|one| one.full_name())))),
    }
}

fn is_an_instance_manager(pod: &Pod) -> bool {
    let component = pod.metadata.labels.get("longhorn.io/component");
    component.is_some_and(|component| component == "instance-manager")
}

impl Obstacle {
    /// A budget is only a warning, since it may allow more by the time of the drain.
    fn as_a_check(&self, pods: &[String]) -> Check {
        let mut names = list(pods.iter().take(MOST_LISTED));
        if pods.len() > MOST_LISTED {
            names.push_str(&format!(" and {} more", pods.len() - MOST_LISTED));
        }
        let (message, fix) = match self {
            Self::NoController => return no_controller(pods),
            Self::SeveralBudgets(budgets) => (
                format!(
                    "the drain would wait in vain for {names}, since Kubernetes evicts no pod \
                     that several PodDisruptionBudgets cover: {budgets}"
                ),
                Fix::from("Change their selectors, so that each pod has one budget."),
            ),
            Self::Budget { name, healthy, needed } => (
                format!(
                    "the drain would wait for {names}, since the PodDisruptionBudget {name} \
                     allows no eviction now (healthy pods: {healthy}, needed: {needed})"
                ),
                Fix::from("Give the workload more healthy replicas, or relax the budget. Or")
                    .and(Remedy::DrainSkip.worded("leave its pods in place with --drain-skip.")),
            ),
            Self::LonghornsBudget(name) => (
                format!(
                    "the drain waits for Longhorn to lift the PodDisruptionBudget {name}, which \
                     it does after the cordon if its volumes can spare this Node"
                ),
                Fix::from("Nothing, if each volume has a healthy replica on another node."),
            ),
        };
        Check::warn(CheckId::DrainBudget, message, fix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    /// A ready pod of a ReplicaSet on w1, with the label `app=web`.
    fn pod(changes: &[(&str, Value)]) -> Value {
        let mut pod = json!({
            "metadata": {
                "namespace": "shop", "name": "web", "labels": {"app": "web"},
                "deletionTimestamp": null,
                "ownerReferences": [{"kind": "ReplicaSet", "controller": true}],
            },
            "spec": {"nodeName": "w1"},
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
        });
        for (pointer, value) in changes {
            *pod.pointer_mut(pointer).unwrap() = value.clone();
        }
        pod
    }

    fn budget(name: &str, spec: Value, healthy: i64, needed: i64) -> Value {
        let status = json!({
            "currentHealthy": healthy, "desiredHealthy": needed,
            "disruptionsAllowed": (healthy - needed).max(0),
        });
        json!({"metadata": {"namespace": "shop", "name": name}, "spec": spec, "status": status})
    }

    fn of_web(healthy: i64, needed: i64) -> Value {
        budget("b", json!({"selector": {"matchLabels": {"app": "web"}}}), healthy, needed)
    }

    /// What the forecast says of w1, whose drain skips `app=cache`.
    fn said(pod: &Value, budgets: &[Value]) -> String {
        let drains = Drains::from([("w1".into(), "app=cache".parse().ok())]);
        let budgets = serde_json::from_value(budgets.into()).unwrap();
        let pods = [Ok(serde_json::from_value(pod.clone()).unwrap())];
        let checks = judge(&drains, budgets, pods.into_iter()).unwrap().into_values().flatten();
        list(checks.map(|check| format!("{} {}", check.verdict, check.message)))
    }

    #[test]
    fn a_budget_blocks_only_what_the_api_would_not_evict() {
        let blocked = said(&pod(&[]), &[of_web(2, 2)]);
        assert!(blocked.starts_with("WARN the drain would wait for shop/web, since"), "{blocked}");
        assert!(blocked.contains("PodDisruptionBudget shop/b allows no eviction"), "{blocked}");
        assert_eq!(said(&pod(&[]), &[of_web(3, 2)]), "");
        assert_eq!(said(&pod(&[]), &[budget("b", json!({}), 1, 1)]), "");
        assert_ne!(said(&pod(&[]), &[budget("b", json!({"selector": {}}), 1, 1)]), "");
        for change in [
            ("/status/phase", json!("Succeeded")),
            ("/status/phase", json!("Pending")),
            ("/status/conditions/0/status", json!("False")),
            ("/metadata/deletionTimestamp", json!("2025-01-01T00:00:00Z")),
            ("/metadata/namespace", json!("other")),
            ("/metadata/labels/app", json!("cache")),
            ("/metadata/ownerReferences/0/kind", json!("DaemonSet")),
            ("/spec/nodeName", json!("w2")),
        ] {
            let of_all = budget("b", json!({"selector": {}}), 2, 2);
            assert_eq!(said(&pod(std::slice::from_ref(&change)), &[of_all]), "", "{change:?}");
        }
    }

    #[test]
    fn an_unhealthy_pod_is_blocked_by_an_unmet_budget_unless_its_policy_frees_it() {
        let unhealthy = pod(&[("/status/conditions/0/status", json!("False"))]);
        let mut budget = of_web(1, 2);
        assert!(said(&unhealthy, &[budget.clone()]).contains("healthy pods: 1, needed: 2"));
        budget["spec"]["unhealthyPodEvictionPolicy"] = json!("AlwaysAllow");
        assert_eq!(said(&unhealthy, &[budget.clone()]), "");
        assert_ne!(said(&pod(&[]), &[budget]), "");
    }

    #[test]
    fn two_budgets_block_a_pod_that_each_would_let_go() {
        let budgets = [of_web(3, 1), budget("all", json!({"selector": {}}), 3, 1)];
        assert!(said(&pod(&[]), &budgets).ends_with("cover: shop/b, shop/all"));
    }

    #[test]
    fn longhorns_budget_is_said_to_lift_after_the_cordon() {
        let labels = json!({"app": "web", "longhorn.io/component": "instance-manager"});
        let said = said(&pod(&[("/metadata/labels", labels)]), &[of_web(1, 1)]);
        assert!(said.starts_with("WARN the drain waits for Longhorn"), "{said}");
    }

    #[test]
    fn a_bare_pod_fails_unless_it_has_finished_or_is_skipped() {
        let bare = || ("/metadata/ownerReferences", json!([]));
        assert!(said(&pod(&[bare()]), &[]).starts_with("FAIL these pods have no controller"));
        assert_eq!(said(&pod(&[bare(), ("/status/phase", json!("Failed"))]), &[]), "");
        assert_eq!(said(&pod(&[bare(), ("/metadata/labels/app", json!("cache"))]), &[]), "");
    }
}
