use super::*;
use std::time::Duration;

#[test]
fn each_sample_finds_its_own_rule() {
    let mut wrong = Vec::new();
    for (place, rule) in rules().enumerate() {
        let found = best_match(&Chain::of(rule.sample), |_| true);
        if found.as_ref().map(|found| found.place) != Some(place) {
            wrong.push((rule.sample, found.map(|found| found.rule.cause)));
        }
        for pattern in rule.patterns {
            assert_eq!(*pattern, pattern.to_lowercase());
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[rustfmt::skip]
fn the_innermost_error_wins_unless_it_only_tells_where_to_look() {
    let webhook = r#"Internal error: failed calling webhook \"a\": Post \"https://a.b.svc:443/c\""#;
    for (outer, inner, id) in [
        (webhook, "proxyconnect tcp: dial tcp 192.0.2.9:3128: connect: connection refused", "log.proxy"),
        (webhook, "Forbidden", "log.proxy"),
        (webhook, "dial tcp 10.43.7.7:443: connect: no route to host", "log.webhook"),
        (webhook, "tls: failed to verify certificate: x509: certificate signed by unknown authority", "log.webhook"),
        ("Failed to connect to proxy", "dial tcp: lookup a on 192.0.2.53:53: no such host", "log.dns"),
        ("failed to recover state", "write /d/meta.db: no space left on device", "log.space"),
        ("runc create failed", "write /proc/self/attr/keycreate: permission denied: unknown", "log.security-module"),
        ("cadvisor", "inotify_add_watch /sys/fs/cgroup/a: no space left on device", "log.limit"),
    ] {
        for line in [format!("{outer}: {inner}"), format!(r#""Failed" err="{outer}: {inner}" pod="a/b""#)] {
            let found = best_match(&Chain::of(&line::readable(&line)), |_| true);
            assert_eq!(found.map(|found| found.rule.id.name()), Some(id), "{line}");
        }
    }
    assert!(explain("the moon is wrong").is_none());
}

#[test]
fn the_entry_for_a_plain_registry_names_it() {
    let line =
        r#"pull: Head "https://r:5000/v2/a": http: server gave HTTP response to HTTPS client"#;
    let fix = explain(line).unwrap().fix.to_string();
    assert!(fix.contains(r#"{"r:5000": {endpoint: ["http://r:5000"]}}"#), "{fix}");
}

#[test]
fn only_an_unknown_error_gets_the_general_fix() {
    let fix = |error| fix_for(error, "Look.").to_string();
    assert!(fix("write /d/snapshot.part: no space left on device").starts_with("Free space"));
    assert_eq!([fix("the moon"), fix("dial tcp 127.0.0.1:1: i/o timeout")], ["Look."; 2]);
}

#[test]
fn the_reason_for_giving_up_tells_more_than_the_giving_up() {
    let told = |log: &str| {
        let raw: Vec<_> = log.lines().map(|line| (Duration::ZERO, line)).collect();
        telling_line(&line::parse(&raw)).map(|line| line.text.clone()).unwrap_or_default()
    };
    let reason = "level=error msg=\"ipset: Kernel and userspace incompatible\"";
    assert_eq!(told(&format!("{reason}\nlevel=fatal msg=\"Giving up\"\npanic: 0xc0")), reason);
    let harmless = "level=warning msg=\"open /a: no such file or directory\"";
    assert_eq!(told(&format!("{harmless}\nError: the moon\n+ exit")), "Error: the moon");
    assert_eq!(told("starting\nthe moon"), "");
    assert_eq!(told(""), "");
}
