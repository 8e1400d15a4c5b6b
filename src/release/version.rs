//! RKE2's version numbers.

use serde_with::{DeserializeFromStr, SerializeDisplay};

use std::fmt;
use std::str::FromStr;

/// `v1.33.1`: the Kubernetes part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Patch {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
}

/// The fields are in the order in which they compare. Semantic versioning would put `r10` before
/// `r2`, and a candidate for `r2` before `r1`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr)]
pub struct Version {
    pub kubernetes: Patch,
    build: Build,
    stage: Stage,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Build {
    /// `+dev.1a2b3c4d`, from an untagged commit.
    Dev(String),
    /// `+rke2`, in v1.18 only.
    Unnumbered,
    Revision(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Alpha(u32),
    Beta(u32),
    Rc(u32),
    Final,
}

const FORM: &str = "a release is written like v1.33.1+rke2r1";

impl Patch {
    /// From a version as Kubernetes reports it, whose suffix does not tell the RKE2 release faithfully.
    pub fn reported(text: &str) -> Option<Self> {
        text.split(['+', '-']).next()?.parse().ok()
    }

    pub fn revision(self, revision: u32) -> Version {
        Version { kubernetes: self, build: Build::Revision(revision), stage: Stage::Final }
    }
}

impl Version {
    pub fn minor(&self) -> (u64, u64) {
        (self.kubernetes.major, self.kubernetes.minor)
    }

    /// The name of the etcd snapshot that an upgrade from this release saves.
    pub fn snapshot_name(&self) -> String {
        format!("pre-upgrade-{}", self.with_hyphen())
    }

    /// As image tags and one mirror spell it.
    pub fn with_hyphen(&self) -> String {
        self.to_string().replace('+', "-")
    }
}

impl FromStr for Patch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = semver::Version::parse(text.strip_prefix(['v', 'V']).unwrap_or(text));
        match parsed {
            Ok(semver::Version { major, minor, patch, pre, build })
                if pre.is_empty() && build.is_empty() =>
            {
                Ok(Self { major, minor, patch })
            }
            _ => Err(FORM),
        }
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase().replace("%2b", "+").replace('~', "-");
        let text = text.replace("-rke2", "+rke2");
        let parsed =
            semver::Version::parse(text.strip_prefix('v').unwrap_or(&text)).map_err(|_| FORM)?;
        let numbered = |text: &str, word: &str| {
            let digits = text.strip_prefix(word)?;
            digits.parse::<u32>().ok().filter(|number| number.to_string() == digits)
        };
        let build = match parsed.build.as_str() {
            "rke2" => Build::Unnumbered,
            dev if dev.starts_with("dev.") => Build::Dev(dev.to_owned()),
            other => Build::Revision(numbered(other, "rke2r").ok_or(FORM)?),
        };
        let stage = match parsed.pre.as_str() {
            "" => Stage::Final,
            pre => (numbered(pre, "rc").map(Stage::Rc))
                .or_else(|| numbered(pre, "beta").map(Stage::Beta))
                .or_else(|| numbered(pre, "alpha").map(Stage::Alpha))
                .ok_or(FORM)?,
        };
        let kubernetes = Patch { major: parsed.major, minor: parsed.minor, patch: parsed.patch };
        Ok(Self { kubernetes, build, stage })
    }
}

impl fmt::Display for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}.{}.{}", self.major, self.minor, self.patch)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kubernetes)?;
        match self.stage {
            Stage::Alpha(number) => write!(f, "-alpha{number}")?,
            Stage::Beta(number) => write!(f, "-beta{number}")?,
            Stage::Rc(number) => write!(f, "-rc{number}")?,
            Stage::Final => {}
        }
        match &self.build {
            Build::Dev(build) => write!(f, "+{build}"),
            Build::Unnumbered => f.write_str("+rke2"),
            Build::Revision(number) => write!(f, "+rke2r{number}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn every_spelling_is_one_release() {
        for text in [
            "1.33.1+rke2r1",
            "v1.33.1-rke2r1",
            "1.33.1~rke2r1",
            "v1.33.1%2Brke2r1",
            " V1.33.1+RKE2R1\u{2028}",
        ] {
            assert_eq!(version(text).to_string(), "v1.33.1+rke2r1");
        }
        assert_eq!(version("1.33.4~rc1~rke2r1").to_string(), "v1.33.4-rc1+rke2r1");
    }

    #[test]
    fn order_is_numeric_with_the_revision_before_the_stage() {
        let ascending = [
            "v1.9.9+rke2r1",
            "v1.18.4-alpha22+rke2",
            "v1.18.4-beta1+rke2",
            "v1.33.13+dev.1a2b3c4d-dirty",
            "v1.33.13+rke2r1",
            "v1.33.13-rc9+rke2r2",
            "v1.33.13-rc10+rke2r2",
            "v1.33.13+rke2r2",
            "v1.33.13+rke2r10",
        ];
        assert!(ascending.map(version).is_sorted_by(|a, b| a < b));
        assert_eq!(ascending.map(|text| version(text).to_string()), ascending);
    }

    proptest::proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn order_follows_the_numbers_in_any_spelling(
            numbers in proptest::array::uniform2(proptest::array::uniform5(0u32..12))
        ) {
            let [a, b] = numbers.map(|[minor, patch, revision, stage, candidate]| {
                let (stage, candidate) = (stage % 4, if stage % 4 == 3 { 0 } else { candidate });
                let word = ["alpha", "beta", "rc"].get(stage as usize);
                let pre = word.map(|word| format!("-{word}{candidate}")).unwrap_or_default();
                let text = format!("v1.{minor}.{patch}{pre}+rke2r{revision}");
                assert_eq!(version(&text.replace(['+', '-'], "~")).to_string(), text);
                ([minor, patch, revision, stage, candidate], version(&text))
            });
            proptest::prop_assert_eq!(a.1.cmp(&b.1), a.0.cmp(&b.0));
        }
    }

    #[test]
    fn other_things_are_not_versions() {
        for text in
            ["", "stable", "v1.33", "v1.33.1", "v1.33.1+k3s1", "v1.33.1+rke2r", "v1.33.1+rke2r1/.."]
        {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }
}
