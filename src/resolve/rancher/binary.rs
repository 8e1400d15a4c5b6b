//! Which binary the agent is to be, and getting it ready.

use super::contact::Contact;
use crate::checks::rancher as guards;
use crate::digest::Sha256;
use crate::error::{Code, Error, Result};
use crate::host::files::{self, DirAccess, FileAccess};
use crate::host::{NodePath, Os, Platform, system};
use crate::net::{DownloadSettings, Downloader, Trust};
use crate::plan::rancher::AgentFile;
use crate::plan::{Content, NewFile};
use crate::rancher::{
    AGENT, AgentVersion, Download, FALLBACK_VERSION, Origin, asset_name, require_a_program,
};
use crate::request::rancher::{Action, BinaryRequest, BinarySource};
use std::path::Path;
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Sources {
    program: Option<Download>,
    /// What the binary must call itself.
    release: Option<AgentVersion>,
    /// The copies that are to be that binary.
    targets: Vec<NodePath>,
    uninstall_script: Option<Download>,
}

pub fn sources(contact: &Contact<'_>) -> Result<Sources> {
    let request = contact.request;
    let agent = contact.agent;
    let root = &contact.context.root;
    let mut sources =
        Sources { uninstall_script: request.uninstall_script.clone(), ..Sources::default() };
    let Some(wish) = &request.program else { return Ok(sources) };
    let made = agent
        .layout
        .programs()
        .into_iter()
        .filter(|copy| request.action.installs() || *copy == agent.layout.program);
    for copy in made.chain(agent.copies.iter().cloned()) {
        let copy = root.follow(&copy)?;
        sources.targets.extend(Some(copy).filter(|copy| !sources.targets.contains(copy)));
    }
    if request.action.installs()
        && wish.source.is_none()
        && wish.checksum.is_none()
        && is_good_enough(contact, &sources.targets)
    {
        return Ok(sources);
    }
    let download = match wish.source.clone().map_or_else(|| of_rancher(contact, wish), Ok)? {
        BinarySource::Named(origin) => Download { origin, checksum: wish.checksum },
        BinarySource::Release(version) => {
            let settings = download_settings(contact, false);
            let version = sources.release.insert(version);
            let downloader = Downloader::new(&settings, contact.context.console);
            Download::of_release(
                version,
                wish.release_mirror.as_ref(),
                &asset_name(wish.arch),
                wish.checksum,
                &downloader,
            )?
        }
    };
    sources.program = Some(download)
        .filter(|new| !sources.targets.iter().all(|copy| has(contact, copy, new.checksum)));
    Ok(sources)
}

/// Registering again keeps the binary, as `install` keeps RKE2.
fn is_good_enough(contact: &Contact<'_>, copies: &[NodePath]) -> bool {
    let root = &contact.context.root;
    let version = if copies.iter().all(|copy| root.exists(copy)) {
        contact.agent.version_on_disk(root)
    } else {
        None
    };
    version.is_some_and(|version| !contact.is_strict() || version.honours_strict() != Some(false))
}

fn of_rancher(contact: &Contact<'_>, wish: &BinaryRequest) -> Result<BinarySource> {
    let has_no_server = contact.server.is_none() && contact.request.action.installs();
    let assets = if has_no_server { None } else { contact.script()?.assets.as_ref() };
    match (assets, FALLBACK_VERSION.parse()) {
        (Some(assets), _) => {
            Ok(BinarySource::Named(Origin::Url(assets.join(&asset_name(wish.arch)))))
        }
        (None, Ok(version)) if contact.request.action != Action::Upgrade => {
            Ok(BinarySource::Release(version))
        }
        _ => Err(Error::new(
            Code::UnknownRelease,
            "this Rancher serves no agent to upgrade to",
            "Name one with --agent-version, --agent-url or --agent-file.",
        )),
    }
}

fn has(contact: &Contact<'_>, path: &NodePath, digest: Option<Sha256>) -> bool {
    let matches = |file: &Path| system::is_executable(file) && files::hash(file).ok() == digest;
    digest.is_some() && contact.context.root.locate(path).is_ok_and(|file| matches(&file))
}

