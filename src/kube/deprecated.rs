//! The deprecated APIs that an API server has been asked for since it started.

use super::client::PATIENT;
use super::{ApiError, Client, items};
use reqwest::Method;
use serde_json::Value;
use std::io::{self, BufRead, BufReader, Read};
use std::net::{IpAddr, SocketAddr};

const METRIC: &str = "apiserver_requested_deprecated_apis{";
/// Every API server has this one, so an answer without it is not a list of its metrics.
const PROOF: &str = "apiserver_request_total{";
/// An API server with many CRDs has some tens of MiB of metrics.
const MOST_BYTES: u64 = 1 << 30;
/// Each API server keeps its own address in this, for as long as it runs.
const API_SERVERS: &str = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeprecatedApi {
    /// As in a manifest's `apiVersion`.
    pub api_version: String,
    pub resource: String,
    /// The major and minor version of Kubernetes that no longer serves it.
    pub removed_in: (u64, u64),
}

impl Client {
    /// It is empty if the cluster does not list them.
    pub fn api_servers(&self) -> Result<Vec<SocketAddr>, ApiError> {
        let Some(slice) = self.find(API_SERVERS)? else { return Ok(Vec::new()) };
        let port = slice.pointer("/ports/0/port").and_then(Value::as_u64);
        let Some(port) = port.and_then(|port| u16::try_from(port).ok()) else {
            return Ok(Vec::new());
        };
        let addresses = items(&slice, "/endpoints").flat_map(|each| items(each, "/addresses"));
        let addresses = addresses.filter_map(|address| address.as_str()?.parse::<IpAddr>().ok());
        Ok(addresses.map(|address| SocketAddr::new(address, port)).collect())
    }

    /// Only those whose removal has a date.
    pub fn requested_deprecated_apis(&self) -> Result<Vec<DeprecatedApi>, ApiError> {
        // Only an API server that works is given the time for so long an answer.
        self.get("/version")?;
        self.exchange(Method::GET, "/metrics", None, PATIENT, |response| {
            read(BufReader::new(response.take(MOST_BYTES)))
        })
    }
}

fn read(metrics: impl BufRead) -> io::Result<Vec<DeprecatedApi>> {
    let mut found = Vec::new();
    let mut has_the_proof = false;
    for line in metrics.lines() {
        let line = line?;
        has_the_proof |= line.starts_with(PROOF);
        found.extend(line.strip_prefix(METRIC).and_then(parse));
    }
    if !has_the_proof {
        return Err(io::Error::other("its metrics have no count of requests"));
    }
    Ok(found)
}

/// The labels are names of Kubernetes', so none has a comma or a quote.
fn parse(sample: &str) -> Option<DeprecatedApi> {
    let (labels, value) = sample.split_once('}')?;
    let label = |name: &str| {
        let mut pairs = labels.split(',').filter_map(|pair| pair.split_once('='));
        pairs.find(|(own, _)| *own == name).map(|(_, value)| value.trim_matches('"'))
    };
    let (major, minor) = label("removed_release")?.split_once('.')?;
    let api_version = match (label("group")?, label("version")?) {
        ("", version) => version.to_owned(),
        (group, version) => format!("{group}/{version}"),
    };
    (value.trim() != "0").then_some(DeprecatedApi {
        api_version,
        resource: label("resource")?.to_owned(),
        removed_in: (major.parse().ok()?, minor.parse().ok()?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_api_with_a_date_of_removal_is_listed() {
        let metrics = r#"# TYPE apiserver_requested_deprecated_apis gauge
apiserver_requested_deprecated_apis{group="",removed_release="",resource="endpoints",subresource="",version="v1"} 1
apiserver_requested_deprecated_apis{group="batch",removed_release="1.25",resource="cronjobs",subresource="status",version="v1beta1"} 1
apiserver_request_total{code="200"} 7
"#;
        let wanted = DeprecatedApi {
            api_version: "batch/v1beta1".into(),
            resource: "cronjobs".into(),
            removed_in: (1, 25),
        };
        assert_eq!(read(metrics.as_bytes()).unwrap(), [wanted]);
    }

    #[test]
    fn an_answer_that_is_no_list_of_metrics_does_not_pass_for_an_empty_one() {
        assert!(read("<html>Sign in</html>".as_bytes()).is_err());
    }
}
