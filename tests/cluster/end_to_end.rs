//! `ci/end-to-end.sh`, the acceptance test for real machines, as an operator runs it.

use crate::acceptance::*;
use crate::machines::{NEW, OLD, binds};
use crate::rack::Rack;
use crate::site::{HOME, PATCH, Site};
use std::fs;

const LEFTOVERS: &str = "find /var/lib/rancher /etc/rancher 2>/dev/null || true";

#[test]
fn the_acceptance_test_refuses_fails_and_passes() {
    let mut rack = Rack::boot(&HOSTS, &binds());
    let site = &rack.site;
    hand_over_the_script(site);
    // A login script that prints must not pass for an answer.
    site.host("s2").sh(&format!("echo 'echo Welcome' >{HOME}/.ssh/rc"));
    bad_arguments_are_refused(site);
    hosts_that_may_be_in_use_are_refused(site);
    a_tool_that_only_claims_success_fails(site);

    // The script removes the first server.
    run_the_controllers_with_rke2(site.host("s2"));
    let life = command(site, &format!("--timeout 400 --output life {OLD} {NEW} s1 s2 ops@s3 w1"));
    let life = rack.attend(life);
    let site = &rack.site;
    assert_has_passed(site, life);
    for host in HOSTS {
        assert_eq!(site.host(host).sh(LEFTOVERS), "", "on {host}");
    }
    assert_eq!(rack.take_the_reboots().split(' ').count(), HOSTS.len());
}

fn bad_arguments_are_refused(site: &Site) {
    let good = format!("{OLD} {NEW} s1 s2 s3 w1");
    for (arguments, cause) in [
        (format!("{OLD} {NEW} s1 s2 s3"), "two releases and four hosts"),
        (format!("v1.33 {NEW} s1 s2 s3 w1"), "v1.33 is no release"),
        (format!("{NEW} {OLD} s1 s2 s3 w1"), "not one minor version after"),
        (format!("{PATCH} {NEW} s1 s2 s3 w1"), "no later patch"),
        (format!("{good} --patch {NEW}"), "no later patch"),
        (format!("{OLD} {NEW} s1 s2 s3 'w1;id'"), "no name for ssh"),
        (format!("{OLD} {NEW} s1 ops@s1 s3 w1"), "two of the hosts are named s1"),
        (format!("{good} --fast yes"), "no option --fast"),
        (format!("{good} --image"), "lacks its value"),
        (format!("{good} --timeout 5m"), "takes seconds"),
        (format!("{good} --program ./missing"), "cannot run ./missing"),
        (format!("{good} --config token=hunter2"), "one line of YAML"),
        (format!("{good} --config 'cni: cilium'"), "set cni"),
        (format!("{good} --key 'rolout: {{drain: false}}'"), "rolout"),
        (format!("{good} --output .ssh"), ".ssh exists"),
    ] {
        assert_is_refused(site, &arguments, 2, cause);
    }
    script(site, "--help").ok().says("--windows HOST").never_says("shellcheck");
}

fn hosts_that_may_be_in_use_are_refused(site: &Site) {
    let arguments = format!("{OLD} {NEW} s1 s2 s3 w1");
    let agent = site.host("w1");
    agent.sh("mkdir -pm 700 /var/lib/rancher/rke2; mkdir /var/lib/rancher/rke2/agent");
    assert_is_refused(site, &arguments, 3, "w1 has RKE2 or another Kubernetes: /var/lib/rancher");
    agent.sh("mv /etc/sudoers.d/ops /srv");
    assert_is_refused(site, &arguments, 4, "cannot inspect w1");
    agent.sh("mv /srv/ops /etc/sudoers.d; rm -r /var/lib/rancher");
}

fn a_tool_that_only_claims_success_fails(site: &Site) {
    site.write("liar", "#!/bin/sh\n[ \"$2\" = apply ] || exec rke2-install \"$@\"\n");
    site.operator.sh(&format!("chmod +x {HOME}/liar"));
    let options = "--program ./liar --timeout 2 --output lied";
    let run = script(site, &format!("{options} {OLD} {NEW} s1 s2 s3 w1"));
    assert_eq!(run.code, Some(1));
    assert_eq!([steps_with(&run, "PASS"), steps_with(&run, "FAIL")], ["plan", "create"]);
    assert_eq!(format!("plan create {}", steps_with(&run, "SKIP")), STEPS);
    run.says(&format!("expected [s1 True {OLD}; s2")).says("lied/report");
    let report = fs::File::open(site.operator.path(&format!("{HOME}/lied/report/doctor.zip")));
    assert!(!zip::ZipArchive::new(report.unwrap()).unwrap().is_empty());
}
