//! Fetches one object from S3, with the settings by which RKE2 uploads its snapshots.

mod settings;
mod signature;

pub use settings::{Settings, timeout};

use super::Part;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, SpaceCheck};
use crate::net::{Ask, Failure, Probe, Proxies};
use crate::text;
use reqwest::blocking::Response;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub struct Download<'a> {
    pub settings: &'a Settings<'a>,
    /// Those of the service.
    pub proxies: Proxies,
    /// The object goes into a nameless file there.
    pub scratch: &'a Path,
    pub space: SpaceCheck,
    /// It counts if it is longer than `etcd-s3-timeout`.
    pub limit: Duration,
}

enum Outcome {
    Saved(File),
    Refused(Refusal),
    NotSaved(Error),
}

struct Refusal {
    status: u16,
    /// As in `NoSuchKey`. The rest of the answer may quote the session token.
    code: Option<String>,
    region: Option<String>,
}

impl Download<'_> {
    pub fn fetch(self, bucket: &str, key: &str) -> Result<Part> {
        let Self { settings, space, .. } = self;
        let name = format!("s3://{bucket}/{key}");
        let credentials = settings.credentials()?;
        let url = settings.url_of(bucket, key)?;
        let (host, address) = (url.host_and_port(), url.to_string());
        let region = settings.region();
        let headers = credentials.sign(&host, url.path(), &region, SystemTime::now());
        let proxies = settings.proxies(self.proxies);
        let failed = |cause: String, fix: &str| {
            let remark = proxies.remark(&url);
            let message = format!("cannot fetch {name} from {host}: {cause}{remark}");
            Error::new(Code::DownloadFailed, message, fix)
        };
        let limit = self.limit.max(timeout(settings.config));
        let ask = Ask { headers: &headers, limit, ..Ask::get(&address) };
        let dir = PathBuf::from(files::existing_ancestor(self.scratch));
        let outcome = Probe::through(&proxies, settings.trust()?, None)
            .and_then(|probe| probe.send_and_read(ask, move |answer| receive(answer, &dir, space)));
        crate::host::interrupt::check()?;
        match outcome.map_err(|failure| failed(failure.to_string(), fix_for(&failure)))? {
            Outcome::Saved(file) => Part::of(file, name.as_ref()),
            Outcome::NotSaved(error) => Err(error),
            Outcome::Refused(refusal) => {
                let code = refusal.code.as_deref().unwrap_or_default();
                let cause = format!("it answers {} {code}", refusal.status);
                Err(failed(cause.trim_end().into(), &refusal.fix(&region)))
            }
        }
    }
}

fn receive(mut answer: Response, dir: &Path, space: SpaceCheck) -> io::Result<Outcome> {
    let header = |name| answer.headers().get(name)?.to_str().ok().map(str::to_owned);
    let modified = header("last-modified").and_then(|text| httpdate::parse_http_date(&text).ok());
    let region = header("x-amz-bucket-region");
    let status = answer.status().as_u16();
    if status != 200 {
        let mut body = Vec::new();
        answer.take(text::SMALL_INPUT).read_to_end(&mut body)?;
        let body = String::from_utf8_lossy(&body);
        let region = region.or(element(&body, "Region"));
        return Ok(Outcome::Refused(Refusal { status, code: element(&body, "Code"), region }));
    }
    let created = space
        .require(dir, "the snapshot", answer.content_length().unwrap_or(0))
        .and_then(|()| tempfile::tempfile_in(dir).on("write to", dir));
    let file = match created {
        Ok(file) => file,
        Err(error) => return Ok(Outcome::NotSaved(error)),
    };
    match files::pump(&mut answer, &file) {
        Err(cause) if cause.kind() == io::ErrorKind::StorageFull => {
            return Ok(Outcome::NotSaved(Error::file("write to", dir, &cause)));
        }
        copied => copied?,
    };
    modified.map_or(Ok(()), |time| file.set_modified(time))?;
    Ok(Outcome::Saved(file))
}

/// The one word in an element of S3's XML.
fn element(xml: &str, name: &str) -> Option<String> {
    let (word, _) = xml.split_once(&format!("<{name}>"))?.1.split_once('<')?;
    text::is_name(word, "-", 64).then(|| word.into())
}

fn fix_for(failure: &Failure) -> &'static str {
    match failure {
        Failure::NotTls => "If it serves plain HTTP, set etcd-s3-insecure.",
        Failure::Untrusted(_) => "Put its CA into etcd-s3-endpoint-ca.",
        Failure::WrongName(_) => "Check etcd-s3-endpoint and etcd-s3-bucket-lookup-type.",
        Failure::NotYetValid(_) | Failure::Expired(_) => "Set the clock, or renew the certificate.",
        _ => "Check etcd-s3-endpoint, the network and any proxy. For a slow line, raise --timeout.",
    }
}

impl Refusal {
    fn fix(&self, own_region: &str) -> String {
        if let Some(region) = self.region.as_ref().filter(|region| *region != own_region)
            && matches!(self.status, 301 | 307 | 400)
        {
            return format!("The bucket is in {region}. Put that into etcd-s3-region.");
        }
        match (self.code.as_deref(), self.status) {
            (Some("NoSuchBucket"), _) => "Check the bucket's name, and etcd-s3-bucket-lookup-type.",
            (Some("RequestTimeTooSkewed"), _) => "Set this machine's clock.",
            (Some("ExpiredToken" | "InvalidToken"), _) => "Renew etcd-s3-session-token.",
            (Some("InvalidObjectState"), _) => "Bring the object back from the bucket's archive.",
            (_, 404) => "Check the name and etcd-s3-folder. A compressed snapshot ends in .zip.",
            (_, 401 | 403) => {
                "Check etcd-s3-access-key and etcd-s3-secret-key, and that they may read the \
                 object. Some stores answer so for a wrong name too."
            }
            (_, 429 | 500..) => "Run the command again later.",
            _ => "Check etcd-s3-endpoint, etcd-s3-region and etcd-s3-insecure.",
        }
        .into()
    }
}
