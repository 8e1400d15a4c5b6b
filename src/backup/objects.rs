//! Counts Kubernetes' objects by their keys in etcd, which are plain also for an encrypted Secret.

use std::collections::{BTreeMap, HashSet};

/// What the API server keeps there for itself.
const NO_OBJECTS: [&str; 3] = ["masterleases", "peerserverleases", "ranges"];

/// The keys that exist, by kind. A kind is named as for `kubectl get`.
#[derive(Default)]
pub struct Objects(BTreeMap<String, HashSet<blake3::Hash>>);

impl Objects {
    pub fn put(&mut self, key: &[u8]) {
        if let Some(kind) = kind_of(key) {
            self.0.entry(kind).or_default().insert(blake3::hash(key));
        }
    }

    pub fn delete(&mut self, key: &[u8]) {
        if let Some(keys) = kind_of(key).and_then(|kind| self.0.get_mut(&kind)) {
            keys.remove(&blake3::hash(key));
        }
    }

    pub fn counts(self) -> BTreeMap<String, usize> {
        let kinds = self.0.into_iter().filter(|(_, keys)| !keys.is_empty());
        kinds.map(|(kind, keys)| (kind, keys.len())).collect()
    }
}

/// A key is `/registry/[GROUP/]RESOURCE/[NAMESPACE/]NAME`. A few resources have a name from early
/// releases there (kubernetes, `SpecialDefaultResourcePrefixes` in pkg/kubeapiserver).
fn kind_of(key: &[u8]) -> Option<String> {
    let mut names = str::from_utf8(key).ok()?.strip_prefix("/registry/")?.split('/');
    Some(match (names.next()?, names.next()?) {
        (own, _) if NO_OBJECTS.contains(&own) => return None,
        (group, resource) if group.contains('.') => format!("{resource}.{group}"),
        ("services", "endpoints") => "endpoints".into(),
        ("minions", _) => "nodes".into(),
        ("controllers", _) => "replicationcontrollers".into(),
        ("ingress", _) => "ingresses".into(),
        (resource, _) => resource.into(),
    })
}
