//! Answers a command line that does not parse with the form that was probably meant. Nothing is
//! ever run on such a guess.

mod flags;
mod habits;
mod refusals;
mod shapes;
mod words;

pub use flags::{missing_value, unknown_flag};
pub use refusals::refusal;
pub use words::{missing_word, stray_word};

use super::compat::route::Route;

fn see_the_help(route: &Route) -> String {
    let words: String = route.words.iter().map(|word| format!("{word} ")).collect();
    format!("See `rke2-install {words}--help`.")
}

/// The first of these flags that the command offers.
fn first_offered<'a>(route: &Route, longs: &'a str) -> Option<&'a str> {
    let flags = route.flags();
    longs.split(' ').find(|long| flags.iter().any(|flag| flag.long == *long && !flag.is_hidden))
}

/// The name that `typed` is a slip for, or else the only one that it begins.
fn meant<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    crate::text::nearest(typed, names.iter().copied()).or_else(|| {
        let mut begun = names.iter().filter(|name| typed.len() > 2 && name.starts_with(typed));
        let first = begun.next()?;
        begun.all(|other| other == first).then_some(*first)
    })
}
