//! The reports. A model read each thread, and wrote down its cause and its words before any run.

mod admission;
mod between_hosts;
mod charts;
mod images;
mod on_a_host;
mod system_pods;

use super::baseline;
use super::scene::{Cni, Scene};

pub struct Report {
    /// In the repository rancher/rke2 or rancher/rancher.
    pub issue: &'static str,
    pub cause: &'static str,
    /// The first finding's message and fix must match each of these patterns, in any case.
    pub words: &'static [&'static str],
    cni: Cni,
    play: fn(&mut Scene),
}

impl Report {
    pub fn scene(&self) -> Scene {
        let mut scene = baseline::sound(self.cni);
        (self.play)(&mut scene);
        scene
    }
}

pub fn all() -> impl Iterator<Item = &'static Report> {
    [
        charts::REPORTS,
        admission::REPORTS,
        images::REPORTS,
        system_pods::REPORTS,
        on_a_host::REPORTS,
        between_hosts::REPORTS,
    ]
    .into_iter()
    .flatten()
}
