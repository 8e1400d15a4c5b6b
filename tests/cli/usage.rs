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

#[test]
fn windows_own_ways_to_ask_for_help_and_to_confirm_are_taken() {
    for help in ["/?", "-?"] {
        program().args(["uninstall", help]).finish().ok().says("--keep-data");
    }
    for asks in [["-Confirm"].as_slice(), &["-Confirm:$true"]] {
        Node::installed().refuses(&[&["uninstall"], asks].concat(), 2, "usage").says("--yes");
    }
    for does_not in [["-Confirm:$false"].as_slice(), &["-confirm", "False"]] {
        Node::installed().run(&[&["uninstall"], does_not].concat()).ok().says("delete ");
    }
}

#[cfg(windows)]
#[test]
fn a_backslash_before_the_closing_quote_is_named_and_nothing_is_echoed() {
    use std::os::windows::process::CommandExt;
    for flag in ["-ArtifactPath ", "--prefix=", "-TokenFile:"] {
        let line = format!(r#"{flag}"C:\RKE2 Files\" -Token hunter2"#);
        let run = program().arg("--json").raw_arg(line).finish();
        run.fails(2, "usage").says("backslash").never_says("hunter2");
    }
}

#[cfg(windows)]
#[test]
fn a_data_dir_on_another_drive_is_not_silently_moved_to_c() {
    let node = Node::new(&[]);
    node.write(CONFIG, r"data-dir: D:\rke2");
    assert!(node.run(&["doctor"]).fix_of("config.value").contains("mount it"));
    node.write(CONFIG, r"data-dir: C:\rke2");
    assert!(node.run(&["doctor"]).fix_of("config.value").contains("leave the drive out"));
}

#[test]
fn self_install_puts_this_binary_in_place_once() {
    let node = Node::new(&[]);
    let path = if cfg!(windows) {
        "Program Files/rke2-install/rke2-install.exe"
    } else {
        "usr/local/bin/rke2-install"
    };
    assert_eq!(node.run(&["self", "install", "--dry-run"]).ok().actions(), ["copy-installer"]);
    assert!(node.tree().is_empty());
    node.write(path, "an older one");
    assert_eq!(node.run(&["self", "install"]).ok().actions(), ["copy-installer"]);
    std::process::Command::new(node.path(path)).arg("-V").finish().ok().says("rke2-install");
    assert_eq!(node.run(&["self", "install"]).ok().actions(), [""; 0]);
}
