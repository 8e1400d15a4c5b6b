//! What people type out of habit from rke2, kubectl, kubeadm and k0sctl, and what does that here.

const NAME_THE_RELEASE_IN_THE_FILE: &str = "Set `version` in the cluster file, and run \
    `rke2-install cluster apply`. `rke2-install cluster plan --to VERSION` lists the steps first.";
pub const REMOVE_ONE_HOST: &str = "To remove one host, give it `state: absent` in the cluster \
    file, and run `rke2-install cluster apply`.";
pub const RESET_A_SERVER: &str = "`rke2-install restore FILE` does the reset, from a backup or a \
    snapshot. To keep this server's data after a lost quorum, first run \
    `rke2-install backup --output FILE`.";
pub const RESET_A_CLUSTER: &str = "`rke2-install cluster restore FILE` does the reset, from a \
    backup. To keep the cluster's data after a lost quorum, first run \
    `rke2-install cluster backup --output FILE`.";
const MAKE_A_KUBECONFIG: &str = "That is kubectl's work. `rke2-install generate kubeconfig` on a \
    server prints a kubeconfig for it, and `rke2-install status` shows what is not well.";

/// Each row has the starts of command lines, and the answer to them.
const COMMANDS: &[(&str, &str)] = &[
    (
        "init, create, up, setup, bootstrap, deploy, run",
        "`rke2-install --start` creates a cluster on this machine. For several hosts, \
         `rke2-install cluster init HOST...` prints a cluster file.",
    ),
    (
        "join, add, add-node, worker, install join, install worker",
        "On the new node, run `rke2-install --server HOST --token-file FILE`. \
         `rke2-install generate join` on a server prints the whole line.",
    ),
    (
        "master, controller, control-plane, install master, install controller",
        "Run `rke2-install --type server --start`. To join a cluster, add --server and \
         --token-file.",
    ),
    (
        "update",
        "`rke2-install upgrade` moves RKE2 to a later release. `rke2-install self update` replaces \
         this tool.",
    ),
    (
        "apply, cluster.yaml",
        "`rke2-install cluster apply -f FILE` makes the hosts match a cluster file. For a manifest \
         of Kubernetes, run `rke2-install configure --manifest FILE` on a server.",
    ),
    (
        "reset, remove, destroy, down, purge, clean, cleanup, leave",
        "`rke2-install uninstall` removes RKE2 from this machine, and with --leave the node leaves \
         its cluster first. `rke2-install cluster uninstall` removes it from every host.",
    ),
    (
        "delete",
        "Pods and other objects are deleted with kubectl. To remove RKE2 itself from this \
         machine, run `rke2-install uninstall`.",
    ),
    (
        "delete node, delete nodes, delete no, remove node, node remove, node delete, delete-node",
        "On a node that runs, use `rke2-install uninstall --leave`. For a dead one, run \
         `rke2-install remove-node NAME` on a server.",
    ),
    (
        "get nodes, get node, get no, node, nodes, list, ls, ps, info, cluster-info, health, show",
        "`rke2-install status` shows this node, and `rke2-install cluster status` every host. For \
         kubectl, `rke2-install generate kubeconfig` on a server prints a kubeconfig.",
    ),
    ("get, describe, exec, top, label, taint, kubectl", MAKE_A_KUBECONFIG),
    (
        "check, check-config, preflight, diagnose, debug, troubleshoot, support-bundle",
        "`rke2-install doctor` checks this machine, and with --report writes a file for a \
         bug report.",
    ),
    (
        "version",
        "`rke2-install -V` shows this tool's version, and `rke2-install status` that of RKE2. \
         `rke2-install versions` lists the releases.",
    ),
    ("channels, releases", "`rke2-install versions` shows the channels and their releases."),
    (
        "token, generate token, get token",
        "On a server, `rke2-install generate agent-token` prints a token for agents, and \
         `rke2-install generate join` the line that joins a node.",
    ),
    (
        "token list, token delete",
        "RKE2's own program does that, with `rke2 token list` and `rke2 token delete ID`.",
    ),
    ("token rotate", "Run `rke2-install cluster rotate token`."),
    (
        "drain, cordon",
        "`rke2-install stop --drain` drains this node and stops it. `restart` and `upgrade` take \
         --drain too.",
    ),
    ("uncordon", "After a drain, `rke2-install start` uncordons this node once it is healthy."),
    ("kill, killall", "`rke2-install stop --pods` does what rke2-killall.sh does."),
    ("enable", "`rke2-install install --start` enables the service, and starts it."),
    (
        "reload",
        "`rke2-install configure --restart` restarts the service if its files have changed.",
    ),
    (
        "config, set, edit, configure set",
        "`rke2-install configure --set KEY=VALUE` changes config.yaml, and --restart applies that.",
    ),
    (
        "config images, images, pull, bundle, airgap",
        "`rke2-install download --images --output DIR` fetches a release and its images.",
    ),
    (
        "etcd-snapshot, snapshot, etcd, backup save, backup create",
        "`rke2-install backup --output FILE` saves a snapshot with the token and the config. \
         `rke2-install restore FILE` takes such a backup, or a snapshot of RKE2's.",
    ),
    (
        "certificate, certificates, certs, cert, cluster rotate certs, cluster rotate certificates",
        "`rke2-install status` shows the first certificate to expire. A restart renews those that \
         expire soon, and keeps their keys: `rke2-install restart`, or \
         `rke2-install cluster restart`. For new keys, stop the node and run \
         `rke2 certificate rotate`.",
    ),
    (
        "certificate rotate-ca",
        "RKE2's own program does that, with `rke2 certificate rotate-ca`. A restart renews no CA.",
    ),
    ("downgrade, revert, undo", "`rke2-install rollback` returns to the previous release."),
    (
        "upgrade plan",
        "`rke2-install versions --to VERSION` lists the steps for this node, and \
         `rke2-install cluster plan --to VERSION` those for a cluster file.",
    ),
    ("upgrade apply, upgrade node, upgrade to", "Run `rke2-install upgrade --version VERSION`."),
    ("cluster upgrade, cluster update", NAME_THE_RELEASE_IN_THE_FILE),
    (
        "cluster install, cluster create, cluster up, cluster deploy, cluster new, cluster setup",
        "`rke2-install cluster init HOST...` prints a cluster file, and \
         `rke2-install cluster apply --new` creates that cluster.",
    ),
    (
        "cluster join, cluster add, cluster add-node, cluster scale",
        "Add the host to the cluster file, and run `rke2-install cluster apply`.",
    ),
    (
        "cluster remove, cluster remove-node, cluster leave, cluster delete node, \
         cluster delete host",
        REMOVE_ONE_HOST,
    ),
    (
        "cluster configure, cluster config, cluster set, cluster edit",
        "Put the setting under `config` in the cluster file, and run `rke2-install cluster apply`.",
    ),
    (
        "cluster reset, cluster delete, cluster destroy, cluster down",
        "`rke2-install cluster uninstall` removes RKE2 from every host. To remove only one, give \
         it `state: absent` in the cluster file, and run `rke2-install cluster apply`.",
    ),
    ("diff, cluster diff", "`rke2-install cluster apply --dry-run` shows what would change."),
    (
        "cluster get, cluster nodes, cluster list, cluster info, cluster health",
        "`rke2-install cluster status` shows every host. For kubectl, \
         `rke2-install cluster kubeconfig` prints a kubeconfig.",
    ),
    ("cluster check", "Run `rke2-install cluster doctor`, or `rke2-install cluster validate`."),
    (
        "rancher install, rancher join",
        "Run `rke2-install rancher register`, with the arguments of Rancher's \
         registration command.",
    ),
    (
        "self uninstall, self remove",
        "Delete its file, whose path `rke2-install self install --dry-run` shows.",
    ),
    (
        "cluster drain, cluster cordon",
        "`rke2-install cluster reboot --limit HOST` drains a host, and reboots it. To keep \
         it down, run `rke2-install stop --drain` on it.",
    ),
    (
        "generate config",
        "`rke2-install generate kubeconfig` prints a kubeconfig, and \
         `rke2-install cluster init HOST...` a cluster file.",
    ),
    (
        "secrets-encrypt, backup list, backup ls, etcd-snapshot list, etcd-snapshot ls, \
         etcd-snapshot delete, etcd-snapshot prune",
        "RKE2's own program does that, with `rke2 secrets-encrypt` and `rke2 etcd-snapshot`.",
    ),
    ("self upgrade", "Run `rke2-install self update`."),
];

