//! The PowerShell of `generate userdata`, run by real pwsh. The tool that it starts runs under Wine.

use crate::machine::*;
use crate::preparation::without_the_feature;
use crate::support::http::Response;
use crate::support::pki::{Identity, sha256};
use crate::support::run::{eventually, tree};
use crate::support::supervisor::Supervisor;
use std::fs;

const TOKEN: &str = "a'b\u{2019}c\"d$(e)`f</powershell>\\";

/// .NET splits `Arguments` as Windows does.
const OF_WINDOWS: &str = r#"
    function icacls { if (Get-ChildItem $args[0]) { throw 'a file was written first' }; $global:LASTEXITCODE = 0 }
    function Start-Process($FilePath, $ArgumentList, $WorkingDirectory, [switch]$NoNewWindow, [switch]$Wait, [switch]$PassThru) {
        $ArgumentList | Set-Content $env:ProgramFiles/command-line
        $process = [Diagnostics.Process]::Start([Diagnostics.ProcessStartInfo]@{ FileName = 'wine'; Arguments = "`"$FilePath`" $ArgumentList"; WorkingDirectory = $WorkingDirectory })
        $process.WaitForExit()
        @{ ExitCode = $process.ExitCode -eq 3010 % 256 ? 3010 : $process.ExitCode }
    }
    & ./userdata.ps1
    exit $LASTEXITCODE
"#;

#[test]
fn userdata_checks_the_tool_and_survives_the_reboot() {
    let machine = without_the_feature();
    let ca = Identity::ca("ca", &[]);
    let program = fs::read(built("rke2-install.exe")).unwrap();
    let server = Supervisor { agent_password: TOKEN.into(), ..Supervisor::with_ca(&ca) }.start(0);
    let url = format!("{}/tool", machine.mirror.releases_url());
    let digest = sha256(&program);
    let value = r#"a "b\" é\"#;
    machine.mirror.put("tool", program);
    machine.write("ca.pem", &ca.pem);
    let generate = [
        "generate",
        "userdata",
        "--os",
        "windows",
        "--installer-url",
        &url,
        "--installer-sha256",
        &digest,
        "--output",
        "userdata.ps1",
    ];
    machine
        .run(
            &[
                &generate[..],
                &[
                    "-Server",
                    &server.url,
                    "-Token",
                    TOKEN,
                    "--proxy=http://127.0.0.1:9",
                    "--no-proxy=.corp",
                    "--no-proxy=127.0.0.0/8",
                    "--ca-file",
                    "ca.pem",
                    "--set",
                    &format!("kubelet-arg+={value}"),
                ],
            ]
            .concat(),
        )
        .ok();
    let boot = || machine.pwsh(OF_WINDOWS);
    let left = || tree(&machine.path("Program Files/rke2-install")).into_keys().collect::<Vec<_>>();

    machine.mirror.tamper("/tool", |_, _| Response::new(200, "another"));
    assert_eq!((boot().says("does not match").code, left()), (Some(1), Vec::new()));
    machine.mirror.mend();
    boot().ok().says("needs a reboot");
    assert_eq!(left(), ["rke2-install.exe"]);
    assert!(machine.value(MACHINE, "Path").1.ends_with(r";C:\Program Files\rke2-install"));
    assert!(
        !fs::read_to_string(machine.path("Program Files/command-line")).unwrap().contains("$(e)")
    );

    machine.reboot_with_the_feature();
    eventually("the run has ended", || {
        !machine.path("var/lib/rancher/rke2-install/pending/request.json").exists()
    });
    machine.run(&["status"]).ok().has(serde_json::json!({"healthy": true}));
    let config: serde_json::Value = serde_saphyr::from_str(
        &fs::read_to_string(machine.path("etc/rancher/rke2/config.yaml")).unwrap(),
    )
    .unwrap();
    assert_eq!(
        (&config["token"], &config["kubelet-arg"][0]),
        (&format!("K10{}::node:{TOKEN}", sha256(&ca.pem)).into(), &value.into())
    );
}
