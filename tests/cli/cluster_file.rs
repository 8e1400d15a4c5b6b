//! What `cluster` does before it contacts a host. It finds no ssh here, and so can contact none.

use crate::node::{V1, V2, program};
use crate::support::mirror::Mirror;
use crate::support::run::{Finish, Run};
use serde_json::json;
use std::fs;

const START: &str = "format: 1\nversion: v1.33.1+rke2r1\n";
const SERVERS: &str = "servers: {hosts: [s1]}\n";

fn cluster(file: impl AsRef<[u8]>, arguments: &str) -> Run {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("cluster.yaml"), file).unwrap();
    fs::write(dir.path().join("broken.yaml"), "a: [\n").unwrap();
    let mut command = program();
    command.args(["cluster", "--json"]).args(arguments.split(' '));
    command.current_dir(dir.path()).env("PATH", dir.path()).finish()
}

#[test]
fn each_fault_is_named_with_its_line_and_no_secret() {
    for (rest, said, fix) in [
        ("sevrers: {hosts: [s1]}", "line 3: sevrers is not a key", "Did you mean servers?"),
        (
            "servers:\n  hosts:\n  - s1\n  - host: s2\n    stat: absent",
            "line 7: stat is not",
            "state?",
        ),
        ("servers:\n  cni: calico\n  hosts: [s1]", "line 4: cni is not a key", "under `config`"),
        (
            "SERVERSconfig:\n  debug: true\n  node-lable: [a=b]",
            "line 6: RKE2 has no key",
            "node-label?",
        ),
        (
            "SERVERSagents:\n  a:\n    hosts:\n    - w1\n    - ops@S1",
            "line 8: S1 is listed twice",
            "once",
        ),
        ("SERVERStoken: hunter2", "line 4: the token itself", "{file: PATH}"),
        ("SERVERStoken: {file: hunter2}", "line 4: the token's file", "relative"),
        ("SERVERStoken: {env: hunter2}", "line 4: the token's variable", "Export"),
        ("SERVERSconfig: {token: hunter2}", "line 4: a token does not belong", "{env: NAME}"),
        ("SERVERSconfig: {agent-token: hunter2}", "line 4: a token does not", "agent-token-file"),
        ("SERVERSconfig: {server: https://lb:9345}", "line 4: server is set by", "address"),
        ("SERVERSfiles:\n  /etc/a: lost.yaml", "line 5: cannot read", "relative"),
        ("SERVERSfiles: {etc/a: broken.yaml}", "line 4: a file needs its whole path", "/PATH"),
        ("SERVERSsource: {bundle: lost}", "line 4: cannot read", "relative"),
        ("SERVERSagents: {hosts: [w1]}", "line 4: hosts cannot be the name of a group", "general"),
        ("SERVERSagents: [w1]", "line 4: agents has no groups", "general"),
        ("SERVERSagents: {a: {config: {cni: calico}}}", "line 4: cni is only for servers", "Move"),
        ("SERVERSrollout: {at-once: 0}", "line 4: at-once is not usable", "Correct"),
        ("SERVERSconfig: {debug: maybe}", "line 4: debug is not usable", "Correct"),
        ("SERVERSconfig: {node-label: [a: b]}", "line 4: node-label is not usable", "Correct"),
        ("SERVERSSERVERS", "line 4: servers is given twice", "Keep one"),
        ("SERVERS---\nagents: {}", "line 5: a second document", "one cluster"),
        (
            "servers: {hosts: [{host: s1, state: absent}]}",
            "line 3: the cluster would have no",
            "uninstall",
        ),
        ("servers: {hosts: [-oProxyCommand=a]}", "line 3: hosts is not usable", "Correct"),
        ("servers: {hosts: ['s1;id']}", "line 3: hosts is not usable", "Correct"),
        ("servers: {hosts: ['s1:2222']}", "a port goes under `ssh`", "Correct"),
        ("SERVERSssh: {user: 'a$(id)'}", "line 4: user is not usable", "Correct"),
        ("SERVERSa: [", "does not parse at line", "Fix that line"),
        (
            "SERVERSconfig: {etcd-s3-timeout: 30}",
            "line 4: etcd-s3-timeout is not usable",
            "Correct",
        ),
    ] {
        let file = format!("{START}{}\n", rest.replace("SERVERS", SERVERS));
        let run = cluster(file, "apply --new").fails(2, "usage").says(said).never_says("hunter2");
        assert!(run.fix().contains(fix), "{rest}: {}", run.fix());
    }
    cluster(format!("format: 1\nversion: stable\n{SERVERS}"), "status")
        .fails(2, "usage")
        .says("one release");
    cluster("format: 2\nnodes: []", "status").fails(2, "usage").says("has format 2");
    cluster("", "status").fails(2, "usage").says("cluster init");
    cluster("", "status -f lost.yaml").fails(2, "usage").says("lost.yaml");
    let sound = format!("{START}{SERVERS}");
    cluster(format!("{sound}registries: broken.yaml"), "apply")
        .fails(3, "config-invalid")
        .says("broken.yaml");
    cluster(&sound, "apply --limit server").fails(2, "usage").says("Did you mean servers?");
    cluster(&sound, "apply --root a").fails(2, "usage").says("--dry-run");
    cluster(&sound, "restore lost.tar").fails(2, "usage").says("lost.tar does not exist");
    cluster(&sound, "backup --output broken.yaml").fails(2, "usage").says("is no backup");
}

