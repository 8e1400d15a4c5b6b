//! A real kube-apiserver and etcd, in the network of the machine that booted last.

use super::daemon::{Daemon, cached};
use super::pki::Identity;
use super::run::{Finish, Run, eventually};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

pub const API: &str = "https://127.0.0.1:7443";

const ETCD_ARGUMENTS: &str =
    "--listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379";
const API_ARGUMENTS: &str = "--etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1
    --secure-port 7443 --advertise-address 192.0.2.1 --endpoint-reconciler-type none
    --service-cluster-ip-range 10.43.0.0/16 --anonymous-auth=false --authorization-mode Node,RBAC
    --enable-admission-plugins NodeRestriction --client-ca-file ca --tls-cert-file crt
    --tls-private-key-file key --service-account-issuer test --service-account-key-file crt
    --service-account-signing-key-file key";

pub struct ApiServer {
    pub ca: Identity,
    pub admin: Identity,
    /// Taking it away ends etcd.
    pub etcd: Option<Daemon>,
    _api: Daemon,
    _dir: TempDir,
}

impl ApiServer {
    /// It does not wait for the API to answer.
    pub fn start() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let ca = Identity::ca("ca", &[]);
        let serving = ca.issue("api", &["127.0.0.1"]);
        for (name, pem) in [("ca", &ca.pem), ("crt", &serving.pem), ("key", &serving.key)] {
            fs::write(dir.path().join(name), pem).unwrap();
        }
        Self {
            admin: ca.user("admin", "system:masters"),
            ca,
            etcd: Some(Daemon::start("etcd/bin/etcd", ETCD_ARGUMENTS, dir.path())),
            _api: Daemon::start("kubernetes/bin/kube-apiserver", API_ARGUMENTS, dir.path()),
            _dir: dir,
        }
    }

    pub fn await_ready(&self) {
        eventually("the API is ready", || {
            self.sh(&self.admin, "kubectl get --raw /readyz").code == Some(0)
        });
    }

    /// Runs a shell script in which the real kubectl acts as `user`.
    pub fn sh(&self, user: &Identity, script: &str) -> Run {
        let home = tempfile::tempdir().unwrap();
        let kubeconfig = home.path().join("kubeconfig");
        fs::write(&kubeconfig, user.kubeconfig(API, &self.ca)).unwrap();
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", script]).env_clear().env("PATH", cached("kubectl/bin"));
        shell.env("HOME", home.path()).env("KUBECONFIG", kubeconfig).finish()
    }

    /// Creates a Node as its kubelet would, and returns that kubelet.
    pub fn register(&self, name: &str) -> Identity {
        let kubelet = self.ca.user(&format!("system:node:{name}"), "system:nodes");
        let node = serde_json::json!({"metadata": {"name": name}});
        self.sh(&kubelet, &format!("echo '{node}' | kubectl create --raw /api/v1/nodes -f -")).ok();
        kubelet
    }
}
