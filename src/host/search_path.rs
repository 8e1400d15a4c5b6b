//! Windows `Path` values, changed without disturbing the entries that are there.

/// The most that a Windows environment variable can hold, in UTF-16 units.
pub const MAX_LENGTH: usize = 32_766;

/// The machine's `Path` with its `%VAR%` entries expanded.
#[derive(Clone, Debug, Default)]
pub struct MachinePath {
    pub expanded: String,
}

fn canonical(entry: &str) -> String {
    entry.trim().trim_matches('"').replace('/', r"\").trim_end_matches('\\').to_lowercase()
}

pub fn contains(path: &str, dir: &str) -> bool {
    path.split(';').any(|entry| canonical(entry) == canonical(dir))
}

pub fn missing(path: &str, dirs: &[String]) -> Vec<String> {
    dirs.iter().filter(|dir| !contains(path, dir)).cloned().collect()
}

pub fn appended(path: &str, dirs: &[String]) -> String {
    let separator =
        if path.is_empty() || path.ends_with(';') || dirs.is_empty() { "" } else { ";" };
    format!("{path}{separator}{}", dirs.join(";"))
}

pub fn without(path: &str, dirs: &[String]) -> String {
    path.split(';')
        .filter(|entry| !dirs.iter().any(|dir| canonical(dir) == canonical(entry)))
        .collect::<Vec<_>>()
        .join(";")
}

/// Whether a `NAME=value` entry sets PATH.
pub fn is_path_entry(entry: &str) -> bool {
    entry.split_once('=').is_some_and(|(name, _)| name.eq_ignore_ascii_case("PATH"))
}

/// A service's `Environment` with `dirs` on its PATH. That PATH replaces the machine's, so a new
/// one starts as a copy of it; the service manager expands no `%VAR%` there.
pub fn in_environment(entries: &[String], machine: &MachinePath, dirs: &[String]) -> Vec<String> {
    let mut entries = entries.to_vec();
    if !entries.iter().any(|entry| is_path_entry(entry)) {
        entries.push(format!("PATH={}", machine.expanded));
    }
    let extended = |entry: String| match entry.split_once('=') {
        Some((name, path)) if is_path_entry(&entry) => {
            format!("{name}={}", appended(path, &missing(path, dirs)))
        }
        _ => entry,
    };
    entries.into_iter().map(extended).collect()
}

/// The agent in wins adds `:` and a folder to the PATH of each plan, as on Linux. That would ruin
/// the last entry, so here that entry is an empty one.
pub fn with_an_empty_last_entry(entries: Vec<String>) -> Vec<String> {
    let closed = |entry: String| {
        if is_path_entry(&entry) && !entry.ends_with(';') { entry + ";" } else { entry }
    };
    entries.into_iter().map(closed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dirs() -> [String; 2] {
        [r"C:\usr\local\bin".into(), r"C:\data\bin".into()]
    }

    #[test]
    fn other_spellings_of_a_directory_count() {
        for path in [r"a;c:\USR\local\bin\", "c:/usr/local/bin;b", r#" "C:\usr\local\bin" ;"#] {
            assert_eq!(missing(path, &dirs()), [r"C:\data\bin"], "{path}");
        }
        assert_eq!(missing(r"C:\usr\local\bin2;C:\data", &dirs()), dirs());
    }

    #[test]
    fn adding_and_removing_leave_the_rest_alone() {
        let path = appended(r"%SystemRoot%;;x\", &dirs());
        assert_eq!(path, r"%SystemRoot%;;x\;C:\usr\local\bin;C:\data\bin");
        assert_eq!(without(&path, &dirs()), r"%SystemRoot%;;x\");
        assert_eq!(appended("a;", &dirs()[1..]), r"a;C:\data\bin");
    }

    #[test]
    fn a_service_keeps_its_other_variables_and_its_own_path() {
        let machine = MachinePath { expanded: r"C:\Windows".into() };
        let new = in_environment(&["HTTP_PROXY=p".into()], &machine, &dirs());
        assert_eq!(new, ["HTTP_PROXY=p", r"PATH=C:\Windows;C:\usr\local\bin;C:\data\bin"]);
        assert_eq!(in_environment(&new, &machine, &dirs()), new);
        let own = in_environment(&[r"Path=D:\x;c:\data\bin\".into()], &machine, &dirs());
        assert_eq!(own, [r"Path=D:\x;c:\data\bin\;C:\usr\local\bin"]);
    }
}
