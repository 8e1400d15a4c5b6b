//! yum, dnf, zypper and transactional-update.

use super::{NodePath, Root, command};
use crate::text::unquoted;
use std::io;
use std::process::Command;
use std::time::Duration;

const ZYPPER_NOTICES: std::ops::RangeInclusive<i32> = 100..=103;

/// A short `--timeout` is meant for the node, and would be too short for a package manager.
const LEAST_WAIT: Duration = Duration::from_secs(10 * 60);

#[derive(Clone)]
pub struct PackageManager {
    program: &'static str,
    /// It installs into a snapshot, which takes a reboot.
    pub is_transactional: bool,
    /// As RKE2's repositories name it.
    pub distribution: String,
    pub repositories: NodePath,
    /// install.sh would choose RPMs here.
    pub is_the_default: bool,
}

pub fn is_on_path(name: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|dir| dir.join(name).is_file())
}

/// `None` if it is not installed.
pub fn installed_version(name: &str) -> Option<String> {
    command::output(
        Command::new("rpm").args(["-q", "--queryformat", "%{VERSION}", name]),
        Duration::from_secs(60),
    )
    .ok()
}

/// The tool that has `file` in one of its packages.
pub fn owner_of(file: &std::path::Path) -> Option<&'static str> {
    let owns = |(tool, flag): &(&str, &str)| {
        command::output(Command::new(tool).arg(flag).arg(file), Duration::from_secs(60)).is_ok()
    };
    if !file.starts_with("/usr/bin") {
        return None;
    }
    [("dpkg", "-S"), ("rpm", "-qf")].into_iter().find(owns).map(|(tool, _)| tool)
}

impl PackageManager {
    pub fn detect(root: &Root) -> Option<Self> {
        if !root.is_live() {
            return None;
        }
        let release = root.peek(&NodePath::fixed("/etc/os-release"))?;
        let field = |name: &str| {
            release
                .lines()
                .find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
                .map(unquoted)
                .unwrap_or_default()
        };
        let id = field("ID");
        let variant = field("VARIANT_ID");
        let major = field("VERSION_ID").split('.').next().unwrap_or_default();
        let is_suse = field("ID_LIKE").split(' ').next() == Some("suse");
        let has_zypp = root.exists(&NodePath::fixed("/etc/zypp/repos.d"));
        Some(Self {
            program: if is_suse { ["zypper"].as_slice() } else { &["yum", "dnf"] }
                .iter()
                .copied()
                .find(|name| is_on_path(name))?,
            is_transactional: is_suse
                && root.exists(&NodePath::fixed("/usr/sbin/transactional-update"))
                && !std::env::var("TRANSACTIONAL_UPDATE").is_ok_and(|inside| inside == "true"),
            distribution: match major {
                _ if is_suse
                    && (variant == "sle-micro"
                        || ["sles", "sle-micro", "sl-micro"].contains(&id)) =>
                {
                    "slemicro".into()
                }
                _ if is_suse => "microos".into(),
                "7" | "8" | "9" | "10" => format!("centos/{major}"),
                _ => "centos/8".into(),
            },
            repositories: NodePath::fixed(if has_zypp && is_suse {
                "/etc/zypp/repos.d"
            } else {
                "/etc/yum.repos.d"
            }),
            is_the_default: is_on_path("yum") || (id, major, variant) == ("sles", "16", "server"),
        })
    }

    pub fn name(&self) -> &'static str {
        self.program
    }

    pub fn repository_files(&self, root: &Root) -> crate::error::Result<Vec<NodePath>> {
        let names = root
            .list(&self.repositories)?
            .into_iter()
            .filter(|name| name.starts_with("rancher-rke2") && name.ends_with(".repo"));
        Ok(names.map(|name| self.repositories.join(name)).collect())
    }

    pub fn lock_command(&self) -> &'static str {
        if self.program == "zypper" {
            "zypper addlock 'rke2-*'"
        } else {
            "dnf versionlock add 'rke2-*'"
        }
    }

    /// Each is a name with its version, or with `are_files` an unsigned package's path.
    pub fn install(
        &self,
        packages: &[String],
        are_files: bool,
        is_older: bool,
        variables: &[(&str, &str)],
        limit: Duration,
    ) -> io::Result<()> {
        let mut words = match self.program {
            "zypper" => vec!["zypper", "--non-interactive", "--gpg-auto-import-keys", "install"],
            program => vec![
                program,
                if is_older && program == "yum" { "downgrade" } else { "install" },
                "-y",
            ],
        };
        if self.program == "zypper" {
            // The SELinux policy's scriptlets write there.
            self.run(&["mkdir", "-p", "/var/lib/rpm-state"], variables, limit)?;
            words.extend(
                [are_files.then_some("--allow-unsigned-rpm"), is_older.then_some("--oldpackage")]
                    .into_iter()
                    .flatten(),
            );
        } else {
            // What it has cached may be older than the release.
            let _ = self.run(&[self.program, "clean", "expire-cache"], variables, limit);
        }
        words.extend(packages.iter().map(String::as_str));
        self.run(&words, variables, limit)
    }

    pub fn remove(&self, packages: &[&str], limit: Duration) -> io::Result<()> {
        let words: &[&str] = if self.program == "zypper" {
            &["zypper", "--non-interactive", "--no-refresh", "remove"]
        } else {
            &[self.program, "--disablerepo=*", "remove", "-y"]
        };
        self.run(&[words, packages].concat(), &[], limit)
    }

    fn run(&self, words: &[&str], variables: &[(&str, &str)], limit: Duration) -> io::Result<()> {
        let wrapper: &[&str] = if self.is_transactional {
            &["/usr/sbin/transactional-update", "--no-selfupdate", "-d", "run"]
        } else {
            &[]
        };
        let mut words = wrapper.iter().chain(words);
        let mut command = Command::new(words.next().copied().unwrap_or_default());
        let spellings = variables
            .iter()
            .flat_map(|(name, value)| [(name.to_string(), value), (name.to_lowercase(), value)]);
        let ended = command::run_without_killing(
            command.args(words).envs(spellings),
            limit.max(LEAST_WAIT),
        )?;
        let is_a_notice = self.program == "zypper"
            && ended.status.code().is_some_and(|code| ZYPPER_NOTICES.contains(&code));
        if ended.status.success() || is_a_notice {
            Ok(())
        } else {
            Err(io::Error::other(ended.complaint()))
        }
    }
}
