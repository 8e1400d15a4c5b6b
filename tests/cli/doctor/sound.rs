//! No false alarm, however the files were saved.

use super::*;
use crate::support::rancher::{A1, Rancher};
use crate::support::registry::REGISTRY_PASSWORD;
use crate::support::release::{example, labelled};
use base64::prelude::{BASE64_STANDARD, Engine};

#[track_caller]
fn assert_sound(run: Run) -> Run {
    assert_eq!(run.faults(), [""; 0]);
    run.ok()
}

#[test]
fn an_empty_machine_a_new_install_and_a_node_of_ranchers() {
    let node = Node::new(&[V1]);
    let doctor = ["doctor", "--skip-check", "host.space"];
    assert_sound(node.run(&doctor));
    assert!(node.tree().is_empty());

    let rancher = Rancher::start(labelled(&example("stand-in-agent"), A1, "sound"));
    node.run(&rancher.arguments(cfg!(windows)).iter().map(String::as_str).collect::<Vec<_>>()).ok();
    assert_sound(node.run(&doctor)).check("rancher.connection", "pass");
    rancher.rotate();
    node.run(&doctor).names_first("rancher.connection", "new CA");

    let mut patient = Patient::new();
    let of_rancher = r#"{"node-label": ["cattle.io/os=linux"], "protect-kernel-defaults": false, "cni": "calico", "a-later-key": 1}"#;
    patient.node.write(&format!("{CONFIG}.d/50-rancher.yaml"), of_rancher);
    patient.add("kubelet-arg: [max-pods=250, 'eviction-hard=memory.available<1Gi,nodefs.available<5%']\nnode-ip: 192.0.2.1,2001:db8::1\nselinux: yes\nv: 2");
    assert_sound(patient.doctor(&[])).check("server.token", "pass");
}

#[cfg(unix)]
#[test]
fn a_first_server_and_one_that_joins() {
    let node = Node::installed();
    let doctor = ["doctor", "--skip-check", "host.space"];
    let config = "write-kubeconfig-mode: 644\ncni: multus,cilium\ntls-san: [a.example]\ncluster-cidr: 10.42.0.0/16,2001:db8::/56\netcd-snapshot-schedule-cron: '0 * * * *'\n";
    node.write(CONFIG, config);
    assert_sound(node.run(&doctor));
    let mut patient = Patient::new();
    patient.join(|supervisor| {
        supervisor.server_password = PASSWORD.into();
        supervisor.settings = Some(cluster_settings("cilium", ""));
    });
    node.write_secret(CONFIG, patient.node.read(CONFIG) + config);
    assert_sound(node.run(&doctor)).check("server.token", "pass");
}

#[test]
fn registries_of_each_kind() {
    let mut patient = Patient::new();
    let joined = BASE64_STANDARD.encode(format!("me:{REGISTRY_PASSWORD}"));
    for (tls, login, scheme, settings) in [
        (false, Login::None, "http", String::new()),
        (true, Login::None, "https", "tls: {insecure_skip_verify: true}".into()),
        (
            true,
            Login::Basic,
            "https",
            format!(
                "tls: {{ca_file: /ca.pem}}, auth: {{username: me, password: {REGISTRY_PASSWORD}}}"
            ),
        ),
        (
            true,
            Login::Token,
            "https",
            format!("tls: {{ca_file: /ca.pem}}, auth: {{auth: '{joined}'}}"),
        ),
    ] {
        patient.mirror(tls, login, scheme, &settings);
        assert_sound(patient.doctor(&[])).check("registry.image", "pass");
    }
    patient.mirror_with(
        false,
        Login::None,
        "hub/rke2-runtime",
        "mirrors: {docker.io: {endpoint: [HOST], rewrite: {'^rancher/(.*)': hub/$1}}, quay.io: }",
    );
    assert_sound(patient.doctor(&[])).check("registry.image", "pass");
    patient.doctor(&["--version", V2]).names_first("registry.image", "hub/rke2-runtime:v1.33.2");
    let host = patient.mirror_with(false, Login::None, "team/rancher/rke2-runtime", "");
    patient.join(|supervisor| {
        supervisor.settings = Some(cluster_settings("flannel", &format!("{host}/team")))
    });
    assert_sound(patient.doctor(&[])).check("registry.image", "pass");
}

#[test]
fn files_as_people_save_them_give_the_same_findings() {
    let mut patient = Patient::new();
    patient.mirror(
        false,
        Login::Basic,
        "http",
        &format!("auth: {{username: me, password: {REGISTRY_PASSWORD}}}"),
    );
    let drop_in = format!("{CONFIG}.d/a.YML");
    patient.node.write(&drop_in, "node-label+:\n  - a=b\n");
    let files = [CONFIG, REGISTRIES, &drop_in].map(|path| (path, patient.node.read(path)));
    // Free space changes from one run to the next.
    let findings = |run: crate::support::run::Run| {
        let mut checks = run.json()["checks"].as_array().unwrap().clone();
        checks.retain(|check| check["id"] != "host.space");
        checks
    };
    let clean = findings(assert_sound(patient.doctor(&[])));
    let savers: [fn(&str) -> Vec<u8>; 7] = [
        utf16,
        |text| format!("\u{FEFF}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.trim_end().into(),
        |text| format!("# mine\n---\n{text}...\n").into(),
        |text| text.replace('\n', "  \n\n").into(),
        |text| text.replace(":\n  - a=b", ": a=b").into(),
    ];
    for save in savers {
        files.iter().for_each(|(path, text)| patient.node.write(path, save(text)));
        assert_eq!(findings(patient.doctor(&[]).ok()), clean);
    }
    [REGISTRIES, &drop_in].iter().for_each(|path| patient.node.write(path, ""));
    assert_sound(patient.doctor(&[]));
}
