//! One look at one endpoint, with the settings and the proxy that RKE2 would use.

use super::image::Image;
use crate::checks::{Check, CheckId, CheckInput, Verdict};
use crate::config::registries::{Endpoint, Login, Registries};
use crate::error::Code;
use crate::host::NodePath;
use crate::net::registry::Registry;
use crate::net::{CaBundle, ClientIdentity, Failure, Probe, Reply, Trust};

pub struct Visit<'a> {
    pub input: &'a CheckInput<'a>,
    pub registries: &'a Registries,
    pub endpoint: &'a Endpoint,
}

pub struct Answer {
    /// On the endpoint itself.
    pub check: Check,
    /// `None` if that cannot be told.
    pub has_image: Option<bool>,
    /// Why a sound endpoint does not give it.
    pub lack: Option<String>,
}

impl Visit<'_> {
    pub fn look(&self, image: Option<&Image>) -> Answer {
        self.ask(image).unwrap_or_else(|check| Answer {
            has_image: (check.verdict == Verdict::Fail).then_some(false),
            check,
            lack: None,
        })
    }

    fn ask(&self, image: Option<&Image>) -> Result<Answer, Check> {
        let endpoint = self.endpoint;
        let origin = self.endpoint.origin();
        let login = self.registries.login(&endpoint.host);
        let password = if let Login::Password(user, password) = &login {
            Some((user.as_str(), password))
        } else {
            None
        };
        let registry = Registry { probe: self.probe()?, base: &endpoint.url, login: password };
        let ping = registry.ping().map_err(|failure| self.explain(failure))?;
        self.judge(&ping)?;
        if ping.status == 401
            && password.is_some()
            && matches!(registry.log_in(&ping), Ok(401 | 403))
        {
            let fix = format!(
                "Correct auth under configs for {} in {}.",
                endpoint.host, self.registries.path
            );
            return Err(Check::fail(
                CheckId::RegistryLogin,
                format!("{origin} rejects the user and password"),
                fix,
            ));
        }
        let wants_a_password = ping
            .header("www-authenticate")
            .is_some_and(|how| how.to_lowercase().starts_with("basic"));
        if wants_a_password && matches!(login, Login::None) {
            return Err(self.no_login());
        }
        let mut answer = Answer {
            check: Check::pass(CheckId::RegistryReachable, format!("{origin} answers")),
            has_image: None,
            lack: None,
        };
        let Some((image, reference)) =
            image.and_then(|image| Some((image, image.reference.as_ref()?)))
        else {
            return Ok(answer);
        };
        let mirrored = endpoint.mirror_of.as_deref().filter(|&registry| registry != endpoint.host);
        let repository = mirrored.map_or(image.repository.clone(), |registry| {
            self.registries.rewritten(registry, &image.repository)
        });
        (answer.has_image, answer.lack) =
            match registry.manifest_status(&ping, &repository, reference, mirrored) {
                Ok(200..=399) => (Some(true), None),
                Ok(404) => (Some(false), Some(format!("{origin} has no {repository}:{reference}"))),
                Ok(status @ (401 | 403)) if !self.may_log_in_otherwise(&login) => (
                    Some(false),
                    Some(format!(
                        "{origin} has no {repository}, or does not let this node pull it \
                         ({status})"
                    )),
                ),
                Ok(status) => (None, Some(format!("{origin} answers {status} for it"))),
                Err(failure) => (None, Some(format!("{origin}: {failure}"))),
            };
        Ok(answer)
    }

    /// With an identity token, the kubelet's credential plug-ins or Docker's own file.
    fn may_log_in_otherwise(&self, login: &Login) -> bool {
        let places =
            ["/var/lib/rancher/credentialprovider/config.yaml", "/root/.docker/config.json"];
        let has_a_helper =
            places.into_iter().any(|path| self.input.root.exists(&NodePath::fixed(path)))
                || self.input.config.text("image-credential-provider-config").is_some();
        matches!(login, Login::Other) || matches!(login, Login::None) && has_a_helper
    }

    fn no_login(&self) -> Check {
        let fix =
            format!("Add auth under configs in {}{}", self.registries.path, self.under_which_key());
        Check::fail(
            CheckId::RegistryLogin,
            format!("{} wants a user and password, and gets none", self.endpoint.origin()),
            fix,
        )
        .fatal_if(!self.may_log_in_otherwise(&Login::None))
    }

    fn under_which_key(&self) -> String {
        let host = &self.endpoint.host;
        let near = self
            .registries
            .near_config(host)
            .map(|near| format!("; {near} does not match it"))
            .unwrap_or_default();
        format!(", under the key \"{host}\"{near}.")
    }

    /// The content of a file that `tls` names, which Go reads only as plain PEM.
    fn tls_file(&self, field: &str) -> Result<Option<Vec<u8>>, Check> {
        let Some(name) = self.registries.setting(&self.endpoint.host, "tls", field) else {
            return Ok(None);
        };
        let fault = |problem: &str| {
            Check::fail(
                CheckId::RegistryTlsFile,
                format!("the {field} for {}, {name}, {problem}", self.endpoint.host),
                "Put a PEM file there, as plain UTF-8, and name it by its absolute path.",
            )
        };
        let path: NodePath = name.parse().map_err(|_| fault("is not an absolute path"))?;
        let bytes =
            self.input.config.named_file(self.input.root, &path).map_err(|error| {
                fault("cannot be read").fatal_if(error.code != Code::NoPrivilege)
            })?;
        let bytes = bytes.ok_or_else(|| fault("is missing"))?;
        let is_pem =
            String::from_utf8_lossy(&bytes).lines().any(|line| line.starts_with("-----BEGIN "));
        if is_pem { Ok(Some(bytes)) } else { Err(fault("is not PEM as RKE2 reads it")) }
    }

    fn probe(&self) -> Result<Probe, Check> {
        let store = self.input.node.system_store(self.input.root);
        let mut trust = Trust::System(store.clone(), Vec::new());
        let mut identity = None;
        let unusable = |what: &str| {
            Check::fail(
                CheckId::RegistryTlsFile,
                format!("{what} for {} in {}", self.endpoint.host, self.registries.path),
                "Correct tls there.",
            )
        };
        if self.endpoint.url.scheme() == "https" {
            if let Some(ca) = self.tls_file("ca_file")? {
                trust = Trust::System(
                    store,
                    CaBundle::parse(&ca)
                        .ok_or_else(|| unusable("there is no certificate in the ca_file"))?
                        .certificates()
                        .to_vec(),
                );
            }
            identity = match (self.tls_file("cert_file")?, self.tls_file("key_file")?) {
                (Some(certificate), Some(key)) => {
                    Some(ClientIdentity::from_pem(&certificate, &key).ok_or_else(|| {
                        unusable("there is no usable pair in cert_file and key_file")
                    })?)
                }
                (None, None) => None,
                _ => return Err(unusable("only one of cert_file and key_file is set")),
            };
        }
        let trust = if self.registries.skips_verification(&self.endpoint.host) {
            Trust::Anyone
        } else {
            trust
        };
        Probe::through(&self.input.node.proxies(self.input.root), trust, identity)
            .map_err(|failure| unusable(&format!("{failure},")))
    }

    fn judge(&self, ping: &Reply) -> Result<(), Check> {
        let origin = self.endpoint.origin();
        let status = ping.status;
        let is_a_page = crate::text::is_web_page(&ping.body)
            && ping.header("docker-distribution-api-version").is_none();
        match status {
            400 if self.endpoint.url.scheme() == "http" && self.answers_over("https") => {
                Err(self.wrong_scheme("https"))
            }
            // A path of the mirror's own need not answer by itself.
            _ if self.endpoint.url.path() != "/v2" && status < 500 => Ok(()),
            200 if is_a_page => Err(Check::suspect(
                CheckId::RegistryReachable,
                format!("{origin} answers with a web page, not as a registry"),
                "Check the host and the port.",
            )),
            200..=399 | 401 | 403 => Ok(()),
            _ => Err(Check::suspect(
                CheckId::RegistryReachable,
                format!("{origin} answers {status} for /v2/"),
                "Check that a registry is running on that host and port.",
            )),
        }
    }

    /// On the same port, or on that scheme's own if none is named. Nothing secret is sent.
    fn answers_over(&self, scheme: &str) -> bool {
        let url = format!("{scheme}://{}{}/", self.endpoint.host, self.endpoint.url.path());
        let reply = Probe::through(&self.input.node.proxies(self.input.root), Trust::Anyone, None)
            .and_then(|probe| {
                probe.send(crate::net::Ask {
                    limit: std::time::Duration::from_millis(700),
                    ..crate::net::Ask::get(&url)
                })
            });
        reply.is_ok_and(|reply| matches!(reply.status, 200 | 401))
    }

    fn wrong_scheme(&self, right: &str) -> Check {
        let host = &self.endpoint.host;
        let path = &self.registries.path;
        let (speaks, asked, remark) = if right == "http" {
            ("plain HTTP", "HTTPS", " insecure_skip_verify does not do that.")
        } else {
            ("HTTPS", "plain HTTP", "")
        };
        let fix = match self.endpoint.mirror_of {
            Some(_) => format!("In {path}, write its endpoint as {right}://{host}.{remark}"),
            None => format!(
                "In {path}, add: mirrors: {{\"{host}\": {{endpoint: \
                 [\"{right}://{host}\"]}}}}.{remark}"
            ),
        };
        Check::fail(
            CheckId::RegistryScheme,
            format!("the registry {host} speaks {speaks}, but RKE2 will ask it over {asked}"),
            fix,
        )
    }

    fn explain(&self, failure: Failure) -> Check {
        let origin = self.endpoint.origin();
        let other = if self.endpoint.url.scheme() == "http" { "https" } else { "http" };
        let message = format!("{origin}: {failure}");
        match failure {
            Failure::NotTls => self.wrong_scheme("http"),
            Failure::Network(_) if self.answers_over(other) => self.wrong_scheme(other),
            Failure::Untrusted(_) => Check::fail(
                CheckId::RegistryCa,
                message,
                format!(
                    "Name its CA as tls.ca_file under configs in {}{}",
                    self.registries.path,
                    self.under_which_key()
                ),
            ),
            Failure::Flawed(_) => Check::fail(
                CheckId::RegistryCa,
                message,
                failure.fix_at_the_server().unwrap_or_default(),
            ),
            // Go still speaks CBC, so containerd may get through.
            Failure::NoCommonCipher => Check::warn(
                CheckId::RegistryReachable,
                message,
                "If it wants a client certificate, name that in registries.yaml. Otherwise allow \
                 AES-GCM ciphers there, so that it can be checked.",
            ),
            Failure::WrongName(_) => {
                Check::fail(CheckId::RegistryCa, message, "Use a name that its certificate holds.")
            }
            Failure::NotYetValid(_) | Failure::Expired(_) => Check::fail(
                CheckId::RegistryCa,
                message,
                "Set the clock, or renew the certificate.",
            ),
            _ => Check::suspect(
                CheckId::RegistryReachable,
                message,
                "Check the address, DNS, the firewall, the service's proxy, and whether it wants \
                 a client certificate.",
            ),
        }
    }
}
