//! Charts that the real Helm installs or refuses, as `status` and `doctor` see them.

use crate::container::Container;
use crate::helm::{self, Chart, MANIFESTS};
use crate::machines::*;
use crate::site::Site;
use crate::support::advice;
use crate::workloads::{await_output, start_the_controllers};
use serde_json::{Value, json};
use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

const CNI: &str = "rke2-canal";

fn server_with(charts: &[Chart], options: &str) -> Container {
    let [server] = machines();
    helm::switch_on(&server);
    for chart in charts {
        helm::ship(&server, NEW, chart);
    }
    found_a_cluster(&[&server], &format!("--version {NEW} {options}"));
    server
}

/// What `status` says of the charts.
fn condition(server: &Container) -> Value {
    let status = run(server, "status").json();
    let all = status["conditions"].as_array().unwrap();
    all.iter().find(|condition| condition["topic"] == "charts").unwrap().clone()
}

#[track_caller]
fn await_the_state(server: &Container, state: &str) -> Value {
    let began = Instant::now();
    loop {
        let condition = condition(server);
        if condition["state"] == state
            && (state == "changing" || condition["changing"] == json!([]))
        {
            return condition;
        }
        assert!(began.elapsed().as_secs() < 120, "never {state}: {condition}");
        sleep(Duration::from_secs(1));
    }
}

/// Each as `STATUS ID MESSAGE FIX`.
fn findings(server: &Container) -> Vec<String> {
    let doctor = run(server, "doctor --skip-check host,registry").never_says("hunter2").json();
    let checks = doctor["checks"].as_array().unwrap().iter();
    let faults = checks.filter(|check| check["status"] == "warn" || check["status"] == "fail");
    let line = |check: &Value| {
        ["status", "id", "message", "fix"].map(|key| check[key].as_str().unwrap()).join(" ")
    };
    faults.map(line).collect()
}

/// The finding that begins so, which must have these texts.
#[track_caller]
fn named<'a>(findings: &'a [String], start: &str, texts: &[&str]) -> &'a str {
    let found = findings.iter().find(|finding| finding.starts_with(start));
    let found = found.filter(|finding| texts.iter().all(|text| finding.contains(text)));
    found.unwrap_or_else(|| panic!("no {start:?} with {texts:?} in {findings:#?}"))
}

fn follow(server: &Container, fix: &str) {
    for command in advice::commands(fix) {
        kubectl(server, command.strip_prefix("kubectl ").unwrap());
    }
}

fn create(server: &Container, object: &Value) {
    kubectl(server, &format!("apply -f - <<'EOF'\n{object}\nEOF"));
}

fn service(name: &str, address: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Service", "metadata": {"name": name},
        "spec": {"clusterIP": address, "ports": [{"port": 53}]},
    })
}

fn with_an_object(chart: &str, object: &Value) -> Chart {
    Chart::new(chart).with_file("templates/object.yaml", &format!("# An object.\n{object}"))
}

