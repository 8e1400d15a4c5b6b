//! Stand-ins for the other programs that the installer runs on Windows.

use std::fs;
use std::path::Path;

/// containerd's objects are the files `C:\containerd\NAMESPACE\KIND\ID`. Like the real one, it
/// keeps a container that has a task, and drops the layers with the last image.
pub fn ctr(arguments: &[String]) {
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let [
        "--address",
        r"\\.\pipe\containerd-containerd",
        "--namespace",
        namespace,
        kind,
        action,
        rest @ ..,
    ] = arguments.as_slice()
    else {
        panic!("unknown arguments {arguments:?}");
    };
    assert!(
        std::env::current_exe().unwrap().with_file_name("rke2-uninstall.lock").exists(),
        "the kubelet would come back"
    );
    let state = Path::new(r"C:\containerd");
    let id = rest.last().unwrap_or(&"");
    let (dir, names) = (state.join(namespace), |dir: &Path| {
        fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().file_name())
    });
    match (*kind, *action) {
        ("namespaces", "list") => names(state).for_each(|name| println!("{}", name.display())),
        ("snapshots", "list") => println!(
            "KEY PARENT KIND{}",
            if names(&dir.join("images")).next().is_some() { "\nlayer" } else { "" }
        ),
        (_, "list") => names(&dir.join(kind)).for_each(|name| println!("{}", name.display())),
        ("tasks", "delete") if !rest.contains(&"--force") => panic!("the task is running"),
        ("containers", "delete") if dir.join("tasks").join(id).exists() => panic!("it has a task"),
        (_, "delete") => fs::remove_file(dir.join(kind).join(id)).unwrap(),
        _ => panic!("unknown arguments {arguments:?}"),
    }
}

/// Notes each rule that it is asked to delete in `C:\netsh.log`.
pub fn netsh(arguments: &[String]) {
    assert_eq!(arguments[..4], ["advfirewall", "firewall", "delete", "rule"]);
    let log = fs::read_to_string(r"C:\netsh.log").unwrap_or_default();
    fs::write(r"C:\netsh.log", format!("{log}{}\n", arguments[4..].join("|"))).unwrap();
}

/// Leaves `C:\feature-pending`, from which the test makes the feature at its next boot.
pub fn dism(arguments: &[String]) {
    assert_eq!(
        arguments,
        ["/Online", "/Enable-Feature", "/FeatureName:Containers", "/All", "/NoRestart", "/English"]
    );
    if Path::new(r"C:\no-feature-source").exists() {
        println!("Error: 0x800f081f\nThe source files could not be found.");
        std::process::exit(2);
    }
    fs::write(r"C:\feature-pending", "").unwrap();
    std::process::exit(3010)
}

pub fn shutdown(arguments: &[String]) {
    assert_eq!(arguments[0], "/r");
    fs::write(r"C:\reboot-asked", "").unwrap();
}
