//! The `etcd-s3-*` settings, read as RKE2 reads them (k3s, pkg/etcd/s3/s3.go).

use super::signature::Credentials;
use crate::config::{Config, Variable};
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::Root;
use crate::net::{CaBundle, Proxies, Trust, WebUrl};
use crate::node::environment;
use crate::text;
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::time::Duration;

const AMAZON: &str = "s3.amazonaws.com";
const USUAL_REGION: &str = "us-east-1";
const USUAL_TIMEOUT: Duration = Duration::from_secs(5 * 60);
const ENCODED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

pub struct Settings<'a> {
    pub root: &'a Root,
    pub config: &'a Config,
    /// The service's.
    pub variables: &'a [Variable],
}

/// How long RKE2 allows an upload or a download.
pub fn timeout(config: &Config) -> Duration {
    let given = config.text("etcd-s3-timeout").and_then(|text| text::duration(&text).ok());
    given.unwrap_or(USUAL_TIMEOUT)
}

impl Settings<'_> {
    pub fn region(&self) -> String {
        self.config.text("etcd-s3-region").unwrap_or(USUAL_REGION.into())
    }

    /// The bucket and the key of a snapshot that RKE2 has uploaded.
    pub fn place_of(&self, name: &str) -> Result<(String, String)> {
        let bucket = self.config.text("etcd-s3-bucket");
        let bucket = bucket.ok_or_else(|| self.lacks("etcd-s3-bucket", ""))?;
        // RKE2 joins them with Go's `path.Join`.
        let folder = self.config.text("etcd-s3-folder").unwrap_or_default();
        let names = folder.split('/').filter(|name| !matches!(*name, "" | ".")).chain([name]);
        Ok((bucket, names.collect::<Vec<_>>().join("/")))
    }

    /// The rules are those of RKE2's library, minio-go (`makeTargetURL` in api.go).
    pub fn url_of(&self, bucket: &str, key: &str) -> Result<WebUrl> {
        let region = self.region();
        let host = match self.config.text("etcd-s3-endpoint").filter(|given| given != AMAZON) {
            Some(given) => given.trim_end_matches('/').to_owned(),
            None if region.starts_with("cn-") => format!("s3.dualstack.{region}.amazonaws.com.cn"),
            None => format!("s3.dualstack.{region}.amazonaws.com"),
        };
        let bad_endpoint = || {
            let fix =
                "Give a host and perhaps a port, with no scheme. For HTTP, set etcd-s3-insecure.";
            Error::new(Code::ConfigInvalid, "etcd-s3-endpoint or etcd-s3-region is not usable", fix)
        };
        if host.contains(['/', '\\', '@', '?', '#']) {
            return Err(bad_endpoint());
        }
        if !text::is_name(bucket, "-._", 255) {
            return Err(Error::usage(format!("{bucket} is no name of a bucket"), "Correct it."));
        }
        let is_plain = self.config.is_on("etcd-s3-insecure");
        let lookup = self.config.text("etcd-s3-bucket-lookup-type").unwrap_or_default();
        let is_in_the_host = match lookup.to_lowercase().as_str() {
            "dns" => true,
            "path" => false,
            _ if host.contains("aliyun") => true,
            // No certificate fits a name that has more dots.
            _ if bucket.contains('.') && !is_plain => false,
            _ => is_of_amazon_or_google(&host),
        };
        let scheme = if is_plain { "http" } else { "https" };
        let key = utf8_percent_encode(key, ENCODED);
        let url = if is_in_the_host {
            format!("{scheme}://{bucket}.{host}/{key}")
        } else {
            format!("{scheme}://{host}/{bucket}/{key}")
        };
        url.parse().map_err(|_| bad_endpoint())
    }

    /// RKE2 goes on to a credentials file and to the machine's role. Neither is asked here.
    pub fn credentials(&self) -> Result<Credentials> {
        let value = |key: &str, variable: &str| {
            let of_the_service = || environment::value(self.root, self.variables, variable);
            self.config.text(key).or_else(of_the_service).filter(|text| !text.is_empty())
        };
        let access_key = value("etcd-s3-access-key", "AWS_ACCESS_KEY_ID");
        let secret_key = value("etcd-s3-secret-key", "AWS_SECRET_ACCESS_KEY");
        let (access_key, secret_key) = access_key.zip(secret_key).ok_or_else(|| {
            self.lacks(
                "etcd-s3-access-key and etcd-s3-secret-key",
                ", nor does the service's environment; a machine's role is not used",
            )
        })?;
        let session_token = value("etcd-s3-session-token", "AWS_SESSION_TOKEN").map(Into::into);
        Ok(Credentials { access_key, secret_key: secret_key.into(), session_token })
    }

    /// Given CAs take the place of the system's. Each is a file's path, or its content in base64.
    pub fn trust(&self) -> Result<Trust> {
        if self.config.is_on("etcd-s3-skip-ssl-verify") {
            return Ok(Trust::Anyone);
        }
        let Some(given) = self.config.text("etcd-s3-endpoint-ca") else {
            let store = environment::system_store(self.root, self.variables);
            return Ok(Trust::System(store, Vec::new()));
        };
        let mut certificates = Vec::new();
        for word in given.split(' ') {
            let bytes = match (BASE64_STANDARD.decode(word.replace(['\r', '\n'], "")), word.parse())
            {
                (Ok(bytes), _) => Some(bytes),
                (Err(_), Ok(path)) => self.config.named_file(self.root, &path)?,
                (Err(_), Err(_)) => None,
            };
            let bundle = bytes.and_then(|bytes| CaBundle::parse(&bytes));
            certificates.extend(bundle.iter().flat_map(CaBundle::certificates).cloned());
        }
        if certificates.is_empty() {
            return Err(Error::new(
                Code::ConfigInvalid,
                "etcd-s3-endpoint-ca gives no certificate",
                "Give it the path of a PEM file on the server, or that file's content in base64.",
            ));
        }
        Ok(Trust::Only(certificates))
    }

    /// `etcd-s3-proxy` takes the place of the service's variables, `NO_PROXY` too.
    pub fn proxies(&self, of_the_service: Proxies) -> Proxies {
        match self.config.text("etcd-s3-proxy") {
            Some(url) if url == "none" => Proxies::default(),
            Some(url) => Proxies::from(|name| (name == "ALL_PROXY").then(|| url.clone())),
            None => of_the_service,
        }
    }

    fn lacks(&self, keys: &str, remark: &str) -> Error {
        let message = if self.config.text("etcd-s3-config-secret").is_some() {
            "the settings for S3 are in the Secret that etcd-s3-config-secret names, and no restore \
             reads that, since it is a part of the data"
                .into()
        } else {
            format!("the config does not have {keys}{remark}")
        };
        let fix = Fix::from("Put the etcd-s3 settings into the config,")
            .and(Remedy::OneNodeFlag.worded("or give them with --set,"))
            .and("or download the snapshot yourself and name that file.");
        Error::new(Code::ConfigInvalid, message, fix)
    }
}

