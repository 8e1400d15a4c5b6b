//! The Windows build against Wine's registry and service manager. These tests run on Linux and
//! start Wine themselves, so that they can "reboot" it. `ci/windows.sh rig` runs them.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

#[path = "../cluster/acceptance.rs"]
#[allow(dead_code)]
mod acceptance;
#[path = "../systemd/cgroups.rs"]
mod cgroups;
#[path = "../systemd/container.rs"]
#[allow(dead_code, unused_imports)]
mod container;
#[path = "../cluster/machines.rs"]
#[allow(dead_code)]
mod machines;
#[path = "../cluster/overlay.rs"]
#[allow(dead_code)]
mod overlay;
#[path = "../cluster/rack.rs"]
#[allow(dead_code)]
mod rack;
#[path = "../cluster/site.rs"]
#[allow(dead_code)]
mod site;

mod bgp;
mod doctor;
mod end_to_end;
mod firewall;
mod health;
mod install;
mod jobs;
mod machine;
mod member;
mod mounts;
mod network;
mod over_ssh;
mod preparation;
mod provisioning;
mod rancher;
mod readiness;
mod removal;
mod services;
mod shipped;
mod ssh_host;
mod tool;
mod trials;
mod trust;
mod upgrades;
mod upkeep;
mod userdata;
