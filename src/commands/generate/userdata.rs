//! Scripts for a machine's first boot. They are ASCII, whatever the text that they carry.

use crate::checks::{Check, CheckId};
use crate::config::Token;
use crate::config::secret_options;
use crate::host::Os;
use crate::net::{Proxies, with_its_login_encoded};
use crate::request::Boot;
use crate::text::{powershell_word, shell_word};
use base64::prelude::{BASE64_STANDARD, Engine};

pub fn gives_an_agent_the_servers_token(boot: &Boot) -> Option<Check> {
    let has = |start: &str| boot.arguments.iter().any(|argument| argument.starts_with(start));
    let may_be_a_server = has("--type=server") || has("--founder=") || !has("--server=");
    let (_, token) = boot.files.iter().find(|(name, _)| name == "token")?;
    let is_the_servers = token.parse::<Token>().is_ok_and(|token| token.names_the_server());
    (is_the_servers && (has("--type=agent") || !may_be_a_server)).then(|| {
        Check::warn(
            CheckId::ConfigAgentToken,
            "this agent would get the server's token, which controls the whole cluster",
            "Use the token that `rke2-install generate agent-token` prints on a server.",
        )
    })
}

/// Nobody watches a first boot, so the refusal that it may meet is told of now.
pub fn names_a_mirror_without_a_method(boot: &Boot) -> Option<Check> {
    let has = |flag: &str| option(boot, flag).is_some();
    let may_get_rpms = boot.os == Os::Linux && !has("--method") && !has("--rpm-url");
    (may_get_rpms && has("--artifact-url")).then(|| {
        Check::warn(
            CheckId::NodeMirror,
            "a machine with yum or dnf gets RPMs by default, and would refuse --artifact-url at \
             its first boot",
            "Add `--method tar` to install from that mirror, or name a mirror of the RPMs with --rpm-url.",
        )
    })
}

pub fn script(boot: &Boot) -> String {
    match boot.os {
        Os::Linux => shell(boot),
        Os::Windows => powershell(boot),
    }
}

pub fn cloud_config(boot: &Boot) -> String {
    const PATH: &str = "/run/rke2-install-boot.sh";
    let content: String = shell(boot).lines().map(|line| format!("      {line}\n")).collect();
    format!(
        "#cloud-config\nwrite_files:\n  - path: {PATH}\n    permissions: \"0600\"\n    content: |\n{content}runcmd:\n  - [sh, -c, 'trap \"rm {PATH}\" EXIT; sh {PATH}']\n"
    )
}

fn is_plain(text: &str) -> bool {
    // EC2 looks for the end of its <powershell> tag anywhere.
    text.chars().all(|c| c.is_ascii_graphic() && c != '<' || c == ' ' || c == '\n')
}

fn option<'a>(boot: &'a Boot, flag: &str) -> Option<&'a str> {
    boot.arguments.iter().find_map(|argument| argument.strip_prefix(flag)?.strip_prefix('='))
}

/// The proxy for the download of the binary, unless `--no-proxy` covers its URL.
fn proxy(boot: &Boot) -> Option<String> {
    let exceptions =
        boot.arguments.iter().filter_map(|argument| argument.strip_prefix("--no-proxy="));
    let exceptions = exceptions.collect::<Vec<_>>().join(",");
    let url = option(boot, "--proxy")?;
    let url = with_its_login_encoded(&if url.contains("://") {
        url.into()
    } else {
        format!("http://{url}")
    });
    let proxies = Proxies::of_the_user(|name| {
        Some(if name == "NO_PROXY" { &exceptions } else { &url }.clone())
    });
    proxies.applies_to(&boot.url).then_some(url)
}

/// `printf` is part of the shell, so that its arguments are on no command line.
fn printed(text: &str) -> String {
    if is_plain(text) {
        return format!("printf %s {}", shell_word(text));
    }
    format!("printf %s {} | base64 -d", BASE64_STANDARD.encode(text))
}

fn shell(boot: &Boot) -> String {
    let word = |text: &str| {
        if is_plain(text) { shell_word(text) } else { format!("\"$({})\"", printed(text)) }
    };
    let files: String = boot
        .files
        .iter()
        .map(|(name, text)| format!("{} >{}\n", printed(text), word(name)))
        .collect();
    let mut arguments = boot.arguments.clone();
    let secret = secret_options::take_from(&mut arguments)
        .map(|options| format!("export {}={}\n", secret_options::VARIABLE, word(&options)))
        .unwrap_or_default();
    let arguments: String =
        arguments.iter().map(|argument| format!(" \\\n    {}", word(argument))).collect();
    let proxy =
        proxy(boot).map(|url| format!("    export http_proxy={0} https_proxy={0}\n", word(&url)));
    // The CA may be meant for another server than this one, and would replace the system's.
    let with_the_ca =
        option(boot, "--download-ca").map(|name| format!("fetch {name} || ")).unwrap_or_default();
    let proxy = proxy.unwrap_or_default();
    let url = word(&boot.url);
    // Both programs can read a URL from stdin, which keeps its password off their command line.
    let for_curl =
        printed(&format!("url = \"{}\"", boot.url.replace('\\', r"\\").replace('"', "\\\"")));
    let digest = boot.digest;
    format!(
        r#"#!/bin/sh
set -eu
umask 077
work=$(mktemp -d /run/rke2-install.XXXXXX)
trap 'rm -rf "$work"' EXIT
cd "$work"
{files}fetch() (
{proxy}    if command -v curl >/dev/null; then
        {for_curl} |
            curl -fsSL --connect-timeout 10 --max-time 300 ${{1:+--cacert "$1"}} -o program -K -
    else
        printf %s {url} |
            wget -nv -T 30 -t 1 ${{1:+--ca-certificate "$1"}} -O program -i -
    fi
)
for pause in 1 2 4 8 15 30 60 none; do
    {with_the_ca}fetch && break
    [ $pause != none ] || {{ echo 'error: cannot fetch rke2-install; check --installer-url' >&2; exit 4; }}
    sleep $pause
done
echo '{digest}  program' | sha256sum -c >/dev/null ||
    {{ echo 'error: rke2-install does not match --installer-sha256' >&2; exit 5; }}
bin=/usr/local/bin
[ -w $bin ] || bin=/opt/bin
install -D -m 755 program $bin/rke2-install
{secret}$bin/rke2-install{arguments}
"#
    )
}