#[test]
fn a_change_is_followed_to_its_release_and_helms_refusals_are_named() {
    let server = server_with(&[Chart::new(CNI).with("set", json!({"a": "b,c"}))], "");
    helm::await_the_job(&server, CNI);
    assert_eq!(condition(&server)["state"], "well");
    assert_eq!(findings(&server), [""; 0]);

    // At no stage on its way does the old job's success count for the new values.
    helm::hold(&server, "deploy");
    sleep(Duration::from_secs(2));
    helm::place(&server, "cni.yaml", &helm::config(CNI, "password: hunter2\nreplicas: 2"));
    let secret = format!("secret chart-values-{CNI} -o jsonpath='{{.data}}' | grep -c Config");
    for (stage, query, wanted) in [
        ("deploy", "addons cni --ignore-not-found -o name", ""),
        ("controller", "addons cni -o jsonpath='{.spec.checksum}' | wc -c", "64"),
        ("replacement", &secret, "1"),
        ("jobs", "pods -o jsonpath='{..phase}'", "Pending"),
    ] {
        helm::hold(&server, stage);
        await_output(&server, &format!("-n kube-system get {query}"), wanted);
        assert_eq!(condition(&server)["changing"][0], CNI, "{stage}");
    }
    helm::hold(&server, "");
    await_the_state(&server, "well");
    let replicas = format!("-n kube-system get configmap {CNI} -o jsonpath='{{.data.replicas}}'");
    assert_eq!(kubectl(&server, &replicas), "2");

    // What is settled does not count as a change: a file that is skipped, a job that has been deleted,
    // and another server's version of a file.
    helm::hold(&server, "controller");
    helm::place(&server, "later.yaml.skip", "");
    helm::place(&server, "later.yaml", "kind: Nothing");
    kubectl(
        &server,
        r#"-n kube-system patch addon cni --type merge -p '{"spec": {"checksum": "1"}}'"#,
    );
    kubectl(&server, "-n kube-system delete jobs,pods --all --force");
    assert_eq!(condition(&server)["state"], "well", "{}", condition(&server));
    // From v1.36, a start may be over before RKE2 has copied its charts.
    let charts = format!("cd {MANIFESTS}/../..; mkdir -p bin/../charts; cd -P bin/../charts");
    server.sh(&format!("{charts}; touch {CNI}.yaml; touch -h {MANIFESTS}/../../bin"));
    assert_eq!(condition(&server)["changing"], json!([CNI]));
    server.sh(&format!("touch {MANIFESTS}/{CNI}.yaml"));
    helm::hold(&server, "");

    create(&server, &service("squatter", "10.43.0.10"));
    let dns = with_an_object("rke2-coredns", &service("dns", "10.43.0.10"));
    helm::place(&server, "rke2-coredns.yaml", &dns.manifest());
    helm::place(&server, "cni.yaml", &helm::config(CNI, "password: hunter2\nreplicas: many"));
    helm::place(&server, "wrong.yaml", &service("Wrong", "").to_string());
    let unwell = await_the_state(&server, "unwell");
    assert_eq!(unwell["unwell"], json!([CNI, "rke2-coredns", "manifest wrong.yaml"]));
    let all = findings(&server);
    let line = format!("replicas is set in {MANIFESTS}/cni.yaml, line 9");
    named(&all, "fail chart.job the chart rke2-canal", &[&line, "got string, want integer"]);
    let taken = ["the Service default/squatter has the address", "10.43.0.10"];
    named(&all, "fail chart.job the chart rke2-coredns", &taken);
    named(&all, "warn chart.manifest", &["wrong.yaml", "is invalid"]);
}

fn crd(versions: &[&str]) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let version =
        |name: &&str| json!({"name": name, "served": true, "storage": true, "schema": schema});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "routes.rig.example"},
        "spec": {
            "group": "rig.example", "scope": "Cluster", "names": {"kind": "Route", "plural": "routes"},
            "versions": Vec::from_iter(versions.iter().map(version)),
        },
    })
}

fn deployment(app: &str) -> Value {
    let labels = json!({"app": app});
    let pod = json!({"containers": [{"name": "a", "image": "a"}]});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
        "spec": {
            "replicas": 0, "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    })
}

/// It is asked about each ConfigMap with the label `guarded`, and has no pod to answer.
fn webhook() -> Value {
    let rule = json!({
        "apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps"],
    });
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "guard"},
        "webhooks": [{
            "name": "guard.rig.example", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"service": {"namespace": "default", "name": "gone"}}, "rules": [rule],
            "objectSelector": {"matchLabels": {"guarded": "yes"}},
        }],
    })
}

