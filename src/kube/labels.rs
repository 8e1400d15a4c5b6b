//! Label selectors, as people write them and as objects hold them.

use crate::config::forms::is_label;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

pub type Labels = BTreeMap<String, String>;

const FORM: &str =
    "it must be a label selector, such as app=web, 'app in (web, db)' or 'tier=db,!spare'";

/// As a budget or a workload holds it. One without terms selects everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LabelSelector {
    match_labels: Labels,
    match_expressions: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Term {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl LabelSelector {
    pub fn selects(&self, labels: &Labels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|term| term.holds_for(labels))
    }
}

impl Term {
    fn holds_for(&self, labels: &Labels) -> bool {
        let value = labels.get(&self.key);
        let is_listed = value.is_some_and(|value| self.values.contains(value));
        match self.operator {
            Operator::In => is_listed,
            Operator::NotIn => !is_listed,
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let (key, operator, values) = if let Some((start, list)) = text.split_once('(') {
            let (key, word) = start.trim().split_once(char::is_whitespace)?;
            let operator = match word.trim() {
                "in" => Operator::In,
                "notin" => Operator::NotIn,
                _ => return None,
            };
            (key, operator, list.trim_end().strip_suffix(')')?.split(',').collect())
        } else if let Some((key, value)) = text.split_once("!=") {
            (key, Operator::NotIn, vec![value])
        } else if let Some((key, value)) = text.split_once("==").or(text.split_once('=')) {
            (key, Operator::In, vec![value])
        } else if let Some(key) = text.trim_start().strip_prefix('!') {
            (key, Operator::DoesNotExist, Vec::new())
        } else {
            (text, Operator::Exists, Vec::new())
        };
        let key = key.trim();
        let values: Vec<String> = values.into_iter().map(|value| value.trim().into()).collect();
        let can_be_a_label = |value: &str| is_label(&format!("{key}={value}"));
        let is_valid = can_be_a_label("") && values.iter().all(|value| can_be_a_label(value));
        is_valid.then(|| Self { key: key.into(), operator, values })
    }
}

/// The form of `kubectl --selector`. An empty text is refused, since it would select everything.
impl FromStr for LabelSelector {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut is_in_a_list = false;
        let ends_a_term = |character: char| {
            if matches!(character, '(' | ')') {
                is_in_a_list = character == '(';
            }
            character == ',' && !is_in_a_list
        };
        let terms: Option<Vec<Term>> = text.split(ends_a_term).map(Term::parse).collect();
        Ok(Self { match_labels: Labels::new(), match_expressions: terms.ok_or(FORM)? })
    }
}

impl fmt::Display for LabelSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self.match_labels.iter().map(|(key, value)| format!("{key}={value}"));
        let terms = self.match_expressions.iter().map(|Term { key, operator, values }| {
            match (operator, values.as_slice()) {
                (Operator::In, [value]) => format!("{key}={value}"),
                (Operator::NotIn, [value]) => format!("{key}!={value}"),
                (Operator::In, _) => format!("{key} in ({})", values.join(",")),
                (Operator::NotIn, _) => format!("{key} notin ({})", values.join(",")),
                (Operator::Exists, _) => key.clone(),
                (Operator::DoesNotExist, _) => format!("!{key}"),
            }
        });
        f.write_str(&pairs.chain(terms).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_selects_as_kubectls_does() {
        let labels = Labels::from([("app".into(), "web".into()), ("a.io/b".into(), "".into())]);
        for (text, selects) in [
            ("app=web", true),
            (" app == web , a.io/b ", true),
            ("a.io/b=", true),
            ("app=web,tier=db", false),
            ("app!=web", false),
            ("tier!=db", true),
            ("app in (db, web),!tier", true),
            ("app notin(db,web)", false),
            ("tier notin (db)", true),
            ("!app", false),
        ] {
            let selector: LabelSelector = text.parse().unwrap();
            assert_eq!(selector.selects(&labels), selects, "{text}");
            assert_eq!(selector.to_string().parse(), Ok(selector));
        }
    }

    #[test]
    fn what_is_no_selector_is_refused() {
        for text in ["", "app: web", "app=web,", "=web", "a=b=c", "a in b", "a in (b", "a is (b)"] {
            assert!(text.parse::<LabelSelector>().is_err(), "{text}");
        }
    }
}
