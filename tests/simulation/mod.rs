//! The real engine and lock of `cluster`, against simulated hosts. This is a module of the library's
//! own tests, since the engine is private. contributing/testing.md says what it shows and what it cannot.
#![allow(clippy::print_stdout)]

mod file;
mod gate_rows;
mod host;
mod images;
mod invariants;
mod jobs;
mod labels;
mod life;
mod operator;
mod reboot_rows;
mod reboots;
mod rows;
mod scale;
mod site;
mod token_rows;
mod tokens;
mod waves;
mod workloads;
mod world;

use life::{Life, Tally};

/// `SEEDS=FROM..TO` chooses other runs, and `SEEDS=N` repeats one.
fn seeds() -> Vec<u64> {
    let Ok(given) = std::env::var("SEEDS") else { return (0..2000).collect() };
    match given.split_once("..") {
        Some((from, to)) => (from.parse().unwrap()..to.parse().unwrap()).collect(),
        None => vec![given.parse().unwrap()],
    }
}

#[test]
fn no_slip_or_fault_costs_a_cluster() {
    let seeds = seeds();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let began = std::time::Instant::now();
    let mut all = Tally::default();
    let live = |&seed: &u64| std::panic::catch_unwind(|| Life::live(seed)).map_err(|_| seed);
    let lives = crate::host::threads::in_turns(cores, &seeds, live);
    let failed: Vec<&u64> = lives.iter().filter_map(|life| life.as_ref().err()).collect();
    assert!(
        failed.is_empty(),
        "{} runs have failed. SEEDS=N repeats one of {failed:?}",
        failed.len()
    );
    for tally in lives.into_iter().flatten() {
        all.commands += tally.commands;
        all.requests += tally.requests;
        all.faults += tally.faults;
        all.slips += tally.slips;
    }
    let Tally { commands, requests, faults, slips } = all;
    println!(
        "{} runs in {:.1?}: {commands} commands, {requests} requests, {faults} faults, {slips} slips",
        seeds.len(),
        began.elapsed()
    );
    assert!(seeds.len() < 100 || (faults > seeds.len() && slips > seeds.len() / 10));
}
