//! The registration command that Rancher's UI prints, taken apart. It is never run.

pub struct Pasted {
    pub variables: Vec<(String, String)>,
    pub arguments: Vec<String>,
}

/// The whole command for either system, or only its arguments.
pub fn parse(text: &str) -> Option<Pasted> {
    let is_powershell = text.contains("$env:") || text.contains(".ps1");
    let words = crate::text::words(&if is_powershell {
        text.replace('\\', r"\\")
    } else {
        text.to_owned()
    });
    let words: Vec<&str> = words.iter().map(|word| word.trim_end_matches(';')).collect();
    let is_the_script = |word: &&str| {
        *word == "-"
            || word.ends_with("install.ps1")
            || word.ends_with("rke2-install")
            || word.ends_with("rke2-install.exe")
    };
    let start = words.iter().rposition(is_the_script).map_or(0, |index| index + 1);
    let (before, arguments) = words.split_at_checked(start)?;
    let assignments =
        before.iter().filter_map(|word| word.trim_start_matches("$env:").split_once('='));
    let mut variables: Vec<(String, String)> = Vec::new();
    for (name, value) in
        assignments.filter(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
    {
        variables.retain(|(earlier, _)| earlier != name);
        variables.push((name.into(), value.into()));
    }
    arguments.first()?.starts_with('-').then(|| Pasted {
        variables,
        arguments: arguments.iter().map(|word| word.to_string()).collect(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_commands_come_apart() {
        let linux = r#"A="x y" curl --insecure -fL https://r/system-agent-install.sh | sudo A="x y" sh -s - --server https://r --label 'a=b' --worker"#;
        let windows = r#"$env:A="x y"; curl.exe -fL https://r/wins-agent-install.ps1 -o install.ps1; Set-ExecutionPolicy Bypass -Scope Process -Force; ./install.ps1 --server https://r --label 'a=b' --worker"#;
        for text in [linux, windows] {
            let pasted = super::parse(text).unwrap();
            assert_eq!(
                (pasted.variables, pasted.arguments.join(" ")),
                (
                    vec![("A".into(), "x y".into())],
                    "--server https://r --label a=b --worker".into()
                )
            );
        }
        assert!(
            super::parse("curl -fL https://r/system-agent-install.sh | sh -s -").is_none()
                && super::parse("hello").is_none()
        );
    }
}
