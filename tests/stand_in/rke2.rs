//! A stand-in for the `rke2` program, which keeps RKE2's order of start, files, log lines and exit
//! codes. In the guest it supervises the real containerd, kubelet and control plane. In the cluster
//! rig it runs the real etcd and API server. All else it plays.

#[path = "../support"]
#[allow(dead_code)]
mod support {
    pub mod bootstrap;
    pub mod http;
    pub mod pki;
    pub mod snapshot;
    pub mod supervisor;
}
mod agent;
#[cfg(unix)]
mod api;
#[cfg(unix)]
mod bootstrap;
#[cfg(unix)]
mod certificates;
#[cfg(unix)]
mod charts;
#[cfg(unix)]
mod controllers;
#[cfg(unix)]
mod crictl;
#[cfg(unix)]
mod ctr;
#[cfg(unix)]
mod datastore;
#[cfg(unix)]
mod etcd;
#[cfg(unix)]
mod guest;
#[cfg(unix)]
mod helm;
#[cfg(unix)]
mod image_watcher;
mod kubelet;
mod label;
#[cfg_attr(windows, allow(dead_code))]
mod node;
#[cfg(unix)]
mod node_passwords;
#[cfg(unix)]
mod played_kubelet;
#[cfg(unix)]
mod played_pods;
#[cfg(unix)]
mod relay;
#[cfg(unix)]
mod scene;
#[cfg(unix)]
mod server;
#[cfg(unix)]
mod static_pods;
#[cfg(unix)]
mod token;
mod tools;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
mod windows_node;

use node::{Node, sleep};

fn main() {
    let program = std::env::current_exe().unwrap();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.first().map(String::as_str) {
        _ if program.ends_with("ctr.exe") => tools::ctr(&arguments),
        #[cfg(windows)]
        _ if program.ends_with("powershell.exe") => tools::firewall(&arguments),
        #[cfg(unix)]
        _ if program.ends_with("crictl") => crictl::run(&arguments),
        #[cfg(unix)]
        _ if program.ends_with("ctr") => ctr::run(&arguments),
        _ if program.ends_with("ssh.exe") => tools::ssh(&arguments),
        _ if program.ends_with("dism.exe") => tools::dism(&arguments),
        _ if program.ends_with("shutdown.exe") => tools::shutdown(&arguments),
        Some("-V") => println!("rke2-install {}", label::label().0),
        Some("idle") => {
            std::fs::write("idling", "").unwrap();
            sleep(600.0);
        }
        Some("pause") => sleep(86_400.0),
        Some("--version") => label::print_version(),
        Some("kubelet") => kubelet::play(),
        #[cfg(windows)]
        Some("remote-access") => windows::run_as_service("RemoteAccess", idle, || true),
        #[cfg(windows)]
        Some("supervised") => windows_node::await_a_stop(),
        #[cfg(windows)]
        Some("agent") if node::flag("add").is_some() => windows_node::add_service(),
        #[cfg(windows)]
        Some("agent") => {
            windows::run_as_service("rke2", run_agent, || true);
            windows_node::stop_the_children_and_exit();
        }
        #[cfg(unix)]
        Some("agent") => run_agent(),
        #[cfg(unix)]
        Some("server") => run_server(),
        #[cfg(unix)]
        Some("etcd-snapshot") => datastore::run_etcd_snapshot(&Node::load(), &arguments[1]),
        #[cfg(unix)]
        Some("token") => token::run(&Node::load(), &arguments[1]),
        #[cfg(unix)]
        Some("pod") => played_pods::play(&arguments[1]),
        _ => panic!("unknown command {arguments:?}"),
    }
}

#[cfg(windows)]
fn idle() -> ! {
    loop {
        sleep(86_400.0);
    }
}

