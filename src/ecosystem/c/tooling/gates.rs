//! Finds the gate of a CMake project, which configures it, builds it and runs ctest.

use std::collections::BTreeSet;

use crate::ecosystem::tooling::gates::folder::{
    CommandRole, FoundCommand, ProjectFolder, is_plain_word,
};
use crate::model::error::Result;
use crate::model::paths::{folder_of, is_one_of};

const MANIFEST: &str = "CMakeLists.txt";
const PROGRAMS: &str = "cmake ctest";
const OTHER_BUILDS: &str = "Makefile GNUmakefile configure.ac meson.build";
/// Folders whose tests are not the project's own.
const FOREIGN_FOLDERS: &str =
    "third_party third-party 3rdparty thirdparty vendor external extern deps example*";

pub fn commands(folder: &ProjectFolder) -> Result<Vec<FoundCommand>> {
    if !folder.has(MANIFEST) {
        return Ok(Vec::new());
    }
    // Many projects offer a CMake build to their users, but run their own tests with another build.
    let ci_uses_cmake = folder.is_checked_by("cmake") || folder.is_checked_by("ctest");
    if !ci_uses_cmake && !folder.ci_commands().is_empty() && folder.has_one_of(OTHER_BUILDS) {
        return Ok(Vec::new());
    }
    let Some(tested) = folder_that_enables_tests(folder) else {
        if folder
            .files()
            .any(|file| is_one_of(file, "test*/*.c test*/*.cc test*/*.cpp"))
        {
            folder.warn(
                MANIFEST,
                "it registers no tests with ctest, so it gets no gate",
            );
        }
        return Ok(Vec::new());
    };
    // A folder called `build` may hold the project's own scripts.
    let (build, leaves) = if folder.files().any(|file| file.starts_with("build/"))
        && !folder.has("build/CMakeCache.txt")
    {
        ("cmake-build-tests", "cmake-build-tests/CMakeCache.txt")
    } else {
        ("build", "build/CMakeCache.txt")
    };
    let switches: String = test_switches(folder)?
        .iter()
        .map(|name| format!(" -D{name}=ON"))
        .collect();
    let tests = format!("{build}/{tested}");
    let run = format!(
        "cmake -S . -B {build}{switches} && cmake --build {build} && \
         ctest --test-dir {} --output-on-failure --no-tests=error",
        tests.trim_end_matches('/')
    );
    Ok(vec![FoundCommand {
        known_as: vec![PROGRAMS],
        leaves: Some(leaves),
        outranks_make: ci_uses_cmake,
        ..folder.command(CommandRole::Test, "ctest", run)
    }])
}

/// Returns the topmost folder that calls `enable_testing()`, which is empty for the project's own
/// folder. ctest finds only the tests at and below that folder.
fn folder_that_enables_tests<'a>(folder: &ProjectFolder<'a>) -> Option<&'a str> {
    let enables_tests = |file: &&str| {
        let text = folder.read(file).unwrap_or_default();
        calls(&text, "enable_testing").next().is_some()
            || calls(&text, "include").any(|arguments| arguments.trim() == "CTest")
    };
    let own_files = folder.files().filter(|file| {
        is_one_of(file, "CMakeLists.txt */CMakeLists.txt *.cmake")
            && !file.split('/').any(|name| is_one_of(name, FOREIGN_FOLDERS))
    });
    // A `.cmake` file runs in the folder that includes it, which is usually the top one.
    let folder_for = |file: &'a str| {
        if file.ends_with(".cmake") {
            ""
        } else {
            folder_of(file)
        }
    };
    let folders = own_files.filter(enables_tests).map(folder_for);
    folders
        .filter(|path| is_plain_word(path))
        .min_by_key(|path| path.len())
}

/// Returns the CMake options that switch the tests on, such as `SHOP_BUILD_TESTS`. Options that are
/// on by default are left out.
fn test_switches(folder: &ProjectFolder) -> Result<BTreeSet<String>> {
    let mut text = folder.read(MANIFEST)?;
    for file in folder
        .files()
        .filter(|file| is_one_of(file, "cmake/*ptions.cmake"))
    {
        text.push_str(&folder.read(file)?);
    }
    let options = calls(&text, "option").chain(calls(&text, "cmake_dependent_option"));
    let switch = |arguments: &str| {
        let name = arguments.split_whitespace().next()?;
        let default = arguments.rsplit('"').next()?.trim();
        let is_on = ["ON", "TRUE", "YES", "1"]
            .iter()
            .any(|word| default.eq_ignore_ascii_case(word));
        (switches_tests_on(name) && is_plain_word(name) && !is_on).then(|| name.to_owned())
    };
    Ok(options.filter_map(switch).collect())
}

/// True for `SHOP_TEST` and `shop_build_unit_tests`, but not for `SHOP_NO_TESTS` or
/// `SHOP_BUILD_CUDA_TESTS`.
fn switches_tests_on(option: &str) -> bool {
    let option = option.to_ascii_lowercase();
    let parts: Vec<&str> = option.split('_').collect();
    let is_negative = parts
        .iter()
        .any(|part| is_one_of(part, "no disable skip without"));
    let subject = "test tests testing unittest* buildtest*";
    !is_negative
        && match parts[..] {
            [last] | [_, last] => is_one_of(last, subject),
            [.., verb, last] => {
                is_one_of(last, subject) && is_one_of(verb, "build enable with unit")
            }
            [] => false,
        }
}

/// Returns the arguments of each call of a CMake command. Only calls at the start of a line count.
fn calls<'a>(text: &'a str, command: &'a str) -> impl Iterator<Item = &'a str> {
    text.match_indices('(').filter_map(move |(open, _)| {
        let before = text[..open].trim_end_matches(' ');
        let name_start = before.len().checked_sub(command.len())?;
        let is_the_command = before.get(name_start..)?.eq_ignore_ascii_case(command);
        let indentation = before[..name_start].trim_end_matches([' ', '\t']);
        if !is_the_command || !(indentation.is_empty() || indentation.ends_with('\n')) {
            return None;
        }
        // An option's quoted description may contain parentheses.
        let (arguments, mut is_quoted) = (&text[open + 1..], false);
        let close = arguments.find(|c| {
            is_quoted ^= c == '"';
            c == ')' && !is_quoted
        })?;
        Some(&arguments[..close])
    })
}
