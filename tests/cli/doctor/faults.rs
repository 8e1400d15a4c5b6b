use super::*;
use crate::support::http::{Response, closed_port};
use crate::support::pki::sha256;
use crate::support::run::Finish;
use std::time::Duration;

/// The check that must come first, part of its text, whether it fails, and how the fault is planted.
type Fault = (&'static str, &'static str, bool, fn(&mut Patient));

const FAILS: bool = true;
const WARNS: bool = false;

fn assert_each_is_named_first(faults: &[Fault]) {
    let mut patient = Patient::new();
    for (id, text, fails, plant) in faults {
        for dir in ["etc/rancher", "etc/default", &format!("{DATA}/agent")] {
            let _ = std::fs::remove_dir_all(patient.node.path(dir));
        }
        patient.join(|_| {});
        plant(&mut patient);
        let before = patient.node.tree();
        let run =
            patient.doctor(&[]).names_first(id, text).never_says("hunter2").never_says(PASSWORD);
        assert_eq!(
            (run.code, patient.node.tree() == before),
            (Some(if *fails { 3 } else { 0 }), true),
            "{id}: {text}"
        );
    }
    println!("{} faults named first", faults.len());
}

#[test]
#[rustfmt::skip]
fn faults_of_the_config() {
    assert_each_is_named_first(&[
        ("config.readable", "line 2, column 8", FAILS, |p| p.replace("token", "]hunter2")),
        ("config.readable", "line 4", FAILS, |p| p.add("node-label:\n\t- a=b")),
        ("config.readable", "neither UTF-8 nor UTF-16", FAILS, |p| p.node.write(CONFIG, b"node-name: caf\xE9")),
        ("config.file-name", "config.yml;", FAILS, |p| std::fs::rename(p.node.path(CONFIG), p.node.path("etc/rancher/rke2/config.yml")).unwrap()),
        ("config.file-name", "config.yaml.txt;", FAILS, |p| std::fs::rename(p.node.path(CONFIG), p.node.path(&format!("{CONFIG}.txt"))).unwrap()),
        ("config.file-name", "registries.yml;", FAILS, |p| p.node.write("etc/rancher/rke2/registries.yml", "")),
        ("config.file-name", "rke2/config.d;", FAILS, |p| p.node.write("etc/rancher/rke2/config.d/a.yaml", "")),
        ("config.file-name", "end in .yaml", WARNS, |p| p.node.write(&format!("{CONFIG}.d/a.conf"), "")),
        ("config.documents", "line 5, column 1", FAILS, |p| p.add("---\n# more\ndebug: true")),
        ("config.unknown-key", "line 3, column 1: RKE2 ignores node-lable\" \"Did you mean node-label?", FAILS, |p| p.add("node-lable: a=b")),
        ("config.unknown-key", "Did you mean node-ip?", FAILS, |p| p.add("nodeIP: 192.0.2.1")),
        ("config.unknown-key", "Did you mean token?", FAILS, |p| p.node.write(CONFIG, p.node.read(CONFIG).replace("token", "RKE2_TOKEN"))),
        ("config.unknown-key", "belongs in registries.yaml", FAILS, |p| p.add("mirrors: {}")),
        ("config.unknown-key", "this key is not a known key", WARNS, |p| p.add("K10abc::server:hunter2: x")),
        ("config.server-key", "an agent ignores tls-san", WARNS, |p| p.add("tls-san: a")),
        ("config.type", "line 3, column 8: debug must be true or false", FAILS, |p| p.add("debug: hunter2")),
        ("config.type", "whole number", FAILS, |p| p.add("lb-server-port: high")),
        ("config.type", "garbage", FAILS, |p| p.add("node-label:\n- zone: a")),
        ("config.list", "only the last", WARNS, |p| p.add("node-name: [a, b]")),
        ("config.bare-token", "line 2, column 8", FAILS, |p| { p.join(|s| s.agent_password = "1.2345e+07".into()); p.replace("token", "12345e3") }),
        ("config.bare-token", "quotes", FAILS, |p| p.replace("token", &format!("{PASSWORD} #hunter2"))),
        ("config.bare-value", "bare node-name", WARNS, |p| p.add("node-name: 1.30")),
        ("config.replaced", "line 4, column 1", WARNS, |p| p.add("node-name: a\nnode-name: b")),
        ("config.replaced", "node-label+", WARNS, |p| { p.add("node-label: [a=1]"); p.node.write(&format!("{CONFIG}.d/b.yaml"), "node-label: [b=2]") }),
        ("config.value", "this node-ip", FAILS, |p| p.add("node-ip: 192.0.2.1/24")),
        ("config.value", "this node-taint", FAILS, |p| p.add("node-taint: a=b")),
        ("config.value", "kubectl label", FAILS, |p| p.add("node-label: node-role.kubernetes.io/worker=true")),
        ("config.value", "under kubernetes.io", FAILS, |p| p.add("node-label: [test.kubernetes.io/test=true]")),
        ("config.value", "under kubernetes.io", FAILS, |p| p.add("node-label: [a.node.kubernetes.io/b=c, k8s.io/d]")),
        ("config.value", "this node-label", FAILS, |p| p.add("node-label: [Example.com/a=b]")),
        ("config.value", "this node-name", FAILS, |p| p.add("node-name: a.-b")),
        ("config.release", "the label kubernetes.io/role", FAILS, |p| p.add("kubelet-arg: [node-labels=kubernetes.io/role=a]")),
        ("config.missing-file", "kubelet-arg names as config", FAILS, |p| p.add("kubelet-arg: [config=/gone.yaml]")),
        ("config.named-file", "does not parse at line 2", FAILS, |p| { p.add("kubelet-arg: [config=/k]"); p.node.write("k", "a: 1\n b: 2") }),
        ("node.certificate", "client-kubelet.crt expired 2 days ago", FAILS, |p| p.node.write(&format!("{DATA}/agent/client-kubelet.crt"), p.ca.issue_ending_in(-2).pem)),
        ("config.value", "this profile", FAILS, |p| p.add("profile: hardened")),
        ("config.conflict", "cloud provider", FAILS, |p| p.add("node-external-ip: 192.0.2.1\ncloud-provider-name: aws")),
        ("config.conflict", "protect-kernel-defaults", FAILS, |p| p.add("profile: cis\nprotect-kernel-defaults: false")),
        ("config.missing-file", "token-file names", FAILS, |p| p.add("token-file: /gone")),
        ("config.token-file", "byte order mark", FAILS, |p| { p.add("token-file: /token"); p.node.write("token", utf16(PASSWORD)) }),
        ("config.server", "line 1, column 9) is not an https:// URL", FAILS, |p| p.replace("server", "http://127.0.0.1:9345")),
        ("config.server", "is not an https:// URL", FAILS, |p| p.replace("server", "127.0.0.1:9345")),
        ("config.token", "there is none", FAILS, |p| p.replace("token", "")),
        ("config.token", "cut short", FAILS, |p| p.replace("token", "K10hunter2")),
    ]);
}

