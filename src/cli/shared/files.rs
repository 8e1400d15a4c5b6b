//! The flags that put other files on the node.

use super::config::config_file;
use super::inputs::{self, unusable};
use crate::config::{ConfigFile, manifests};
use crate::error::Result;
use crate::host::NodePath;
use crate::release::images;
use crate::request::GivenFiles;
use crate::text;
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Args, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Other files (repeat a flag for more)")]
pub struct FileArgs {
    /// Copy a file to this path on the node
    ///
    /// For a file that the config names, such as an audit policy. Only root can read a new
    /// file. One that exists keeps its owner and mode, and a copy of it is kept.
    #[arg(long, value_name = "DEST=SOURCE", hide_short_help = true)]
    pub file: Vec<String>,
    /// Servers: a manifest for RKE2 to apply
    ///
    /// A folder stands for the .yaml, .yml and .json files in it.
    #[arg(long, value_name = "FILE|DIR")]
    #[arg(value_hint = ValueHint::FilePath, hide_short_help = true)]
    pub manifest: Vec<PathBuf>,
    /// A pod for the kubelet to run
    #[arg(long, value_name = "FILE")]
    #[arg(value_hint = ValueHint::FilePath, hide_short_help = true)]
    pub static_pod: Vec<PathBuf>,
    /// An archive of images for RKE2 to import
    #[arg(long, value_name = "FILE")]
    #[arg(value_hint = ValueHint::AnyPath, hide_short_help = true)]
    pub image_archive: Vec<PathBuf>,
    /// Remove a file that you have given, by its path on the node
    ///
    /// For a file of --file, a manifest, a static pod or registries.yaml. A copy of it is kept.
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    pub remove_file: Vec<String>,
}

impl FileArgs {
    pub fn request(&self) -> Result<GivenFiles> {
        let mut manifests = Vec::new();
        for path in &self.manifest {
            manifests.extend(manifests_at(path)?);
        }
        let static_pods = named_texts("--static-pod", &self.static_pod)?;
        for (name, text) in &static_pods {
            require_a_pod(name, text)?;
        }
        let mut others: Vec<(NodePath, ConfigFile)> = Vec::new();
        for given in &self.file {
            let (path, file) = copy_of(given)?;
            if others.iter().any(|(other, _)| *other == path) {
                return Err(unusable("--file", format!("{path} is given twice")));
            }
            others.push((path, file));
        }
        require_names_of_their_own("--image-archive", &self.image_archive)?;
        let mut removed = Vec::new();
        for path in &self.remove_file {
            removed.push(path.parse().map_err(|cause| unusable("--remove-file", cause))?);
        }
        Ok(GivenFiles {
            manifests: named_texts("--manifest", &manifests)?,
            static_pods,
            image_archives: self
                .image_archive
                .iter()
                .map(|path| archive(path))
                .collect::<Result<_>>()?,
            others,
            removed,
        })
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The file itself, or those in a folder.
pub fn manifests_at(path: &Path) -> Result<Vec<PathBuf>> {
    manifests::at(path).map_err(|cause| unusable(format!("--manifest {}", path.display()), cause))
}

fn require_names_of_their_own(flag: &str, paths: &[PathBuf]) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match paths.iter().find(|path| !seen.insert(name_of(path))) {
        Some(path) => {
            Err(unusable(format!("{flag} {}", path.display()), "another one has that name"))
        }
        None => Ok(()),
    }
}

fn named_texts(flag: &str, paths: &[PathBuf]) -> Result<Vec<(String, String)>> {
    require_names_of_their_own(flag, paths)?;
    let mut texts = Vec::new();
    for path in paths {
        let name = name_of(path);
        if !manifests::is_one(&name) {
            let cause = "RKE2 applies only files named like NAME.yaml, .yml or .json";
            return Err(unusable(format!("{flag} {}", path.display()), cause));
        }
        texts.push((name, config_file(flag, path)?.as_a_manifest()?));
    }
    Ok(texts)
}

/// The kubelet only logs anything else, and goes on without it.
fn require_a_pod(name: &str, text: &str) -> Result<()> {
    let document = ConfigFile { name: name.into(), bytes: text.into() }.parse()?;
    let flag = format!("--static-pod {name}");
    if document.get("kind").is_none_or(|kind| kind.value.as_read() != "Pod") {
        return Err(unusable(flag, "its kind is not Pod; other objects go with --manifest"));
    }
    if document.first_unread_line().is_some() {
        return Err(unusable(flag, "the kubelet reads only the first document of a file"));
    }
    Ok(())
}

pub fn destination_and_source(given: &str) -> Result<(&str, &str)> {
    given.split_once('=').ok_or_else(|| unusable("--file", "it must be DEST=SOURCE"))
}

/// Text is copied as UTF-8 with plain line ends, and anything else as it is.
fn copy_of(given: &str) -> Result<(NodePath, ConfigFile)> {
    let (destination, source) = destination_and_source(given)?;
    let path: NodePath = destination.parse().map_err(|cause| unusable("--file's DEST", cause))?;
    let mut file = config_file("--file", source.as_ref())?;
    if let Some(text) = text::decode(&file.bytes) {
        file.bytes = text.into();
    }
    if manifests::is_one(path.name()) {
        file.require_yaml()?;
    }
    Ok((path, file))
}

fn archive(path: &Path) -> Result<PathBuf> {
    let flag = format!("--image-archive {}", path.display());
    images::require_an_archive(path).map_err(|cause| unusable(flag, cause))?;
    inputs::absolute(path)
}
