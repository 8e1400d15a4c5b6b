//! The checks that `--skip-check` turns off.

use super::catalogue::CheckId;
use crate::text;
use std::str::FromStr;
use strum::IntoEnumIterator;

/// One value of `--skip-check`.
#[derive(Clone, Debug, PartialEq)]
pub enum Skip {
    Check(CheckId),
    Group(&'static str),
    /// A later release may have this id, so it is no error.
    Unknown(String),
}

impl Skip {
    /// Verification cannot be skipped, so its group is not among them.
    fn groups() -> Vec<&'static str> {
        let mut groups: Vec<&str> = CheckId::iter().map(CheckId::group).collect();
        groups.retain(|group| *group != CheckId::VerifyAsset.group());
        groups.sort_unstable();
        groups.dedup();
        groups
    }

    /// Every value that has an effect, for shell completions.
    pub fn names() -> Vec<&'static str> {
        let groups = Self::groups();
        let ids = CheckId::iter().filter(|id| !id.is_firm() && groups.contains(&id.group()));
        groups.iter().copied().chain(ids.map(CheckId::name)).collect()
    }

    /// As it is typed.
    pub fn name(&self) -> &str {
        match self {
            Self::Check(id) => id.name(),
            Self::Group(name) => name,
            Self::Unknown(name) => name,
        }
    }

    pub fn covers(skips: &[Self], id: CheckId) -> bool {
        skips.contains(&Self::Check(id)) || Self::covers_the_group_of(skips, id)
    }

    pub fn covers_the_group_of(skips: &[Self], id: CheckId) -> bool {
        skips.contains(&Self::Group(id.group()))
    }

    /// What to tell a user who has named a check that does not exist.
    pub fn warning(&self) -> Option<String> {
        let Self::Unknown(typed) = self else { return None };
        let advice = match text::nearest(typed, CheckId::iter().map(CheckId::name)) {
            Some(meant) => format!("Did you mean {meant}?"),
            None => "The message of a failed check gives its id.".into(),
        };
        Some(format!(
            "--skip-check {typed} has no effect, because there is no such check. {advice}"
        ))
    }
}

impl FromStr for Skip {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let groups = Self::groups();
        let start = typed.split('.').next().unwrap_or_default();
        let Some(group) = groups.iter().find(|group| **group == start) else {
            return Err(format!(
                "it must be a check's id or one of the groups {}",
                groups.join(", ")
            ));
        };
        if typed == start {
            return Ok(Self::Group(group));
        }
        Ok(typed.parse().map_or_else(|_| Self::Unknown(typed.into()), Self::Check))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn skips(text: &str) -> Vec<Skip> {
        text.split(',').map(|each| each.parse().unwrap()).collect()
    }

    #[test]
    fn an_id_covers_itself_and_a_group_its_members() {
        let given = skips("host,config.token");
        assert!(Skip::covers(&given, CheckId::HostSpace));
        assert!(Skip::covers(&given, CheckId::ConfigToken));
        assert!(!Skip::covers(&given, CheckId::ConfigTokenFile));
    }

    #[test]
    fn a_mistyped_id_covers_nothing_and_gets_the_likely_one() {
        let given = skips("host.iptabels");
        assert!(!Skip::covers(&given, CheckId::HostIptables));
        assert!(given[0].warning().unwrap().ends_with("Did you mean host.iptables?"));
    }

    #[test]
    fn verification_is_no_group_to_skip() {
        assert!("verify".parse::<Skip>().is_err());
        assert!(!Skip::names().contains(&"server.ca"));
    }
}
