//! `cluster status` and `doctor` with many objects in a real API server. `ci/bench.sh` runs it.

use crate::container::Container;
use crate::machines::{OLD, kubectl, run};
use crate::site::Site;
use reqwest::Method;
use reqwest::blocking::Client;
use serde_json::{Value, json};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

const ROUNDS: usize = 5;
const WRITERS: usize = 8;
/// Each Node comes with so many Deployments, each of so many pods.
const DEPLOYMENTS: usize = 2;
const REPLICAS: usize = 5;

struct Api(Client);

impl Api {
    fn of(server: &Container) -> Self {
        let read = |name| {
            fs::read(server.path(&format!("/var/lib/rancher/rke2/server/tls/{name}"))).unwrap()
        };
        let identity = [read("client-admin.crt"), read("client-admin.key")].concat();
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only(reqwest::Certificate::from_pem(&read("server-ca.crt")))
            .identity(reqwest::Identity::from_pem(&identity).unwrap());
        Self(client.build().unwrap())
    }

    fn send(&self, method: Method, path: &str, body: &Value) {
        let kind = if method == Method::PATCH { "merge-patch+json" } else { "json" };
        let request = self.0.request(method, format!("https://10.9.0.1:6443{path}"));
        let request = request.header("Content-Type", format!("application/{kind}"));
        let reply = request.body(body.to_string()).send().unwrap();
        assert!(reply.status().is_success(), "{path}: {}", reply.text().unwrap());
    }

    /// A new object gets no status but a Node's, so that takes a second request.
    fn create(&self, list: &str, object: &Value, status: Value) {
        self.send(Method::POST, list, object);
        let path = format!("{list}/{}/status", object["metadata"]["name"].as_str().unwrap());
        self.send(Method::PATCH, &path, &json!({"status": status}));
    }

    fn add_a_node_with_its_pods(&self, number: usize) {
        let node = format!("node-{number}");
        let image = |index: usize| {
            let names = [
                format!("r.example/team/app@sha256:{index:064}"),
                format!("r.example/team/app:1.{index}"),
            ];
            json!({"names": names, "sizeBytes": 100_000_000})
        };
        let ready = json!({"type": "Ready", "status": "True", "reason": "KubeletReady"});
        let status = json!({"conditions": [ready], "images": Vec::from_iter((0..50).map(image))});
        self.create("/api/v1/nodes", &json!({"metadata": {"name": node}}), status);
        for app in (0..DEPLOYMENTS).map(|index| format!("app-{number}-{index}")) {
            let labels = json!({"app": app});
            let template = json!({"metadata": {"labels": labels}, "spec": pod_spec(&node)});
            let spec = json!({"replicas": REPLICAS, "selector": {"matchLabels": labels}, "template": template});
            let status = json!({
                "observedGeneration": 1, "replicas": REPLICAS, "updatedReplicas": REPLICAS,
                "readyReplicas": REPLICAS, "availableReplicas": REPLICAS,
            });
            let deployment = json!({"metadata": {"name": app}, "spec": spec});
            self.create("/apis/apps/v1/namespaces/default/deployments", &deployment, status);
            for replica in 0..REPLICAS {
                let metadata = json!({"name": format!("{app}-a-{replica}"), "labels": labels});
                let pod = json!({"metadata": metadata, "spec": pod_spec(&node)});
                let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
                self.create("/api/v1/namespaces/default/pods", &pod, status);
            }
        }
    }

    fn add_nodes(&self, numbers: Range<usize>) {
        thread::scope(|scope| {
            for writer in 0..WRITERS {
                let own = numbers.clone().skip(writer).step_by(WRITERS);
                scope.spawn(|| own.for_each(|number| self.add_a_node_with_its_pods(number)));
            }
        });
    }
}

