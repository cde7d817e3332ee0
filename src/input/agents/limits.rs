//! Decides whether an agent's failure is a limit that will lift by itself, and reads when it will.
//! Agents say this in prose:
//!
//! ```text
//! You've hit your limit · resets 8pm (Europe/Berlin)
//! Rate limit reached for requests. Please try again in 11.054s.
//! ```

use std::sync::LazyLock;

use chrono::{DateTime, Month, NaiveTime};
use regex::{Captures, Regex};

use crate::model::limits::{ClockTime, Reset};
use crate::model::time;

fn ignoring_case(text: &str) -> Regex {
    Regex::new(&format!("(?i){text}")).expect("the pattern is valid")
}

/// True if the failure is a rate limit, a usage limit or an overloaded API. `status` is the HTTP
/// status of the API's answer, and `reason` is the message of the agent or the API.
pub fn is_a_limit(status: Option<u16>, reason: &str) -> bool {
    static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
        ignoring_case(concat!(
            r"rate[ _-]?limit(ed|_error|[ _](reached|exceeded))|usage[ _]limit|too many requests|resource_exhausted",
            r"|hit your ([\w-]+ ){0,2}limit|(hour|daily|weekly|session) limit reached|limit reached.{1,5}resets",
            r"|exhausted your (daily quota|capacity)|api error\b.{0,24}\b(429|529)\b",
            r"|quota exceeded for (quota )?metric|overloaded_error|capacity is unavailable|experiencing high demand",
            // The subject must be a service, because a disk can also be "at capacity" and a
            // function "overloaded".
            r"|\b(api|models?|servers?|service|provider|engine|we|503|529)\b[^:\n]{0,40}(overloaded|at capacity|high demand)",
            r"|(?m:(^|: )overloaded\W*$)",
        ))
    });
    match status {
        _ if needs_payment(status, reason) => false,
        Some(429 | 503 | 529) => true,
        Some(400..500) => false,
        _ => {
            LIMIT.is_match(reason)
                || reason.to_lowercase().contains("quota") && reset_in(reason).is_some()
        }
    }
}

/// True if the account is empty or has reached a spending limit, so that waiting will not help.
/// APIs answer these with the status 429 too, so the message has to decide.
pub fn needs_payment(status: Option<u16>, reason: &str) -> bool {
    static UNPAID: LazyLock<Regex> = LazyLock::new(|| {
        ignoring_case(concat!(
            // The account is empty.
            r"insufficient[ _](\w+ )?(quota|balance|credits?|funds)|credit balance|add funds|no payment method",
            r"|out of (\w+ )?(credits|usage|funds)|credits? (are |is |have been )?(depleted|exhausted)",
            r"|(requires|needs) (more |usage )?credits|credits_required|used all available credits|payment required",
            // A spending limit was reached.
            r"|spend(ing)?[ _-](limit|cap)|(credit|billing)[ _](hard[ _])?limit|budget (has been )?exceeded",
            r"|(org|organization|team|group|workspace)['’]s (usage|shared) (limit|budget)|monthly (usage )?limit",
            r"|specified (workspace )?api usage limits|usage allocation|usage_not_included|doesn['’]t include (\w+ )?usage",
            // Billing is not set up.
            r"|billing_not_active|billing (account )?(is |has been )?(not (active|enabled)|disabled)",
        ))
    });
    // OpenAI uses this phrase for an empty account. Gemini uses it for a rate limit, but then also
    // names the metric or links to its page on rate limits.
    static CHECK_YOUR_BILLING: LazyLock<Regex> =
        LazyLock::new(|| ignoring_case("check your plan and billing details"));
    static NAMES_A_RATE: LazyLock<Regex> =
        LazyLock::new(|| ignoring_case(r"rate-limits|for (quota )?metric|resource_exhausted"));
    let is_unpaid = status == Some(402)
        || UNPAID.is_match(reason)
        || CHECK_YOUR_BILLING.is_match(reason) && !NAMES_A_RATE.is_match(reason);
    // A message such as `You're out of extra usage · resets 9am` offers payment only as the quicker
    // way. Waiting for the reset works too.
    is_unpaid && reset_in(reason).is_none()
}

/// Reads when a limit is lifted. A message may give a Unix time, a delay, or a time of day.
pub fn reset_in(reason: &str) -> Option<Reset> {
    static EPOCH: LazyLock<Regex> = LazyLock::new(|| ignoring_case(r"\|([0-9]{10})\b"));
    static DELAY: LazyLock<Regex> =
        LazyLock::new(|| ignoring_case(r"(?:try again|retry|resets?) (?:in|after) "));
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        ignoring_case(concat!(
            r"(?:try again|resets?)(?: at| on)? ",
            r"(?:(?<month>[a-z]{3})[a-z]* (?<day>[0-9]{1,2})(?:st|nd|rd|th)?,?(?: (?<year>[0-9]{4}),?)?(?: at)? )?",
            r"(?<hour>[0-9]{1,2})(?::(?<minute>[0-9]{2}))?\s?(?<half>[ap])m\b(?: \((?<zone>[\w/+-]+)\))?",
        ))
    });
    let epoch =
        || DateTime::from_timestamp(EPOCH.captures(reason)?[1].parse().ok()?, 0).map(Reset::At);
    let delay = || {
        DELAY
            .find_iter(reason)
            .find_map(|words| time::leading_duration(&reason[words.end()..]))
    };
    let clock = || clock_time(&CLOCK.captures(reason)?).map(Reset::OnTheClock);
    epoch()
        .or_else(|| delay().map(|(wait, _)| Reset::After(wait)))
        .or_else(clock)
}