#[cfg(unix)]
#[test]
#[rustfmt::skip]
fn faults_of_a_servers_config() {
    fn server(patient: &mut Patient, lines: &str) {
        patient.join(|supervisor| {
            supervisor.server_password = PASSWORD.into();
            supervisor.settings = Some(cluster_settings("canal", ""));
        });
        patient.node.write(&format!("{STATE}/receipt.json"), patient.node.read(&format!("{STATE}/receipt.json")).replace("\"agent\"", "\"server\""));
        patient.add(lines);
    }
    assert_each_is_named_first(&[
        ("config.mode", "write-kubeconfig-mode 0640 as 0416", WARNS, |p| server(p, "write-kubeconfig-mode: 0640")),
        ("config.value", "after multus", FAILS, |p| server(p, "cni: [canal, multus]")),
        ("config.value", "this cni", FAILS, |p| server(p, "cni: weave")),
        ("config.value", "this cluster-cidr", FAILS, |p| server(p, "cluster-cidr: 10.42.0.0")),
        ("config.conflict", "resets", FAILS, |p| server(p, "cluster-reset: true")),
        ("server.settings", "cluster-cidr is 10.42.0.0/16", FAILS, |p| server(p, "cluster-cidr: 10.50.0.0/16")),
        ("registry.default", "scheme", FAILS, |p| server(p, "system-default-registry: http://127.0.0.1")),
    ]);
}