/// Each row has the rest of a file, what the error says, and a part of its fix. All rows are tried.
fn assert_refused(rows: &[(&str, &str, &str)]) {
    let mut missed = Vec::new();
    for (rest, said, fix) in rows {
        let run = cluster(format!("{START}{}", rest.replace("SERVERS", SERVERS)), "apply --new");
        let error = run.json()["error"].to_string();
        let is_right = [r#""usage""#, said, fix].iter().all(|part| error.contains(*part));
        if !is_right || error.contains("hunter2") {
            missed.push(format!("{rest:?} gave {error}"));
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[test]
fn a_key_that_is_indented_under_config_by_mistake_is_refused() {
    assert_refused(&[
        ("SERVERSconfig:\n  agents:\n    a: {hosts: [w1]}\n", "line 5: agents is a key of", "left"),
        ("SERVERSconfig:\n  rollout: {drain: true}\n", "line 5: rollout is a key of", "left"),
        ("config:\n  SERVERS", "line 4: servers is a key of", "left"),
        ("servers:\n  config:\n    hosts: [s1]\n", "line 5: hosts is a key of", "left"),
        ("servers: {hosts: [{host: s1, config: {state: absent}}]}", "line 3: state is a", "left"),
        ("SERVERSconfig: {name: shop}", "line 4: name is a key of", "left"),
        ("SERVERSconfig: {drain: false}", "line 4: drain is a key of", "rollout"),
        ("SERVERSconfig: {config: {debug: true}}", "line 4: config is a key of", "left"),
        ("SERVERSconfig:\n  gpus:\n    hosts: [w1]\n", "line 5: gpus has keys under", "indent"),
        ("SERVERSconfig: {later: [a, {b: hunter2}]}", "line 4: later has keys under", "indent"),
    ]);
}

#[test]
fn a_variable_is_refused_wherever_it_stands() {
    let (dollar, braces) = ("${...}, which is not expanded", "{{...}}, which is not expanded");
    assert_refused(&[
        ("SERVERSconfig:\n  node-name: ${HOST}\n", "line 5: node-name has ${...}", "literal"),
        ("SERVERSconfig:\n  node-label:\n  - a=1\n  - b=${hunter2:-c}\n", "line 7:", dollar),
        ("SERVERSconfig:\n  cluster-domain: {{ domain }}\n", "line 5:", braces),
        ("SERVERSconfig:\n  later: '{{ domain }}.example'\n", "line 5:", braces),
        ("SERVERSconfig:\n  cluster-domain: {{ domain }}.example\n", "line 5:", braces),
        ("SERVERSconfig: {{ settings }}\n", "line 4:", braces),
        ("SERVERSconfig:\n  etcd-s3-secret-key: $SECRET\n", "line 5:", "not expanded"),
        ("SERVERSconfig:\n  node-name: $(hostname)\n", "line 5:", "not expanded"),
        ("servers: {hosts: [${FIRST}, s2]}\n", "line 3:", dollar),
        ("servers:\n  hosts:\n  - {{ first }}\n", "line 5:", braces),
        ("servers:\n  hosts:\n{% for host in all %}\n", "line 5:", "not expanded"),
        ("SERVERSsource:\n  url: https://mirror.invalid/${PATH}\n", "line 5:", dollar),
        ("SERVERSregistries: ${HOME}/registries.yaml\n", "line 4:", dollar),
        ("SERVERStoken:\n  file: ${HOME}/token\n", "line 5:", dollar),
        ("SERVERSfiles:\n  /etc/${APP}/a: broken.yaml\n", "line 5:", dollar),
    ]);
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    assert_refused(&[
        ("SERVERSconfig:\n  tls-san:\n", "line 5: the file ends", "null"),
        ("SERVERSconfig:\n  tls-san:\n  - a\n  - ", "line 7: the file ends", "cut short"),
        ("SERVERSconfig:\n  node-ip: 192.0.2", "line 5: node-ip is not usable", "whole address"),
        ("SERVERSagents:\n  general:", "line 5: the file ends", "cut short"),
        ("SERVERSagents: {general: {hosts: [w1, w", "does not parse", "cut short"),
        ("SERVERSconfig:\n  debug: true\n  tls-s", "does not parse", "cut short"),
        ("SERVERSconfig:\n  tls-san+:\n  debug: true\n", "line 5: tls-san+ adds nothing", "null"),
    ]);
}

#[test]
fn a_character_from_a_web_page_is_named() {
    assert_refused(&[
        ("SERVERSconfig:\n  cni: \u{201C}calico\u{201D}\n", "line 5: cni has", "U+201C"),
        ("SERVERSconfig:\n  tls-san:\n    \u{2013} a\n", "line 5: tls-san has", "U+2013"),
        ("SERVERSconfig:\n  node\u{2011}ip: auto\n", "line 5: this key has", "U+2011"),
    ]);
}

#[test]
fn a_name_or_an_address_that_two_hosts_would_get_is_refused() {
    let agents = "agents: {a: {hosts: [w1]}}";
    assert_refused(&[
        (&format!("SERVERS{agents}\nconfig: {{node-name: a}}"), "line 5: s1 and w1", "node-name"),
        (
            "servers:\n  hosts: [s1, s2]\n  config:\n    node-ip: 192.0.2.1",
            "line 6: s1 and",
            "auto",
        ),
        ("servers:\n  hosts: [s1, s2]\n  config: {node-ip: 192.0.2.1}", "line 5:", "own"),
        (
            "servers:\n  config: {node-name: a, with-node-id: true}\n  hosts: [s1, s2]",
            "line 4: s1 and s2 would have the same node-name",
            "own",
        ),
        (
            "servers:\n  hosts:\n  - {host: s1, config: {node-name: a}}\n  \
             - {host: s2, config: {node-name: A}}",
            "line 6: s1 and s2 would have the same node-name",
            "own",
        ),
        (
            "servers:\n  config: {node-ip: ['2001:db8::1']}\n  hosts:\n  \
             - {host: s1, config: {node-ip: '192.0.2.1, 2001:DB8:0::1'}}\n  \
             - {host: s2, config: {node-ip+: 192.0.2.2}}",
            "line 4: s1 and s2 would have the same node-ip",
            "own",
        ),
    ]);
}

#[test]
fn a_flag_that_takes_one_value_is_refused_a_second() {
    let sound = format!("{START}{SERVERS}");
    for (arguments, flag) in [
        ("apply -f broken.yaml -f cluster.yaml", "--cluster-file"),
        ("status --cluster-file=broken.yaml -f cluster.yaml", "--cluster-file"),
        ("backup --output a --output b", "--output"),
        ("import s1 --user a --user b", "--user"),
    ] {
        cluster(&sound, arguments).fails(2, "usage").says(&format!("{flag} is given twice"));
    }
    cluster(&sound, "restart -f cluster.yaml -f cluster.yaml --limit s1 --limit servers")
        .says("Install OpenSSH's client");
}

#[test]
fn init_gives_each_cluster_a_name_of_its_own() {
    let init = |arguments: &str| cluster("", &format!("init {arguments} --version {V1}"));
    let name = |arguments: &str| {
        let text = init(arguments).ok().json()["output"].as_str().unwrap().to_owned();
        text.lines().find_map(|line| line.strip_prefix("name: ")).unwrap().to_owned()
    };
    let first = name("ops@db1.invalid");
    assert!(first.starts_with("db1-") && first != name("ops@db1.invalid"), "{first}");
    assert!(name("2001:db8::1").starts_with("2001-db8-1-"));
    assert!(name(&"a".repeat(200)).len() <= 63);
    assert_eq!(name("s1 --name no"), "\"no\"");
    init("s1 --name a/b").fails(2, "usage").says("--name");
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let text = format!("\u{FEFF}# ours\n{START}{SERVERS}agents: {{a: {{hosts: [w1]}}}}\n")
        .replace('\n', "\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        let run = cluster(bytes, "status").fails(1, "io").says("Install OpenSSH's client");
        assert_eq!(run.json()["hosts"][1]["host"], "w1");
    }
}

#[test]
fn a_file_over_the_limits_is_refused() {
    let hosts: Vec<String> = (0..1001).map(|number| format!("s{number}")).collect();
    cluster(format!("{START}servers: {{hosts: [{}]}}", hosts.join(", ")), "status")
        .says("limit of 1000 hosts");
    cluster("#".repeat(2 << 20), "status").fails(2, "usage").says("limit of 1 MiB");
}

#[test]
fn init_pins_the_release_and_each_of_its_comments_is_a_valid_line() {
    let mirror = Mirror::with(&[V1, V2]);
    let init = |arguments: &str| {
        cluster("", &format!("init {arguments} --channel-url {}", mirror.channels_url()))
    };
    let text = |run: Run| run.ok().json()["output"].as_str().unwrap().to_owned();
    let five = text(init("a ops@b 192.0.2.1 007 e").has(json!({"version": V2})));
    assert!(
        five.contains("hosts: [a, ops@b, 192.0.2.1]") && five.contains("hosts: [\"007\", e]"),
        "{five}"
    );
    let two = text(init(&format!("a b --version {V1}")));
    assert!(two.contains(V1) && two.contains("hosts: [a]") && two.contains("hosts: [b]"), "{two}");
    init("a A").fails(2, "usage").says("twice");

    let lines = five
        .lines()
        .map(|line| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line));
    let all = lines.collect::<Vec<_>>().join("\n").replace("./bundle", ".");
    let token = std::path::absolute("tests/fixtures/format-1/cluster/files/token").unwrap();
    let run = cluster(all.replace("secrets/token", &format!("'{}'", token.display())), "status");
    assert_eq!(run.fails(1, "io").json()["hosts"].as_array().unwrap().len(), 5);
}

#[test]
fn logs_needs_a_host_of_the_file_and_contacts_no_other() {
    let file = format!("{START}{SERVERS}agents: {{a: {{hosts: [worker1]}}}}\n");
    cluster(&file, "logs worker2").fails(2, "usage").says("Did you mean worker1?");
    cluster(&file, "logs kubelet").fails(2, "usage").says("and then the component");
    cluster(&file, "logs s1 kubelett").fails(2, "usage").says("containerd");
    cluster(&file, "logs s1 kubelet more").fails(2, "usage").says("more");
    cluster(&file, "logs s1 --follow").fails(2, "usage").says("--json");
    let hosts = cluster(&file, "logs worker1 agent").fails(1, "io").json()["hosts"].clone();
    assert_eq!((&hosts[0]["host"], &hosts[1]), (&json!("worker1"), &json!(null)));
}

#[test]
fn a_report_replaces_no_other_file_and_says_which_hosts_it_lacks() {
    let file = format!("{START}{SERVERS}");
    cluster(&file, "doctor --report broken.yaml").fails(2, "usage").says("is no report");
    cluster(&file, "doctor --report no/such.zip").fails(2, "usage").says("does not exist");
    let run = cluster(&file, "doctor --report report.zip").has(json!({"path": "report.zip"}));
    run.fails(1, "io").says("the report lacks the report of s1").says("lacks the events");
}
