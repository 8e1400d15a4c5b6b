//! The APIs that are still called, and that a hop removes. The API servers tell both.

use super::Hop;
use crate::checks::{Check, CheckId, CheckInput};
use crate::host::threads::side_by_side;
use crate::kube::Kubeconfig;
use crate::kube::deprecated::DeprecatedApi;
use crate::text::list;
use std::collections::{BTreeMap, BTreeSet};

/// An API server's name, and what it has been asked for.
type Answer = (String, Result<Vec<DeprecatedApi>, String>);

pub fn still_called(input: &CheckInput<'_>, hop: &Hop) -> Vec<Check> {
    judge(&ask_every_api_server(input), hop)
}

/// Each API server counts only its own requests, and a client may talk to just one of them.
fn ask_every_api_server(input: &CheckInput<'_>) -> Vec<Answer> {
    let client = || Ok(Kubeconfig::load(input.root, &input.node.layout.admin_kubeconfig())?.api);
    let ask = |url: Option<String>| -> Result<_, String> {
        let api: crate::kube::Client = client()?;
        let api = match url {
            Some(url) => api.on(url),
            None => api,
        };
        Ok(api.requested_deprecated_apis()?)
    };
    let listed: Result<_, String> = client().and_then(|api| Ok(api.api_servers()?));
    match listed {
        Err(cause) => vec![("the API servers".into(), Err(cause))],
        Ok(addresses) if addresses.is_empty() => vec![("this server".into(), ask(None))],
        Ok(addresses) => side_by_side(&addresses, |address| {
            (address.ip().to_string(), ask(Some(format!("https://{address}"))))
        }),
    }
}

fn judge(answers: &[Answer], hop: &Hop) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut called: BTreeMap<&DeprecatedApi, BTreeSet<&String>> = BTreeMap::new();
    for (server, answer) in answers {
        match answer {
            Ok(apis) => {
                for api in apis.iter().filter(|api| hop.reaches(api.removed_in)) {
                    called.entry(api).or_default().insert(server);
                }
            }
            Err(cause) => checks.push(Check::warn(
                CheckId::VersionApis,
                format!("it is unknown which old APIs are called on {server}: {cause}"),
                "Run it again once every API server answers.",
            )),
        }
    }
    for (DeprecatedApi { api_version, resource, .. }, servers) in called {
        let check = Check::fail(
            CheckId::VersionApis,
            format!(
                "{} no longer serves {resource} in {api_version}, and a client has asked for that \
                 on {}",
                hop.to,
                list(servers)
            ),
            "Move its clients and manifests to a newer version of that API. An audit log marks \
             their requests with k8s.io/deprecated. The controller manager's own requests are harmless. An API \
             server remembers a request until it restarts, so skip this check once they have moved.",
        );
        // RKE2 itself and the controller manager call this API for as long as it is served.
        checks.push(check.fatal_if(resource != "podsecuritypolicies"));
    }
    if checks.is_empty() {
        let servers = list(answers.iter().map(|(server, _)| server));
        let message = format!("no API that {} removes has been called on {servers}", hop.to);
        checks.push(Check::pass(CheckId::VersionApis, message));
    }
    checks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(answers: &[Answer], from: &str, to: &str) -> String {
        let version = |text: &str| format!("v{text}+rke2r1").parse().unwrap();
        let checks = judge(answers, &Hop { from: version(from), to: version(to) });
        list(checks.iter().map(|check| format!("{} {}", check.verdict, check.message)))
    }

    #[test]
    fn a_call_on_any_server_stands_in_the_way_of_the_one_hop_that_removes_its_api() {
        let old = DeprecatedApi {
            api_version: "batch/v1beta1".into(),
            resource: "cronjobs".into(),
            removed_in: (1, 25),
        };
        let answers = [("a".into(), Ok(Vec::new())), ("b".into(), Ok(vec![old.clone(), old]))];
        assert_eq!(
            said(&answers, "1.24.9", "1.25.3"),
            "FAIL v1.25.3+rke2r1 no longer serves cronjobs in batch/v1beta1, and a client has \
             asked for that on b"
        );
        assert!(said(&answers, "1.23.9", "1.24.9").starts_with("PASS"));
        assert!(said(&answers, "1.25.3", "1.26.0").starts_with("PASS"));
    }

    #[test]
    fn the_api_that_rke2_calls_itself_only_warns() {
        let (api_version, resource) = ("policy/v1beta1".into(), "podsecuritypolicies".into());
        let called = DeprecatedApi { api_version, resource, removed_in: (1, 25) };
        assert!(said(&[("a".into(), Ok(vec![called]))], "1.24.9", "1.25.3").starts_with("WARN"));
    }

    #[test]
    fn a_silent_server_does_not_pass_for_one_without_calls() {
        let answers = [("a".into(), Ok(Vec::new())), ("b".into(), Err("refused".into()))];
        let wanted = "WARN it is unknown which old APIs are called on b: refused";
        assert_eq!(said(&answers, "1.24.9", "1.25.3"), wanted);
    }
}
