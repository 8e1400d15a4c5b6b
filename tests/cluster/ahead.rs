//! What is known of an upgrade before it begins, from the real programs of both releases.

use crate::container::Container;
use crate::machines::*;
use crate::site::{HOME, Site};
use crate::support::http::Response;
use crate::support::mirror::{Mirror, bundle};
use crate::support::pki::sha256;
use crate::support::release::{checksum_name, tarball_name};
use crate::support::run::{Finish, Run, eventually};
use serde_json::{Value, json};
use std::fs;

const CONFIG: &str = "/etc/rancher/rke2/config.yaml";
const IMAGE: &str = "docker.io/rancher/hardened-kubernetes:v1.34.3-rke2r1-build20251210";
/// The rig has one etcd for all releases.
const UPGRADE: &str = "upgrade --version v1.34.3+rke2r1 --skip-check etcd.version";
/// v1.33 serves this if it is told to, and v1.34 does not.
const OLD_API: &str = "admissionregistration.k8s.io/v1beta1";
/// v1.33 lets this gate be turned off, and v1.34 does not. No table has it.
const LOCKED: &str = "JobPodReplacementPolicy";

fn give_it_a_containerd(server: &Container) {
    server.sh("cd /var/lib/rancher/rke2/bin; ln kubelet ctr; ln kubelet crictl");
}

fn publish_the_images(mirror: &Mirror) {
    mirror.put(&format!("{NEW}/rke2-images-core.linux-amd64.txt"), IMAGE);
}

fn call_the_old_api(server: &Container) {
    kubectl(server, &format!("get --raw /apis/{OLD_API}/validatingadmissionpolicies"));
}

