//! The one cluster on which all scenes are played.

use super::baseline::{BOTH, CHECKS_OF_THE_SIZE};
use super::clock::{ago, container_log, stamped};
use super::host::Changes;
use super::pods::Traces;
use super::scene::{AGENT, Change, Doctor, Readiness, SERVER, Scene};
use super::store::{Store, object};
use super::{charts, network, nodes, services, workloads};
use crate::machines::{NEW, etcdctl, kubectl};
use crate::site::{CONFIG, Site};
use crate::support::http::{Response, Server};
use crate::support::run::{Finish, Run, eventually};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

const KUBELET_LOG: &str = "/var/lib/rancher/rke2/agent/logs/kubelet.log";

pub struct Stage {
    /// Plain HTTP at 10.9.0.3:5000. It has every image.
    _registry: Server,
    site: Site,
    store: Store,
    registered_nodes: Vec<Value>,
    /// Its path, and what it held before any scene.
    api_server_log: (String, String),
    changes: [Changes; 2],
    lifeline: Arc<()>,
}

impl Stage {
    pub fn set_up() -> Self {
        let site = Site::boot(&BOTH);
        site.describe(NEW, "servers: {hosts: [s1]}\nagents: {general: {hosts: [w1]}}");
        site.run(&format!("apply --new --skip-check {CHECKS_OF_THE_SIZE}")).ok();
        let server = site.host_with_the_program(SERVER);
        let nodes: Value = serde_json::from_str(&kubectl(server, "get nodes -o json")).unwrap();
        let path = server.sh("ls -t /var/log/pods/*kube-apiserver*/*/*.log | head -1");
        let text = fs::read_to_string(server.path(&path)).unwrap();

        fs::write(server.path("/srv/fixed.json"), fixed_objects().to_string()).unwrap();
        kubectl(server, "apply --server-side --force-conflicts -f /srv/fixed.json");
        eventually("the API refuses writes", || {
            let write = "kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml label node s1 a=b --dry-run=server";
            server.command(write).finish().stderr.contains("only-scenes")
        });
        for folder in ["pods", "events", "jobs", "helm.cattle.io"] {
            etcdctl(server, &format!("del --prefix /registry/{folder}/"));
        }
        Self {
            _registry: Server::start_on("10.9.0.3", 5000, None, |_| Response::new(200, "")),
            store: Store::default(),
            registered_nodes: nodes["items"].as_array().unwrap().clone(),
            api_server_log: (path, text),
            changes: Default::default(),
            lifeline: Arc::default(),
            site,
        }
    }

    /// What `doctor` prints.
    pub fn examine(&mut self, scene: &Scene) -> String {
        self.lifeline = Arc::default();
        for (name, changes) in BOTH.iter().zip(&mut self.changes) {
            changes.undo(self.site.host(name));
        }
        let traces = self.traces(scene);
        self.store.replace_all(self.site.host(SERVER), &traces.objects);
        BOTH.into_iter().for_each(|name| self.prepare_a_host(scene, name, &traces));
        let run = self.run(scene, "doctor");
        let last_part = match scene.doctor {
            Doctor::OfTheServer => "Checks passed",
            Doctor::OfTheCluster => "STATE",
        };
        assert!(
            run.stdout.contains(last_part),
            "doctor has not finished: {}{}",
            run.stdout,
            run.stderr
        );
        self.assert_that_status_agrees(scene, &run);
        // A scene whose objects the API cannot read would count as a miss.
        let kinds =
            "nodes,pods,events,deployments,daemonsets,jobs,secrets,helmcharts,endpointslices";
        kubectl(self.site.host(SERVER), &format!("get {kinds} -A -o name"));
        run.stdout
    }

    fn run(&self, scene: &Scene, verb: &str) -> Run {
        let arguments = format!("{verb} --skip-check {}", scene.skipped_checks);
        let mut command = match scene.doctor {
            Doctor::OfTheServer => {
                self.site.host(SERVER).command(&format!("timeout 2m rke2-install {arguments}"))
            }
            Doctor::OfTheCluster => {
                self.site.as_ops(&format!("timeout 2m rke2-install cluster {arguments}"))
            }
        };
        command.finish()
    }

    /// `status --check` fails if `doctor` does, and has no finding that `doctor` lacks.
    fn assert_that_status_agrees(&self, scene: &Scene, doctor: &Run) {
        let status = self.run(scene, "status --check");
        let both = format!("doctor: {}\nstatus: {}{}", doctor.stdout, status.stdout, status.stderr);
        assert!(doctor.code == Some(0) || status.code == Some(8), "{both}");
        for part in status.stderr.split("warning (").skip(1) {
            let id = part.split(')').next().unwrap();
            assert!(doctor.stdout.contains(&format!(" {id}: ")), "only status has {id}\n{both}");
        }
    }

    /// From a pod, through the Service and on each host.
    pub fn assert_that_dns_answers(&self) {
        for name in BOTH {
            self.site.host(name).sh(&format!(
                "nsenter --net=/run/netns/{}11 python3 -c 'if 1:
                     import socket
                     s = socket.socket(type=socket.SOCK_DGRAM)
                     s.settimeout(5)
                     for server in \"10.43.0.10\", \"10.42.0.10\", \"10.42.1.10\":
                         s.sendto(bytes(17), (server, 53))
                         s.recv(99)'",
                network::NAMESPACE
            ));
        }
    }

