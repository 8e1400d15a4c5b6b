//! The variants of Helm's errors. The cluster rig has the real Helm make one of each mechanism.

use super::{blame, refusal};
use crate::config::redaction;
use crate::logs::line;
use serde_json::json;
use std::time::Duration;

#[test]
fn the_innermost_error_is_the_cause() {
    for (error, cause, is_lasting) in [
        (
            r#"1 error occurred: * Service "dns" is invalid: spec.clusterIPs: Invalid value: []string{"10.43.0.10"}: failed to allocate IP 10.43.0.10: provided IP is already allocated"#,
            "another Service has the address",
            true,
        ),
        (
            r#"cannot patch "a.b.io" with kind CustomResourceDefinition: CustomResourceDefinition.apiextensions.k8s.io "a.b.io" is invalid: status.storedVersions[0]: Invalid value: "v1alpha1": must appear in spec.versions"#,
            "a CRD would lose a version",
            true,
        ),
        (
            r#"failed post-install: Internal error occurred: failed calling webhook "v.example": context deadline exceeded"#,
            "a webhook",
            false,
        ),
        (
            r#"Kubernetes cluster unreachable: Get "https://10.43.0.1:443/version": dial tcp 10.43.0.1:443: i/o timeout"#,
            "cannot reach the API",
            false,
        ),
        (
            "execution error at (rke2-traefik/templates/validate.yaml:3:7): Required CRDs are missing",
            "needs a kind of object",
            false,
        ),
        ("execution error at (a/templates/b.yaml:1:2): the mode is invalid", "its values", true),
        (
            r#"unable to build kubernetes objects from current release manifest: no matches for kind "PodSecurityPolicy""#,
            "its last release",
            true,
        ),
        ("another operation (install/upgrade/rollback) is in progress", "unfinished", false),
    ] {
        let found = refusal::of_helm(error).unwrap();
        assert!(found.cause.contains(cause), "{error}: {}", found.cause);
        assert_eq!(found.is_lasting, is_lasting, "{error}");
    }
}

#[test]
fn the_scripts_own_lines_are_not_helms_error() {
    let last = |log: &str| {
        let lines: Vec<_> = log.lines().map(|line| (Duration::ZERO, line)).collect();
        refusal::last_in(&line::parse(&lines))
    };
    let start = "+ helm repo remove stable\nError: no repositories configured\n+ helm status\n\
                 Error: release: not found\n+ helm install --set password=hunter2\n";
    assert_eq!(last(start), None);
    let failed = format!("{start}Error: INSTALLATION FAILED: 1 error occurred:\n\t* bad\n\n+ exit");
    assert_eq!(last(&failed).unwrap(), "1 error occurred: * bad");
}

#[test]
fn an_error_leads_to_the_value_that_it_is_about() {
    let values = json!({
        "name": "web", "tunnel": "disabled", "image": "a:1",
        "controller": {"name": "front", "replicas": "many", "extra": 1, "port": 30080},
    });
    for (error, keys) in [
        ("- at '/controller/replicas': got string, want integer", "controller.replicas"),
        ("- controller.replicas: Invalid type. Expected: integer", "controller.replicas"),
        ("- at '/controller': additional properties 'extra' not allowed", "controller.extra"),
        (r#"executing "a/b.yaml" at <.Values.image.tag>: can't evaluate field tag"#, "image"),
        ("execution error at (a/validate.yaml:4:5): tunnel was removed in v1.15", "tunnel"),
        ("spec.ports[0].nodePort: Invalid value: 30080: port is taken", "controller.port"),
        ("something else has gone wrong", ""),
    ] {
        assert_eq!(blame::mentioned_in(error, &values).unwrap_or_default().join("."), keys);
    }
}

#[test]
fn an_object_in_an_error_is_left_out() {
    for (error, shown) in [
        (r#"patch: "{"data":{"a":"aHVudGVyMg=="}}": bad"#, r#"patch: "{...}": bad"#),
        ("value: map[data:map[a:hunter2] kind:Secret]: bad", "value: map{...}: bad"),
        (r#"ips[0]: []string{"10.43.0.10"}: taken"#, r#"ips[0]: []string{"10.43.0.10"}: taken"#),
        ("cut short: {a: hunter2", "cut short: {...}"),
    ] {
        assert_eq!(redaction::without_dumps(error), shown);
    }
}