fn download_settings(contact: &Contact<'_>, is_from_rancher: bool) -> DownloadSettings {
    let usual = &contact.context.downloads;
    let cas = [usual.trust.cas(), contact.certificates()].concat();
    let left = contact.deadline.saturating_duration_since(Instant::now());
    DownloadSettings {
        trust: if is_from_rancher && contact.is_strict() {
            Trust::Only(cas)
        } else {
            Trust::system(cas)
        },
        proxies: contact.proxies.clone(),
        deadline: Some(contact.deadline),
        advice: "Check the address, the network and any proxy. With no route to it, pass \
                 --agent-file."
            .into(),
        stall_limit: usual.stall_limit.min(left.max(Duration::from_secs(1))),
        retries: usual.retries,
    }
}

impl Sources {
    pub fn has_any(&self) -> bool {
        self.program.is_some() || self.uninstall_script.is_some()
    }

    /// The files that differ. Without `scratch` nothing is stored, and so nothing can be run.
    pub fn stage(&self, contact: &Contact<'_>, scratch: Option<&Path>) -> Result<Vec<AgentFile>> {
        let context = contact.context;
        let mut new = Vec::new();
        let mut place = |download: &Download,
                         name: &str,
                         targets: &[NodePath],
                         vet: &dyn Fn(&[u8]) -> Result<(), String>| {
            let proof = download.proof()?;
            let file = scratch.map(|dir| dir.join(name));
            let is_from_rancher = match (&download.origin, contact.server) {
                (Origin::Url(url), Some(server)) => url.has_the_host_of(&server.0),
                _ => false,
            };
            let settings =
                download_settings(contact, is_from_rancher && download.checksum.is_none());
            let digest = download.fetch(
                &Downloader::new(&settings, context.console),
                file.as_deref(),
                vet,
            )?;
            new.extend(targets.iter().filter(|path| !has(contact, path, Some(digest))).map(
                |path| AgentFile {
                    file: NewFile {
                        path: path.clone(),
                        content: Content::Copy {
                            file: file.clone().unwrap_or_default(),
                            digest: digest.into(),
                        },
                        access: FileAccess::Executable,
                        dir_access: DirAccess::Public,
                    },
                    purpose: format!("from {}, {proof}", download.origin),
                    is_read_at_start: self.targets.first() == Some(path),
                    is_final: false,
                    diff: None,
                },
            ));
            Ok::<_, Error>(file)
        };
        let mut version = None;
        if let Some((download, wish)) = self.program.as_ref().zip(contact.request.program.as_ref())
        {
            let name = if Os::HOST == Os::Windows { "wins.exe" } else { AGENT };
            let staged =
                place(download, name, &self.targets, &|head| require_a_program(head, wish.arch))?;
            version =
                staged.map(|file| self.ask(&file, download, wish, contact)).transpose()?.flatten();
        } else if contact.is_strict() {
            version = contact.agent.version_on_disk(&context.root);
        }
        if contact.is_strict()
            && contact.is_remote()
            && (scratch.is_some() || self.program.is_none() || self.release.is_some())
        {
            context.enforce(guards::honours_strict(version.as_ref().or(self.release.as_ref())))?;
        }
        if let Some(download) = &self.uninstall_script {
            place(download, "uninstall", &[contact.agent.layout.uninstall_script()], &|_| Ok(()))?;
        }
        Ok(new)
    }

    /// `None` in an image whose binary cannot run here: it is for another processor, or needs root.
    fn ask(
        &self,
        file: &Path,
        download: &Download,
        wish: &BinaryRequest,
        contact: &Contact<'_>,
    ) -> Result<Option<AgentVersion>> {
        let can_run = (Platform { os: Os::HOST, arch: wish.arch }).runs_here()
            && (system::is_privileged() || Os::HOST == Os::Windows);
        let (problem, fix) = match (AgentVersion::of(file), &self.release) {
            (Ok(told), Some(named)) if told != *named => (
                format!("says that it is {told}"),
                "The source has it under the wrong name; use another.".into(),
            ),
            (Ok(told), _) => return Ok(Some(told)),
            (Err(_), _) if !can_run && !contact.context.root.is_live() => return Ok(None),
            (Err(cause), _) => {
                let noexec = system::noexec_mount(file).map(|mount| {
                    format!("{} is mounted noexec; mount it with exec.", mount.display())
                });
                (
                    format!("does not tell its version: {cause}"),
                    noexec.unwrap_or(format!("Check that it is {AGENT}, built for this machine.")),
                )
            }
        };
        Err(Error::new(Code::BinaryUnusable, format!("{} {problem}", download.origin), fix))
    }
}
