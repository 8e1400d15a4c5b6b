//! A rollout whose operator is killed, whose hosts are cut off, and whose release is broken.

mod broken_release;
mod cut_off;
mod killed_operator;

use crate::site::Site;
use crate::support::run::Run;

const HOSTS: &str = "servers: {hosts: [s1, s2, s3]}\nagents: {general: {hosts: [w1, w2, w3]}}";
const WITHOUT_W3: &str = "servers: {hosts: [s1, s2, s3]}\nagents: {general: {hosts: [w1, w2, {host: w3, state: absent}]}}";

/// Whatever the API has of a cordon or a lock is in the output of `run`, or of `status`.
#[track_caller]
fn assert_all_is_reported(site: &Site, server: &str, run: Option<&Run>) {
    let status = run.map_or_else(|| site.run("status").faults(), Run::faults).join("\n");
    // A member that comes back may cause an election.
    let ask = "kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml get nodes,leases -n kube-system";
    let left = site.host(server).sh(&format!("{ask} || {{ sleep 5; {ask}; }}"));
    for line in left.lines() {
        let name = line.split([' ', '/']).nth(1).unwrap_or_default();
        let is_left = line.contains("SchedulingDisabled") || name == "rke2-install";
        let is_told = status.contains(if name == "rke2-install" { "cluster.lock" } else { name });
        assert!(!is_left || is_told, "{line}\n{status}");
    }
}
