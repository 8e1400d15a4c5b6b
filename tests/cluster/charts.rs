//! Charts that the real Helm installs or refuses, as `doctor` sees them.

use crate::helm::{self, Chart};
use crate::machines::*;
use crate::workloads::await_output;

#[test]
fn a_config_breaks_a_chart() {
    let [server] = machines();
    helm::switch_on(&server);
    helm::ship(&server, NEW, &Chart::new("rke2-coredns"));
    found_a_cluster(&[&server], &format!("--version {NEW}"));
    helm::await_the_job(&server, "rke2-coredns");
    helm::hold(&server, "");
    helm::place(&server, "dns.yaml", &helm::config("rke2-coredns", "replicas: many"));
    await_output(&server, "-n kube-system get pods -o jsonpath='{..restartCount}'", "3");
    assert!(server.sh("cat /var/log/pods/*helm-install*/helm/3.log").contains("want integer"));
}