    fn traces(&self, scene: &Scene) -> Traces {
        let mut traces = Traces { objects: scene.other_objects.clone(), ..Traces::default() };
        for node in &scene.nodes {
            let registered =
                self.registered_nodes.iter().find(|one| one["metadata"]["name"] == node.name);
            traces.objects.extend(nodes::objects(scene, node, registered));
            if node.readiness == Readiness::NoCni {
                let line = format!(
                    "E kubelet.go:3012] \"Container runtime network not ready\" err={:?}",
                    nodes::NO_CNI
                );
                traces.kubelet_lines.push((node.name, line));
            }
        }
        for chart in &scene.charts {
            let (files, objects) = charts::files_and_objects(chart);
            traces.files.extend(files.into_iter().map(|(path, text)| (SERVER, path, text)));
            traces.objects.extend(objects);
        }
        scene.workloads.iter().for_each(|workload| workloads::add(scene, workload, &mut traces));
        traces.objects.extend(services::objects(scene));
        let namespaces: BTreeSet<&str> = scene.workloads.iter().map(|one| one.namespace).collect();
        for name in namespaces.into_iter().filter(|name| !["default", "kube-system"].contains(name))
        {
            traces.objects.push(object("v1", "Namespace", "", name, json!({})));
        }
        for edit in &scene.edits {
            traces.objects.iter_mut().for_each(edit);
        }
        traces
    }

    fn prepare_a_host(&mut self, scene: &Scene, name: &str, traces: &Traces) {
        let host = self.site.host(name);
        let changes = &mut self.changes[network::number_of(name)];
        changes.run(host, "", network::TEAR_DOWN);
        network::set_up(scene, name, host, &self.lifeline);
        if scene.has_a_pod_network {
            let (path, text) = network::cni_config(scene.cni);
            changes.write(host, path, &text);
        }
        for (_, path, text) in traces.files.iter().filter(|(own, ..)| *own == name) {
            changes.write(host, path, text);
        }
        let mut config = fs::read_to_string(host.path(CONFIG)).unwrap();
        for (key, value) in scene.config.iter().filter(|_| name == SERVER) {
            config += &format!("{key}: {value}\n");
        }
        changes.write(host, CONFIG, &config);

        let of_pods = traces.kubelet_lines.iter().filter(|(own, _)| *own == name);
        let mut kubelet_lines: Vec<&str> = of_pods.map(|(_, line)| line.as_str()).collect();
        let (api_server_path, mut api_server_log) = self.api_server_log.clone();
        for (_, change) in scene.changes.iter().filter(|(own, _)| *own == name) {
            match change {
                Change::File(path, text) => changes.write(host, path, text),
                Change::Script { doing, undoing } => changes.run(host, doing, undoing),
                Change::Rule(rule) => drop(host.sh(&format!("iptables {rule}"))),
                Change::Journal(text) if name == AGENT => changes.log_as(host, "rke2-agent", text),
                Change::Journal(text) => changes.log_as(host, "rke2-server", text),
                Change::ApiServerLog(text) => api_server_log += &container_log(text, &[2, 1, 0]),
                Change::KubeletLog(line) => kubelet_lines.push(line),
            }
        }
        let mut kubelet_log = String::new();
        for age in [40, 25, 10] {
            kubelet_log.extend(kubelet_lines.iter().map(|line| stamped(line, &ago(age)) + "\n"));
        }
        let before = fs::read_to_string(host.path(KUBELET_LOG)).unwrap();
        changes.cover_a_log(host, KUBELET_LOG, &(before + &kubelet_log));
        if name == SERVER {
            changes.cover_a_log(host, &api_server_path, &api_server_log);
        }
        changes.take_the_config_as_in_force(host);
    }
}

/// RKE2's CRDs, and a policy that keeps the played kubelet and everyone else from changing a scene.
fn fixed_objects() -> Value {
    let rule = |groups: &[&str], resources: &[&str]| json!({"apiGroups": groups, "apiVersions": ["*"], "operations": ["*"], "resources": resources});
    let rules = [
        rule(&[""], &["nodes", "nodes/status", "pods", "pods/status", "events", "secrets"]),
        rule(&["apps", "batch", "helm.cattle.io"], &["*/*"]),
        rule(&["coordination.k8s.io"], &["leases"]),
    ];
    let allowed = "request.resource.resource == 'leases' && request.namespace != 'kube-node-lease'";
    let policy = json!({"spec": {
        "matchConstraints": {"resourceRules": rules}, "validations": [{"expression": allowed}],
    }});
    let binding = json!({"spec": {"policyName": "only-scenes", "validationActions": ["Deny"]}});
    let version = "admissionregistration.k8s.io/v1";
    let mut items = [
        charts::definition("helm.cattle.io", "HelmChart", "Namespaced"),
        charts::definition("helm.cattle.io", "HelmChartConfig", "Namespaced"),
        charts::definition("k3s.cattle.io", "Addon", "Namespaced"),
        object(version, "ValidatingAdmissionPolicy", "", "only-scenes", policy),
        object(version, "ValidatingAdmissionPolicyBinding", "", "only-scenes", binding),
    ];
    for item in &mut items {
        item["metadata"] = json!({"name": item["metadata"]["name"]});
    }
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}
