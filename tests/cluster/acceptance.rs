//! `ci/end-to-end.sh` on the operator's machine of a site.

use crate::container::Container;
use crate::machines::PROGRAMS;
use crate::site::{HOME, PATCH, Site};
use crate::support::run::{Finish, Run};
use std::fs;
use std::process::Command;

pub const HOSTS: [&str; 4] = ["s1", "s2", "s3", "w1"];
pub const STEPS: &str = "plan create workload rerun setting patch minor backup restore token reboot user removal uninstall";

pub fn hand_over_the_script(site: &Site) {
    site.publish(PATCH, "sound");
    site.write("end-to-end.sh", fs::read("ci/end-to-end.sh").unwrap());
}

/// The rig has one etcd for all releases.
pub fn command(site: &Site, arguments: &str) -> Command {
    let (channels, releases) = (site.mirror.channels_url(), site.mirror.releases_url());
    let skips =
        if arguments.contains("skip-check") { "" } else { "--key 'skip-check: etcd.version'" };
    site.as_ops(&format!(
        "INSTALL_RKE2_CHANNEL_URL={channels} RKE2_INSTALL_UPDATE_URL={releases} bash end-to-end.sh \
         --key 'source: {{url: {releases}}}' {skips} --config 'node-ip: auto' {arguments}"
    ))
}

pub fn script(site: &Site, arguments: &str) -> Run {
    let run = command(site, arguments).finish();
    println!("--- {arguments}\n{}{}", run.stdout, run.stderr);
    run
}

pub fn steps_with(run: &Run, verdict: &str) -> String {
    let lines = run.stdout.lines().filter_map(|line| line.strip_prefix(verdict));
    lines.filter_map(|line| line.split_whitespace().next()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_is_refused(site: &Site, arguments: &str, code: i32, cause: &str) {
    let run = script(site, &format!("--output refused {arguments}"));
    assert_eq!((run.code, run.stdout.as_str()), (Some(code), ""));
    run.says(cause).says("\nfix: ").never_says("hunter2");
    assert!(!site.operator.path(&format!("{HOME}/refused")).exists());
    assert!(!site.host("s1").path("/var/lib/rancher").exists());
}

/// The script ran with `--output life`.
#[track_caller]
pub fn assert_has_passed(site: &Site, life: Run) {
    println!("{}{}", life.stdout, life.stderr);
    println!("{}", site.as_ops("tail -vn 40 $(ls -tr life/report/*.log)").finish().stdout);
    let life = life.ok().says(&format!("each Node runs {PATCH}"));
    assert_eq!(steps_with(&life, "PASS"), STEPS);
}

/// They start and stop with that server's RKE2, as its own do.
pub fn run_the_controllers_with_rke2(server: &Container) {
    let signer = "--cluster-signing-kube-apiserver-client";
    let ca = "/var/lib/rancher/rke2/server/tls/client-ca";
    let controllers = &*format!(
        "--controllers=deployment,replicaset,daemonset,disruption,serviceaccount,csrsigning,\
         clusterrole-aggregation \
         {signer}-cert-file={ca}.crt {signer}-key-file={ca}.key"
    );
    for (program, options) in [("kube-scheduler", ""), ("kube-controller-manager", controllers)] {
        let unit = format!(
            "[Unit]\nAfter=rke2-server.service\nPartOf=rke2-server.service\nStartLimitIntervalSec=0\n\
             [Service]\nRestart=always\nRestartSec=1\nKillSignal=SIGKILL\n\
             ExecStart={PROGRAMS}/v1.33.4/{program} --kubeconfig /etc/rancher/rke2/rke2.yaml \
             --leader-elect=false --secure-port=0 {options}\n\
             [Install]\nWantedBy=rke2-server.service\n"
        );
        fs::write(server.path(&format!("/etc/systemd/system/{program}.service")), unit).unwrap();
        server.sh(&format!("systemctl enable {program}"));
    }
}
