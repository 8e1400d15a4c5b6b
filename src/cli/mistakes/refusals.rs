//! What clap refuses: a value that does not parse, a conflict, or something that is missing.

use super::{see_the_help, shapes};
use crate::cli::compat::route::Route;
use crate::cli::help;
use crate::config::MASK;
use crate::error::Error;
use clap::error::{ContextKind, ErrorKind};

pub fn refusal(route: &Route, error: &clap::Error) -> Error {
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let (argument, value) = (context(ContextKind::InvalidArg), context(ContextKind::InvalidValue));
    let mut text = error.to_string();
    if shapes::is_like_a_token(&value) {
        text = text.replace(&value, MASK);
    }
    let lines = text
        .lines()
        .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let message = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    let flag = argument.split(' ').next().unwrap_or_default();
    let fix = answer(route, error.kind(), flag, &value).unwrap_or_else(|| see_the_help(route));
    Error::usage(message.trim_start_matches("error: "), fix)
}

fn answer(route: &Route, kind: ErrorKind, flag: &str, value: &str) -> Option<String> {
    Some(match (kind, flag, value) {
        (ErrorKind::TooManyValues, ..) => format!("Write {flag} without a value."),
        (ErrorKind::MissingRequiredArgument, ..) if route.name() == "cluster logs" => {
            "Name a host. Here -f names the cluster file, and --follow follows the log.".into()
        }
        (ErrorKind::MissingRequiredArgument, ..) if !route.words.is_empty() => {
            let example = help::example(&route.name())?;
            format!("An example is `{example}`. {}", see_the_help(route))
        }
        (_, "--type", "master" | "controller" | "control-plane" | "controlplane") => {
            "Use --type server.".into()
        }
        (_, "--type", "worker" | "node") => "Use --type agent.".into(),
        (_, "--ca-checksum", _) if shapes::is_yaml(value) => {
            "-c is the checksum of a CA, as in Rancher's script. For RKE2's config.yaml, use \
             --config-from FILE."
                .into()
        }
        _ => return None,
    })
}
