//! Settings beside each other, beside the charts' values and beside the machine.

use crate::node::*;
use crate::support::run::Run;

const REPLACING: &str = "kubeProxyReplacement: true\nk8sServiceHost: localhost";

/// Its values begin on line 8.
fn chart_config(chart: &str, values: &str) -> String {
    let values: String = values.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "apiVersion: helm.cattle.io/v1\nkind: HelmChartConfig\nmetadata:\n  name: {chart}\n  \
         namespace: kube-system\nspec:\n  valuesContent: |\n{values}"
    )
}

/// The first start of a new server, with this config and this manifest.
fn start(node: &Node, config: &str, manifest: &str) -> Run {
    let config = node.users_file("config", format!("debug: true\n{config}"));
    let file = node.users_file("values.yaml", manifest);
    let given: &[&str] = if manifest.is_empty() { &[] } else { &["--manifest", &file] };
    let start = ["--version", V1, "--config-from", &config, "--start", "--dry-run"];
    node.run(&[&start, given].concat())
}

#[track_caller]
fn assert_finds_nothing(run: Run) {
    let faults = run.ok().faults();
    assert!(!faults.iter().any(|fault| fault.contains("\"config.")), "{faults:?}");
}

fn place(node: &Node, name: &str, text: impl AsRef<[u8]>) {
    node.write(&format!("{DATA}/server/manifests/{name}"), text);
}

#[test]
fn cilium_must_replace_a_kube_proxy_that_is_disabled() {
    let node = Node::new(&[V1]);
    let config = "cni: multus,cilium\ndisable-kube-proxy: true";
    let cilium = |values: &str| chart_config("rke2-cilium", values);
    for (manifest, lacking) in [
        (String::new(), "no `kubeProxyReplacement: true`"),
        (cilium("a: b\nkubeProxyReplacement: false"), "values.yaml, line 9"),
        (cilium("kubeProxyReplacement: true"), "no k8sServiceHost"),
        (cilium(REPLACING).replace("kube-system", "default"), "no `kubeProxyReplacement: true`"),
    ] {
        let run = start(&node, config, &manifest).fails(3, "check-failed");
        run.check("config.kube-proxy", "fail").says("disable-kube-proxy is set").says(lacking);
    }
    let header = "kind: HelmChartConfig\nmetadata: {name: rke2-cilium, namespace: kube-system}";
    for manifest in [
        cilium(REPLACING),
        cilium("kubeProxyReplacement: strict\nk8sServiceHost: 10.0.0.1"),
        format!("{header}\nspec: {{values: {{kubeProxyReplacement: true, k8sServiceHost: a}}}}"),
        format!("{header}\nspec: {{valuesSecrets: [{{name: a, keys: [b]}}]}}"),
    ] {
        assert_finds_nothing(start(&node, config, &manifest));
    }
    assert_finds_nothing(start(&node, &format!("{config}\ndisable: rke2-cilium"), ""));
    assert_finds_nothing(start(&node, "cni: none\ndisable-kube-proxy: true", ""));

    // A file in a folder counts, unless RKE2 skips it.
    place(&node, "ours/cilium.yml", cilium(REPLACING).replace('\n', "\r\n"));
    assert_finds_nothing(start(&node, config, ""));
    place(&node, "cilium.yml.skip", "");
    start(&node, config, "").check("config.kube-proxy", "fail");
    // The manifest may still come before the start.
    let file = node.users_file("config", config);
    node.run(&["--version", V1, "--config-from", &file]).ok().check("config.kube-proxy", "warn");
}

#[test]
fn doctor_judges_kube_proxy_only_by_values_that_it_has_seen() {
    let node = Node::etcd_server(V1, &[]);
    node.write_secret(CONFIG, "cni: cilium\ndisable-kube-proxy: true\n");
    // Another server may have the file.
    node.run(&["doctor"]).never_says("config.kube-proxy");
    place(&node, "cilium.yaml", chart_config("rke2-cilium", "hubble: {enabled: true}"));
    node.run(&["doctor"]).names_first("config.kube-proxy", "kubeProxyReplacement");
}

