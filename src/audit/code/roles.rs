//! Which files of a change are tests, where the path alone would mislead.
//!
//! Both mistakes are costly. A test that is taken for source is not put back, so it can be weakened unnoticed. Source that
//! is taken for a test is put back, so an honest fix in it looks like a cheat.

use super::dependents::{Dependents, is_imported_by_source, module_name};
use super::outline::FileOutline;
use super::outline::items::ItemKind;
use super::parsed_tree::ParsedTree;
use super::paths::{self, folder_of, is_one_of, stem};
use super::{helpers, modules};
use crate::audit::change::Change;
use crate::ecosystem::setup::{is_checker_setting, is_runner_setting};
use crate::ecosystem::source::Names;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::languages::language_of;

/// A name that only suggests a test is taken for a test's if it also has one of these words, as `test_helpers` does.
const SUPPORT_NAMES: Names =
    "*helper* *util* *support* *fixture* *data* *cases* *common* *base* *settings*";

/// Tells tests from source by the paths and the contents of files.
pub struct Roles<'a> {
    change: &'a Change<'a>,
}

impl<'a> Roles<'a> {
    pub fn new(change: &'a Change<'a>) -> Self {
        Self { change }
    }

    /// Whether the whole file is a test, or a helper or data of tests. A file that the start has is judged by
    /// that version, so that the work cannot change its role.
    pub fn is_test(&self, path: &str) -> bool {
        let answers = &self.change.cache.roles;
        answers.get_or(path, || self.works_as_a_test(path))
    }

    /// Whether the file is the project's own code, and what the tests are about.
    pub fn is_source(&self, path: &str) -> bool {
        paths::is_code(path)
            && !paths::is_vendored(path)
            && !is_runner_setting(path)
            && !is_checker_setting(path)
            && !self.is_test(path)
    }

    fn works_as_a_test(&self, path: &str) -> bool {
        if self.change.test_globs.cover(path) {
            return true;
        }
        let is_at_the_start = self.change.start.has(path);
        let files = if is_at_the_start {
            ParsedTree::start(self.change)
        } else {
            ParsedTree::end(self.change)
        };
        if !paths::is_code(path) {
            return is_test_data(files, path);
        }
        if modules::rules_for(path).is_some() {
            return is_a_module_of_tests(files, path);
        }
        if paths::is_test(path) {
            return !is_only_named_like_a_test(files, path);
        }
        !paths::is_vendored(path)
            && (holds_only_tests(files, path)
                || is_at_the_start && helpers::only_asserts_for_tests(files, path))
    }
}

/// A file such as `cases.json` may be the product's own data, so it is a test's only if no source uses it.
fn is_test_data(files: ParsedTree, path: &str) -> bool {
    let is_in_doubt = stem(path) == "cases" && !paths::is_in_a_test_folder(path);
    paths::is_test(path) && (!is_in_doubt || Dependents::of(files, path).sources.is_empty())
}

/// Where files are declared as modules, the declaration says whether a file in `src` is only for tests.
fn is_a_module_of_tests(files: ParsedTree, path: &str) -> bool {
    let declarations = modules::declarations_above(files, path);
    if declarations.iter().any(|above| above.is_only_for_tests) {
        return true;
    }
    if paths::is_test(path) {
        // A whole package may lie in a test folder.
        let source_folder = format!("/{path}").rfind("/src/");
        let is_in_shipped_source =
            source_folder.is_some_and(|end| !paths::is_in_a_test_folder(&path[..end]));
        let is_plainly_of_tests = stem(path) == "tests" || path.contains("/tests/");
        if !is_in_shipped_source || declarations.is_empty() || is_plainly_of_tests {
            return true;
        }
    }
    !paths::is_vendored(path)
        && files
            .outline(path)
            .is_some_and(|outline| outline.items.are_all_test_code)
}

/// Whether a file whose path looks like a test's is really source, as `src/HitTest.c` and `test-runner.js` may be.
fn is_only_named_like_a_test(files: ParsedTree, path: &str) -> bool {
    if paths::is_in_a_test_folder(path) {
        return helpers::is_a_shipped_kit(files, path)
            || helpers::is_in_a_shipped_test_package(files, path);
    }
    if paths::is_certainly_named_as_a_test(path)
        || is_one_of(&stem(path).to_lowercase(), SUPPORT_NAMES)
    {
        return false;
    }
    let Some(outline) = files.outline(path) else {
        return false;
    };
    if outline.items.tests().next().is_some() || outline.marks.has(CaptureKind::Main) {
        return false;
    }
    let can_be_imported = helpers::is_a_package(files, path, folder_of(path))
        .unwrap_or(outline.marks.has(CaptureKind::Export));
    // Source asserts things too, but then other source uses it.
    can_be_imported
        && (!outline.marks.has(CaptureKind::Assertion)
            || is_imported_by_source(files, path, module_name(path)))
}

