//! Mutated input for every parser of our own. `PROPTEST_CASES` makes the run longer.

use crate::config::registries::Registries;
use crate::config::{ConfigFile, Mask, ServerUrl, Token, Variable, masked_line, redaction};
use crate::host::NodePath;
use crate::release::{ChecksumList, Selector, Version};
use proptest::prelude::*;
use proptest::sample::{Index, select};

const SAMPLES: &[&str] = &[
    "token: hunter2\nnode-label+:\n  - &a a=b\n  - *a\nkubelet-arg: [a, 'b']\nx: |\n  y\n",
    "mirrors:\n  '*':\n    endpoint: [https://a:5000/v2]\n    rewrite: {'^(.*)': 'b/$1'}\nconfigs:\n  a:5000: {auth: {password: hunter2}}\n",
    "SHA256 (a) = 00000000000000000000000000000000000000000000000000000000000000ff\n",
    "K1000000000000000000000000000000000000000000000000000000000000000ff::server:a",
    "format: 1\nversion: v1.33.1+rke2r1\nservers: &a\n  hosts: [s1, {host: s2, config: {node-label+: [a=b]}}]\nagents: {a: {ssh: {port: 1}}}\n",
    "v1.33.1-rc1+rke2r1",
    "https://me:a@[::1]:9345/",
    "[Service]\nEnvironment=\"A=b c\"\nExecStart=/a/b c\n",
    "curl -fL https://a/b.sh | sudo A='b' sh -s - --server https://a --token b --label 'a=b' -Worker:$true",
];
const PIECES: &[&str] = &[
    "",
    "\n",
    " ",
    "\t",
    ": ",
    "- ",
    "'",
    "\"",
    "\\",
    "#",
    "[",
    "]",
    "{",
    "}",
    "&a ",
    "*a",
    "---\n",
    "é",
    "\u{FEFF}",
    "=",
    "@",
    "/",
    ".",
    "+",
    "|",
    "<<: ",
    "!!",
    "99999999999999999999",
];

fn mutated() -> impl Strategy<Value = String> {
    let edits = prop::collection::vec((any::<Index>(), 0..6usize, select(PIECES)), 0..6);
    (select(SAMPLES), edits).prop_map(|(sample, edits)| {
        let mut text: Vec<char> = sample.chars().collect();
        for (place, cut, piece) in edits {
            let at = place.index(text.len() + 1);
            text.splice(at..(at + cut).min(text.len()), piece.chars());
        }
        text.into_iter().collect()
    })
}

proptest! {
    #![proptest_config(crate::text::seeded())]

    #[test]
    fn nothing_panics_and_what_parses_can_be_written_again(text in mutated()) {
        if let Ok(document) = (ConfigFile { name: "a".into(), bytes: text.clone().into() }).parse() {
            let _ = (redaction::of_config(&document, &Mask::of(&[])), redaction::of_registries(&document, &Mask::of(&[])));
            let registries = Registries { path: NodePath::fixed("/a"), document };
            let _ = (registries.flaws(), registries.all_mirrors(), registries.rewritten("a", "b"), registries.login("a:5000"));
        }
        let _ = crate::cluster::file::read(&ConfigFile { name: "a".into(), bytes: text.clone().into() }, "".as_ref());
        let _ = (ChecksumList::parse("a", text.clone().into()).digest_of("a"), text.parse::<Token>(), text.parse::<Selector>());
        let _ = (masked_line(&text, &[]), Variable::parse(&text, "a"), super::wizard::paste::parse(&text));
        if let Some((_, arguments)) = text.split_once("sh -s - ") {
let _ = crate::cli::compat::spelling::normalise(&arguments.split(' ').map(Into::into).collect::<Vec<_>>());
}
        if let Ok(version) = text.parse::<Version>() {
            prop_assert_eq!(version.to_string().parse::<Version>().ok(), Some(version));
        }
        if let Ok(url) = text.parse::<ServerUrl>() {
            prop_assert_eq!(url.to_string().parse::<ServerUrl>().ok().map(|again| again.to_string()), Some(url.to_string()));
        }
    }
}
