//! The outputs are those of the real programs of v1.34.3, unless a test says otherwise.

use super::*;
use crate::checks::{CheckInput, Verdict};
use crate::config::{Config, ConfigFile};
use crate::host::NodePath;
use crate::node::rke2::samples;

const VERSION: &str = "Kubernetes v1.34.3+rke2r1\n";

/// `files` are on the node.
fn questions_beside(config: &str, files: &[(&str, &str)]) -> Vec<Question> {
    let (root, _dir) = samples::empty_root();
    for (path, text) in files {
        let path = root.locate(&NodePath::fixed(path)).unwrap();
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let node = samples::running_server("v1.33.4+rke2r1");
    let file = ConfigFile { name: "config.yaml".into(), bytes: config.into() };
    let config = Config::load(&root, &node.config.path, Some(&file), &node.launch).unwrap();
    questions(&CheckInput { config: &config, ..CheckInput::of(&root, &node) })
}

fn failed(error: &str) -> Result<Ended, String> {
    let output = format!("E1231 21:39:39.4 441 run.go:72] \"command failed\" err={error:?}\n");
    Ok(Ended { code: Some(1), output })
}

fn ended(code: i32, output: &str) -> Result<Ended, String> {
    Ok(Ended { code: Some(code), output: output.into() })
}

/// `program` gets its arguments in one line.
fn answer(config: &str, program: impl Fn(&str) -> Result<Ended, String>) -> Answer {
    let version = "v1.34.3+rke2r1".parse().unwrap();
    let run = |arguments: &[String]| program(&arguments.join(" "));
    ask(&questions_beside(config, &[])[0], &version, &run)
}

fn messages(answer: &Answer) -> Vec<&str> {
    assert!(answer.refusals.iter().all(|check| check.verdict == Verdict::Fail));
    let messages = answer.refusals.iter().map(|check| check.message.as_str());
    messages.map(|message| message.split_once("config.yaml, ").unwrap().1).collect()
}

#[test]
fn each_refusal_names_its_key_and_line_and_the_rest_is_still_judged() {
    let config = "kubelet-arg:\n- max-pods=many\n- gone\n- feature-gates+=Kept=true,Old=true\n";
    let answer = answer(config, |arguments| {
        if arguments.contains("--max-pods=many") {
            failed(
                r#"failed to parse kubelet flag: invalid argument "many" for "--max-pods" flag: no number"#,
            )
        } else if arguments.contains("--gone=true") {
            failed("failed to parse kubelet flag: unknown flag: --gone")
        } else if arguments.ends_with("--version") {
            ended(0, VERSION)
        } else if arguments.contains("Old") {
            failed("failed to set feature gates: unrecognized feature gate: Old")
        } else {
            failed(&format!("failed to load kubelet config file, path: /{STOP}"))
        }
    });
    let refuses = "which the kubelet of v1.34.3+rke2r1 refuses";
    assert_eq!(
        messages(&answer),
        [
            format!("line 2: kubelet-arg has the flag max-pods, {refuses}: no number"),
            format!("line 3: kubelet-arg has the flag gone, {refuses}: unknown flag"),
            format!(
                "line 4: kubelet-arg has the feature gate Old, {refuses}: failed to set feature \
                 gates: unrecognized feature gate: Old"
            ),
        ]
    );
    assert_eq!(answer.doubt, None);
}

#[test]
fn what_is_no_refusal_passes_neither_for_one_nor_for_approval() {
    let endings: [fn() -> Result<Ended, String>; 9] = [
        || Err("it did not end within 120s".into()),
        || ended(2, "panic: unknown flag: --max-pods"),
        || ended(137, "Error: unknown flag: --max-pods"),
        || Ok(Ended { code: None, output: VERSION.into() }),
        || ended(1, "ctr: failed to create shim task: exec: \"kubelet\": not found"),
        || failed("open /etc/max-pods: no such file or directory"),
        || failed("failed to parse kubelet flag: unknown flag: --max"),
        || ended(0, "Kubernetes v1.33.4+rke2r1\n"),
        || ended(0, ""),
    ];
    for (number, ending) in endings.into_iter().enumerate() {
        let answer = answer("kubelet-arg: [max-pods=200]", |_| ending());
        assert!(answer.refusals.is_empty() && answer.doubt.is_some(), "ending {number}");
    }
}

#[test]
fn a_gate_is_accepted_only_by_a_program_that_reaches_the_stop_and_does_not_name_it() {
    let doubt = |error: String| {
        let answer = answer("kubelet-arg: [feature-gates=Some=true]", |arguments| {
            if arguments.ends_with("--version") { ended(0, VERSION) } else { failed(&error) }
        });
        assert!(answer.refusals.is_empty());
        answer.doubt
    };
    assert_eq!(doubt(format!("open /{STOP}: no such file or directory")), None);
    assert!(doubt("no default route".into()).unwrap().contains("no default route"));
    assert!(doubt(format!("[Some needs --another-flag, {STOP} is unknown]")).is_some());
}

/// As releases up to v1.30 word it.
#[test]
fn a_gate_that_is_refused_while_the_flags_are_parsed_spares_the_others() {
    let answer = answer("kubelet-arg: ['feature-gates=A=true,AB=true']", |arguments| {
        if arguments.contains("AB=") {
            let error = r#"invalid argument "AB=true" for "--feature-gates" flag: unrecognized feature gate: AB"#;
            ended(1, &format!("Usage:\nError: {error}\n"))
        } else if arguments.ends_with("--version") {
            ended(0, VERSION)
        } else {
            failed(STOP)
        }
    });
    let [message] = messages(&answer)[..] else { panic!("{:?}", messages(&answer)) };
    assert!(message.contains("has the feature gate AB,"), "{message}");
}

#[test]
fn a_program_that_refuses_everything_is_not_asked_for_ever() {
    let items = list((0..100).map(|number| format!("f{number}")));
    let answer = answer(&format!("kubelet-arg: [{items}]"), |arguments| {
        failed(&format!("unknown flag: {}", arguments.split('=').next().unwrap()))
    });
    assert_eq!((answer.refusals.len(), answer.doubt.is_some()), (MOST_REFUSALS, true));
}

#[cfg(unix)]
#[test]
fn a_program_is_asked_only_about_what_rke2_would_give_it() {
    let config = "
kube-apiserver-arg: [advertise-port=1, profiling]
kube-scheduler-arg: [v=2]
kube-scheduler-image: example.com/own:1
kube-controller-manager-arg: [v=2]
disable-controller-manager: true
kubelet-arg: [log_file=/x, config, /etc/kubelet.yaml, config-dir=/etc/more, v=2]
";
    let own = "/var/lib/rancher/rke2/agent/etc/kubelet.conf.d";
    let files = [
        ("/etc/kubelet.yaml", "kind: KubeletConfiguration\nfeatureGates:\n  A: true\n  B: false\n"),
        ("/etc/more/deep/1.conf", "featureGates: {C: true}"),
        ("/etc/more/1.conf.off", "featureGates: {No: true}"),
        (&format!("{own}/00-rke2-defaults.conf"), "featureGates: {No: true}"),
        (&format!("{own}/50-own.conf"), "featureGates: {D: true}"),
    ];
    let questions = questions_beside(config, &files);
    let asked = |question: &Question| {
        let flags = question.settings.iter().map(|setting| setting.passed.on_the_command_line());
        format!("{} {}", question.program.name(), list(flags).replace("--feature-gates=", ""))
    };
    assert_eq!(
        Vec::from_iter(questions.iter().map(asked)),
        ["kube-apiserver --profiling=true", "kubelet A=true, B=false, C=true, D=true, --v=2"]
    );
    assert_eq!(questions[1].settings[1].place, "/etc/kubelet.yaml, line 4");
}
