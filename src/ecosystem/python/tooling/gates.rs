//! Finds the gates of a Python project. They run in the environment that the project uses, such as
//! uv's or a virtual one.

use toml_edit::{DocumentMut, Item};

use super::suite::{PythonSuite, suite_of};
use crate::ecosystem::tooling::gates::folder::{
    CommandRole, FoundCommand, ProjectFolder, is_plain_word, mentions, toml_value,
};
use crate::model::error::Result;

const RUNNERS: &str =
    "pytest py.test unittest tox nox hatch manage.py django django-admin run*tests.py";
const VIRTUAL_ENVIRONMENTS: [&str; 4] = [".venv", "venv", "env", ".env"];

struct PythonProject<'a> {
    folder: &'a ProjectFolder<'a>,
    pyproject: DocumentMut,
}

enum PythonEnvironment {
    Uv,
    /// A tool with a `run` command, such as poetry.
    Managed(&'static str),
    Virtual(&'static str),
    OnThePath,
}

pub fn commands(folder: &ProjectFolder) -> Result<Vec<FoundCommand>> {
    let project = PythonProject {
        folder,
        pyproject: folder.read_toml("pyproject.toml")?,
    };
    let Some(suite) = suite_of(folder)? else {
        return Ok(Vec::new());
    };
    // These runners name the tests that pass only if they are told to be verbose.
    let (tool, run) = match suite {
        PythonSuite::Pytest => ("pytest", format!("{} -v", project.pytest())),
        PythonSuite::Django => (
            "django",
            format!("{} manage.py test -v 2", project.python()),
        ),
        PythonSuite::Script(script) => ("python", format!("{} {script}", project.python())),
        PythonSuite::Tox => ("tox", format!("{} -e py", project.program("tox"))),
        PythonSuite::Unittest(arguments) => {
            let command = format!("{} -m unittest {arguments}", project.python());
            ("unittest", format!("{} -v", command.trim_end()))
        }
    };
    let mut found = vec![FoundCommand {
        known_as: vec![RUNNERS],
        leaves: Some("__pycache__/a.pyc"),
        ..folder.command(CommandRole::Test, tool, run)
    }];
    let ini_files = ["setup.cfg", "tox.ini"]
        .map(|name| folder.read(name).unwrap_or_default())
        .join("\n");
    if folder.has_one_of("ruff.toml .ruff.toml") || project.has("tool.ruff") {
        // The project's settings may turn on `fix`, and a gate must not change files.
        found.push(folder.command(
            CommandRole::Lint,
            "ruff",
            format!("{} check --no-fix", project.program("ruff")),
        ));
    } else if folder.has(".flake8") || ini_files.lines().any(|line| line.trim() == "[flake8]") {
        let skipped = project
            .virtual_environment()
            .map(|name| format!(" --extend-exclude {name}"))
            .unwrap_or_default();
        found.push(folder.command(
            CommandRole::Lint,
            "flake8",
            project.program("flake8") + &skipped,
        ));
    }
    // mypy can be called without arguments only if its settings say what to check.
    if project.has("tool.mypy.files") || project.has("tool.mypy.packages") {
        found.push(folder.command(CommandRole::Lint, "mypy", project.program("mypy")));
    }
    Ok(found)
}

impl PythonProject<'_> {
    fn has(&self, path: &str) -> bool {
        toml_value(&self.pyproject, path).is_some()
    }

    fn virtual_environment(&self) -> Option<&'static str> {
        VIRTUAL_ENVIRONMENTS
            .into_iter()
            .find(|name| self.folder.has(&format!("{name}/pyvenv.cfg")))
    }

    fn environment(&self) -> PythonEnvironment {
        let folder = self.folder;
        if folder.upwards().any(|above| above.has("uv.lock")) {
            PythonEnvironment::Uv
        } else if folder.has("poetry.lock") {
            PythonEnvironment::Managed("poetry")
        } else if let Some(name) = self.virtual_environment() {
            PythonEnvironment::Virtual(name)
        } else if self.has("tool.uv") {
            PythonEnvironment::Uv
        } else if self.has("tool.poetry") {
            PythonEnvironment::Managed("poetry")
        } else if folder.has("pdm.lock") {
            PythonEnvironment::Managed("pdm")
        } else if folder.has("Pipfile") {
            PythonEnvironment::Managed("pipenv")
        } else {
            PythonEnvironment::OnThePath
        }
    }

    fn python(&self) -> String {
        match self.environment() {
            PythonEnvironment::Uv => "uv run python".to_owned(),
            PythonEnvironment::Managed(tool) => format!("{tool} run python"),
            PythonEnvironment::Virtual(name) => format!("{name}/bin/python"),
            PythonEnvironment::OnThePath => "python3".to_owned(),
        }
    }

    /// Returns the command that starts pytest. It prefers `python -m pytest`, which lets the tests
    /// import from the project's folder.
    fn pytest(&self) -> String {
        let host = self.folder.project.host;
        // pipx installs a `pytest` that `python3` cannot import.
        let is_installed_separately =
            || host.has_program("pytest") && host.has_module("python3", "pytest", "") != Some(true);
        match self.environment() {
            PythonEnvironment::Uv => {
                format!("uv run{} python -m pytest", self.uv_flag_for("pytest"))
            }
            PythonEnvironment::OnThePath if is_installed_separately() => "pytest".to_owned(),
            _ => format!("{} -m pytest", self.python()),
        }
    }

    fn program(&self, name: &str) -> String {
        match self.environment() {
            PythonEnvironment::Uv => format!("uv run{} {name}", self.uv_flag_for(name)),
            PythonEnvironment::Managed(tool) => format!("{tool} run {name}"),
            PythonEnvironment::Virtual(folder)
                if self.folder.has(&format!("{folder}/bin/{name}")) =>
            {
                format!("{folder}/bin/{name}")
            }
            _ => name.to_owned(),
        }
    }

    /// Returns the flag that makes `uv run` install `package`, or an empty string if uv installs it
    /// anyway.
    fn uv_flag_for(&self, package: &str) -> String {
        let lists = |list: &Item| mentions(&list.to_string(), package);
        let by_default = [
            "project.dependencies",
            "dependency-groups.dev",
            "tool.uv.dev-dependencies",
        ];
        if by_default
            .into_iter()
            .filter_map(|path| toml_value(&self.pyproject, path))
            .any(lists)
        {
            return String::new();
        }
        let flag_for_group = |(flag, path): (&str, &str)| {
            let mut groups = toml_value(&self.pyproject, path)?.as_table_like()?.iter();
            groups
                .find(|(name, list)| is_plain_word(name) && lists(list))
                .map(|(name, _)| format!(" {flag} {name}"))
        };
        let places = [
            ("--group", "dependency-groups"),
            ("--extra", "project.optional-dependencies"),
        ];
        places
            .into_iter()
            .find_map(flag_for_group)
            .unwrap_or_else(|| format!(" --with {package}"))
    }
}
