//! Shows from the text alone that an edit has lost nothing else. A parser cannot show that, since
//! what it overlooked before the edit it overlooks afterwards too.

use std::collections::HashMap;

/// For a file with one setting on each line: those of every other key are the same, byte for byte.
pub fn keeps_other_lines(before: &str, after: &str, key: &str) -> bool {
    lines_of_others(before, key) == lines_of_others(after, key)
}

fn lines_of_others<'a>(text: &'a str, key: &str) -> Vec<&'a str> {
    let mut others = Vec::new();
    let mut indent_of_the_key = None;
    for line in text.lines() {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        if indent_of_the_key.is_some_and(|own| indent > own || continues_a_value(content)) {
            continue;
        }
        indent_of_the_key = sets(content, key).then_some(indent);
        if indent_of_the_key.is_none() {
            others.push(line);
        }
    }
    others
}

fn sets(content: &str, key: &str) -> bool {
    let name = content.split_once(':').map(|(name, _)| name.trim_end().trim_matches(['"', '\'']));
    name.is_some_and(|name| name.strip_suffix('+').unwrap_or(name) == key)
}

/// An item of a list, or a line that can be neither a setting nor the end of a document.
fn continues_a_value(content: &str) -> bool {
    let may_be_a_setting = content.contains(": ") || content.trim_end().ends_with(':');
    let ends_a_document = content.starts_with("---") || content.starts_with("...");
    content.starts_with("- ") || !may_be_a_setting && !ends_a_document
}

/// For a file in braces, which is written anew: every word of it is still there, or was in `replaced`.
pub fn keeps_other_words(before: &str, after: &str, replaced: &str) -> bool {
    let mut left: HashMap<&str, usize> = HashMap::new();
    for word in words(after).chain(words(replaced)) {
        *left.entry(word).or_default() += 1;
    }
    words(before).all(|word| match left.get_mut(word) {
        Some(count @ 1..) => {
            *count -= 1;
            true
        }
        _ => false,
    })
}

/// An escape such as `\u00e9` parts two words, as the character that it stands for would.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut pieces = text.split("\\u");
    let first = pieces.next();
    let later = pieces.map(|piece| piece.get(4..).unwrap_or_default());
    let all = first.into_iter().chain(later);
    all.flat_map(|piece| piece.split(|c: char| !c.is_ascii_alphanumeric()))
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_or_changed_line_is_noticed() {
        for (before, after, is_kept) in [
            (" a: 1\nb: 2\n", " a: 3\n", false),
            ("a: 1\nb:\n- x\n", "a: 3\nb:\n", false),
            ("a: 1\n---\nb: 2\n", "a: 3\nb: 2\n", false),
            ("a: 1\nab: 2\n", "a: 3\nab: 3\n", false),
            ("\"a+\" : [x,\ny\n]\nb: 2\n", "a:\n- k: v\nb: 2\n", true),
            ("b: 2", "b: 2\na: |\n  c: d\n", true),
        ] {
            assert_eq!(keeps_other_lines(before, after, "a"), is_kept, "{before:?}");
        }
    }

    #[test]
    fn a_lost_word_is_noticed() {
        let before = r#"{"a": "old", "b": ["caf\u00e9", "b"]}"#;
        assert!(keeps_other_words(before, "a: new\nb: [café, b]", "a old"));
        assert!(!keeps_other_words(before, "a: new\nb: [café]", "old"));
    }
}
