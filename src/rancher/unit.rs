//! rancher-system-agent's systemd unit and its environment file.

use crate::host::NodePath;
use crate::text::words;

pub const PATH: &str = "/etc/systemd/system/rancher-system-agent.service";
pub const ENVIRONMENT_FILE: &str = "/etc/systemd/system/rancher-system-agent.env";
pub const ENABLE_LINK: &str =
    "/etc/systemd/system/multi-user.target.wants/rancher-system-agent.service";
pub const STRICT: &str = "CATTLE_AGENT_STRICT_VERIFY";
pub const LOG_LEVEL: &str = "CATTLE_LOGLEVEL";
pub const CONFIG: &str = "CATTLE_AGENT_CONFIG";

pub fn new(program: &NodePath, config: &NodePath) -> String {
    let program = word(&program.to_string());
    let config = word(&format!("{CONFIG}={config}"));
    format!(
        "[Unit]\nDescription=Rancher System Agent\nWants=network-online.target\nAfter=network-online.target\n\n\
         [Service]\nType=simple\nRestart=always\nRestartSec=5s\n\
         EnvironmentFile=-/etc/default/rancher-system-agent\nEnvironmentFile=-/etc/sysconfig/rancher-system-agent\nEnvironmentFile=-{ENVIRONMENT_FILE}\n\
         Environment={LOG_LEVEL}=info\nEnvironment={config}\nEnvironment={STRICT}=false\n\
         ExecStart={program} sentinel\n\n[Install]\nWantedBy=multi-user.target\n"
    )
}

/// Paths that reach this hold no quote, backslash or `$`.
fn word(text: &str) -> String {
    let text = text.replace('%', "%%");
    if text.contains(' ') { format!("\"{text}\"") } else { text }
}

/// The values of one directive, in order.
fn directives<'a>(unit: &'a str, name: &'a str) -> impl DoubleEndedIterator<Item = String> + 'a {
    let assignments = unit.lines().filter_map(|line| line.split_once('='));
    assignments
        .filter(move |(key, _)| key.trim() == name)
        .map(|(_, value)| value.trim().replace("%%", "%"))
}

/// The unit with a plain word as the variable's last value; every other line stays.
pub fn with_variable(unit: &str, name: &str, value: &str) -> String {
    let mut lines: Vec<&str> = unit.lines().collect();
    let entries = |line: &str| {
        directives(line, "Environment").flat_map(|all| words(&all)).collect::<Vec<_>>()
    };
    let last = lines
        .iter()
        .rposition(|line| entries(line).iter().any(|entry| entry.starts_with(&format!("{name}="))));
    let new = format!("Environment={name}={value}");
    match last.and_then(|index| lines.get_mut(index)).filter(|line| entries(line).len() == 1) {
        Some(line) => *line = &new,
        None => {
            let after = last.or_else(|| lines.iter().position(|line| line.trim() == "[Service]"));
            lines.insert(after.map_or(lines.len(), |index| index + 1), &new);
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_text_and_an_edit_keeps_the_other_lines() {
        let path = NodePath::fixed("/50% off/agent");
        let config = NodePath::fixed("/a b/%h.yaml");
        let unit = new(&path, &config);
        assert!(unit.contains("ExecStart=\"/50%% off/agent\" "), "{unit}");
        assert!(unit.contains(&format!("=\"{CONFIG}=/a b/%%h.yaml\"")), "{unit}");
        assert_eq!(
            with_variable(&unit, STRICT, "true"),
            unit.replace("VERIFY=false", "VERIFY=true")
        );
        assert_eq!(
            with_variable("[Service]\nEnvironment=A=1 \"B=2\"\nX=y", "B", "3"),
            "[Service]\nEnvironment=A=1 \"B=2\"\nEnvironment=B=3\nX=y\n"
        );
        assert_eq!(
            with_variable("[Service]\n[Install]\n", "B", "3"),
            "[Service]\nEnvironment=B=3\n[Install]\n"
        );
    }
}
