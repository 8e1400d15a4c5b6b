//! A client that keeps writing through the API, as a workload would.

use crate::site::Site;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::blocking::Client;
use serde_json::{Value, json};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

const SERVERS: [&str; 3] = ["10.9.0.1", "10.9.0.2", "10.9.0.3"];
const PATH: &str = "6443/api/v1/namespaces/default/configmaps";

pub struct Writer {
    client: Client,
    stop: Sender<()>,
    /// The names that were acknowledged, and those that no server took.
    thread: JoinHandle<(Vec<String>, Vec<String>)>,
}

impl Writer {
    /// With the credentials that `cluster kubeconfig` gives. `name` sets its objects apart.
    pub fn start(site: &Site, name: &'static str) -> Self {
        let output = site.run("kubeconfig").ok().json();
        let config: Value = serde_saphyr::from_str(output["output"].as_str().unwrap()).unwrap();
        let pem = |pointer| {
            BASE64_STANDARD.decode(config.pointer(pointer).unwrap().as_str().unwrap()).unwrap()
        };
        let identity =
            [pem("/users/0/user/client-certificate-data"), pem("/users/0/user/client-key-data")];
        let client = Client::builder()
            .no_proxy()
            .connect_timeout(Duration::from_secs(1))
            .timeout(Duration::from_secs(10))
            .tls_certs_only(reqwest::Certificate::from_pem(&pem(
                "/clusters/0/cluster/certificate-authority-data",
            )))
            .identity(reqwest::Identity::from_pem(&identity.concat()).unwrap())
            .build()
            .unwrap();

        let (stop, stopped) = mpsc::channel();
        let own = client.clone();
        let thread = thread::spawn(move || {
            let mut acknowledged = Vec::new();
            let mut refused = Vec::new();
            while stopped.recv_timeout(Duration::from_millis(300)) == Err(RecvTimeoutError::Timeout)
            {
                let object = format!("{name}-{}", acknowledged.len() + refused.len());
                let is_taken = SERVERS.iter().any(|server| create(&own, server, &object));
                if is_taken { acknowledged.push(object) } else { refused.push(object) }
            }
            (acknowledged, refused)
        });
        Self { client, stop, thread }
    }

    /// Some server has taken every write, and each server has them all.
    #[track_caller]
    pub fn assert_nothing_was_refused_or_lost(self) {
        drop(self.stop);
        let (acknowledged, refused) = self.thread.join().unwrap();
        println!("WRITES: {} acknowledged, {} refused", acknowledged.len(), refused.len());
        assert!(acknowledged.len() > 20 && refused.is_empty(), "{refused:?}");
        for server in SERVERS {
            let list =
                self.client.get(format!("https://{server}:{PATH}")).send().unwrap().text().unwrap();
            let lost = acknowledged.iter().find(|name| !list.contains(&format!("\"{name}\"")));
            assert_eq!(lost, None, "on {server}");
        }
    }
}

/// A conflict says that an earlier attempt, whose answer was lost, has been stored.
fn create(client: &Client, server: &str, name: &str) -> bool {
    let request =
        client.post(format!("https://{server}:{PATH}")).header("Content-Type", "application/json");
    let reply = request.body(json!({"metadata": {"name": name}}).to_string()).send();
    reply.is_ok_and(|reply| [201, 409].contains(&reply.status().as_u16()))
}
