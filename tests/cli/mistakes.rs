//! Ordinary mistakes get the form that was meant, and help offers what a command uses.

use crate::node::*;
use crate::support::run::{Finish, Run};

/// Each row has what was typed, and what the fix must say.
type Table = [(&'static str, &'static str)];

const WRONG_LEVEL: &Table = &[
    ("kubeconfig", "rke2-install generate kubeconfig"),
    ("kubeconfig --help", "rke2-install cluster kubeconfig"),
    ("join", "rke2-install generate join"),
    ("update", "rke2-install upgrade"),
    ("apply", "rke2-install cluster apply"),
    ("validate", "rke2-install cluster validate"),
    ("register", "rke2-install rancher register"),
    ("completion bash", "rke2-install generate completions"),
    ("cluster upgrade", "Set `version` in the cluster file"),
    ("cluster install", "rke2-install cluster apply --new"),
    ("cluster join w1", "Add the host to the cluster file"),
    ("cluster remove-node w1", "state: absent"),
    ("cluster rotate-token", "rke2-install cluster rotate token"),
    ("cluster aply", "Did you mean apply?"),
    ("status cluster", "rke2-install cluster status"),
    ("upgrade cluster", "rke2-install cluster apply"),
    ("rancher status", "`rke2-install status`"),
    ("rancher install", "rke2-install rancher register"),
    ("self upgrade", "rke2-install self update"),
    ("generate token", "rke2-install generate agent-token"),
    ("cluster stop", "`rke2-install stop`, on one node"),
    ("self uninstall", "Delete its file"),
    ("log", "Did you mean logs?"),
    ("version", "rke2-install -V"),
    ("-v", "rke2-install -V"),
    ("status -f cluster.yaml", "rke2-install cluster status"),
];

const STRAY_WORDS: &Table = &[
    ("backup out.tar", "rke2-install backup --output out.tar"),
    ("backup /mnt/backups/", "rke2-install backup --output-dir DIR"),
    ("cluster backup out.tar", "rke2-install cluster backup --output out.tar"),
    ("cluster apply cluster.yaml", "rke2-install cluster apply -f cluster.yaml"),
    ("cluster status prod.yml", "rke2-install cluster status -f prod.yml"),
    ("cluster restart w1", "rke2-install cluster restart --limit HOST"),
    ("cluster apply --limit s1 s2", "Repeat --limit"),
    ("cluster plan v1.34", "rke2-install cluster plan --to v1.34"),
    ("cluster apply v1.34", "Set `version` in the cluster file"),
    ("upgrade v1.34", "rke2-install upgrade --version v1.34"),
    ("upgrade latest", "rke2-install upgrade --channel latest"),
    ("-v v1.33.1+rke2r1", "--version v1.33.1+rke2r1"),
    ("rollback v1.33", "rke2-install upgrade --version"),
    ("install config.yaml", "--config-from config.yaml"),
    ("configure cni=cilium", "--set KEY=VALUE"),
    ("configure --set disable rke2-coredns", "--set KEY=VALUE"),
    ("rejoin s1", "rke2-install rejoin --server HOST"),
    ("doctor report.zip", "--report report.zip"),
    ("generate kubeconfig admin.yaml", "--output admin.yaml"),
    ("cluster uninstall w1", "state: absent"),
    ("—version v1.34", "Type -- in its place"),
    ("stop drain", "Did you mean --drain?"),
    ("restart w1", "acts on this machine"),
    ("restore", "rke2-install restore /mnt/backups/rke2.tar"),
];

