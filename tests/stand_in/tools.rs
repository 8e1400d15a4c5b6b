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

/// PowerShell's two cmdlets for the firewall, which keep each rule in the registry under its id.
#[cfg(windows)]
pub fn firewall(arguments: &[String]) {
    assert_eq!(arguments[..3], ["-NoProfile", "-NonInteractive", "-Command"]);
    // Wine has no PowerShell, so the test hands these two to the one for Linux.
    if let Ok(command) = std::env::var("RKE2_INSTALL_COMMAND") {
        fs::write(r"C:\powershell-script", &arguments[3]).unwrap();
        fs::write(r"C:\powershell-variable", &command).unwrap();
        std::process::exit(command.strip_prefix("exit ").map_or(0, |code| code.parse().unwrap()));
    }
    let value = |name: &str| {
        arguments[3].split_once(&format!(" -{name} '")).unwrap().1.split('\'').next().unwrap()
    };
    let rules =
        r"SYSTEM\CurrentControlSet\Services\SharedAccess\Parameters\FirewallPolicy\FirewallRules";
    let rules = windows_registry::LOCAL_MACHINE.create(rules).unwrap();
    let id = value("Name");
    match arguments[3].split(' ').next().unwrap() {
        "Remove-NetFirewallRule" => rules.remove_value(id).unwrap(),
        "New-NetFirewallRule" => {
            assert!(rules.get_value(id).is_err(), "a rule with this id exists");
            let protocol = if value("Protocol") == "TCP" { 6 } else { 17 };
            let ports = value("LocalPort");
            let field = if ports.contains('-') { "LPort2_10" } else { "LPort" };
            let name = value("DisplayName");
            let start = "v2.30|Action=Allow|Active=TRUE|Dir=In";
            rules
                .set_string(id, format!("{start}|Protocol={protocol}|{field}={ports}|Name={name}|"))
                .unwrap();
        }
        other => panic!("unknown cmdlet {other}"),
    }
}

/// Leaves `C:\feature-pending`, from which the test makes the feature at its next boot.
/// Each other feature has its state in a file in `C:\features`.
pub fn dism(arguments: &[String]) {
    if arguments == ["/Online", "/Get-FeatureInfo", "/FeatureName:Containers", "/English"] {
        let is_pending = Path::new(r"C:\feature-pending").exists();
        return println!("State : {}", if is_pending { "Enable Pending" } else { "Disabled" });
    }
    if arguments == ["/Online", "/Get-Features", "/English"] {
        for name in
            ["RemoteAccess", "RemoteAccessServer", "RasRoutingProtocols", "RemoteAccessPowerShell"]
        {
            let state = fs::read_to_string(Path::new(r"C:\features").join(name));
            print!(
                "Feature Name : {name}\r\nState : {}\r\n\r\n",
                state.unwrap_or("Disabled".into())
            );
        }
        return;
    }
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

/// Wine cannot give a Linux program its pipes, so the test runs the real ssh at the other end of a socket.
pub fn ssh(arguments: &[String]) {
    use std::io::{self, Read, Write};
    let mut far = std::net::TcpStream::connect("127.0.0.1:2022").unwrap();
    writeln!(far, "{}", serde_json::json!(arguments)).unwrap();
    let mut input = far.try_clone().unwrap();
    std::thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut input);
        input.shutdown(std::net::Shutdown::Write)
    });
    let mut bytes = [0; 1 << 16];
    while let Ok(count @ 1..) = far.read(&mut bytes) {
        io::stdout().write_all(&bytes[..count]).and_then(|()| io::stdout().flush()).unwrap();
    }
}
