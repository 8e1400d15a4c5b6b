//! A manifest with a HelmChart, which RKE2 rewrites at a start.

use crate::node::*;

const GIVEN: &str = "\
# The shop.
---
apiVersion: v1
kind: List
items:
- kind: Namespace
  apiVersion: v1
  metadata: {name: shop, labels: {}, creationTimestamp: null}
  spec: {}
  status: {}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata:
  name: &name shop
  annotations: {kubectl.kubernetes.io/last-applied-configuration: old}
spec:
  <<: {chart: *name}
  version: '1.30'
  createNamespace: yes
  backOffLimit: 0x10
  set: {global.own: a, global.clusterDomain: ours}
  valuesContent: |
    replicas: 2
";

/// As Go writes it.
const REWRITTEN: &str = "\
apiVersion: v1
kind: Namespace
metadata:
  name: shop

---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata:
  name: shop
spec:
  backOffLimit: 16
  chart: shop
  createNamespace: true
  set:
    global.clusterCIDR: 10.42.0.0/16
    global.clusterDomain: cluster.local
    global.own: a
    global.prime.enabled: \"false\"
    global.rke2DataDir: /var/lib/rancher/rke2
  valuesContent: |
    replicas: 2
  version: \"1.30\"
";

fn is_written(node: &Node, given: &str, rewritten: &str) -> bool {
    let placed = format!("{DATA}/server/manifests/shop.yaml");
    node.write_secret(&placed, rewritten);
    let run = node.run(&["configure", "--manifest", &node.users_file("shop.yaml", given)]).ok();
    let is_changed = run.json()["changed"] == true;
    assert_eq!(node.read(&placed), if is_changed { given } else { rewritten });
    is_changed
}

#[test]
fn only_a_change_of_the_users_is_written() {
    let node = Node::installed();
    assert!(!is_written(&node, GIVEN, REWRITTEN));
    for (old, new) in [
        ("replicas: 2", "replicas: 3"),
        ("'1.30'", "1.30"),
        ("global.own: a, ", ""),
        ("labels: {}", "labels: {a: b}"),
        ("kubectl.kubernetes.io/last-applied-configuration", "note"),
        ("    replicas: 2\n", "    replicas: 2\n---\nkind: Secret\nmetadata: {name: a}\n"),
    ] {
        assert!(is_written(&node, &GIVEN.replace(old, new), REWRITTEN), "{new}");
    }
    assert!(is_written(&node, &GIVEN.replace("The shop", "Our shop"), GIVEN));
}

#[test]
fn from_v1_36_the_values_are_the_users_unless_rke2_is_asked_for_them() {
    let node = Node::etcd_server("v1.36.4+rke2r1", &[]);
    assert!(is_written(&node, GIVEN, REWRITTEN));

    let asks = "rke2.cattle.io/inject-cluster-config: 'true'";
    let given = GIVEN.replace("kubectl.kubernetes.io/last-applied-configuration: old", asks);
    let annotated = format!("  annotations: {{{asks}}}\nspec:");
    assert!(!is_written(&node, &given, &REWRITTEN.replace("spec:", &annotated)));

    node.write("etc/default/rke2-server", "RKE2_INJECT_CLUSTER_CONFIG=true\n");
    assert!(!is_written(&node, GIVEN, REWRITTEN));
}

#[test]
fn from_v1_36_the_values_of_an_earlier_release_stay_until_the_user_changes_the_chart() {
    let node = Node::etcd_server("v1.36.4+rke2r1", &[]);
    // The first run also puts the node's other files in order.
    assert!(is_written(&node, GIVEN, REWRITTEN));
    let given = GIVEN.replace(", global.clusterDomain: ours", "");
    assert!(!is_written(&node, &given, REWRITTEN));

    let annotated = |value: &str| {
        let annotation = format!("rke2.cattle.io/inject-cluster-config: '{value}'");
        given.replace("kubectl.kubernetes.io/last-applied-configuration: old", &annotation)
    };
    let change = |text: &str| {
        node.write_secret(&format!("{DATA}/server/manifests/shop.yaml"), REWRITTEN);
        let run = node.run(&["configure", "--manifest", &node.users_file("shop.yaml", text)]);
        run.ok().has(serde_json::json!({"changed": true}))
    };
    change(&given.replace("replicas: 2", "replicas: 3"))
        .check("config.chart", "warn")
        .says("rke2.cattle.io/inject-cluster-config");
    change(&annotated("true")).never_says("config.chart");
    change(&annotated("false")).never_says("config.chart");
}
