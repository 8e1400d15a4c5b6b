use super::*;
use crate::checks::{CheckId, version};
use crate::cluster::protocol::outcome::Failure;
use crate::cluster::samples::{self, NEW, OLD};
use crate::error::Code;
use crate::node::rke2::samples::running_server;
use std::io::ErrorKind;
use strum::IntoEnumIterator;

const HOSTS: &str = "servers: {hosts: [s1]}\nagents: {win: {os: windows, hosts: [w1]}}\n";

fn on_s1(file: &ClusterFile) -> Situation<'_> {
    Situation {
        host: &file.hosts[0],
        file,
        session_folders: &[],
        has_peers_on_the_old_minor: false,
    }
}

/// The fix as the operator reads it, after its way over the wire.
fn shown(fix: Fix, situation: &Situation<'_>) -> String {
    let sent = serde_json::to_string(&Failure::from(Error::usage("", fix))).unwrap();
    let received: Failure = serde_json::from_str(&sent).unwrap();
    reword_error(received.into(), situation).fix.to_string()
}

/// Every remedy, in each situation that changes its words.
pub fn every_wording() -> Vec<String> {
    let remedies = Remedy::iter().map(|remedy| match remedy {
        Remedy::SkipCheck { .. } => Remedy::skip_check(CheckId::HostSpace),
        Remedy::Run { .. } => Remedy::run("start"),
        remedy => remedy,
    });
    let mut with_a_bundle = samples::file(HOSTS);
    with_a_bundle.source = Source::Bundle("bundle".into());
    with_a_bundle.path = "staging.yaml".into();
    let files = [samples::file(HOSTS), with_a_bundle];
    let mut all = Vec::new();
    for fix in remedies.map(|remedy| remedy.worded("Words")) {
        for (file, has_peers_on_the_old_minor) in files.iter().zip([false, true]) {
            for host in &file.hosts {
                let situation = Situation { host, has_peers_on_the_old_minor, ..on_s1(file) };
                all.push(shown(fix.clone(), &situation));
            }
        }
    }
    all
}

pub fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

#[test]
fn each_key_that_a_fix_names_is_one_of_the_cluster_file() {
    let mut count = 0;
    for text in every_wording() {
        for setting in quoted(&text).filter(|quoted| !quoted.starts_with("rke2-install")) {
            let key = setting.split(':').next().unwrap();
            if key == "state" {
                samples::file(&format!("servers: {{hosts: [s1, {{host: s2, {setting}}}]}}\n"));
            } else {
                assert_the_reader_knows(key);
            }
            count += 1;
        }
    }
    assert!(count > 20);
}

/// The reader says the same of every key that it does not know, and something else of a bad value.
fn assert_the_reader_knows(key: &str) {
    let refusal = |key: &str| {
        let setting =
            key.rsplit('.').fold("[[]]".to_owned(), |value, name| format!("{{{name}: {value}}}"));
        let setting = setting.strip_prefix('{').unwrap().strip_suffix('}').unwrap();
        let text = match key.split('.').next().unwrap() {
            "version" => format!("format: 1\n{setting}\n{HOSTS}"),
            "servers" => format!("format: 1\nversion: {NEW}\n{setting}\n"),
            _ => format!("format: 1\nversion: {NEW}\n{setting}\n{HOSTS}"),
        };
        samples::read(&text).err().map(|error| error.message).unwrap_or_default()
    };
    assert_ne!(refusal(key), refusal(&format!("{key}zz")).replace("zz", ""));
}

#[test]
fn a_remedy_takes_its_place_in_the_sentence() {
    let file = samples::file(HOSTS);
    let fix = Fix::from("For a slow pod,")
        .and(Remedy::DrainTimeout.worded("raise --drain-timeout."))
        .and(Remedy::Install.worded("`rke2-install --start`,"))
        .and("which starts it.");
    let check = Check::fail(CheckId::HostSpace, "", fix);
    assert_eq!(
        shown(check.to_error().fix, &on_s1(&file)),
        "For a slow pod, raise `rollout.drain-timeout` in the cluster file. Run `rke2-install \
         cluster apply`, which starts it.\n  To continue anyway: --skip-check host.space"
    );
}

#[test]
fn a_flag_that_cluster_lacks_is_left_out_and_whole_sentences_stay() {
    let file = samples::file(HOSTS);
    let full = Error::file("write", "/x".as_ref(), &ErrorKind::StorageFull.into());
    assert_eq!(shown(full.fix.clone(), &on_s1(&file)), "Free some space there.");
    assert_eq!(reword_own_error(full).fix.to_string(), "Free some space there.");

    let flag = || Remedy::OneNodeFlag.worded("use --root.");
    assert_eq!(shown(Fix::from("Wait. For an image,").and(flag()), &on_s1(&file)), "Wait.");
    assert_eq!(shown(flag(), &on_s1(&file)), "Correct that on s1, and run the command again.");
}

#[test]
fn a_command_names_the_cluster_file_unless_it_is_the_default() {
    let text = format!("format: 1\nversion: {NEW}\n{HOSTS}");
    let staging = crate::config::ConfigFile { name: "staging.yaml".into(), bytes: text.into() };
    let file = crate::cluster::file::read(&staging, "".as_ref()).unwrap();
    assert_eq!(
        shown(Remedy::Restart.worded("Run `rke2-install restart`."), &on_s1(&file)),
        "Run `rke2-install cluster restart --limit s1 -f staging.yaml`."
    );
}

#[test]
fn a_file_of_the_session_is_shown_by_its_name() {
    let file = samples::file(HOSTS);
    let folders = ["/var/tmp/run-1".to_owned(), r"C:\Temp\run-1".to_owned()];
    let situation = Situation { session_folders: &folders, ..on_s1(&file) };
    let message = r"/var/tmp/run-1/12/10-a.yaml, C:\Temp\run-1\3\b.yaml and /var/tmp/run-1/1c.tar";
    let error = Error::new(Code::Io, message, "Look into /var/tmp/run-1.");
    let error = reword_error(error, &situation);
    assert_eq!(error.message, "10-a.yaml, b.yaml and 1c.tar");
    assert_eq!(error.fix.to_string(), "Look into the folder that was sent.");
}

#[test]
fn the_first_server_that_fails_a_minor_is_replaced_and_not_restored() {
    let file = samples::file(HOSTS);
    let (newer, older) = (NEW.parse().unwrap(), OLD.parse().unwrap());
    let refusal = version::no_way_back(&newer, &older, &running_server(NEW));
    let on_one_node = refusal.fix.as_ref().unwrap().to_string();
    let place_of = |words: &str| on_one_node.find(words).unwrap();
    assert!(place_of("remove-node") < place_of("--restore"));

    let advice = |has_peers_on_the_old_minor| {
        let situation = Situation { has_peers_on_the_old_minor, ..on_s1(&file) };
        reword_check(refusal.clone(), &situation).fix.unwrap().to_string()
    };
    let (first, last) = (advice(true), advice(false));
    assert!(first.contains("`state: absent` for s1") && !first.contains("restore"), "{first}");
    assert!(last.contains("cluster restore FILE") && !last.contains("absent"), "{last}");
    assert!([first, last].iter().all(|advice| advice.contains(&format!("`version: {OLD}`"))));
}
