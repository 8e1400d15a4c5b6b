//! Finds a snapshot that RKE2 keeps, in the server's folder or in S3.

use crate::backup::{KeptSnapshot, Part, s3, time_of_saving};
use crate::config::{Config, EnvironmentFile};
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, FileAccess};
use crate::host::{Role, system};
use crate::node::{Rke2State, environment, layout};
use crate::request::NodeSpec;
use crate::run::Context;
use std::path::Path;

/// It goes by the config that the server is about to get, so a new machine can be given one.
pub fn fetch(
    snapshot: &KeptSnapshot,
    request: &NodeSpec,
    node: &Rke2State,
    context: &Context,
) -> Result<Part> {
    let root = &context.root;
    let mut config = super::node::given_config(request, node, root)?;
    for edit in &request.edits {
        config = config.edited(edit)?;
    }
    let mut variables = node.launch.variables.clone();
    for (path, file) in &request.files.others {
        if layout::environment_files(Role::Server).contains(path) {
            variables.extend(EnvironmentFile::of(path, file.bytes.clone()).variables());
        }
    }
    let settings = s3::Settings { root, config: &config, variables: &variables };
    let (bucket, key) = match snapshot {
        KeptSnapshot::Named(name) => match in_the_folder(name, &config, node, context)? {
            Some(file) => return Ok(file),
            None if config.is_on("etcd-s3") => settings.place_of(name)?,
            None => return Err(not_found(name, node, context)),
        },
        KeptSnapshot::InTheBucket(name) => settings.place_of(name)?,
        KeptSnapshot::At { bucket, key } => (bucket.clone(), key.clone()),
    };
    context.console.info(format!("Downloading s3://{bucket}/{key}"));
    let download = s3::Download {
        settings: &settings,
        proxies: request.proxies.or(&environment::proxies(root, &variables)).by_gos_rules(),
        scratch: &root.locate(&node.layout.data_dir)?,
        space: context.fetcher().space,
        limit: context.timeout,
    };
    download.fetch(&bucket, &key)
}

/// The copy has another name, so its own time must tell when the snapshot was saved.
pub fn copy(snapshot: &Part, to: &Path, context: &Context) -> Result<()> {
    context.fetcher().space.require(to, "a copy of the snapshot", snapshot.size)?;
    let mut file = system::create_file(to, FileAccess::Secret).on("create", to)?;
    files::pump(snapshot.reader(), &mut file).on("write", to)?;
    file.set_modified(time_of_saving(snapshot)).on("write", to)
}

fn in_the_folder(
    name: &str,
    config: &Config,
    node: &Rke2State,
    context: &Context,
) -> Result<Option<Part>> {
    let folders = [Some(node.snapshot_dir()), config.path_in("etcd-snapshot-dir")?];
    for folder in folders.into_iter().flatten() {
        let path = context.root.locate(&folder.join(name))?;
        // A folder that may not be read must not pass for one that lacks the file.
        if !matches!(path.try_exists(), Ok(false)) {
            return Part::open(&path).map(Some);
        }
    }
    Ok(None)
}

fn not_found(name: &str, node: &Rke2State, context: &Context) -> Error {
    let newest = node.snapshots(&context.root, "").pop();
    let newest = newest.map(|newest| format!(" The newest there is {}.", newest.path.name()));
    Error::new(
        Code::CheckFailed,
        format!("{name} is no file here, and no snapshot in {}", node.snapshot_dir()),
        format!(
            "A snapshot lies on the server that its name has. For one in S3, put s3:// before \
             the name.{}",
            newest.unwrap_or_default()
        ),
    )
}
