//! Files that extend each other, and what their references give.

use super::*;
use crate::cluster::samples::NEW;
use crate::config::ConfigFile;
use crate::error::Result;
use std::fs;
use tempfile::TempDir;

/// `START` stands for the format and the version.
fn repository(files: &[(&str, &str)]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.replace("START", &format!("format: 1\nversion: {NEW}\n"))).unwrap();
    }
    dir
}

fn open(purpose: Purpose<'_>, dir: &TempDir, name: &str) -> Result<ClusterFile> {
    let path = dir.path().join(name);
    let file = ConfigFile { name: name.into(), bytes: fs::read(&path).unwrap() };
    read_for(purpose, &file, path.parent().unwrap())
}

fn opened(dir: &TempDir, name: &str) -> ClusterFile {
    open(Purpose::Change, dir, name).unwrap_or_else(|error| panic!("{error}"))
}

fn text_of(file: &LocalFile) -> &str {
    str::from_utf8(&file.bytes).unwrap()
}

#[test]
fn mappings_merge_and_all_else_replaces() {
    let dir = repository(&[
        (
            "base.yaml",
            "STARTsource: {url: 'https://mirror.invalid'}
ssh: {user: ops, port: 22}
labels: {env: base}
config: {debug: true, kubelet-arg: [a=1], tls-san: [a], snapshotter: {file: lost}, v: 2}
files: {/etc/a: files/a, /etc/b: files/a}
rollout: {pause: 1m}
servers: {hosts: [old], config: {cni: calico}}
agents: {gpu: {labels: {env: gpu}, hosts: [old1]}, spare: {hosts: [old2]}}
",
        ),
        ("files/a", "of the base"),
        ("prod/files/a", "of prod"),
        (
            "prod/hosts.json",
            "{\n\t\"servers\": {\"hosts\": [\"s1\"]},\n\t\"extends\": \"../base.yaml\"\n}",
        ),
        (
            "prod/cluster.yaml",
            "extends: [../base.yaml, hosts.json]
source: {bundle: files}
ssh: {port: 2222}
labels: {zone: a}
rollout:
config: {kubelet-arg: [b=2], tls-san+: [b], snapshotter: native, v: null}
files: {/etc/b: null, /etc/c: files/a}
agents:
  gpu:
    labels:
    hosts: [g1]
  spare: null
",
        ),
    ]);
    let file = opened(&dir, "prod/cluster.yaml");
    let [s1, g1] = &file.hosts[..] else { panic!() };
    assert_eq!((&*s1.name, s1.ssh.user.as_deref(), s1.ssh.port), ("s1", Some("ops"), Some(2222)));
    let lists = ["debug", "kubelet-arg", "tls-san", "snapshotter", "cni"];
    let lists = lists.map(|key| s1.settings.list(key).join(" "));
    assert_eq!(lists, ["true", "b=2", "a b", "native", "calico"]);
    assert!(s1.settings.takes_away("v") && s1.rollout.pause.as_secs() == 60);
    let files: Vec<_> = s1.files.iter().map(|(path, file)| (&**path, text_of(file))).collect();
    assert_eq!(files, [("/etc/a", "of the base"), ("/etc/c", "of prod")]);
    assert_eq!(file.bundle(), Some(&dir.path().join("prod").join("files")));
    assert_eq!([&s1.labels["env"], &s1.labels["zone"], &g1.labels["env"]], ["base", "a", "gpu"]);
}

