//! Static pods without containers. Like real ones they outlive the kubelet, stand in a cgroup that
//! is named after their uid, and log each start to a new file under /var/log/pods.

use crate::node::{flag, real_programs, sleep, wait_until};
use crate::support::http::{Response, Server};
use crate::support::pki::Identity;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Shorter than the kubelet's ten seconds and more, to keep the tests short.
const BACK_OFF: Duration = Duration::from_secs(3);

fn cgroup_of(uid: &str) -> PathBuf {
    let named = Path::new("/sys/fs/cgroup/systemd");
    let top = if named.is_dir() { named } else { Path::new("/sys/fs/cgroup") };
    top.join(format!("kubepods/burstable/pod{uid}"))
}

pub fn keep_running(manifests: &str) {
    let mut last_start: HashMap<String, Instant> = HashMap::new();
    loop {
        for entry in fs::read_dir(manifests).into_iter().flatten().flatten() {
            let text = fs::read_to_string(entry.path()).unwrap_or_default();
            let Ok(pod) = serde_json::from_str::<Value>(&text) else { continue };
            let Some(uid) = pod["metadata"]["uid"].as_str() else { continue };
            let members = fs::read_to_string(cgroup_of(uid).join("cgroup.procs"));
            let members = members.unwrap_or_default().lines().count();
            if members == 0 {
                spawn_into(uid, Command::new(std::env::current_exe().unwrap()).arg("pause"));
            }
            // The first is the pod's sandbox.
            let is_running = members > 1;
            let is_due = last_start.get(uid).is_none_or(|last| last.elapsed() > BACK_OFF);
            // The kubelet ends a pod whose manifest has changed before it starts the new one.
            let name = pod["metadata"]["name"].as_str().unwrap();
            if !is_running && is_due && crate::static_pods::end_other_pods(name, uid) {
                last_start.insert(uid.into(), Instant::now());
                if !crate::scene::play(&format!("no-{name}"), |line| eprintln!("{line}")) {
                    start(uid, &pod["spec"]["containers"][0]);
                }
            }
        }
        sleep(0.1);
    }
}

fn start(uid: &str, container: &Value) {
    let name = container["name"].as_str().unwrap();
    let logs = PathBuf::from(format!("/var/log/pods/kube-system_{name}-node_{uid}/{name}"));
    for dir in [&logs, &Path::new("/var/lib/kubelet/pods").join(uid)] {
        fs::create_dir_all(dir).unwrap();
    }
    let count = fs::read_dir(&logs).unwrap().count();
    let arguments = container["args"].as_array().unwrap().iter().filter_map(Value::as_str);
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["pod", name])
        .args(arguments)
        .env("FILE_HASH", uid)
        .env("IMAGE", container["image"].as_str().unwrap())
        .env("PROBE", container["livenessProbe"]["httpGet"].to_string())
        .stderr(fs::File::create(logs.join(format!("{count}.log"))).unwrap());
    spawn_into(uid, &mut command);
}

fn spawn_into(uid: &str, command: &mut Command) {
    fs::create_dir_all(cgroup_of(uid)).unwrap();
    let mut child = command.process_group(0).stdin(Stdio::null()).spawn().unwrap();
    let _ = fs::write(cgroup_of(uid).join("cgroup.procs"), child.id().to_string());
    std::thread::spawn(move || child.wait());
}

pub fn play(name: &str) {
    if let Some(programs) = real_programs().filter(|_| ["etcd", "kube-apiserver"].contains(&name)) {
        become_the_real_one(programs, name);
    }
    crate::kubelet::exit_on_a_bad_flag();
    eprintln!("Starting {name}");
    crate::scene::in_a_pod(name);
    let _server = if name == "kube-apiserver" { api_server() } else { health_port() };
    if let Some(dir) = flag("data-dir").filter(|dir| !Path::new(dir).join("member").exists()) {
        let wal = Path::new(&dir).join("member/wal");
        fs::create_dir_all(&wal).unwrap();
        fs::write(wal.join("0.wal"), flag("initial-cluster-state").unwrap()).unwrap();
    }
    sleep(flag("exit-after").map_or(86_400.0, |seconds| seconds.parse().unwrap()));
}

