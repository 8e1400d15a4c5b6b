//! Which certificates are trusted. `tests/go` compares more of them with Go's own verdict.

use crate::node::*;
use crate::support::mirror::Mirror;
use crate::support::pki::{Identity, ca_params, params};
use crate::support::release::Tarball;
use crate::support::run::{Finish, Run};
use rcgen::{
    BasicConstraints, CertificateParams, CustomExtension, ExtendedKeyUsagePurpose, GeneralSubtree,
    IsCa, NameConstraints,
};
use std::time::{Duration, SystemTime};

const HOST: [&str; 1] = ["127.0.0.1"];
const POLICIES: [u64; 4] = [2, 5, 29, 32];
const ANY_POLICY: [u8; 10] = [0x30, 8, 0x30, 6, 6, 4, 0x55, 0x1d, 0x20, 0];

fn mirror(server: &Identity) -> Node {
    let mirror = Mirror::start(server.tls_as_it_is());
    mirror.publish(V1, &Tarball::for_this_system(V1).bytes());
    Node::with_mirror(mirror)
}

fn download(server: &Identity, ca: &Identity) -> Run {
    let node = mirror(server);
    node.run(&["--dry-run", "--version", V1, "--download-ca", &node.users_file("ca.pem", &ca.pem)])
}

fn leaf(ca: &Identity, change: impl FnOnce(&mut CertificateParams)) -> Identity {
    let mut params = params("mirror", &HOST);
    change(&mut params);
    let leaf = ca.sign("mirror", params);
    Identity { pem: leaf.pem.clone() + &ca.pem, ..leaf }
}

fn intermediate(ca: &Identity, change: impl FnOnce(&mut CertificateParams)) -> Identity {
    let mut params = ca_params("intermediate", &[]);
    change(&mut params);
    let intermediate = ca.sign("intermediate", params);
    Identity { pem: intermediate.pem.clone() + &ca.pem, ..intermediate }
}

fn critical(id: &[u64]) -> CustomExtension {
    let mut extension = CustomExtension::from_oid_content(id, ANY_POLICY.into());
    extension.set_criticality(true);
    extension
}

fn permitting(subtree: GeneralSubtree) -> impl FnOnce(&mut CertificateParams) {
    let constraints =
        NameConstraints { permitted_subtrees: vec![subtree], excluded_subtrees: Vec::new() };
    |params| params.name_constraints = Some(constraints)
}

#[test]
fn what_go_and_curl_accept_is_accepted() {
    let ca = Identity::ca("ca", &[]);
    let with_policies =
        |params: &mut CertificateParams| params.custom_extensions.push(critical(&POLICIES));
    let own_range = GeneralSubtree::IpAddress("127.0.0.0/8".parse().unwrap());
    for server in [
        leaf(&ca, |params| params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained)),
        leaf(&ca, with_policies),
        leaf(&intermediate(&ca, with_policies), |_| {}),
        leaf(&intermediate(&ca, permitting(own_range)), |_| {}),
    ] {
        download(&server, &ca).ok();
    }
    let self_signed = Identity::ca("mirror", &HOST);
    let node = mirror(&self_signed);
    let store = node.users_file("store.pem", &self_signed.pem);
    node.command(&["--dry-run", "--version", V1]).env("SSL_CERT_FILE", store).finish().ok();
}

#[test]
fn every_other_check_is_kept_and_says_why() {
    let ca = Identity::ca("ca", &[]);
    let expired = |params: &mut CertificateParams| {
        params.not_after = (SystemTime::now() - Duration::from_secs(7200)).into();
    };
    let other_range = GeneralSubtree::IpAddress("10.0.0.0/8".parse().unwrap());
    let last_ca =
        intermediate(&ca, |params| params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0)));
    let below_the_last = last_ca.intermediate("below");
    let below_the_last =
        Identity { pem: below_the_last.pem.clone() + &last_ca.pem, ..below_the_last };
    let for_clients = vec![ExtendedKeyUsagePurpose::ClientAuth];
    let own = leaf(&ca, |_| {});
    for (server, cause) in [
        (
            ca.issue("127.0.0.1", &["other.example"]),
            "not valid for 127.0.0.1: it holds other.example",
        ),
        (leaf(&ca, expired), "certificate ended 2h"),
        (leaf(&intermediate(&ca, expired), |_| {}), "certificate ended 2h"),
        (leaf(&intermediate(&ca, permitting(other_range)), |_| {}), "permitted subtree violation"),
        (leaf(&below_the_last, |_| {}), "path length"),
        (
            leaf(&intermediate(&ca, |params| params.is_ca = IsCa::ExplicitNoCa), |_| {}),
            "invalid CA",
        ),
        (leaf(&ca, |params| params.extended_key_usages = for_clients), "lacks serverAuth"),
        (
            leaf(&ca, |params| params.custom_extensions.push(critical(&[1, 2, 3]))),
            "critical extension",
        ),
        (Identity { key: Identity::ca("thief", &[]).key, ..own }, "a signature is wrong"),
    ] {
        download(&server, &ca).fails(4, "download-failed").says(cause).never_says("--download-ca");
    }
    for other in [Identity::ca("another", &[]), Identity::ca("ca", &[])] {
        download(&leaf(&other, |_| {}), &ca).fails(4, "download-failed").says("--download-ca");
    }
}
