//! RKE2's releases: naming, finding, fetching and unpacking them.

pub mod archive;
mod asset;
pub mod binary;
mod channel;
mod checksums;
pub mod etcd;
pub mod images;
pub mod prime;
pub mod profiles;
pub mod removed;
pub mod rpm;
mod selector;
mod source;
mod store;
pub mod tool;
mod version;

pub use asset::{Asset, Fetcher, Origin, Received};
pub use checksums::{ChecksumList, Pin};
pub use selector::Selector;
pub use source::{Release, Source, Sources, checksum_name, tarball_name};
pub use store::{Store, StoreName};
pub use version::{Patch, Version};
