//! Clusters for the unit tests.

use super::file::{self, ClusterFile};
use super::protocol::facts::{Condition, Facts, Membership, NodeFacts, Parts};
use super::view::{Seen, View};
use crate::config::ConfigFile;
use crate::digest::Sha256;
use crate::error::Result;

pub const OLD: &str = "v1.34.1+rke2r1";
pub const NEW: &str = "v1.35.1+rke2r1";

pub fn read(text: &str) -> Result<ClusterFile> {
    file::read(&ConfigFile { name: "cluster.yaml".into(), bytes: text.into() }, "".as_ref())
}

/// With the version `NEW`.
pub fn file(rest: &str) -> ClusterFile {
    read(&format!("format: 1\nversion: {NEW}\n{rest}")).unwrap_or_else(|error| panic!("{error}"))
}

/// The host at `index` has the address 192.0.2.`index + 1`.
pub fn bare(file: &ClusterFile, index: usize) -> Facts {
    Facts {
        host_name: Some(file.hosts[index].name.clone()),
        address: Some([192, 0, 2, index as u8 + 1].into()),
        ..Facts::default()
    }
}

/// All but the first have joined the first.
pub fn member(file: &ClusterFile, index: usize, version: &str) -> Facts {
    let spec = &file.hosts[index];
    let parts = Parts::of(|key| spec.settings.is_on(key));
    Facts {
        role: Some(spec.role),
        version: Some(version.parse().unwrap()),
        condition: Condition::Healthy,
        membership: Some(Membership {
            node_name: spec.name.clone(),
            ca: Some(Sha256::of(b"ca")),
            server: Some(format!("https://192.0.2.{}:9345", if index == 0 { 2 } else { 1 })),
            holds_data: spec.is_a_server() && parts != Parts::NoEtcd,
            parts,
            ..Membership::default()
        }),
        ..bare(file, index)
    }
}

pub fn node(file: &ClusterFile, index: usize, version: &str) -> NodeFacts {
    NodeFacts {
        name: file.hosts[index].name.clone(),
        address: bare(file, index).address,
        role: file.hosts[index].role,
        is_windows: false,
        version: Some(version.parse().unwrap()),
        is_cordoned_by_us: false,
    }
}

/// A letter for each host: `b`are, `o`ld, `n`ew, `s`topped, `u`nwell, or `g`one with its Node left.
pub fn view<'a>(file: &'a ClusterFile, letters: &str) -> View<'a> {
    let mut view = View { file, hosts: Vec::new(), nodes: Vec::new() };
    for (index, letter) in letters.chars().enumerate() {
        let version = if letter == 'o' { OLD } else { NEW };
        let in_state = |condition| Some(Facts { condition, ..member(file, index, version) });
        let facts = match letter {
            'b' => Some(bare(file, index)),
            's' => in_state(Condition::Stopped),
            'u' => in_state(Condition::Unwell("it crashes".into())),
            'g' => None,
            _ => in_state(Condition::Healthy),
        };
        view.nodes.extend((letter != 'b').then(|| node(file, index, version)));
        view.hosts.push(Seen { index, spec: &file.hosts[index], facts, is_selected: true });
    }
    view
}