/// Each row has commands, flags that they lack, and the answer. A name covers the commands below
/// it.
const FLAGS: &[(&str, &str, &str)] = &[
    ("cluster apply", "version channel to", NAME_THE_RELEASE_IN_THE_FILE),
    (
        "rollback",
        "version channel to",
        "It returns to the previous release. To name one, run `rke2-install upgrade \
         --version VERSION`.",
    ),
    (
        "install, upgrade, configure",
        "f cluster-file",
        "For RKE2's config.yaml, use --config-from FILE. For a cluster file, run \
         `rke2-install cluster apply -f FILE`.",
    ),
    (
        "install, upgrade, configure, start, restart, restore, rejoin",
        "cluster-reset cluster-reset-restore-path",
        RESET_A_SERVER,
    ),
    ("cluster", "cluster-reset cluster-reset-restore-path", RESET_A_CLUSTER),
    (
        "install",
        "cluster-init",
        "A server without --server creates a cluster: `rke2-install --start`.",
    ),
    (
        "install, configure",
        "debug",
        "--verbose shows more of this run. For RKE2's own log, use --set debug=true.",
    ),
    ("restore, cluster restore, verify", "from file f input backup snapshot", OPERAND),
    ("remove-node", "name node node-name", OPERAND),
    ("logs", "u fu eu xeu unit component", OPERAND),
    ("cluster init, cluster import, cluster logs", "host hosts server servers node", OPERAND),
    (
        "cluster apply, cluster restart, cluster reboot",
        "drain no-drain drain-timeout drain-skip concurrency",
        "Set that under `rollout` in the cluster file, which has `drain` and `at-once`.",
    ),
    (
        "cluster",
        "user u i identity key port jump ssh-user ssh-key ssh-config",
        "Set that under `ssh` in the cluster file, which has `user`, `port`, `identity` \
         and `jump`.",
    ),
    ("cluster apply, cluster init", "server", "Set `address` in the cluster file."),
    (
        "cluster apply, cluster init",
        "token token-file",
        "Set `token: {file: PATH}` in the cluster file.",
    ),
    ("cluster apply", "artifact-path", "Set `source: {bundle: DIR}` in the cluster file."),
    ("cluster apply", "prepare-host", "Set `prepare-host: true` in the cluster file."),
    (
        "cluster apply, cluster init",
        "set config-from",
        "Put the settings under `config` in the cluster file.",
    ),
    ("cluster uninstall", "limit host node", REMOVE_ONE_HOST),
    (
        "configure",
        "version channel",
        "It keeps the release. To change that, run `rke2-install upgrade --version VERSION`.",
    ),
    (
        "configure",
        "start",
        "--restart applies the change to a running service, and `rke2-install start` starts one.",
    ),
    ("logs", "fn nf", "Write the letters apart, as in `rke2-install logs -f -n 20`."),
    ("cluster init", "output o f", "It prints the file, so add `>cluster.yaml`."),
];
const OPERAND: &str = "Give that without a flag.";