#[test]
fn a_fault_names_the_file_and_the_line_that_have_it() {
    let top = "extends: ../base.yaml\nservers: {hosts: [s1]}\nconfig:\n  debug: true\n";
    for (base, said) in [
        ("STARTconfig:\n  selinux: maybe\n", "base.yaml, line 4: selinux is not usable"),
        ("STARTservers:\n  cni: calico\n", "base.yaml, line 4: cni is not a key here"),
        ("STARTfiles: {/a: lost}\n", "base.yaml, line 3: cannot read"),
        ("STARTconfig:\n  node-name: {file: lost}\n", "base.yaml, line 4: "),
        ("STARTextends: lost.yaml\n", "base.yaml, line 3: cannot read"),
        ("STARTextends: {env: BASE}\n", "base.yaml, line 3: extends cannot be a reference"),
        ("STARTconfig:\n  tls-san:\n", "base.yaml, line 4: the file ends"),
        ("STARTa: [\n", "base.yaml does not parse"),
        ("format: 2\nnodes: []\n", "base.yaml, line 1: the file has format 2"),
        ("# nothing yet\n", "prod/cluster.yaml, line 1: base.yaml is empty"),
        ("format: 1\n", "prod/cluster.yaml, line 1: version is missing"),
        (
            "STARTextends: ./base.yaml\n",
            "base.yaml, line 3: extends leads in a circle: base.yaml -> base.yaml",
        ),
        (
            "STARTextends: prod/../prod/cluster.yaml\n",
            "base.yaml, line 3: extends leads in a circle: prod/cluster.yaml -> base.yaml -> prod/",
        ),
    ] {
        let dir = repository(&[("base.yaml", base), ("prod/cluster.yaml", top)]);
        let error = open(Purpose::Change, &dir, "prod/cluster.yaml").err().unwrap();
        assert!(error.message.starts_with(said), "{base}: {error}");
    }
}

#[test]
fn the_limits_of_extends_are_exact() {
    let dir = repository(&[("0", "STARTservers: {hosts: [s1]}\n")]);
    let write = |name: String, text: String| fs::write(dir.path().join(name), text).unwrap();
    (1..=9).for_each(|step| write(step.to_string(), format!("extends: './{}'\n", step - 1)));
    assert_eq!(opened(&dir, "8").hosts.len(), 1);
    let error = open(Purpose::Change, &dir, "9").err().unwrap();
    assert_eq!(error.message, "1, line 1: extends goes deeper than the limit of 8 steps");

    let names: Vec<String> = (0..32).map(|number| format!("part{number}")).collect();
    names.iter().for_each(|name| write(name.clone(), "extends: './0'\n".into()));
    write("wide".into(), format!("extends: [{}]\n", names[..30].join(", ")));
    assert_eq!(opened(&dir, "wide").hosts.len(), 1);
    write("wide".into(), format!("extends: [{}]\n", names[..31].join(", ")));
    assert!(open(Purpose::Change, &dir, "wide").err().unwrap().message.contains("of 32 files"));
}

#[test]
fn a_value_is_the_same_however_its_file_was_saved() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let value = "r1 $é ${X} #: 'q'";
    let dir = repository(&[(
        "cluster.yaml",
        "STARTservers: {hosts: [s1], config: {etcd-s3-secret-key: {file: value}}}\n",
    )]);
    for bytes in [
        value.into(),
        format!("{value}\n").into(),
        format!("\u{FEFF}{value}\r\n\r\n").into(),
        utf16(&format!("\u{FEFF}{value}\r\n")),
    ] {
        fs::write(dir.path().join("value"), bytes).unwrap();
        let file = opened(&dir, "cluster.yaml");
        let read = file.hosts[0].settings.get("etcd-s3-secret-key").unwrap();
        assert_eq!(read.as_written(), Some(value));
    }
}

const WITH_REFERENCES: &str = "STARTtoken: {file: token}
address: {file: address}
source: {url: {file: url}}
registries:
  mirrors:
    '*':
    docker.io: {endpoint: [{file: url}], rewrite: {'^a/(.*)': 'b/$1'}}
  configs: {'r.invalid:5000': {auth: {username: ci, password: {file: password}}, tls: {insecure_skip_verify: yes}}}
labels: {team: {file: label}}
taints: [{file: taint}]
rollout: {pause: {file: number}}
files: {/etc/cloud.conf: {file: whole}}
servers:
  hosts: [s1]
  manifests: [{file: login.yaml}]
  config:
    agent-token: {file: password}
    datastore-endpoint: {file: url}
    etcd-snapshot-retention: {file: number}
    kube-apiserver-arg: [a=1, {file: argument}]
    later: {file: label}
name: {file: name}
";

