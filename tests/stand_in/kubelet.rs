//! The kubelet, played where the real one may not run.

use crate::node::flag;
use crate::support::http::{Response, Server};

pub fn exit_on_a_bad_flag() {
    if flag("no-such-flag").is_some() {
        eprintln!("Error: unknown flag: --no-such-flag");
        std::process::exit(1);
    }
}

/// Kubernetes keeps its own domains from a kubelet, but for a few labels.
fn is_kept_from_a_kubelet(label: &str) -> bool {
    const ALLOWED: &str = "kubernetes.io/hostname kubernetes.io/os kubernetes.io/arch \
        topology.kubernetes.io/zone topology.kubernetes.io/region beta.kubernetes.io/os \
        beta.kubernetes.io/arch beta.kubernetes.io/instance-type \
        failure-domain.beta.kubernetes.io/zone failure-domain.beta.kubernetes.io/region";
    let key = label.split('=').next().unwrap();
    let Some((domain, _)) = key.split_once('/') else { return false };
    let is_in = |parent: &str| format!(".{domain}").ends_with(&format!(".{parent}"));
    let is_allowed = is_in("kubelet.kubernetes.io")
        || is_in("node.kubernetes.io")
        || ALLOWED.split(' ').any(|allowed| allowed == key);
    (is_in("kubernetes.io") || is_in("k8s.io")) && !is_allowed
}

fn exit_on_a_reserved_label() {
    let labels = flag("node-labels").unwrap_or_default();
    if let Some(label) = labels.split(',').find(|label| is_kept_from_a_kubelet(label)) {
        eprintln!(
            "Error: failed to validate kubelet flags: unknown 'kubernetes.io' or 'k8s.io' labels \
             specified with --node-labels: [{label}]"
        );
        std::process::exit(1);
    }
}

pub fn play() {
    exit_on_a_bad_flag();
    exit_on_a_reserved_label();
    #[cfg(unix)]
    {
        eprintln!("{}", crate::scene::stamped("I \"Kubelet version\" of the stand-in"));
        crate::scene::at("kubelet");
    }
    let address = flag("healthz-bind-address").unwrap();
    let _healthz = Server::start_on(&address, 10248, None, |_| Response::new(200, "ok"));
    #[cfg(unix)]
    {
        let manifests = flag("pod-manifest-path").unwrap();
        std::thread::spawn(move || crate::played_pods::keep_running(&manifests));
    }
    // The pipe closes when the service ends.
    #[cfg(unix)]
    let _ = std::io::stdin().read_line(&mut String::new());
    #[cfg(windows)]
    crate::windows_node::await_a_stop();
}