/// Each row has flags of other tools, and ours for the same purpose, the likeliest first.
const SYNONYMS: &[(&str, &str)] = &[
    ("to target release kubernetes-version k8s-version rke2-version", "version to agent-version"),
    ("version channel", "to agent-version version"),
    ("config config-file c", "cluster-file config-from"),
    ("f file filename", "cluster-file output"),
    ("o out path dir dest", "output report output-dir"),
    ("output", "report json"),
    ("o format", "json"),
    ("tail since", "lines"),
    ("watch w", "follow wait"),
    ("debug", "verbose"),
    ("silent", "quiet"),
    ("confirm assume-yes auto-approve non-interactive", "yes"),
    ("check diff noop what-if whatif", "dry-run"),
    ("ignore-preflight-errors skip skip-checks skip-preflight", "skip-check"),
    ("s url server-url join", "server"),
    ("t", "token"),
    ("d", "data-dir"),
    ("server host", "address"),
    ("n name hostname", "node-name"),
    ("role", "type"),
    ("ip address", "node-ip"),
    ("l label labels", "node-label"),
    ("taint taints", "node-taint"),
    ("san apiserver-cert-extra-sans control-plane-endpoint", "tls-san"),
    ("discovery-token-ca-cert-hash", "ca-checksum"),
    ("airgap air-gap offline bundle", "artifact-path"),
    ("mirror", "artifact-url"),
    ("registries", "registries-from"),
    ("http-proxy https-proxy", "proxy"),
    ("l host hosts node nodes only", "limit"),
    ("purge all", "delete-datastore pods"),
    ("now", "start restart"),
];

