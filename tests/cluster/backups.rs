//! Backups with the real `age` program, a real S3 server, and a cluster that has lost its quorum.

use crate::container::{Container, Daemon};
use crate::machines::*;
use crate::site::{HOME, Site, row};
use crate::support::advice;
use crate::support::pki::Identity;
use crate::support::run::{Finish, eventually};
use serde_json::json;
use std::fs;
use std::time::{Duration, Instant};

const SNAPSHOT_DIR: &str = "/var/lib/rancher/rke2/server/db/snapshots";

fn with_age() -> Vec<String> {
    let age = ["age", "age-keygen"].map(|name| format!("age/usr/bin/{name}:/usr/bin/{name}"));
    binds().into_iter().chain(age).collect()
}

#[test]
fn the_operator_keeps_only_encrypted_backups_and_age_opens_them() {
    let site = Site::boot_with(&["s1"], &with_age());
    site.describe(NEW, "name: prod\nservers: {hosts: [s1]}");
    site.run("apply --new").ok();
    let s1 = site.host("s1");
    write(s1, "before");
    kubectl(s1, "create configmap gone");
    kubectl(s1, "delete configmap gone");
    let sh = |script: &str| site.as_ops(script).finish().ok().stdout.trim().to_owned();
    let public =
        sh("age-keygen -o key.txt; age-keygen -o other.txt; mkdir kept; age-keygen -y key.txt");

    let back_up = || {
        let run = site.run(&format!("backup --output-dir kept --keep 1 --encrypt-to {public}"));
        run.ok().json()["path"].as_str().unwrap().to_owned()
    };
    let first = back_up();
    let file = back_up();
    assert!(file != first && file.starts_with(&format!("{HOME}/kept/prod_s1_")));
    assert_eq!(sh("ls $PWD/kept/*"), file);
    assert!(sh(&format!("age -d -i key.txt {file} | tar xO token")).starts_with("K10"));

    // With no room for any file, no plain copy can be made, not even a nameless one.
    let without_room = |arguments: &str| {
        site.as_ops(&format!("ulimit -f 0; rke2-install {arguments} --json")).finish()
    };
    sh(&format!("age -d -i key.txt {file} | age -r {public} -o by-age"));
    let count = |kind: &str| kubectl(s1, &format!("get {kind} -A -o name")).lines().count();
    for file in [&file, "by-age"] {
        let verified = without_room(&format!("verify {file} --identity key.txt")).ok();
        let objects =
            verified.has(json!({"cluster": "prod", "version": NEW})).json()["objects"].take();
        for kind in ["configmaps", "nodes", "services", "clusterroles"] {
            assert_eq!(objects[kind], count(kind), "{kind}");
        }
    }

    write(s1, "after");
    site.run("restore by-age --identity other.txt --yes").fails(3, "wrong-key");
    assert_eq!(written(s1), "after before");
    without_room("cluster restore by-age --identity key.txt --yes --timeout 4m").ok();
    assert_eq!(written(s1), "before");
}

/// SeaweedFS. It has the bucket `ours`, and checks signatures.
struct Bucket {
    ca: Identity,
    _server: Daemon,
    _dir: tempfile::TempDir,
}

impl Bucket {
    /// In the network of the machine that has booted last.
    fn start() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let ca = Identity::ca("ca", &[]);
        let own = ca.issue("s3", &["s3.test", "ours.s3.test"]);
        let keys = json!([{"accessKey": "ann", "secretKey": "se/sa+me"}]);
        let users =
            json!({"identities": [{"name": "ann", "credentials": keys, "actions": ["Read"]}]});
        for (name, text) in
            [("crt", own.pem.clone()), ("key", own.key.clone()), ("users", users.to_string())]
        {
            fs::write(dir.path().join(name), text).unwrap();
        }
        let arguments = "server -ip=127.0.0.1 -dir=. -master.volumeSizeLimitMB=64 -volume.max=20 \
             -volume.minFreeSpace=0 -master.electionTimeout=1s -s3 -s3.config=users \
             -s3.domainName=s3.test -s3.port.https=8443 -s3.cert.file=crt -s3.key.file=key \
             -ip.bind=0.0.0.0";
        Self {
            ca,
            _server: Daemon::start("seaweedfs-4.18/bin/weed", arguments, dir.path()),
            _dir: dir,
        }
    }

    /// Through the store's own interface, which needs no signature.
    fn put(&self, key: &str, bytes: &[u8]) {
        let client =
            reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let url = format!("http://127.0.0.1:8888/buckets/ours/{key}");
        let began = Instant::now();
        let is_up = || std::net::TcpStream::connect("127.0.0.1:8443").is_ok();
        while !(is_up()
            && client.put(&url).body(bytes.to_vec()).send().is_ok_and(|it| it.status() == 201))
        {
            assert!(began.elapsed() < Duration::from_secs(120), "SeaweedFS takes no file");
            std::thread::sleep(Duration::from_millis(300));
        }
    }
}

