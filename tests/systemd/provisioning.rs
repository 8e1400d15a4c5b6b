//! A node that Rancher provisions, and the CAs and the proxy that its agent really has.

use crate::container::Container;
use crate::support::agent_life::Registered;
use crate::support::pki::Identity;
use crate::support::provisioning;
use crate::support::rancher::TOKEN;
use crate::support::run::Finish;
use std::fs;

#[test]
fn the_pasted_command_leads_to_rke2_and_strict_mode_follows() {
    provisioning::the_pasted_command_leads_to_rke2_and_strict_mode_follows(&Container::boot());
}

#[test]
fn an_upgrade_in_the_middle_of_a_plan_waits_for_it() {
    provisioning::an_upgrade_in_the_middle_of_a_plan_waits_for_it(&Container::boot());
}

#[test]
fn ranchers_own_job_can_rewrite_our_files() {
    provisioning::ranchers_own_job_can_rewrite_our_files(&Container::boot());
}

#[test]
fn the_agents_ca_store_counts_and_not_that_of_this_run() {
    let host = Container::boot();
    let node = Registered::new(&host);
    let ca = Identity::ca("company-ca", &[]);
    fs::write(host.path("/company.pem"), &ca.pem).unwrap();
    node.rancher.state().cacerts.clear();
    node.rancher.state().certificate = ca.issue("rancher", &["127.0.0.1"]);
    let configure = || {
        let mut command =
            node.command(&format!("rancher configure --strict-verify=false -t {TOKEN}"));
        command.env("SSL_CERT_FILE", "/company.pem").finish()
    };
    configure().fails(5, "ca-mismatch").check("rancher.connection", "fail");
    host.sh("echo SSL_CERT_FILE=/company.pem >/etc/default/rancher-system-agent");
    configure().ok();
    node.run("doctor").check("rancher.connection", "pass");
}

#[test]
fn a_proxy_that_systemd_gives_every_service_counts() {
    let host = Container::boot();
    host.sh(
        "ip addr add 192.0.2.7/32 dev lo; systemctl set-environment HTTPS_PROXY=http://127.0.0.1:9",
    );
    let doctor = || host.run("doctor --server https://192.0.2.7:9345 --token a");
    doctor().check("server.proxy", "fail");
    host.sh("systemctl set-environment NO_PROXY=192.0.2.7:9345");
    doctor().never_says("server.proxy");
}