const FLAGS_OF_RKE2: &Table = &[
    ("--disable rke2-ingress-nginx", "--set disable=rke2-ingress-nginx"),
    ("--write-kubeconfig-mode 644", "--set write-kubeconfig-mode=644"),
    ("server --write-kubeconfig-mode=0644", "--set write-kubeconfig-mode=0644"),
    ("--selinux --start", "--set selinux=true"),
    ("configure --kubelet-arg max-pods=200", "--set kubelet-arg=VALUE"),
    ("--cluster-cdir 10.0.0.0/16", "--set cluster-cidr=10.0.0.0/16"),
    ("restart --etcd-s3", "rke2-install configure --set etcd-s3=true"),
    ("start --cni cilium", "`configure`"),
    ("cluster apply --cni cilium", "`cni: cilium` under `config`"),
    ("cluster init s1 --disable rke2-coredns", "`disable: rke2-coredns` under `config`"),
    ("server --cluster-reset", "rke2-install restore FILE"),
    ("server --cluster-reset", "rke2-install backup --output FILE"),
    ("start --cluster-reset", "rke2-install restore FILE"),
    ("restart --cluster-reset", "rke2-install restore FILE"),
    ("stop --cluster-reset", "rke2-install restore FILE"),
    ("server --cluster-rest", "rke2-install restore FILE"),
    ("configure cluster-reset", "rke2-install restore FILE"),
    ("cluster apply --cluster-reset", "rke2-install cluster restore FILE"),
    ("cluster apply --cluster-reset-restore-pth x", "rke2-install cluster restore FILE"),
    ("server --config config.yaml", "--config-from"),
    ("server -c config.yaml", "--config-from"),
    ("etcd-snapshot save", "rke2-install backup"),
    ("etcd-snapshot restore", "rke2-install restore"),
    ("etcd-snapshot prune", "`rke2 etcd-snapshot`"),
    ("certificate rotate", "rke2-install restart"),
    ("certificate rotate", "`rke2 certificate rotate`"),
    ("certificate rotate-ca", "`rke2 certificate rotate-ca`"),
    ("token delete abcdef", "`rke2 token delete ID`"),
    ("token rotate", "rke2-install cluster rotate token"),
    ("killall", "rke2-install stop --pods"),
];

const HABITS: &Table = &[
    ("upgrade --to v1.34", "--version v1.34"),
    ("versions --version v1.34", "--to v1.34"),
    ("cluster apply --version v1.34", "Set `version` in the cluster file"),
    ("init", "rke2-install --start"),
    ("reset", "rke2-install uninstall"),
    ("cluster reset", "rke2-install cluster uninstall"),
    ("get nodes", "rke2-install status"),
    ("get pods -A", "kubectl"),
    ("drain w1", "rke2-install stop --drain"),
    ("delete node w1", "rke2-install remove-node NAME"),
    ("delete nodes w1", "rke2-install remove-node NAME"),
    ("delete pod x", "kubectl"),
    ("delete -f app.yaml", "kubectl"),
    ("cluster delete node w1", "To remove one host"),
    ("cluster delete w1", "state: absent"),
    ("cluster reset w1", "state: absent"),
    ("apply -f cluster.yaml", "rke2-install cluster apply -f FILE"),
    ("-f cluster.yaml", "rke2-install cluster apply -f FILE"),
    ("cluster apply --config k0sctl.yaml", "--cluster-file"),
    ("cluster apply -c k0sctl.yaml", "--cluster-file"),
    ("cluster apply --user ops", "under `ssh`"),
    ("cluster apply --dry-run=client", "--dry-run without a value"),
    ("cluster logs w1 -f", "--follow"),
    ("cluster logs -f w1", "--follow"),
    ("join 192.0.2.1:6443 --token abcdef.0123456789abcdef", "--server HOST"),
    ("token create", "rke2-install generate agent-token"),
    ("upgrade plan", "rke2-install versions --to"),
    ("upgrade apply v1.34", "rke2-install upgrade --version"),
    ("--pod-network-cidr 10.244.0.0/16", "--set cluster-cidr=10.244.0.0/16"),
    ("--kubernetes-version v1.34", "--version v1.34"),
    ("--ignore-preflight-errors all", "--skip-check"),
    ("--type worker", "--type agent"),
    ("--role agent", "--type"),
    ("upgrade --start", "It is for `install`"),
    ("upgrade --latest", "--channel latest"),
    ("--node_name n1", "Did you mean --node-name?"),
    ("logs --tail 5", "--lines"),
    ("status -o json", "--json"),
    ("backup -o out.tar", "--output"),
    ("uninstall --force", "--yes"),
    ("restore --from out.tar", "without a flag"),
    ("doctor -t secret", "--token"),
    ("status -Channel latest", "`install`"),
];

fn run(node: &Node, line: &str) -> Run {
    node.run(&line.split(' ').collect::<Vec<_>>())
}

