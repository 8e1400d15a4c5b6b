//! `generate upgrade-plan`, and the wait of its jobs.

use crate::node::*;
use crate::support::http::{Response, Server};
use crate::support::pki::Identity;
use crate::support::run::Finish;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

fn plans(line: &str) -> Vec<Value> {
    let text = program()
        .args(["generate", "upgrade-plan", "--image", "r.example/tool:1"])
        .args(line.split(' '))
        .finish()
        .ok()
        .stdout;
    text.split("\n---\n").map(|plan| serde_saphyr::from_str(plan).unwrap()).collect()
}

#[test]
fn servers_go_one_at_a_time_and_agents_after_them_in_batches() {
    let all = plans("--version 1.33.2-rke2r1 --concurrency 5 --drain --artifact-path /a$(B)'c");
    let column = |pointer: &str| {
        Value::from_iter(all.iter().map(|plan| plan.pointer(pointer).cloned().unwrap_or_default()))
    };
    assert_eq!(
        column("/metadata/name"),
        json!(["rke2-etcd", "rke2-servers", "rke2-linux-agents", "rke2-windows-agents"])
    );
    assert_eq!(column("/spec/concurrency"), json!([1, 1, 5, 5]));
    assert_eq!(
        column("/spec/prepare/args/2"),
        json!([
            null,
            "--plan=rke2-etcd",
            "--plan=rke2-etcd,rke2-servers",
            "--plan=rke2-etcd,rke2-servers"
        ])
    );
    assert_eq!(
        (column("/spec/cordon"), column("/spec/drain/force")),
        (json!([true, true, null, null]), json!([null, null, true, null]))
    );
    assert_eq!(
        all[2]["spec"]["upgrade"]["args"],
        json!(["job", "upgrade", "--artifact-path=/a$$(B)'c", format!("--version={V2}")])
    );
    assert_eq!(plans("--version v1.33.2+rke2r1 --cordon-windows")[3]["spec"]["cordon"], true);
}

fn host_process() -> Value {
    json!({"windowsOptions": {"hostProcess": true, "runAsUserName": r"NT AUTHORITY\SYSTEM"}})
}

#[test]
fn plans_rely_on_no_default_of_a_recent_controller() {
    let all = plans(&format!("--version {V2} --timeout 20m --artifact-url https://m/a&b=$(C)"));
    for plan in &all {
        assert_eq!(plan["spec"]["jobActiveDeadlineSecs"], 86_400);
        let digest = plan["metadata"]["annotations"]["upgrade.cattle.io/digest"].as_str().unwrap();
        assert_eq!(digest, "spec.upgrade.image,spec.upgrade.args,spec.upgrade.envs");
    }
    // On Linux, a context of ours would replace the privileged one that the controller adds.
    for container in ["prepare", "upgrade"] {
        assert_eq!(all[2]["spec"][container]["securityContext"], Value::Null);
        assert_eq!(all[3]["spec"][container]["securityContext"], host_process());
    }
    let upgrade = &all[3]["spec"]["upgrade"];
    assert_eq!(upgrade["args"], json!(["job", "upgrade", "--timeout=20m"]));
    let options = json!(["--artifact-url=https://m/a&b=$$(C)", format!("--version={V2}")]);
    assert_eq!(upgrade["envs"][0]["value"], options.to_string());
}

#[test]
fn ranchers_agent_has_a_plan_for_each_system_and_cordons_nothing() {
    let all = plans(
        "--version v2.12.1 --rancher-agent --strict-verify --windows-image r.example/windows:1",
    );
    assert_eq!(
        (all.len(), &all[1]["metadata"]["namespace"], &all[1]["spec"]["cordon"]),
        (2, &json!("cattle-system"), &Value::Null)
    );
    let upgrade = json!({"image": "r.example/windows:1", "args": ["job", "upgrade", "--rancher-agent", "--strict-verify"], "envFrom": [{"secretRef": {"name": "stv-aggregation"}}], "securityContext": host_process()});
    assert_eq!(all[1]["spec"]["upgrade"], upgrade);
    // The CRD requires the path.
    assert_eq!(
        all[0]["spec"]["secrets"],
        json!([{"name": "stv-aggregation", "path": "stv-aggregation"}])
    );
}

#[test]
fn a_plan_that_could_not_work_is_refused() {
    for line in [
        "--version stable",
        "--image r.example:5000/tool",
        "--concurrency 0",
        "--namespace A_",
        "--artifact-ur x",
        "--token hunter2",
    ] {
        let arguments =
            format!("generate upgrade-plan --json --version {V2} --image tool:1 {line}");
        program().args(arguments.split(' ')).finish().fails(2, "usage").never_says("hunter2");
    }
}

#[test]
fn a_job_waits_for_the_plans_version_and_for_each_of_its_nodes() {
    let node = Node::new(&[]);
    let ca = Identity::ca("ca", &[]);
    let state = Arc::new(Mutex::new((V1, vec!["s2"])));
    let seen = state.clone();
    let api = Server::start(0, ca.issue("api", &["127.0.0.1"]).tls(None), move |request| {
        let (version, names) = seen.lock().unwrap().clone();
        let body = match percent_encoding::percent_decode_str(&request.path)
            .decode_utf8()
            .unwrap()
            .as_ref()
        {
            _ if request.header("authorization") != Some("Bearer secret") => {
                return Response::new(401, "");
            }
            "/apis/upgrade.cattle.io/v1/namespaces/ns/plans/first" => {
                json!({"spec": {"nodeSelector": {"matchLabels": {"a": "b"}}}, "status": {"latestHash": "f00", "latestVersion": version.replace('+', "-")}})
            }
            "/api/v1/nodes?limit=500&labelSelector=a=b,plan.upgrade.cattle.io/first notin (f00,disabled)" =>
            {
                json!({"items": Value::from_iter(names.iter().map(|name| json!({"metadata": {"name": name}})))})
            }
            _ => return Response::new(404, ""),
        };
        Response::new(200, body.to_string())
    });
    let wait = |plan: &str| {
        let variables = [
            ("KUBERNETES_SERVICE_HOST", "127.0.0.1"),
            ("KUBERNETES_SERVICE_PORT", api.url.rsplit(':').next().unwrap()),
        ];
        program()
            .args(["job", "wait", "--json", "--timeout=0s", "--plan", plan, "--version", V2])
            .envs(variables)
            .env("CONTAINER_SANDBOX_MOUNT_POINT", &node.root)
            .finish()
    };
    wait("first").fails(2, "usage").says("service account");
    for (name, text) in [("ca.crt", ca.pem.as_str()), ("token", "secret"), ("namespace", "ns")] {
        node.write(&format!("var/run/secrets/kubernetes.io/serviceaccount/{name}"), text);
    }
    wait("first").fails(6, "unhealthy").says("is not at v1.33.2");
    state.lock().unwrap().0 = V2;
    wait("first").fails(6, "unhealthy").says("the node s2");
    state.lock().unwrap().1.clear();
    wait("first,absent").fails(6, "unhealthy").says("404");
    wait("first").ok();
}