fn clock_time(found: &Captures) -> Option<ClockTime> {
    let number = |name: &str| found.name(name)?.as_str().parse::<u32>().ok();
    let month_and_day = match found.name("month") {
        Some(name) => Some((
            name.as_str().parse::<Month>().ok()?.number_from_month(),
            number("day")?,
        )),
        None => None,
    };
    let is_afternoon = found["half"].eq_ignore_ascii_case("p");
    let hour = number("hour")? % 12 + if is_afternoon { 12 } else { 0 };
    Some(ClockTime {
        year: number("year").map(u32::cast_signed),
        month_and_day,
        time: NaiveTime::from_hms_opt(hour, number("minute").unwrap_or(0), 0)?,
        zone: found.name("zone").map(|zone| zone.as_str().to_owned()),
    })
}

#[cfg(test)]
mod tests {
    use chrono::FixedOffset;

    use super::*;

    #[test]
    fn each_agents_way_to_state_a_reset_is_read() {
        let now = time::parse_time("2026-04-22T12:00:00Z").unwrap();
        for (reason, seconds) in [
            ("Claude AI usage limit reached|1776862800", Some(3600)),
            (
                "You've hit your limit · resets 8pm (Europe/Berlin)",
                Some(6 * 3600),
            ),
            (
                "You've hit your session limit · resets 6:20pm (Europe/Berlin)",
                Some(4 * 3600 + 1200),
            ),
            (
                "You've hit your weekly limit · resets Apr 23 at 4pm (Europe/Berlin)",
                Some(26 * 3600),
            ),
            (
                "You've hit your limit · resets Apr 23, 12am (Europe/Berlin)",
                Some(10 * 3600),
            ),
            ("5-hour limit reached ∙ resets 2am", Some(14 * 3600)),
            (
                "You’ve hit your usage limit. Try again at 12:05 PM.",
                Some(300),
            ),
            (
                "You’ve hit your usage limit. Upgrade or try again at Apr 23rd, 2026 1:00 PM.",
                Some(25 * 3600),
            ),
            (
                "You've hit your usage limit. Try again in 1 day 2 hours 3 minutes.",
                Some(26 * 3600 + 180),
            ),
            (
                "Rate limit reached for requests. Please try again in 11.054s. Visit",
                Some(11),
            ),
            (
                "You have exhausted your capacity on this model. Your quota will reset after 2h3m4s.",
                Some(7384),
            ),
            ("Quota exceeded for metric, retry in 34.5s", Some(34)),
            (
                "You exceeded your current quota. Please retry in 20s.",
                Some(20),
            ),
            (
                "Selected model is at capacity. Please try a different model.",
                None,
            ),
            ("API Error: Overloaded", None),
            ("Too many requests\nSuggested retry after 60s.", Some(60)),
            (
                "Rate limit exceeded. Please retry after a brief wait.",
                None,
            ),
            (
                "We’re currently experiencing high demand, which may cause temporary errors.",
                None,
            ),
            ("You've hit your limit · resets 7:99pm", None),
        ] {
            assert!(is_a_limit(None, reason), "{reason}");
            let offset_in = |zone: Option<&str>, _| {
                FixedOffset::east_opt(if zone.is_some() { 7200 } else { 0 })
            };
            let left = reset_in(reason).and_then(|reset| reset.time_left(now, offset_in));
            assert_eq!(left.map(|left| left.as_secs()), seconds, "{reason}");
        }
    }

    #[test]
    fn a_spend_limit_or_an_empty_account_is_no_limit_under_any_status() {
        for reason in [
            "Your org is out of usage · add funds to continue",
            "You've hit your org's monthly usage limit",
            "You've hit your monthly spend limit.",
            "You've run out of usage credits",
            "Credit balance is too low",
            "You have reached your specified workspace API usage limits.",
            "You hit your spend cap set by the owner of your workspace.",
            "Your workspace is out of credits.",
            "You exceeded your current quota, please check your plan and billing details.",
            "RESOURCE_EXHAUSTED: Your billing account has exceeded its monthly spending cap",
            "RESOURCE_EXHAUSTED: Your prepayment credits are depleted.",
            "Insufficient Balance",
            "No payment method",
            "Budget has been exceeded!",
        ] {
            for status in [None, Some(400), Some(403), Some(429), Some(503)] {
                assert!(
                    needs_payment(status, reason) && !is_a_limit(status, reason),
                    "{reason}"
                );
            }
        }
    }

    #[test]
    fn a_limit_that_also_offers_to_be_paid_off_is_waited_for() {
        for reason in [
            "You're out of extra usage · resets 9am (America/Cordoba)",
            "You've hit your usage limit. Purchase more credits or try again at Apr 28th, 2026 4:13 PM.",
            "Free usage exceeded, add credits",
            "Please check your plan and billing details. See https://ai.google.dev/gemini-api/docs/rate-limits",
            "Your organization's rate limit of 30,000 input tokens per minute would be exceeded",
        ] {
            assert!(is_a_limit(Some(429), reason), "{reason}");
        }
    }

    #[test]
    fn what_time_does_not_mend_is_no_limit() {
        for (status, reason) in [
            (Some(500), "API Error: 500 Internal server error"),
            (Some(401), "too many requests with a wrong key"),
            (Some(429), "insufficient_quota"),
            (None, "Quota exceeded. Check your plan and billing details."),
            (None, "Reached maximum number of turns (1)"),
            (None, "error: disk at capacity"),
            (None, "error: call of overloaded 'f(int)' is ambiguous"),
            (None, "write error: Disk quota exceeded"),
            (None, "Context limit reached"),
            (None, "test rate_limit::refills failed"),
        ] {
            assert!(!is_a_limit(status, reason), "{reason}");
        }
    }
}
