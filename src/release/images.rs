//! The image archives that a release publishes, by name. They are never opened.

use super::Version;
use crate::host::{Os, Platform};
use clap::ValueEnum;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// RKE2 imports the first of these fastest.
pub const FORMATS: [&str; 2] = [".tar.zst", ".tar.gz"];
pub const COMPONENTS: [&str; 10] = [
    "core",
    "canal",
    "calico",
    "cilium",
    "flannel",
    "multus",
    "harvester",
    "vsphere",
    "traefik",
    "ingress-nginx",
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum WindowsBuild {
    #[value(name = "1809", aliases = ["2019", "ltsc2019", "17763"])]
    Server2019,
    #[value(name = "ltsc2022", aliases = ["2022", "20348"])]
    Server2022,
    #[value(name = "2025", aliases = ["ltsc2025", "26100"])]
    Server2025,
}

impl WindowsBuild {
    pub fn of_number(build: u32) -> Option<Self> {
        Self::from_str(&build.to_string(), false).ok()
    }

    /// Its archive's name without the format.
    pub fn stem(self) -> String {
        format!(
            "rke2-windows-{}-amd64-images",
            self.to_possible_value().as_ref().map_or("", |value| value.get_name())
        )
    }
}

/// A release lists the names of its images: those of the static pods, and all.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ImageList {
    Core,
    All,
}

impl ImageList {
    pub const BOTH: [Self; 2] = [Self::Core, Self::All];

    pub fn published_name(self, platform: Platform) -> String {
        format!("rke2-images-{self}.{platform}.txt")
    }

    /// install.sh would take a file of the published name for images to import.
    pub fn name_in_a_bundle(self, platform: Platform) -> String {
        format!("rke2-list-of-images-{self}.{platform}.txt")
    }
}

/// With no components, the combined archive; else the core and those.
pub fn linux_stems(components: &[String], platform: Platform) -> Vec<String> {
    if components.is_empty() {
        return vec![format!("rke2-images.{platform}")];
    }
    let wanted = COMPONENTS
        .into_iter()
        .filter(|name| *name == "core" || components.iter().any(|given| given == name));
    wanted.map(|name| format!("rke2-images-{name}.{platform}")).collect()
}

/// `None` for anything but one of a release's archives for `platform`. install.sh leaves them as `.tar` too.
pub fn stem_of(name: &str, platform: Platform) -> Option<&str> {
    let stem = FORMATS.iter().chain(&[".tar"]).find_map(|format| name.strip_suffix(format))?;
    let is_for_windows = platform.os == Os::Windows
        && WindowsBuild::value_variants().iter().any(|build| build.stem() == stem);
    let component = stem
        .strip_suffix(&format!(".{platform}"))
        .and_then(|rest| rest.strip_prefix("rke2-images"));
    (is_for_windows
        || component.is_some_and(|name| {
            name.is_empty() || name.strip_prefix('-').is_some_and(|name| COMPONENTS.contains(&name))
        }))
    .then_some(stem)
}

pub fn components_of(name: &str, platform: Platform) -> Vec<&str> {
    match stem_of(name, platform)
        .map(|stem| stem.split('.').next().unwrap_or_default().strip_prefix("rke2-images-"))
    {
        Some(Some(component)) => vec![component],
        Some(None) if platform.os == Os::Linux => vec!["core", "canal"],
        Some(None) => vec!["core"],
        None => Vec::new(),
    }
}

/// Those among `names`, each in the best published format at hand. A later release may have more components.
pub fn among(names: &[String], platform: Platform) -> Vec<String> {
    let stems = names.iter().filter_map(|name| {
        Some((name, FORMATS.iter().find_map(|format| name.strip_suffix(format))?))
    });
    let is_an_archive = |(name, stem): &(&String, &str)| {
        stem_of(name, platform).is_some()
            || stem.starts_with("rke2-images-") && stem.ends_with(&format!(".{platform}"))
    };
    let mut stems: Vec<&str> = stems.filter(is_an_archive).map(|(_, stem)| stem).collect();
    stems.dedup();
    stems
        .into_iter()
        .filter_map(|stem| {
            FORMATS.iter().map(|format| format!("{stem}{format}")).find(|name| names.contains(name))
        })
        .collect()
}

/// An early copy is an archive of the next release, which lies beside those of the installed one.
const EARLY_COPY: &str = "rke2-next_";

pub fn name_of_an_early_copy(version: &Version, name: &str) -> String {
    format!("{EARLY_COPY}{version}_{name}")
}

/// `None` for any file but an early copy.
pub fn release_of_an_early_copy(name: &str) -> Option<Version> {
    name.strip_prefix(EARLY_COPY)?.split_once('_')?.0.parse().ok()
}

/// Earlier releases read their folder of images only when they start. RKE2's docs name v1.32.0 too,
/// but its go.mod has a k3s from before the watcher of January 2025.
pub fn are_imported_at_once_by(version: &Version) -> bool {
    let patch = version.kubernetes.patch;
    match version.minor() {
        (1, 30) => patch >= 9,
        (1, 31) => patch >= 5,
        (1, 32) => patch >= 1,
        minor => minor > (1, 32),
    }
}

/// The endings by which RKE2 imports an archive, each with a mark of that format and its place.
const IMPORTED: [(&str, usize, &[u8]); 8] = [
    (".tar", 257, b"ustar"),
    (".tar.gz", 0, b"\x1F\x8B"),
    (".tgz", 0, b"\x1F\x8B"),
    (".tar.zst", 0, b"\x28\xB5\x2F\xFD"),
    (".tzst", 0, b"\x28\xB5\x2F\xFD"),
    (".tar.bz2", 0, b"BZh"),
    (".tbz", 0, b"BZh"),
    (".tar.lz4", 0, b"\x04\x22\x4D\x18"),
];

pub fn is_imported(name: &str) -> bool {
    IMPORTED.iter().any(|(ending, ..)| name.ends_with(ending))
}

/// RKE2 picks the format by the name, and only logs an archive that it cannot read.
pub fn require_an_archive(path: &Path) -> Result<(), String> {
    let name = path.to_string_lossy();
    let Some((ending, at, mark)) = IMPORTED.iter().find(|(ending, ..)| name.ends_with(ending))
    else {
        let endings = crate::text::list(IMPORTED.map(|(ending, ..)| ending));
        return Err(format!("RKE2 imports only files whose names end in {endings}"));
    };
    if !path.metadata().map_err(|cause| cause.to_string())?.is_file() {
        return Err("it is not a file".into());
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
    read.map_err(|cause| cause.to_string())?;
    if start.get(*at..).is_some_and(|rest| rest.starts_with(mark)) {
        return Ok(());
    }
    Err(format!("its content is not that of a {ending} file"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_imports_while_it_runs_from_january_2025_on() {
        let imports =
            |text: &str| are_imported_at_once_by(&format!("v{text}+rke2r1").parse().unwrap());
        assert_eq!(["1.30.8", "1.31.4", "1.32.0"].map(imports), [false; 3]);
        assert_eq!(["1.30.9", "1.31.5", "1.32.1", "1.33.0"].map(imports), [true; 4]);
    }
}
