//! Faults in the pods of the CNI, of DNS and of kube-proxy.

use super::Report;
use crate::machines::OLD;
use crate::public_reports::baseline::{BOTH, application, install, on_the_host, workload};
use crate::public_reports::scene::*;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;

pub const REPORTS: &[Report] = &[
    Report {
        issue: "rke2#3425",
        cause: "the token in the CNI's kubeconfig has expired",
        words: &[
            "token|credential|kubeconfig",
            "expire|no longer|stale|renew|out of date|reject|refuse|not accept",
        ],
        cni: Cni::Canal,
        play: the_token_of_the_cni_expires,
    },
    Report {
        issue: "rke2#7981",
        cause: "the user's own CNI brings no loopback plugin",
        words: &["loopback", "find|found|missing|lack|not in|no plugin"],
        cni: Cni::Canal,
        play: a_plugin_is_missing,
    },
    Report {
        issue: "rke2#8577",
        cause: "a value makes the chart give Multus a flag that it does not know",
        words: &["cni-namespace-isolation|namespaceIsolation"],
        cni: Cni::Canal,
        play: multus_gets_an_unknown_flag,
    },
    Report {
        issue: "rke2#4145",
        cause: "Calico's ipset is too old for the kernel's sets",
        words: &["ipset", "incompatib|not supported|version|revision|too old"],
        cni: Cni::Canal,
        play: ipset_is_too_old,
    },
    Report {
        issue: "rke2#10103",
        cause: "with a local DNS cache and IPVS, the chart removes CoreDNS's Service",
        words: &[
            "dns",
            r"\bno service|service\b.{0,80}(missing|not exist|removed|absent|gone|not found)|(missing|lacks?|without|removes?) .{0,30}service",
        ],
        cni: Cni::Canal,
        play: the_dns_service_is_removed,
    },
    Report {
        issue: "rke2#1565",
        cause: "an agent that is not upgraded yet has lost its kube-proxy",
        words: &[
            "(no|without|lacks) kube-proxy|kube-proxy.{0,60}(missing|not run|absent|gone)|upgrade (the agent|w1)",
        ],
        cni: Cni::Canal,
        play: an_agent_has_no_kube_proxy,
    },
];

