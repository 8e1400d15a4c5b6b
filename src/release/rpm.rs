//! RKE2's RPM repositories and the names of its packages, as install.sh has them.

use super::Version;
use crate::host::Arch;
use reqwest::Url;
use std::fmt;
use std::str::FromStr;

pub const PACKAGES: [&str; 4] = ["rke2-server", "rke2-agent", "rke2-common", "rke2-selinux"];

/// A mirror of the RPM site. It is shown without its password.
#[derive(Clone)]
pub struct RpmSite(Url);

pub struct Repository<'a> {
    pub site: Option<&'a RpmSite>,
    /// As the user named it: `stable`, `v1.33` or `v1.33-testing`.
    pub channel: &'a str,
    /// Such as `centos/9`.
    pub distribution: &'a str,
    pub arch: Arch,
    /// `None` for a commit's build, which needs only the common packages.
    pub version: Option<&'a Version>,
}

impl Repository<'_> {
    fn stream(&self) -> &str {
        match self.channel.strip_prefix('v').filter(|rest| rest.contains('.')) {
            Some(minor) => minor.split_once('-').map_or("stable", |(_, stream)| stream),
            None => self.channel,
        }
    }

    fn site(&self) -> String {
        let usual = if self.stream() == "testing" {
            "https://rpm-testing.rancher.io"
        } else {
            "https://rpm.rancher.io"
        };
        self.site.map_or(usual, |site| site.0.as_str()).trim_end_matches('/').to_owned()
    }

    fn section(&self, name: &str, machine: &str) -> (String, String) {
        let site = self.site();
        let stream = self.stream();
        let title = name.replace("common", "Common");
        let url = format!("{site}/rke2/{stream}/{name}/{}/{machine}", self.distribution);
        let settings = format!(
            "baseurl={url}\nenabled=1\ngpgcheck=1\nrepo_gpgcheck=1\ngpgkey={site}/public.key"
        );
        (
            url,
            format!(
                "[rancher-rke2-{name}-{stream}]\nname=Rancher RKE2 {title} ({})\n{settings}\n",
                self.channel
            ),
        )
    }

    fn sections(&self) -> impl Iterator<Item = (String, String)> {
        let machine = match self.arch {
            Arch::Amd64 => "x86_64",
            Arch::Arm64 => "aarch64",
            Arch::S390x => "s390x",
        };
        let of_the_minor = self.version.map(|version| {
            self.section(&format!("{}.{}", version.minor().0, version.minor().1), machine)
        });
        [self.section("common", "noarch")].into_iter().chain(of_the_minor)
    }

    pub fn file(&self) -> String {
        self.sections().map(|(_, text)| text).collect()
    }

    /// Where the release's own packages are, for messages.
    pub fn shown(&self) -> String {
        self.sections()
            .last()
            .and_then(|(url, _)| url.parse::<RpmSite>().ok())
            .map(|url| url.to_string())
            .unwrap_or_default()
    }
}

/// The site and the stream in a repository file that is there.
pub fn settings_in(file: &str) -> Option<(Option<RpmSite>, String)> {
    let (site, path) =
        file.lines().find_map(|line| line.strip_prefix("baseurl="))?.rsplit_once("/rke2/")?;
    let is_ranchers =
        site.ends_with("://rpm.rancher.io") || site.ends_with("://rpm-testing.rancher.io");
    let mirror = if is_ranchers { None } else { site.parse().ok() };
    Some((mirror, path.split('/').next()?.to_owned()))
}

pub fn package(kind: &str, version: &Version, release: Option<&str>) -> String {
    let number = version.to_string().trim_start_matches('v').replace(['+', '-'], "~");
    format!(
        "rke2-{kind}-{number}{}",
        release.map(|release| format!("-{release}")).unwrap_or_default()
    )
}

impl FromStr for RpmSite {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(text.trim()).ok().filter(|url| {
            matches!(url.scheme(), "https" | "http" | "file")
                && url.query().is_none()
                && !url.as_str().contains('$')
        });
        url.map(Self).ok_or("it must be an https://, http:// or file:// URL, with no query or $")
    }
}

impl fmt::Display for RpmSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut url = self.0.clone();
        let _ = (url.set_username(""), url.set_password(None));
        url.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_addresses_are_those_of_the_script() {
        let version: Version = "v1.33.4-rc1+rke2r1".parse().unwrap();
        assert_eq!(package("agent", &version, Some("0.el9")), "rke2-agent-1.33.4~rc1~rke2r1-0.el9");
        let repository = |channel| Repository {
            site: None,
            channel,
            distribution: "centos/9",
            arch: Arch::Arm64,
            version: Some(&version),
        };
        assert_eq!(
            repository("v1.33").shown(),
            "https://rpm.rancher.io/rke2/stable/1.33/centos/9/aarch64"
        );
        let file = repository("v1.33-testing").file();
        assert!(file.starts_with("[rancher-rke2-common-testing]\nname=Rancher RKE2 Common (v1.33-testing)\nbaseurl=https://rpm-testing.rancher.io/rke2/testing/common/centos/9/noarch\n"));
        assert!(
            file.contains("[rancher-rke2-1.33-testing]")
                && file.matches("\ngpgcheck=1\nrepo_gpgcheck=1\n").count() == 2
        );
        assert!(matches!(settings_in(&file), Some((None, stream)) if stream == "testing"));
    }
}
