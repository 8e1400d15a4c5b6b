//! The text of the files that we write or adapt on Linux.

use crate::host::NodePath;
use crate::node::Layout;
use crate::node::layout::{DEFAULT_PREFIX, is_unit};
use crate::text::shell_word;

pub const PROFILE_HEADING: &str = "# Written by rke2-install, which replaces any changes.";

pub fn profile_script(layout: &Layout, kubeconfig: &NodePath) -> String {
    let [prefix_bin, data_bin] = layout.bin_dirs().map(|dir| shell_word(&dir));
    let crictl = shell_word(&layout.data_dir.join("agent/etc/crictl.yaml").to_string());
    let kubeconfig = shell_word(&kubeconfig.to_string());
    format!(
        r#"{PROFILE_HEADING}
for rke2_dir in {prefix_bin} {data_bin}; do
    case ":${{PATH-}}:" in
    *:"$rke2_dir":*) ;;
    *) PATH="${{PATH:+$PATH:}}$rke2_dir" ;;
    esac
done
unset rke2_dir
export PATH
export CRI_CONFIG_FILE={crictl}
if [ -z "${{KUBECONFIG-}}" ] && [ -r {kubeconfig} ]; then
    export KUBECONFIG={kubeconfig}
fi
"#
    )
}

pub fn fapolicyd_rules(layout: &Layout) -> String {
    let usual = ["/var/lib/rancher/", "/opt/cni/", "/run/k3s/", "/var/lib/kubelet/"];
    let data_dir = format!("{}/", layout.data_dir);
    // The rule language cannot quote a space.
    let own = (!data_dir.starts_with("/var/lib/rancher/") && !data_dir.contains(' '))
        .then_some(data_dir.as_str());
    usual.into_iter().chain(own).map(|dir| format!("allow perm=any all : dir={dir}\n")).collect()
}

/// Whether a member of the tarball names the default prefix and must follow another one.
pub fn names_the_prefix(member: &str) -> bool {
    is_unit(member) || member == "bin/rke2-uninstall.sh"
}

/// Replaces the first `/usr/local` of each line, quoted as that place needs.
/// The prefix holds no quote, backslash or `$`; systemd would not run such a path anyway.
pub fn with_prefix(member: &str, text: &str, prefix: &NodePath) -> String {
    let prefix = prefix.to_string();
    let prefix = prefix.trim_end_matches('/');
    let adapt = |line: &str| {
        let Some((before, after)) = line.split_once(DEFAULT_PREFIX) else { return line.to_owned() };
        if !is_unit(member) {
            let is_plain = before.ends_with('"') || before.trim_start().starts_with('#');
            return format!(
                "{before}{}{after}",
                if is_plain { prefix.to_owned() } else { shell_word(prefix) }
            );
        }
        let prefix = prefix.replace('%', "%%");
        if !(before.starts_with("Exec") && prefix.contains(' ')) {
            return format!("{before}{prefix}{after}");
        }
        let (rest, arguments) = after
            .split_at_checked(after.find([' ', '\n']).unwrap_or(after.len()))
            .unwrap_or_default();
        format!("{before}\"{prefix}{rest}\"{arguments}")
    };
    text.split_inclusive('\n').map(adapt).collect()
}

/// The prefix from which a unit starts RKE2.
pub fn prefix_in_unit(unit: &str) -> Option<NodePath> {
    let command = unit.lines().rev().find_map(|line| line.trim().strip_prefix("ExecStart="))?;
    let (prefix, _) = command.trim_start_matches('"').rsplit_once("/bin/rke2")?;
    format!("{}/", prefix.replace("%%", "%")).parse().ok()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_stays_text_in_units_and_scripts() {
        let prefix = NodePath::fixed("/opt/50% a&b");
        let unit = "EnvironmentFile=-/usr/local/lib/%N.env\nExecStart=/usr/local/bin/rke2 agent\n";
        let unit = with_prefix("lib/systemd/system/rke2-agent.service", unit, &prefix);
        assert_eq!(
            unit,
            "EnvironmentFile=-/opt/50%% a&b/lib/%N.env\nExecStart=\"/opt/50%% a&b/bin/rke2\" agent\n"
        );
        assert_eq!(prefix_in_unit(&unit), Some(prefix.clone()));
        let script =
            with_prefix("bin/rke2-uninstall.sh", "a=\"/usr/local\"\nls /usr/local/bin", &prefix);
        assert_eq!(script, "a=\"/opt/50% a&b\"\nls '/opt/50% a&b'/bin");
    }
}
