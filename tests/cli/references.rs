//! References and `cluster validate`. There is no ssh here, so no host can be contacted.

use crate::node::program;
use crate::support::run::{Finish, Run};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

const START: &str = "format: 1\nversion: v1.33.1+rke2r1\n";
const SERVERS: &str = "servers: {hosts: [s1]}\n";
/// The run has read the file, and has come as far as the first login.
#[cfg(unix)]
const AT_THE_LOGIN: &str = "Install OpenSSH's client";

struct Repository(TempDir);

impl Repository {
    fn with(rest: &str) -> Self {
        let repository = Self(tempfile::tempdir().unwrap());
        repository.write("cluster.yaml", &format!("{START}{}\n", rest.replace("SERVERS", SERVERS)));
        repository
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = program();
        command.args(["cluster", "--json"]).args(arguments.split(' '));
        command.current_dir(self.0.path()).env("PATH", self.0.path());
        command.env("SET", "hunter2").env("EMPTY", " ").env("LINES", "hunter2\nmore");
        command
    }

    fn run(&self, arguments: &str) -> Run {
        self.command(arguments).finish()
    }
}

#[test]
fn a_reference_that_cannot_work_is_named_before_any_login() {
    for (rest, said) in [
        (
            "config: {snapshotter: {env: UNSET}}",
            "the variable UNSET, which snapshotter refers to, is not set",
        ),
        (
            "config: {snapshotter: {env: EMPTY}}",
            "the variable EMPTY, which snapshotter refers to, is empty",
        ),
        ("config: {snapshotter: {env: $SET}}", "env has $NAME"),
        ("config: {snapshotter: {env: }}", "snapshotter is not usable: its reference is empty"),
        ("config: {snapshotter: {command: [no-such-program]}}", "the output of no-such-program"),
        ("config: {snapshotter: {command: sops -d a}}", "the command is not a list of words"),
        ("config: {v: {env: SET}}", "v is not usable: it must be a whole number"),
        ("token: {env: UNSET}", "the variable UNSET"),
        ("token: {env: SET, file: a}", "the token needs one file, variable or command"),
        ("ssh: {sudo-password: hunter2}", "the password itself does not belong"),
        ("ssh: {sudo-password: {env: UNSET}}", "the variable UNSET"),
        ("ssh: {sudo-password: {env: hunter2}}", "the sudo-password's variable is not set"),
        ("ssh: {sudo-password: {env: LINES}}", "sudo-password has more than one line"),
        ("ssh: {user: {env: SET}}", "user cannot be a reference, since ssh gets it"),
        ("agents: {a: {hosts: [{env: SET}]}}", "hosts cannot be a reference"),
        ("name: {env: UNSET}", "the variable UNSET, which name refers to"),
        ("registries: {configs: {r: {auth: {pasword: {env: SET}}}}}", "pasword is not a key"),
        ("registries: {configs: {r: {auth: {password: {env: UNSET}}}}}", "the variable UNSET"),
    ] {
        let run = Repository::with(&format!("SERVERS{rest}")).run("apply --new").fails(2, "usage");
        run.says(&format!("cluster.yaml, line 4: {said}")).never_says("hunter2");
    }
    let unreadable = Repository::with("SERVERS");
    unreadable.write("cluster.yaml", &format!("format: 1\nversion: {{env: SET}}\n{SERVERS}"));
    unreadable.run("apply").fails(2, "usage").says("line 2: version cannot be a reference, since");
    let sound = Repository::with("SERVERS");
    sound.run("status --ask-sudo-password").fails(2, "usage").says("no terminal");
}

