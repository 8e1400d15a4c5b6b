use super::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::io::Read;

#[test]
fn a_report_holds_what_helps_and_no_secret() {
    let mut patient = Patient::new();
    let basic = BASE64_STANDARD.encode("me:hunter2joined");
    patient.mirror(
        false,
        Login::Basic,
        "http",
        &format!(
            "auth: {{username: me, password: hunter2registry, auth: '{basic}', tokn: hunter2slip}}"
        ),
    );
    patient.add(
        "# the old token was hunter2comment\ntokn: hunter2typo\nnode-name: visible\nagent-token: >\n  hunter2agent\ntoken-file: /token\n\
         datastore-endpoint: postgres://me:hunter2store@db\netcd-s3-secret-key: hunter2s3\netcd-s3-proxy: http://me:hunter2s3proxy@p\n\
         kube-apiserver-arg: [oidc-client-secret=hunter2oidc]\nkube-proxy-extra-env: [A=hunter2env]",
    );
    let node = &patient.node;
    node.write(&format!("{CONFIG}.d/a.yaml"), r#"{"etcd-s3-access-key": "hunter2access"}"#);
    node.write("token", format!("K10{}::server:hunter2file\n", "0".repeat(64)));
    node.write(&format!("{DATA}/server/token"), "K10::server:hunter2server\n");
    node.write("etc/rancher/node/password", "hunter2node\n");
    node.write(
        "etc/default/rke2-agent",
        "HTTP_PROXY=http://me:hunter2proxy@127.0.0.1:9\nAWS_SECRET_ACCESS_KEY=hunter2aws\n",
    );
    let known = "hunter2file hunter2server hunter2node hunter2agent hunter2store hunter2registry hunter2joined hunter2access hunter2s3 hunter2env";
    let mut lines: Vec<String> = known
        .split(' ')
        .chain(cfg!(unix).then_some("hunter2proxy hunter2aws"))
        .map(|secret| format!("level=fatal it said {secret} aloud"))
        .collect();
    let key = patient.ca.key.replace('\r', "");
    lines.extend([
        "Authorization: Bearer hunter2bearer".into(),
        format!("Authorization: Basic {basic}"),
        "running rke2 --token hunter2flag --debug".into(),
        "jwt eyJhunter2jwt.hunter2.sig".into(),
        "joining with abcdef.hunter2bootstrap".into(),
        "a harmless line".into(),
        key.clone(),
    ]);
    for log in ["logs/kubelet.log", "containerd/containerd.log"] {
        node.write(&format!("{DATA}/agent/{log}"), lines.join("\n"));
    }

    lines.push(
        "+ helm install --set-string global.clusterDNS=10.43.0.10 --set 'db.key=a hunter2set'"
            .into(),
    );
    node.write("var/log/pods/kube-system_helm-install-shop-x_1/helm/0.log", lines.join("\n"));

    let path = node.outside("report.zip");
    patient
        .doctor(&["--report", path.to_str().unwrap()])
        .fails(3, "check-failed")
        .never_says("hunter2");
    let mut zip = zip::ZipArchive::new(std::fs::File::open(&path).unwrap()).unwrap();
    let mut all = String::new();
    for index in 0..zip.len() {
        let mut member = zip.by_index(index).unwrap();
        all.push_str(&format!("== {:?}\n", member.name()));
        member.read_to_string(&mut all).unwrap();
    }
    for secret in ["hunter2", PASSWORD, &basic, key.lines().nth(1).unwrap()] {
        assert!(!all.contains(secret), "{secret} in:\n{all}");
    }
    for helpful in [
        "FAIL server.ca",
        V1,
        "node-name: visible",
        "tokn:",
        "\"endpoint\": [\"http://127.0.0.1",
        "drop-ins/a.yaml",
        "logs/containerd.log",
        "a harmless line",
        "logs/rke2-install.log",
        "logs/pods/kube-system_helm-install-shop-x_1/helm/0.log",
        "global.clusterDNS=10.43.0.10 --set 'db.key=*",
    ] {
        assert!(all.contains(helpful), "no {helpful} in:\n{all}");
    }
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}