fn is_of_amazon_or_google(host: &str) -> bool {
    let is_of_amazon = host.trim_end_matches(".cn").ends_with(".amazonaws.com");
    (is_of_amazon && host.starts_with("s3")) || host == "storage.googleapis.com"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{ConfigFile, Launch};
    use crate::host::NodePath;

    fn url(yaml: &str, bucket: &str) -> Result<String> {
        let mut config =
            Config::without_files(&NodePath::fixed("/config.yaml"), &Launch::default());
        config.main = ConfigFile { name: "config".into(), bytes: yaml.into() }.parse()?;
        let settings = Settings { root: &Root::new(None)?, config: &config, variables: &[] };
        Ok(settings.url_of(bucket, "key")?.to_string())
    }

    #[test]
    fn the_bucket_is_in_the_host_where_rke2_would_put_it_there() {
        for (yaml, bucket, expected) in [
            ("", "a", "a.s3.dualstack.us-east-1.amazonaws.com"),
            ("etcd-s3-region: eu-west-1", "a.b", "s3.dualstack.eu-west-1.amazonaws.com/a.b"),
            ("etcd-s3-region: cn-north-1", "a", "a.s3.dualstack.cn-north-1.amazonaws.com.cn"),
            ("etcd-s3-bucket-lookup-type: path", "a", "s3.dualstack.us-east-1.amazonaws.com/a"),
            ("etcd-s3-endpoint: storage.googleapis.com", "a", "a.storage.googleapis.com"),
            ("etcd-s3-endpoint: oss.aliyuncs.com", "a", "a.oss.aliyuncs.com"),
            ("etcd-s3-endpoint: minio.test:9000", "a", "minio.test:9000/a"),
        ] {
            assert_eq!(url(yaml, bucket).unwrap(), format!("https://{expected}/key"));
        }
        assert!(url("etcd-s3-endpoint: https://minio.test", "a").is_err());
    }
}
