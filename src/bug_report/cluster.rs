//! One report for a whole cluster, made of those of its hosts.

use super::{CHARTS, EVENTS, FINDINGS, MISSING, VERSIONS, add};
use crate::digest::Sha256;
use crate::text::{self, printable};
use std::io::{self, Cursor};
use zip::{ZipArchive, ZipWriter};

/// What `doctor --report` has written on one host.
pub struct HostReport(ZipArchive<Cursor<Vec<u8>>>);

#[derive(Default)]
pub struct ClusterReport {
    /// Each with the name of its folder.
    hosts: Vec<(String, HostReport)>,
    missing: Vec<String>,
}

impl HostReport {
    pub fn open(bytes: Vec<u8>) -> io::Result<Self> {
        Ok(Self(ZipArchive::new(Cursor::new(bytes))?))
    }

    fn has_events(&self) -> bool {
        self.0.index_for_name(EVENTS).is_some()
    }

    fn missing(&mut self) -> io::Result<Vec<String>> {
        let Some(index) = self.0.index_for_name(MISSING) else { return Ok(Vec::new()) };
        let bytes = text::read_small(self.0.by_index(index)?)?;
        Ok(String::from_utf8_lossy(&bytes).lines().map(printable).collect())
    }
}

impl ClusterReport {
    /// The error says why the host has given no report.
    pub fn add(&mut self, host: &str, report: Result<HostReport, String>) {
        match report {
            // Windows allows no colon in a file's name, and an IPv6 address has some.
            Ok(report) => self.hosts.push((format!("hosts/{}", host.replace(':', "_")), report)),
            Err(cause) => self.missing.push(printable(&format!("the report of {host}: {cause}"))),
        }
    }

    /// The servers come first, so it is theirs if any has a report.
    fn ca_hash(&self) -> Option<Sha256> {
        let mut comments = self.hosts.iter().map(|(_, report)| report.0.comment());
        comments.find_map(|comment| String::from_utf8_lossy(comment).parse().ok())
    }

    /// Returns the archive, and a line for each thing that it lacks.
    pub fn finish(mut self, findings: &str, versions: &str) -> io::Result<(Vec<u8>, Vec<String>)> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.set_comment(self.ca_hash().map(|hash| hash.to_string()).unwrap_or_default())?;
        add(&mut zip, FINDINGS, &printable(findings))?;
        add(&mut zip, VERSIONS, versions)?;

        // Every server has the same from the API, so only the first one's is kept.
        let speaker = self.hosts.iter().position(|(_, report)| report.has_events());
        if speaker.is_none() {
            self.missing.push(
                "the events, since no server's API has answered; the logs of the charts' jobs are \
                 only those in each host's logs/pods"
                    .into(),
            );
        }
        for (place, (folder, report)) in self.hosts.iter_mut().enumerate() {
            let speaks = speaker == Some(place);
            if speaks {
                self.missing.extend(report.missing()?);
            }
            for index in 0..report.0.len() {
                let member = report.0.by_index_raw(index)?;
                // No host may choose a name that unpacks outside its folder.
                let Some(name) = member.enclosed_name() else { continue };
                let name = name.to_string_lossy().replace('\\', "/");
                if name != EVENTS && !name.starts_with(CHARTS) {
                    zip.raw_copy_file_rename(member, format!("{folder}/{name}"))?;
                } else if speaks {
                    zip.raw_copy_file_rename(member, name)?;
                }
            }
        }
        if !self.missing.is_empty() {
            add(&mut zip, MISSING, &(self.missing.join("\n") + "\n"))?;
        }
        Ok((zip.finish()?.into_inner(), self.missing))
    }
}
