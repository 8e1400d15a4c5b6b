//! What the errors of Helm, and those of the API that it passes on, mean.

use crate::logs::line::Line;

pub struct Refusal {
    /// Any of these in an error shows it.
    marks: &'static [&'static str],
    pub cause: &'static str,
    pub fix: &'static str,
    /// Trying again does not help.
    pub is_lasting: bool,
    /// A value of the user's may have brought it about.
    pub may_be_a_value: bool,
}

const PASSING: Refusal =
    Refusal { marks: &[], cause: "", fix: "", is_lasting: false, may_be_a_value: false };
const LASTING: Refusal = Refusal { is_lasting: true, ..PASSING };
const OF_A_VALUE: Refusal = Refusal { may_be_a_value: true, ..LASTING };

pub const TAKEN_ADDRESS: &str = "provided IP is already allocated";
pub const FOREIGN_OBJECT: &str = "exists and cannot be imported";

/// The particular ones come before the general ones.
const OF_THE_API: [Refusal; 12] = [
    Refusal {
        marks: &[TAKEN_ADDRESS],
        cause: "another Service has the address that it asks for",
        fix: "Delete that other Service, and create it again with another address.",
        ..OF_A_VALUE
    },
    Refusal {
        marks: &["provided IP is not in the valid range", "does not match the current range"],
        cause: "it asks for a Service address outside the service CIDR",
        fix: "Choose an address within service-cidr. That of CoreDNS is the setting cluster-dns.",
        ..OF_A_VALUE
    },
    Refusal {
        marks: &["provided port is already allocated", "provided port is not in the valid range"],
        cause: "it asks for a node port that is taken, or is out of range",
        fix: "Choose a port within service-node-port-range that `kubectl get services -A` does \
              not list.",
        ..OF_A_VALUE
    },
    Refusal {
        marks: &["storedVersions"],
        cause: "a CRD would lose a version in which objects may still be stored",
        fix: "Write each object of that kind again, so that it is stored in the newer version. \
              Then take the old version out of the CRD's status.storedVersions. Do not delete \
              the CRD, since its objects would go with it.",
        ..LASTING
    },
    Refusal {
        marks: &[
            "field is immutable",
            "may not change once set",
            "cannot change roleRef",
            "updates to statefulset spec",
        ],
        cause: "it changes a field that Kubernetes does not let change",
        fix: "Give the field its old value, or delete that object so that it is made anew.",
        ..OF_A_VALUE
    },
    Refusal {
        marks: &["denied the request", "denied request"],
        cause: "an admission policy refuses one of its objects",
        fix: "Exempt its namespace from that policy, or change the object to meet it.",
        ..LASTING
    },
    Refusal {
        marks: &["failed calling webhook", "conversion webhook for"],
        cause: "a webhook that must approve its objects does not answer",
        fix: "Bring that webhook's pods up. If its program is gone, delete its entry, which \
              `kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations` lists.",
        ..PASSING
    },
    Refusal {
        marks: &["unable to retrieve the complete list of server APIs"],
        cause: "an extension of the API does not answer",
        fix: "`kubectl get apiservices` shows which. Bring its pods up, or delete its APIService \
              if its program is gone.",
        ..PASSING
    },
    Refusal {
        marks: &[
            "no matches for kind",
            "CRDs are missing",
            "could not find the requested resource",
        ],
        cause: "it needs a kind of object that this cluster does not have",
        fix: "Install that kind's CRD first, or mend the chart that brings it. If Kubernetes has \
              removed that version of the kind, use a newer one.",
        ..PASSING
    },
    Refusal {
        marks: &["namespaces \"", "because it is being terminated"],
        cause: "its namespace does not exist, or is being deleted",
        fix: "Create the namespace. A HelmChart does so with `createNamespace: true`.",
        ..PASSING
    },
    Refusal {
        marks: &["Apply failed with", "conflict occurred while applying"],
        cause: "another program has set a field of one of its objects",
        fix: "Undo that edit, or set `forceConflicts: true` in the chart's HelmChartConfig.",
        ..LASTING
    },
    Refusal {
        marks: &[" is invalid", "cannot be handled as a", "error validating", "typed patch object"],
        cause: "Kubernetes refuses one of its objects",
        fix: "Correct the value that gives that field.",
        ..OF_A_VALUE
    },
];

