//! Finds the gates of a Ruby gem or application. They run through Bundler if the project has a
//! Gemfile.

use crate::ecosystem::tooling::gates::folder::{
    CommandRole, FoundCommand, ProjectFolder, mentions,
};
use crate::model::error::Result;
use crate::model::paths::{file_name, is_one_of};

/// At most this many spec files are read to learn which runner they are written for.
const MAX_SAMPLED_FILES: usize = 20;

pub fn commands(folder: &ProjectFolder) -> Result<Vec<FoundCommand>> {
    let (specs, tests) = (test_files(folder, "spec/"), test_files(folder, "test/"));
    if specs.is_empty() && tests.is_empty() {
        return Ok(Vec::new());
    }
    let bundler = if folder
        .upwards()
        .any(|above| above.has_one_of("Gemfile gems.rb"))
    {
        "bundle exec "
    } else {
        ""
    };
    let test = |tool, run: &str| FoundCommand {
        known_as: vec!["rake rspec rails ruby"],
        ..folder.command(CommandRole::Test, tool, run)
    };
    let mut found = Vec::new();
    let uses_rspec = !specs.is_empty() && uses_rspec(folder, &specs)?;
    if uses_rspec {
        found.push(test("rspec", &format!("{bundler}rspec")));
    }
    if !tests.is_empty() || !uses_rspec {
        let run = if folder.has("bin/rails") && !tests.is_empty() {
            "bin/rails test".to_owned()
        } else if let Some(task) = rake_task(&folder.read("Rakefile")?) {
            format!("{bundler}rake {task}")
        } else {
            let tests = if tests.is_empty() { "spec" } else { "test" };
            let files = format!("./{tests}/**/{{test_*,spec_*,*_test,*_spec}}.rb");
            format!(
                r#"{bundler}ruby -Ilib -I{tests} -e 'Dir["{files}"].sort.each {{ |file| require file }}'"#
            )
        };
        found.push(test("minitest", &run));
    }
    if folder
        .files()
        .any(|file| is_one_of(file, "features/step_definitions/*.rb"))
    {
        found.push(folder.command(CommandRole::Test, "cucumber", format!("{bundler}cucumber")));
    }
    // Some projects keep a `.rubocop.yml` only for a service that reviews their pull requests.
    if folder.has(".rubocop.yml")
        && (mentions(&dependencies(folder)?, "rubocop") || folder.is_checked_by("rubocop"))
    {
        found.push(folder.command(CommandRole::Lint, "rubocop", format!("{bundler}rubocop")));
    }
    Ok(found)
}

fn test_files<'a>(folder: &ProjectFolder<'a>, start: &str) -> Vec<&'a str> {
    let is_a_test = |name| {
        is_one_of(name, "*_spec.rb *_test.rb test_*.rb spec_*.rb") && !name.ends_with("_helper.rb")
    };
    let files = folder.files();
    files
        .filter(|file| file.starts_with(start) && is_a_test(file_name(file)))
        .collect()
}

fn dependencies(folder: &ProjectFolder) -> Result<String> {
    folder.read_all("Gemfile gems.rb *.gemspec")
}

/// True if the specs are written for rspec. minitest has specs too, and also keeps them in `spec/`.
fn uses_rspec(folder: &ProjectFolder, specs: &[&str]) -> Result<bool> {
    if folder.has(".rspec") || mentions(&dependencies(folder)?, "rspec") {
        return Ok(true);
    }
    let mut sample = specs
        .iter()
        .copied()
        .take(MAX_SAMPLED_FILES)
        .chain(["spec/spec_helper.rb"]);
    Ok(!sample.any(|file| {
        folder
            .read(file)
            .is_ok_and(|text| mentions(&text, "minitest"))
    }))
}

/// Returns the task of a Rakefile that runs the tests.
fn rake_task(rakefile: &str) -> Option<&'static str> {
    let has_line = |patterns: &str| {
        let mut lines = rakefile
            .lines()
            .map(|line| line.replace([' ', '(', ')', '\'', '"', ':'], ""));
        lines.any(|line| !line.starts_with('#') && is_one_of(&line, patterns))
    };
    if has_line("tasktest tasktestdo* tasktest=>* tasktest[* tasktest{* Hoe.spec*") {
        Some("test")
    } else if has_line("*TestTask.newspec* *TestTask.createspec*") {
        Some("spec")
    } else {
        has_line("*TestTask.new *TestTask.create *TestTask.*test* *TestTask.*do* *TestTask.*{*")
            .then_some("test")
    }
}