#[test]
fn any_value_may_be_a_reference() {
    let dir = repository(&[
        ("cluster.yaml", WITH_REFERENCES),
        ("token", "'r2-token'\n"),
        ("address", "r2.invalid\n"),
        ("url", "https://me:r2-login@r2-mirror.invalid\n"),
        ("password", "r2: \"#password\n"),
        ("label", "r2-label"),
        ("name", "r2-name\n"),
        ("taint", "r2-taint:NoSchedule"),
        ("number", "90817\n"),
        ("argument", "b=r2-argument"),
        ("whole", "r2-first-line\nr2-second-line\n"),
        ("login.yaml", "kind: R2Manifest\n"),
    ]);
    let file = opened(&dir, "cluster.yaml");
    let s1 = &file.hosts[0];
    assert_eq!(file.token.as_ref().unwrap().expose(), "r2-token");
    assert!(matches!(&file.source, Source::Mirror(url) if url.ends_with("r2-mirror.invalid")));
    assert_eq!(
        text_of(file.registries.as_ref().unwrap()),
        r##"mirrors:
  "*": {}
  docker.io:
    endpoint: ["https://me:r2-login@r2-mirror.invalid"]
    rewrite:
      "^a/(.*)": "b/$1"
configs:
  "r.invalid:5000":
    auth:
      username: "ci"
      password: "r2: \"#password"
    tls:
      insecure_skip_verify: true
"##
    );
    let lists =
        ["tls-san", "agent-token", "etcd-snapshot-retention", "kube-apiserver-arg", "later"];
    let lists = lists.map(|key| s1.settings.list(key).join(" "));
    assert_eq!(lists, ["r2.invalid", "r2: \"#password", "90817", "a=1 b=r2-argument", "r2-label"]);
    assert_eq!([&s1.labels["team"], &s1.taints[0].key], ["r2-label", "r2-taint"]);
    assert_eq!(s1.rollout.pause.as_secs(), 90817);
    assert_eq!(text_of(&s1.files[0].1), "r2-first-line\nr2-second-line\n");
    assert_eq!(file.manifests[0].own_name(), "login.yaml");
    assert!(file.gap.is_none() && file.name.as_deref() == Some("r2-name"));
    let all = "r2-token r2.invalid r2-login r2-label r2-argument r2-second-line 90817";
    assert_eq!(crate::secrets::masked(all), ["********"; 7].join(" "));
}

#[test]
fn a_command_does_without_the_references_that_it_does_not_need() {
    let dir = repository(&[("cluster.yaml", WITH_REFERENCES)]);
    let error_of = |purpose| open(purpose, &dir, "cluster.yaml").err().map(|error| error.message);
    let lacks = |purpose, line: &str| error_of(purpose).is_some_and(|said| said.contains(line));
    assert_eq!(error_of(Purpose::Validation), None);
    assert!(lacks(Purpose::Access, "which name refers to"));
    fs::write(dir.path().join("name"), "r3-name").unwrap();
    assert!(lacks(Purpose::Access, "line 4: "));
    fs::write(dir.path().join("address"), "r3.invalid").unwrap();
    assert!(lacks(Purpose::Restart, "line 13: ") && lacks(Purpose::Change, "line 3: "));

    let file = open(Purpose::Access, &dir, "cluster.yaml").ok().unwrap();
    assert!(file.gap.is_some() && file.hosts[0].settings.get("datastore-endpoint").is_some());
    let file = open(Purpose::Status, &dir, "cluster.yaml").ok().unwrap();
    assert!(file.gap.unwrap().message.contains("url, which endpoint refers to, cannot be read"));
}

#[test]
fn the_schema_has_the_keys_of_the_registries_and_every_definition_that_it_names() {
    let schema = schema::schema();
    let registries = "/definitions/registries/properties";
    let config = format!("{registries}/configs/additionalProperties/properties");
    for (pointer, path) in [
        (registries, &[][..]),
        (&format!("{registries}/mirrors/additionalProperties/properties"), &["mirrors", "a"]),
        (&config, &["configs", "a"]),
        (&format!("{config}/tls/properties"), &["configs", "a", "tls"]),
        ("/definitions/auth/properties", &["configs", "a", "auth"]),
    ] {
        let mut keys = crate::config::registries::fields_at(path).unwrap().to_vec();
        keys.sort_unstable();
        let listed = schema.pointer(pointer).unwrap().as_object().unwrap();
        assert_eq!(listed.keys().collect::<Vec<_>>(), keys, "{pointer}");
    }
    for after in schema.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = after.split('"').next().unwrap();
        assert!(schema.pointer(pointer).is_some(), "{pointer}");
    }
}
