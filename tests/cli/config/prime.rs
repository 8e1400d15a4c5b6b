//! `prime: true` moves RKE2's images to another registry.

use crate::node::*;
use crate::support::registry::{Login, registry};

#[test]
fn the_runtime_image_is_looked_for_where_rke2_will_look() {
    for (version, setting, host) in [
        ("v1.35.3+rke2r1", "prime: true", "registry.rancher.com"),
        ("v1.32.13+rke2r2", "prime: true", "registry.rancher.com"),
        ("v1.35.3+rke2r1", "prime: true\nsystem-default-registry: 127.0.0.1:9", "127.0.0.1:9"),
        // These releases do not know the key.
        ("v1.35.2+rke2r1", "prime: true", "docker.io"),
        ("v1.32.13+rke2r1", "prime: true", "docker.io"),
    ] {
        let tag = version.replace('+', "-");
        let mirror = registry(None, Login::None, format!("rancher/rke2-runtime/manifests/{tag}"));
        let node = Node::etcd_server(version, &[]);
        node.write(CONFIG, format!("{setting}\ndisable-default-registry-endpoint: true\n"));
        let mirrors = format!("mirrors: {{'*': {{endpoint: ['{}']}}}}\n", mirror.url);
        node.write("etc/rancher/rke2/registries.yaml", mirrors);
        let run = node.run(&["doctor"]).check("registry.image", "pass");
        run.says(&format!("{host}/rancher/rke2-runtime:{tag} can be had"));
    }
}
