//! The copy of this tool for a host's system and processor.

use crate::digest::Sha256;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::threads::locked;
use crate::host::{Arch, Os, Platform, files};
use crate::net::WebUrl;
use crate::release::tool::{TOOL_CHECKSUM, ToolSource, tool_name};
use crate::release::{ChecksumList, Fetcher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use tempfile::TempDir;

/// The name of a copy on a host is this prefix and its SHA-256.
pub const COPY: &str = "rke2-install-";

pub struct Tool {
    pub path: PathBuf,
    pub digest: Sha256,
    pub size: u64,
    /// The folder of a downloaded tool, which is removed with this value.
    _folder: Option<TempDir>,
}

/// The tool for each platform is looked for once, when the first host needs it.
pub struct Tools<'a> {
    bundle: Option<&'a Path>,
    mirror: Option<&'a WebUrl>,
    fetcher: Fetcher<'a>,
    found: Mutex<Vec<(Platform, Result<Arc<Tool>>)>>,
}

pub fn is_a_copy(name: &str) -> bool {
    let digest = name.strip_prefix(COPY).and_then(|rest| rest.split('.').next());
    digest.is_some_and(|digest| digest.parse::<Sha256>().is_ok())
}

impl Tool {
    fn at(path: PathBuf, folder: Option<TempDir>) -> Result<Self> {
        let size = path.metadata().on("read", &path)?.len();
        Ok(Self { digest: files::hash(&path)?, size, path, _folder: folder })
    }
}

impl<'a> Tools<'a> {
    /// `mirror` serves this tool's own releases.
    pub fn new(bundle: Option<&'a Path>, mirror: Option<&'a WebUrl>, fetcher: Fetcher<'a>) -> Self {
        Self { bundle, mirror, fetcher, found: Mutex::default() }
    }

    pub fn get(&self, platform: Platform) -> Result<Arc<Tool>> {
        let mut found = locked(&self.found);
        if let Some((_, earlier)) = found.iter().find(|(known, _)| *known == platform) {
            return earlier.clone();
        }
        let tool = self.find(platform).map(Arc::new);
        found.push((platform, tool.clone()));
        tool
    }

    fn find(&self, platform: Platform) -> Result<Tool> {
        let ending = if platform.os == Os::Windows { ".exe" } else { "" };
        let released = format!("rke2-install-{platform}{ending}");
        if let Some(tool) = self.in_the_bundle(&released)? {
            return Ok(tool);
        }
        if platform.runs_here() {
            return Tool::at(std::env::current_exe().on("find", "rke2-install".as_ref())?, None);
        }
        let of_download = self.in_the_bundle(tool_name(platform.os))?;
        if let Some(tool) = of_download.filter(|tool| is_for(platform, &tool.path)) {
            return Ok(tool);
        }
        self.download(platform).map_err(|error| Error {
            message: format!("there is no rke2-install for {platform} at hand: {error}"),
            fix: format!(
                "Put {released} of version {} into the folder that `source: {{bundle: DIR}}` names, \
                 or name a mirror of rke2-install's releases with --update-url.",
                env!("CARGO_PKG_VERSION")
            ).into(),
            ..error
        })
    }

    fn in_the_bundle(&self, name: &str) -> Result<Option<Tool>> {
        let Some(folder) = self.bundle.filter(|folder| folder.join(name).is_file()) else {
            return Ok(None);
        };
        let tool = Tool::at(folder.join(name), None)?;
        for list in [TOOL_CHECKSUM, "SHA256SUMS"].map(|list| folder.join(list)) {
            let listed =
                ChecksumList::parse(list.display(), files::read_small(&list)?.unwrap_or_default());
            if listed.has(name) && listed.digest_of(name)? != tool.digest {
                let message = format!("{} does not match {}", tool.path.display(), list.display());
                return Err(Error::new(Code::ChecksumMismatch, message, "Copy it there again."));
            }
        }
        Ok(Some(tool))
    }

    fn download(&self, platform: Platform) -> Result<Tool> {
        let source = ToolSource::new(self.mirror)?;
        let own = env!("CARGO_PKG_VERSION").parse().ok();
        let (_, archive) = source.find(own.as_ref(), platform, &self.fetcher.downloader)?;
        let folder = tempfile::tempdir().on("create", &std::env::temp_dir())?;
        source.fetch(&archive, platform.os, folder.path(), &self.fetcher)?;
        Tool::at(folder.path().join(tool_name(platform.os)), Some(folder))
    }
}

/// `download` puts the tool of its own machine into a bundle, under a name that tells no processor.
fn is_for(platform: Platform, program: &Path) -> bool {
    const MACHINE_IN_AN_ELF_HEADER: usize = 18;
    let mut header = [0; MACHINE_IN_AN_ELF_HEADER + 1];
    let is_read =
        std::fs::File::open(program).and_then(|mut file| file.read_exact(&mut header)).is_ok();
    let machine = match platform.arch {
        Arch::Amd64 => 62,
        Arch::Arm64 => 183,
        Arch::S390x => return false,
    };
    platform.os == Os::Windows || is_read && header.last() == Some(&machine)
}
