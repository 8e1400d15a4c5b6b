//! `cluster init`: prints a cluster file to start from.

use super::{ClusterAnswer, ClusterFields};
use crate::cluster::file::{self, write};
use crate::config::{ConfigFile, scalar};
use crate::error::{Error, Result};
use crate::request::cluster::Init;
use crate::resolve::choose;
use crate::run::{Answer, Context};
use crate::text::list;

const OPTIONAL: &str = "\
# Where nodes join: a load balancer, a virtual IP or a name for all servers.
# Without it, they join the first server that is up.
#address: rke2.example.com

# Without a token, RKE2 makes one.
#token: {file: secrets/token}

# Without a source, each host downloads the release.
#source: {bundle: ./bundle}

# What is not given here comes from ~/.ssh/config. A user other than root needs sudo.
#ssh: {user: ops}

# Sets up NetworkManager, kernel modules and the firewall.
#prepare-host: true

# RKE2's own keys. A group and a host can have a config too.
#config: {profile: cis}

# How hosts take their turns. A group can have a rollout too.
# It also takes drain-timeout, drain-skip, before-node and after-node.
#rollout: {at-once: 10%, drain: auto, gate: workloads, pause: 0s}
";

pub fn run(request: &Init, context: &Context) -> Result<ClusterAnswer> {
    let mut seen = std::collections::HashSet::new();
    for host in &request.hosts {
        let fix = "Name each host once, as HOST or USER@HOST.";
        let (name, _) = file::host_and_user(host)
            .map_err(|cause| Error::usage(format!("{host:?} is not usable: {cause}"), fix))?;
        if !seen.insert(name.to_lowercase()) {
            return Err(Error::usage(format!("{name} is listed twice"), fix));
        }
    }
    let (version, _) = choose::release_name(&request.release, &context.fetcher(), None)?;
    context.report.set_version(version.version());
    // etcd gains nothing from an even number of servers.
    let count = if request.hosts.len() < 3 { 1 } else { 3 };
    let (servers, agents) = request.hosts.split_at_checked(count).unwrap_or_default();
    let listed = |hosts: &[String]| list(hosts.iter().map(|host| scalar::written(host)));
    let first_server = servers.first().map_or("", String::as_str);
    let name = request.name.clone().unwrap_or_else(|| file::default_name(first_server));
    let text = format!(
        "{}\nservers:\n  hosts: [{}]\nagents:\n  general:\n    hosts: [{}]\n\n{OPTIONAL}",
        write::heading(&name, &version),
        listed(servers),
        listed(agents),
    );
    file::read(
        &ConfigFile { name: "the new file".into(), bytes: text.clone().into() },
        "".as_ref(),
    )?;
    Ok(Answer::new(text.clone(), ClusterFields { output: Some(text), ..ClusterFields::default() }))
}