#[test]
fn a_mistake_gets_the_form_that_was_meant_and_does_nothing() {
    let node = Node::new(&[V1]);
    let mut wrong = Vec::new();
    for (line, meant) in [WRONG_LEVEL, STRAY_WORDS, FLAGS_OF_RKE2, HABITS].concat() {
        let run = run(&node, line);
        if run.code != Some(2) || !run.fix().contains(meant) {
            wrong.push(format!("{line}: no {meant:?} in:\n{}", run.stderr));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(node.tree().is_empty() && node.mirror.server.take_requests().is_empty());
}

#[test]
fn no_answer_repeats_what_may_be_a_secret() {
    let node = Node::new(&[]);
    for line in [
        "K10abc::server:hunter",
        "--server s1 hunter",
        "agent hunter",
        "join s1 hunter",
        "rejoin --server s1 hunter",
        "generate join hunter",
        "backup hunter.0123456789abcdef",
        "configure token=hunter",
        "configure agent-token hunter",
        "https://me:hunter@s1",
        "--agent-token hunter",
        "--etcd-s3-secret-key=hunter",
        "--datastore-endpoint postgres://me:hunter@db",
        "--etcd-s3-proxy http://me:hunter@proxy",
        "--kube-apiserver-arg oidc-client-secret=hunter",
        "cluster apply --token hunter",
        "-thunter",
        "--tokenhunter",
        "--ca-checksum K10abc::server:hunter",
        "logs hunter.0123456789abcdef",
    ] {
        run(&node, line).fails(2, "usage").never_says("hunter");
    }
}

#[test]
fn v_shows_the_details_of_an_install_that_was_asked_for() {
    let node = Node::new(&[V1]);
    run(&node, "install -v").ok();
    node.assert_has(V1);
}

#[test]
fn logs_takes_the_short_flags_of_tail() {
    let node = Node::installed();
    node.write(&format!("{DATA}/agent/logs/kubelet.log"), "first\nsecond\nthird\n");
    for count in [&["-n", "2"][..], &["-n2"]] {
        let shown = node.for_people(&[&["logs", "kubelet"], count].concat()).finish().ok();
        shown.says("second").never_says("first");
    }
    // Following never ends, so its conflict with `--json` shows what `-f` means.
    run(&node, "logs -f kubelet").fails(2, "usage").says("--follow");
}

fn help(line: &str) -> Run {
    program().args(line.split(' ')).finish().ok()
}

#[test]
fn help_groups_the_commands_by_task() {
    help("-h").says("Back up and recover:\n  backup ").never_says("Commands:");
    help("cluster -h").says("Write the cluster file:\n  init ").never_says("Commands:");
}

#[test]
fn a_command_offers_only_its_own_flags_and_still_accepts_the_shared_ones() {
    help("upgrade --help").says("--drain").never_says("--founder").never_says("--yes");
    help("logs --help").says("--follow").never_says("--yes").never_says("--dry-run");
    help("cluster apply --help").says("--yes").never_says("--root");
    let node = Node::installed();
    run(&node, &format!("upgrade --version {V2} --yes --restart --node-name n1")).ok();
}

#[cfg(unix)]
#[test]
fn self_install_says_how_to_reach_it_if_sudo_will_not() {
    let node = Node::new(&[]);
    let install = || run(&node, "self install --dry-run").ok();
    install().never_says("sudo");
    node.write("etc/sudoers", "Defaults    secure_path = /sbin:/bin:/usr/sbin:/usr/bin\n");
    node.write("etc/sudoers.d/old.rpmsave", "Defaults !secure_path\n");
    let fix = install().check("host.path", "warn").fix_of("host.path");
    assert!(
        fix.contains("`sudo ln -s /usr/local/bin/rke2-install /usr/bin/rke2-install`"),
        "{fix}"
    );
    for mended in
        ["Defaults env_reset, secure_path=\"/usr/local/bin:/bin\"", "Defaults !secure_path"]
    {
        node.write("etc/sudoers.d/site", mended);
        install().never_says("sudo");
    }
    node.write("etc/sudoers.d/site", "# Defaults !secure_path\nDefaults:ann !secure_path\n");
    install().check("host.path", "warn");
    node.write("usr/bin/rke2-install", "");
    install().never_says("sudo");
}
