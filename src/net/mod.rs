//! HTTP: trust, proxies, retries and resume.

mod ca;
mod download;
mod failure;
mod probe;
mod proxy;
pub mod registry;
mod transfer;
mod trust;
mod url;

pub use ca::{CaBundle, Certificate};
pub use download::{DownloadSettings, Downloader, Redirected};
pub use failure::Failure;
pub use probe::{Ask, Credential, Probe, Reply};
pub use proxy::{Proxies, with_its_login_encoded};
pub use trust::{ClientIdentity, Trust};
pub use url::WebUrl;
