# shellcheck shell=bash
# Checks the readers of pytest and unittest.
PATH=$(venv pytest==9.2.0 pytest-xdist==3.9.0 pytest-rerunfailures==16.7 unittest-xml-reporting==4.0.0):$PATH
mkdir pytest unittest

cd pytest || exit
pytest_project
# A test that passes and then fails in its teardown is counted as both, and JUnit lists it once.
tests="tests --deselect tests/test_cart.py::test_closes"
junit_truth "pytest $tests --junitxml=results.xml" results.xml
for flags in '' -q -qq --color=yes -s --tb=short --tb=line -rN '-q -rA' '-n 2' '-q -n 2'; do
    agrees pytest 'counts failed' "pytest $flags $tests"
done
explains 'assert (2 * 3) == 5' 'tests/test_cart.py:15' 'no till'
for flags in -v '-v -s' '-vv --color=yes' '-v -n 2'; do
    agrees pytest 'counts failed passed skipped' "pytest $flags $tests"
done
keeps_its_tests "pytest -v $tests" tests/test_cart.py 's/2 \* 3/2 + 3/'
junit_truth "pytest --reruns 2 $tests --junitxml=results.xml" results.xml
agrees pytest 'counts failed passed skipped' "pytest -v --reruns 2 $tests"
fails 'pytest -x tests' tests/test_cart.py::test_adds
fails 'pytest -q tests -k closes' tests/test_cart.py::test_closes
does_not_load 'pytest broken' no_such_module
does_not_load 'pytest -q broken' no_such_module
echo 'import no_such_plugin' >conftest.py
does_not_load 'pytest tests' no_such_plugin

cd ../unittest || exit
unittest_project
junit_truth 'python -m xmlrunner --output-file results.xml' results.xml
# Its JUnit lists each subtest that failed.
truth '.[0] | map(.name |= sub(" \\(label.*"; "")) | unique[]' <"${scratch:?}/tests.json"
agrees unittest 'counts failed' 'python -m unittest'
explains '6 != 5' 'no till'
agrees unittest 'counts failed' 'python -m unittest -b'
agrees unittest 'counts failed passed skipped' 'python -m unittest -v'
keeps_its_tests 'python -m unittest -v' test_cart.py 's/2 \* 3/2 + 3/'
does_not_load 'python -m unittest discover -s broken -p test_missing.py' no_such_module
does_not_load 'python -m unittest discover -s broken -p test_set_up.py' 'no till'

printf 'test:\n\t-python -m unittest\n\tcd ../pytest && pytest -q --noconftest tests/test_stock.py\n' >Makefile
fails 'make test' test_cart.Cart.test_{adds,labels,opens} tests/test_stock.py::test_settles
