use crate::container::*;
use crate::services::{join, supervisor};
use crate::support::run::Finish;
use serde_json::json;

/// What a node with pods has, and beside each thing something that is not RKE2's.
const PODS: &str = r#"
    data=/srv/rke2; pod=/var/lib/kubelet/pods/1/volumes
    mkdir -p $data/data/v1.33.0-rke2r1-ba9876543210/bin /srv/volume /srv/bystander "$pod/same disk" $pod/dead /var/lib/kubelet/plugins/csi /run/k3s/rootfs
    cp /bin/dash $data/data/v1.33.0-rke2r1-ba9876543210/bin/containerd-shim-runc-v2
    echo precious >/srv/volume/file
    mount --bind /srv/volume "$pod/same disk"
    mount --bind /srv/volume /var/lib/kubelet/plugins/csi
    mount -t tmpfs tmpfs /run/k3s/rootfs
    mount -t tmpfs tmpfs /srv/bystander
    setsid -f $data/data/v1.33.0-rke2r1-ba9876543210/bin/containerd-shim-runc-v2 -c 'cd /run/k3s/rootfs; sh -c "sleep 701; :"; :' >/dev/null 2>&1
    setsid -f sleep 702 >/dev/null 2>&1
    # A file system whose server never answers.
    setsid -f sh -c "exec 9<>/dev/fuse; mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 dead $pod/dead; exec sleep 703" >/dev/null 2>&1
    ip netns add cni-1; ip netns add mine
    ip link add cni0 type bridge; ip link add pod0 type veth peer name pod0-peer; ip link set pod0 master cni0
    ip link add flannel.1 type bridge; ip link add mine0 type bridge
    for tool in iptables-nft iptables-legacy ip6tables-nft; do
        $tool -N KUBE-FIREWALL; $tool -N cali-INPUT; $tool -N MINE
        $tool -A INPUT -m comment --comment 'kubernetes "health" check' -j KUBE-FIREWALL
        $tool -A KUBE-FIREWALL -j cali-INPUT
        $tool -A FORWARD -m comment --comment cali:abc -j ACCEPT
        $tool -A MINE -m comment --comment 'not KUBE- or flannel' -j ACCEPT
    done
    until grep -q fuse /proc/self/mountinfo && pgrep -fx 'sleep 701' >/dev/null; do sleep 0.1; done
"#;

fn node_with_pods() -> Container {
    let node = Container::boot();
    let _server = supervisor();
    node.run(&format!("{} --data-dir /srv/rke2", join())).ok();
    node.sh(PODS);
    node
}

#[test]
fn an_uninstall_ends_pods_mounts_and_network_and_spares_the_rest() {
    let node = node_with_pods();
    assert!(
        node.command("timeout -s KILL 1 stat /var/lib/kubelet/pods/1/volumes/dead").finish().code
            != Some(0)
    );
    let plan = node.command("rke2-install uninstall --dry-run").finish().ok();
    [
        "stop rke2-agent",
        "containerd-shim-runc-v2",
        "unmount /var/lib/kubelet/pods/1/volumes/same disk",
        "the interface pod0",
        "iptables-legacy",
        "delete /srv/rke2/agent",
    ]
    .into_iter()
    .fold(plan, |plan, line| plan.says(line));
    node.run("status").ok().has(json!({"healthy": true}));

    node.run("uninstall --yes").ok().has(json!({"leftovers": []}));
    assert_eq!(
        node.sh("cat /srv/volume/file; ls /srv; ip netns; ls /sys/class/net"),
        "precious\nbystander\nvolume\nmine\nlo\nmine0"
    );
    assert_eq!(
        node.sh("pgrep -a 'sleep|kubelet|rke2|containerd' | cut -d' ' -f2- | sort"),
        "sleep 702\nsleep 703"
    );
    assert_eq!(
        node.sh("grep -o '/var/lib/kubelet\\|/run/k3s\\|/srv/bystander' /proc/self/mountinfo"),
        "/srv/bystander"
    );
    for tool in ["iptables-nft", "iptables-legacy", "ip6tables-nft"] {
        assert_eq!(
            node.sh(&format!("{tool} -S | grep -v '^-P'")),
            "-N MINE\n-A MINE -m comment --comment \"not KUBE- or flannel\" -j ACCEPT"
        );
    }
    assert_eq!(node.sh("find /etc /usr/local /var/lib /run -xdev -name '*rke2*' -o -name rancher -o -name kubelet -o -name k3s"), "");
    assert_eq!(node.sh("systemctl show --value -p LoadState rke2-agent; systemctl --failed -q --no-legend list-units 'rke2*'"), "not-found");
    node.run("uninstall").ok().has(json!({"changed": false}));
}

