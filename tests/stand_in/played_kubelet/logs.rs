//! A played container's log is the value of its variable `LOG`. It lies under /var/log/pods, and
//! the kubelet's port serves it to the API server.

use super::now;
use crate::support::http::{Request, Response, Server};
use crate::support::pki::Identity;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

pub const PORT: u16 = 10250;
const FOLDER: &str = "/var/log/pods";

fn folder_of(pod: &Value) -> PathBuf {
    let names = ["namespace", "name", "uid"].map(|key| pod["metadata"][key].as_str().unwrap());
    Path::new(FOLDER).join(names.join("_"))
}

pub fn write(pod: &Value, status: &Value) {
    let specs = pod["spec"]["containers"].as_array().unwrap();
    for (spec, status) in specs.iter().zip(status["containerStatuses"].as_array().unwrap()) {
        let mut variables = spec["env"].as_array().into_iter().flatten();
        let Some(log) = variables.find(|variable| variable["name"] == "LOG") else { continue };
        let lines = log["value"].as_str().unwrap_or_default().lines();
        let text: String = lines.map(|line| format!("{} stderr F {line}\n", now())).collect();
        let folder = folder_of(pod).join(spec["name"].as_str().unwrap());
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{}.log", status["restartCount"])), text).unwrap();
    }
}

pub fn remove(pod: &Value) {
    let _ = fs::remove_dir_all(folder_of(pod));
}

/// `None` if a test has taken the port.
pub fn serve() -> Option<Server> {
    drop(std::net::TcpListener::bind(("0.0.0.0", PORT)).ok()?);
    let tls = Identity::ca("kubelet", &[]).tls(None);
    Some(Server::start_on("0.0.0.0", PORT, tls, answer))
}

fn answer(request: &Request) -> Response {
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let ["", "containerLogs", namespace, pod, container] = path.split('/').collect::<Vec<_>>()[..]
    else {
        return Response::new(404, "404 page not found");
    };
    let text = read(&format!("{namespace}_{pod}_"), container).unwrap_or_default();
    let lines: Vec<&str> =
        text.lines().filter_map(|line| Some(line.split_once(" stderr F ")?.1)).collect();
    let tail = query.split('&').find_map(|pair| pair.strip_prefix("tailLines=")?.parse().ok());
    let shown = &lines[lines.len().saturating_sub(tail.unwrap_or(usize::MAX))..];
    Response::new(200, shown.iter().map(|line| format!("{line}\n")).collect::<String>())
}

fn read(start_of_the_folder: &str, container: &str) -> Option<String> {
    let mut pods = fs::read_dir(FOLDER).ok()?.flatten();
    let pod =
        pods.find(|pod| pod.file_name().to_string_lossy().starts_with(start_of_the_folder))?;
    let files = fs::read_dir(pod.path().join(container)).ok()?.flatten();
    fs::read_to_string(files.map(|file| file.path()).max()?).ok()
}