#[test]
fn each_way_in_which_an_upgrade_of_a_chart_fails_is_named() {
    let retrying = |chart: Chart| chart.with("failurePolicy", "retry");
    let server = server_with(
        &[
            retrying(with_an_object("rke2-traefik-crd", &crd(&["v1alpha1"]))),
            with_an_object("rke2-multus", &deployment("old")),
            Chart::new("rke2-metrics-server"),
            Chart::new(CNI),
        ],
        "",
    );
    helm::await_the_job(&server, "rke2-traefik-crd");
    await_the_state(&server, "well");

    let place = |name: &str, chart: Chart| {
        helm::place(&server, &format!("{name}.yaml"), &chart.manifest());
    };
    place("rke2-traefik-crd", retrying(with_an_object("rke2-traefik-crd", &crd(&["v1"]))));
    let changed = with_an_object("rke2-multus", &deployment("new"));
    place("rke2-multus", changed.with("failurePolicy", "abort"));
    kubectl(&server, "-n kube-system create configmap shop");
    place("shop", Chart::new("shop"));
    create(&server, &webhook());
    let metadata = json!({"name": "guarded", "labels": {"guarded": "yes"}});
    let guarded = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
    place("rke2-traefik", with_an_object("rke2-traefik", &guarded));
    let refusing =
        r#"{{ if .Values.tunnel }}{{ fail (print "tunnel is gone, " .Values.apiKey) }}{{ end }}"#;
    place(CNI, Chart::new(CNI).with_file("templates/check.yaml", refusing));
    helm::place(&server, "cni.yaml", &helm::config(CNI, "tunnel: vxlan\napiKey: hunter2"));
    for name in ["my_app.yaml", "app.yaml", "app.more.yaml"] {
        helm::place(&server, name, &format!("# {name}"));
    }
    // Helm was killed in an upgrade, long ago.
    let stuck = "sh.helm.release.v1.rke2-metrics-server.v2";
    let labels = "owner=helm name=rke2-metrics-server version=2 status=pending-upgrade";
    kubectl(&server, &format!("-n kube-system create secret generic {stuck}"));
    kubectl(&server, &format!("-n kube-system label secret {stuck} {labels}"));
    assert!(condition(&server)["changing"].to_string().contains("rke2-metrics-server"));
    kubectl(&server, &format!("-n kube-system label secret {stuck} modifiedAt=1000"));

    await_the_state(&server, "unwell");
    let all = findings(&server);
    let of = |id: &str, chart: &str, texts: &[&str]| {
        named(&all, &format!("fail chart.{id} the chart {chart} "), texts)
    };
    // This job has exited with 0.
    helm::await_the_job(&server, "rke2-traefik-crd");
    of("release", "rke2-traefik-crd", &["has a failed release", "status.storedVersions[0]"]);
    of("job", "rke2-multus", &["does not let change", "spec.selector", "failurePolicy is abort"]);
    of("job", "rke2-traefik", &["a webhook", "guard.rig.example"]);
    of("job", CNI, &["tunnel is set in", "cni.yaml, line 8", "tunnel is gone"]);
    of("release", "rke2-metrics-server", &["stuck in the state pending-upgrade"]);
    named(&all, "warn chart.manifest RKE2 never applies", &["my_app.yaml"]);
    assert_eq!(all.iter().filter(|finding| finding.contains("share the Addon app")).count(), 1);
    let foreign = named(&all, "warn chart.job the chart shop", &["belongs to something else"]);
    follow(&server, foreign);
    helm::await_the_job(&server, "shop");
}

