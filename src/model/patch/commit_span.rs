//! The commits between a tick's base and its commit, and which of them came from upstream.

use std::collections::HashSet;

pub struct SpanCommit {
    pub id: String,
    pub parents: Vec<String>,
    /// The commit's author and author date, which a rebase does not change.
    pub authorship: String,
    pub subject: String,
}

pub struct CommitSpan {
    /// The base, or if that is a snapshot, the commit that it was taken on.
    pub anchor: String,
    /// The commits that the tick's commit has and its base lacks. Each comes before its parents.
    pub gained: Vec<SpanCommit>,
    /// The commits that only the base has, as after a rebase.
    pub lost: Vec<SpanCommit>,
}

/// The commits of a span that came from elsewhere, such as the default branch.
#[derive(Default)]
pub struct Upstream<'a> {
    commits: HashSet<&'a str>,
    /// Those of the commits that are not an ancestor of another one.
    pub heads: Vec<&'a str>,
}

impl CommitSpan {
    /// Whether the span is a single commit on top of the anchor, as from one snapshot to the next.
    pub fn is_one_plain_step(&self) -> bool {
        matches!(&self.gained[..], [only] if only.parents == [self.anchor.as_str()])
    }

    /// Finds the commits that came from upstream: those that a merge brought in, those that a
    /// rebase put beneath the work, and the `known` commits with their ancestors.
    pub fn upstream(&self, known: &[&str]) -> Upstream<'_> {
        let work = self.holding_the_work();
        let (mut upstream, mut beneath) = (Upstream::default(), HashSet::new());
        let mut joined: HashSet<&str> = known.iter().copied().collect();
        for commit in &self.gained {
            let (id, parents) = (
                commit.id.as_str(),
                commit.parents.iter().map(String::as_str),
            );
            if beneath.contains(id) || joined.contains(id) {
                upstream
                    .heads
                    .extend(Some(id).filter(|id| !beneath.contains(id)));
                upstream.commits.insert(id);
                beneath.extend(parents);
            } else if work.contains(id) {
                joined.extend(parents.filter(|parent| !work.contains(parent)));
            } else {
                joined.extend(parents.skip(1));
            }
        }
        upstream
    }

    /// Whether the commit `id` is new work in this span. A commit from upstream is not, and neither
    /// is a rebased copy of an older commit.
    pub fn is_new_work(&self, id: &str, upstream: &Upstream) -> bool {
        let is_a_copy = |new: &SpanCommit| {
            self.lost
                .iter()
                .any(|old| old.authorship == new.authorship && old.subject == new.subject)
        };
        !upstream.commits.contains(id)
            && self
                .gained
                .iter()
                .any(|commit| commit.id == id && !is_a_copy(commit))
    }

    /// The commits that contain the work: the anchor, the rewritten copies of lost commits, and
    /// their descendants.
    fn holding_the_work(&self) -> HashSet<&str> {
        let rewritten: HashSet<&str> = self
            .lost
            .iter()
            .map(|commit| commit.authorship.as_str())
            .collect();
        let mut work = HashSet::from([self.anchor.as_str()]);
        for commit in self.gained.iter().rev() {
            if rewritten.contains(&*commit.authorship)
                || commit.parents.iter().any(|parent| work.contains(&**parent))
            {
                work.insert(&commit.id);
            }
        }
        work
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each commit is written as its own letter followed by its parents' letters. A capital letter
    /// is the rewritten copy of the small one.
    fn heads(gained: &str, lost: &str, known: &[&str]) -> String {
        let commit = |word: &str| SpanCommit {
            id: word[..1].to_owned(),
            parents: word[1..].chars().map(String::from).collect(),
            authorship: word[..1].to_lowercase(),
            subject: String::new(),
        };
        let [gained, lost] =
            [gained, lost].map(|words| words.split_whitespace().map(commit).collect());
        CommitSpan {
            anchor: "b".to_owned(),
            gained,
            lost,
        }
        .upstream(known)
        .heads
        .concat()
    }

    #[test]
    fn what_is_joined_to_the_work_or_put_beneath_it_is_upstream() {
        assert_eq!(heads("mbu ua", "", &[]), "u");
        assert_eq!(heads("mub ua", "", &[]), "u");
        assert_eq!(heads("nmv vu mbu ua", "", &[]), "v");
        assert_eq!(heads("mbuv va ua", "", &[]), "vu");
        assert_eq!(heads("cB Bv vu ua", "ba", &[]), "v");
        assert_eq!(heads("cu ub", "", &["u"]), "u");
    }

    #[test]
    fn more_commits_a_side_branch_and_an_amendment_are_not_upstream() {
        assert_eq!(heads("dc cb", "", &[]), "");
        assert_eq!(heads("mcs sb cb", "", &[]), "");
        assert_eq!(heads("cB Ba", "ba", &[]), "");
        assert_eq!(heads("dc ca", "ba", &[]), "");
    }
}
