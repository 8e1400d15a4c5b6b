//! Takes over a cluster that an Ansible role has built, adds hosts, and changes its labels, taints
//! and static pods.

use crate::container::Container;
use crate::machines::{OLD, kubectl};
use crate::site::*;
use crate::support::http::{Response, Server};
use crate::support::release::tarball_name;
use crate::support::run::Finish;
use crate::workloads::{Workload, apply, await_output, await_ready, start_the_controllers_with};
use serde_json::{Value, json};
use std::fs;

const ALL: [&str; 4] = ["s1", "w1", "s2", "w2"];
const ROLE: &str = "node-role.kubernetes.io/worker";
const PODS: &str = "/var/lib/rancher/rke2/agent/pod-manifests";

#[test]
fn an_imported_cluster_gets_like_hosts_and_then_labels_with_no_restart() {
    let site = Site::boot(&ALL);
    let _registry = Server::start_on("10.9.0.5", 5000, None, |_| Response::new(200, ""));
    let mut file = import(&site);
    add_hosts(&site, &mut file);
    change_labels_beside_another_writer(&site, &mut file);
    change_static_pods(&site, &mut file);
    evict(&site, &mut file);
    assert_eq!(site.starts(&ALL), [1; 4]);
}

fn describe(site: &Site, file: &Value) {
    site.write("cluster.yaml", serde_json::to_string_pretty(file).unwrap() + "\n");
}

fn node(site: &Site, name: &str) -> Value {
    serde_json::from_str(&kubectl(site.host("s1"), &format!("get node {name} -o json"))).unwrap()
}

/// Without those that Kubernetes sets.
fn taints_of(node: &Value) -> Vec<String> {
    let text = |taint: &Value, key: &str| taint[key].as_str().unwrap_or_default().to_owned();
    let taints = node["spec"]["taints"].as_array().into_iter().flatten();
    let taints = taints.filter(|taint| !text(taint, "key").starts_with("node.kubernetes.io/"));
    let mut taints = Vec::from_iter(taints.map(|own| text(own, "key") + "=" + &text(own, "value")));
    taints.sort();
    taints
}

fn import(site: &Site) -> Value {
    let tarball = site.mirror.get(&format!("{OLD}/{}", tarball_name()));
    for (name, role, address) in [("s1", "server", "10.9.0.1"), ("w1", "agent", "10.9.0.2")] {
        fs::copy("tests/cluster/by_a_role/build.sh", site.host(name).path("/srv/build")).unwrap();
        fs::write(site.host(name).path("/srv/rke2.tar.gz"), &tarball).unwrap();
        site.host(name).sh(&format!("sh -e /srv/build {role} {address}"));
    }
    let s1 = site.host("s1");
    await_output(s1, "get nodes -o name", "node/s1\nnode/w1");
    kubectl(s1, &format!("label node w1 {ROLE}=true"));
    site.write("imported/files/audit.yaml", "mine");
    site.operator.sh(&format!("chown -R ops {HOME}"));

    let run = site.as_ops("rke2-install cluster import s1 --name shop").finish().ok();
    println!("{}{}", run.stdout, run.stderr);
    let run = run.never_says("hunter2").never_says("rke2-canal").says("keepalived.conf");
    let with_a_secret = "grep -rl hunter2 imported | grep -v ^imported/secrets/ || true
        grep -rl hunter2token imported || true; find imported/secrets -type f -perm /044
        cat imported/secrets/.gitignore imported/files/audit.yaml";
    let found = site.as_ops(with_a_secret).finish().ok().stdout;
    assert_eq!(found, "imported/secrets/.gitignore\n*\nmine");

    let more =
        format!("source: {{url: '{}'}}\nskip-check: etcd.version\n", site.mirror.releases_url());
    let text = run.stdout + &more;
    site.write("cluster.yaml", &text);
    let first = site.run("apply").ok().never_says("hunter2").never_says("cluster.drift");
    // A server lists its given files, for its backups.
    assert_eq!(deeds(&first), "name s1, change s1");
    serde_saphyr::from_str(&text).unwrap()
}

/// What the host has, but for what tells it from the others.
fn setup_of(host: &Container) -> (Value, Value, String) {
    let yaml = |path: &str| serde_saphyr::from_str::<Value>(&host.sh(&format!("cat {path}")));
    let mut config = yaml(CONFIG).unwrap();
    // An agent reads none of a server's keys.
    let of_servers = if config["cni"].is_null() { "cluster-cidr service-cidr" } else { "" };
    let own = format!("server token node-name node-ip {of_servers}");
    config.as_object_mut().unwrap().retain(|key, _| !own.split(' ').any(|own| own == key));
    for value in config.as_object_mut().unwrap().values_mut().filter(|value| !value.is_array()) {
        *value = json!([value]);
    }
    let files = host.sh(&format!(
        "cd /etc/rancher/rke2; for file in audit.yaml config.yaml.d/* /etc/default/rke2-* \
         {PODS}/beacon.yaml /var/lib/rancher/rke2/server/manifests/[dk]*
         do if test -e $file; then echo $file; tr -d '\\r' <$file; fi; done"
    ));
    let mut registries = yaml("/etc/rancher/rke2/registries.yaml").unwrap();
    let only_named = registries.pointer_mut("/mirrors/other.example").unwrap();
    if only_named.is_null() {
        *only_named = json!({});
    }
    (config, registries, files)
}