#[test]
#[rustfmt::skip]
fn faults_at_the_server() {
    fn tls(patient: &mut Patient, answer: fn() -> Response) {
        patient.use_server(Server::start(0, patient.ca.issue("a", &["127.0.0.1"]).tls(None), move |_| answer()));
    }
    assert_each_is_named_first(&[
        ("server.reachable", "does not answer", FAILS, |p| p.replace("server", &format!("https://127.0.0.1:{}", closed_port()))),
        ("server.reachable", "503", FAILS, |p| tls(p, || Response::new(503, ""))),
        ("server.tls", "does not speak TLS", FAILS, |p| p.use_server(Server::plain(|_| Response::new(200, "")))),
        ("server.port", ":9345", FAILS, |p| tls(p, || Response::new(401, ""))),
        ("server.balancer", "pass TCP through", FAILS, |p| p.join(|s| s.certificate = Identity::ca("balancer", &["127.0.0.1"]))),
        ("server.ca", "expected 000", FAILS, |p| p.replace("token", &format!("K10{}::server:hunter2", "0".repeat(64)))),
        ("server.token", "rejects the token", FAILS, |p| p.replace("token", &format!("K10{}::server:hunter2", sha256(&p.ca.pem)))),
        ("server.token", "expire", FAILS, |p| p.replace("token", "abcdef.0123456789abcdef")),
        ("server.clock", "before the certificate's start", FAILS, |p| { let early = p.ca.issue_for_later(Duration::from_secs(17 * 60)); p.join(|s| s.certificate = early) }),
        ("server.clock", "ahead of", FAILS, |p| {
            let pem = p.ca.pem.clone();
            p.use_server(Server::start(0, p.ca.issue("a", &["127.0.0.1"]).tls(None), move |_| Response::new(200, pem.as_str()).with("Date", "Sun, 06 Nov 1994 08:49:37 GMT")))
        }),
    ]);
    let mut patient = Patient::new();
    patient.join(|supervisor| supervisor.settings = Some(cluster_settings("canal", "")));
    if cfg!(windows) {
        patient.doctor(&[]).names_first("server.cni", "canal");
        patient.node.refuses(&["--start"], 3, "check-failed").check("server.cni", "fail");
    } else {
        patient.doctor(&[]).ok();
    }
}

#[test]
#[rustfmt::skip]
fn faults_of_registries() {
    assert_each_is_named_first(&[
        ("registry.scheme", "speaks plain HTTP", FAILS, |p| _ = p.mirror(false, Login::None, "https", "tls: {insecure_skip_verify: true}")),
        ("registry.scheme", "speaks HTTPS", FAILS, |p| _ = p.mirror(true, Login::None, "http", "")),
        ("registry.scheme", "add: mirrors:", FAILS, |p| { let host = p.mirror_with(true, Login::None, "", ""); p.join(|s| s.settings = Some(cluster_settings("calico", &host))) }),
        ("registry.ca", "tls.ca_file", FAILS, |p| _ = p.mirror(true, Login::None, "https", "")),
        ("registry.ca", "127.0.0.1 does not match", FAILS, |p| _ = p.mirror_with(true, Login::None, "", "mirrors: {docker.io: {endpoint: ['https://HOST']}}\nconfigs: {127.0.0.1: {tls: {ca_file: /ca.pem}}}")),
        ("registry.tls-file", "/gone.pem, is missing", FAILS, |p| _ = p.mirror(true, Login::None, "https", "tls: {ca_file: /gone.pem}")),
        ("registry.tls-file", "not PEM", FAILS, |p| { p.mirror(true, Login::None, "https", "tls: {ca_file: /ca.pem}"); p.node.write("ca.pem", p.ca.der()) }),
        ("registry.tls-file", "only one of", FAILS, |p| _ = p.mirror(true, Login::None, "https", "tls: {cert_file: /ca.pem}")),
        ("registry.login", "rejects", FAILS, |p| _ = p.mirror(false, Login::Basic, "http", "auth: {username: me, password: hunter2}")),
        ("registry.login", "rejects", FAILS, |p| _ = p.mirror(false, Login::Token, "http", "auth: {username: me, password: hunter2}")),
        ("registry.login", "gets none", FAILS, |p| _ = p.mirror(false, Login::Basic, "http", "")),
        ("registry.image", "does not let this node pull", FAILS, |p| _ = p.mirror(false, Login::Token, "http", "")),
        ("registry.image", "has no rancher/rke2-runtime:v1.33.1-rke2r1", FAILS, |p| _ = p.mirror_with(false, Login::None, "other", "mirrors: {'*': {endpoint: ['HOST']}}")),
        ("registry.reachable", "127.0.0.1", FAILS, |p| p.node.write(REGISTRIES, format!("mirrors: {{quay.io: {{endpoint: ['https://127.0.0.1:{}']}}}}", closed_port()))),
        ("registry.reachable", "404", FAILS, |p| p.node.write(REGISTRIES, format!("mirrors: {{quay.io: {{endpoint: ['{}']}}}}", p.node.mirror.server.url))),
        ("registry.file", "line 1", FAILS, |p| p.node.write(REGISTRIES, "mirrors: ]hunter2")),
        ("registry.file", "line 3, column 5: RKE2 ignores endpoints\" \"Did you mean endpoint?", FAILS, |p| p.node.write(REGISTRIES, "mirrors:\n  docker.io:\n    endpoints: [a]")),
        ("registry.file", "must be a list", FAILS, |p| _ = p.mirror_with(false, Login::None, "rancher/rke2-runtime", "mirrors: {docker.io: {endpoint: 'http://HOST'}}")),
        ("registry.file", "identity_token", FAILS, |p| p.node.write(REGISTRIES, "configs: {a: {auth: {token: hunter2}}}")),
        ("registry.file", "has a scheme", FAILS, |p| p.node.write(REGISTRIES, "configs: {'https://a': {auth: {password: hunter2}}}")),
        ("registry.default", "an agent ignores", WARNS, |p| p.add("system-default-registry: elsewhere")),
    ]);
}

