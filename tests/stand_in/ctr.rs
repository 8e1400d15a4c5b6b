//! `ctr` for the cluster rig, which has no containerd. An image is a line of a file, and its
//! programs are the real ones of its tag. They run with no network, as in a container.

use crate::node::{real_programs, sleep};
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

const IMAGES: &str = "/var/lib/rancher/rke2/agent/containerd/played-images";

fn images() -> String {
    fs::read_to_string(IMAGES).unwrap_or_default()
}

/// containerd's CRI stores Docker Hub's images under its short name.
pub fn note_a_pull(image: &str) {
    let image = image.replace("index.docker.io", "docker.io");
    fs::create_dir_all(IMAGES.rsplit_once('/').unwrap().0).unwrap();
    fs::write(IMAGES, format!("{}{image}\n", images())).unwrap();
}

fn fail(cause: &str) -> ! {
    eprintln!("ctr: {cause}");
    std::process::exit(1)
}

pub fn run(arguments: &[String]) {
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let ["--address", "/run/k3s/containerd/containerd.sock", "--namespace", "k8s.io", rest @ ..] =
        arguments.as_slice()
    else {
        panic!("unknown arguments {arguments:?}");
    };
    match rest {
        ["images", "list", "--quiet"] => print!("{}", images()),
        [
            "run",
            "--rm",
            "--read-only",
            "--user",
            user,
            "--fifo-dir",
            _,
            image,
            id,
            command @ ..,
        ] => {
            start(user, image, id, command);
        }
        ["tasks", "delete", "--force", _] => {}
        ["containers", "delete", id] => fs::remove_file(format!("/run/{id}")).unwrap(),
        _ => panic!("unknown arguments {arguments:?}"),
    }
}

/// With the file `/scene/hanging-container`, the container stays until it is deleted.
fn start(user: &str, image: &str, id: &str, command: &[&str]) {
    if !images().lines().any(|known| known == image) {
        fail(&format!("image {image:?}: not found"));
    }
    if fs::exists("/scene/hanging-container").unwrap() {
        fs::write(format!("/run/{id}"), "").unwrap();
        sleep(600.0);
    }
    let version = image.rsplit(':').next().unwrap().split('-').next().unwrap();
    let program = real_programs().unwrap().join(version).join(command[0]);
    if !program.exists() {
        fail(&format!(
            "failed to create shim task: exec: {:?}: executable file not found",
            command[0]
        ));
    }
    let (user, group) = user.split_once(':').unwrap();
    let mut container = Command::new("unshare");
    container.args(["--net", "setpriv", "--clear-groups", "--reuid", user, "--regid", group]);
    panic!("{}", container.arg(program).args(&command[1..]).exec());
}
