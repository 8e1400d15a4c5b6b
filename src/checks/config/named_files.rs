//! Files that RKE2 will not read, and files that it is told to read and cannot.

use crate::checks::{Check, CheckId, CheckInput};
use crate::config::registries::Registries;
use crate::config::{Config, ignored_lines, keys};
use crate::error::{Fix, Remedy};
use crate::host::{NodePath, Role, Root};
use crate::text;

const NAMED_FILES: [&str; 13] = [
    "datastore-cafile",
    "datastore-certfile",
    "datastore-keyfile",
    "etcd-s3-endpoint-ca",
    "kubelet-path",
    "private-registry",
    "image-credential-provider-config",
    "resolv-conf",
    "cloud-provider-config",
    "pod-security-admission-config-file",
    "audit-policy-file",
    "token-file",
    "agent-token-file",
];
/// RKE2 looks for these by default, and does without them.
const OPTIONAL: [&str; 2] =
    ["/etc/rancher/rke2/registries.yaml", "/var/lib/rancher/credentialprovider/config.yaml"];

/// `coming` is a file that this run is about to write.
pub fn faults(root: &Root, config: &Config, role: Role, coming: Option<&NodePath>) -> Vec<Check> {
    let drop_ins = config.drop_in_dir();
    let mut checks: Vec<Check> = [&config.path, &Registries::path(config), &drop_ins]
        .into_iter()
        .filter(|&path| Some(path) != coming)
        .flat_map(|path| near_misses(root, path))
        .collect();
    let is_meant_to_count = |name: &&String| {
        [".txt", ".conf", ".json"].iter().any(|end| name.to_lowercase().ends_with(end))
            || !name.contains('.')
    };
    for name in root.list(&drop_ins).unwrap_or_default().iter().filter(is_meant_to_count) {
        let message = format!("RKE2 does not read {}", drop_ins.join(name));
        checks.push(Check::warn(
            CheckId::ConfigFileName,
            message,
            "A drop-in's name must end in .yaml or .yml.",
        ));
    }
    for (file, document) in config.files() {
        if let Some(error) = ignored_lines(&file, document) {
            checks.push(Check::suspect(CheckId::ConfigDocuments, error.message, error.fix));
            continue;
        }
        checks.extend(document.first_unread_line().map(|line| {
            Check::suspect(
                CheckId::ConfigDocuments,
                format!(
                    "{file}, line {line}, column 1: RKE2 reads nothing after the first document"
                ),
                "Remove the `---` above that line.",
            )
        }));
    }
    for key in NAMED_FILES.into_iter().filter(|key| is_read(key, config, role)) {
        let Some((path, place)) = config.path_in(key).ok().flatten().zip(config.place_of(key))
        else {
            continue;
        };
        let is_a_token = key.ends_with("token-file");
        match config.named_file(root, &path) {
            Ok(None) if Some(&path) == coming => {}
            Ok(None) => checks.push(missing(key, &path, &place)),
            Ok(Some(bytes)) if is_a_token && is_misread(&bytes) => {
                let message = format!(
                    "{path} has a byte order mark, UTF-16 or quotes, which RKE2 takes for part of \
                     the token"
                );
                checks.push(Check::suspect(
                    CheckId::ConfigTokenFile,
                    message,
                    Fix::from("Save it as plain UTF-8,").and(
                        Remedy::OneNodeFlag
                            .worded("or pass it with --token-file, which reads all of these."),
                    ),
                ));
            }
            _ if key == "token-file" && config.text("token").is_some() => {
                checks.push(Check::warn(
                    CheckId::ConfigTokenFile,
                    format!("{place}: token-file overrides token"),
                    "Remove one of the two.",
                ));
            }
            _ => {}
        }
    }
    checks
}

/// Whether a node of this type and with this config has any use for the key's file.
fn is_read(key: &str, config: &Config, role: Role) -> bool {
    let is_in_use = match key {
        "pod-security-admission-config-file" | "audit-policy-file" => {
            role == Role::Server && !config.is_on("disable-apiserver")
        }
        "etcd-s3-endpoint-ca" => config.is_on("etcd-s3"),
        _ if key.starts_with("datastore-") => config.text("datastore-endpoint").is_some(),
        _ => true,
    };
    is_in_use && keys::lookup(key).is_some_and(|known| known.is_read_by(role))
}

/// It is a suspect, which stops a start, unless RKE2 does well without the file.
fn missing(key: &str, path: &NodePath, place: &str) -> Check {
    let id = CheckId::ConfigMissingFile;
    let fix = "Put the file there, or correct the path.";
    let message = format!("{place}: there is no {path}, which {key} names");
    if key.ends_with("token-file") {
        // The value may be the token itself, if that happens to start with a slash.
        Check::suspect(id, format!("{place}: there is no such file as {key} names"), fix)
    } else if key == "audit-policy-file" {
        // RKE2, `WriteDefaultPolicyFile` in pkg/podtemplate.
        Check::warn(id, format!("{message}, so RKE2 writes a policy that logs nothing"), fix)
    } else if OPTIONAL.map(NodePath::fixed).contains(path) {
        Check::warn(id, message, fix)
    } else {
        Check::suspect(id, message, fix)
    }
}

/// The certificates and keys that a new registries.yaml names.
pub fn of_new_registries(input: &CheckInput<'_>) -> Vec<Check> {
    let Some(Ok(registries)) = input.registries.map(|_| input.registries()) else {
        return Vec::new();
    };
    let mut paths = registries.tls_files();
    paths.retain(|path| matches!(input.config.named_file(input.root, path), Ok(None)));
    paths.iter().map(|path| missing("tls", path, &registries.path.to_string())).collect()
}

fn is_misread(token: &[u8]) -> bool {
    str::from_utf8(token).map_or(true, |token| {
        token.starts_with('\u{FEFF}') || text::unquoted(token.trim()) != token.trim()
    })
}

fn near_misses(root: &Root, path: &NodePath) -> Vec<Check> {
    let dir = path.parent();
    let name = path.name();
    let spellings = [
        name.to_owned(),
        name.replace(".yaml", ".yml"),
        name.replace(".yaml", ""),
        name.replace("registries", "registry"),
    ];
    let is_near = |other: &String| {
        spellings.iter().any(|spelling| other.to_lowercase().trim_end_matches(".txt") == spelling)
    };
    let others = if root.exists(path) { Vec::new() } else { root.list(&dir).unwrap_or_default() };
    let check = |other| {
        Check::suspect(
            CheckId::ConfigFileName,
            format!("RKE2 does not read {}; it reads only {path}", dir.join(other)),
            "Rename it.",
        )
    };
    others.into_iter().filter(is_near).map(check).collect()
}
