//! The hits of `loopdb search`, for a terminal.

use super::phrases;
use super::style::{Screen, Tone, fit, harmless};
use crate::model::queries::search::{SearchHit, SearchScope};
use crate::model::text::short_commit;

pub fn hits(screen: Screen, scope: SearchScope, hits: &[SearchHit]) -> String {
    if hits.is_empty() {
        let searched = match scope {
            SearchScope::Output => "gate output or the failing tests",
            SearchScope::Diffs => "patches",
            SearchScope::Logs => "logs",
        };
        return format!("No match in the kept {searched}.\n");
    }
    let one = |hit: &SearchHit| {
        let mut out = String::new();
        // If the gate also went green at the commit where the text went away, "fixed by" says more than "gone at".
        let end = match (hit.gone_at.as_deref(), hit.fixed_by.as_deref()) {
            (Some(gone_at), fixed_by) if fixed_by != Some(gone_at) => Some(("gone at", gone_at)),
            (_, fixed_by) => fixed_by.map(|commit| ("fixed by", commit)),
        };
        let place = [
            Some(screen.paint(Tone::Strong, format_args!("issue {}", fit(&hit.issue, 40)))),
            Some(format!("tick {}", hit.tick)),
            hit.file
                .as_ref()
                .or(hit.gate.as_ref())
                .map(|name| fit(name, if hit.file.is_some() { screen.width } else { 32 })),
            hit.recorded_at
                .as_deref()
                .map(|stamp| screen.paint(Tone::Faint, harmless(&phrases::minute(stamp)))),
            end.map(|(words, id)| {
                screen.paint(
                    Tone::Good,
                    format_args!("{words} {}", harmless(short_commit(id))),
                )
            }),
        ];
        screen.flow(&mut out, "", " · ", place.into_iter().flatten());
        screen.wrap(&mut out, "  ", "  ", &harmless(&hit.excerpt));
        out
    };
    hits.iter().map(one).collect::<Vec<_>>().join("\n")
}
