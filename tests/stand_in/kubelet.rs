//! The kubelet, played where the real one may not run.

use crate::node::flag;
use crate::support::http::{Response, Server};

pub fn exit_on_a_bad_flag() {
    if flag("no-such-flag").is_some() {
        eprintln!("Error: unknown flag: --no-such-flag");
        std::process::exit(1);
    }
}

pub fn play() {
    exit_on_a_bad_flag();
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
