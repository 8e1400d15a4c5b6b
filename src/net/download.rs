//! Requests to mirrors and the channel server: redirects, retries and what their failures mean.

use super::transfer::Transfer;
use super::{Failure, Proxies, Trust, WebUrl, probe};
use crate::console::Console;
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::interrupt;
use crate::text;
use reqwest::StatusCode;
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{HeaderName, LOCATION, RETRY_AFTER};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

const MAX_REDIRECTS: usize = 10;
const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

fn check_the_network() -> Fix {
    Fix::from(
        "Check the address, the network and any proxy, then run again; a download resumes. With \
         no route out,",
    )
    .and(Remedy::Bundle.worded(
        "copy the release's tarball and sha256sum-ARCH.txt into a folder and pass --artifact-path.",
    ))
}

#[derive(Clone)]
pub struct DownloadSettings {
    pub trust: Trust,
    pub proxies: Proxies,
    /// No attempt begins after it.
    pub deadline: Option<Instant>,
    /// The fix for a source that does not answer.
    pub advice: Fix,
    pub retries: u32,
    pub stall_limit: Duration,
}

impl Default for DownloadSettings {
    fn default() -> Self {
        Self {
            trust: Trust::system(Vec::new()),
            proxies: Proxies::default(),
            deadline: None,
            advice: check_the_network(),
            retries: 0,
            stall_limit: Duration::from_secs(30),
        }
    }
}

pub struct Downloader<'a> {
    pub(super) settings: &'a DownloadSettings,
    pub(super) console: &'a Console,
    /// Made on first use, so that a run with nothing to fetch pays nothing.
    client: OnceLock<Result<Client>>,
}

/// A failed attempt.
pub(super) enum Setback {
    Passing { cause: String, pause: Option<Duration> },
    Final(Error),
}

impl Setback {
    pub fn passing(cause: impl Into<String>) -> Self {
        Self::Passing { cause: cause.into(), pause: None }
    }

    pub fn of(url: &WebUrl, failure: Failure) -> Self {
        let fix = match failure {
            _ if failure.may_pass() => return Self::passing(failure.to_string()),
            Failure::NotTls => "If the mirror serves plain HTTP, write its URL with http://.",
            Failure::NotYetValid(_) | Failure::Expired(_) => {
                "Set the clock, or renew the certificate."
            }
            Failure::WrongName(_) => "Use a host name that the certificate holds.",
            Failure::TooLarge => "Check that the URL leads to RKE2's release files.",
            _ => match failure.fix_at_the_server() {
                Some(fix) => fix,
                None => {
                    let fix = Remedy::DownloadCa
                        .worded("Pass the CA of the mirror or proxy with --download-ca FILE.");
                    return Self::Final(failed(url, failure, fix));
                }
            },
        };
        Self::Final(failed(url, failure, fix))
    }
}

pub(super) fn failed(url: &WebUrl, cause: impl std::fmt::Display, fix: impl Into<Fix>) -> Error {
    Error::new(Code::DownloadFailed, format!("cannot fetch {url}: {cause}"), fix)
}

