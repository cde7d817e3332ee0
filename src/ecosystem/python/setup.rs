//! The files that decide what Python's build tools, test runners and linters do.

use crate::ecosystem::setup::{Manifest, ManifestFormat, ManifestKeys, SetupKnowledge};

pub static SETUP: SetupKnowledge = SetupKnowledge {
    package_files: "pyproject.toml setup.py setup.cfg",
    build_files: "hatch.toml uv.toml pixi.toml Pipfile",
    // Python loads the plugins that any package's metadata declares, and runs `.pth` files and
    // `sitecustomize.py`.
    runner_settings: "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py \
        .coveragerc sitecustomize.py usercustomize.py *.pth *.dist-info/* *.egg-info/entry_points.txt manage.py \
        unittest.cfg nose2.cfg",
    checker_settings: "ruff.toml .ruff.toml .flake8 tox.ini pylintrc .pylintrc mypy.ini .mypy.ini \
        pyrightconfig.json ty.toml .isort.cfg .bandit",
    tool_shadows: "pytest.py pytest/__*__.py _pytest.py _pytest/__init__.py pluggy.py pluggy/__init__.py \
        unittest.py unittest/__*__.py doctest.py coverage.py tox.py nose2.py ruff.py mypy.py mypy/__main__.py \
        flake8.py pylint.py black.py",
    dependency_lists: "*requirements*.txt *requirements*.in requirements/*.txt requirements/*.in constraints*.txt \
        uv.lock poetry.lock pdm.lock Pipfile.lock pylock*.toml environment.y*ml",
    manifests: &[
        Manifest {
            files: "pyproject.toml Pipfile",
            format: ManifestFormat::Toml(PYPROJECT_TOML),
        },
        Manifest {
            files: "setup.cfg",
            format: ManifestFormat::Text {
                dependencies: r"^(install_requires|tests_require) *=.*(\n[ \t]+.*)*",
                description: r"^\[metadata\](\n+[^\[\n].*)*",
            },
        },
        Manifest {
            files: "setup.py",
            format: ManifestFormat::Text {
                dependencies: r"\b(install_requires|tests_require) *= *\[([^\[\]]|\[[\w,-]*\])*\],?",
                description: r#"\bversion *= *["'][^"']*["']"#,
            },
        },
    ],
    local_dependency: r"(?m)^([\w-]+) *= *\{[^}]*\bpath *=",
    installers: r"\b((pip\w*|poetry|pipenv|pdm|rye)[)}]? (install|sync)|pip-sync|uvx?|tox|nox|(hatch|pixi) (run|test)|conda|docker)\b",
    plugin_declaration: r#"[\s"']-p[ ,"']+[\w.]+|pytest_plugins *=\s*(\[[^\]]*\]|\([^)]*\)|.*)|pytest11"?\](\n.+)*"#,
    interpreted_files: "*.py",
    entry_points: "__main__.py __init__.py main.py app.py cli.py server.py",
    checkers: "ruff, flake8, pylint, pyflakes, pycodestyle, pydocstyle, mypy, pyright, basedpyright, pyrefly, ty, \
        black, isort, bandit",
    runners: "pytest, py.test, unittest, doctest, nose2, tox, nox",
    wrappers: "python* -m, uvx, uv run, poetry run, pipenv run, pdm run, hatch run, rye run, pipx run, pixi run, \
        coverage run",
    task_runners: "poe, invoke",
    settings_options: "-p --settings",
    signs_of_a_missing_name: &[
        "NameError:",
        "ImportError:",
        "ImportError while",
        "has no attribute '",
    ],
    signs_of_a_missing_file: &["No module named"],
    ..SetupKnowledge::NONE
};

const PYPROJECT_TOML: ManifestKeys = ManifestKeys {
    dependencies: "project/dependencies project/optional-dependencies dependency-groups build-system/requires \
        tool/poetry/*dependencies tool/poetry/group tool/poetry/extras tool/uv/sources tool/uv/dev-dependencies \
        tool/pdm/dev-dependencies tool/hatch/envs/*/*dependencies packages dev-packages",
    description: "project/name project/version project/description project/readme project/license* \
        project/authors project/maintainers project/keywords project/classifiers project/urls \
        project/requires-python project/scripts tool/poetry/version tool/poetry/description",
    layout: "tool/setuptools tool/poetry/packages tool/hatch/build tool/uv/workspace tool/flit \
        tool/pytest/pythonpath tool/pytest/ini_options/pythonpath",
    test_dependencies: "",
};
