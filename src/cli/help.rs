//! The command line with its examples, and the manuals made from it.

use crate::cli::recovery::USUAL_FLAGS;
use crate::cli::{offers, overview};
use clap::Command;
use clap_complete::Shell;

const NAME: &str = "rke2-install";

/// Each line is a command line without the program's name, and belongs to the command that it starts with.
const EXAMPLES: &str = "\
--version v1.33.1+rke2r1      # install, and start nothing
--start                       # create a cluster
--server HOST --token TOKEN   # join one, as an agent
-V                            # show this tool's own version
install --version v1.33 --cni cilium --start
install --artifact-path bundle --server HOST --token-file token
upgrade                       # the newest patch
upgrade --channel v1.34
upgrade --drain
rollback
rollback --restore
uninstall --leave --delete-datastore
uninstall --dry-run
uninstall --yes --keep-data
configure --set kubelet-arg+=max-pods=200 --restart
status --wait --json
logs etcd --follow
logs -n 20
versions --to v1.35
start
stop --drain --pods
restart --drain
backup --output /mnt/backups/rke2.tar
backup --output-dir /mnt/backups --keep 14 --encrypt-to AGE_KEY
restore /mnt/backups/rke2.tar
restore rke2.tar.age --identity key.txt
restore s3://BUCKET/FOLDER/SNAPSHOT
restore SNAPSHOT --token-file token --version v1.33.1+rke2r1
rejoin --server HOST
remove-node NAME
doctor --report findings.zip
cluster init s1 s2 s3 w1 w2 --version v1.33 >cluster.yaml
cluster import s1 --user ops >cluster.yaml
cluster validate -f staging/cluster.yaml
cluster plan --to v1.35
cluster apply --new
cluster apply --dry-run
cluster apply --check
cluster apply --limit servers -f production.yaml
cluster status
cluster doctor
cluster logs w1 kubelet --follow
cluster kubeconfig --context production --output admin.yaml
cluster kubeconfig --user ann --group dev --ttl 8h --output ann.yaml
cluster restart --limit agents
cluster reboot --if-needed
cluster rotate token
cluster backup --output rke2.tar
cluster backup --output-dir . --keep 14 --encrypt-to AGE_KEY
cluster restore rke2.tar
cluster restore rke2.tar.age --identity key.txt
cluster uninstall --delete-datastore
generate kubeconfig --output admin.yaml
generate join --ttl 1h --os windows
generate agent-token --output token
generate cloud-init --installer-url URL --installer-sha256 HEX --start
generate userdata --installer-url URL --installer-sha256 HEX --start
generate upgrade-plan --version v1.33.1+rke2r1 --image IMAGE:TAG
generate cluster-schema --output cluster.schema.json
generate completions bash
generate man --output man
rancher register --server URL --token TOKEN --worker
rancher upgrade
rancher configure --strict-verify --ca-file ca.pem --token TOKEN
rancher uninstall --yes
download --version v1.33 --images=cilium --output bundle
verify --artifact-path bundle
verify rke2.tar.age --identity key.txt
extract --version v1.33.1+rke2r1
job upgrade --version v1.33.1+rke2r1
job wait --plan rke2-servers --version v1.33.1+rke2r1
self install
self update --check";

/// The first example of the command with this name.
pub fn example(name: &str) -> Option<String> {
    let line = EXAMPLES.lines().find(|line| line.starts_with(&format!("{name} ")))?;
    Some(format!("{NAME} {}", line.split('#').next()?.trim()))
}

fn examples(words: &str) -> String {
    let is_meant = |line: &&str| {
        if words.is_empty() { line.starts_with('-') } else { format!("{line} ").starts_with(words) }
    };
    // A long one goes on in a second line, to fit 80 columns.
    let fitted = |line: &str| match line.rsplit_once(" --") {
        Some((start, end)) if line.len() > 65 => format!("{start} \\\n    --{end}"),
        _ => line.to_owned(),
    };
    EXAMPLES.lines().filter(is_meant).map(|line| format!("\n  {NAME} {}", fitted(line))).collect()
}

/// `words` names `command`, each word followed by a space.
fn with_examples(command: Command, words: &str) -> Command {
    let command = command.mut_subcommands(|inner| {
        let words = format!("{words}{} ", inner.get_name());
        with_examples(inner, &words)
    });
    let command = if command.has_subcommands() {
        command
    } else {
        let operand = match words {
            "restore " | "cluster restore " => "FILE ",
            "cluster init " => "HOST... ",
            "cluster import " => "HOST ",
            "cluster logs " => "HOST [COMPONENT] ",
            "remove-node " => "NAME ",
            "verify " => "[BACKUP] ",
            "logs " => "[COMPONENT] ",
            _ => "",
        };
        command.override_usage(format!("{NAME} {words}{operand}[OPTIONS]"))
    };
    let footer = format!("Examples:{}", examples(words));
    let (short_footer, footer) = if command.has_subcommands() {
        let footer = format!("{footer}\n\n`{NAME} {words}COMMAND --help` explains every option.");
        (footer.clone(), footer)
    } else {
        (format!("{footer}\n\n--help explains every option."), footer)
    };
    command.after_help(short_footer).after_long_help(footer).args_override_self(true)
}

pub fn command() -> Command {
    let only_the_usual = |own: &'static str| {
        move |command: Command| {
            command.mut_args(|flag| {
                let is_usual =
                    flag.get_long().is_none_or(|long| long == own || USUAL_FLAGS.contains(&long));
                flag.hide_short_help(!is_usual)
            })
        }
    };
    let command = offers::command().mut_subcommands(|inner| match inner.get_name() {
        "restore" => only_the_usual("config-from")(inner),
        "rejoin" => only_the_usual("server")(inner),
        _ => inner,
    });
    overview::grouped(with_examples(command, ""))
}

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    // With a hyphen in the name, the script for bash would never find a command's flags.
    let name = if shell == Shell::Bash { "rke2_install" } else { NAME };
    clap_complete::generate(shell, &mut offers::without_the_hidden().name(name), name, &mut script);
    String::from_utf8_lossy(&script).replace(" default rke2_install", &format!(" default {NAME}"))
}

/// Each command's page with its file name, the tool's own first.
pub fn man_pages() -> Vec<(String, String)> {
    let mut cli = offers::command();
    cli.build();
    pages(&cli, "")
}

fn pages(command: &Command, words: &str) -> Vec<(String, String)> {
    let man = clap_mangen::Man::new(command.clone()).source(NAME);
    let mut page = Vec::new();
    // Writing to memory does not fail.
    let _ = man.render(&mut page);
    let examples = examples(words).replace('\\', r"\e").replace('-', r"\-");
    let own = (
        man.get_filename(),
        format!("{}.SH EXAMPLES\n.nf{examples}\n.fi\n", String::from_utf8_lossy(&page)),
    );
    [own]
        .into_iter()
        .chain(
            command
                .get_subcommands()
                .flat_map(|inner| pages(inner, &format!("{words}{} ", inner.get_name()))),
        )
        .collect()
}
