//! What a newcomer sees first: the quick start over ssh, and the run in the README's picture.

use crate::helm::{self, Chart};
use crate::machines::OLD;
use crate::site::Site;
use crate::support::advice::quick_start;
use crate::support::run::Finish;

#[test]
fn the_quick_start_creates_a_cluster_as_it_is_printed() {
    let site = Site::boot(&["s1", "s2", "s3", "w1", "w2"]);
    let [commands] = quick_start("a-cluster-over-ssh", "sh");
    let nodes = "kubectl --kubeconfig admin.yaml get nodes -o jsonpath='{..metadata.name}'";
    // The hosts cannot reach GitHub, and the stand-in cannot find its own address.
    let (init, rest) = commands.split_once('\n').unwrap();
    let keys =
        format!("config: {{node-ip: auto}}\nsource: {{url: \"{}\"}}", site.mirror.releases_url());
    let mut session = site.as_ops(&format!("{init}\necho '{keys}' >>cluster.yaml\n{rest}{nodes}"));
    session.env("INSTALL_RKE2_CHANNEL_URL", site.mirror.channels_url());
    assert_eq!(session.finish().ok().stdout.lines().last(), Some("s1 s2 s3 w1 w2"));
}

/// ci/picture.sh draws the lines that begin with `screen: `.
#[test]
fn the_picture_shows_a_rollout_that_stops_before_the_agent() {
    let site = Site::boot(&["s1", "w1"]);
    helm::switch_on(site.host("s1"));
    helm::ship(site.host("s1"), OLD, &Chart::new("rke2-coredns"));
    let describe = |of_the_servers: &str, of_the_agents: &str| {
        let servers = format!("servers: {{hosts: [s1], {of_the_servers}}}");
        site.describe(
            OLD,
            &format!("{servers}\nagents: {{all: {{hosts: [w1], {of_the_agents}}}}}"),
        );
    };
    describe("", "");
    site.run("apply --new").ok();
    site.write("dns.yaml", helm::config("rke2-coredns", "replicas: three"));
    describe("manifests: dns.yaml", "config: {kubelet-arg: [max-pods=200]}");

    let command = "rke2-install cluster apply --yes --timeout 30s";
    let run = site.as_ops(&format!("echo '$ {command}'; {command} 2>&1")).finish();
    run.stdout.lines().for_each(|line| println!("screen: {line}"));
    assert_eq!(run.code, Some(6));
    run.says("want integer").says("dns.yaml");
    assert_eq!(site.starts(&["w1"]), [1]);
}
