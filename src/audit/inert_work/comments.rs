//! Recognising an edit to a source file that changes only its layout, and comments that are written for people.
//!
//! Some comments are written for a tool, as `//go:build` and `# pragma: no cover` are. No list of them could be
//! complete, so a line counts as such a directive whenever it looks like one.

use crate::audit::change::Change;
use crate::audit::code::outline::FileOutline;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::roles::Roles;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::patterns::table_pattern;

/// Matches a line of a comment, with its comment sign, that a tool may act on.
const DIRECTIVE: &str = r#"(?x)
      ^[/\#*!]+[^/\#*!\s]                                 # no space after the sign: //go:build
    | ^[/\#*!\s]*([+<:]\w|-\*-|[a-z][\w.-]*:)             # a keyword comes first: +build, type: ignore
    | (?i:ignore|disable|enable|nocov|coverage|lint|_excl_)
    | @\w | >>> | ``` | \(.*;                             # an annotation, an example that is run, or code
"#;
/// The tags of documentation that no test runner, compiler or linter acts on.
const TAGS_FOR_PEOPLE: &str =
    r"@(param|returns?|throws|raise|see|since|example|author|note|link|code)\b";

/// Whether the file is source, and differs only in its layout and in comments that are no directives.
pub fn are_all_that_changed(change: &Change, path: &str) -> bool {
    let outline_in = |files: ParsedTree| {
        let outline = files.outline(path)?;
        let is_read_well = outline.errors.is_empty() && !outline.marks.has(CaptureKind::Misread);
        is_read_well.then_some(outline)
    };
    if !Roles::new(change).is_source(path) {
        return false;
    }
    let (Some(then), Some(now)) = (
        outline_in(ParsedTree::start(change)),
        outline_in(ParsedTree::end(change)),
    ) else {
        return false;
    };
    let (old, new) = (ReadByTools::of(&then), ReadByTools::of(&now));
    // If the text is the same, then the file's mode has changed.
    then.code.text != now.code.text
        && old.directives == new.directives
        && (old.tokens == new.tokens || has_only_another_layout(&then, &now))
}

/// Whether two versions of a test file differ only in their layout, and in a heading such as a licence. Its other
/// comments must stay, since they may say what a test expects, as `// Output:` does in Go.
pub fn differ_only_in_heading_or_layout(then: &FileOutline, now: &FileOutline) -> bool {
    fn below_the_heading(outline: &FileOutline) -> impl Iterator<Item = (usize, &str)> {
        let code = outline.code.offset_of(0)..outline.whole().end;
        let comments = outline.marks.within(CaptureKind::Comment, &code);
        comments
            .iter()
            .map(|it| (outline.code.index_from(it.start), outline.text(it)))
    }
    // A file with no test may be a linter's test case, whose heading says what is expected.
    then.items.tests().next().is_some()
        && then.code.text != now.code.text
        && has_only_another_layout(then, now)
        && below_the_heading(then).eq(below_the_heading(now))
        && ReadByTools::of(then).directives == ReadByTools::of(now).directives
}

/// The fingerprint passes over a trailing comma, which may be all that makes a tuple, so the tokens are counted too.
fn has_only_another_layout(then: &FileOutline, now: &FileOutline) -> bool {
    let [then, now] =
        [then, now].map(|it| (it.code.fingerprint(&it.whole()), it.code.tokens.len()));
    then == now
}

/// The parts of a file that a compiler or another tool acts on.
struct ReadByTools<'a> {
    /// Every token but the docstrings. The first one of each line has its indentation.
    tokens: Vec<(&'a str, Option<&'a str>)>,
    /// Each directive, after the number of tokens that come before it.
    directives: Vec<(usize, &'a str)>,
}

impl<'a> ReadByTools<'a> {
    fn of(outline: &'a FileOutline) -> Self {
        let (code, marks) = (&outline.code, &outline.marks);
        // A string with a prefix may hold code, as an f-string does.
        let is_a_docstring = |index: usize| {
            let docs = marks.around(CaptureKind::InnerDoc, code.offset_of(index));
            docs.is_some() && code.at(index).starts_with(['"', '\''])
        };
        let (docstrings, others): (Vec<usize>, Vec<usize>) =
            code.all_indexes().partition(|&index| is_a_docstring(index));
        let with_its_indentation = |&index: &usize| {
            let lead = code.lead_of(code.offset_of(index));
            (code.at(index), lead.trim().is_empty().then_some(lead))
        };

        let mut directives = Vec::new();
        let docstrings = docstrings.iter().map(|&index| code.span_of(index));
        let comments = marks.all(CaptureKind::Comment).iter().cloned();
        for comment in comments.chain(docstrings) {
            let tokens_before = others.partition_point(|&it| code.offset_of(it) < comment.start);
            let lines = outline.text(&comment).lines().map(str::trim);
            let found = lines.filter(|line| is_a_directive(line));
            directives.extend(found.map(|line| (tokens_before, line)));
        }
        Self {
            tokens: others.iter().map(with_its_indentation).collect(),
            directives,
        }
    }
}

fn is_a_directive(line: &str) -> bool {
    table_pattern(DIRECTIVE).is_match(&table_pattern(TAGS_FOR_PEOPLE).replace_all(line, "tag"))
}
