#!/usr/bin/env bash
# Measures how many planted secrets redaction removes, and how many lines of real tools' errors it changes. It gives the
# figures in docs/reference/secrets.md.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
here=$project/tests/real

# planted PLACES LEAST plants secrets in each line of the file PLACES, and checks that at least LEAST are removed.
planted() {
    read -r removed all < <(python3 "$here/measure_redaction.py" planted "$here/$1")
    [ "$removed" -ge "$2" ] || fail "$1: only $removed of $all secrets were removed"
    echo "ok: $1: $removed of $all secrets were removed"
}

# changed LOG MOST checks that redaction changes at most MOST distinct lines of LOG.
changed() {
    read -r hidden telling all < <(python3 "$here/measure_redaction.py" changed "$1")
    [ "$telling" -ge 100 ] || fail "$1 is not the output that was expected: $(head -c 2000 "$1")"
    [ "$hidden" -le "$2" ] || fail "$1: $hidden lines were changed"
    echo "ok: $1: $hidden of $all distinct lines were changed; $telling have a word like token or password"
}

planted secret-places.txt 1156
planted secret-places-unseen.txt 741

pytest=$(venv pytest==9.2.0)
ruff=$(venv ruff==0.8.4)
"$pytest/pip" install --quiet --disable-pip-version-check --no-deps --no-compile --target . passlib==1.7.4 Authlib==1.4.0
npm install --silent --ignore-scripts --no-audit --prefix . typescript@5.7.2 acorn@8.14.0 oauth@0.10.0

# Each of these is meant to fail.
PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$here "$pytest/pytest" -p break_calls -v --color=no \
    passlib/tests/test_{apache,context,totp,pwd}.py >pytest.log 2>&1 || true
"$ruff/ruff" check --no-cache --isolated --select ALL authlib >ruff.log 2>&1 || true
cp node_modules/acorn/dist/acorn.js node_modules/oauth/lib/oauth{,2}.js .
node_modules/.bin/tsc --allowJs --checkJs --strict --noEmit --pretty ./*.js >tsc.log 2>&1 || true

changed pytest.log 1
changed ruff.log 37
changed tsc.log 0
