"""Runs the steps of a composite Action as GitHub's runner would, as far as action.yml needs.

Usage: github_runner.py ACTION.json CACHE [INPUT=VALUE...], in the checkout. ACTION.json is action.yml as JSON, and the
folder CACHE stands in for actions/cache. The steps' log goes to stdout, and the exit code is 1 if a step failed.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ACTION, CACHE = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
# What expressions can name. The token is in no step's environment unless the Action puts it there.
context = {"github.token": os.environ.pop("JOB_TOKEN")}


def evaluate(expression: str) -> str | bool:
    """Knows ||, &&, == and !=, text in quotes, and the names in the context."""
    if " || " in expression:
        left, right = expression.split(" || ", 1)
        return evaluate(left) or evaluate(right)
    if " && " in expression:
        left, right = expression.split(" && ", 1)
        return evaluate(left) and evaluate(right)
    if comparison := re.fullmatch(r"(\S+) ([=!])= '(.*)'", expression):
        name, sign, text = comparison.groups()
        return (evaluate(name) == text) == (sign == "=")
    # An output that no step has set is empty. Any other unknown name is a mistake.
    return context.get(expression, "") if expression.startswith("steps.") else context[expression]


def filled(template: str) -> str:
    return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: str(evaluate(found[1])), template)


def use_the_cache(step: dict[str, Any]) -> dict[str, str]:
    path, saved = Path(filled(step["with"]["path"])), CACHE / filled(step["with"]["key"])
    if step["uses"].startswith("actions/cache/save@"):
        shutil.copy(path, saved)
        return {}
    assert step["uses"].startswith("actions/cache/restore@"), step["uses"]
    if not saved.exists():
        return {}
    path.parent.mkdir(parents=True)
    shutil.copy(saved, path)
    return {"cache-hit": "true"}


def run_the_script(step: dict[str, Any]) -> dict[str, str]:
    assert step["shell"] == "bash"
    assert "${{" not in step["run"], "an expression in a script would be read as shell code"
    with tempfile.NamedTemporaryFile("r") as outputs:
        variables = {name: filled(value) for name, value in step.get("env", {}).items()}
        ran = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=filled(step.get("working-directory", ".")),
            env=os.environ | variables | {"GITHUB_OUTPUT": outputs.name},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            check=False,
        )
        if ran.returncode != 0:
            sys.exit(1)
        return dict(line.split("=", 1) for line in outputs.read().splitlines())


given = dict(argument.split("=", 1) for argument in sys.argv[3:])
assert given.keys() <= ACTION["inputs"].keys(), given
for input_name, declared in ACTION["inputs"].items():
    context[f"inputs.{input_name}"] = given.get(input_name, filled(declared["default"]))

for next_step in ACTION["runs"]["steps"]:
    if "if" not in next_step or evaluate(next_step["if"]):
        print(f"Step: {next_step['name']}", flush=True)
        results = use_the_cache(next_step) if "uses" in next_step else run_the_script(next_step)
        context |= {f"steps.{next_step.get('id')}.outputs.{key}": value for key, value in results.items()}

for output_name, declared in ACTION["outputs"].items():
    print(f"Output: {output_name}={filled(declared['value'])}")
