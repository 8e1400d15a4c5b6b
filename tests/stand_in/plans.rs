//! Applies Rancher's plan in the order of system-agent's applyinator, which wins embeds.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

pub struct Rancher {
    pub client: Client,
    pub server: String,
    pub token: String,
}

impl Rancher {
    pub fn get(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("{}{path}", self.server)).bearer_auth(&self.token)
    }
}

/// Like the real agent, it applies the plan again after each of its own starts.
pub fn follow(rancher: &Rancher, connection: &Value, config: &Value) {
    let text = |key: &str| connection[key].as_str().unwrap();
    let secret = format!("/api/v1/namespaces/{}/secrets/{}", text("namespace"), text("secretName"));
    // wins passes no folder for the interlock, whatever its config says.
    let interlock = config["interlockDirectory"].as_str().filter(|_| cfg!(unix)).map(Path::new);
    let mut applied = Value::Null;
    loop {
        thread::sleep(Duration::from_millis(500));
        let Ok(body) = rancher.get(&secret).send().and_then(|reply| reply.text()) else { continue };
        let plan: Value = serde_json::from_str(&body).unwrap_or_default();
        let restart_is_pending = interlock.is_some_and(|dir| dir.join("restart-pending").exists());
        if plan.is_null() || plan == applied || restart_is_pending {
            continue;
        }
        let active = interlock.map(|dir| dir.join("applyinator-active"));
        active.iter().for_each(|mark| fs::write(mark, "").unwrap());
        let outcome = apply(rancher, &plan, config);
        let _ = rancher.get(&secret).header("X-Outcome", outcome).send();
        active.iter().for_each(|mark| fs::remove_file(mark).unwrap());
        applied = plan;
    }
}

fn apply(rancher: &Rancher, plan: &Value, config: &Value) -> String {
    let dir = |key: &str| PathBuf::from(config[key].as_str().unwrap());
    write(&dir("appliedPlanDirectory").join("20260101-000000-applied.plan"), plan.to_string());
    for file in plan["files"].as_array().unwrap() {
        let content = BASE64_STANDARD.decode(file["content"].as_str().unwrap()).unwrap();
        write(Path::new(file["path"].as_str().unwrap()), content);
    }
    let _ = fs::remove_dir_all(dir("workDirectory"));

    // The installer's image holds RKE2's tarball and a script. This program stands for the script.
    let instruction = &plan["instructions"][0];
    let work = dir("workDirectory").join("20260101-000000/0");
    let image = rancher.get(instruction["image"].as_str().unwrap()).send().unwrap();
    write(&work.join("rke2.tar.gz"), image.bytes().unwrap());
    let script = work.join(if cfg!(windows) { "powershell.exe" } else { "run.sh" });
    fs::copy(
        if cfg!(windows) { env::current_exe().unwrap() } else { "/proc/self/exe".into() },
        &script,
    )
    .unwrap();

    let mut command = Command::new(script);
    let mut variables = own_variables();
    let path = variables.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH")).unwrap();
    // The real agent joins these with a colon on Windows too.
    let path = format!("{}:{}", path.1, work.display());
    let given = instruction["env"].as_array().unwrap().iter();
    variables.extend(given.map(|entry| pair(entry.as_str().unwrap())));
    command.envs(variables).env("PATH", path).env("CATTLE_AGENT_EXECUTION_PWD", &work);
    let ended = command.arg("install-rke2").current_dir(&work).output().unwrap();
    if ended.status.success() {
        return "applied".into();
    }
    String::from_utf8_lossy(&ended.stderr).replace(|c: char| !c.is_ascii_graphic(), " ")
}

/// Wine does not give a service its `Environment` value, so that is added here.
fn own_variables() -> Vec<(String, String)> {
    #[cfg(windows)]
    let of_the_service = crate::windows::service_list("rancher-wins", "Environment");
    #[cfg(unix)]
    let of_the_service = Vec::<String>::new();
    let of_the_service = of_the_service.iter().filter(|entry| !entry.is_empty());
    env::vars().chain(of_the_service.map(|entry| pair(entry))).collect()
}

fn pair(entry: &str) -> (String, String) {
    let (name, value) = entry.split_once('=').unwrap();
    (name.into(), value.into())
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}
