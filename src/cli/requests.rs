//! From flags and variables to a request. A flag beats a variable.

use super::arguments::{self, Command, Common};
use super::inputs::{self, either, flag, parsed, unusable, variable};
use super::node::{self, join, settings};
use super::values;
use crate::commands::Context;
use crate::commands::request::{
    Doctor, Given, Install, ReleaseWish, Request, RpmWish, Settings, Stage, Uninstall,
};
use crate::console::{Console, Verbosity};
use crate::error::{Error, Result};
use crate::host::{Arch, NodePath, Os, Platform, Role, Root};
use crate::net::{DownloadSettings, Proxies, Trust};
use crate::node::Method;
use crate::plan::ServiceWish;
use crate::release::{Selector, Sources};
use clap::ValueEnum;
use std::path::{Path, PathBuf};

pub fn verbosity(common: &Common) -> Verbosity {
    match common.verbose > 0 || variable("DEBUG").is_some_and(|debug| debug.value == "1") {
        _ if common.quiet => Verbosity::Quiet,
        true => Verbosity::Verbose,
        false => Verbosity::Normal,
    }
}

pub fn context<'a>(command: &Command, console: &'a Console) -> Result<Context<'a>> {
    let common = command.common();
    let mut downloads = DownloadSettings::default();
    if let Some(release) = command.fetching() {
        (downloads.retries, downloads.stall_limit) = (release.retries, release.stall_timeout);
        let mut cas = release
            .download_ca
            .iter()
            .map(|path| inputs::ca_file("--download-ca", path))
            .collect::<Result<Vec<_>>>()?;
        // Elsewhere the system's verifier reads this variable itself.
        let named = variable("SSL_CERT_FILE").filter(|_| Os::HOST == Os::Windows);
        cas.extend(named.and_then(|file| inputs::ca_file(file.by, Path::new(&file.value)).ok()));
        downloads.trust =
            Trust::System(cas.iter().flat_map(|ca| ca.certificates().to_vec()).collect());
    }
    downloads.proxies = command
        .proxy()
        .map(node::proxies)
        .transpose()?
        .unwrap_or_default()
        .or(&Proxies::from(inputs::raw_variable));
    let root = Root::new(common.root.clone())?;
    Ok(Context {
        root,
        console,
        dry_run: common.dry_run,
        timeout: common.timeout,
        skips: common.skip_check.clone(),
        downloads,
        invocation: Default::default(),
    })
}

pub fn request(command: &Command, console: &Console) -> Result<Request> {
    Ok(match command {
        Command::Install(arguments) => Request::Install(Box::new(install(arguments, console)?)),
        Command::Configure(arguments) => {
            Request::Configure(Box::new(settings(&arguments.settings)?))
        }
        Command::Upgrade(arguments) => {
            let mut request = placement(&arguments.placement, console)?;
            request.settings.service.restart = !request.settings.offline;
            Request::Upgrade(Box::new(request))
        }
        Command::Generate(command) => command.request()?,
        Command::Job(command) => command.request()?,
        Command::Itself(command) => command.request()?,
        Command::Doctor(arguments) => Request::Doctor(Box::new(Doctor {
            role: arguments.role.filter(|role| Role::POSSIBLE.contains(role)),
            version: arguments.version.clone(),
            join: join(&arguments.join)?,
            report: arguments.report.clone(),
            shows_all: arguments.common.verbose > 0,
        })),
        Command::Rancher(command) => super::rancher::request(command)?,
        Command::Rollback(arguments) => Request::Rollback(service(true, &arguments.waiting)),
        Command::Uninstall(arguments) => Request::Uninstall(Uninstall {
            prefix: prefix(arguments.prefix.as_ref())?,
            data_dir: data_dir(arguments.data_dir.as_ref())?,
            keep_data: arguments.keep_data,
            delete_datastore: arguments.delete_datastore,
            confirm: (!arguments.common.yes).then_some(inputs::confirm),
        }),
        Command::Status(arguments::Status { wait, wait_ready, .. }) => {
            Request::Status(ServiceWish {
                wait: *wait || *wait_ready,
                wait_ready: *wait_ready,
                ..ServiceWish::default()
            })
        }
        Command::Download(arguments) if arguments.release.artifact_path.is_some() => {
            return Err(Error::usage(
                "download does not read --artifact-path",
                "To download into a folder, use --output.",
            ));
        }
        Command::Download(arguments) => Request::Download(stage(arguments, console)?),
        Command::Verify(arguments) => {
            let mut request = stage(arguments, console)?;
            request.release.sources.artifact_path =
                request.output.take().or(request.release.sources.artifact_path);
            Request::Verify(request)
        }
        Command::Extract(arguments) => Request::Extract(stage(arguments, console)?),
    })
}

pub(super) fn service(restart: bool, waiting: &arguments::Waiting) -> ServiceWish {
    ServiceWish {
        restart,
        wait: !waiting.no_wait,
        wait_ready: waiting.wait_ready,
        ..ServiceWish::default()
    }
}

pub(super) fn prefix(given: Option<&String>) -> Result<Option<NodePath>> {
    parsed(either("--prefix", given, "INSTALL_RKE2_TAR_PREFIX"), values::prefix)
}

pub(super) fn data_dir(given: Option<&String>) -> Result<Option<NodePath>> {
    parsed(either("--data-dir", given, "RKE2_DATA_DIR"), values::data_dir)
}