/// Of one hop, each as "status id hosts: message".
fn obstacles(run: &Run, hop: usize) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |each: &Value| {
        let hosts = Vec::from_iter(each["hosts"].as_array().unwrap().iter().map(text)).join(",");
        assert!(each["fix"].is_string(), "{each}");
        format!(
            "{} {} {hosts}: {}",
            text(&each["status"]),
            text(&each["id"]),
            text(&each["message"])
        )
    };
    run.json()["hops"][hop]["obstacles"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_lists(obstacles: &[String], start: &str, words: &str) {
    let is_it = |line: &String| line.starts_with(start) && line.contains(words);
    assert!(obstacles.iter().any(is_it), "no {start} with {words:?} in {obstacles:#?}");
}

#[test]
fn the_new_programs_judge_the_config_before_anything_stops() {
    let [server] = machines();
    found_a_cluster(&[&server], &format!("--version {OLD}"));
    give_it_a_containerd(&server);
    publish_the_images(&server.mirror);
    let sound = server.sh(&format!("cat {CONFIG}"));
    let configure =
        |more: &str| fs::write(server.path(CONFIG), format!("{more}{sound}\n")).unwrap();
    configure(&format!(
        "kube-apiserver-arg:
- audit-policy-file=/var/lib/rancher/rke2/server/etc/not-written-yet.yaml
- enable-admission-plugins+=NodeRestriction,NoSuchPlugin
- never-known
- runtime-config=batch/v1=true,nothing.example.com/v1=true
- authorization-mode=Node,RBAC,Guess
- max-requests-inflight=many
kube-controller-manager-arg:
- controllers=*,-tokencleaner,-no-such-controller
- feature-gates=AllBeta=true,{LOCKED}=false
kube-scheduler-arg:
- emulated-version=1.29
"
    ));
    let process = server.main_pid("rke2-server");

    let refused = run(&server, UPGRADE).fails(3, "config-invalid").has(json!({"changed": false}));
    let checks = refused.json()["checks"].as_array().unwrap().clone();
    let failed = checks.iter().filter(|check| check["status"] == "fail");
    let mut said: Vec<&str> = failed
        .map(|check| check["message"].as_str().unwrap().strip_prefix(CONFIG).unwrap())
        .map(|message| message.split(", which").next().unwrap())
        .collect();
    said.sort_unstable();
    assert_eq!(
        said,
        [
            &format!(", line 10: kube-controller-manager-arg has the feature gate {LOCKED}"),
            ", line 12: kube-scheduler-arg has the flag emulated-version",
            ", line 3: kube-apiserver-arg has the admission plugin NoSuchPlugin",
            ", line 4: kube-apiserver-arg has the flag never-known",
            ", line 5: kube-apiserver-arg has the API group nothing.example.com",
            ", line 6: kube-apiserver-arg has the authorization mode Guess",
            ", line 7: kube-apiserver-arg has the flag max-requests-inflight",
            ", line 9: kube-controller-manager-arg has the controller no-such-controller",
        ]
    );
    refused.never_says("own tables");
    assert_eq!(server.main_pid("rke2-server"), process);
    assert_eq!(server.sh(&format!("ls {DB}/snapshots 2>/dev/null || true")), "");

    configure("kube-scheduler-arg: [never-known]\n");
    server.sh("mkdir -p /scene; touch /scene/hanging-container");
    let look = format!("versions --to {NEW} --pull --skip-check etcd.version");
    let late = server.command(&format!("rke2-install --json --timeout 2s {look}")).finish().ok();
    late.check("config.programs", "warn").says("did not end within 2s");
    assert_eq!(
        server.sh("rm /scene/hanging-container; find /run -name 'rke2-install-*-kube*'"),
        ""
    );

    // The rig has no kubelet to ask.
    configure("kube-scheduler-arg: [feature-gates=AllBeta=true]\nkubelet-arg: [max-pods=200]\n");
    run(&server, UPGRADE)
        .ok()
        .says("the kube-scheduler of v1.34.3+rke2r1 accepts its arguments")
        .says("only rke2-install's own tables have judged the arguments of kubelet")
        .says("executable file not found");
    assert_runs(&server, NEW);
}

#[test]
fn a_call_of_an_old_api_on_any_server_stands_in_the_way() {
    let [s1, s2] = machines();
    let serve = format!("--set kube-apiserver-arg=runtime-config={OLD_API}=true");
    found_a_cluster(&[&s1, &s2], &format!("--version {OLD} {serve}"));
    eventually("both API servers are listed", || {
        kubectl(&s1, "get endpointslice kubernetes -o jsonpath='{..addresses[*]}'").len() > 9
    });
    let dry_run = format!("{UPGRADE} --dry-run --skip-check etcd.quorum");
    run(&s1, &dry_run).ok().says("has been called on 10.9.0.1, 10.9.0.2");

    call_the_old_api(&s2);
    let called = format!(
        "no longer serves validatingadmissionpolicies in {OLD_API}, and a client has asked for \
         that on 10.9.0.2"
    );
    run(&s1, &format!("{UPGRADE} --skip-check etcd.quorum"))
        .fails(3, "check-failed")
        .check("version.apis", "fail")
        .says(&called)
        .has(json!({"changed": false}));
    run(&s1, &format!("{dry_run} --skip-check version.apis")).ok();

    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "grpcroutes.gateway.networking.k8s.io", "annotations": {
            "api-approved.kubernetes.io": "unapproved", "meta.helm.sh/release-name": "mesh",
        }},
        "spec": {
            "group": "gateway.networking.k8s.io", "scope": "Namespaced",
            "names": {"kind": "GRPCRoute", "plural": "grpcroutes"},
            "versions": [{
                "name": "v1alpha2", "served": true, "storage": true,
                "schema": {"openAPIV3Schema": {"type": "object"}},
            }],
        },
    });
    fs::write(s1.path("/srv/crd"), crd.to_string()).unwrap();
    kubectl(&s1, "create -f /srv/crd");
    for version in ["v1.33.7+rke2r2", "v1.35.9+rke2r1", "v1.36.4+rke2r1", "v1.37.1+rke2r1"] {
        s1.mirror.publish(version, b"never fetched");
    }
    // The machine that runs the rig may have cgroup v1.
    let look = "versions --to v1.37 --skip-check host.cgroups";
    let route = run(&s1, look).fails(3, "check-failed");
    let of_the_rest = [0, 2, 3].map(|hop| obstacles(&route, hop)).concat();
    assert!(!of_the_rest.iter().any(|line| line.starts_with("fail")), "{of_the_rest:#?}");
    assert_lists(&obstacles(&route, 1), "fail version.apis", &called);
    let last = obstacles(&route, 4);
    assert_lists(&last, "fail version.crds", "lacks v1alpha2, in which these CRDs may still store");
    assert_lists(&last, "fail version.crds", "from the Helm release mesh: grpcroutes");
    assert_lists(&last, "warn config.release", "has kept ingress-nginx");
    s1.sh(&format!("echo 'disable: rke2-gateway-api-crd' >>{CONFIG}"));
    run(&s1, &format!("{look},version.apis")).ok();
}