/// Returns its name. The stand-in cannot upload it.
fn save_a_snapshot(server: &Container) -> String {
    server.sh("/usr/local/bin/rke2 etcd-snapshot save --etcd-s3=false");
    server.sh(&format!("ls -t {SNAPSHOT_DIR} | head -1"))
}

#[test]
fn a_snapshot_is_restored_by_its_name_and_on_a_new_machine_from_s3() {
    let [server, bare] = machines();
    let bucket = Bucket::start();
    found_a_cluster(&[&server], &format!("--version {NEW} {ONLY_ETCD}"));
    etcdctl(&server, "put key value");
    let name = save_a_snapshot(&server);
    etcdctl(&server, "put key later");
    run(&server, &format!("restore {name} --yes")).ok();
    assert_eq!(etcdctl(&server, "get key --print-value-only"), "value");

    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file(&name, zip::write::SimpleFileOptions::default()).unwrap();
    let mut saved = fs::File::open(server.path(&format!("{SNAPSHOT_DIR}/{name}"))).unwrap();
    std::io::copy(&mut saved, &mut zip).unwrap();
    bucket.put(&format!("our%20site%2B1/{name}.zip"), &zip.finish().unwrap().into_inner());
    drop(server);

    fs::write(bare.path("/srv/s3.pem"), &bucket.ca.pem).unwrap();
    bare.sh("echo 127.0.0.1 s3.test ours.s3.test >>/etc/hosts");
    let restore = |source: &str, settings: &str, more: &str| {
        let config = format!(
            "etcd-s3: true\netcd-s3-bucket: ours\netcd-s3-folder: our site+1\n\
             etcd-s3-access-key: ann\n{settings}\n"
        );
        fs::write(bare.path("/srv/config"), config).unwrap();
        let options =
            format!("--version {NEW} --node-ip auto {ONLY_ETCD} --config-from /srv/config");
        run(&bare, &format!("restore '{source}' {options} {more}")).never_says("se/sa+me")
    };
    let zipped = format!("{name}.zip");
    let plain = "etcd-s3-endpoint: 127.0.0.1:8333\netcd-s3-insecure: true\netcd-s3-secret-key:";
    restore(&zipped, &format!("{plain} wrong"), "--token secret")
        .fails(4, "download-failed")
        .says("SignatureDoesNotMatch");
    let plain = format!("{plain} se/sa+me");
    restore(&name, &plain, "--token secret").fails(4, "download-failed").says(".zip");
    restore(&zipped, &plain, "--token wrong").fails(3, "token-rejected");
    bare.sh("test ! -e /var/lib/rancher/rke2; test ! -e /usr/local/bin/rke2");

    let with_tls = "etcd-s3-endpoint: s3.test:8443\netcd-s3-endpoint-ca: /srv/s3.pem\n\
                    etcd-s3-bucket-lookup-type: dns\netcd-s3-region: eu-west-1\n\
                    etcd-s3-secret-key: se/sa+me";
    restore(&format!("s3://ours/our site+1/{zipped}"), with_tls, "--token secret").ok();
    assert_eq!(etcdctl(&bare, "get key --print-value-only"), "value");
}