/// One argument as a Windows program splits its command line. Windows PowerShell would lose quotes.
fn windows_word(text: &str) -> String {
    let mut word = String::from('"');
    let mut slashes = 0;
    for c in text.chars() {
        word.extend(std::iter::repeat_n('\\', if c == '"' { slashes + 1 } else { 0 }).chain([c]));
        slashes = if c == '\\' { slashes + 1 } else { 0 };
    }
    word + &"\\".repeat(slashes) + "\""
}

fn powershell(boot: &Boot) -> String {
    let value = |text: &str| {
        if is_plain(text) && !text.contains('\n') {
            powershell_word(text)
        } else {
            format!(
                "[Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{}'))",
                BASE64_STANDARD.encode(text)
            )
        }
    };
    let files: String = boot
        .files
        .iter()
        .map(|(name, text)| {
            format!(
                "    [IO.File]::WriteAllText((Join-Path $work {}), {})\n",
                powershell_word(name),
                value(text)
            )
        })
        .collect();
    let mut arguments = boot.arguments.clone();
    let variable = secret_options::VARIABLE;
    let secret = secret_options::take_from(&mut arguments)
        .map(|options| format!("    $env:{variable} = {}\n", value(&options)))
        .unwrap_or_default();
    let line = value(
        &arguments.iter().map(|argument| windows_word(argument)).collect::<Vec<_>>().join(" "),
    );
    let proxy = proxy(boot).map(|url| {
        let url = value(&url);
        format!("    $request.Proxy = [Uri]({url})\n    $request += Get-Login 'ProxyCredential' $request.Proxy\n")
    });
    let proxy = proxy.unwrap_or_default();
    let url = value(&boot.url);
    let digest = boot.digest;
    format!(
        r#"#ps1_sysnative
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
[Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor 'Tls12'
function Get-Login($name, $uri) {{
    $user, $password = $uri.UserInfo.Split(':') | ForEach-Object {{ [Uri]::UnescapeDataString($_) }}
    if (-not $password) {{ return @{{}} }}
    @{{ $name = [PSCredential]::new($user, (ConvertTo-SecureString $password -AsPlainText -Force)) }}
}}
$bin = Join-Path $env:ProgramFiles 'rke2-install'
$work = Join-Path $bin ([Guid]::NewGuid())
$null = New-Item -ItemType Directory -Force -Path $work
try {{
    $null = icacls $work /inheritance:r /grant:r '*S-1-5-18:(OI)(CI)F' '*S-1-5-32-544:(OI)(CI)F'
    if ($LASTEXITCODE) {{ throw 'cannot close the folder for the token to other users' }}
{files}    $request = @{{ Uri = [Uri]({url}); OutFile = Join-Path $work 'program'; UseBasicParsing = $true; TimeoutSec = 300 }}
    $request += Get-Login 'Credential' $request.Uri
{proxy}    foreach ($pause in 1, 2, 4, 8, 15, 30, 60, 0) {{
        try {{ Invoke-WebRequest @request; break }}
        catch {{ if (-not $pause) {{ throw "cannot fetch rke2-install; check --installer-url: $_" }} }}
        Start-Sleep $pause
    }}
    if ((Get-FileHash $request.OutFile -Algorithm SHA256).Hash -ne '{digest}') {{
        throw 'rke2-install does not match --installer-sha256'
    }}
    $program = Join-Path $bin 'rke2-install.exe'
    Copy-Item -Force $request.OutFile $program
    $null = Start-Process $program -ArgumentList 'self install --quiet' -WorkingDirectory $work -NoNewWindow -Wait
{secret}    $line = {line}
    $code = (Start-Process $program -ArgumentList $line -WorkingDirectory $work -NoNewWindow -Wait -PassThru).ExitCode
}} finally {{
    $env:{variable} = $null
    Remove-Item -Recurse -Force $work
}}
# After 3010 the machine reboots, and the run goes on by itself.
if ($code -ne 3010) {{ exit $code }}
"#
    )
}