#[test]
fn a_mount_that_stays_is_listed_and_never_entered() {
    let node = node_with_pods();
    node.sh(r#"setsid -f sh -c 'cd "/var/lib/kubelet/pods/1/volumes/same disk"; exec sleep 704' >/dev/null 2>&1
        mkdir /srv/rke2/agent/containerd; mount --bind /srv/volume /srv/rke2/agent/containerd
        until pgrep -fx 'sleep 704' >/dev/null; do sleep 0.1; done"#);
    node.run("uninstall -y")
        .fails(1, "leftovers")
        .says("same disk: something is mounted there")
        .says("/srv/rke2/agent/containerd: something is mounted");
    assert_eq!(node.sh("cat /srv/volume/file; ls /usr/local/bin"), "precious");

    node.sh("pkill -fx 'sleep 704'; umount /srv/rke2/agent/containerd; while pgrep -fx 'sleep 704'; do sleep 0.1; done");
    node.run("uninstall -y").ok();
    assert_eq!(
        node.sh("cat /srv/volume/file; ls /srv; ls /var/lib | grep 'kubelet\\|rancher' || true"),
        "precious\nbystander\nvolume"
    );
}

#[test]
fn an_unmount_that_hangs_is_forced() {
    let node = Container::boot();
    let _server = supervisor();
    let trace = tempfile::NamedTempFile::new().unwrap();
    node.run(&join()).ok();
    node.sh("mkdir -p /var/lib/kubelet/pods/1; mount -t tmpfs tmpfs /var/lib/kubelet/pods/1");
    // Each unmount is held up for longer than the program waits for it.
    let inner = node.command("rke2-install --json uninstall -y");
    let mut strace = std::process::Command::new("strace");
    strace
        .args(["-f", "-e", "trace=umount2", "-e", "inject=umount2:delay_enter=6s", "-o"])
        .arg(trace.path());
    strace
        .arg(inner.get_program())
        .args(inner.get_args())
        .finish()
        .ok()
        .has(json!({"leftovers": []}));
    assert!(std::fs::read_to_string(trace.path()).unwrap().contains("MNT_FORCE|MNT_DETACH"));
    assert!(!node.path("/var/lib/kubelet").exists());
}

#[test]
fn a_data_dir_that_is_a_mount_stays_mounted() {
    let node = Container::boot();
    node.sh(
        "mkdir -p /srv/disk /var/lib/rancher/rke2; mount --bind /srv/disk /var/lib/rancher/rke2",
    );
    node.run("--start").ok();
    node.run("uninstall -y").fails(3, "check-failed").check("node.datastore", "fail");
    node.run("uninstall -y --keep-data").ok();
    node.sh("mountpoint /var/lib/rancher/rke2; test -e /srv/disk/server/db/etcd/name");
    node.run("--start").ok();
    node.run("uninstall -y --delete-datastore").ok();
    assert_eq!(node.sh("mountpoint -q /var/lib/rancher/rke2; ls -A /srv/disk"), "");
}

#[test]
fn a_terminal_is_asked_once() {
    let node = Container::boot();
    node.run("").ok();
    let answering = |answer: &str| {
        node.command(&format!("echo {answer} | script -qec 'rke2-install uninstall' /dev/null"))
            .finish()
            .says("[y/N]")
    };
    assert_eq!(answering("n").code, Some(3));
    node.run("status").ok().has(json!({"installed": true}));
    answering("y").ok();
    node.run("status").ok().has(json!({"installed": false}));
}
