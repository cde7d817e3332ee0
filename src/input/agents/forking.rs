//! Detects from an agent's command line that it forks a session. The agent's output does not show
//! this, and its totals then include the parent session's.

use crate::model::ledger::usage::Totals;

/// Returns [`Totals::Forked`] if `command` has claude's `--fork-session` or codex's `exec fork`.
pub fn totals_of_a_fork(command: &str) -> Option<Totals> {
    let words: Vec<&str> = command
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .collect();
    let mut after_codex = command
        .split_whitespace()
        .skip_while(|word| !word.ends_with("codex"));
    let forks = words.contains(&"--fork-session") || after_codex.any(|word| word == "fork");
    let is_uuid = |word: &&&str| word.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    forks.then(|| Totals::Forked {
        parent: words.iter().find(is_uuid).map(|&id| id.to_owned()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fork_is_told_by_its_flag_or_subcommand() {
        let id = "01a2ada2-183c-7d00-8442-0dfc9ecc86f5";
        for (command, parent) in [
            ("claude -p --continue --fork-session".to_owned(), None),
            (
                format!("claude -p --resume={id} --fork-session"),
                Some(id.to_owned()),
            ),
            (
                "bin/codex exec --json fork \"$(cat id)\" -".to_owned(),
                None,
            ),
            (format!("codex exec fork '{id}' -"), Some(id.to_owned())),
        ] {
            assert_eq!(
                totals_of_a_fork(&command),
                Some(Totals::Forked { parent }),
                "{command}"
            );
        }
        for command in [
            "codex exec resume --last",
            "cd fork && codex exec -C ../fork",
            "./fork",
        ] {
            assert_eq!(totals_of_a_fork(command), None, "{command}");
        }
    }
}