/// With what the API adds, such a pod takes about 8 kB.
fn pod_spec(node: &str) -> Value {
    let variable = |index| json!({"name": format!("SETTING_{index}"), "value": "a".repeat(60)});
    let probe = json!({"httpGet": {"path": "/healthz", "port": 8080}});
    let container = |name: &str| {
        json!({
            "name": name, "image": "r.example/team/app:1.2", "env": Vec::from_iter((0..12).map(variable)),
            "readinessProbe": probe, "livenessProbe": probe,
            "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
        })
    };
    json!({"nodeName": node, "containers": [container("app"), container("proxy")]})
}

/// The highest peak, in MiB, among this tool's processes that run on the machine now.
fn peak_on(machine: &Container) -> f64 {
    let of = |process: fs::DirEntry| {
        let status = fs::read_to_string(process.path().join("status")).ok()?;
        let kib: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
        let program = fs::read_link(process.path().join("exe")).ok()?;
        program.to_string_lossy().contains("rke2-install").then_some(kib / 1024.0)
    };
    fs::read_dir(machine.path("/proc")).unwrap().flatten().filter_map(of).fold(0.0, f64::max)
}

/// At the operator's end, and at the server's.
fn peaks_of_a_status(site: &Site) -> [f64; 2] {
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        let watch = scope.spawn(|| {
            let mut peaks = [0.0_f64; 2];
            while !is_over.load(Ordering::Relaxed) {
                let now = [peak_on(&site.operator), peak_on(site.host("s1"))];
                peaks = [peaks[0].max(now[0]), peaks[1].max(now[1])];
                thread::sleep(Duration::from_millis(3));
            }
            peaks
        });
        let status = site.run("status");
        is_over.store(true, Ordering::Relaxed);
        status.ok();
        watch.join().unwrap()
    })
}

fn median_seconds(work: impl Fn()) -> f64 {
    let mut times = [(); ROUNDS].map(|()| {
        let began = Instant::now();
        work();
        began.elapsed()
    });
    times.sort();
    times[ROUNDS / 2].as_secs_f64()
}

fn report(label: &str, figure: f64, limit: f64, unit: &str) {
    assert!(figure > 0.0, "{label} was not measured");
    let verdict = if figure < limit { "met" } else { "MISSED" };
    println!("\n{label}: {figure:.2} {unit}, under {limit} {unit}: {verdict}");
}

/// `RIG_NODES=50` ends it after the small size.
#[test]
#[ignore = "run by ci/bench.sh"]
fn benchmark_of_the_status_of_a_large_cluster() {
    let site = Site::boot(&["s1"]);
    site.describe(OLD, "servers: {hosts: [s1]}");
    site.run("apply --new").ok();
    let server = site.host_with_the_program("s1");
    kubectl(server, "create serviceaccount default");
    let doctor = || drop(run(server, "doctor --skip-check host.space,host.memory").ok());
    report("doctor on a sound server with a real API", median_seconds(doctor), 0.5, "s");

    let most = std::env::var("RIG_NODES").map_or(500, |count| count.parse().unwrap());
    let api = Api::of(server);
    let mut made = 0;
    for nodes in [50, 500].into_iter().filter(|&nodes| nodes <= most) {
        api.add_nodes(made..nodes);
        made = nodes;
        let seconds = median_seconds(|| {
            let status = site.run("status --check --skip-check host.space,host.memory").ok().json();
            let count = |topic: usize| status["conditions"][topic]["count"].clone();
            assert_eq!([count(1), count(5)], [nodes + 1, nodes * DEPLOYMENTS]);
        });
        let label =
            format!("cluster status, {nodes} Nodes, {} pods", nodes * DEPLOYMENTS * REPLICAS);
        let [operator, host] = peaks_of_a_status(&site);
        report(&label, seconds, 3.0, "s");
        report(&format!("{label}, the operator's memory"), operator, 32.0, "MiB");
        report(&format!("{label}, the server's memory"), host, 32.0, "MiB");
    }
}