#[cfg(unix)]
#[test]
fn a_command_runs_once_in_the_folder_of_its_file_and_only_where_it_is_needed() {
    let repository = Repository::with("extends: base/base.yaml\nservers: {hosts: [s1, s2]}");
    let command = "{command: [/bin/sh, -c, 'echo >>runs; echo hunter2']}";
    let base = format!("config: {{etcd-s3-bucket: {command}, etcd-s3-folder: {command}}}\n");
    repository.write("base/base.yaml", &base);
    let runs = || fs::read(repository.0.path().join("base/runs")).unwrap_or_default().len();
    repository.run("validate").ok();
    for verb in
        ["logs s1", "kubeconfig", "doctor", "restart", "reboot", "uninstall", "backup --output b"]
    {
        repository.run(verb).says(AT_THE_LOGIN);
    }
    assert_eq!(runs(), 0);
    repository.run("apply").says(AT_THE_LOGIN);
    assert_eq!(runs(), 1);

    let fails = "{command: [/bin/sh, -c, 'echo hunter2; echo no key for hunter2 >&2; exit 3']}";
    repository.write("base/base.yaml", &format!("\nconfig: {{etcd-s3-bucket: {fails}}}\n"));
    let run = repository.run("apply").fails(2, "usage").says("base/base.yaml, line 2: ");
    run.says("exit status: 3").says("no key for ********").never_says("hunter2");
    repository.run("status").says(AT_THE_LOGIN);

    repository.write("base/base.yaml", "token: {command: [/usr/bin/yes]}\n");
    repository.run("apply").fails(2, "usage").says("limit of 1 MiB");
}

#[test]
fn a_validation_needs_only_the_repository() {
    let repository = Repository::with(
        "token: {env: UNSET}
name: {env: UNSET}
address: {env: UNSET}
source: {bundle: no-bundle}
ssh: {identity: no-key, sudo-password: {command: [no-program]}}
registries: {configs: {r.invalid: {auth: {username: ci, password: {file: no-file}}}}}
files: {/etc/cloud.conf: {env: UNSET}}
config: {node-ip: auto, profile: cis, kubelet-arg: [{env: UNSET}]}
servers:
  config: {etcd-s3: true, etcd-s3-secret-key: {env: UNSET}, audit-policy-file: /etc/own.yaml,
    service-cidr: {env: UNSET}, cluster-dns: 10.99.0.10, cni: calico}
  hosts: [s1, {host: s2, config: {disable-etcd: true}}]
  manifests: [{file: no-manifest.yaml}]
agents: {a: {hosts: [w1]}, b: {os: windows, hosts: [w2]}}",
    );
    assert_eq!(repository.run("validate").ok().faults(), [""; 0]);
}

#[test]
fn a_validation_names_each_fault_at_its_place_in_the_repository() {
    let chart = "apiVersion: helm.cattle.io/v1\nkind: HelmChartConfig\nmetadata: {name: rke2-canal, \
                 namespace: kube-system}\nspec:\n  valuesContent: |\n    a: [\n";
    for (base, said) in [
        ("config:\n  v: 1\n  cluster-cidr: 10.42.0.0", "base.yaml, line 3: RKE2 cannot use"),
        (
            "config:\n  kubelet-arg: [container-runtime=remote]",
            "base.yaml, line 2: kubelet-arg has the flag",
        ),
        ("servers: {manifests: chart.yaml}", "chart.yaml, line "),
        ("servers: {manifests: notes.yaml}", "notes.yaml: object 1 has no apiVersion"),
        ("files: {/etc/rancher/rke2/config.yaml.d/a.yaml: drop-in}", "drop-in, line 1"),
        ("registries: registries", "registries, under mirrors"),
        (
            "servers: {config: {cluster-domain: one}}",
            "cluster.yaml, line 5: s1 and s2 would differ",
        ),
    ] {
        let repository = Repository::with(
            "extends: base.yaml\nservers:\n  hosts: [s1, {host: s2, config: {cluster-domain: two}}]",
        );
        repository.write("base.yaml", &format!("{base}\n"));
        repository.write("chart.yaml", chart);
        repository.write("notes.yaml", "a: b\n");
        repository.write("drop-in", "node-external-ip: nowhere\n");
        repository.write("registries", "mirrors: [a]\n");
        // The checks of charts' values are built only for Linux, where the servers are.
        if cfg!(unix) || !base.contains("chart") {
            let run = repository.run("validate").says(said).never_says("/config.yaml,");
            assert_eq!(run.code, Some(3), "{base}");
        }
    }
}
