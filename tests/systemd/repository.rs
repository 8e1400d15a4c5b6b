//! A signed repository of stand-in packages, on a container's own loopback.

use crate::container::Container;
use crate::support::release::{Tarball, labelled, stand_in_program};
use crate::support::run::{Finish, eventually};
use std::fs;

pub const URL: &str = "http://127.0.0.1:8080";
/// A script that makes the container pass for that system.
pub const RED_HAT: &str = "printf 'ID=rocky\\nVERSION_ID=\"9.4\"\\n' >/etc/os-release; ln -s dnf /usr/bin/yum; mkdir -p /etc/yum.repos.d";

/// Each of `versions` may have a behaviour after it.
pub fn serve(node: &Container, system: &str, distribution: &str, versions: &[&str]) {
    for version in versions {
        let (version, behaviour) = version.split_once(' ').unwrap_or((version, "sound"));
        fs::write(
            node.path("/srv/release.tar"),
            Tarball::linux(labelled(&stand_in_program(), version, behaviour)).tar(),
        )
        .unwrap();
        node.sh(&format!(
            "tree=/srv/trees/{}; mkdir -p $tree; tar -xf /srv/release.tar -C $tree --no-same-owner",
            version[1..].replace('+', "~")
        ));
    }
    fs::write(node.path("/srv/repository.sh"), include_str!("repository.sh")).unwrap();
    node.sh(&format!("{system}; HOME=/root sh /srv/repository.sh {distribution}"));
    eventually("the repository is served", || {
        node.command("ss -ltn | grep :8080").finish().code == Some(0)
    });
}

pub fn packages(node: &Container) -> String {
    node.sh("rpm -qa --queryformat '%{NAME}-%{VERSION}\\n' 'rke2-*' | sort | xargs")
}
