use super::*;
use crate::cluster::board::Board;
use crate::cluster::samples::{self, NEW, file};
use crate::config::Value;
use crate::console::{Console, Verbosity};
use proptest::prelude::*;

#[test]
fn a_host_gets_its_own_keys_over_its_groups_and_the_files() {
    let file = file(
        "address: lb.example
ssh: {user: ops, port: 22}
config: {node-label: [a=1], cni: calico, debug: on, write-kubeconfig-mode: 0644}
servers:
  config: {node-label+: b=2, tls-san: other}
  hosts: [s1, {host: root@s2, config: {node-label: c=3, debug: null}, ssh: {port: 2222}}]
agents:
  win: {os: Windows, hosts: [{host: w1, state: absent}]}
",
    );
    let [s1, s2, w1] = &file.hosts[..] else { panic!() };
    assert_eq!(s1.settings.list("node-label"), ["a=1", "b=2"]);
    assert_eq!(s1.settings.list("tls-san"), ["other", "lb.example"]);
    assert_eq!(s1.settings.list("write-kubeconfig-mode"), ["0644"]);
    assert_eq!(s2.settings.list("node-label"), ["c=3"]);
    assert!(s1.settings.is_on("debug") && s2.settings.takes_away("debug"));
    assert_eq!(
        (s2.name.as_str(), s2.ssh.user.as_deref(), s2.ssh.port),
        ("s2", Some("root"), Some(2222))
    );
    assert_eq!(
        (w1.os, w1.state, w1.ssh.user.as_deref()),
        (Os::Windows, State::Absent, Some("ops"))
    );
    let keys: Vec<&String> = w1.settings.0.iter().map(|(key, _)| key).collect();
    assert_eq!(keys, ["node-label", "debug"]);
}

#[test]
fn a_method_or_an_rpm_mirror_that_cannot_work_is_refused_with_its_line() {
    for (keys, said) in [
        ("method: deb", "line 3: method is not usable: it is tar or rpm"),
        ("rpm-url: ftp://mirror", "line 3: rpm-url is not usable"),
        ("method: tar\nrpm-url: https://mirror", "line 4: rpm-url has no use with `method: tar`"),
    ] {
        let text = format!("format: 1\nversion: {NEW}\n{keys}\nservers: {{hosts: [s1]}}");
        let error = samples::read(&text).err().unwrap();
        assert!(error.message.contains(said), "{error}");
    }
}

#[test]
fn a_share_of_the_agents_is_at_least_one() {
    assert_eq!([5, 19, 20, 60].map(|agents| AtOnce::Percent(10).among(agents)), [1, 1, 2, 6]);
}

#[test]
fn the_schema_has_the_keys_that_the_reader_takes() {
    let schema = schema::schema();
    for (pointer, keys) in [
        ("", &read::OF_THE_FILE[..]),
        ("/properties/servers", &read::OF_THE_SERVERS),
        ("/properties/agents/additionalProperties", &read::OF_A_GROUP),
        ("/properties/token", &read::OF_THE_TOKEN),
        ("/properties/source", &read::OF_THE_SOURCE),
        ("/properties/rollout", &read::OF_THE_ROLLOUT),
        ("/definitions/host", &read::OF_A_HOST),
        ("/definitions/ssh", &read::OF_SSH),
    ] {
        let mut keys = keys.to_vec();
        keys.sort_unstable();
        let listed = schema.pointer(&format!("{pointer}/properties")).unwrap().as_object().unwrap();
        assert_eq!(listed.keys().collect::<Vec<_>>(), keys, "{pointer}");
    }
    assert_eq!(schema["definitions"]["config"]["properties"]["debug"]["type"][0], "boolean");
}

proptest! {
    #![proptest_config(crate::text::seeded())]

    #[test]
    fn an_imported_file_gives_each_host_the_settings_that_it_has(
        texts in prop::collection::vec("[a1. :#,'\"{\\[&*-]{0,5}|0644|no|~|1e3", 4)
    ) {
        let file = file("servers: {hosts: [s1, s2]}\nagents: {a: {hosts: [w1]}, b: {os: windows, hosts: [10.0.0.1]}}");
        let console = Console::new(Verbosity::Quiet);
        let imported = |(index, text): (usize, &String)| {
            let mut spec = file.hosts[index].clone();
            spec.settings.set("node-label", Some(Value::List(vec![Value::text(&texts[0]), Value::text("a=b")])));
            spec.settings.set("snapshotter", Some(Value::text(text)));
            let row = Board::new(&spec, 0, &console).row().clone();
            write::Imported { spec, facts: samples::member(&file, index, NEW), row, left_out: Vec::new() }
        };
        let hosts: Vec<_> = texts.iter().enumerate().map(imported).collect();
        let again = samples::read(&write::text_of("shop", &file.version, &hosts, &[])).unwrap();
        prop_assert_eq!(again.hosts.len(), hosts.len());
        for (read, host) in again.hosts.iter().zip(&hosts) {
            prop_assert_eq!((&read.name, read.role, read.os), (&host.spec.name, host.spec.role, host.spec.os));
            for key in ["node-label", "snapshotter"] {
                prop_assert_eq!(read.settings.list(key), host.spec.settings.list(key));
            }
        }
    }
}

#[test]
fn a_file_of_format_1_opens_whole() {
    let dir = std::path::Path::new("tests/fixtures/format-1/cluster");
    let bytes = std::fs::read(dir.join("cluster.yaml")).unwrap();
    let file =
        read(&crate::config::ConfigFile { name: "cluster.yaml".into(), bytes }, dir).unwrap();
    assert_eq!(file.version.to_string(), "v1.33.12+rke2r1");
    assert_eq!(file.address.unwrap().to_string(), "https://rke2.example.com:9345");
    assert_eq!(file.token.unwrap().expose(), "secret");
    assert!(matches!(file.source, Source::Mirror(url) if url == "https://mirror.example.com/rke2"));
    assert_eq!(file.method, Some(Method::Rpm));
    assert_eq!(file.rpm_url.unwrap(), "https://mirror.example.com/rpm");
    assert!(file.prepares_hosts && file.skips[0].name() == "host.memory");
    assert!(file.registries.unwrap().bytes.starts_with(b"mirrors"));
    assert!(file.manifests[0].name.ends_with("/shop.yaml"));
    let RolloutSpec { at_once, drains, drain_timeout, after_node, .. } = file.rollout;
    assert_eq!(
        (at_once, drains, drain_timeout),
        (AtOnce::Percent(50), false, Some(Duration::from_secs(600)))
    );
    assert_eq!(after_node, Some(dir.join("files/empty")));

    let s3 = &file.hosts[2];
    assert_eq!(s3.settings.list("node-label"), ["site=a", "disk=ssd"]);
    assert_eq!(s3.files[0].0, "/etc/rancher/rke2/audit.yaml");
    let ssh = SshSpec {
        user: Some("ops".into()),
        port: Some(2222),
        identity: Some(dir.join("files/token")),
        jump: Some("ops@gate.example.com".into()),
        config: Some(dir.join("files/empty")),
        sudo: Some(true),
    };
    assert!(file.hosts.iter().all(|host| host.ssh == ssh));
    let agents: Vec<_> =
        file.hosts[3..].iter().map(|host| (host.group.as_str(), host.os, host.stays())).collect();
    let linux = |stays| ("general", Os::Linux, stays);
    assert_eq!(agents, [linux(true), linux(true), linux(false), ("windows", Os::Windows, true)]);
}
