//! Recognises how pnpm, yarn, turbo, nx and lerna show which package a line of output belongs to.

use crate::ecosystem::tooling::results::tasks::{TaskFormat, TaskMark};

pub const FORMATS: &[TaskFormat] = &[
    TaskFormat {
        header: "",
        mark: pnpm_parallel,
        signs: &[" workspace projects"],
    },
    TaskFormat {
        header: "Scope: ",
        mark: pnpm_sequential,
        signs: &[],
    },
    TaskFormat {
        header: "",
        mark: yarn,
        signs: &[],
    },
    TaskFormat {
        header: "",
        mark: turbo,
        signs: &[": cache miss, ", ": cache hit", ": cache bypass, "],
    },
    TaskFormat {
        header: "   • Packages in scope: ",
        mark: turbo_in_github_actions,
        signs: &["• Packages in scope: "],
    },
    TaskFormat {
        header: "",
        mark: nx,
        signs: &["\n> nx run "],
    },
    TaskFormat {
        header: " Lerna (powered by Nx) ",
        mark: lerna,
        signs: &["Lerna (powered by Nx)"],
    },
];

/// `packages/web test$ jest` begins a task whose lines start with `packages/web test:`.
fn pnpm_parallel(line: &str) -> Option<TaskMark> {
    if line.contains("ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL") {
        return Some(TaskMark::GivesUp);
    }
    let (task, _command) = line.split_once("$ ")?;
    let (folder, script) = task.split_once(' ')?;
    (is_a_name(folder) && is_a_name(script)).then(|| task_with_prefix(folder, task))
}

/// When pnpm runs one package at a time, it prints `> web@1.0.0 test /repo/packages/web` and uses
/// no prefix. The checkout's path is later removed from the suite, which leaves the same folder as
/// in a parallel run.
fn pnpm_sequential(line: &str) -> Option<TaskMark> {
    let (package, rest) = line.strip_prefix("> ")?.split_once(' ')?;
    let (_script, folder) = rest.split_once(' ')?;
    (package.contains('@') && folder.starts_with('/')).then(|| task_with_plain_lines(folder, None))
}

/// `yarn workspaces foreach --verbose` starts each line with `[web]:`, and does not always announce
/// a task first.
fn yarn(line: &str) -> Option<TaskMark> {
    if line.starts_with("The command failed in workspace ") {
        return Some(TaskMark::GivesUp);
    }
    let (package, _) = line.strip_prefix('[')?.split_once("]: ")?;
    let is_a_package = is_a_name(package) && !package.contains(char::is_uppercase);
    is_a_package.then(|| task_with_prefix(package, &format!("[{package}]")))
}

/// `web:test: cache miss, executing 560beed4` is the first of the lines that start with
/// `web:test:`.
fn turbo(line: &str) -> Option<TaskMark> {
    if line.starts_with(" ERROR  run failed: ") {
        return Some(TaskMark::GivesUp);
    }
    let (task, status) = line.split_once(": cache ")?;
    let is_a_status = ["miss, ", "hit, ", "hit (", "bypass, "]
        .iter()
        .any(|word| status.starts_with(word));
    (is_a_status && is_a_name(task)).then(|| task_with_prefix(package_of(task), task))
}

/// In GitHub Actions, turbo puts a passing task under `::group::web:test`, and a failing one under
/// a line with only `web:test`.
fn turbo_in_github_actions(line: &str) -> Option<TaskMark> {
    if line == "::endgroup::" || line.starts_with(" Tasks:  ") {
        return Some(TaskMark::Ends);
    }
    let task = line.strip_prefix("::group::").unwrap_or(line);
    let (package, script) = task.split_once(':')?;
    let is_a_task = is_a_name(package) && is_a_name(script) && script.starts_with("test");
    is_a_task.then(|| task_with_plain_lines(package, None))
}

/// `> nx run web:test` precedes a task's output. With `--output-style=stream`, the task's lines
/// start with `web:` instead.
fn nx(line: &str) -> Option<TaskMark> {
    if line.starts_with(" NX   ") || line == "::endgroup::" {
        return Some(TaskMark::Ends);
    }
    // In GitHub Actions, the line begins with `::group::` and a check mark or a cross.
    let heading = match line.strip_prefix("::group::") {
        Some(group) => &group[group.find("> nx run ")?..],
        None => line,
    };
    nx_task(heading.strip_prefix("> nx run ")?)
}

/// lerna runs its tasks through nx, and prints `> web:test` before each.
fn lerna(line: &str) -> Option<TaskMark> {
    if line.starts_with(" Lerna (powered by Nx) ") {
        return Some(TaskMark::Ends);
    }
    nx_task(line.strip_prefix("> ")?)
}

fn nx_task(heading: &str) -> Option<TaskMark> {
    let task = heading
        .split(' ')
        .next()
        .filter(|task| task.contains(':'))?;
    let package = package_of(task);
    is_a_name(package).then(|| task_with_plain_lines(package, Some(format!("{package}:"))))
}

fn task_with_prefix(package: &str, label: &str) -> TaskMark {
    TaskMark::Begins {
        package: package.to_owned(),
        prefix: Some(format!("{label}:")),
        owns_plain_lines: false,
    }
}

fn task_with_plain_lines(package: &str, prefix: Option<String>) -> TaskMark {
    TaskMark::Begins {
        package: package.to_owned(),
        prefix,
        owns_plain_lines: true,
    }
}

/// Returns `web` for the task `web:test:unit`.
fn package_of(task: &str) -> &str {
    task.split_once(':').map_or(task, |(package, _)| package)
}

/// True if this could be the name of a package, a package's folder or a script.
fn is_a_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || "@/._-:+~".contains(c);
    !name.is_empty() && !name.ends_with(':') && name.chars().all(is_allowed)
}
