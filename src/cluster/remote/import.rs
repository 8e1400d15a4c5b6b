//! What `import` may take from a host's config.yaml. It is decided on the host, so no secret leaves it.

use crate::cluster::file::{Settings, is_left_to_the_tool};
use crate::config::keys::{self, Kind};
use crate::config::{Document, Value, forms, masked_line};
use crate::error::Result;
use crate::host::Role;
use crate::node::Rke2State;
use std::collections::HashSet;

/// The settings, and the keys that are left out because they may hold a secret.
pub fn for_a_cluster_file(node: &Rke2State) -> Result<(Settings, Vec<String>)> {
    Ok(settings_in(&node.readable_config()?.main, node.role))
}

fn settings_in(config: &Document, role: Role) -> (Settings, Vec<String>) {
    let mut settings = Settings::default();
    let mut left_out = Vec::new();
    let mut seen = HashSet::new();
    for entry in &config.entries {
        let key = entry.key.trim_end_matches('+');
        let Some(known) = keys::lookup(key).filter(|known| known.is_read_by(role)) else {
            continue;
        };
        // A new host gets both tokens from the cluster.
        if !seen.insert(key) || is_left_to_the_tool(key) || key == "agent-token" {
            continue;
        }
        let items = config.items(key).unwrap_or_default();
        if items.iter().any(|item| may_hold_a_secret(key, item)) {
            left_out.push(key.to_owned());
        } else if let Some(value) = value_of(known.kind, &items) {
            settings.set(key, Some(value));
        }
    }
    (settings, left_out)
}

fn value_of(kind: Kind, items: &[String]) -> Option<Value> {
    match kind {
        Kind::List => Some(Value::List(items.iter().map(|item| Value::text(item)).collect())),
        Kind::Switch => items.last().map(|text| Value::bare(forms::switch(text) == Some(true))),
        Kind::Number | Kind::Duration | Kind::Text => items.last().map(|text| Value::text(text)),
    }
}

fn may_hold_a_secret(key: &str, item: &str) -> bool {
    let has_a_login = item.split_once("://").is_some_and(|(_, rest)| rest.contains('@'));
    // A signed URL has its signature in the query. A schedule may have a `?` that stands alone.
    let has_a_query = item.split('?').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric));
    if keys::is_secret(key) || has_a_login || has_a_query || item.contains("PRIVATE KEY-----") {
        return true;
    }
    // A mount is two paths, and a folder is often called `secrets`.
    if key.ends_with("-extra-mount") {
        return false;
    }
    let parts: Vec<&str> = item.split(',').filter(|part| !sets_a_switch_or_a_time(part)).collect();
    let line = format!("{key}: {}", parts.join(","));
    masked_line(&line, &[]) != line || key.ends_with("-arg") && parts.into_iter().any(sets_a_key)
}

/// Many flags have `token` in their name and hold none, such as `authentication-token-webhook=true`.
fn sets_a_switch_or_a_time(part: &str) -> bool {
    let Some((name, value)) = part.trim_start_matches("feature-gates=").split_once('=') else {
        return false;
    };
    !name.contains([' ', ':']) && (matches!(value, "true" | "false") || forms::is_duration(value))
}

/// Such a flag holds either the key itself, or the path of its file.
fn sets_a_key(part: &str) -> bool {
    let Some((names, value)) = part.trim_end_matches('=').rsplit_once(['=', ':']) else {
        return false;
    };
    let names = names.to_ascii_lowercase();
    let is_for_a_key = ["key", "credential", "credentials", "-pass", "pwd", "passphrase"]
        .iter()
        .any(|word| names.split(['=', ':']).any(|name| name.ends_with(word)));
    // Base64 has slashes too, but no dots.
    let is_a_path = value.contains(['/', '\\']) && value.contains('.');
    is_for_a_key && !is_a_path
}

#[cfg(test)]
mod tests {
    use super::*;

    fn imported(text: &str) -> (Settings, Vec<String>) {
        settings_in(&Document::parse(text.into()).unwrap(), Role::Server)
    }

    #[test]
    fn a_key_that_holds_a_secret_is_left_out_whole_and_named() {
        for line in [
            "kube-apiserver-arg: [v=2, oidc-client-secret=hunter2]",
            "kube-apiserver-arg: [v=2]\nkube-apiserver-arg+: ['--etcd-password hunter2']",
            "kube-apiserver-arg: ['etcd-servers=https://a,https://me:hunter2@b']",
            "kubelet-arg: ['manifest-url=https://store/pods?sig=hunter2&debug=true']",
            "kubelet-arg: ['manifest-url-header=Authorization:Bearer hunter2']",
            "kubelet-arg: ['manifest-url-header=X-Api-Key:hunter2']",
            "kubelet-arg: [api-key=/hunter2+a==]",
            "etcd-arg: ['debug=true,password=hunter2']",
            "etcd-arg: ['a=-----BEGIN EC PRIVATE KEY----- hunter2']",
            "etcd-extra-env: [A=hunter2]",
            "etcd-s3-proxy: http://hunter2@proxy",
            "etcd-s3-proxy: me:hunter2@proxy:3128",
            "etcd-s3-endpoint: store.example/?X-Amz-Signature=hunter2",
            "etcd-s3-secret-key: hunter2",
            "agent-token-file: hunter2",
        ] {
            let (settings, left_out) = imported(&format!("token: hunter2\ncni: none\n{line}"));
            assert_eq!(left_out, [line.split(':').next().unwrap()], "{line}");
            assert!(settings.0.len() == 1 && settings.list("cni") == ["none"], "{line}");
        }
    }

    #[test]
    fn a_value_that_only_speaks_of_secrets_is_taken() {
        for line in [
            "kubelet-arg: [authentication-token-webhook=true, tls-private-key-file=/etc/k]",
            "kube-apiserver-arg: [service-account-max-token-expiration=24h]",
            "kube-apiserver-arg: ['feature-gates=ServiceAccountTokenJTI=true,Other=false']",
            "kube-apiserver-arg: [kubelet-client-key=/etc/a.key, 'oidc-issuer-url=https://id/a']",
            "kube-apiserver-extra-mount: ['/etc/secrets:/etc/secrets:ro']",
            "kube-apiserver-image: example.com/api:v1@sha256:abc",
            "etcd-snapshot-schedule-cron: 0 */6 * * ?",
            "agent-token-file: /etc/token",
            "etcd-s3-config-secret: store",
            "node-label: [key=value]",
            "node-taint: ['key=value:NoSchedule']",
        ] {
            let (settings, left_out) = imported(line);
            assert!(settings.0.len() == 1 && left_out.is_empty(), "{line}");
        }
    }
}
