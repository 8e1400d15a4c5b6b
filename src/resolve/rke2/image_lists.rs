//! A release's lists of images, which tell the tags that a node is going to need.

use crate::error::{Code, Fix, Remedy, Result};
use crate::host::files;
use crate::release::Version;
use crate::release::images::ImageList;
use crate::request::ReleaseRequest;
use crate::resolve::choose;
use crate::run::Context;
use crate::text;

/// `None` if it cannot be had.
pub fn read(
    list: ImageList,
    request: &ReleaseRequest,
    version: &Version,
    context: &Context,
) -> Result<Option<String>> {
    // A node that is given a bundle may have no network.
    if let Some(bundle) = &request.sources.artifact_path {
        let bytes = files::read_small(&bundle.join(list.name_in_a_bundle(request.platform)))?;
        // The folder may have been filled for another release before.
        let mark = format!("/hardened-kubernetes:{}-", version.kubernetes);
        return Ok(bytes
            .and_then(|bytes| text::decode(&bytes))
            .filter(|text| text.contains(&mark)));
    }
    let fetcher = context.fetcher();
    let name = list.published_name(request.platform);
    for folder in choose::source(request, &fetcher).folders(version)? {
        match fetcher.downloader.small_file(&folder.join(&name)) {
            Ok(Some(bytes)) => return Ok(text::decode(&bytes)),
            Ok(None) => {}
            Err(error) if error.code == Code::Interrupted => return Err(error),
            Err(_) => break,
        }
    }
    Ok(None)
}

/// The cause and the fix, when `read` has found nothing.
pub fn lack_of(list: ImageList, request: &ReleaseRequest) -> (String, Fix) {
    if request.sources.artifact_path.is_some() {
        let fix = Remedy::RunElsewhere
            .worded("Make the bundle with `rke2-install download --output DIR`, which adds it.");
        return ("the bundle has no list of this release's images".into(), fix);
    }
    let name = list.published_name(request.platform);
    (format!("{name} could not be fetched"), "Add that file to the mirror.".into())
}

/// The running image with each tag that the list has for it. Two charts may use two tags of one
/// image. All of RKE2's images are under `rancher`, in whichever registry.
pub fn successors(running: &str, listed: &str) -> Vec<String> {
    let Some((repository, _)) = running.rsplit_once(':') else { return Vec::new() };
    let mut path = repository.rsplit('/');
    let (Some(name), Some("rancher")) = (path.next(), path.next()) else { return Vec::new() };
    let start = format!("/rancher/{name}:");
    let tags = listed.lines().filter_map(|line| Some(line.trim().split_once(&start)?.1));
    let sound = tags.filter(|tag| text::is_name(tag, "._-", 128));
    sound.map(|tag| format!("{repository}:{tag}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_image_of_ranchers_has_successors_and_it_may_have_several() {
        let listed =
            "docker.io/rancher/pause:3\r\ndocker.io/rancher/csi:1\ndocker.io/rancher/csi:2\n";
        let of = |running| successors(running, listed).join(" ");
        assert_eq!(of("own.test:5000/rancher/pause:2"), "own.test:5000/rancher/pause:3");
        assert_eq!(of("rancher/csi:0"), "rancher/csi:1 rancher/csi:2");
        assert_eq!(["registry.k8s.io/pause:2", "own.test/team/csi:1", "pause"].map(of), [""; 3]);
    }
}
