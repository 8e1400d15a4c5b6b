//! A server that was to join etcd, and has been told of no member but itself.
//!
//! RKE2 asks its `server` for the members. Before its own etcd runs, a server answers that question
//! with itself alone (k3s, `infoHandler` and `join` in pkg/etcd/etcd.go).

use super::evidence::{Evidence, Reading, Weight};
use crate::checks::CheckId;
use crate::config::{ConfigFile, Value};
use crate::error::{Fix, Remedy};
use crate::health::Health;
use crate::logs::{Recent, Source};
use std::collections::BTreeSet;

/// The list follows these words, in older and in newer releases.
const LISTS: [&str; 2] =
    ["Starting etcd for cluster [", "Starting etcd to join cluster with members ["];

pub fn examine(health: &Health<'_>, recent: &Recent, evidence: &mut Evidence<'_>) {
    let Some(server) = health.config.server().filter(|_| health.config.runs_etcd()) else { return };
    // A member that has data no longer goes by the list that it was given.
    if health.root.exists(&health.layout.data_dir.join("server/db/etcd/member/wal")) {
        return;
    }
    let Some(members) = members_in_the_log(recent).or_else(|| members_in_the_file(health)) else {
        return;
    };
    let entries = members.split([',', ' ']).filter_map(|member| member.split_once('='));
    let urls: BTreeSet<&str> = entries.map(|(_, url)| url).collect();
    if urls.len() != 1 {
        return;
    }
    let reading = Reading {
        id: CheckId::LogEtcdAlone,
        weight: Weight::Decisive,
        summary: format!(
            "{server} has led this joining server to itself, so its list of etcd's members holds \
             no other"
        ),
        fix: Fix::from("Take this server out of the load balancer until it has joined, or")
            .and(
                Remedy::server("the address of a server that runs")
                    .worded("give --server the address of a server that runs."),
            )
            .and("Then restart RKE2 here."),
    };
    evidence.drop_all_of(CheckId::LogEtcdPeer);
    evidence.drop_all_of(CheckId::LogEtcdAlone);
    evidence.add_fact(reading, &members);
}

fn members_in_the_log(recent: &Recent) -> Option<String> {
    let lines = recent.lines_of(Source::PreviousStart).chain(recent.lines_of(Source::Service));
    lines.rev().find_map(|line| {
        let (_, list) = LISTS.iter().find_map(|words| line.text.split_once(words))?;
        Some(list.split_once("]\"").map_or(list, |(members, _)| members).to_owned())
    })
}

fn members_in_the_file(health: &Health<'_>) -> Option<String> {
    let path = health.layout.data_dir.join("server/db/etcd/config");
    let document = ConfigFile::read(health.root, &path).ok()??.parse().ok()?;
    let field = |name: &str| document.get(name).map(|entry| Value::as_read(&entry.value));
    field("initial-cluster")
        .filter(|_| field("initial-cluster-state").as_deref() == Some("existing"))
}
