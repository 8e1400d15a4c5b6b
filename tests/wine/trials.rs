//! A restart that fails puts back all that the run changed, which here includes the registry.

use crate::machine::*;
use crate::support::run::eventually;
use crate::upgrades::{assert_runs, in_the_background, joined};
use serde_json::json;
use std::fs;
use std::io::read_to_string;

/// The stand-in dies of this node name.
const BAD_CHANGE: [&str; 12] = [
    "configure",
    "--node-name",
    "fatal",
    "--registries-from",
    r"C:\registries.yaml",
    "--proxy",
    "http://127.0.0.1:9",
    "--skip-check",
    "registry",
    "--restart",
    "--timeout",
    "20s",
];

fn settings(machine: &Machine) -> [Option<String>; 3] {
    let read = |name: &str| fs::read_to_string(machine.path("etc/rancher/rke2").join(name)).ok();
    [read("config.yaml"), read("registries.yaml"), Some(machine.value(SERVICE, "Environment").1)]
}

#[test]
fn the_config_the_registries_and_the_proxy_come_back_also_after_a_kill() {
    let machine = joined();
    machine.write("registries.yaml", "mirrors: {}\r\n");
    let before = settings(&machine);
    let assert_it_goes_back = || {
        machine.run(&BAD_CHANGE).fails(6, "unhealthy").has(json!({"rolled_back": true}));
        assert_eq!(settings(&machine), before);
        let report = machine.path("var/lib/rancher/rke2-install/failed-start.zip");
        let mut zip = zip::ZipArchive::new(fs::File::open(&report).unwrap()).unwrap();
        let mut texts = (0..zip.len()).map(|at| read_to_string(zip.by_index(at).unwrap()).unwrap());
        assert!(texts.any(|text| text.contains("this release crashes at once")));
        fs::remove_file(report).unwrap();
        assert_runs(&machine, V1);
    };
    assert_it_goes_back();

    let starts = || fs::read(machine.path("var/lib/rancher/rke2/agent/logs/starts")).unwrap();
    let earlier_starts = starts();
    let mut run = in_the_background(&machine, &BAD_CHANGE);
    eventually("the service starts with the change", || starts() != earlier_starts);
    run.kill().unwrap();
    run.wait().unwrap();
    for (now, before) in settings(&machine).iter().zip(&before) {
        assert_ne!(now, before);
    }
    assert_it_goes_back();
}
