//! From the flags and variables that describe a node to its settings.

use super::edits::edits;
use super::inputs::{self, either, flag, parsed, unusable, variable};
use super::requests::{data_dir, prefix, service};
use super::{arguments, values};
use crate::checks::server::CaPin;
use crate::commands::request::{HostWish, Join, Settings};
use crate::config::{Change, ConfigFile, Edit, Token};
use crate::error::{Error, Result};
use crate::host::{Os, Role};
use crate::net::{Proxies, WebUrl};
use crate::text;
use clap::ValueEnum;
use std::path::Path;

pub fn settings(arguments: &arguments::Settings) -> Result<Settings> {
    let role = match arguments.role {
        None => parsed(
            variable("INSTALL_RKE2_TYPE").or_else(|| variable("INSTALL_RKE2_EXEC")),
            |text| Role::from_str(text, true).map_err(|_| "it must be server or agent"),
        )?,
        given => given,
    };
    if role.is_some_and(|role| !Role::POSSIBLE.contains(&role)) {
        return Err(Error::usage("a Windows node can only be an agent", "Leave out the type."));
    }
    let replacement = arguments
        .config
        .config_from
        .as_ref()
        .map(|path| config_file("--config-from", path))
        .transpose()?;
    let mut data_dir = data_dir(arguments.data_dir.as_ref())?;
    let mut edits = edits(&arguments.config)?;
    // It decides where files go, so it gets the checks of its own flag.
    if let Some(Edit { change: Change::Set(dir), .. }) =
        edits.iter().rfind(|edit| edit.key == "data-dir")
    {
        data_dir = Some(
            values::data_dir(&dir.as_read()).map_err(|cause| unusable("--set data-dir", cause))?,
        );
        edits.retain(|edit| edit.key != "data-dir");
    }
    let names_a_profile = edits.iter().any(|edit| edit.key == "profile")
        || replacement
            .as_ref()
            .is_some_and(|file| file.parse().is_ok_and(|file| file.get("profile").is_some()));
    Ok(Settings {
        installs: false,
        prefix_is_a_flag: arguments.prefix.is_some(),
        founder: arguments.founder.clone(),
        registries: arguments
            .config
            .registries_from
            .as_ref()
            .map(|path| config_file("--registries-from", path))
            .transpose()?,
        manifests: manifests(&arguments.config.manifest)?,
        proxies: proxies(&arguments.proxy)?,
        host: HostWish { names_a_profile, ..host(&arguments.host)? },
        role,
        prefix: prefix(arguments.prefix.as_ref())?,
        data_dir,
        replacement,
        edits,
        join: join(&arguments.join)?,
        service: service(arguments.service.restart, &arguments.service.waiting),
        offline: arguments.service.no_start,

        skip_reload: variable("INSTALL_RKE2_SKIP_RELOAD").is_some(),
    })
}

pub fn join(arguments: &arguments::Join) -> Result<Join> {
    let token = match (
        &arguments.token_file,
        flag("--token", arguments.token.as_ref()),
        variable("RKE2_TOKEN_FILE"),
    ) {
        (Some(path), ..) => Some(inputs::text_file("--token-file", path)?),
        (None, None, Some(file)) => Some(inputs::text_file(file.by, Path::new(&file.value))?),
        (None, token, _) => token.or_else(|| variable("RKE2_TOKEN")),
    };
    let (trust, (pin, strict)) = (&arguments.trust, trust(&arguments.trust)?);
    Ok(Join {
        server: parsed(either("--server", arguments.server.as_ref(), "RKE2_URL"), str::parse)?,
        token: parsed(token, |text| text::unquoted(text.trim()).parse::<Token>())?,
        trust_is_explicit: pin.file.is_some()
            || trust.ca_checksum.is_some()
            || trust.strict_verify == Some(true),
        pin,
        strict: strict.unwrap_or(false),
    })
}

/// The CA, and whether to be strict if anything says.
pub fn trust(arguments: &arguments::Trust) -> Result<(CaPin, Option<bool>)> {
    let of_variables = || {
        parsed(
            variable("CATTLE_AGENT_STRICT_VERIFY").or_else(|| variable("STRICT_VERIFY")),
            values::switch,
        )
    };
    let checksum = match arguments.ca_checksum {
        None if arguments.ca_file.is_none() => parsed(variable("CATTLE_CA_CHECKSUM"), str::parse)?,
        given => given,
    };
    let file =
        arguments.ca_file.as_ref().map(|path| inputs::ca_file("--ca-file", path)).transpose()?;
    Ok((
        CaPin { file, checksum },
        arguments.strict_verify.map_or_else(of_variables, |given| Ok(Some(given)))?,
    ))
}

fn config_file(by: &str, path: &Path) -> Result<ConfigFile> {
    inputs::file(by, path).map(|bytes| ConfigFile { name: path.display().to_string(), bytes })
}

fn manifests(paths: &[std::path::PathBuf]) -> Result<Vec<(String, String)>> {
    let mut manifests: Vec<(String, String)> = Vec::new();
    for path in paths {
        let name =
            path.file_name().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default();
        let problem = match [".yaml", ".yml", ".json"].iter().any(|end| name.ends_with(end))
            && !name.starts_with('.')
        {
            false => Some("RKE2 applies only files named like NAME.yaml, .yml or .json"),
            true => manifests
                .iter()
                .any(|(other, _)| *other == name)
                .then_some("another one has that name"),
        };
        problem.map_or(Ok(()), |problem| {
            Err(unusable(format!("--manifest {}", path.display()), problem))
        })?;
        manifests.push((name, config_file("--manifest", path)?.parse()?.text));
    }
    Ok(manifests)
}

pub fn host(arguments: &arguments::Host) -> Result<HostWish> {
    if arguments.reboot && Os::HOST == Os::Linux {
        return Err(Error::usage("--reboot is for Windows", "Leave it out."));
    }
    Ok(HostWish {
        prepare: arguments.prepare_host,
        reboot: arguments.reboot,
        names_a_profile: false,
    })
}

pub fn proxies(arguments: &arguments::Proxy) -> Result<Proxies> {
    let with_scheme = |text: &str| {
        if text.contains("://") {
            text.trim().to_owned()
        } else {
            format!("http://{}", text.trim())
        }
    };
    let url = parsed(flag("--proxy", arguments.proxy.as_ref()), |text| {
        with_scheme(text).parse::<WebUrl>().map(|_| with_scheme(text))
    })?;
    Ok(Proxies::from(|name| match name {
        "HTTP_PROXY" | "HTTPS_PROXY" => url.clone(),
        "NO_PROXY" => {
            Some(arguments.no_proxy.iter().map(|each| each.trim()).collect::<Vec<_>>().join(","))
        }
        _ => None,
    }))
}
