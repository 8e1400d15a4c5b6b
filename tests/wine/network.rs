//! The CNI and kube-proxy, and the proxies that Windows keeps outside the environment.

use crate::machine::*;
use crate::support::http::closed_port;
use crate::support::run::Finish;
use serde_json::json;
use std::fs;
use std::io::Read;

const DATA: &str = "var/lib/rancher/rke2";

#[test]
fn a_node_without_its_cni_or_kube_proxy_is_not_healthy() {
    let machine = Machine::boot();
    machine.apply_service_environment();
    machine.write("hns/networks.json", "[]");
    machine.write(&format!("{DATA}/calico-fails"), "no adapter has this address");
    let join = machine.join(&["--timeout", "8s"]).fails(6, "unhealthy");
    join.says("HNS network Calico").names_first("log.network", "calico-node.log");

    machine.write(&format!("{DATA}/kube-proxy-fails"), "");
    fs::remove_file(machine.path(&format!("{DATA}/calico-fails"))).unwrap();
    machine.run(&["status", "--wait", "--timeout", "5s"]).says("kube-proxy.exe is not running");
    let doctor = machine.run(&[&DOCTOR[..], &["--report", "report.zip"]].concat());
    let doctor = doctor.fails(3, "check-failed").check("log.network", "fail");
    doctor.names_first("log.argument", "kube-proxy.log");
    let mut report =
        zip::ZipArchive::new(fs::File::open(machine.path("report.zip")).unwrap()).unwrap();
    for (log, line) in [("calico-node", "no adapter"), ("kube-proxy", "unknown flag")] {
        let mut text = String::new();
        report.by_name(&format!("logs/{log}.log")).unwrap().read_to_string(&mut text).unwrap();
        assert!(text.contains(line), "{text}");
    }

    fs::remove_file(machine.path(&format!("{DATA}/kube-proxy-fails"))).unwrap();
    machine.run(&["configure", "--node-label", "a=b", "--restart"]).ok();
    assert_eq!(machine.run(&DOCTOR).ok().faults(), [""; 0]);
    machine.write("hns/networks.json", "[]");
    machine.run(&["status"]).ok().has(json!({"healthy": false}));
}

#[test]
fn the_proxy_of_internet_settings_is_used_as_http_proxy_is() {
    const SETTINGS: &str = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Internet Settings";
    let machine = Machine::boot();
    // Only the mirror, which acts as the proxy, knows this address.
    let install = || {
        machine.run(&[
            "--dry-run",
            "--retries",
            "0",
            "--version",
            V1,
            "--artifact-url",
            "http://192.0.2.1/releases",
        ])
    };
    let proxy = machine.mirror.server.address;
    machine.set_value(SETTINGS, "ProxyEnable", "REG_DWORD", "1");
    for form in [proxy.to_string(), format!("https=127.0.0.1:{};http={proxy}", closed_port())] {
        machine.set_value(SETTINGS, "ProxyServer", "REG_SZ", &form);
        install().ok().check("host.proxy", "warn");
    }
    machine.set_value(SETTINGS, "ProxyOverride", "REG_SZ", "192.0.2.*;<local>");
    install().fails(4, "download-failed");

    // Every service gets the machine's variables.
    machine.set_value(MACHINE, "Https_Proxy", "REG_SZ", &format!("127.0.0.1:{}", closed_port()));
    let doctor =
        [r"C:\rke2-install.exe", "doctor", "--json", "--server", "192.0.2.1", "--token", "a"];
    machine.command(&doctor).finish().check("server.proxy", "fail");
}
