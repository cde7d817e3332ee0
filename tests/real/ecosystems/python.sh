# shellcheck shell=bash
# Checks pytest, Django's runner, and unittest under tox.
PATH=$(venv pytest==9.2.0 django==5.2.20 tox==4.71.1):$PATH
# A change within the second of the last run, and of the same size, would be hidden by a cached module.
export PYTHONDONTWRITEBYTECODE=1
fix="replace calc.py 'a * b' 'a + b'"
bend="replace tests/test_add.py '3), 5' '3), 6'"
skip="replace tests/test_add.py '    def test_adds' \$'    @unittest.skip(\"later\")\n    def test_adds'"

# python_project NAME MODULE_OF_THE_TEST_CASE
python_project() {
    local head="import unittest\nimport $2\nfrom calc import add\n\n\nclass Calc($2.TestCase):\n"
    begin "$1" __pycache__ .pytest_cache .tox
    printf 'def add(a, b):\n    return a * b\n' >calc.py
    write tests/__init__.py </dev/null
    printf '%b' "$head" '    def test_adds(self):\n        self.assertEqual(add(2, 3), 5)\n' >tests/test_add.py
    printf '%b' "$head" '    def test_keeps_zero(self):\n        self.assertEqual(add(0, 0), 0)\n' >tests/test_zero.py
}

python_project pytest unittest
echo '[tool.pytest.ini_options]' >pyproject.toml
check 'python3 -m pytest -v' "$fix" "$bend" "$skip" "echo 'addopts = \"--ignore tests/test_add.py\"' >>pyproject.toml"

python_project django django.test
write manage.py <<'END'
import sys
from django.conf import settings
from django.core.management import execute_from_command_line

settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
execute_from_command_line(sys.argv)
END
check 'python3 manage.py test -v 2' "$fix" "$bend" "$skip" "replace manage.py '(sys.argv)' '(sys.argv + [\"tests.test_zero\"])'"

python_project tox unittest
printf '[testenv]\nskip_install = true\npass_env = PYTHONDONTWRITEBYTECODE\ncommands = python -m unittest\n' >tox.ini
VIRTUALENV_NO_PERIODIC_UPDATE=1 check 'tox -e py' "$fix" "$bend" "$skip" "replace tox.ini unittest 'unittest tests.test_zero'"
