//! What the user can do about an error or a finding.

use super::Remedy;
use serde::{Deserialize, Serialize};
use serde_with::SerializeDisplay;
use std::fmt;

/// `Display` gives the words for a one-node command. JSON and stored files hold only those words.
///
/// Text that names a flag or a command is made with [`Remedy::worded`], because `cluster` has
/// other flags, and must replace it.
#[derive(Clone, Debug, Default, PartialEq, SerializeDisplay, Deserialize)]
#[serde(from = "String")]
pub struct Fix {
    pub clauses: Vec<Clause>,
}

/// Some sentences, or a part of one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clause {
    pub words: String,
    /// `None` if the words suit every caller.
    pub remedy: Option<Remedy>,
}

impl Fix {
    /// A space goes between the two, unless `more` begins a new line.
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        self.clauses.extend(more.into().clauses);
        self
    }
}

impl Remedy {
    /// `words` ask for this remedy with the flags of a one-node command. `cluster` puts an
    /// imperative clause in their place, and keeps their last punctuation mark.
    pub fn worded(self, words: impl Into<String>) -> Fix {
        Fix { clauses: vec![Clause { words: words.into(), remedy: Some(self) }] }
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = self.clauses.iter().map(|clause| &clause.words).filter(|words| !words.is_empty());
        for (index, words) in all.enumerate() {
            if index > 0 && !words.starts_with('\n') {
                f.write_str(" ")?;
            }
            f.write_str(words)?;
        }
        Ok(())
    }
}

impl<Text: Into<String>> From<Text> for Fix {
    fn from(words: Text) -> Self {
        Self { clauses: vec![Clause { words: words.into(), remedy: None }] }
    }
}

impl From<&Fix> for Fix {
    fn from(fix: &Fix) -> Self {
        fix.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{Code, Error};

    #[test]
    fn json_holds_the_one_node_words_as_a_string() {
        let fix = Fix::from("Wait, or")
            .and(Remedy::DrainTimeout.worded("raise --drain-timeout."))
            .and("\n  Next line.");
        let json = serde_json::to_value(Error::new(Code::DrainFailed, "slow", fix)).unwrap();
        assert_eq!(json["fix"], "Wait, or raise --drain-timeout.\n  Next line.");
        let stored: Error = serde_json::from_value(json.clone()).unwrap();
        assert_eq!(json["fix"], stored.fix.to_string());
    }
}