#[test]
fn a_plan_lists_each_hop_and_an_apply_is_refused_before_any_host_changes() {
    let site = Site::boot(&["s1", "s2", "s3"]);
    let describe = |version: &str, argument: &str| {
        let registry = &site.mirror.server.url;
        site.describe(
            version,
            &format!(
                "config: {{node-ip: auto, disable-default-registry-endpoint: true}}
registries: {{mirrors: {{docker.io: {{endpoint: ['{registry}']}}}}}}
servers:
  config: {{kube-apiserver-arg: ['runtime-config={OLD_API}=true']}}
  hosts: [s1, s2, {{host: s3, config: {{{argument}}}}}]"
            ),
        );
    };
    site.mirror.tamper("/v2/", |request, _| {
        Response::new(if request.path.contains("/coredns/manifests/2") { 404 } else { 200 }, "")
    });
    describe(OLD, "");
    site.run("apply --new").ok();
    site.hosts.iter().for_each(|(_, host)| give_it_a_containerd(host));
    publish_the_images(&site.mirror);
    let all_images = format!("{NEW}/rke2-images-all.linux-amd64.txt");
    site.mirror.put(&all_images, format!("{IMAGE}\ndocker.io/rancher/coredns:2\n"));
    site.mirror.set_channel("v1.35", "v1.35.9+rke2r1");
    let s1 = site.host("s1");
    call_the_old_api(site.host("s2"));
    s1.command("kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml -n kube-system create sa default")
        .finish();
    let on_s2 = r#"--overrides '{"spec": {"nodeName": "s2"}}'"#;
    kubectl(s1, &format!("-n kube-system run bare --image rancher/coredns:1 {on_s2}"));
    let gate = format!("kube-controller-manager-arg: ['feature-gates={LOCKED}=false']");
    describe(OLD, &format!("{gate}, kubelet-arg: [pod-infra-container-image=x]"));
    let state = || {
        let of = |host: &Container| {
            host.sh("cd /var/lib/rancher/rke2/agent; cat logs/starts /etc/rancher/rke2/config.yaml")
        };
        Vec::from_iter(site.hosts.iter().map(|(_, host)| of(host)))
    };
    let before = state();

    let plan = format!("plan --channel-url {} --to", site.mirror.channels_url());
    let route =
        site.run(&format!("{plan} v1.35")).fails(3, "check-failed").has(json!({"changed": false}));
    let hops = route.json()["hops"].as_array().unwrap().clone();
    assert_eq!(Vec::from_iter(hops.iter().map(|hop| &hop["version"])), [NEW, "v1.35.9+rke2r1"]);
    let first = obstacles(&route, 0);
    assert_lists(&first, "fail drain.unmanaged s2:", "kube-system/bare");
    assert_lists(&first, "fail version.apis s1,s2,s3:", "asked for that on 10.9.0.2");
    assert_lists(&first, "fail registry.release s1,s2,s3:", "no registry has: rancher/coredns:2");
    assert_lists(&first, "warn config.programs", "its images were not pulled");
    let second = obstacles(&route, 1);
    assert_lists(&second, "fail config.release s3:", "pod-infra-container-image");
    assert_lists(&second, "fail version.files s1,s2,s3:", "v1.35.9+rke2r1");
    s1.sh("test ! -e /var/lib/rancher/rke2/agent/containerd/played-images");

    kubectl(s1, "-n kube-system delete pod bare --force");
    describe(NEW, &gate);
    site.run("apply").fails(3, "check-failed").says("no longer serves");
    let refusal =
        format!("has the feature gate {LOCKED}, which the kube-controller-manager of {NEW}");
    site.run("apply --skip-check version.apis")
        .fails(3, "config-invalid")
        .says("s3: ")
        .says(&refusal);
    let pulled = site.run(&format!("{plan} {NEW} --pull --skip-check version.apis"));
    assert_lists(
        &obstacles(&pulled.fails(3, "check-failed"), 0),
        "fail config.programs s3:",
        &refusal,
    );
    assert_eq!(state(), before);

    describe(NEW, "");
    site.run(&format!("{plan} {NEW} --pull --skip-check version.apis")).ok();
}

