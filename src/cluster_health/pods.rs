//! The pods that cannot be scheduled, pull or start, with one subject for each cause.

use super::ownership::{is_a_pod_of_rke2, is_a_spare_replica, is_of_a_cni};
use super::pod_fault::{Depth, PodFault, without_a_cloud_controller};
use super::trouble::Trouble;
use super::{Access, Source, State, Subject, some_of};
use crate::checks::CheckId;
use crate::host::threads::side_by_side;
use crate::kube::pods::Pod;
use std::collections::BTreeMap;

/// The pods of one workload that are in the same trouble. Only one of them is kept and examined.
struct Alike {
    sample: Pod,
    count: usize,
}

/// The pods that one fault holds up.
struct Group {
    fault: PodFault,
    count: usize,
    workloads: Vec<String>,
}

pub fn read(source: &Source<'_>) -> Result<Vec<Subject>, String> {
    let pods = match &source.access {
        // The API server picks these out, so the pods that run cost nothing here.
        Access::Cluster => {
            source.api.select("/api/v1/pods", "fieldSelector", "status.phase=Pending")
        }
        Access::OwnNode(name) => source.api.all_pods_on(name),
    };
    let mut young = 0;
    let mut troubled: BTreeMap<(String, String), Alike> = BTreeMap::new();
    for pod in pods {
        let pod: Pod = pod?;
        let Some(trouble) = Trouble::of(&pod).filter(|_| is_meant(source, &pod)) else { continue };
        if trouble.is_usual(&pod) {
            young += 1;
            continue;
        }
        let key = (pod.workload(), trouble.in_short());
        troubled.entry(key).or_insert(Alike { sample: pod, count: 0 }).count += 1;
    }
    let mut alike: Vec<Alike> = troubled.into_values().collect();
    alike.sort_by_key(|pods| !is_a_pod_of_rke2(&pods.sample));
    let placed: Vec<(usize, &Alike)> = alike.iter().enumerate().collect();
    let faults = side_by_side(&placed, |(place, pods)| {
        PodFault::at_depth(source, &pods.sample, Depth::of_the_place(*place))
    });

    let mut groups: Vec<Group> = Vec::new();
    for (pods, fault) in alike.iter().zip(faults) {
        match fault {
            None => young += pods.count,
            // The topic of the workloads has a pod's own faults, where the credentials allow it.
            Some(fault)
                if fault.id == CheckId::WorkloadAvailable && source.access == Access::Cluster => {}
            Some(fault) => add(source, &mut groups, pods, fault),
        }
    }
    let mut subjects = Vec::new();
    if groups.iter().all(|group| group.fault.id != CheckId::PodsCloudController)
        && let Some((names, fault)) = without_a_cloud_controller(source, source.nodes()?)
    {
        let name = fault.cause.clone();
        let check = fault.into_a_check(&format!("{} can take no pods", some_of(&names)));
        subjects.push(Subject::new(name, check.into()));
    }
    subjects.extend(groups.into_iter().map(Group::into_a_subject));
    if young > 0 {
        let text = format!(
            "{} starting",
            if young == 1 { "1 pod is".into() } else { format!("{young} pods are") }
        );
        subjects.push(Subject::new("new pods", State::Changing(text)));
    }
    Ok(subjects)
}

/// A node's own health covers its static pods, and its Node's topic the pods of its CNI.
fn is_meant(source: &Source<'_>, pod: &Pod) -> bool {
    let is_with_the_node = source.access != Access::Cluster
        && is_of_a_cni(&pod.metadata.namespace, &pod.metadata.name);
    !pod.is_static() && !is_with_the_node && !is_a_spare_replica(pod)
}

fn add(source: &Source<'_>, groups: &mut Vec<Group>, pods: &Alike, fault: PodFault) {
    // The API takes any text as the kind and the name of a pod's owner.
    let workload = source.quote(&pods.sample.workload());
    let is_the_same =
        |group: &&mut Group| group.fault.cause == fault.cause && group.fault.fix == fault.fix;
    let Some(group) = groups.iter_mut().find(is_the_same) else {
        return groups.push(Group { fault, count: pods.count, workloads: vec![workload] });
    };
    group.count += pods.count;
    if group.workloads.last() != Some(&workload) {
        group.workloads.push(workload);
    }
}

impl Group {
    fn into_a_subject(self) -> Subject {
        let owners = some_of(&self.workloads);
        let effect = match self.count {
            1 => format!("1 pod does not work ({owners})"),
            count => format!("{count} pods do not work ({owners})"),
        };
        Subject::new(self.fault.cause.clone(), self.fault.into_a_check(&effect).into())
    }
}
