//! From Rancher's registration command to a running RKE2, and what happens to the agent after that.
//! The systemd and the Wine rig each run these.

use super::advice;
use super::agent_life::{Registered, Upstream};
use super::http::Server;
use super::pki::Identity;
use super::rancher::*;
use super::run::{Finish, Run, eventually};
use super::supervisor::Supervisor;
use serde_json::json;
use std::fs;
use std::process::Stdio;

const V1: &str = "v1.33.1+rke2r1";
const V2: &str = "v1.33.2+rke2r1";
/// The disk and the memory are the test machine's, and it has no registry.
const DOCTOR: &str = "doctor --skip-check host.space,host.memory,registry";

pub struct Provisioned<'a, H> {
    pub node: Registered<'a, H>,
    supervisor: Server,
}

impl<'a, H: Upstream> Provisioned<'a, H> {
    pub fn new(node: Registered<'a, H>) -> Self {
        let supervisor = Supervisor::with_ca(&Identity::ca("cluster-ca", &[])).start(0);
        let provisioned = Self { node, supervisor };
        provisioned.plan(V1);
        provisioned.await_rke2(V1, 1);
        provisioned
    }

    fn plan(&self, version: &str) {
        self.node.rancher.provision(H::IS_WINDOWS, version, H::rke2(version), &self.supervisor.url);
    }

    /// Every plan so far must have succeeded.
    #[track_caller]
    fn await_rke2(&self, version: &str, plans: usize) {
        let outcomes = || self.node.rancher.state().outcomes.clone();
        eventually("the plan has ended", || outcomes().len() >= plans);
        assert_eq!(outcomes(), vec!["applied"; outcomes().len()]);
        self.node
            .run("status --wait")
            .ok()
            .has(json!({"healthy": true, "running_version": version}));
    }

    fn starts(&self) -> usize {
        let starts = self.node.host.file("var/lib/rancher/rke2/agent/logs/starts");
        fs::read_to_string(starts).unwrap().lines().count()
    }

    #[track_caller]
    fn follow(&self, fix: &str) {
        self.node.run(advice::commands(fix)[0].strip_prefix("rke2-install ").unwrap()).ok();
    }
}

pub fn the_pasted_command_leads_to_rke2_and_strict_mode_follows<H: Upstream>(host: &H) {
    let node = Registered::not_yet(host);
    node.rancher.state().strict = [Some(false); 2];
    node.register(&[]).ok();
    let provisioned = Provisioned::new(node);
    let node = &provisioned.node;
    node.run(DOCTOR).ok().check("node.health", "pass");
    node.run("upgrade").fails(3, "check-failed").check("rancher.managed", "fail");

    node.rancher.state().strict = [Some(true); 2];
    let fix = node.run(DOCTOR).fails(3, "check-failed").fix_of("rancher.strict");
    node.run(&format!("{DOCTOR},rancher.strict")).ok();
    assert_eq!(node.run("rancher upgrade").ok().fix_of("rancher.strict"), fix);
    provisioned.follow(&fix);
    node.assert_runs(A1, true);
    node.run(DOCTOR).ok();

    node.rancher.rotate();
    node.run(DOCTOR).fails(3, "check-failed").check("rancher.connection", "fail");
    node.run(&format!("rancher configure -t {TOKEN} -c {}", node.rancher.checksum())).ok();
    node.assert_runs(A1, true);
    assert_eq!(provisioned.starts(), 1);
    let plans = node.rancher.state().outcomes.len();
    provisioned.plan(V2);
    provisioned.await_rke2(V2, plans + 1);
}

pub fn an_upgrade_in_the_middle_of_a_plan_waits_for_it<H: Upstream>(host: &H) {
    let provisioned = Provisioned::new(Registered::new(host));
    let node = &provisioned.node;
    fs::remove_file(host.file("plan-has-begun")).unwrap();
    fs::write(host.file("plan-must-wait"), "").unwrap();
    provisioned.plan(V2);
    eventually("the plan has begun", || host.file("plan-has-begun").exists());

    node.rancher.serve(H::agent(A2, "sound"));
    node.run("rancher upgrade --timeout 3s").fails(7, "locked").has(json!({"changed": false}));
    let mut upgrade = node.command("rancher upgrade");
    let messages = host.file("messages");
    upgrade.stdout(Stdio::piped()).stderr(fs::File::create(&messages).unwrap());
    let mut upgrade = upgrade.spawn().unwrap();
    eventually("it waits", || fs::read_to_string(&messages).unwrap().contains("finish the plan"));
    assert_eq!(node.visits().len(), 1);
    fs::remove_file(host.file("plan-must-wait")).unwrap();

    // The new agent applies the plan again, and need not wait for the end of its trial.
    eventually("the plan is applied again", || node.rancher.state().outcomes.len() == 3);
    assert!(upgrade.try_wait().unwrap().is_none(), "the new agent was held back");
    Run::from(upgrade.wait_with_output().unwrap()).ok();
    node.assert_runs(A2, true);
    provisioned.await_rke2(V2, 3);
    assert_eq!(provisioned.starts(), 2);
}

pub fn ranchers_own_job_can_rewrite_our_files<H: Upstream>(host: &H) {
    let node = Registered::not_yet(host);
    let mut registration = node.registering(&[]);
    registration.env("HTTP_PROXY", "http://127.0.0.1:9").env("NO_PROXY", "a.example, .corp");
    registration.finish().ok();
    let provisioned = Provisioned::new(node);
    let node = &provisioned.node;
    node.run("rancher configure --debug").ok().check("rancher.upgrade-job", "warn");

    let starts = node.visits().len();
    node.rancher.serve(H::agent(A2, "sound"));
    host.run_ranchers_job(&node.rancher);
    eventually("the job's agent has connected", || node.visits().len() > starts);
    node.assert_runs(A2, true);
    assert_eq!(node.visits().pop().unwrap()["proxy"], "http://127.0.0.1:9");
    node.run(DOCTOR).ok();
    node.run(&format!("rancher upgrade -t {TOKEN}")).ok().never_says("rancher.upgrade-job");
    node.assert_runs(A2, true);
    assert_eq!((node.rancher.state().machines.len(), provisioned.starts()), (1, 1));
}