fn add_hosts(site: &Site, file: &mut Value) {
    let host = |name: &str| json!({"host": name, "config": {"node-ip": "auto"}});
    file["servers"]["hosts"].as_array_mut().unwrap().push(host("s2"));
    file["agents"]["general"]["hosts"].as_array_mut().unwrap().push(host("w2"));
    describe(site, file);
    site.run("apply").ok().never_says("hunter2");
    for (old, new) in [("s1", "s2"), ("w1", "w2")] {
        assert_eq!(setup_of(site.host(new)), setup_of(site.host(old)));
        let [old, new] = [old, new].map(|name| {
            let mut node = node(site, name);
            node["metadata"]["labels"]["kubernetes.io/hostname"] = Value::Null;
            (node["metadata"]["labels"].clone(), taints_of(&node))
        });
        assert_eq!(old, new);
    }
    assert_eq!(node(site, "w2")["metadata"]["labels"][ROLE], "true");
}

fn change_labels_beside_another_writer(site: &Site, file: &mut Value) {
    let s1 = site.host("s1");
    kubectl(s1, "label node w1 theirs=1");
    let agents = &mut file["agents"]["general"];
    agents["labels"] = json!({"disk": "ssd"});
    agents["taints"] = json!(["gpu=true:PreferNoSchedule"]);
    agents["config"]["node-label"] = json!(["site=b"]);
    describe(site, file);
    let plan = site.as_ops("rke2-install cluster apply --dry-run").finish().ok();
    plan.says("change the label site from \"a\" to \"b\"")
        .says(&format!("remove the label {ROLE}=true"))
        .never_says("will restart")
        .never_says("would restart");

    // Somebody adds one taint after another, for as long as the apply runs.
    let writer = "export KUBECONFIG=/etc/rancher/rke2/rke2.yaml; n=0
        until test -e /srv/enough; do
            if kubectl taint node w1 t$n:PreferNoSchedule >&2; then n=$((n+1)); fi
        done; echo $n";
    let added: usize = std::thread::scope(|scope| {
        let mut writer = s1.command(writer);
        let writer = scope.spawn(move || writer.finish().ok().stdout);
        let applied = site.run("apply");
        s1.sh("touch /srv/enough");
        // kubectl writes the whole list as it has read it, so ours may have to be set once more.
        let deeds = deeds(&applied.ok());
        assert_eq!(
            deeds.trim_end_matches(", label w1"),
            "label w1, label w2, change w1, change w2"
        );
        writer.join().unwrap().trim().parse().unwrap()
    });
    let w1 = node(site, "w1");
    let labels = &w1["metadata"]["labels"];
    let found = json!([labels["site"], labels["disk"], labels["theirs"], labels[ROLE]]);
    assert_eq!(found, json!(["b", "ssd", "1", null]));
    assert_eq!((taints_of(&w1)[0].as_str(), taints_of(&w1).len()), ("gpu=true", added + 1));

    site.run("apply --check").ok();
    kubectl(s1, "label node w2 disk-");
    let drift = site.run("apply --check").fails(8, "not-well").says("would change w2");
    assert_eq!(deeds(&drift), "label w2");
    site.as_ops("rke2-install cluster apply --check").finish().says("the label disk=ssd");
    assert_eq!(node(site, "w2")["metadata"]["labels"]["disk"], Value::Null);
    let status = site.run("status").ok();
    assert_eq!(ALL.map(|name| row(&status, name)["behind"] == true), [false, false, false, true]);
    file["agents"]["general"]["taints"] = json!([]);
    describe(site, file);
    site.run("apply").ok();
    assert_eq!(node(site, "w2")["metadata"]["labels"]["disk"], "ssd");
    assert_eq!(taints_of(&node(site, "w1")).len(), added);
}

fn change_static_pods(site: &Site, file: &mut Value) {
    site.write("vip.yaml", "apiVersion: v1\nkind: Pod\nmetadata: {name: vip}\n");
    file["servers"]["static-pods"] = json!(["vip.yaml"]);
    describe(site, file);
    site.host("s1").sh(&format!("echo 'kind: Pod' >{PODS}/theirs.yaml"));
    assert_eq!(deeds(&site.run("apply").ok()), "change s1, change s2");
    site.host("s1").sh(&format!(
        "cd {PODS}; grep vip vip.yaml; test ! -e beacon.yaml; ls theirs.yaml kube-apiserver.yaml"
    ));
    site.run("backup --output kept.tar").ok();
    site.as_ops("grep -a pod-manifests/vip.yaml kept.tar").finish().ok();
}

fn evict(site: &Site, file: &mut Value) {
    let s1 = site.host("s1");
    start_the_controllers_with(s1, &["taint-eviction-controller"]);
    let selector = json!({"kubernetes.io/hostname": "w1"});
    apply(s1, &[Workload::deployment("web", 1).with("/spec/template/spec/nodeSelector", selector)]);
    await_ready(s1, "web", 1);
    await_output(s1, "get deployment web -o jsonpath='{..availableReplicas}'", "1");

    file["agents"]["general"]["taints"] = json!(["repair:NoExecute"]);
    describe(site, file);
    let stopped =
        site.run("apply --timeout 5s").fails(6, "unhealthy").check("gate.workloads", "fail");
    stopped.says("evicts every pod there that does not tolerate repair:NoExecute");
    assert_eq!(taints_of(&node(site, "w2")), [""; 0]);

    file["agents"]["general"]["taints"] = json!([]);
    describe(site, file);
    site.run("apply").ok();
    await_ready(s1, "web", 1);
}