/// Each row has a flag of kubeadm, and the key of config.yaml for the same purpose.
const KEYS: [(&str, &str); 5] = [
    ("pod-network-cidr", "cluster-cidr"),
    ("apiserver-advertise-address", "advertise-address"),
    ("service-dns-domain", "cluster-domain"),
    ("image-repository", "system-default-registry"),
    ("cri-socket", "container-runtime-endpoint"),
];

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

pub fn of_a_command(start: &str) -> Option<&'static str> {
    let row = COMMANDS.iter().find(|(starts, _)| starts.split(", ").any(|known| known == start));
    row.map(|(_, answer)| *answer)
}

pub fn of_a_flag(command: &str, flag: &str) -> Option<String> {
    let (_, _, answer) = FLAGS.iter().find(|(commands, flags, _)| {
        crate::cli::offers::is_among(command, commands) && lists(flags, flag)
    })?;
    Some(match crate::cli::help::example(command) {
        Some(example) if *answer == OPERAND => format!("{OPERAND} An example is `{example}`."),
        _ => (*answer).to_owned(),
    })
}

pub fn synonyms(flag: &str) -> impl Iterator<Item = &'static str> {
    SYNONYMS.iter().filter(move |(theirs, _)| lists(theirs, flag)).map(|(_, ours)| *ours)
}

pub fn key(flag: &str) -> Option<&'static str> {
    KEYS.iter().find(|(theirs, _)| *theirs == flag).map(|(_, key)| *key)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::offers;

    #[test]
    fn each_command_in_an_answer_parses() {
        let answers = COMMANDS.iter().map(|row| row.1).chain(FLAGS.iter().map(|row| row.2));
        let quoted = answers.flat_map(|answer| answer.split('`').skip(1).step_by(2));
        let lines = quoted.filter_map(|text| text.strip_prefix("rke2-install "));
        // `-V` is answered before the parser.
        for line in lines.filter(|line| *line != "-V") {
            let arguments: Vec<_> = line.split(' ').map(Into::into).collect();
            assert!(crate::cli::parse(&arguments).is_ok(), "{line}");
        }
    }

    #[test]
    fn each_synonym_leads_to_a_flag_or_a_key() {
        let cli = offers::command();
        let commands = offers::commands_below(&cli);
        for long in SYNONYMS.iter().flat_map(|(_, ours)| ours.split(' ')) {
            assert!(commands.iter().any(|(_, command)| offers::has(command, long)), "{long}");
        }
        assert!(KEYS.iter().all(|(_, key)| crate::config::keys::lookup(key).is_some()));
    }
}