#[test]
fn each_known_line_of_a_log() {
    let mut patient = Patient::new();
    let waiting = "Waiting to retrieve agent configuration; server is not ready:";
    let lines = [
        ("registry-scheme", r#"level=fatal msg="failed to get runtime image r/rke2-runtime: Get \"https://r/v2/\": http: server gave HTTP response to HTTPS client""#.into()),
        ("registry-ca", "PullImage failed: x509: certificate signed by unknown authority".into()),
        ("registry-login", "failed to pull and unpack image: 401 Unauthorized".into()),
        ("runtime-image", "level=fatal msg=\"failed to get runtime image index.docker.io/rancher/rke2-runtime: i/o timeout\"".into()),
        ("token-hash", format!("{waiting} token CA hash does not match the Cluster CA certificate hash")),
        ("token-format", "invalid token CA hash length".into()),
        ("token-format", "invalid token format".into()),
        ("server-scheme", "only https:// URLs are supported, invalid scheme: http".into()),
        ("config-missing", "level=fatal msg=\"--token is required\"".into()),
        ("config-missing", "--server is required".into()),
        ("node-password", format!("{waiting} Node password rejected, duplicate hostname")),
        ("token-changed", "bootstrap data already found and encrypted with different token".into()),
        ("settings-mismatch", "critical configuration value mismatch between servers".into()),
        ("cis-sysctl", "invalid kernel parameter value vm.overcommit_memory=0 - expected 1".into()),
        ("etcd-account", "missing required: user: unknown user etcd".into()),
        ("profile", "invalid value provided for --profile flag".into()),
        ("default-route", "no default routes found in \"/proc/net/route\"".into()),
        ("other-role", "Error: rke2-server is running!".into()),
        ("cni", "unsupported CNI canal".into()),
        ("path", "exec: \"containerd\": executable file not found in %PATH%".into()),
        ("agent-no-ca", "CA Data in provided kubeconfig was empty while strict verify was enabled".into()),
        ("agent-ca", "error while connecting to Kubernetes cluster: x509: certificate signed by unknown authority".into()),
        ("agent-ca", "error while connecting to Kubernetes cluster with nullified CA data".into()),
        ("agent-file-mode", "file had permission 0644 which was not expected 0600".into()),
        ("agent-file-mode", "file was not owned by uid=0 gid=0".into()),
        ("agent-connection-file", "unable to parse connection info file".into()),
        ("agent-interlock", "restart is pending for system-agent, waiting 5m0s".into()),
        ("agent-unreachable", "error while connecting to Kubernetes cluster: connection refused".into()),
        ("token-rejected", format!("{waiting} https://127.0.0.1:6444/v1-rke2/config: 401 Unauthorized")),
        ("token-rejected", format!("{waiting} not authorized")),
        ("unknown-key", "Unknown flag --nod-name found in config.yaml, skipping".into()),
        ("waiting", format!("{waiting} 503")),
        ("argument", "\"command failed\" err=\"unknown flag: --max-pod\"".into()),
        ("fatal", "\"command failed\" err=\"something new\"".to_owned()),
    ];
    for (id, line) in &lines {
        patient.log(&format!("an ordinary line\n{line}\nanother"));
        patient.doctor(&[]).names_first(&format!("log.{id}"), "kubelet.log");
    }
    println!("{} faults named first", lines.len());

    // The server has just answered, with a sound certificate.
    for contradicted in ["CA cert validation failed", "failed to get CA certs"] {
        patient.log(&format!("{waiting} {contradicted}"));
        assert_eq!(patient.doctor(&[]).ok().faults(), [""; 0]);
    }

    for later in
        ["I1225 \"Kubelet version\" kubeletVersion=\"v1.33.1\"", "rke2 agent is up and running"]
    {
        patient.log(&format!("unsupported CNI canal\n{later}"));
        assert_eq!(patient.doctor(&[]).ok().faults(), [""; 0]);
    }
    patient.node.write(
        &format!("{DATA}/agent/containerd/containerd.log"),
        format!("{}\nmsg=\"starting containerd\"\n{}\n", lines[1].1, lines[2].1),
    );
    assert_eq!(
        patient.doctor(&[]).names_first("log.registry-login", "containerd.log").faults().len(),
        1
    );
}

#[test]
fn a_start_is_refused_only_for_what_is_certain() {
    let mut patient = Patient::new();
    patient.mirror(false, Login::None, "https", "");
    patient
        .node
        .refuses(&["--start"], 3, "check-failed")
        .says("error: the registry 127.0.0.1")
        .says("speaks plain HTTP");
    patient.node.run(&["--no-start"]).ok().never_says("registry");
    patient.node.run(&["--start", "--skip-check", "registry"]).ok();
    patient.node.write(&format!("{DATA}/agent/images/mine.tar.zst"), "");
    patient.node.run(&["--start"]).ok().check("registry.scheme", "warn");
    std::fs::remove_dir_all(patient.node.path(DATA).join("agent")).unwrap();
    patient.node.write(
        REGISTRIES,
        format!("mirrors: {{docker.io: {{endpoint: ['https://127.0.0.1:{}']}}}}", closed_port()),
    );
    patient.node.run(&["--start"]).ok().check("registry.image", "warn");

    patient.add("node-taint: wrong");
    patient.node.run(&["configure", "--node-name", "a"]).ok().check("config.value", "warn");
    patient.node.refuses(&["--start"], 3, "config-invalid");
    patient.node.refuses(&["configure", "--set", "node-ip=wrong"], 3, "config-invalid");
}

#[test]
fn a_finding_that_only_a_diagnosis_fails_on_can_be_skipped() {
    let mut patient = Patient::new();
    patient.add("node-lable: a=b");
    patient.doctor(&["--skip-check", "config"]).ok().check("config.unknown-key", "skip");
}

#[test]
fn damaged_logs_neither_stall_it_nor_reach_the_terminal() {
    let patient = Patient::new();
    let noise: Vec<u8> =
        (0..600_000_u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    let line = b"\nError: \x1b]0;title\x07 \xc2\x9b2J \xff is wrong\n";
    patient.node.write(&format!("{DATA}/agent/logs/kubelet.log"), [&noise[..], line].concat());
    #[cfg(unix)]
    {
        let pipe = patient.node.path(&format!("{DATA}/agent/containerd/containerd.log"));
        std::fs::create_dir_all(pipe.parent().unwrap()).unwrap();
        std::process::Command::new("mkfifo").arg(pipe).finish().ok();
    }
    let run = patient.doctor(&[]).names_first("log.fatal", "is wrong");
    let message = run.json()["checks"][0]["message"].as_str().unwrap().replace('\n', "");
    assert!(!message.contains(char::is_control), "{message:?}");
}

#[test]
fn an_upgrade_is_refused_for_an_argument_that_its_release_has_dropped() {
    let node = Node::new(&["v1.33.1+rke2r1", "v1.34.1+rke2r1"]);
    node.write(CONFIG, "kubelet-arg:\n- v=2\n- --register-schedulable=true\n");
    node.run(&["agent", "--version", "v1.33.1+rke2r1"]).ok();
    node.refuses(&["upgrade", "--version", "v1.34.1+rke2r1"], 3, "config-invalid")
        .says("line 3: kubelet-arg has the flag register-schedulable");
}

#[test]
fn an_archive_in_place_of_the_program_is_named() {
    let patient = Patient::new();
    let program = format!("usr/local/bin/rke2{}", std::env::consts::EXE_SUFFIX);
    patient.node.write(&program, b"\x1f\x8b\x08 and so on");
    patient.doctor(&[]).fails(3, "check-failed").names_first("node.binary", "gzipped archive");
}

#[test]
fn people_get_the_likeliest_cause_on_the_first_line() {
    let mut patient = Patient::new();
    patient.add("node-name: 1.30");
    patient.replace("token", "hunter2");
    let run = patient.node.for_people(&["doctor", "--skip-check", "host"]).finish();
    let starts: Vec<&str> =
        run.stdout.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(
        (run.code, starts),
        (
            Some(3),
            vec!["FAIL server.token", "  fix", "WARN config.bare-value", "  fix", "Checks passed"]
        )
    );
    patient.doctor(&["--token", PASSWORD]).ok().check("server.token", "pass");
}