#[test]
fn a_cluster_goes_back_to_a_snapshot_that_one_of_its_servers_keeps() {
    let site = Site::boot(&["s1", "s2"]);
    site.describe(NEW, "servers: {hosts: [s1, s2]}");
    site.run("apply --new").ok();
    let s2 = site.host("s2");
    write(s2, "before");
    let name = save_a_snapshot(s2);
    write(s2, "after");
    site.run("restore on-demand-s2-1700000000 --yes").fails(3, "check-failed").says(&name);
    assert_eq!(written(s2), "after before");
    // The snapshot goes as the first server stops, as a bucket would that the cluster serves.
    let (s1, file) = (site.host("s1"), s2.path(&format!("{SNAPSHOT_DIR}/{name}")));
    let is_running = || s1.sh("systemctl is-active rke2-server || true") == "active";
    std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("s1 stops", || !is_running());
            fs::remove_file(file).unwrap();
        });
        site.run(&format!("restore {name} --yes")).ok();
    });
    assert_eq!(
        (written(site.host("s1")), members(s2).join(" ")),
        ("before".into(), "s1 s2".into())
    );
}

#[test]
fn a_cluster_goes_back_to_a_snapshot_that_only_its_bucket_has() {
    let site = Site::boot(&["s1", "s2"]);
    let bucket = Bucket::start();
    site.describe(
        NEW,
        "servers: {hosts: [s1, s2], config: {etcd-s3: true, etcd-s3-bucket: ours, \
         etcd-s3-endpoint: '10.9.0.3:8333', etcd-s3-insecure: true, \
         etcd-s3-access-key: ann, etcd-s3-secret-key: se/sa+me}}",
    );
    site.run("apply --new").ok();
    let s2 = site.host("s2");
    write(s2, "before");
    let name = save_a_snapshot(s2);
    write(s2, "after");
    let file = s2.path(&format!("{SNAPSHOT_DIR}/{name}"));
    bucket.put(&name, &fs::read(&file).unwrap());
    fs::remove_file(file).unwrap();

    let lost = site.run("restore s3://on-demand-s2-1700000000 --yes");
    lost.fails(4, "download-failed").never_says("se/sa+me");
    assert_eq!(written(s2), "after before");
    site.run(&format!("restore s3://ours/{name} --yes")).ok().never_says("se/sa+me");
    assert_eq!((written(s2), members(s2).join(" ")), ("before".into(), "s1 s2".into()));
}

