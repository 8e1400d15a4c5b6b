//! The options of `generate cloud-init` and `generate userdata`.

use super::Output;
use crate::cli::forwarding::NamedFile;
use crate::cli::forwarding::{self, split};
use crate::cli::shared::inputs::{self, parsed, unusable};
use crate::config::ConfigFile;
use crate::config::{Token, masked_line};
use crate::digest::Sha256;
use crate::error::{Error, Result};
use crate::host::Os;
use crate::net::WebUrl;
use crate::request::{Boot, Given};
use crate::text::{is_name, unquoted};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Args;

#[derive(Args)]
pub struct Arguments {
    /// Where the machine downloads the rke2-install binary
    #[arg(long, value_name = "URL")]
    installer_url: String,
    /// The SHA-256 of that binary
    #[arg(long, value_name = "HEX")]
    installer_sha256: Sha256,
    /// The machine's system
    #[arg(long, default_value = "linux", ignore_case = true)]
    os: Os,
    /// Flags of `install` or of `rancher register`
    ///
    /// The files that they name are embedded.
    #[arg(id = forwarding::ID, last = true, value_name = "OPTIONS")]
    forwarded: Vec<String>,
    #[command(flatten)]
    pub output: Output,
}

impl Arguments {
    pub fn boot(&self, is_cloud_init: bool) -> Result<Boot> {
        if is_cloud_init && self.os == Os::Windows {
            return Err(Error::usage(
                "cloud-init is for Linux",
                "Use `generate userdata --os windows`.",
            ));
        }
        let name = self
            .installer_url
            .parse::<WebUrl>()
            .map_err(|cause| unusable("--installer-url", cause))?
            .last_segment();
        if [".gz", ".zip", ".deb", ".rpm"].iter().any(|end| name.ends_with(end)) {
            return Err(unusable(
                "--installer-url",
                "it must lead to the bare program, not to an archive",
            ));
        }
        let mut given = self.forwarded.clone();
        if self.os == Os::Windows {
            given.extend(
                ["--prepare-host", "--reboot"]
                    .map(String::from)
                    .into_iter()
                    .filter(|flag| !self.forwarded.contains(flag)),
            );
        }
        let is_for_the_other_system = |argument: &&String| match self.os {
            Os::Linux => *argument == "--reboot",
            Os::Windows => ["--type=server", "--etcd", "--controlplane", "--all-roles"]
                .contains(&argument.as_str()),
        };
        given.iter().find(is_for_the_other_system).map_or(Ok(()), |argument| {
            Err(Error::usage(
                format!("{argument} is not for {}", self.os),
                "Leave it out, or change --os.",
            ))
        })?;
        forwarding::vet(&given)?;
        let mut boot = Boot {
            os: self.os,
            url: self.installer_url.trim().into(),
            digest: self.installer_sha256,
            arguments: Vec::new(),
            files: Vec::new(),
        };
        // With no argument, a console would get the wizard.
        boot.arguments.extend(given.is_empty().then(|| "install".into()));
        for argument in given {
            boot.arguments.extend(embedded(&argument, &mut boot.files)?);
        }
        Ok(boot)
    }
}

/// What the argument becomes once the files that it names travel along.
fn embedded(argument: &str, files: &mut Vec<(String, String)>) -> Result<Vec<String>> {
    let token = |given: Given<String>| {
        Ok::<_, Error>(
            parsed(Some(given), |text| unquoted(text.trim()).parse::<Token>())?
                .map(|token| token.expose().to_owned())
                .unwrap_or_default(),
        )
    };
    let (flag, name, text) = match split(argument) {
        ("--token", value) => {
            ("--token-file", "token".into(), token(Given { value: value.into(), by: "--token" })?)
        }
        ("--token-file", path) => (
            "--token-file",
            "token".into(),
            token(inputs::text_file("--token-file", path.as_ref())?)?,
        ),
        ("--agent-token-file", path) => (
            "--agent-token-file",
            "agent-token".into(),
            token(inputs::text_file("--agent-token-file", path.as_ref())?)?,
        ),
        ("--set", value) if masked_line(value, &[]) != value => {
            return Err(Error::usage(
                "a secret in --set would be on the machine's command line",
                "Put it into a file for --config-from.",
            ));
        }
        (flag @ ("--ca-file" | "--download-ca"), path) => {
            inputs::ca_file(flag, path.as_ref())?;
            let bytes = inputs::file(flag, path.as_ref())?;
            // A checksum may count every byte of a PEM file, so only DER is rewritten.
            let pem = |der: Vec<u8>| {
                format!(
                    "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
                    BASE64_STANDARD.encode(der)
                )
            };
            (
                flag,
                format!("ca-{}.pem", files.len()),
                String::from_utf8(bytes.clone())
                    .ok()
                    .or_else(|| crate::text::decode(&bytes))
                    .unwrap_or_else(|| pem(bytes)),
            )
        }
        _ => {
            let named = forwarding::files_of(argument)?;
            if named.is_empty() {
                return Ok(vec![argument.into()]);
            }
            return named.into_iter().map(|file| embedded_text(file, files)).collect();
        }
    };
    files.push((name.clone(), text));
    Ok(vec![format!("{flag}={name}")])
}

fn embedded_text(file: NamedFile, files: &mut Vec<(String, String)>) -> Result<String> {
    let NamedFile { flag, prefix, path } = file;
    let name = match flag {
        // The node's copy takes this name.
        "--manifest" | "--static-pod" => {
            path.file_name().unwrap_or_default().to_string_lossy().into_owned()
        }
        "--file" => format!("file-{}", files.len()),
        _ => flag.replace("--", ""),
    };
    let keeps_its_name = matches!(flag, "--manifest" | "--static-pod");
    if keeps_its_name
        && (!is_name(&name, "-_.", 200) || files.iter().any(|(other, _)| *other == name))
    {
        return Err(unusable(
            format!("{flag} {}", path.display()),
            "it needs a name of its own, of letters, digits, - _ and .",
        ));
    }
    let text = inputs::text_file(flag, &path)?.value;
    if flag != "--file" {
        ConfigFile { name: path.display().to_string(), bytes: text.clone().into() }.parse()?;
    }
    files.push((name.clone(), text));
    Ok(format!("{prefix}{name}"))
}
