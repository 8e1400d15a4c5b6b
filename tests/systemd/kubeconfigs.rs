//! A merged kubeconfig, as the real kubectl reads and writes it.

use crate::container::*;
use crate::support::pki::Identity;
use crate::support::run::Finish;
use serde_json::Value;
use std::fs;
use std::process::Command;

#[test]
fn kubectl_finds_both_clusters_in_a_merged_file() {
    let node = Container::boot();
    node.run(&format!("--type server --version {V1}")).ok();
    let ca = Identity::ca("ca", &[]);
    let admin = ca.user("system:admin", "system:masters").kubeconfig("https://127.0.0.1:6443", &ca);
    node.sh("mkdir -p /etc/rancher/rke2");
    fs::write(node.path("/etc/rancher/rke2/rke2.yaml"), admin).unwrap();
    let kubectl = |line: &str| {
        let mut command = Command::new("kubectl");
        command.arg("--kubeconfig").arg(node.path("/srv/config")).arg("config");
        command.args(line.split(' ')).finish().ok().stdout
    };
    let view = |context: &str| -> Value {
        serde_json::from_str(&kubectl(&format!("view --raw --minify -o json{context}"))).unwrap()
    };
    kubectl("set-cluster default --server https://127.0.0.1:9");
    kubectl("set-credentials default --token 0640");
    kubectl("set-context default --cluster default --user default --namespace web");
    kubectl("use-context default");
    let theirs = view("");

    let merge = "generate kubeconfig --address 127.0.0.2 --output /srv/config";
    node.run(merge).ok();
    assert_eq!(view(""), theirs);
    let names = kubectl("get-contexts -o name");
    let name = names.lines().find(|name| *name != "default").unwrap();
    let ours = view(&format!(" --context {name}"));
    assert_eq!(ours["clusters"][0]["cluster"]["server"], "https://127.0.0.2:6443");
    assert!(ours["users"][0]["user"]["client-key-data"].is_string());

    // kubectl writes the file anew, and the next merge finds its own entries in it.
    kubectl(&format!("set-context {name} --namespace shop"));
    node.run(&merge.replace("127.0.0.2", "127.0.0.3")).ok();
    let ours = view(&format!(" --context {name}"));
    assert_eq!(ours["clusters"][0]["cluster"]["server"], "https://127.0.0.3:6443");
    assert_eq!(ours["contexts"][0]["context"]["namespace"], "shop");
    assert_eq!((view(""), kubectl("get-contexts -o name")), (theirs, names));
}
