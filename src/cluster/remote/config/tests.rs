use super::*;
use crate::cluster::record::Record;
use crate::cluster::samples;
use crate::config::{ConfigFile, Launch};
use crate::error::Code;
use crate::host::NodePath;

const PATH: &str = "/etc/rancher/rke2/config.yaml";

/// A host's config, with the record of the applies that have reached it.
struct Host {
    config: Config,
    record: Record,
}

impl Host {
    fn with(text: &str) -> Self {
        let config = Config::without_files(&NodePath::fixed(PATH), &Launch::default());
        let mut host = Self { config, record: Record::default() };
        host.write(text);
        host
    }

    fn and_the_drop_in(mut self, text: &str) -> Self {
        let path = NodePath::fixed(&format!("{PATH}.d/own.yaml"));
        let file = ConfigFile { name: path.to_string(), bytes: text.into() };
        self.config = self.config.with_file(&path, &file).unwrap();
        self
    }

    fn write(&mut self, text: &str) {
        self.config.main = Document::parse(text.to_owned()).unwrap();
    }

    /// Takes the cluster file's `config`, and returns the new text of config.yaml.
    fn try_to_apply(&mut self, config: &str) -> Result<String> {
        let file = samples::file(&format!("servers: {{hosts: [s1], config: {{{config}}}}}"));
        let settings = &file.hosts[0].settings;
        let wanted = wanted(settings);
        let leftovers = self.record.leftovers(&wanted, &inventory(&self.config.main));
        self.config = edited(&self.config, settings, &leftovers)?;
        let mut found = inventory(&self.config.main);
        self.record.settle(&found);
        found.retain(|subject, _| wanted.contains_key(subject));
        self.record.claim(&found);
        Ok(self.config.main.text.clone())
    }

    /// Also asserts that a second apply changes nothing.
    #[track_caller]
    fn apply(&mut self, config: &str) -> String {
        let text = self.try_to_apply(config).unwrap();
        assert_eq!(self.try_to_apply(config).unwrap(), text);
        text
    }

    #[track_caller]
    fn list_after(&mut self, config: &str, key: &str) -> Vec<String> {
        self.apply(config);
        self.config.list(key)
    }
}

#[test]
fn a_key_goes_with_the_file_and_the_hosts_own_text_stays() {
    let own = "# Ours.\ntoken: secret # Do not share.\n\netcd-snapshot-retention: 9\n";
    let mut host = Host::with(own);
    let text = host.apply("debug: true, kubelet-arg: [v=2], write-kubeconfig-mode: 0640");
    assert!(text.starts_with(own), "{text}");
    assert_eq!(host.config.list("write-kubeconfig-mode"), ["0640"]);
    assert_eq!(host.list_after("kubelet-arg: [v=3]", "kubelet-arg"), ["v=3"]);
    assert_eq!(host.apply(""), own);
}

#[test]
fn a_key_that_was_edited_by_hand_stays() {
    let mut host = Host::with("");
    host.apply("snapshotter: native");
    host.write("snapshotter: stargz\n");
    assert_eq!(host.apply(""), "snapshotter: stargz\n");
}

#[test]
fn a_value_in_other_words_is_adopted_as_it_stands() {
    let own = "debug: yes\nkubelet-arg: v=2\ntls-san: 'a.example, b.example'\n";
    let mut host = Host::with(own);
    assert_eq!(host.apply("debug: true, kubelet-arg: [v=2], tls-san: [b.example]"), own);
    assert_eq!(host.list_after("", "tls-san"), ["a.example"]);
    assert_eq!(host.config.keys(), ["tls-san".to_owned()].into());
}

#[test]
fn only_null_removes_what_the_cluster_knows_the_node_by() {
    let mut host = Host::with("");
    let text = host.apply("node-name: one, node-ip: 192.0.2.1, data-dir: /srv/rke2");
    assert_eq!(host.apply(""), text);
    assert!(host.list_after("node-ip: null", "node-ip").is_empty());
}

#[test]
fn null_removes_what_no_apply_has_set() {
    let mut host = Host::with("cni: calico\ndebug: true\ntls-san: [a]\ntls-san+: [b]\n");
    assert_eq!(host.apply("debug: null, tls-san: null"), "cni: calico\n");
}

#[test]
fn names_labels_and_taints_come_and_go_one_by_one() {
    for (key, own, first, second) in [
        ("tls-san", "own.example", "a.example", "b.example"),
        ("node-label", "own=1", "a=1", "b=1"),
        ("node-taint", "a=1:NoExecute", "a=1:NoSchedule", "b:NoSchedule"),
    ] {
        let mut host = Host::with(&format!("{key}: ['{own}']\n"));
        let both = format!("{key}: ['{first}', '{second}']");
        assert_eq!(host.list_after(&both, key), [own, first, second]);
        assert_eq!(host.list_after(&format!("{key}: ['{second}']"), key), [own, second]);
        assert_eq!(host.list_after("", key), [own]);

        let mut bare = Host::with("debug: true\n");
        bare.apply(&both);
        assert_eq!(bare.apply(""), "debug: true\n");
    }
}

#[test]
fn a_label_or_a_taint_has_one_value() {
    let mut host = Host::with("node-label: [a=1, b=1]\nnode-taint: ['a=1:NoSchedule']\n");
    host.apply("node-label: [a=2], node-taint: ['a:NoSchedule']");
    assert_eq!(host.config.list("node-label"), ["b=1", "a=2"]);
    assert_eq!(host.config.list("node-taint"), ["a:NoSchedule"]);
}

#[test]
fn a_list_that_is_written_with_a_plus_keeps_its_own_items() {
    let mut host = Host::with("tls-san: [a]\ntls-san+: [b]\n");
    assert_eq!(host.list_after("tls-san: [c]", "tls-san"), ["a", "b", "c"]);
    assert_eq!(host.list_after("", "tls-san"), ["a", "b"]);
}

#[test]
fn a_drop_in_that_adds_to_a_list_is_left_alone() {
    let mut host = Host::with("").and_the_drop_in("tls-san+: [own]\nkubelet-arg+: [v=2]\n");
    assert_eq!(host.apply("tls-san: [own]"), "");
    assert_eq!(host.list_after("tls-san: [a], kubelet-arg: [b=1]", "tls-san"), ["a", "own"]);
    assert_eq!(host.config.list("kubelet-arg"), ["b=1", "v=2"]);
    assert_eq!(host.apply("").trim(), "");
}

#[test]
fn a_key_goes_though_a_drop_in_sets_it_too() {
    let mut host = Host::with("");
    host.apply("snapshotter: native, tls-san: [a]");
    let mut host = host.and_the_drop_in("snapshotter: stargz\ntls-san: [b]\n");
    assert_eq!(host.apply("").trim(), "");
}

#[test]
fn a_drop_in_that_overrides_the_file_is_refused_even_if_config_yaml_agrees() {
    for (config, drop_in) in [
        ("snapshotter: native", "snapshotter: stargz"),
        ("debug: true", "debug: false"),
        ("kubelet-arg: [v=2]", "kubelet-arg: [v=3]"),
        ("kubelet-arg: [v=2]", "kubelet-arg: []"),
        ("tls-san: [a]", "tls-san: [b]"),
        ("debug: null", "debug: true"),
    ] {
        for main in ["", config] {
            let refused = Host::with(main).and_the_drop_in(drop_in).try_to_apply(config);
            assert_eq!(refused.map_err(|error| error.code), Err(Code::ConfigShadowed), "{config}");
        }
    }
}
