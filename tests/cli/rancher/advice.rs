//! Each of these does what a fix says, and sees the fault gone.

use super::*;

#[test]
fn a_standalone_node_is_uninstalled_and_a_registered_one_released() {
    let setup = Setup { node: Node::member(crate::node::V1, &[]), ..Setup::new() };
    let node = &setup.node;
    // Without a terminal, the question that each would ask needs its answer beforehand.
    let confirmed = |fix: String| fix.replace("uninstall`", "uninstall --yes`");
    let refused = setup.refuses_to_register(&[], 3, "check-failed");
    node.follow(&confirmed(refused.fix()), &[]).ok();
    setup.register(&[]).ok();

    node.write("etc/rancher/rke2/config.yaml.d/50-rancher.yaml", "{}");
    node.follow(&confirmed(node.refuses(&["uninstall", "-y"], 3, "check-failed").fix()), &[]).ok();
    node.run(&["uninstall", "-y"]).ok();
}

#[cfg(unix)]
#[test]
fn a_file_that_the_agent_would_refuse_is_mended() {
    use std::os::unix::fs::PermissionsExt;
    let setup = Setup::registered();
    let node = &setup.node;
    for file in [CONFIG, CONNECTION] {
        std::fs::set_permissions(node.path(file), PermissionsExt::from_mode(0o644)).unwrap();
        node.follow(&node.run(&["doctor"]).fix_of("rancher.files"), &[]).ok();
        node.run(&["doctor"]).never_says("0600");
    }
}
