//! A stand-in for rancher-system-agent, and on Windows for wins. It reads only what they read, and
//! dies where they would. It tells the stand-in for Rancher which settings have reached it, and
//! applies its plan.

mod installer;
mod label;
mod plans;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
mod wins;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Certificate;
use reqwest::blocking::{Client, ClientBuilder};
use serde_json::{Value, json};
use std::time::Duration;

fn main() {
    let arguments = std::env::args().skip(1).collect::<Vec<_>>();
    let version = label::label().0;
    match arguments.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["--version"] if cfg!(windows) => println!("rancher-wins version {version}"),
        ["--version"] => println!("rancher-system-agent version {version} (stand-in)"),
        ["install-rke2"] => installer::run(),
        ["idle"] => {
            std::fs::write("idling", "").unwrap();
            std::thread::sleep(Duration::from_secs(600));
        }
        #[cfg(unix)]
        ["sentinel"] => {
            let variable = |name| std::env::var(name).ok();
            let config = read(&variable("CATTLE_AGENT_CONFIG").expect("the config is named"));
            let strict = variable("CATTLE_AGENT_STRICT_VERIFY")
                .is_some_and(|text| text.to_lowercase() == "true");
            watch(
                &config,
                strict,
                variable("CATTLE_LOGLEVEL").as_deref() == Some("debug"),
                variable("HTTP_PROXY"),
            )
        }
        #[cfg(windows)]
        ["srv", "app", "run", ..] => wins::main(),
        _ => panic!("unknown command {arguments:?}"),
    }
}

fn fatal(message: &str) -> ! {
    eprintln!("level=fatal msg=\"{message}\"");
    // Wine has no event log; this is for whoever reads a failed test.
    let _ = cfg!(windows).then(|| std::fs::write(r"C:\wins.log", message));
    std::process::exit(1)
}

/// Wine's own chain building rejects the tests' certificates, so the store is read instead.
fn trusting_the_system() -> ClientBuilder {
    #[cfg(windows)]
    {
        let store = schannel::cert_store::CertStore::open_local_machine("Root").unwrap();
        let ours = store.certs().filter(|root| root.to_der().windows(3).any(|name| name == b"-ca"));
        Client::builder()
            .tls_certs_only(ours.map(|root| Certificate::from_der(root.to_der()).unwrap()))
    }
    #[cfg(unix)]
    Client::builder()
}

fn read(path: &str) -> Value {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let file = std::fs::metadata(path).unwrap();
        if (file.mode() & 0o777, file.uid(), file.gid()) != (0o600, 0, 0)
            || !(path.contains(".yaml") || path.contains(".json"))
        {
            fatal(&format!("file {path} had a permission which was not expected 0600"));
        }
    }
    serde_saphyr::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn watch(config: &Value, strict: bool, debug: bool, proxy: Option<String>) -> ! {
    let (version, behaviour) = label::label();
    let first_strict = if cfg!(windows) { "0.4.18" } else { "0.3.7" };
    let strict =
        strict && semver::Version::parse(&version[1..]).unwrap() >= first_strict.parse().unwrap();
    if behaviour == "crashes" || behaviour == "dies-when-debugging" && debug {
        fatal("this agent crashes at once");
    }
    assert!(config["workDirectory"].is_string() && config["appliedPlanDirectory"].is_string());
    if config["remoteEnabled"] == true {
        let connection = read(config["connectionInfoFile"].as_str().unwrap());
        let about = json!({"version": version, "strict": strict, "debug": debug, "proxy": proxy});
        let rancher = connect(&connection, strict, about);
        let config = config.clone();
        std::thread::spawn(move || plans::follow(&rancher, &connection, &config));
    } else if config["localEnabled"] != true {
        fatal("local and remote were both not enabled");
    }
    std::thread::sleep(Duration::from_secs(if behaviour == "dies-later" { 5 } else { 3600 }));
    fatal("this agent dies after a while")
}

fn connect(connection: &Value, strict: bool, about: Value) -> plans::Rancher {
    let kubeconfig: Value =
        serde_saphyr::from_str(connection["kubeConfig"].as_str().unwrap()).unwrap();
    let cluster = &kubeconfig["clusters"][0]["cluster"];
    let visit = |builder: ClientBuilder| {
        let rancher = plans::Rancher {
            client: builder.no_proxy().build()?,
            server: cluster["server"].as_str().unwrap().into(),
            token: kubeconfig["users"][0]["user"]["token"].as_str().unwrap().into(),
        };
        rancher
            .get("/version")
            .header("X-Stand-In", about.to_string())
            .send()?
            .error_for_status()?;
        Ok::<_, reqwest::Error>(rancher)
    };
    let visited = match cluster["certificate-authority-data"].as_str() {
        None if strict => {
            fatal("CA Data in provided kubeconfig was empty while strict verify was enabled")
        }
        None => visit(trusting_the_system()),
        Some(data) => {
            let ca = Certificate::from_pem_bundle(&BASE64_STANDARD.decode(data).unwrap()).unwrap();
            visit(Client::builder().tls_certs_only(ca))
                .or_else(|error| if strict { Err(error) } else { visit(trusting_the_system()) })
        }
    };
    visited.unwrap_or_else(|error| {
        fatal(&format!("error while connecting to Kubernetes cluster: {error:?}"))
    })
}
