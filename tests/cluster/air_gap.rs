//! An upgrade from a bundle with image archives.

use crate::machines::OLD;
use crate::site::*;
use crate::support::mirror::bundle;
use crate::support::release::{checksum_name, tarball_name};

const AGENT: &str = "/var/lib/rancher/rke2/agent";
const PARKED: &str = "/var/lib/rancher/rke2-install/cluster/bundle";

#[test]
fn every_node_has_the_new_images_before_a_server_is_upgraded() {
    let site = Site::boot(&["s1", "w1", "w2"]);
    let archive = tarball_name().replace("rke2.", "rke2-images.");
    let describe = |version: &str| {
        let tarball = site.mirror.get(&format!("{version}/{}", tarball_name()));
        bundle(&site.operator.path(&format!("{HOME}/bundle")), &tarball);
        site.write(&format!("bundle/{archive}"), version);
        site.operator.sh(&format!("cd {HOME}/bundle; sha256sum {archive} >>{}", checksum_name()));
        let hosts = "servers: {hosts: [s1]}\nagents: {general: {hosts: [w1, w2]}}";
        site.describe(version, &format!("source: {{bundle: bundle}}\n{hosts}"));
    };
    describe(OLD);
    site.run("apply --new").ok().never_says("Import the new images");
    site.publish(PATCH, "sound");
    describe(PATCH);
    site.run("apply --limit servers")
        .fails(3, "check-failed")
        .says("--limit leaves them out: w1, w2");

    let (w1, w2) = (site.host("w1"), site.host("w2"));
    let starts = site.starts(&["s1", "w1", "w2"]);
    w1.sh("mkdir -p /scene; echo unexpected EOF >/scene/import");
    site.run("apply").fails(6, "unhealthy").says("Import the new images").says("unexpected EOF");
    assert_eq!(site.starts(&["s1", "w1", "w2"]), starts);
    assert_eq!(w2.sh(&format!("cat {AGENT}/containerd/played-images")), format!("{OLD}\n{PATCH}"));
    assert_eq!(w2.sh(&format!("cat {AGENT}/images/{archive}")), OLD);
    w2.sh(&format!("test {AGENT}/images/rke2-next_* -ef {PARKED}/{archive}"));

    site.host_with_the_program("w2").run("uninstall --keep-data --yes").ok();
    assert_eq!(w2.sh(&format!("test ! -e {PARKED}; find {AGENT} -name 'rke2-next_*'")), "");

    w1.sh("rm /scene/import");
    let rerun = site.run("apply --limit s1,w1");
    assert_eq!(deeds(&rerun.ok()), "import w1, restart s1, restart w1");
    for host in [site.host("s1"), w1] {
        assert_eq!(host.sh(&format!("test ! -e {PARKED}; ls {AGENT}/images")), archive);
        assert_eq!(host.sh(&format!("cat {AGENT}/images/{archive}")), PATCH);
    }
}
