//! The diffs of the user's files in a plan. No secret may be in one.

use crate::node::*;
use crate::support::run::Finish;

/// Of the one step that has one.
fn diff(node: &Node, arguments: &[&str]) -> String {
    let answer = node.run(&[&["configure"], arguments].concat()).ok().json();
    let steps = answer["steps"].as_array().unwrap();
    let diffs: Vec<&str> = steps.iter().filter_map(|step| step["diff"].as_str()).collect();
    assert_eq!(diffs.len(), 1, "{answer}");
    diffs[0].to_owned()
}

fn give(node: &Node, path: &str, content: impl AsRef<[u8]>) -> String {
    diff(node, &["--file", &format!("{path}={}", node.users_file("source", content))])
}

/// Those that are added or removed, without their indentation.
fn changes(diff: &str) -> Vec<String> {
    let lines = diff.lines().skip(2).filter(|line| line.starts_with(['+', '-']));
    lines.map(|line| format!("{}{}", &line[..1], line[1..].trim_start())).collect()
}

#[test]
fn a_new_a_changed_and_a_removed_file_each_have_a_diff() {
    let node = Node::installed();
    let pod = |tag: &str| {
        let text = format!(
            "kind: Pod\nmetadata: {{name: vip}}\nspec: {{containers: [{{image: vip:{tag}}}]}}\n"
        );
        node.users_file("vip.yaml", text)
    };
    assert!(changes(&diff(&node, &["--static-pod", &pod("1")])).contains(&"+kind: Pod".into()));
    let changed = diff(&node, &["--static-pod", &pod("2"), "--dry-run"]);
    assert_eq!(changes(&changed), ["-- image: vip:1", "+- image: vip:2"]);
    assert!(changed.contains("@@ Pod vip @@"), "{changed}");
    let plan = node.for_people(&["configure", "--static-pod", &pod("2"), "--dry-run"]).finish();
    plan.ok().says("image: vip:2");
    let path = format!("/{DATA}/agent/pod-manifests/vip.yaml");
    assert!(changes(&diff(&node, &["--remove-file", &path])).contains(&"-kind: Pod".into()));

    give(&node, "/etc/a.yaml", "a: 1\n");
    assert!(give(&node, "/etc/a.yaml", "# note\n{a: 1}\n").contains("comments or the layout"));
}