pub(super) fn header(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

pub enum Redirected<T> {
    To(T),
    NotFound,
}

enum Arrival<T> {
    Recognised(T),
    Answer(Response),
}

impl<'a> Downloader<'a> {
    pub fn new(settings: &'a DownloadSettings, console: &'a Console) -> Self {
        Self { settings, console, client: OnceLock::new() }
    }

    /// A file of at most 1 MiB, or `None` if the server does not have it.
    pub fn small_file(&self, url: &WebUrl) -> Result<Option<Vec<u8>>> {
        let body = self.retrying(url, &mut 0, || {
            let response = self.get(url, |request| request.timeout(self.settings.stall_limit))?;
            let body = interrupt::during(|| response.map(text::read_small).transpose())
                .map_err(Setback::Final)?;
            body.map_err(|error| Setback::of(url, Failure::of(&error)))
        })?;
        if body.as_deref().is_some_and(text::is_web_page) {
            return Err(Error::new(
                Code::WebPage,
                format!("{url} answered with a web page in place of the file"),
                "Check the URL, and whether a proxy or a login page is in the way.",
            ));
        }
        Ok(body)
    }

    /// The rest of a large file from `offset` on, or `None` if the server does not have it.
    pub fn large_file(&self, url: &WebUrl, offset: u64) -> Result<Option<Transfer<'_>>> {
        Transfer::open(self, url, offset)
    }

    /// Follows redirects until `recognise` accepts a target, which is not requested.
    pub fn redirect_of<T>(
        &self,
        url: &WebUrl,
        recognise: impl Fn(&WebUrl) -> Option<T>,
    ) -> Result<Redirected<T>> {
        self.retrying(url, &mut 0, || match self.follow(url, |request| request, &recognise)? {
            Arrival::Recognised(found) => Ok(Redirected::To(found)),
            Arrival::Answer(response) => match judge(url, response, &self.settings.proxies)? {
                None => Ok(Redirected::NotFound),
                Some(_) => Err(Setback::passing("it answered without redirecting to a release")),
            },
        })
    }

    pub(super) fn get(
        &self,
        url: &WebUrl,
        adjust: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Option<Response>, Setback> {
        match self.follow(url, adjust, |_| None::<std::convert::Infallible>)? {
            Arrival::Answer(response) => judge(url, response, &self.settings.proxies),
        }
    }

    fn follow<T>(
        &self,
        first: &WebUrl,
        adjust: impl Fn(RequestBuilder) -> RequestBuilder,
        recognise: impl Fn(&WebUrl) -> Option<T>,
    ) -> Result<Arrival<T>, Setback> {
        let client =
            self.client.get_or_init(|| self.connect(first)).clone().map_err(Setback::Final)?;
        let refuse =
            |cause: &str| Setback::Final(failed(first, cause, "Fix the redirect on that server."));
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            self.console.detail(format!("GET {url}"));
            let request = adjust(client.get(url.0.clone()));
            let sent = interrupt::during(|| request.send()).map_err(Setback::Final)?;
            let response = sent.map_err(|error| Setback::of(&url, Failure::of_request(error)))?;
            let location = match header(&response, LOCATION) {
                Some(location) if response.status().is_redirection() => location,
                _ => return Ok(Arrival::Answer(response)),
            };
            let next =
                url.0.join(location).ok().and_then(|next| next.as_str().parse::<WebUrl>().ok());
            let mut next =
                next.ok_or_else(|| refuse("it redirects to something that is no web address"))?;
            if let Some(found) = recognise(&next) {
                return Ok(Arrival::Recognised(found));
            }
            if next.is_plain_http() && !url.is_plain_http() {
                return Err(refuse(&format!("it redirects from HTTPS to plain HTTP, {next}")));
            }
            if next.0.origin() == url.0.origin() && next.0.username().is_empty() {
                // A mirror's credentials follow a redirect within that mirror only.
                let _ =
                    (next.0.set_username(url.0.username()), next.0.set_password(url.0.password()));
            }
            url = next;
        }
        Err(refuse(&format!("it redirects more than {MAX_REDIRECTS} times")))
    }

    fn connect(&self, url: &WebUrl) -> Result<Client> {
        let broken = |failure: Failure| failed(url, failure, &self.settings.advice);
        let builder = probe::client(self.settings.trust.clone(), None).map_err(broken)?;
        self.settings
            .proxies
            .configure(builder)?
            // The blocking client applies this to each read, not to the whole body.
            .timeout(self.settings.stall_limit)
            .connect_timeout(CONNECT_LIMIT.min(self.settings.stall_limit))
            .build()
            .map_err(|error| broken(Failure::of_request(error)))
    }

    pub(super) fn retrying<T>(
        &self,
        url: &WebUrl,
        failures: &mut u32,
        mut attempt: impl FnMut() -> Result<T, Setback>,
    ) -> Result<T> {
        loop {
            match attempt() {
                Ok(value) => return Ok(value),
                Err(setback) => self.back_off(url, failures, setback)?,
            }
        }
    }

    /// Pauses before the next attempt, or fails if there is to be none.
    pub(super) fn back_off(
        &self,
        url: &WebUrl,
        failures: &mut u32,
        setback: Setback,
    ) -> Result<()> {
        let (cause, pause) = match setback {
            Setback::Passing { cause, pause } => (cause, pause),
            Setback::Final(error) => return Err(error),
        };
        let pause = pause.unwrap_or(FIRST_PAUSE * (1 << (*failures).min(8))).min(LONGEST_PAUSE);
        let is_late =
            self.settings.deadline.is_some_and(|deadline| Instant::now() + pause >= deadline);
        if *failures >= self.settings.retries || is_late {
            let cause = format!("{cause}{}", self.settings.proxies.remark(url));
            return Err(failed(url, cause, &self.settings.advice));
        }
        *failures += 1;
        let retries = self.settings.retries;
        let seconds = pause.as_secs_f32();
        self.console.info(format!("{url}: {cause}; retry {failures} of {retries} in {seconds}s"));
        interrupt::sleep(pause)
    }
}

fn judge(url: &WebUrl, response: Response, proxies: &Proxies) -> Result<Option<Response>, Setback> {
    let status = response.status();
    let cause = format!("the server answered {status}");
    let fix = match status.as_u16() {
        200 | 206 | 416 => return Ok(Some(response)),
        404 | 410 => return Ok(None),
        408 | 429 | 500 | 502..=504 => {
            let pause = header(&response, RETRY_AFTER).and_then(|seconds| seconds.parse().ok());
            return Err(Setback::Passing { cause, pause: pause.map(Duration::from_secs) });
        }
        _ if status == StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
            "Put the proxy's user and password into its variable: http://USER:PASSWORD@HOST:PORT."
        }
        401 if !proxies.remark(url).is_empty() => {
            "Check the user and password of the proxy, and those in the mirror's URL."
        }
        401 | 403 => {
            "Check the version, since object stores answer so for a missing file. A mirror's \
             credentials go into its URL: https://USER:PASSWORD@HOST/PATH."
        }
        _ => "Check that the URL leads to RKE2's release files.",
    };
    Err(Setback::Final(failed(url, cause + &proxies.remark(url), fix)))
}
