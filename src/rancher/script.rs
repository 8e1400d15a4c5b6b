//! The settings that Rancher adds to the install script that it serves. The script is never run.

use crate::digest::Sha256;
use crate::host::Os;
use crate::net::WebUrl;
use crate::text::unquoted;

#[derive(Clone, Debug, PartialEq)]
pub struct CsiProxy {
    /// `%[1]s` in it stands for the version.
    pub url: String,
    pub version: String,
    pub kubelet_path: String,
}

impl CsiProxy {
    pub const VARIABLES: [&str; 3] =
        ["CSI_PROXY_URL", "CSI_PROXY_VERSION", "CSI_PROXY_KUBELET_PATH"];

    /// wins needs all three.
    pub fn of([url, version, kubelet_path]: [Option<String>; 3]) -> Option<Self> {
        Some(Self { url: url?, version: version?, kubelet_path: kubelet_path? })
    }
}

#[derive(Default)]
pub struct Script {
    /// Older servers do not say.
    pub strict: Option<bool>,
    pub ca_checksum: Option<Sha256>,
    pub assets: Option<WebUrl>,
    /// As `CsiProxy::VARIABLES` lists them.
    pub csi_proxy: [Option<String>; 3],
}

impl Script {
    pub(super) fn path(os: Os) -> &'static str {
        match os {
            Os::Linux => "/system-agent-install.sh",
            Os::Windows => "/wins-agent-install.ps1",
        }
    }

    /// `None` if it is not that script. Its own body assigns the same names, so only the part
    /// that Rancher adds is read: before the body on Linux, after it on Windows.
    pub(super) fn parse(text: &str, os: Os) -> Option<Self> {
        let assignments: Vec<(&str, &str)> = match os {
            Os::Linux => {
                let lines = text
                    .strip_prefix("#!")?
                    .lines()
                    .skip(1)
                    .take_while(|line| !line.starts_with("#!"));
                lines
                    .take_while(|line| line.trim().is_empty() || !line.starts_with([' ', '\t']))
                    .filter_map(|line| line.split_once('='))
                    .collect()
            }
            Os::Windows => {
                let trailer = text.rsplit_once("\nInvoke-WinsInstaller")?.0.rsplit_once("\n}")?.1;
                trailer
                    .lines()
                    .filter_map(|line| line.strip_prefix("$env:")?.split_once('='))
                    .collect()
            }
        };
        let value = |wanted: &str| {
            let (_, value) = assignments.iter().rfind(|(name, _)| name.trim() == wanted)?;
            Some(unquoted(value.trim().trim_end_matches(';')).to_owned())
                .filter(|value| !value.is_empty())
        };
        Some(Self {
            strict: value("STRICT_VERIFY").map(|value| value.eq_ignore_ascii_case("true")),
            ca_checksum: value("CATTLE_CA_CHECKSUM").and_then(|value| value.parse().ok()),
            assets: value("CATTLE_AGENT_BINARY_BASE_URL").and_then(|value| value.parse().ok()),
            csi_proxy: CsiProxy::VARIABLES.map(value),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_rancher_adds_is_read() {
        let linux = "#!/usr/bin/env sh\n\nCATTLE_SERVER=https://r\nSTRICT_VERIFY=\"true\"\nCATTLE_AGENT_BINARY_BASE_URL=https://r/assets\n#!/bin/sh\nSTRICT_VERIFY=false\n";
        let script = Script::parse(linux, Os::Linux).unwrap();
        assert_eq!(
            (script.strict, script.assets.unwrap().to_string()),
            (Some(true), "https://r/assets".into())
        );

        let windows = "$env:STRICT_VERIFY = \"true\"\nfunction f {\n  $env:STRICT_VERIFY = \"true\"\n}\n$env:CSI_PROXY_URL=\"a\"\n$env:CSI_PROXY_URL = \"u-%[1]s\"\n\nInvoke-WinsInstaller @PSBoundParameters\n";
        let script = Script::parse(windows, Os::Windows).unwrap();
        assert_eq!((script.strict, script.csi_proxy), (None, [Some("u-%[1]s".into()), None, None]));
        assert!([Os::Linux, Os::Windows].iter().all(|&os| Script::parse("<html>", os).is_none()));
    }
}
