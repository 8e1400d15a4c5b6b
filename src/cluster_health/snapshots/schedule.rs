//! `etcd-snapshot-schedule-cron`, by the rules of RKE2's library (robfig/cron, parser.go).
//!
//! Only the longest wait between two runs is worked out. That needs no time zone.

use crate::config::forms;
use std::ops::RangeInclusive;
use std::time::Duration;

const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
const WEEKDAYS: &str = "sun mon tue wed thu fri sat";
const MINUTES_OF_A_DAY: u32 = 24 * 60;

#[derive(Debug, PartialEq)]
pub enum Schedule {
    AtLeastEvery(Duration),
    /// As for the 30th of February.
    Never,
}

struct Field {
    /// In rising order.
    values: Vec<u32>,
    is_a_star: bool,
}

impl Schedule {
    /// `None` if RKE2 cannot read it.
    pub fn parse(text: &str) -> Option<Self> {
        let has_a_zone = text.starts_with("TZ=") || text.starts_with("CRON_TZ=");
        let text = if has_a_zone { text.split_once(' ')?.1.trim() } else { text };
        if let Some(period) = text.strip_prefix("@every ") {
            return forms::duration(period).map(Self::AtLeastEvery);
        }
        let fields = match text {
            "@yearly" | "@annually" => "0 0 1 1 *",
            "@monthly" => "0 0 1 * *",
            "@weekly" => "0 0 * * 0",
            "@daily" | "@midnight" => "0 0 * * *",
            "@hourly" => "0 * * * *",
            fields => fields,
        };
        let [minute, hour, day, month, weekday] = *Vec::from_iter(fields.split_whitespace()) else {
            return None;
        };
        let minutes = Field::parse(minute, 0..=59, "")?.values;
        let hours = Field::parse(hour, 0..=23, "")?.values;
        let days = days_that_fit(
            &Field::parse(day, 1..=31, "")?,
            &Field::parse(month, 1..=12, MONTHS)?,
            &Field::parse(weekday, 0..=6, WEEKDAYS)?,
        );
        let times =
            hours.iter().flat_map(|hour| minutes.iter().map(move |minute| hour * 60 + minute));
        Some(Self::of(&days, &Vec::from_iter(times)))
    }

    /// `times` are minutes since midnight.
    fn of(days: &[u32], times: &[u32]) -> Self {
        let (Some(days), Some(first), Some(last)) = (widest_gap(days), times.first(), times.last())
        else {
            return Self::Never;
        };
        let between_days = days * MINUTES_OF_A_DAY + first - last;
        let minutes = between_days.max(widest_gap(times).unwrap_or(0));
        Self::AtLeastEvery(Duration::from_secs(u64::from(minutes) * 60))
    }
}

fn widest_gap(rising: &[u32]) -> Option<u32> {
    rising.iter().zip(rising.iter().skip(1)).map(|(one, next)| next - one).max()
}

/// They are counted from Sunday, 1 January 2023. The calendar repeats after 28 years.
fn days_that_fit(days: &Field, months: &Field, weekdays: &Field) -> Vec<u32> {
    let mut fitting = Vec::new();
    let mut count = 0;
    for year in 2023..=2023 + 28 {
        let february = if year % 4 == 0 { 29 } else { 28 };
        for (month, length) in (1..).zip([31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
            for day in 1..=length {
                let by_day = days.values.contains(&day);
                let by_weekday = weekdays.values.contains(&(count % 7));
                // If both are restricted, either will do.
                let needs_both = days.is_a_star || weekdays.is_a_star;
                let fits = if needs_both { by_day && by_weekday } else { by_day || by_weekday };
                if fits && months.values.contains(&month) {
                    fitting.push(count);
                }
                count += 1;
            }
        }
    }
    fitting
}

impl Field {
    /// The first of `names` stands for the lowest value.
    fn parse(text: &str, bounds: RangeInclusive<u32>, names: &str) -> Option<Self> {
        let number = |word: &str| {
            let mut named = bounds.clone().zip(names.split_whitespace());
            let named = named.find(|(_, name)| name.eq_ignore_ascii_case(word));
            named.map(|(value, _)| value).or(word.parse().ok()).filter(|it| bounds.contains(it))
        };
        let mut field = Self { values: Vec::new(), is_a_star: false };
        for item in text.split(',').filter(|item| !item.is_empty()) {
            let (range, step) = match item.split_once('/') {
                Some((range, step)) => (range, Some(step.parse().ok().filter(|step| *step > 0)?)),
                None => (item, None),
            };
            let (first, last) = match range.split_once('-') {
                Some((first, last)) => (first, Some(last)),
                None => (range, None),
            };
            let range = match (first, last, step) {
                ("*" | "?", ..) => {
                    field.is_a_star |= step.unwrap_or(1) == 1;
                    bounds.clone()
                }
                (_, Some(last), _) => number(first)?..=number(last)?,
                (_, None, Some(_)) => number(first)?..=*bounds.end(),
                (_, None, None) => number(first)?..=number(first)?,
            };
            if range.is_empty() {
                return None;
            }
            field.values.extend(range.step_by(step.unwrap_or(1)));
        }
        field.values.sort();
        field.values.dedup();
        Some(field)
    }
}