#[test]
fn a_changed_secret_shows_as_a_change_and_never_itself() {
    let node = Node::installed();
    let values = "kind: HelmChart\nspec:\n  valuesContent: |\n    ";
    for (name, text) in [
        ("a.yaml", "data: {a: SECRET}\nkind: Secret"),
        ("b.yaml", "kind: List\nitems:\n- {kind: Secret, stringData: {a: \"x\\nSECRET\"}}"),
        ("c.json", r#"{"kind": "Secret", "data": {"a": "SECRET"}}"#),
        ("d.yaml", &format!("{values}db:\n      adminPassword: SECRET")),
        ("e.yaml", &format!("{values}key: SECRET")),
        ("f.yaml", &format!("{values}a: [SECRET")),
        ("g.yaml", "kind: HelmChart\nspec: {set: {global.apiKey: SECRET}}"),
        ("h.yaml", "env:\n- value: SECRET\n  name: DB_PASS"),
        ("i.yaml", "args: [--password, SECRET]"),
        ("j.yaml", "args: [--client-secret=SECRET]"),
        ("k.yaml", "url: postgres://me:SECRET@db/shop"),
        ("l.yaml", "a: |\n  -----BEGIN PRIVATE KEY-----\n  SECRET\n  -----END PRIVATE KEY-----"),
        ("m.yaml", "a: -----BEGIN PRIVATE KEY----- SECRET"),
        ("n.yaml", "a: &it SECRET\npassword: *it"),
        ("o.yaml", "hook: https://chat.example/T0/aB3dE5gH7jK9SECRETpQ2s"),
        ("p.yaml", "a: '{\"kind\": \"Secret\", \"data\": {\"b\": \"SECRET\"}}'"),
        ("q.yaml", "kind: ConfigMap\ndata:\n  run.sh: |\n    set -e\n    login me SECRET"),
        ("r.yaml", "auth: {\"password:SECRET\": null}"),
        ("s.yaml", r#"a: '[{"apiKey": "SECRET"}]'"#),
        ("kubeconfig", "apiVersion: v1\nkind: Config\nusers:\n- user: {exec: {args: [SECRET]}}"),
        ("app.env", "A=SECRET\n"),
    ] {
        let path = format!("/etc/{name}");
        let new = give(&node, &path, text.replace("SECRET", "hunter2"));
        let changed = give(&node, &path, text.replace("SECRET", "hunter3"));
        let removed = diff(&node, &["--remove-file", &path]);
        let all = format!("{new}{changed}{removed}");
        assert!(!all.contains("hunter"), "{all}");
        let lines = changes(&changed);
        let (old, new) = (&lines[0], &lines[lines.len() / 2]);
        assert!(old.contains("********") && old[1..] == new[1..], "{changed}");
    }

    let registries = "configs: {a.example: {auth: {username: me, pasword: hunter2}}} # hunter3";
    let shown = diff(&node, &["--registries-from", &node.users_file("registries", registries)]);
    assert!(shown.contains("a.example") && !shown.contains("hunter"), "{shown}");
    let log = node.read(&format!("{STATE}/log"));
    assert!(log.contains("a.yaml") && !log.contains("hunter"));
}

#[test]
fn what_only_refers_to_a_secret_is_shown() {
    let node = Node::installed();
    let digest = crate::support::pki::sha256("");
    let lines = [
        "secretName: shop".into(),
        "automountServiceAccountToken: false".into(),
        "topologyKey: zone".into(),
        format!("image: registry.example/rke2-ingress-nginx-controller@sha256:{digest}"),
    ];
    let text = lines.join("\n") + "\ntolerations: [{key: gpu, effect: NoSchedule}]";
    let shown = give(&node, "/etc/a.yaml", text);
    assert!(lines.iter().all(|line| shown.contains(line)) && !shown.contains('*'), "{shown}");
}

#[test]
fn of_a_file_with_no_known_structure_only_sizes_are_told() {
    let node = Node::installed();
    for (name, text) in [
        ("token", "hunter2"),
        ("padded", "hunter2="),
        ("phrase", "hunter2: of mine"),
        ("token.yaml", "hunter2"),
        ("cloud.conf", "[Global]\nhunter2 = x\n"),
    ] {
        let shown = give(&node, &format!("/etc/{name}"), text);
        assert!(shown.contains(&format!("{} bytes", text.len())) && !shown.contains("hunter"));
    }
    let shown = give(&node, "/etc/cloud.conf", "[Global]\na = y\nb = z\n");
    assert!(shown.contains("lines: 1 removed, 2 added"), "{shown}");
    assert!(give(&node, "/etc/token", [0xFF, 0, 1]).contains("7 bytes before, 3 bytes after"));
}

#[test]
fn a_large_diff_is_cut() {
    let node = Node::installed();
    let long = format!("a: {}\n", "x ".repeat(10_000));
    let many: String = (0..5000).map(|number| format!("b{number}: c\n")).collect();
    let shown = give(&node, "/etc/a.yaml", long + &many);
    assert!(shown.len() < 10_000 && shown.ends_with("(4801 more changed lines)\n"), "{shown}");
}

#[cfg(unix)]
#[test]
fn what_rke2_has_added_to_a_chart_is_no_change_of_the_users() {
    let node = Node::installed();
    let placed = "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata:\n  creationTimestamp: null\n  \
                  name: shop\nspec:\n  set:\n    global.clusterDomain: cluster.local\n    \
                  global.rke2DataDir: /var/lib/rancher/rke2\n  version: v1\n";
    let path = format!("{DATA}/server/manifests/shop.yaml");
    node.write(&path, placed);
    let given = "# Mine.\nkind: HelmChart\napiVersion: helm.cattle.io/v1\n\
                 metadata: {name: shop}\nspec: {version: v2}\n";
    let shown = diff(&node, &["--manifest", &node.users_file("shop.yaml", given), "--dry-run"]);
    assert_eq!(changes(&shown), ["-version: v1", "+version: v2"]);
    let shown = diff(&node, &["--remove-file", &format!("/{path}")]);
    assert!(shown.contains("version: v1") && !shown.contains("global."), "{shown}");
}