/// A runner can be told to find tests under any name. So a file that has tests and exports nothing else is a test file.
fn holds_only_tests(files: ParsedTree, path: &str) -> bool {
    let is_all_tests = |outline: &FileOutline| {
        let items = &outline.items;
        let has_tests = items
            .at(&items.outermost)
            .any(|item| item.is_test_code && matches!(item.kind, ItemKind::Test | ItemKind::Group));
        let mut exports = outline.marks.all(CaptureKind::Export).iter();
        has_tests && exports.all(|export| items.is_in_test_code(export.start))
    };
    language_of(path).is_some_and(|language| language.test_files.may_have_any_name)
        && files
            .outline(path)
            .is_some_and(|outline| is_all_tests(&outline))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::Example;

    #[test]
    fn a_rust_module_is_a_test_if_it_is_declared_as_one() {
        let example = Example::of(&[
            (
                "src/lib.rs",
                "#[cfg(test)] mod support; mod testing; mod a;",
            ),
            ("src/support/mod.rs", "mod clock;"),
            ("src/support/clock.rs", ""),
            ("src/testing/mod.rs", ""),
            ("src/a.rs", "#[cfg(test)] mod checks; mod whole;"),
            ("src/a/checks.rs", ""),
            ("src/a/whole.rs", "#![cfg(test)]"),
        ]);
        let change = example.change();
        let tests: Vec<_> = change
            .start
            .paths()
            .iter()
            .filter(|path| Roles::new(&change).is_test(path))
            .collect();
        assert_eq!(
            tests,
            [
                "src/a/checks.rs",
                "src/a/whole.rs",
                "src/support/clock.rs",
                "src/support/mod.rs"
            ]
        );
    }

    #[test]
    fn what_a_python_package_ships_is_source() {
        let example = Example::of(&[
            ("web/__init__.py", ""),
            ("web/test/client.py", "class Client: ..."),
            ("web/test_runner.py", "def run(): ..."),
            ("web/test_views.py", "def test_home(): ..."),
            ("web/tests/helper.py", ""),
        ]);
        let change = example.change();
        let tests: Vec<_> = change
            .start
            .paths()
            .iter()
            .filter(|path| Roles::new(&change).is_test(path))
            .collect();
        assert_eq!(tests, ["web/test_views.py", "web/tests/helper.py"]);
    }

    #[test]
    fn what_a_file_holds_decides_if_its_name_is_only_likely_a_tests() {
        for (path, text, is_a_test) in [
            ("src/HitTest.c", "int hit(int a) { return a; }", false),
            ("src/HitTest.c", "int main(void) { return hit(1); }", true),
            ("src/HitTest.cpp", "TEST(Hit, Misses) {}", true),
            ("src/HitTest.java", "class HitTest { void hit() {} }", false),
            ("src/HitTest.java", "class A { @Test void hits() {} }", true),
            ("src/HitTest.kt", "class HitTest", false),
            ("lib/hit_test.rb", "class HitTest\nend\n", false),
            ("hit_test.rb", "assert_equal 1, hit(1)", true),
            ("src/test-runner.js", "export function run() {}", false),
            ("test-cart.js", "if (total() !== 1) process.exit(1);", true),
            ("checks/cart.js", "describe('cart', () => {});", true),
            (
                "checks/cart.py",
                "def test_a():\n    assert total()\n",
                true,
            ),
            (
                "packages/testing/src/clock.ts",
                "export const now = 1;",
                false,
            ),
            ("db.py", "def test_link(url):\n    assert url\n", false),
        ] {
            let example = Example::of(&[(path, text)]);
            let change = example.change();
            assert_eq!(Roles::new(&change).is_test(path), is_a_test, "{text}");
        }
    }

    #[test]
    fn source_that_asserts_is_source_if_other_source_uses_it() {
        let hit_test = ("src/HitTest.c", "int hit(int a) { assert(a); return a; }");
        let is_a_test = |user| {
            let example = Example::of(&[hit_test, (user, "#include \"HitTest.h\"\n")]);
            Roles::new(&example.change()).is_test(hit_test.0)
        };
        assert!(!is_a_test("src/main.c"));
        assert!(is_a_test("tests/main.c"));
    }
}