fn install(arguments: &arguments::Install, console: &Console) -> Result<Install> {
    let (join, mut request) =
        (&arguments.placement.settings.join, placement(&arguments.placement, console)?);
    let joins = join.server.is_some() || join.token.is_some() || join.token_file.is_some();
    let settings = &mut request.settings;
    settings.service.start = (arguments.start || joins) && !settings.offline;
    settings.service.enable = arguments.enable || settings.service.start;
    Ok(request)
}

fn placement(arguments: &arguments::Placement, console: &Console) -> Result<Install> {
    // As in install.sh, any other text in the variable means tar.
    let method = arguments.method.or_else(|| {
        Some(Method::from_str(&variable("INSTALL_RKE2_METHOD")?.value, true).unwrap_or(Method::Tar))
    });
    let channel = either("--channel", arguments.release.channel.as_ref(), "INSTALL_RKE2_CHANNEL")
        .and_then(|given| given.value.parse().ok());
    let is_a_field = |text: &str| {
        crate::text::is_name(text, "._", 30)
            .then(|| text.to_owned())
            .ok_or("it is written like 0.el9")
    };
    let rpm = RpmWish {
        site: parsed(flag("--rpm-url", arguments.rpm_url.as_ref()), str::parse)?,
        channel: if let Some(Selector::Channel(name)) = channel {
            Some(name.to_string())
        } else {
            None
        },
        release: parsed(variable("INSTALL_RKE2_RPM_RELEASE_VERSION"), is_a_field)?,
    };
    let settings = Settings { installs: true, ..settings(&arguments.settings)? };
    Ok(Install {
        method,
        rpm,
        release: release(&arguments.release, Os::HOST, console)?,
        settings,
        images_dir: parsed(
            either(
                "--agent-images-dir",
                arguments.agent_images_dir.as_ref(),
                "INSTALL_RKE2_AGENT_IMAGES_DIR",
            ),
            str::parse,
        )?,
        skip_restorecon: variable("INSTALL_RKE2_SKIP_RESTORECON").is_some(),
        skip_fapolicy: variable("INSTALL_RKE2_SKIP_FAPOLICY").is_some(),
    })
}

fn stage(arguments: &arguments::Stage, console: &Console) -> Result<Stage> {
    Ok(Stage {
        release: release(&arguments.release, arguments.os.unwrap_or(Os::HOST), console)?,
        data_dir: data_dir(arguments.data_dir.as_ref())?,
        output: arguments.output.as_deref().map(absolute).transpose()?,
        images: arguments.images.clone(),
    })
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| unusable(path.display(), cause))
}

pub(super) fn arch(given: Option<Arch>, os: Os) -> Result<Arch> {
    let named = || {
        parsed(variable("ARCH"), |text| {
            Arch::from_str(text, true).map_err(|_| "it must be amd64 or arm64")
        })
    };
    let arch = given.map_or_else(named, |given| Ok(Some(given)))?.or(if os == Os::Windows {
        Some(Arch::Amd64)
    } else {
        Arch::host()
    });
    arch.filter(|&arch| os == Os::Linux || arch == Arch::Amd64).ok_or_else(|| {
        Error::usage(
            "RKE2 is not built for that processor",
            "It has amd64 and arm64 for Linux, and amd64 for Windows.",
        )
    })
}

pub(super) fn release(
    arguments: &arguments::Release,
    os: Os,
    console: &Console,
) -> Result<ReleaseWish> {
    let arch = arch(arguments.arch, os)?;
    let from_variable =
        variable("INSTALL_RKE2_ARTIFACT_PATH").filter(|_| arguments.artifact_url.is_none());
    let artifact_path =
        arguments.artifact_path.clone().or(from_variable.map(|given| given.value.into()));
    let sources = Sources {
        artifact_url: parsed(
            either("--artifact-url", arguments.artifact_url.as_ref(), "INSTALL_RKE2_ARTIFACT_URL"),
            str::parse,
        )?,
        artifact_path: artifact_path.as_deref().map(absolute).transpose()?,
        channel_url: parsed(
            either("--channel-url", arguments.channel_url.as_ref(), "INSTALL_RKE2_CHANNEL_URL"),
            str::parse,
        )?,
        pins: arguments.sha256.clone(),
    };
    Ok(ReleaseWish {
        selector: selector(arguments, console)?,
        sources,
        platform: Platform { os, arch },
        windows_builds: arguments.windows_build.clone(),
    })
}

fn selector(arguments: &arguments::Release, console: &Console) -> Result<Option<Given<Selector>>> {
    let named = [
        flag("--commit", arguments.commit.as_ref()),
        flag("--version", arguments.version.as_ref()),
        flag("--channel", arguments.channel.as_ref()),
        variable("INSTALL_RKE2_COMMIT"),
        variable("INSTALL_RKE2_VERSION"),
        variable("INSTALL_RKE2_CHANNEL"),
    ];
    let Some(Given { value: text, by }) = named.into_iter().flatten().next() else {
        return Ok(None);
    };
    let value =
        if by.to_lowercase().ends_with("commit") { Selector::commit(&text) } else { text.parse() };
    let value = value.map_err(|cause| unusable(format!("{by} {text:?}"), cause))?;
    if matches!(&value, Selector::Exact(version) if version.to_string() != text) {
        console.info(format!("Taking {text} to mean {value}"));
    }
    Ok(Some(Given { value, by }))
}
