//! A stand-in for the release downloads and the channel server.

use super::http::{Request, Response, Server};
use super::pki::sha256;
use super::release::{Tarball, checksum_name, tarball_name};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

type Tamper = Box<dyn FnMut(&Request, Response) -> Response + Send>;

#[derive(Default)]
struct State {
    files: BTreeMap<String, Vec<u8>>,
    channels: BTreeMap<String, String>,
    tamper: Option<Tamper>,
}

pub struct Mirror {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

/// Also lists the bare binary, whose name is the start of the tarball's.
pub fn checksum_list(name: &str, bytes: &[u8]) -> String {
    format!("{}  {}\n{}  {name}\n", sha256("bare"), name.trim_end_matches(".tar.gz"), sha256(bytes))
}

/// Makes a folder for `--artifact-path`.
pub fn bundle(dir: &Path, tarball: &[u8]) -> String {
    std::fs::create_dir_all(dir).unwrap();
    std::fs::write(dir.join(tarball_name()), tarball).unwrap();
    std::fs::write(dir.join(checksum_name()), checksum_list(&tarball_name(), tarball)).unwrap();
    dir.display().to_string()
}

impl Mirror {
    pub fn start(tls: Option<Arc<rustls::ServerConfig>>) -> Self {
        Self::start_on("127.0.0.1", tls)
    }

    pub fn start_on(address: &str, tls: Option<Arc<rustls::ServerConfig>>) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let server = Server::start_on(address, 0, tls, move |request| {
            let mut state = shared.lock().unwrap();
            let response = state.answer(request);
            match &mut state.tamper {
                Some(tamper) => tamper(request, response),
                None => response,
            }
        });
        Self { server, state }
    }

    /// The last of `versions` is the stable one.
    pub fn with(versions: &[&str]) -> Self {
        let mirror = Self::start(None);
        for version in versions {
            mirror.publish(version, &Tarball::for_this_system(version).bytes());
        }
        mirror
    }

    pub fn releases_url(&self) -> String {
        format!("{}/releases", self.server.url)
    }

    pub fn channels_url(&self) -> String {
        format!("{}/channels", self.server.url)
    }

    pub fn publish(&self, version: &str, tarball: &[u8]) {
        self.publish_as(version, &tarball_name(), &checksum_name(), tarball);
    }

    pub fn publish_as(&self, version: &str, name: &str, list: &str, tarball: &[u8]) {
        self.put(&format!("{version}/{name}"), tarball);
        self.put(&format!("{version}/{list}"), checksum_list(name, tarball));
        let minor = version.split('.').take(2).collect::<Vec<_>>().join(".");
        for channel in ["stable", &minor] {
            self.set_channel(channel, version);
        }
    }

    pub fn set_channel(&self, name: &str, version: &str) {
        self.state.lock().unwrap().channels.insert(name.into(), version.into());
    }

    /// A `+` that is not sent as `%2B` finds nothing, as on an object store.
    pub fn put(&self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.state
            .lock()
            .unwrap()
            .files
            .insert(format!("/releases/{}", path.replace('+', "%2B")), bytes.into());
    }

    pub fn get(&self, path: &str) -> Vec<u8> {
        self.state.lock().unwrap().files[&format!("/releases/{}", path.replace('+', "%2B"))].clone()
    }

    pub fn remove(&self, path: &str) {
        self.state
            .lock()
            .unwrap()
            .files
            .remove(&format!("/releases/{}", path.replace('+', "%2B")))
            .unwrap();
    }

    /// Changes the answers to requests whose path holds `part`.
    pub fn tamper(
        &self,
        part: &'static str,
        mut change: impl FnMut(&Request, Response) -> Response + Send + 'static,
    ) {
        let filtered = move |request: &Request, response| {
            if request.path.contains(part) { change(request, response) } else { response }
        };
        self.state.lock().unwrap().tamper = Some(Box::new(filtered));
    }

    pub fn mend(&self) {
        self.state.lock().unwrap().tamper = None;
    }

    pub fn take_tarball_requests(&self) -> Vec<Request> {
        self.server
            .take_requests()
            .into_iter()
            .filter(|request| request.path.ends_with(".tar.gz"))
            .collect()
    }
}

impl State {
    fn answer(&self, request: &Request) -> Response {
        // As a proxy, it is asked for whole URLs.
        let path = request
            .path
            .strip_prefix("http://")
            .and_then(|rest| rest.find('/').map(|at| &rest[at..]))
            .unwrap_or(&request.path);
        if path == "/channels" {
            let data: Vec<_> = self
                .channels
                .iter()
                .map(|(id, latest)| serde_json::json!({"id": id, "latest": latest}))
                .collect();
            return Response::new(200, serde_json::json!({"data": data}).to_string());
        }
        let channel = path.strip_prefix("/channels/").and_then(|name| self.channels.get(name));
        (channel.map(|version| Response::redirect(format!("/tag/{version}"))))
            .or_else(|| self.files.get(path).map(|bytes| Response::file(request, bytes)))
            .unwrap_or_else(|| Response::new(404, "<html>Not Found</html>"))
    }
}
