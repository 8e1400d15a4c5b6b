//! What wins does round the agent: its config, the CSI proxy, and being a service.

use crate::windows::{run_as_service, service_list, service_variable};
use serde_json::Value;
use std::process::Command;

const NAME: &str = "rancher-wins";

fn config() -> Value {
    let named = std::env::args().skip_while(|argument| argument != "--config").nth(1);
    crate::read(&named.unwrap_or("c:/etc/rancher/wins/config".into()))
}

pub fn main() {
    // Windows refuses to stop a service that another needs; Wine does not, so the stand-in does.
    run_as_service(NAME, run, || !service_list("rke2", "DependOnService").contains(&NAME.into()));
}

fn run() -> ! {
    // A panic would end this thread alone.
    std::panic::set_hook(Box::new(|panic| crate::fatal(&panic.to_string())));
    let config = config();
    if config["csi-proxy"].is_object()
        && windows_registry::LOCAL_MACHINE
            .open(r"SYSTEM\CurrentControlSet\Services\csiproxy")
            .is_err()
    {
        install_csi_proxy(&config["csi-proxy"], &config["tls-config"]);
    }
    assert!(config["white_list"]["processPaths"][0].is_string(), "any pod could start any program");
    crate::watch(
        &config["systemagent"],
        config["agentStrictTLSMode"] == true,
        config["debug"] == true,
        service_variable(NAME, "HTTP_PROXY"),
    )
}

/// Like wins, it reads the named CA and then verifies against the root store alone.
fn install_csi_proxy(proxy: &Value, tls: &Value) {
    let ca = tls["certFilePath"].as_str().map(|path| std::fs::read(path).unwrap());
    let verifies = ca.is_some() && tls["insecure"] == false;
    let url = proxy["url"].as_str().unwrap().replace("%[1]s", proxy["version"].as_str().unwrap());
    assert!(proxy["kubeletPath"].is_string());
    let client = crate::trusting_the_system()
        .no_proxy()
        .tls_danger_accept_invalid_certs(!verifies)
        .build()
        .unwrap();
    assert_eq!(client.get(url).send().unwrap().text().unwrap(), "a stand-in");
    std::fs::write(r"C:\Windows\System32\csi-proxy.exe", format!("verified: {verifies}")).unwrap();
    let command = r"C:\Windows\System32\csi-proxy.exe -windows-service -log_file=\etc\rancher\wins\csi-proxy.log";
    assert!(
        Command::new("sc")
            .args(["create", "csiproxy", "binpath=", command])
            .status()
            .unwrap()
            .success()
    );
}