fn become_the_real_one(programs: &Path, name: &str) -> ! {
    let image = std::env::var("IMAGE").unwrap();
    let version = image.rsplit(':').next().unwrap().split('-').next().unwrap();
    let folder = if name == "etcd" { programs.into() } else { programs.join(version) };
    // It gets process ids of its own, as a container has, and so must be in its cgroup first.
    wait_until(|| fs::read_to_string("/proc/self/cgroup").unwrap().contains("kubepods"));
    let mut program = Command::new("/usr/bin/unshare");
    program
        .env("PATH", folder)
        .args(["--pid", "--fork", "--kill-child", name])
        .args(std::env::args().skip(3));
    if let Some(data) = flag("data-dir") {
        let cluster = fs::read_to_string(format!("{data}/initial-cluster")).unwrap();
        program.arg(format!("--initial-cluster={cluster}"));
    }
    panic!("cannot run {name}: {}", program.exec())
}

fn health_port() -> Server {
    let probe: Value = serde_json::from_str(&std::env::var("PROBE").unwrap()).unwrap();
    let port = probe["port"].as_u64().unwrap() as u16;
    let tls = Identity::ca("localhost", &[]).tls(None).filter(|_| probe["scheme"] == "HTTPS");
    Server::start(port, tls, move |request| {
        Response::new(if probe["path"] == request.path.as_str() { 200 } else { 404 }, "ok")
    })
}

/// It reports the version in its image's tag.
fn api_server() -> Server {
    let read = |name: &str| fs::read_to_string(flag(name).unwrap()).unwrap();
    let serving = Identity {
        name: "api".into(),
        pem: read("tls-cert-file"),
        key: read("tls-private-key-file"),
    };
    let client_ca = Identity { pem: read("client-ca-file"), ..serving.clone() };
    let image = std::env::var("IMAGE").unwrap();
    let mut version = image.rsplit(':').next().unwrap().replace("-rke2", "+rke2");
    if crate::label::label().1 == "old-api" {
        version = "v1.30.0+rke2r1".into();
    }
    Server::start_on("0.0.0.0", 6443, serving.tls(Some(&client_ca)), move |request| {
        match request.path.as_str() {
            "/readyz" => Response::new(200, "ok"),
            "/metrics" => Response::new(200, "apiserver_request_total{code=\"200\"} 1\n"),
            "/version" => Response::new(200, json!({"gitVersion": version}).to_string()),
            path if path.starts_with(crate::api::SECRETS) && path.contains("bootstrap") => {
                let certificate = PathBuf::from(flag("tls-cert-file").unwrap());
                let file =
                    certificate.ancestors().nth(3).unwrap().join(crate::token::PLAYED_SECRETS);
                let items = fs::read_to_string(file).unwrap_or("[]".into());
                Response::new(200, format!("{{\"items\": {items}}}"))
            }
            // It takes a new Lease and forgets it, so the cluster's lock is always free.
            path if path.ends_with("/leases") => Response::new(201, "{}"),
            path if is_an_empty_list(path) => Response::new(200, json!({"items": []}).to_string()),
            path if path.starts_with("/api/v1/") => {
                let file = if path.contains("/pods") { "pods" } else { "node" };
                let object = fs::read(format!("/scene/{file}.json"));
                object.map_or(Response::new(404, ""), |object| Response::new(200, object))
            }
            _ => Response::new(404, ""),
        }
    })
}

/// No Node registers here, and nothing is deployed. Only a scene gives this node pods.
fn is_an_empty_list(path: &str) -> bool {
    if path.starts_with(crate::api::NODES) {
        return path.ends_with("labelSelector=");
    }
    path.contains("?limit=")
        && !(path.contains("nodeName") && fs::exists("/scene/pods.json").unwrap())
}
