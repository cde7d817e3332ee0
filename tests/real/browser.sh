#!/usr/bin/env bash
# Checks the HTML report in headless Chromium. With SCREENSHOTS=DIR, where DIR is an absolute path, it keeps a picture
# of every page.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

playwright=1.64.1
modules=$project/target/playwright-$playwright
if [ ! -e "$modules/installed" ]; then
    npm install --prefix "$modules" --silent --no-audit --no-fund --ignore-scripts "playwright-core@$playwright"
    touch "$modules/installed"
fi

git init -q
printf 'def add(a, b):\n    return a - b\n' >calc.py
git add calc.py
git commit -q -m start
mkdir pages
loopdb report --out pages/empty.html

loopdb record 1 --loop --title 'Fix add' --gate 'test=echo expected 4, found 5; false' --gate lint=true >/dev/null
loopdb report --out pages/one-run.html
printf 'def add(a, b):\n    return a + b\n' >calc.py
git commit -q -a -m 'Add, do not subtract'
loopdb record 1 --gate-result test=pass >/dev/null
loopdb report 1 --out pages/issue.html

# If this text were read as markup, it would add an element, load a file beside the page, or leave the page.
markup='</pre></title></style>"><img id=injected src=fetched.png onerror=document.title=1>'
printf '%s\n' "$markup" '<script>document.title = 1</script><link rel=stylesheet href=fetched.css>' \
    '<meta http-equiv=refresh content="0; url=fetched.html"> &lt; {{ 1 + 1 }} <!--' "$(printf 'w%.0s' {1..400})" >hostile.txt
git commit -q --allow-empty -m "$markup"
jq -n --arg gate "$markup" --rawfile output hostile.txt '[{gate: $gate, ok: false, findings: [$output]}]' |
    loopdb record "$markup" --loop --gates - --title "$markup" --implementer "$markup" --run-id "$markup" >/dev/null
loopdb report "$markup" --out pages/hostile-issue.html
loopdb report --out pages/hostile-store.html

jq -cn 'range(3000) as $n | {record_type: "ship_run", issue: {number: (100 + $n)}, actors: {implementer: "agent-\($n % 7)"},
    run_context: {implement_loop: {enabled: true, max_iterations: 3,
        iterations: [range($n % 3 + 1) | {iteration: (. + 1), gates_ok: (. == $n % 3 and $n % 12 != 2)}]}}}' |
    loopdb import - >/dev/null
loopdb report --out pages/thousands.html

NODE_PATH=$modules/node_modules CHROMIUM=$(command -v chromium) node "$project/tests/real/browser.cjs"