/// Of four members s1 is behind, and s3 and s4 are lost. So the data must come from s2.
#[test]
fn a_lost_quorum_costs_no_data_if_the_advice_of_doctor_is_followed() {
    let mut site = Site::boot(&["s1", "s2", "s3", "s4"]);
    let only_etcd =
        "{disable-apiserver: true, disable-controller-manager: true, disable-scheduler: true}";
    let hosts = |more: &str| {
        format!(
            "servers: {{hosts: [s1, s2, {{host: s3, {more}config: {only_etcd}}}, \
             {{host: s4, {more}config: {only_etcd}}}]}}"
        )
    };
    site.describe(NEW, &hosts(""));
    site.run("apply --new").ok();
    write(site.host("s2"), "early");
    site.host("s1").sh("iptables -I INPUT -p tcp --dport 2380 ! -i lo -j DROP
                        iptables -I OUTPUT -p tcp --dport 2380 ! -o lo -j DROP");
    await_a_leader(site.host("s2"));
    write(site.host("s2"), "last");
    site.hosts.truncate(2);
    // This is how a survivor is usually found: RKE2 has exited, and now waits for etcd.
    for name in ["s1", "s2"] {
        site.host(name).sh("systemctl restart --no-block rke2-server");
    }
    let s2 = site.host("s2");
    // A leader that is left would bring s1 up to date, until it steps down.
    eventually("s2 knows no leader", || {
        etcdctl(s2, "endpoint status || true").contains("no leader")
    });
    site.host("s1").sh("iptables -F");

    // An etcd that has been killed would be started again, so this one is silenced.
    s2.sh("iptables -I INPUT -p tcp --dport 2380 -j REJECT --reject-with tcp-reset");
    site.run("backup --output behind.tar")
        .fails(3, "check-failed")
        .says("s2: its etcd has the latest");
    site.describe(NEW, &hosts("").replace("s2,", "{host: s2, state: maintenance},"));
    site.run("backup --output behind.tar").ok();
    site.describe(NEW, &hosts(""));
    s2.sh("iptables -F");

    let doctor = site.run("doctor").stdout;
    let start = doctor.find("`rke2-install cluster backup").unwrap_or_else(|| panic!("{doctor}"));
    let commands = advice::commands(doctor[start..].split('"').next().unwrap());
    let follow = |command: &str| site.run(command.strip_prefix("rke2-install cluster ").unwrap());
    let backup = follow(&commands[0]).ok().says("no quorum");
    assert!(row(&backup, "s3")["error"].is_object());
    site.as_ops("rke2-install verify survivor.tar").finish().ok().says("on s2, while etcd had no");

    site.describe(NEW, &hosts("state: absent, "));
    follow(&format!("{} --yes", commands.last().unwrap())).ok();
    let s1 = site.host("s1");
    write(s1, "later");
    assert_eq!((written(s1), members(s1).join(" ")), ("early last later".into(), "s1 s2".into()));
    assert_eq!(nodes(s1), "s1 s2");
}

/// As RKE2 records an upload. `error` is empty for one that has succeeded.
fn record_an_upload(server: &Container, name: &str, error: &str) {
    let mut record = json!({
        "apiVersion": "k3s.cattle.io/v1", "kind": "ETCDSnapshotFile",
        "metadata": {"name": format!("s3-{name}")},
        "spec": {"snapshotName": name, "nodeName": "s2", "s3": {"bucket": "ours"}},
        "status": {"readyToUse": error.is_empty()},
    });
    if !error.is_empty() {
        record["status"]["error"] = json!({"message": error});
    }
    kubectl(server, &format!("create -f - <<EOF\n{record}\nEOF"));
}

#[test]
fn snapshots_that_stop_or_miss_s3_fail_the_check_and_stop_no_rollout() {
    const CHECK: &str = "status --check --skip-check host,registry,cluster.servers";
    let site = Site::boot(&["s1", "s2"]);
    let describe = |config: &str| {
        site.describe(
            NEW,
            &format!("servers: {{hosts: [s1, {{host: s2, config: {{{config}}}}}]}}"),
        );
    };
    describe("etcd-s3: true, etcd-s3-bucket: ours, etcd-s3-secret-key: sesame");
    site.run("apply --new").ok();
    let s2 = site.host_with_the_program("s2");
    let names = json!({"kind": "ETCDSnapshotFile", "plural": "etcdsnapshotfiles"});
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let kind = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "etcdsnapshotfiles.k3s.cattle.io"},
        "spec": {"group": "k3s.cattle.io", "scope": "Cluster", "names": names, "versions": [version]},
    });
    kubectl(s2, &format!("create -f - <<EOF\n{kind}\nEOF"));
    site.run(CHECK).ok();

    // The stand-in saves no snapshots by itself, so they have stopped for a clock that is ahead.
    let in_hours = |hours: u32| {
        let later = format!("unshare --time --monotonic {} --fork", hours * 3600);
        s2.command(&format!("{later} rke2-install --json {CHECK}")).finish()
    };
    in_hours(12).ok();
    in_hours(14).fails(8, "not-well").says("snapshot.schedule").says("have stopped");

    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let name = format!("etcd-snapshot-s2-{now}");
    s2.sh(&format!("mkdir -p {SNAPSHOT_DIR}; echo data >{SNAPSHOT_DIR}/{name}"));
    record_an_upload(s2, &name, "Access Denied for sesame");
    run(s2, CHECK).fails(8, "not-well").says("Access Denied").never_says("sesame");
    run(s2, "doctor --skip-check host,registry")
        .fails(3, "check-failed")
        .check("snapshot.upload", "fail");
    site.run(CHECK).fails(8, "not-well").says("could not upload");
    site.run("restart").ok();
    record_an_upload(s2, &format!("on-demand-s2-{}", now + 1), "");
    run(s2, CHECK).ok();

    describe("etcd-snapshot-schedule-cron: '0 3 * * 7'");
    site.run("apply").ok();
    site.run(CHECK).fails(8, "not-well").says("cannot read etcd-snapshot-schedule-cron");
}
