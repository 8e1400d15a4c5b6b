//! An upgrade has the real containerd pull the new images before it stops anything.

use crate::cluster::*;
use crate::machine::*;
use crate::registry::HEAVY;
use serde_json::json;

/// From the stop of the service until it is ready again, as systemd has recorded it.
fn outage_in_seconds(guest: &Guest) -> u64 {
    let moment = |name: &str| -> u64 {
        let ask = format!("systemctl show --value -p {name}TimestampMonotonic rke2-server");
        guest.sh(&ask).parse().unwrap()
    };
    (moment("ActiveEnter") - moment("ActiveExit")) / 1_000_000
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn a_missing_image_stops_the_upgrade_and_a_slow_one_is_there_in_time() {
    let guest = etcd_only_server();
    let process = || guest.sh("systemctl show --value -p MainPID rke2-server");
    let before = process();
    guest.publish("v1.34.3+rke2r2", "no-image-etcd");
    guest
        .run(&format!("upgrade {SOURCES}"))
        .fails(3, "check-failed")
        .check("images.pull", "fail")
        .says("hardened-etcd:v1.34.3-rke2r2-lacking")
        .has(json!({"changed": false}));
    assert_eq!(process(), before);

    for (release, option) in HEAVY.into_iter().zip(["", "--skip-check images.pull"]) {
        guest.publish(release, "sound");
        let run = guest.run(&format!("upgrade {SOURCES} {option}")).ok();
        assert_eq!(run.actions()[0] == "pull-images", option.is_empty());
        guest.lap(&format!("OUTAGE with {option:?}: {} s", outage_in_seconds(&guest)));
    }
}
