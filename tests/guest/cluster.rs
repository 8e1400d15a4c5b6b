//! A server in a guest, and its cluster as a user sees it.

use crate::machine::*;
use crate::support::run::Run;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use reqwest::blocking::Client;
use serde_json::{Value, json};

/// RKE2's cloud controller is not published apart from its image.
pub fn server_options() -> String {
    format!(
        "{SOURCES} --token secret --node-ip 192.168.77.1 --registries-from registries.yaml \
         --set disable-default-registry-endpoint=true --set disable-cloud-controller=true"
    )
}

/// A server with a kubelet and etcd but no API, which starts several times faster.
pub fn etcd_only_options() -> String {
    format!(
        "{} --set disable-apiserver=true --set disable-controller-manager=true \
         --set disable-scheduler=true",
        server_options()
    )
}

pub fn server(version: &str) -> Guest {
    let guest = Guest::new(1).with_the_program();
    guest.run(&format!("--version {version} {} --wait-ready", server_options())).ok();
    guest
}

pub fn etcd_only_server() -> Guest {
    let guest = Guest::new(1).with_the_program();
    guest.run(&format!("--version {NEW} {}", etcd_only_options())).ok();
    guest
}

#[track_caller]
pub fn assert_runs(guest: &Guest, version: &str) {
    guest.run("status --wait").ok().has(json!({
        "version": version, "running_version": version, "restart_required": false,
        "interrupted": false, "drift": [],
    }));
}

#[track_caller]
pub fn assert_rolled_back(guest: &Guest, behaviour: &str, to: &str, options: &str) -> Run {
    let broken = "v1.34.3+rke2r2";
    guest.publish(broken, behaviour);
    guest
        .run(&format!("upgrade {SOURCES} --version {broken} {options}"))
        .fails(6, "unhealthy")
        .has(json!({"version": to, "rolled_back": true}))
        .says(&format!("rolled back to {to}, and is healthy again"))
}

pub fn etcdctl(guest: &Guest, arguments: &str) -> String {
    guest.sh(&format!(
        "cd /var/lib/rancher/rke2/server/tls/etcd
         /usr/lib/rig/etcdctl --endpoints https://127.0.0.1:2379 --cacert server-ca.crt \
         --cert client.crt --key client.key --dial-timeout 60s --command-timeout 60s {arguments}"
    ))
}

pub struct Api {
    client: Client,
    url: String,
}

impl Api {
    pub fn of(server: &Guest) -> Self {
        let kubeconfig = server.sh("rke2-install generate kubeconfig --address 127.0.0.1");
        let field = |name: &str| {
            let value = kubeconfig.lines().find_map(|line| line.trim().strip_prefix(name));
            BASE64_STANDARD.decode(value.unwrap().trim()).unwrap()
        };
        let pair = [field("client-certificate-data:"), field("client-key-data:")].concat();
        let client = Client::builder()
            .no_proxy()
            .timeout(std::time::Duration::from_secs(120))
            .tls_certs_only(reqwest::Certificate::from_pem(&field("certificate-authority-data:")))
            .identity(reqwest::Identity::from_pem(&pair).unwrap());
        Self {
            client: client.build().unwrap(),
            url: format!("https://127.0.0.1:{}", server.api_port),
        }
    }

    pub fn get(&self, path: &str) -> Value {
        let reply = self.client.get(format!("{}{path}", self.url)).send().unwrap();
        serde_json::from_str(&reply.text().unwrap()).unwrap()
    }

    pub fn create(&self, path: &str, object: Value) {
        self.send(Method::POST, path, object);
    }

    pub fn send(&self, method: Method, path: &str, object: Value) {
        let request = self.client.request(method, format!("{}{path}", self.url));
        let reply = request.header("Content-Type", "application/json").body(object.to_string());
        let reply = reply.send().unwrap();
        assert!(reply.status().is_success(), "{}", reply.text().unwrap());
    }

    /// `kind` is `deployments` or `daemonsets`, so it takes the controller manager and the scheduler.
    /// Its pod serves a Secret on port 8080 of its node, and mounts the node's /srv/data.
    pub fn deploy_a_web_server(&self, kind: &str) {
        let secret = json!({"metadata": {"name": "page"}, "stringData": {"page": "served"}});
        self.create("/api/v1/namespaces/default/secrets", secret);
        let pod = json!({
            "containers": [{
                "name": "web", "image": "rancher/web:1", "command": ["/busybox", "httpd", "-f", "-h", "/www"],
                "ports": [{"containerPort": 80, "hostPort": 8080}],
                "volumeMounts": [
                    {"name": "page", "mountPath": "/www"},
                    {"name": "data", "mountPath": "/data", "subPath": "web"},
                ],
            }],
            "volumes": [
                {"name": "page", "secret": {"secretName": "page"}},
                {"name": "data", "hostPath": {"path": "/srv/data"}},
            ],
        });
        self.deploy(kind, "web", pod);
    }

    /// Like Calico's operator, it tolerates every taint, and so comes back to a cordoned Node.
    pub fn deploy_an_operator(&self) {
        let pod = json!({
            "containers": [{"name": "operator", "image": "rancher/web:1"}],
            "tolerations": [{"operator": "Exists"}],
            "hostNetwork": true,
            // Its program ignores SIGTERM.
            "terminationGracePeriodSeconds": 1,
        });
        self.deploy("deployments", "operator", pod);
    }

    /// The uid of the operator's pod, once it has only one and that runs.
    pub fn await_the_operator(&self) -> Value {
        let mut pods = Vec::new();
        patiently("the operator runs", || {
            let list = self.get("/api/v1/namespaces/default/pods?labelSelector=app%3Doperator");
            pods = list["items"].as_array().cloned().unwrap_or_default();
            pods.len() == 1 && pods[0]["status"]["phase"] == "Running"
        });
        pods[0]["metadata"]["uid"].clone()
    }

    fn deploy(&self, kind: &str, name: &str, pod: Value) {
        let labels = json!({"app": name});
        let workload = json!({
            "metadata": {"name": name},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
        });
        self.create(&format!("/apis/apps/v1/namespaces/default/{kind}"), workload);
    }
}
