use crate::node::*;
use crate::support::run::Finish;

#[test]
fn the_tools_own_version_needs_no_value() {
    let own = concat!("rke2-install ", env!("CARGO_PKG_VERSION"), "\n");
    let short = program().arg("-V").finish().ok();
    let long = program().arg("--version").finish().ok();
    assert_eq!([&short.stdout, &short.stderr, &long.stdout], [own, "", own]);
    assert!(long.stderr.contains("--version v1."));
}

#[test]
fn bad_arguments_are_usage_errors() {
    let node = Node::new(&[V1]);
    let cases: &[(&[&str], &str)] = &[
        (&["--version"], "unset"),
        (&["--version", ""], "unset"),
        (&["--version", "--start"], "unset"),
        (&["--server=", "--token", "t"], "unset"),
        (&["--server", "--token", "t"], "unset"),
        (&["--token", " "], "unset"),
        (&["-Verison", V1], "-Verison"),
        (&["--verison", V1], "--version"),
        (&[V1], "--version"),
        (&["--server", "http://a:9345", "--token", "t"], "https://"),
        (&["--token", "K10abc::server:hunter2"], "CA hash"),
        (&["--start", "--no-start"], "--no-start"),
        (&["--no-start", "--enable"], "--server"),
        (&["--type", "master"], "--type"),
        (&["--method", "rpm"], "--method tar"),
        (&["--prefix", "opt"], "absolute"),
        (&["--commit", "abc"], "40"),
        (&["--timeout", "soon"], "90s"),
        (&["--sha256", "abc"], "64"),
        (&["--skip-check", "all"], "host"),
        (&["--node-label", "a b"], "KEY=VALUE"),
        (&["--node-taint", "a=b"], "NoSchedule"),
        (&["--node-ip", "10.0.0"], "--node-ip"),
        (&["--set", "token:hunter2"], "KEY=VALUE"),
        (&["--set", "debug=hunter2"], "true or false"),
        (&["--set", "node-name+=a"], "not a list"),
        (&["--config-from", "missing.yaml"], "missing.yaml"),
        (&["--artifact-url", "ftp://me:hunter2@a"], "https://"),
    ];
    for (arguments, cause) in cases {
        node.refuses(arguments, 2, "usage").says(cause).never_says("hunter2");
    }
    for (name, value) in [
        ("INSTALL_RKE2_TYPE", "agnet"),
        ("ARCH", "riscv64"),
        ("STRICT_VERIFY", "maybe"),
        ("INSTALL_RKE2_METHOD", "yum"),
    ] {
        node.command(&[]).env(name, value).finish().fails(2, "usage");
    }
    if cfg!(windows) {
        node.refuses(&["server"], 2, "usage").says("agent");
        node.refuses(&["--data-dir", r"D:\rke2"], 2, "usage").says("C:");
    }
    assert!(node.mirror.server.take_requests().is_empty());
}

#[test]
fn help_shows_no_variables_value_and_fits_80_columns() {
    for command in [
        "--help",
        "install",
        "configure",
        "status",
        "download",
        "verify",
        "extract",
        "upgrade",
        "rollback",
        "uninstall",
    ] {
        let help = program()
            .args([command, "--help"])
            .env("RKE2_TOKEN", "hunter2")
            .finish()
            .ok()
            .says("--root")
            .never_says("hunter2");
        assert!(help.stdout.lines().all(|line| line.len() <= 80), "{}", help.stdout);
    }
}

#[test]
fn quiet_leaves_only_the_result() {
    let node = Node::installed();
    let run = node.for_people(&["-q"]).finish().ok();
    assert!(run.stderr.is_empty() && run.stdout.contains("nothing to change"));
}

#[test]
fn the_tools_own_version_takes_no_other_arguments() {
    Node::new(&[V1]).refuses(&["-V", V1, "--start"], 2, "usage").says("use --version");
}

#[test]
fn a_mistyped_command_or_check_gets_a_suggestion() {
    let node = Node::new(&[V1]);
    node.refuses(&["upgade"], 2, "usage").says("Did you mean upgrade?");
    node.run(&["--dry-run", "--skip-check", "host.iptabels"])
        .ok()
        .says("Did you mean host.iptables?");
    node.run(&["--dry-run", "--skip-check", "host.iptables"]).ok().never_says("Did you mean");
}

#[test]
fn rancher_configure_takes_the_flags_for_downloads() {
    Node::new(&[]).refuses(&["rancher", "configure", "--retries", "1"], 3, "check-failed");
}

#[test]
fn the_output_leaves_out_the_tools_own_records() {
    let node = Node::new(&[V1]);
    for flags in [&["--dry-run"][..], &[]] {
        let run = node.for_people(flags).finish().ok().says("install RKE2");
        run.never_says("receipt").never_says("record");
    }
}
