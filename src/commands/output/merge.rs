//! Merges a cluster's kubeconfig into one of the user's.

use crate::config::{ConfigFile, Document, Value, rewrite};
use crate::console::Console;
use crate::digest::Sha256;
use crate::error::{Code, Error, Result};
use crate::host::{Os, files};
use crate::net::ClientIdentity;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::path::Path;

/// Each has a list, such as `users`, whose items have a `name` and a map under this word.
const PARTS: [&str; 3] = ["cluster", "context", "user"];

/// One that cannot be merged into is an error, which names the cause.
pub(super) fn is_a_kubeconfig(path: &Path, text: String) -> Result<bool> {
    if !text.contains("contexts") && !text.contains("Config") {
        return Ok(false);
    }
    let name = path.display().to_string();
    if text.len() as u64 > crate::text::SMALL_INPUT {
        let message = format!("{name} is over 1 MiB, which is too large to merge into");
        return Err(Error::usage(message, "Give --output the name of a new file."));
    }
    let document = ConfigFile { name, bytes: text.into() }.parse()?;
    let has_the_kind = match document.get("kind") {
        Some(kind) => kind.value.as_read() == "Config",
        None => document.get("contexts").is_some(),
    };
    let is_named = |item: &Value| item.get("name").is_some();
    Ok(has_the_kind
        && document.first_unread_line().is_none()
        && PARTS.iter().all(|part| items(&document, part).iter().all(is_named)))
}

/// The new content of the kubeconfig at `path`. `new` has one cluster, context and user.
pub(super) fn into(
    path: &Path,
    new: &[u8],
    chosen_name: Option<&str>,
    console: &Console,
) -> Result<Vec<u8>> {
    let bytes = files::read_small(path)?.unwrap_or_default();
    let file = ConfigFile { name: path.display().to_string(), bytes };
    let old = file.parse()?;
    let new = ConfigFile { name: "RKE2's kubeconfig".into(), bytes: new.into() }.parse()?;
    let admin = Admin::of(&new).ok_or_else(|| {
        let fix = "Restart the server, which writes it anew.";
        Error::new(Code::ConfigInvalid, "RKE2's kubeconfig lacks a CA or a client certificate", fix)
    })?;
    let name = admin.name_in(&old, chosen_name).ok_or_else(|| {
        let name = chosen_name.unwrap_or("default");
        let message = format!("in {}, the name {name} is another cluster's or user's", file.name);
        Error::usage(message, "Give --context another name.")
    })?;

    let link = Value::Map(vec![
        (Value::bare("cluster"), Value::text(&name)),
        (Value::bare("user"), Value::text(&name)),
    ]);
    let mut changes = Vec::new();
    for (part, settings) in PARTS.into_iter().zip([admin.cluster, &link, admin.user]) {
        changes.push((format!("{part}s"), list_with(&old, part, &name, settings)));
    }
    let current = old.get("current-context").map(|entry| entry.value.as_read()).unwrap_or_default();
    if current.is_empty() {
        changes.push(("current-context".into(), Value::text(&name)));
    } else if current != name {
        console.info(format!(
            "The current context of {} stays {current}. For this cluster, give kubectl --context {}",
            file.name,
            Os::HOST.command_word(&name)
        ));
    }
    let text = rewrite::with_values(&old, &changes).ok_or_else(|| {
        let message = format!("{} cannot be edited without changing its meaning", file.name);
        Error::new(Code::ConfigInvalid, message, "Give --output the name of a new file.")
    })?;
    Ok(if text == old.text { file.bytes } else { text.into() })
}

/// What RKE2's kubeconfig says.
struct Admin<'a> {
    cluster: &'a Value,
    user: &'a Value,
    ca: Vec<u8>,
    common_name: String,
}

impl<'a> Admin<'a> {
    fn of(document: &'a Document) -> Option<Self> {
        let cluster = items(document, "cluster").first()?.get("cluster")?;
        let user = items(document, "user").first()?.get("user")?;
        let ca = decoded(cluster, "certificate-authority-data")?;
        Some(Self { cluster, user, ca, common_name: common_name(user)? })
    }

    /// RKE2 calls every cluster `default`, so the second one in a file is named after its CA.
    fn name_in(&self, old: &Document, chosen: Option<&str>) -> Option<String> {
        let after_the_ca = format!("rke2-{:.8}", Sha256::of(&self.ca).to_string());
        let names = match chosen {
            Some(chosen) => vec![chosen.to_owned()],
            None => vec!["default".into(), after_the_ca],
        };
        names.into_iter().find(|name| self.may_take(old, name))
    }

    /// Whatever has that name must be this administrator's, of this cluster.
    fn may_take(&self, old: &Document, name: &str) -> bool {
        let [cluster, context, user] = PARTS.map(|part| named(old, part, name));
        let Some(cluster) = cluster else { return context.is_none() && user.is_none() };
        let ca = cluster.get("cluster").and_then(|its| decoded(its, "certificate-authority-data"));
        let uses = |context: &Value, part: &str| {
            let used = context.get("context").and_then(|its| its.get(part));
            used.is_some_and(|used| used.as_read() == name)
        };
        let is_the_admin = |user: &Value| {
            user.get("user").and_then(common_name).as_ref() == Some(&self.common_name)
        };
        let serves_another_cluster = items(old, "context")
            .iter()
            .any(|context| uses(context, "user") && !uses(context, "cluster"));
        ca.as_ref() == Some(&self.ca)
            && context.is_none_or(|context| uses(context, "cluster") && uses(context, "user"))
            && user.is_none_or(is_the_admin)
            && !serves_another_cluster
    }
}

fn items<'a>(document: &'a Document, part: &str) -> &'a [Value] {
    document.get(&format!("{part}s")).map(|list| list.value.items()).unwrap_or_default()
}

fn has_the_name(item: &Value, name: &str) -> bool {
    item.get("name").is_some_and(|own| own.as_read() == name)
}

fn named<'a>(document: &'a Document, part: &str, name: &str) -> Option<&'a Value> {
    items(document, part).iter().find(|item| has_the_name(item, name))
}

fn decoded(settings: &Value, key: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(settings.get(key)?.as_read()).ok()
}

fn common_name(user: &Value) -> Option<String> {
    let certificate = decoded(user, "client-certificate-data")?;
    ClientIdentity::from_pem(&certificate, &decoded(user, "client-key-data")?)?.common_name()
}

/// An item that is there keeps its other settings, such as a namespace or a proxy.
fn list_with(old: &Document, part: &str, name: &str, settings: &Value) -> Value {
    let mut list = items(old, part).to_vec();
    if !list.iter().any(|item| has_the_name(item, name)) {
        list.push(Value::Map(vec![(Value::bare("name"), Value::text(name))]));
    }
    for item in list.iter_mut().filter(|item| has_the_name(item, name)) {
        let mut merged = item.get(part).cloned().unwrap_or(Value::Map(Vec::new()));
        for (key, value) in settings.pairs() {
            if merged.get(&key).map(Value::as_read) != Some(value.as_read()) {
                set(&mut merged, &key, value.clone());
            }
        }
        set(item, part, merged);
    }
    Value::List(list)
}

fn set(map: &mut Value, key: &str, value: Value) {
    let Value::Map(pairs) = map else {
        *map = Value::Map(vec![(Value::bare(key), value)]);
        return;
    };
    match pairs.iter_mut().find(|(name, _)| name.as_read() == key) {
        Some((_, old)) => *old = value,
        None => pairs.push((Value::bare(key), value)),
    }
}
