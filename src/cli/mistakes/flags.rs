//! A flag that the command does not have, or that lacks its value.

use super::{first_offered, habits, meant, see_the_help, shapes};
use crate::cli::compat::flags::split;
use crate::cli::compat::route::Route;
use crate::cli::offers;
use crate::config::keys::{self, Kind};
use crate::error::Error;
use crate::text;

/// More commands than this would not help the reader to choose.
const MOST_NAMED: usize = 4;

pub fn missing_value(route: &Route, long: &str) -> Error {
    let fix = if long == "cluster-file" && route.name() == "cluster logs" {
        "Here -f names the cluster file. To follow the log, use --follow.".into()
    } else {
        format!(
            "A shell variable may be unset. A value that starts with - is written --{long}=VALUE."
        )
    };
    Error::usage(format!("--{long} has no value"), fix)
}

pub fn unknown_flag(route: &Route, text: &str, next: Option<&str>) -> Error {
    if text == "-V" {
        return Error::usage(
            "-V shows the version of rke2-install, and takes no other arguments",
            "To name a release of RKE2, use --version.",
        );
    }
    let (name, joined) = split(text);
    let value = joined.or(next.filter(|next| !next.starts_with('-')));
    let fix = answer(route, &name.to_lowercase().replace('_', "-"), value);
    let dashes = if text.starts_with("--") { "--" } else { "-" };
    // A token may be joined to its flag, as in `-tTOKEN`.
    let may_hold_a_token = text.starts_with("-t") || name.starts_with("token");
    let is_safe = keys::lookup(name).is_some()
        || shapes::is_a_name(name) && (fix.is_some() || !may_hold_a_token);
    let shown = if is_safe { format!("{dashes}{name}") } else { "an argument with a dash".into() };
    let message = format!("{shown} is not an option of `{}`", route.name());
    Error::usage(message, fix.unwrap_or_else(|| see_the_help(route)))
}

/// A sure answer comes before a guess at a slip.
fn answer(route: &Route, name: &str, value: Option<&str>) -> Option<String> {
    let key = keys::lookup(name).map(|_| name).or(habits::key(name));
    let takes_settings = first_offered(route, "set").is_some()
        || offers::is_among(&route.name(), "cluster apply, cluster init, rancher register");
    first_offered(route, name)
        .map(|long| format!("Did you mean --{long}?"))
        .or_else(|| habits::of_a_flag(&route.name(), name))
        .or_else(|| by_its_purpose(route, name, value))
        .or_else(|| key.filter(|_| takes_settings).map(|key| setting(route, key, value)))
        .or_else(|| slip(route, name))
        .or_else(|| of_other_commands(route, name))
        .or_else(|| Some(setting(route, &key.map(str::to_owned).or(keys::nearest(name))?, value)))
}

fn by_its_purpose(route: &Route, name: &str, value: Option<&str>) -> Option<String> {
    let offers = |long| first_offered(route, long).is_some();
    match name {
        // `of_other_commands` then names the command of `cluster`.
        "f" if value.is_some_and(shapes::is_yaml) => None,
        "force" | "f" if offers("yes") => Some(
            "--yes answers the question, and --skip-check ID passes a check that fails.".into(),
        ),
        "force" if offers("skip-check") => {
            Some("--skip-check ID passes a check that fails. The error gives the id.".into())
        }
        "o" | "output" if value == Some("json") => Some("Use --json.".into()),
        "master" | "control-plane" if offers("type") => Some("Use --type server.".into()),
        channel if shapes::is_a_channel(channel) && offers("channel") => {
            Some(format!("Use --channel {channel}."))
        }
        "agent" if offers("type") => Some("Use --type agent.".into()),
        _ => {
            let long = habits::synonyms(name).find_map(|ours| first_offered(route, ours))?;
            let version = value.filter(|value| shapes::is_a_version(value));
            Some(format!("Use --{long}{}.", version.map(|v| format!(" {v}")).unwrap_or_default()))
        }
    }
}

/// Says how to give one of RKE2's own flags, each of which is also a key of config.yaml.
pub fn setting(route: &Route, key: &str, value: Option<&str>) -> String {
    // A reset is a single run of RKE2, and in config.yaml it would be tried at each start.
    if key.starts_with("cluster-reset") {
        return match route.words.first() {
            Some(&"cluster") => habits::RESET_A_CLUSTER.into(),
            _ => habits::RESET_A_SERVER.into(),
        };
    }
    let kind = keys::lookup(key).map(|known| known.kind);
    let value = match value {
        Some("false") if kind == Some(Kind::Switch) => "false",
        _ if kind == Some(Kind::Switch) => "true",
        Some(value) if shapes::is_simple(value) && !keys::is_secret(key) => value,
        Some(_) | None => "VALUE",
    };
    let advice = match route.words.first() {
        Some(&"cluster") => format!("Put `{key}: {value}` under `config` in the cluster file."),
        Some(&"rancher") => "Rancher writes RKE2's config, so set it there for the cluster.".into(),
        _ => {
            let mut advice = match first_offered(route, "set") {
                Some(_) => format!("Use --set {key}={value}."),
                None => format!("Run `rke2-install configure --set {key}={value}`."),
            };
            if kind == Some(Kind::List) {
                advice.push_str(" With += in place of =, it adds to the list that is there.");
            }
            advice
        }
    };
    format!("{key} is a setting of RKE2. {advice}")
}

fn slip(route: &Route, name: &str) -> Option<String> {
    let flags = route.flags();
    let offered: Vec<&str> =
        flags.iter().filter(|flag| !flag.is_hidden).map(|flag| flag.long).collect();
    // `--no-start` is near to `--start`, and means the opposite.
    let is_no_opposite = |long: &&str| long.strip_prefix("no-") != Some(name);
    meant(name, &offered).filter(is_no_opposite).map(|long| format!("Did you mean --{long}?"))
}

fn of_other_commands(route: &Route, name: &str) -> Option<String> {
    let mut takers = offers::commands_below(route.cli);
    takers.retain(|(_, command)| match name {
        "f" => offers::has(command, "cluster-file") && command.get_name() == route.name(),
        _ => offers::has(command, name),
    });
    // The command of the same name at another level is the likeliest.
    if let Some((words, _)) =
        takers.iter().find(|(_, command)| command.get_name() == route.command.get_name())
    {
        return Some(format!("`rke2-install {words}` has it. {}", see_the_help(route)));
    }
    let names = text::list(takers.iter().take(MOST_NAMED).map(|(words, _)| format!("`{words}`")));
    let more = if takers.len() > MOST_NAMED { " and others" } else { "" };
    (!takers.is_empty()).then(|| format!("It is for {names}{more}. {}", see_the_help(route)))
}