fn the_token_of_the_cni_expires(scene: &mut Scene) {
    scene.remove_the_agent();
    let claims = json!({"exp": 1_700_000_000, "sub": "system:serviceaccount:kube-system:canal"});
    let token = [r#"{"alg":"RS256"}"#, &claims.to_string(), "unsigned"]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part))
        .join(".");
    let kubeconfig = format!("kind: Config\nusers:\n- name: calico\n  user:\n    token: {token}\n");
    scene.change(SERVER, Change::File("/etc/cni/net.d/calico-kubeconfig", kubeconfig));
    let refusal = r#"E authentication.go:75] "Unable to authenticate the request" err="[invalid bearer token, service account token has expired]""#;
    scene.change(SERVER, Change::ApiServerLog(refusal));
    let log = "[ERROR][51] cni-config-monitor/token_watch.go 276: Failed to write CNI plugin kubeconfig file \
        error=open /host/etc/cni/net.d/calico-kubeconfig: no such file or directory";
    scene.workload("rke2-canal").set(State::Running, log);
    let mut web = application("default", "web", "nginx:1.29");
    let error = "rpc error: code = Unknown desc = failed to setup network for sandbox \"SANDBOX\": plugin \
        type=\"calico\" failed (add): error getting ClusterInformation: connection is unauthorized: Unauthorized";
    web.set(State::NoSandbox(error), "");
    scene.workloads.push(web);
}

fn a_plugin_is_missing(scene: &mut Scene) {
    scene.remove_the_agent();
    scene.set("cni", "none");
    scene.charts.retain(|chart| chart.name != "rke2-canal");
    scene.workloads.retain(|workload| !workload.name.ends_with("rke2-canal"));
    let ovn = application("ovn-kubernetes", "ovnkube-node", "ghcr.io/ovn-kubernetes/ovn-kube:1.1");
    scene.workloads.push(on_the_host(Workload { kind: Kind::DaemonSet, ..ovn }));
    let config =
        r#"{"cniVersion": "0.4.0", "name": "ovn-kubernetes", "type": "ovn-k8s-cni-overlay"}"#;
    scene.change(SERVER, Change::File("/etc/cni/net.d/10-ovn-kubernetes.conf", config.into()));
    scene.change(SERVER, Change::File("/opt/cni/bin/ovn-k8s-cni-overlay", String::new()));
    scene.keep_only_bootstrap_releases();
    scene.set_pods_that_need_the_cni(&State::NoSandbox(
        "rpc error: code = Unknown desc = failed to setup network for sandbox \"SANDBOX\": plugin \
         type=\"loopback\" failed (add): failed to find plugin \"loopback\" in path [/opt/cni/bin]",
    ));
}

fn multus_gets_an_unknown_flag(scene: &mut Scene) {
    scene.set("cni", ["multus", "canal"]);
    let labels = json!({"app": "rke2-multus", "tier": "node"});
    let image = "hardened-multus-cni:v4.2.3-build20251031";
    let mut multus =
        workload(Kind::DaemonSet, "rke2-multus", labels, "kube-rke2-multus", image).on(&BOTH);
    let log = "unknown flag: --cni-namespace-isolation
        unknown flag: --cni-namespace-isolation
        Usage of /thin_entrypoint:
        --additional-bin-dir string   adds binDir option to configuration
        --cni-bin-dir string          CNI binary directory (default \"/host/opt/cni/bin\")
        --cni-conf-dir string         CNI config directory (default \"/host/etc/cni/net.d\")";
    multus.set(State::Crashing, log);
    install(scene, "rke2-multus", "v4.2.300", vec![on_the_host(multus)]);
    scene.chart("rke2-multus").values =
        Some("config:\n  cni_conf:\n    namespaceIsolation: true\n");
}

fn ipset_is_too_old(scene: &mut Scene) {
    scene.doctor = Doctor::OfTheCluster;
    let log = r#"[ERROR][2437] felix/ipsets.go 569: Bad return code from 'ipset list'. error=exit status 1 family="inet" stderr="ipset v6.36: Kernel support protocol versions 6-7 while userspace supports protocol versions 6-6\nKernel and userspace incompatible: settype hash:net with revision 7 not supported by userspace.\n"
        [WARNING][2437] felix/ipsets.go 319: Failed to resync with dataplane error=exit status 1 family="inet"
        [INFO][2437] felix/ipsets.go 309: Retrying after an ipsets update failure... family="inet""#;
    let probe = State::Unready("HTTP probe failed with statuscode: 503");
    scene.workload("rke2-canal").pod_on(AGENT).set(probe, log);
}

fn the_dns_service_is_removed(scene: &mut Scene) {
    scene.remove_the_agent();
    scene.set("kube-proxy-arg", ["proxy-mode=ipvs", "ipvs-strict-arp=true"]);
    scene.chart("rke2-coredns").values = Some("nodelocal:\n  enabled: true\n  ipvs: true\n");
    scene.chart("rke2-coredns").revisions = vec!["superseded", "deployed"];
    scene.has_the_dns_service = false;
    // The container's /sys is a tmpfs of its own, which shows no modules.
    let show_modules = "mount -o remount,bind,rw /sys; mkdir /sys/module; cd /sys/module
        mkdir overlay br_netfilter ip_vs ip_vs_rr ip_vs_wrr ip_vs_sh nf_conntrack";
    scene.run(
        SERVER,
        show_modules,
        "rmdir /sys/module/* /sys/module; mount -o remount,bind,ro /sys",
    );
    let labels = json!({"k8s-app": "node-local-dns"});
    let image = "hardened-dns-node-cache:1.26.7-build20251204";
    let mut cache = workload(Kind::DaemonSet, "node-local-dns", labels, "node-cache", image);
    let log = "[ERROR] plugin/errors: 2 cart.shop.svc.cluster.local. A: dial tcp 10.43.0.10:53: i/o timeout";
    cache.set(State::Running, log);
    scene.workloads.push(on_the_host(Workload { release: Some("rke2-coredns"), ..cache }));
}

fn an_agent_has_no_kube_proxy(scene: &mut Scene) {
    scene.node(AGENT).version = OLD;
    scene.workload("kube-proxy").pods.retain(|pod| pod.node != AGENT);
}
