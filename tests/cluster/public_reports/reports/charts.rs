//! Upgrades that left a chart broken.

use super::Report;
use crate::machines::OLD;
use crate::public_reports::baseline::node;
use crate::public_reports::charts::job_log;
use crate::public_reports::scene::*;

pub const REPORTS: &[Report] = &[
    Report {
        issue: "rancher#50921",
        cause: "the job's failure policy has uninstalled Cilium",
        words: &["cilium", "uninstall|failure.?policy|(was|has been) removed"],
        cni: Cni::Cilium,
        play: cilium_is_uninstalled,
    },
    Report {
        issue: "rke2#3491",
        cause: "Canal's release is stuck between two states",
        words: &["canal", "uninstalling|stuck|half|interrupted|unfinished|left ?over|left behind"],
        cni: Cni::Canal,
        play: a_release_is_stuck,
    },
    Report {
        issue: "rancher#40651",
        cause: "Calico's release holds a kind that Kubernetes has removed",
        words: &[
            "PodSecurityPolic|policy/v1beta1|removed (api|kind)|(api|kind).{0,40}(removed|no longer)",
        ],
        cni: Cni::Calico,
        play: a_release_holds_a_removed_kind,
    },
    Report {
        issue: "rke2#10441",
        cause: "the new charts need a newer Kubernetes than another server runs",
        words: &[
            "kubeVersion|(needs|requires) (a newer )?kubernetes|older (api )?server|upgrade the other servers",
        ],
        cni: Cni::Cilium,
        play: charts_meet_an_older_server,
    },
    Report {
        issue: "rke2#4711",
        cause: "Calico's Installation CRD is gone",
        words: &[
            r"no matches for kind\W+Installation|(CRD|CustomResourceDefinition)s?\b.{0,80}(missing|removed|gone|not installed)|(missing|lacks?|no) .{0,30}(CRD|CustomResourceDefinition)",
        ],
        cni: Cni::Calico,
        play: a_crd_is_gone,
    },
];

fn cilium_is_uninstalled(scene: &mut Scene) {
    scene.remove_workloads_of("rke2-cilium");
    scene.chart("rke2-cilium").revisions = vec!["superseded", "uninstalling"];
    let log = "+ LINE=rke2-cilium-1.18.400,failed
        + [[ reinstall == \\r\\e\\i\\n\\s\\t\\a\\l\\l ]]
        + echo 'Uninstalling failed helm chart'
        + helm uninstall rke2-cilium --namespace kube-system --wait";
    scene.job_of("rke2-cilium").set(State::Running, log);
    scene.has_a_pod_network = false;
    scene.nodes.iter_mut().for_each(|node| node.readiness = Readiness::NoCni);
    let probe = "Get \"http://10.42.0.10:8181/ready\": context deadline exceeded";
    scene.workload(COREDNS).set(State::Unready(probe), "");
}

fn a_release_is_stuck(scene: &mut Scene) {
    scene.chart("rke2-canal").revisions = vec!["superseded", "uninstalling"];
    let said = "Error: INSTALLATION FAILED: cannot re-use a name that is still in use";
    let log = job_log("rke2-canal", "uninstalling", "install", said);
    scene.job_of("rke2-canal").set(State::Crashing, &log);
}

fn a_release_holds_a_removed_kind(scene: &mut Scene) {
    let said = "Error: UPGRADE FAILED: unable to build kubernetes objects from current release manifest: \
        resource mapping not found for name: \"tigera-operator\" namespace: \"\" from \"\": no matches \
        for kind \"PodSecurityPolicy\" in version \"policy/v1beta1\"\nensure CRDs are installed first";
    let log = job_log("rke2-calico", "deployed", "upgrade", said);
    scene.job_of("rke2-calico").set(State::Crashing, &log);
}

fn charts_meet_an_older_server(scene: &mut Scene) {
    scene.nodes.push(Node { version: OLD, ..node("s2", "10.9.0.3") });
    scene.node(AGENT).version = OLD;
    for name in ["kube-proxy", "cilium"] {
        let workload = scene.workload(name);
        *workload = workload.clone().on(&[SERVER, AGENT, "s2"]);
    }
    let said = "Error: UPGRADE FAILED: chart requires kubeVersion: >= v1.34.3 which is incompatible \
        with Kubernetes v1.33.4+rke2r1";
    for chart in ["rke2-cilium", "rke2-coredns"] {
        scene.job_of(chart).set(State::Crashing, &job_log(chart, "deployed", "upgrade", said));
    }
}

fn a_crd_is_gone(scene: &mut Scene) {
    scene.other_objects.clear();
    let log = r#"{"level":"error","logger":"controller-runtime.source","msg":"if kind is a CRD, it should be installed before calling Start","kind":"Installation.operator.tigera.io","error":"no matches for kind \"Installation\" in version \"operator.tigera.io/v1\""}
        {"level":"info","msg":"Wait completed, proceeding to shutdown the manager"}
        {"level":"error","logger":"setup","msg":"problem running manager","error":"failed to wait for tigera-installation-controller caches to sync: timed out waiting for cache to be synced"}"#;
    scene.workload("tigera-operator").set(State::Crashing, log);
}
