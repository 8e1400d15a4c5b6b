//! `cluster kubeconfig --user`, with the real API server, signer and kubectl.

use crate::machines::{NEW, PROGRAMS, kubectl};
use crate::site::{HOME, Site};
use crate::support::run::Finish;
use serde_json::{Value, json};
use std::time::SystemTime;

#[test]
fn a_user_gets_a_short_lived_certificate_and_no_rights_until_bound() {
    let site = Site::boot(&["s1"]);
    site.describe(NEW, "name: shop\nservers: {hosts: [s1]}");
    site.run("apply --new").ok();
    let s1 = site.host("s1");
    let requests = || kubectl(s1, "get csr -o name");
    site.run("kubeconfig --user ann --dry-run --output ann").ok().has(json!({"changed": true}));
    site.run("kubeconfig --user ann --output ann --timeout 2s").says("no signer has taken it");
    assert_eq!(requests(), "");
    assert!(!site.operator.path(&format!("{HOME}/ann")).exists());

    // The signer's files are those that k3s's pkg/daemons/control/server.go names.
    let signer = "--cluster-signing-kube-apiserver-client";
    let ca = "/var/lib/rancher/rke2/server/tls/client-ca";
    s1.sh(&format!(
        "systemd-run -q {PROGRAMS}/v1.33.4/kube-controller-manager --leader-elect=false \
         --kubeconfig /etc/rancher/rke2/rke2.yaml --secure-port=0 --cluster-signing-duration=24h \
         --controllers=csrsigning,clusterrole-aggregation \
         {signer}-cert-file={ca}.crt {signer}-key-file={ca}.key"
    ));
    let minutes_left = |run: &crate::support::run::Run| {
        let end = humantime::parse_rfc3339(run.json()["expires"].as_str().unwrap()).unwrap();
        end.duration_since(SystemTime::now()).unwrap().as_secs() / 60
    };
    site.run("kubeconfig --output ann").ok();
    let user = r#"--user "Ann O'Né: #1" --group 'dev ops' --group b --group c"#;
    let made = site.run(&format!("kubeconfig {user} --output ann")).ok();
    let made = made.says(r"kubectl --context 'Ann O'\''Né: #1@shop'");
    let made = made.never_says("client-key").never_says("does not sign for as long");
    assert!((470..480).contains(&minutes_left(&made)));
    assert_eq!(requests(), "");

    let as_ann = |arguments: &str| {
        let context = r#"--context "Ann O'Né: #1@shop""#;
        site.as_ops(&format!("kubectl --kubeconfig ann {context} {arguments}")).finish()
    };
    let who: Value = as_ann("auth whoami -o json").ok().json()["status"]["userInfo"].clone();
    assert_eq!(who["username"], "Ann O'Né: #1");
    // The signer sorts the groups.
    assert_eq!(who["groups"], json!(["b", "c", "dev ops", "system:authenticated"]));
    as_ann("get pods").says("Forbidden");
    let binding = made.stderr.lines().find_map(|line| line.trim().strip_prefix("kubectl "));
    // The administrator's context has stayed the current one.
    site.as_ops(&format!("kubectl --kubeconfig ann {}", binding.unwrap())).finish().ok();
    as_ann("get pods").ok();
    as_ann("get secrets").says("Forbidden");

    // A new certificate replaces the old one.
    let renewed = site.run(&format!("kubeconfig {user} --ttl 10m --output ann")).ok();
    assert_eq!(minutes_left(&renewed), 9);
    assert_eq!(site.as_ops("grep -c client-key-data ann").finish().stdout, "2\n");
    as_ann("get pods").ok();

    let capped = site.run("kubeconfig --user bob --ttl 30d").ok().says("does not sign for as long");
    assert_eq!(minutes_left(&capped) / 60, 23);
    assert!(capped.json()["output"].as_str().unwrap().contains("bob@shop"));
}
