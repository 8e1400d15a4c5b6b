//! The client against a real etcd and API server. ci/systemd.sh has both, and runs this.

use super::client::{ApiError, Body};
use super::nodes::{ETCD_ROLE, NODES, path_of};
use super::pods::Pod;
use super::writes::Eviction;
use super::{Client, text};
use crate::net::{Probe, Trust};
use reqwest::Method;
use serde_json::{Value, json};
use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const PODS: &str = "/api/v1/namespaces/default/pods";

struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Cluster {
    api: Client,
    _daemons: [Daemon; 2],
    _dir: tempfile::TempDir,
}

impl Cluster {
    fn start() -> Self {
        let cache = std::env::var("RIG_CACHE").expect("run ci/systemd.sh");
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("token"), "secret\n").unwrap();
        fs::write(dir.path().join("tokens"), "secret,admin,1,system:masters").unwrap();
        let key = rcgen::KeyPair::generate().unwrap();
        fs::write(dir.path().join("key"), key.serialize_pem()).unwrap();
        fs::write(dir.path().join("key.pub"), key.public_key_pem()).unwrap();

        let run = |program: &str, arguments: &str| {
            let mut command = Command::new(format!("{cache}/{program}"));
            command.args(arguments.split_whitespace()).current_dir(dir.path());
            Daemon(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
        };
        let etcd = run("etcd/bin/etcd", "--unsafe-no-fsync");
        let server = run(
            "kubernetes/bin/kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379 --cert-dir=. --token-auth-file=tokens
             --service-account-key-file=key.pub  --service-account-signing-key-file=key
             --service-account-issuer=rig --advertise-address=192.0.2.1
             --service-cluster-ip-range=10.43.0.0/16 --disable-admission-plugins=ServiceAccount",
        );
        let api = Client {
            server: "https://127.0.0.1:6443".into(),
            probe: Probe::new(Trust::Anyone, None).unwrap(),
            bearer: Some(super::client::Bearer::File(dir.path().join("token"))),
        };
        let is_up = (0..600).any(|_| {
            std::thread::sleep(Duration::from_millis(200));
            api.get("/readyz").is_ok() && api.get("/api/v1/namespaces/default").is_ok()
        });
        assert!(is_up, "the API server did not come up");
        Self { api, _daemons: [server, etcd], _dir: dir }
    }

    fn create(&self, path: &str, object: Value) {
        self.api.send(Method::POST, path, Some(Body("application/json", &object))).unwrap();
    }

    fn pods(&self, selector: &str) -> Vec<Pod> {
        self.api.list(PODS, selector).map(Result::unwrap).collect()
    }

    fn names(&self, selector: &str) -> Vec<String> {
        self.pods(selector).into_iter().map(|pod| pod.metadata.name).collect()
    }
}

#[test]
#[ignore = "run by ci/systemd.sh"]
fn lists_in_pages_patches_deletes_and_evicts() {
    let cluster = Cluster::start();
    let api = &cluster.api;
    let names: Vec<String> = (0..510).map(|number| format!("pod-{number:03}")).collect();
    for name in &names {
        let spec = json!({"containers": [{"name": "a", "image": "a"}]});
        cluster.create(PODS, json!({"metadata": {"name": name}, "spec": spec}));
    }
    assert_eq!(cluster.names(""), names);
    assert!(api.list::<Pod>("/version", "").next().unwrap().is_err());

    let pod = format!("{PODS}/pod-054");
    let stale = text(&api.get(&pod).unwrap(), "/metadata/resourceVersion").to_owned();
    api.patch(&pod, &json!({"metadata": {"labels": {"app": "db"}}})).unwrap();
    assert_eq!(cluster.names("app in (db)"), ["pod-054"]);
    let late = api.patch(&pod, &json!({"metadata": {"resourceVersion": stale, "labels": null}}));
    assert!(matches!(late, Err(ApiError::Refused { status: 409, .. })), "{late:?}");

    // A budget protects only pods that run.
    let running = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
    api.patch(&format!("{pod}/status"), &running).unwrap();
    let budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
    let budget = json!({"minAvailable": 1, "selector": {"matchLabels": {"app": "db"}}});
    cluster.create(budgets, json!({"metadata": {"name": "db"}, "spec": budget}));
    let db = cluster.pods("app").pop().unwrap();
    assert!(matches!(api.evict(&db).unwrap(), Eviction::Blocked(_)));
    for _ in 0..2 {
        api.delete(&format!("{budgets}/db")).unwrap();
        assert_eq!(api.evict(&db).unwrap(), Eviction::Accepted);
    }
    assert!(cluster.names("app").is_empty());

    // A pod that has taken the name of an evicted one stays.
    let metadata = json!({"name": "pod-054", "labels": {"app": "db"}});
    let spec = json!({"containers": [{"name": "a", "image": "a"}]});
    cluster.create(PODS, json!({"metadata": metadata, "spec": spec}));
    api.patch(&format!("{pod}/status"), &running).unwrap();
    assert!(matches!(api.evict(&db), Err(ApiError::Refused { status: 409, .. })));
    assert_eq!(cluster.names("app"), ["pod-054"]);

    lists_and_reads_large_nodes(&cluster);
}

fn lists_and_reads_large_nodes(cluster: &Cluster) {
    for (number, bytes) in [55_000; 20].into_iter().chain([1_400_000]).enumerate() {
        let metadata = json!({"name": format!("node-{number:02}"), "labels": {ETCD_ROLE: "true"}});
        let status = json!({"images": [{"names": ["a".repeat(bytes)]}]});
        cluster.create(NODES, json!({"metadata": metadata, "status": status}));
    }
    let api = &cluster.api;
    let nodes = api.nodes_with(ETCD_ROLE).unwrap();
    assert_eq!(nodes.iter().filter(|node| node.has_the_label(ETCD_ROLE)).count(), 21);
    api.patch(&path_of("node-20"), &json!({"spec": {"unschedulable": true}})).unwrap();
    assert!(api.node("node-20").unwrap().unwrap().is_cordoned());
}