const OF_HELM: [Refusal; 9] = [
    Refusal {
        marks: &["failed to parse /config/"],
        cause: "its values do not parse",
        fix: "Correct the YAML under valuesContent.",
        ..OF_A_VALUE
    },
    Refusal {
        marks: &[FOREIGN_OBJECT],
        cause: "one of its objects exists already, and belongs to something else",
        fix: "If another release has the object, turn it off in one of the two charts. Do not \
              delete a CRD, since its objects would go with it.",
        ..LASTING
    },
    Refusal {
        marks: &["cluster unreachable"],
        cause: "its job cannot reach the API",
        fix: "A pod reaches the API at a Service's address, which needs the CNI and kube-proxy, or \
              what replaces it. Mend those first. With a proxy, NO_PROXY must cover that address.",
        ..PASSING
    },
    Refusal {
        marks: &["another operation", "has no deployed releases", "a name that is still in use"],
        cause: "an earlier run of Helm has left its release unfinished",
        fix: "Unless Helm is still running elsewhere, delete the newest Secret that \
              `kubectl get secrets -A -l 'owner=helm,status notin (deployed,superseded)'` lists \
              for it.",
        ..PASSING
    },
    Refusal {
        marks: &["requires kubeVersion"],
        cause: "it is for another version of Kubernetes",
        fix: "Upgrade the remaining servers, or use a version of the chart that fits this cluster.",
        ..PASSING
    },
    Refusal {
        marks: &["removed kubernetes api", "from current release manifest"],
        cause: "its last release has a kind of object that this cluster no longer has",
        fix: "Put that kind's CRD back, or rewrite the release with Helm's plugin mapkubeapis.",
        ..LASTING
    },
    Refusal {
        marks: &[
            "not a valid chart repository",
            "failed to download",
            "failed to fetch",
            "failed to perform \"FetchReference\"",
            "no chart version found",
            "no chart name found",
        ],
        cause: "its job cannot download the chart",
        fix: "Check the HelmChart's repo, chart and version. The job needs the cluster's DNS and a \
              way to that address, with repoCA for a private CA.",
        ..PASSING
    },
    Refusal {
        marks: &["hooks failed", "failed pre-install", "failed post-install", "timed out waiting"],
        cause: "a hook or an object that Helm waits for does not finish",
        fix: "Look at the chart's own jobs and pods, with `kubectl get jobs,pods -A`.",
        ..PASSING
    },
    Refusal {
        marks: &[
            "meet the specifications of the schema",
            "execution error",
            "parse error",
            "executing \"",
            "error converting YAML to JSON",
        ],
        cause: "the chart refuses its values",
        fix: "Change or remove that value. A new version of a chart may have renamed or dropped it.",
        ..OF_A_VALUE
    },
];

fn first_in(table: &'static [Refusal], error: &str) -> Option<&'static Refusal> {
    table.iter().find(|known| known.marks.iter().any(|mark| error.contains(mark)))
}

pub fn of_the_api(error: &str) -> Option<&'static Refusal> {
    first_in(&OF_THE_API, error)
}

/// Helm wraps the API's errors, and the inner one is the cause, unless it is about the old release.
pub fn of_helm(error: &str) -> Option<&'static Refusal> {
    let own = first_in(&OF_HELM, error);
    let inner = of_the_api(error).filter(|_| !error.contains("current release manifest"));
    // A chart's own words on its values may well say that something is invalid.
    let are_both_about_values =
        own.zip(inner).is_some_and(|(own, inner)| own.may_be_a_value && inner.may_be_a_value);
    if are_both_about_values { own } else { inner.or(own) }
}

/// The error that has ended Helm, with its further lines. The job's script logs each command after a
/// `+`, with the values of `--set`, so those lines are never taken.
pub fn last_in(log: &[Line]) -> Option<String> {
    // The script goes on after these.
    const HARMLESS: [&str; 3] =
        ["release: not found", "no repositories configured", "no repo named"];
    let is_an_error = |line: &Line| {
        let harmless = |error: &str| HARMLESS.iter().any(|start| error.starts_with(start));
        line.text.strip_prefix("Error: ").is_some_and(|error| !harmless(error))
    };
    let lines = log.iter().skip(log.iter().rposition(is_an_error)?).map(|line| line.text.as_str());
    let lines = lines.take_while(|line| !line.starts_with('+') && !line.starts_with("Use --debug"));
    let error = lines.collect::<Vec<_>>().join(" ");
    let wrappers = ["Error: ", "INSTALLATION FAILED: ", "UPGRADE FAILED: "];
    Some(wrappers.iter().fold(error.as_str(), |rest, each| rest.trim_start_matches(each)).into())
}
