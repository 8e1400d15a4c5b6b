//! The variables that the RKE2 service starts with.

use super::Layout;
use crate::config::Variable;
use crate::host::service::Status;
use crate::host::{NodePath, Os, Role, Root};

/// In rising precedence, as the units list their files.
pub fn observe(root: &Root, layout: &Layout, role: Role, service: &Status) -> Vec<Variable> {
    let name = role.service();
    let source = format!("the environment of the service {name}");
    let mut variables: Vec<Variable> =
        service.environment.iter().filter_map(|entry| Variable::parse(entry, &source)).collect();
    let files = ["/etc/default", "/etc/sysconfig"].map(|dir| NodePath::fixed(dir).join(name));
    for file in
        files.into_iter().chain([layout.unit_environment(role)]).filter(|_| Os::HOST == Os::Linux)
    {
        let (text, source) = (root.peek(&file).unwrap_or_default(), file.to_string());
        variables.extend(text.lines().filter_map(|line| Variable::parse(line, &source)));
    }
    variables
}