fn run_agent() -> ! {
    let node = begin("rke2 agent");
    #[cfg(windows)]
    windows_node::die_of_a_panic(node);
    let server = node.text("server").unwrap_or_else(|| node.fatal("--server is required"));
    let settings = agent::join(node, &server);
    #[cfg(windows)]
    windows_node::set_up_the_cni(node);
    agent::start_programs(node);
    #[cfg(unix)]
    if node::real_programs().is_some() {
        relay::to_the_api_of(node, &server);
        node::wait_until(|| static_pods::api_is_ready(node));
        played_kubelet::play(node);
    }
    say_ready(node, "rke2 agent");
    #[cfg(unix)]
    if settings["DisableKubeProxy"] != true {
        static_pods::write_kube_proxy(node);
    }
    #[cfg(windows)]
    windows_node::start_the_network(node);
    drop(settings);
    live_on(node)
}

#[cfg(unix)]
fn run_server() -> ! {
    let node = begin("rke2");
    if node.is_on("cluster-reset") {
        datastore::reset(node);
    }
    let _supervisor = server::start(node);
    scene::at("at-bootstrap");
    agent::join(node, &supervisor_of_its_agent(node));
    static_pods::remove(node, "kube-apiserver");
    agent::start_programs(node);
    helm::copy_the_releases_charts(node);
    charts::set_cluster_values(node);
    scene::at("at-etcd");
    datastore::start(node);
    scene::at("at-api");
    let join_the_api = move || {
        played_kubelet::play(node);
        controllers::run_those_of_a_server(node);
    };
    if !node.is_on("disable-apiserver") {
        static_pods::start_api_server(node);
        join_the_api();
        helm::start(node);
    } else if node::has_only_a_real_control_plane() {
        // An etcd-only server is ready before the cluster has any API server.
        relay::to_the_api_servers(node);
        std::thread::spawn(move || {
            while etcd::api_servers(node).is_empty() {
                sleep(2.0);
            }
            join_the_api();
        });
    }
    say_ready(node, "rke2");
    // Readiness does not wait for these.
    if !node.is_on("disable-apiserver") {
        static_pods::write_controllers(node);
        if !node.is_on("disable-kube-proxy") {
            static_pods::write_kube_proxy(node);
        }
    }
    scene::at("at-ready");
    live_on(node)
}

/// The agent of an etcd-only server asks the configured `server`, and not its own supervisor. It
/// falls back on the servers that it has seen, but a reset deletes that list.
#[cfg(unix)]
fn supervisor_of_its_agent(node: &Node) -> String {
    let knows_others = datastore::is_a_member(node) && !datastore::was_reset(node);
    let named = node.text("server").filter(|_| node.is_on("disable-apiserver") && !knows_others);
    named.unwrap_or("https://127.0.0.1:9345".into())
}

/// The checks that come before everything else.
fn begin(name: &str) -> &'static Node {
    let node = Box::leak(Box::new(Node::load()));
    node.append("logs/starts", &node.version);
    if cfg!(windows) {
        node.append("logs/kubelet.log", "\"Kubelet version\" of the stand-in");
    }
    if let Some(line) = node.read("last-words") {
        node.fatal(line.trim());
    }
    match node.text("profile").as_deref() {
        Some("cis") => {
            let read = |path: &str| std::fs::read_to_string(path).unwrap();
            if read("/proc/sys/kernel/panic").trim() != "10" {
                node.fatal("invalid kernel parameter value kernel.panic");
            }
            if name == "rke2" && !read("/etc/passwd").contains("etcd:") {
                node.fatal("missing required: user: unknown user etcd");
            }
        }
        Some(_) => {}
        None => node.log("warning", "not running in CIS mode"),
    }
    node.info(&format!("Starting {name} {} (stand-in)", node.version));
    if node.behaviour == "crashes" || node.name() == "fatal" {
        node.fatal("this release crashes at once");
    }
    node
}

fn say_ready(node: &Node, name: &str) {
    if node.behaviour == "slow-then-dies" {
        sleep(12.0);
    }
    #[cfg(unix)]
    {
        let manager = std::env::var("NOTIFY_SOCKET").expect("the unit has Type=notify");
        std::os::unix::net::UnixDatagram::unbound().unwrap().send_to(b"READY=1", manager).unwrap();
    }
    node.info(&format!("{name} is up and running"));
}

fn live_on(node: &Node) -> ! {
    sleep(match node.behaviour.as_str() {
        "dies-later" => 5.0,
        "slow-then-dies" => 2.0,
        _ => 86_400.0,
    });
    node.shut_down("this release dies after a while")
}