#[test]
fn a_bundles_programs_are_asked_between_its_import_and_the_first_restart() {
    let site = Site::boot(&["s1", "s2"]);
    let archive = tarball_name().replace("rke2.", "rke2-images.");
    let describe = |version: &str, image: &str| {
        let tarball = site.mirror.get(&format!("{version}/{}", tarball_name()));
        bundle(&site.operator.path(&format!("{HOME}/bundle")), &tarball);
        site.write(&format!("bundle/{archive}"), image);
        site.operator.sh(&format!("cd {HOME}/bundle; sha256sum {archive} >>{}", checksum_name()));
        let gate = format!("kube-controller-manager-arg: ['feature-gates={LOCKED}=false']");
        let hosts = format!("servers: {{hosts: [s1, {{host: s2, config: {{{gate}}}}}]}}");
        site.describe(version, &format!("source: {{bundle: bundle}}\n{hosts}"));
    };
    describe(OLD, "old");
    site.run("apply --new").ok();
    site.hosts.iter().for_each(|(_, host)| give_it_a_containerd(host));
    let route = site.run(&format!("plan --to {NEW}")).fails(3, "check-failed");
    assert_lists(&obstacles(&route, 0), "fail version.files", &format!("is for {OLD}"));

    describe(NEW, IMAGE);
    let starts = site.starts(&["s1", "s2"]);
    site.run("apply").fails(3, "config-invalid").says("Import the new images").says(LOCKED);
    assert_eq!(site.starts(&["s1", "s2"]), starts);
}

#[test]
fn a_bundle_without_images_tells_what_the_registry_must_have() {
    let site = Site::boot(&["s1"]);
    let registry = &site.mirror.server.url;
    let describe = |version: &str| {
        let download = format!("download --version {version} --output bundle");
        site.as_ops(&format!(
            "rke2-install {download} --artifact-url {}",
            site.mirror.releases_url()
        ))
        .finish()
        .ok();
        site.describe(
            version,
            &format!(
                "config: {{node-ip: auto, disable-default-registry-endpoint: true}}
source: {{bundle: bundle}}
registries: {{mirrors: {{docker.io: {{endpoint: ['{registry}']}}}}}}
servers: {{hosts: [s1]}}"
            ),
        );
    };
    site.mirror.tamper("/v2/", |request, _| {
        Response::new(if request.path.contains("/coredns/manifests/2") { 404 } else { 200 }, "")
    });
    describe(OLD);
    site.run("apply --new").ok();
    let s1 = site.host("s1");
    give_it_a_containerd(s1);
    s1.command("kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml -n kube-system create sa default")
        .finish();
    kubectl(s1, "-n kube-system run dns --image rancher/coredns:1");

    let listed = format!("{IMAGE}\ndocker.io/rancher/coredns:2\n");
    let mut checksums = site.mirror.get(&format!("{NEW}/{}", checksum_name()));
    for name in ["core", "all"].map(|list| format!("rke2-images-{list}.linux-amd64.txt")) {
        site.mirror.put(&format!("{NEW}/{name}"), listed.clone());
        checksums.extend(format!("{}  {name}\n", sha256(&listed)).bytes());
    }
    site.mirror.put(&format!("{NEW}/{}", checksum_name()), checksums);
    describe(NEW);
    let lacking = "no registry has: rancher/coredns:2";
    let route = site.run(&format!("plan --to {NEW}")).fails(3, "check-failed");
    assert_lists(&obstacles(&route, 0), "fail registry.release s1:", lacking);
    site.run("apply").fails(3, "check-failed").says(lacking);
    assert_eq!(site.starts(&["s1"]), [1]);
}
