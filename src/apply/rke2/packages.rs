//! Has the package manager install a release. It keeps its own journal, so ours covers only the
//! repository's file.

use super::staging::{Images, Stager};
use crate::apply::Transaction;
use crate::config::masked_line;
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::files::{self, DirAccess};
use crate::plan::rke2::Packages;

use crate::release::{Asset, Origin};
use crate::text::list;
use std::time::Duration;

#[derive(Default)]
pub struct StagedPackages {
    files: Vec<String>,
    pub images: Images,
}

impl Stager<'_> {
    pub fn stage_packages(
        &self,
        transaction: &mut Transaction<'_>,
        packages: &Packages,
    ) -> Result<StagedPackages> {
        if packages.images.is_empty() && packages.files.is_empty() {
            return Ok(StagedPackages::default());
        }
        transaction.declare_dir(&self.layout.data_dir, DirAccess::Guarded);
        let incoming = self.incoming(transaction, &packages.images, &packages.images_dir)?;
        let scratch = transaction.declare_scratch(&self.layout.data_dir)?;
        transaction.begin()?;
        let mut staged = StagedPackages {
            images: self.images(&packages.images, &packages.images_dir, incoming.as_deref())?,
            files: Vec::new(),
        };
        for (url, pin) in &packages.files {
            let name = url.last_segment();
            let urls = vec![url.clone()];
            let path = scratch.join(&name);
            let received = match *pin {
                Some(digest) => self
                    .fetcher
                    .copy(&Asset { name, digest, origin: Origin::Remote(urls) }, &path)?,
                None => self.fetcher.fetch_unlisted(&urls, &path)?.map(|(received, _)| received),
            };
            let received = received.ok_or_else(|| {
                Error::new(
                    Code::UnknownRelease,
                    format!("there is no {url}"),
                    Fix::from("Check the hash, or")
                        .and(Remedy::method("tar").worded("use --method tar.")),
                )
            })?;
            files::rename(&received.0, &path)?;
            staged.files.push(path.display().to_string());
        }
        Ok(staged)
    }
}

pub fn install(packages: &Packages, staged: &StagedPackages, timeout: Duration) -> Result<()> {
    let are_files = !staged.files.is_empty();
    let variables = packages.proxies.for_a_service().collect::<Vec<_>>();
    let wanted = if are_files { &staged.files } else { &packages.names };

    let installed =
        packages.manager.install(wanted, are_files, packages.is_older, &variables, timeout);
    installed.map_err(|cause| refusal(packages, wanted, &cause.to_string()))
}

/// A package manager's exit code does not tell a bad signature from a missing package.
fn refusal(packages: &Packages, wanted: &[String], said: &str) -> Error {
    let said = said.lines().map(|line| masked_line(line, &[])).collect::<Vec<_>>().join("\n");
    let mentions = |word: &str| said.to_lowercase().contains(word);
    let (code, fix) =
        if ["gpg", "signature", "not signed"].into_iter().any(mentions) && mentions("fail") {
            (
                Code::SignatureInvalid,
                "A signature does not verify. Check the mirror and its public.key.".into(),
            )
        } else {
            (
                Code::DownloadFailed,
                Fix::from("If that repository lacks the release,")
                    .and(Remedy::method("tar").worded("try --channel latest, or --method tar."))
                    .and("Lift any version lock."),
            )
        };
    let manager = packages.manager.name();
    let repository = &packages.repository;
    Error::new(
        code,
        format!("{manager} cannot install {} from {repository}: {said}", list(wanted)),
        fix,
    )
}
