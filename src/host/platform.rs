//! Operating systems, architectures and node roles, under RKE2's names.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum Os {
    Linux,
    Windows,
}

impl Os {
    pub const HOST: Self = if cfg!(windows) { Self::Windows } else { Self::Linux };

    /// The RKE2 program, relative to the prefix.
    pub fn binary(self) -> &'static str {
        match self {
            Self::Linux => "bin/rke2",
            Self::Windows => "bin/rke2.exe",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arch {
    #[value(alias = "x86_64")]
    Amd64,
    #[value(alias = "aarch64")]
    Arm64,
    /// Only old releases have it.
    #[value(hide = true)]
    S390x,
}

impl Arch {
    pub fn host() -> Option<Self> {
        Self::from_str(std::env::consts::ARCH, true).ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform {
    pub os: Os,
    pub arch: Arch,
}

impl Platform {
    pub fn runs_here(self) -> bool {
        self.os == Os::HOST && Some(self.arch) == Arch::host()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Server,
    Agent,
}

impl Role {
    /// The roles that this system can take, the default first.
    pub const POSSIBLE: &[Self] = match Os::HOST {
        Os::Linux => &[Self::Server, Self::Agent],
        Os::Windows => &[Self::Agent],
    };

    pub const DEFAULT: Self = match Os::HOST {
        Os::Linux => Self::Server,
        Os::Windows => Self::Agent,
    };

    pub fn service(self) -> &'static str {
        match (Os::HOST, self) {
            (Os::Linux, Self::Server) => "rke2-server",
            (Os::Linux, Self::Agent) => "rke2-agent",
            (Os::Windows, _) => "rke2",
        }
    }
}

#[derive(Default)]
pub struct WindowsFacts {
    pub build: Option<u32>,
    pub has_containers_feature: bool,
}

macro_rules! display_as_on_the_command_line {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
            }
        }
    )*};
}

display_as_on_the_command_line!(Os, Arch, Role);

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.os, self.arch)
    }
}

impl Os {
    /// `text` as one word of a command for this system's shell, in quotes only where it needs them.
    pub fn command_word(self, text: &str) -> String {
        match self {
            _ if !text.is_empty()
                && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=+".contains(c)) =>
            {
                text.into()
            }
            Self::Linux => crate::text::shell_word(text),
            Self::Windows => crate::text::powershell_word(text),
        }
    }
}