#[test]
fn a_job_that_no_node_takes_and_settings_that_only_the_cluster_shows_are_named() {
    let dual = "--set cluster-cidr=10.42.0.0/16,fd00:42::/56";
    let server = server_with(&[Chart::new(CNI)], dual);
    start_the_controllers(&server);
    helm::await_the_job(&server, CNI);
    kubectl(&server, "cordon s1");
    helm::place(&server, "cni.yaml", &helm::config(CNI, "replicas: 2"));
    await_the_state(&server, "unwell");
    named(&findings(&server), "fail chart.pending the chart rke2-canal", &["unschedulable"]);
    kubectl(&server, "uncordon s1");
    await_the_state(&server, "well");
    assert_eq!(findings(&server), [""; 0]);

    kubectl(&server, r#"patch node s1 -p '{"spec": {"podCIDRs": ["10.42.0.0/24"]}}'"#);
    named(&findings(&server), "fail config.dual-stack", &["no IPv6 range", "s1", "register each"]);

    // `doctor` reads the config as it is on disk, so these need no restart.
    let set = |lines: &str| {
        server.sh("mkdir -p /etc/rancher/rke2/config.yaml.d");
        fs::write(server.path("/etc/rancher/rke2/config.yaml.d/case.yaml"), lines).unwrap();
    };
    let has = |id: &str| findings(&server).iter().any(|finding| finding.contains(id));
    set("cni: cilium\ndisable-kube-proxy: true");
    named(&findings(&server), "fail config.kube-proxy", &["kubeProxyReplacement"]);
    let values = helm::config("rke2-cilium", "kubeProxyReplacement: true\nk8sServiceHost: a");
    kubectl(&server, &format!("apply -f - <<'EOF'\n{values}EOF"));
    assert!(!has("config.kube-proxy"));

    set("cni: calico");
    assert!(!has("config.cni-values"));
    kubectl(&server, "label node s1 --overwrite kubernetes.io/os=windows");
    named(&findings(&server), "fail config.cni-values", &["strictAffinity is off", "s1"]);

    // The API server has started without this proxy, so the probe gets through, as through a proxy
    // that reaches the nodes.
    server.sh("echo HTTPS_PROXY=http://127.0.0.1:9 >/etc/default/rke2-server");
    assert!(!has("config.no-proxy"));
    let closed = json!({"status": {"daemonEndpoints": {"kubeletEndpoint": {"Port": 9}}}});
    kubectl(&server, &format!("patch node s1 --subresource status -p '{closed}'"));
    named(&findings(&server), "fail config.no-proxy", &["10.9.0.1", "`kubectl logs`"]);
}

#[test]
fn a_cluster_file_with_settings_that_cannot_work_is_refused_before_any_change() {
    let site = Site::boot(&["s1"]);
    let settings = "config: {cni: cilium, disable-kube-proxy: true}";
    site.describe(NEW, &format!("servers: {{hosts: [s1], manifests: manifests, {settings}}}"));
    let give = |values: &str| site.write("manifests/cni.yaml", helm::config("rke2-cilium", values));
    give("kubeProxyReplacement: true");
    site.run("apply --new").fails(3, "check-failed").says("no k8sServiceHost");
    give("kubeProxyReplacement: true\n k8sServiceHost: localhost");
    site.run("apply --new --dry-run").fails(3, "check-failed").says("cni.yaml, line 9");
    assert!(!site.host("s1").path("/etc/rancher/rke2").exists());
    give("kubeProxyReplacement: true\nk8sServiceHost: localhost");
    site.run("apply --new --dry-run").ok().never_says("config.kube-proxy");
}

/// The operator is played here, with the status that tigera/operator writes.
#[test]
fn calicos_chart_is_changing_until_its_operator_has_acted() {
    const CALICO: &str = "rke2-calico";
    let server = server_with(&[Chart::new(CALICO)], "--set cni=calico");
    helm::await_the_job(&server, CALICO);
    assert_eq!(condition(&server)["state"], "well");

    let url = "helm.cattle.io/chart-url=https://charts.example/rke2-calico-v3.30.201.tgz";
    kubectl(&server, &format!("-n kube-system annotate helmchart {CALICO} {url}"));
    for (kind, plural) in [("Installation", "installations"), ("TigeraStatus", "tigerastatuses")] {
        let mut crd = crd(&["v1"]);
        crd["metadata"]["name"] = format!("{plural}.operator.tigera.io").into();
        crd["spec"]["group"] = "operator.tigera.io".into();
        crd["spec"]["names"] = json!({"kind": kind, "plural": plural});
        let schema = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        schema["x-kubernetes-preserve-unknown-fields"] = true.into();
        create(&server, &crd);
    }
    kubectl(&server, "wait --for condition=established crds --all");
    let write = |kind: &str, name: &str, status: Value| {
        let (api, metadata) = ("operator.tigera.io/v1", json!({"name": name}));
        create(
            &server,
            &json!({"apiVersion": api, "kind": kind, "metadata": metadata, "status": status}),
        );
    };
    let report = |kind: &str, generation: u32, message: &str| {
        let condition = json!({
            "type": kind, "status": "True", "observedGeneration": generation, "message": message,
            "lastTransitionTime": "2020-01-01T00:00:00Z",
        });
        write("TigeraStatus", "calico", json!({"conditions": [condition]}));
        self::condition(&server)["state"].clone()
    };
    write("Installation", "default", json!({"calicoVersion": "v3.29.1"}));
    assert_eq!(report("Available", 1, ""), "changing");
    // This raises the generation to 2.
    write("Installation", "default", json!({"calicoVersion": "v3.30.2"}));
    assert_eq!(report("Available", 1, ""), "changing");
    assert_eq!(report("Progressing", 2, "DaemonSet update is rolling out"), "changing");
    assert_eq!(report("Available", 2, ""), "well");
    assert_eq!(report("Degraded", 2, "Invalid Installation provided"), "unwell");
    named(&findings(&server), "fail chart.release", &["Invalid Installation provided"]);
}