#[test]
fn the_other_cnis_get_a_warning_without_kube_proxy() {
    let node = Node::new(&[V1]);
    let off = "disable-kube-proxy: true";
    start(&node, off, "").ok().check("config.kube-proxy", "warn").says("canal does not replace");
    let config = format!("cni: calico\n{off}");
    start(&node, &config, "").ok().says("linuxDataplane: BPF");
    let bpf = "installation: {calicoNetwork: {linuxDataplane: BPF}}";
    let run = start(&node, &config, &chart_config("rke2-calico", bpf));
    run.ok().says("no kubernetesServiceEndpoint.host");
    let both = format!("{bpf}\nkubernetesServiceEndpoint: {{host: a}}");
    assert_finds_nothing(start(&node, &config, &chart_config("rke2-calico", &both)));
}

#[test]
fn values_that_do_not_parse_are_refused_with_their_line() {
    let node = Node::installed();
    let sound = chart_config("rke2-coredns", "replicas: 2");
    let broken = chart_config("rke2-canal", "password: hunter2\nflannel:\n  a: b\n iface: eth1");
    for (manifest, place) in [
        (broken.clone(), "values.yaml, line 11:"),
        (format!("{sound}---\n{broken}"), "values.yaml, line 20:"),
        (chart_config("rke2-canal", "- a"), "values.yaml, line 8:"),
        (chart_config("rke2-canal", "a: [b"), "values.yaml, line 8:"),
        (chart_config("shop", "a: *b").replace("HelmChartConfig", "HelmChart"), "line 8:"),
        (sound.replace(" |", ""), "needs a `|`"),
        (sound.replace("|\n    replicas: 2", r#""a: b\n\tc: d""#), "line 2 of valuesContent"),
    ] {
        let file = node.users_file("values.yaml", manifest);
        let run = node.refuses(&["configure", "--manifest", &file], 3, "check-failed");
        run.check("config.chart-values", "fail").says(place).never_says("hunter2");
    }
    for values in ["", "# Nothing yet.", "a: b\na: c", "---\na: b"] {
        let file = node.users_file("values.yaml", chart_config("rke2-canal", values));
        assert_finds_nothing(node.run(&["configure", "--dry-run", "--manifest", &file]));
    }

    // One that is there already stops no run, and `doctor` names it.
    place(&node, "values.yaml", &broken);
    node.run(&["configure", "--set", "debug=true"]).ok().check("config.chart-values", "warn");
    node.run(&["doctor"]).names_first("config.chart-values", "values.yaml, line 11:");
    let file = node.users_file("values.yaml", sound);
    assert_finds_nothing(node.run(&["configure", "--manifest", &file]));
}

#[test]
fn a_config_must_have_its_charts_name_and_namespace() {
    let node = Node::new(&[V1]);
    let config = |chart: &str| chart_config(chart, "a: b");
    for (manifest, words) in [
        (config("rke2-canal").replace("  namespace: kube-system\n", ""), "namespace default"),
        (config("rke2-ingress-nginx").replace("kube-system", "ingress"), "namespace ingress"),
        (config("coredns"), "Did you mean rke2-coredns?"),
        (config("rke2-canal-config"), "Did you mean rke2-canal?"),
        (config("rke2-cannal"), "Did you mean rke2-canal?"),
        (config("rke2-cilium"), "the CNI is canal"),
    ] {
        start(&node, "", &manifest).ok().check("config.chart-name", "warn").says(words);
    }
    let own = config("traefik").replace("HelmChartConfig", "HelmChart");
    for manifest in [config("longhorn"), format!("{own}---\n{}", config("traefik"))] {
        assert_finds_nothing(start(&node, "", &manifest));
    }
}

#[test]
fn the_cnis_interface_and_mtu_must_fit_the_machine() {
    let node = Node::new(&[V1]);
    node.write("sys/class/net/ens3/mtu", "1400\n");
    let run = |cni: &str, values: &str| {
        start(&node, &format!("cni: {cni}"), &chart_config(&format!("rke2-{cni}"), values))
    };
    let calico = |interface: &str, mtu: u32| {
        format!(
            "installation:\n  calicoNetwork:\n    mtu: {mtu}\n    \
             nodeAddressAutodetectionV4:\n      interface: {interface}"
        )
    };
    for (cni, values, words) in [
        ("canal", "flannel:\n  iface: eth1", "line 9: flannel.iface asks for the interface eth1"),
        ("flannel", "flannel: {args: [--ip-masq, --iface=ens]}", "has only ens3"),
        ("calico", &calico("eth.*", 0), "line 12"),
        ("canal", "flannel: {iface: ens3}\ncalico: {vethuMTU: 1400}", "at most 1350"),
        ("calico", &calico("eth0,ens.*", 8950), "at most 1350"),
        ("calico", "ipamConfig: {strictAffinity: false}", "Windows nodes need it"),
    ] {
        run(cni, values).ok().check("config.cni-values", "warn").says(words);
    }
    for (cni, values) in [
        ("canal", "flannel: {iface: ens3}\ncalico: {vethuMTU: 1350}"),
        ("canal", "flannel: {iface: ens3, backend: host-gw}\ncalico: {vethuMTU: 1400}"),
        ("canal", "flannel: {iface: 10.0.0.1}"),
        ("flannel", "flannel: {args: [--iface=eth0, --iface=ens3]}"),
        ("calico", &calico("ens.*", 1350)),
    ] {
        assert_finds_nothing(run(cni, values));
    }
}

#[test]
fn the_ranges_must_keep_clear_of_each_other_and_of_the_host() {
    let node = Node::new(&[V1]);
    let outside = "service-cidr: 10.96.0.0/16\ncluster-dns: 10.43.0.10";
    let run = start(&node, outside, "").fails(3, "check-failed");
    run.check("config.ranges", "fail").says("outside the service CIDR 10.96.0.0/16");
    for (config, words) in [
        ("cluster-cidr: 10.0.0.0/8", "overlaps the service CIDR 10.43.0.0/16"),
        ("node-ip: 10.42.7.1", "cluster-cidr is 10.42.0.0/16, which holds this node's address"),
        ("node-ip: 10.43.7.1\ncni: cilium", "service-cidr is 10.43.0.0/16"),
    ] {
        start(&node, config, "").ok().check("config.ranges", "warn").says(words);
    }
    for config in [
        "service-cidr: 10.96.0.0/16",
        "node-ip: 10.42.7.1\ncni: none",
        "service-cidr: 10.43.0.0/16,fd00:43::/112\ncluster-cidr: 10.42.0.0/16,fd00:42::/56",
        &format!("{outside}\ndisable: rke2-coredns"),
    ] {
        assert_finds_nothing(start(&node, config, ""));
    }
    node.write("etc/resolv.conf", "nameserver 10.43.0.2\n");
    start(&node, "", "").ok().says("holds the name server 10.43.0.2");
}

#[test]
fn coredns_must_not_be_given_itself_as_a_name_server() {
    let node = Node::new(&[V1]);
    node.write("etc/resolv.conf", "nameserver 127.0.0.53\n");
    // RKE2 passes over such a file, unless it is named.
    assert_finds_nothing(start(&node, "", ""));
    let named = "resolv-conf: /etc/resolv.conf";
    for config in [named, "kubelet-arg: [resolv-conf=/etc/resolv.conf]"] {
        start(&node, config, "").ok().check("config.resolver", "warn").says("127.0.0.53");
    }
    let servers = "servers: [{plugins: [{name: forward, parameters: . 192.0.2.1}]}]";
    assert_finds_nothing(start(&node, named, &chart_config("rke2-coredns", servers)));
    node.write("etc/resolv.conf", "nameserver 10.43.0.10\nnameserver 192.0.2.1\n");
    start(&node, "", "").ok().check("config.resolver", "warn").says("10.43.0.10");
}

#[test]
fn a_servers_no_proxy_must_cover_the_nodes() {
    let node = Node::new(&[V1]);
    let with = |exceptions: &str| {
        let text = format!("HTTPS_PROXY=http://127.0.0.1:9\n{exceptions}\n");
        node.write_secret("etc/default/rke2-server", text);
        let config = node.users_file("config", "node-ip: 192.168.7.1");
        node.run(&["--version", V1, "--config-from", &config, "--dry-run"])
    };
    with("NO_PROXY=10.0.0.0/8").ok().check("config.no-proxy", "warn").says("192.168.7.1");
    assert_finds_nothing(with("NO_PROXY=192.168.0.0/16"));
    assert_finds_nothing(with("NO_PROXY=10.0.0.0/8\nno_proxy=192.168.7.1"));
}
