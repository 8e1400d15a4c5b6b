//! The variables that the RKE2 service starts with.

use super::Layout;
use crate::config::Variable;
use crate::host::service::Status;
use crate::host::{NodePath, Os, Role, Root};
use crate::text::unquoted;

/// In rising precedence, as the units list their files.
pub fn observe(root: &Root, layout: &Layout, role: Role, service: &Status) -> Vec<Variable> {
    let name = role.service();
    let source = format!("the environment of the service {name}");
    let mut variables: Vec<Variable> =
        service.environment.iter().filter_map(|entry| variable(entry, &source)).collect();
    let files = ["/etc/default", "/etc/sysconfig"].map(|dir| NodePath::fixed(dir).join(name));
    for file in
        files.into_iter().chain([layout.unit_environment(role)]).filter(|_| Os::HOST == Os::Linux)
    {
        let (text, source) = (root.peek(&file).unwrap_or_default(), file.to_string());
        variables.extend(text.lines().filter_map(|line| variable(line, &source)));
    }
    variables
}

fn variable(line: &str, source: &str) -> Option<Variable> {
    let (name, value) =
        line.trim().split_once('=').filter(|(name, _)| !name.starts_with(['#', ';']))?;
    Some(Variable {
        name: name.trim().into(),
        value: unquoted(value.trim()).into(),
        source: source.into(),
    })
}
