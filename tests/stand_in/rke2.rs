//! A stand-in for the `rke2` program. It is not RKE2: it joins, starts a "kubelet" and serves an
//! "API" just far enough to fail where RKE2 would.

#[path = "../support"]
#[allow(dead_code)]
mod support {
    pub mod http;
    pub mod pki;
    pub mod supervisor;
}
mod agent;
mod label;
mod node;
mod server;
mod tools;
#[cfg(windows)]
mod windows;

use node::Node;
use std::time::Duration;
use support::http::{Response, Server};

fn main() {
    let program = std::env::current_exe().unwrap();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.first().map(String::as_str) {
        _ if program.ends_with("ctr.exe") => tools::ctr(&arguments),
        _ if program.ends_with("netsh.exe") => tools::netsh(&arguments),
        _ if program.ends_with("dism.exe") => tools::dism(&arguments),
        _ if program.ends_with("shutdown.exe") => tools::shutdown(&arguments),
        Some("-V") => println!("rke2-install {}", label::label().0),
        Some("idle") => {
            std::fs::write("idling", "").unwrap();
            std::thread::sleep(Duration::from_secs(600));
        }
        Some("etcd-snapshot") => server::snapshot(&Node::load(), &arguments),
        Some("--version") => label::print_version(),
        Some("kubelet") => {
            let _healthz = Server::start(10248, None, |_| Response::new(200, "ok"));
            // The pipe closes when the service ends.
            let _ = std::io::stdin().read_line(&mut String::new());
            if cfg!(windows) {
                // There it outlives the service for a moment, and holds on to its port.
                std::thread::sleep(Duration::from_millis(700));
            }
        }
        #[cfg(windows)]
        Some("agent") => windows::run_as_service("rke2", run, || true),
        #[cfg(unix)]
        Some("agent" | "server") => run(),
        _ => panic!("unknown command {arguments:?}"),
    }
}

fn run() -> ! {
    let node = Node::load();
    node.append("starts", &node.version);
    node.log("\"Kubelet version\" of the stand-in");
    if let Ok(line) = std::fs::read_to_string(node.data_dir.join("last-words")) {
        node.fatal(&line);
    }
    if node.text("profile").is_some_and(|profile| profile == "cis") {
        let has = |path: &str, text: &str| std::fs::read_to_string(path).unwrap().contains(text);
        if !has("/etc/passwd", "etcd:") || !has("/proc/sys/kernel/panic", "10") {
            node.fatal(
                "missing required: user: unknown user etcd, or an invalid kernel parameter value",
            );
        }
    }
    if node.behaviour == "cannot-pull" {
        node.log("Pulling runtime image");
        std::thread::sleep(Duration::from_secs(3600));
    }
    let suffix = if cfg!(windows) { "-windows-amd64" } else { "" };
    node.write(
        format!("data/{}{suffix}-0123456789ab/.extracted", node.version.replace('+', "-")),
        "",
    );
    if node.behaviour == "crashes" || node.text("node-name").is_some_and(|name| name == "fatal") {
        node.fatal("this release crashes at once");
    }
    let _servers = match std::env::args().nth(1).as_deref() {
        Some("server") => server::start(&node),
        _ => {
            agent::join(&node, "node", "/v1-rke2/readyz");
            Vec::new()
        }
    };
    if node.behaviour == "never-ready" {
        node.log("Waiting for something that never comes");
        std::thread::sleep(Duration::from_secs(3600));
    }
    let _kubelet = agent::start_kubelet(&node);
    #[cfg(unix)]
    {
        let socket = std::os::unix::net::UnixDatagram::unbound().unwrap();
        socket
            .send_to(b"READY=1", std::env::var("NOTIFY_SOCKET").expect("the unit has Type=notify"))
            .unwrap();
    }
    node.log("rke2 is up and running");
    std::thread::sleep(Duration::from_secs(if node.behaviour == "dies-later" { 5 } else { 3600 }));
    node.fatal("this release dies after a while")
}
