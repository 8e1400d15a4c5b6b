//! What one line means. The signatures of a start and the rules for any component compete, and the
//! one about the innermost error wins.

use super::Stage;
use super::signatures::{self, Found, Outlook};
use crate::checks::CheckId;
use crate::checks::causes::{self, Kind, Match};
use crate::error::Fix;
use crate::logs::Source;
use crate::logs::innermost::Chain;
use crate::logs::line::{Format, Line, Severity};

/// A server's own joining port, of which a visit to another server tells nothing.
const OWN_PORT: [&str; 2] = ["127.0.0.1:9345", "[::1]:9345"];

pub struct Meaning {
    pub id: CheckId,
    pub outlook: Outlook,
    /// A fault in an earlier place may explain one in a later.
    pub place: usize,
    pub cause: String,
    pub fix: Fix,
    /// It only tells where to look.
    pub is_vague: bool,
}

impl Meaning {
    /// `None` for a line that is no program's last, unless it has a signature.
    pub fn of(source: Source, line: &Line) -> Option<Self> {
        if line.format == Format::Klog && line.severity == Severity::Info {
            return None;
        }
        let chain = Chain::of(&line.text);
        let found = signatures::best_match(source, line, &chain);
        if found.is_none() && line.severity != Severity::Fatal {
            return None;
        }
        match (found, causes::best_match(&chain, |_| true)) {
            (Some(outer), Some(inner)) if wins(&inner, &outer) => {
                Some(Self::of_both(&outer, &inner, line))
            }
            (Some(found), _) => Some(Self::of_a_signature(&found)),
            (None, found) => Some(Self::of_a_rule(&found?, line)),
        }
    }

    /// For the error of something that is known to fail.
    pub fn of_a_failure(line: &Line) -> Option<Self> {
        Some(Self::of_a_rule(&causes::best_match(&Chain::of(&line.text), |_| true)?, line))
    }

    pub fn of_a_rule(found: &Match, line: &Line) -> Self {
        let rule = found.rule;
        // What a sound cluster logs too is more likely to follow from the other faults.
        let later = if rule.kind == Kind::Passing { causes::count() } else { 0 };
        Self {
            id: rule.id,
            outlook: Outlook::MayHeal,
            place: signatures::count() + later + found.place,
            cause: rule.cause.into(),
            fix: (rule.fix)(&line.text),
            is_vague: rule.kind == Kind::Vague,
        }
    }

    fn of_a_signature(found: &Found) -> Self {
        let signature = found.signature;
        Self {
            id: signature.id,
            outlook: signature.outlook,
            place: found.place,
            cause: signature.cause.into(),
            fix: (signature.fix)(),
            is_vague: false,
        }
    }

    fn of_both(found: &Found, inner: &Match, line: &Line) -> Self {
        let outer = Self::of_a_signature(found);
        let mut both = Self::of_a_rule(inner, line);
        let is_another_servers_certificate = both.id == CheckId::LogCertificate
            && !OWN_PORT.iter().any(|address| line.text.contains(address));
        both.outlook = match outer.outlook {
            Outlook::Probed(_, CheckId::ServerCa) if is_another_servers_certificate => {
                outer.outlook
            }
            // The probe has not gone the way that the inner error is about, such as a proxy.
            Outlook::Probed(stage, _) => Outlook::Until(stage),
            Outlook::Remark => Outlook::Until(Stage::Joining),
            Outlook::Symptom => return both,
            outlook => outlook,
        };
        both.place = outer.place;
        // An error such as a name that does not resolve needs the outer one, to tell whose it is.
        let needs_the_outer = inner.rule.kind == Kind::OfAFailure && !found.is_a_guess;
        if needs_the_outer && outer.outlook != Outlook::Remark {
            both.id = outer.id;
            both.cause = format!("{}: {}", outer.cause, both.cause);
            both.fix = both.fix.and(outer.fix);
        }
        both
    }

    /// The cause, with the name of whoever has logged it in place of "it".
    pub fn said_of(&self, who: &str) -> String {
        match self.cause.strip_prefix("it ") {
            Some(rest) => format!("{who} {rest}"),
            None => self.cause.clone(),
        }
    }
}

fn wins(inner: &Match, outer: &Found) -> bool {
    match (outer.signature.outlook, inner.rule.kind) {
        (Outlook::Final, _) | (_, Kind::Vague) => false,
        // Each start waits for its server, and meets many harmless errors meanwhile.
        (Outlook::Remark, kind) => kind == Kind::Lasting && inner.depth > outer.depth,
        (Outlook::Symptom, _) => true,
        _ if outer.is_a_guess => inner.depth >= outer.depth,
        _ => inner.depth > outer.depth,
    }
}
