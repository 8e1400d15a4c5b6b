//! A workload's objects, as the controller manager leaves them.

use super::charts::helm_chart;
use super::clock::{AGE, ago};
use super::pods::{self, Traces};
use super::scene::{Kind, Scene, State, Workload};
use super::store::{condition, merge, object, owned_by, warning};
use serde_json::{Value, json};

pub const TEMPLATE_HASH: &str = "6c9f7d58b4";

pub fn add(scene: &Scene, workload: &Workload, traces: &mut Traces) {
    let mut controllers = match workload.kind {
        Kind::Deployment => deployment_and_replica_set(workload),
        Kind::DaemonSet => vec![daemon_set(workload)],
        Kind::Job => vec![job(workload)],
        Kind::StaticPod => Vec::new(),
    };
    if let Some((top, release)) = controllers.first_mut().zip(workload.release) {
        let of_helm = json!({
            "labels": {"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": release},
            "annotations": {
                "meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": "kube-system",
            },
        });
        merge(&mut top["metadata"], of_helm);
    }
    let owner = controllers.last();
    if let Some((owner, refusal)) = owner.zip(refusal(workload)) {
        let source = format!("{}-controller", owner["kind"].as_str().unwrap().to_lowercase());
        let message = format!("Error creating: {refusal}");
        traces.objects.push(warning(owner, &source, "FailedCreate", &message));
    } else {
        workload.pods.iter().for_each(|pod| pods::add(scene, workload, pod, owner, traces));
    }
    traces.objects.extend(controllers);
}

fn refusal(workload: &Workload) -> Option<String> {
    let State::Forbidden(reason) = workload.pods.first()?.state else { return None };
    Some(format!("pods \"{}-{TEMPLATE_HASH}-x7k2p\" is forbidden: {reason}", workload.name))
}

/// How many pods are wanted, exist and are ready.
fn counts(workload: &Workload) -> (usize, usize, usize) {
    let wanted = workload.pods.len();
    let ready = workload.pods.iter().filter(|pod| pod.state == State::Running).count();
    (wanted, if refusal(workload).is_some() { 0 } else { wanted }, ready)
}

fn controller(workload: &Workload, version: &str, kind: &str, name: &str, rest: Value) -> Value {
    let labels = &workload.labels;
    let template = json!({"metadata": {"labels": labels}, "spec": pods::spec(workload)});
    let common = json!({
        "metadata": {"labels": labels},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    });
    let mut whole = object(version, kind, workload.namespace, name, common);
    merge(&mut whole, rest);
    whole
}

fn deployment_and_replica_set(workload: &Workload) -> Vec<Value> {
    let (wanted, existing, ready) = counts(workload);
    let name = format!("{}-{TEMPLATE_HASH}", workload.name);
    let mut conditions = if ready == wanted {
        let progressed = format!("ReplicaSet \"{name}\" has successfully progressed.");
        vec![
            condition(
                "Available",
                "True",
                "MinimumReplicasAvailable",
                "Deployment has minimum availability.",
            ),
            condition("Progressing", "True", "NewReplicaSetAvailable", &progressed),
        ]
    } else {
        let lacking = "Deployment does not have minimum availability.";
        let timed_out = format!("ReplicaSet \"{name}\" has timed out progressing.");
        vec![
            condition("Available", "False", "MinimumReplicasUnavailable", lacking),
            condition("Progressing", "False", "ProgressDeadlineExceeded", &timed_out),
        ]
    };
    let failure =
        refusal(workload).map(|why| condition("ReplicaFailure", "True", "FailedCreate", &why));
    conditions.extend(failure.clone());
    let common = json!({
        "metadata": {"annotations": {"deployment.kubernetes.io/revision": "1"}},
        "spec": {"replicas": wanted},
        "status": {
            "observedGeneration": 1, "replicas": existing, "readyReplicas": ready,
            "availableReplicas": ready,
        },
    });
    let mut deployment =
        controller(workload, "apps/v1", "Deployment", &workload.name, common.clone());
    let status = json!({
        "updatedReplicas": existing, "unavailableReplicas": wanted - ready, "conditions": conditions,
    });
    merge(&mut deployment["status"], status);
    let mut replica_set = controller(workload, "apps/v1", "ReplicaSet", &name, common);
    replica_set["metadata"]["ownerReferences"] = owned_by(&deployment);
    replica_set["metadata"]["labels"]["pod-template-hash"] = TEMPLATE_HASH.into();
    replica_set["status"]["conditions"] = Vec::from_iter(failure).into();
    vec![deployment, replica_set]
}

fn daemon_set(workload: &Workload) -> Value {
    let (wanted, existing, ready) = counts(workload);
    let status = json!({"status": {
        "observedGeneration": 1, "desiredNumberScheduled": wanted, "currentNumberScheduled": existing,
        "updatedNumberScheduled": existing, "numberMisscheduled": 0, "numberReady": ready,
        "numberAvailable": ready, "numberUnavailable": wanted - ready,
    }});
    controller(workload, "apps/v1", "DaemonSet", &workload.name, status)
}

fn job(workload: &Workload) -> Value {
    let status = if workload.pods[0].state == State::Completed {
        let reached = "Reached expected number of succeeded pods";
        let conditions = ["SuccessCriteriaMet", "Complete"]
            .map(|kind| condition(kind, "True", "CompletionsReached", reached));
        json!({"succeeded": 1, "ready": 0, "completionTime": ago(AGE - 60), "conditions": conditions})
    } else {
        json!({"active": 1, "ready": counts(workload).2})
    };
    let spec = json!({"backoffLimit": 1000, "completions": 1, "parallelism": 1});
    let rest = json!({"spec": spec, "status": status});
    let mut job = controller(workload, "batch/v1", "Job", &workload.name, rest);
    job["status"]["startTime"] = ago(AGE).into();
    if let Some(chart) = workload.name.strip_prefix("helm-install-") {
        job["metadata"]["ownerReferences"] = owned_by(&helm_chart(chart));
        job["spec"]["template"]["spec"]["containers"][0]["args"] = super::charts::job_arguments();
    }
    job
}
