//! From the config flags to edits of config.yaml.

use super::arguments;
use super::inputs::unusable;
use crate::config::{Change, Edit, Value};
use crate::error::Result;

/// Removals, then the named flags, then `--set`. Values given for one list add up.
pub fn edits(arguments: &arguments::Config) -> Result<Vec<Edit>> {
    let unsets = arguments
        .unset
        .iter()
        .map(|key| Edit::unset(key).map_err(|cause| unusable("--unset", cause)));
    let mut edits = unsets.collect::<Result<Vec<_>>>()?;
    let texts = [("node-name", &arguments.node_name), ("profile", &arguments.profile)];
    edits.extend(
        texts.into_iter().filter_map(|(key, value)| Some(Edit::set_text(key, value.as_ref()?))),
    );
    let addresses = arguments.node_ip.iter().map(ToString::to_string).collect();
    let lists = [
        ("node-ip", &addresses),
        ("node-label", &arguments.node_label),
        ("node-taint", &arguments.node_taint),
        ("tls-san", &arguments.tls_san),
        ("cni", &arguments.cni),
    ];
    edits.extend(
        lists
            .into_iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(key, items)| Edit::set_list(key, items)),
    );
    for assignment in &arguments.set {
        let edit = Edit::assignment(assignment).map_err(|cause| unusable("--set", cause))?;
        let earlier = edits
            .iter_mut()
            .rfind(|earlier| earlier.key == edit.key)
            .map(|earlier| &mut earlier.change);
        match (earlier, edit.change) {
            (
                Some(Change::Set(Value::List(items))),
                Change::Set(Value::List(more)) | Change::Append(more),
            ) => {
                let new: Vec<Value> =
                    more.into_iter().filter(|item| !items.contains(item)).collect();
                items.extend(new);
            }
            (_, change) => edits.push(Edit { key: edit.key, change }),
        }
    }
    Ok(edits)
}
