//! A stand-in for an `rke2` that never starts. Most tests pack, hash and unpack one, so it is small.

mod label;

fn main() {
    assert!(std::env::args().skip(1).eq(["--version"]), "it only tells its version");
    label::print_version();
}
