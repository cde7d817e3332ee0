#!/usr/bin/env bash
# Renders a closure comment with GitHub's Markdown library. Nothing that it quotes may become a link or a reference.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

python=$(venv cmarkgfm==2025.10.22)/python
render() { "$python" -c 'import cmarkgfm, sys; print(cmarkgfm.github_flavored_markdown_to_html(sys.stdin.read()))'; }
# The library turns addresses into links. GitHub then looks for mentions and references in its output, except inside
# code.
linked() { render | sed -E 's#<code>[0-9a-f]+</code># #g' | grep -Eio '<(a|img) |@[a-z]|#12|gh-12|/issues/12|a5c3785|:tada:|(cve|ghsa|proj)-[0-9a-z]'; }

git init -q
issue=300
for quote in https://example.com www.example.com '(WWW.example.com)' ftp://example.com name@example.com mailto:name@example.com \
    xmpp:name@example.com '<https://example.com>' '[a](b)' '![a](b)' @name @org/team '#12' '&#35;12' GH-12 gh-12 owner/repo#12 \
    owner/repo/issues/12 a5c3785ed8d6a35868bc169f07e40e889087fd2e owner/repo@a5c3785 \
    '`x a5c3785' 'x`a5c3785' '\a5c3785' :tada: CVE-2021-44228 GHSA-jfh8-c2jp-5v3q PROJ-7; do
    issue=$((issue + 1))
    linked <<<"${quote/#(WWW/(www}" >/dev/null || fail "$quote would be no link in the first place"
    git commit -q --allow-empty -m "$quote"
    jq -n --arg quote "$quote" '[{gate: $quote, ok: true, error: $quote}, {gate: $quote, ok: false}]' >report.json
    labels=(--title "$quote" --implementer "$quote" --run-id "$quote" --gates report.json)
    loopdb record "$issue" "${labels[@]}" >/dev/null
    loopdb record "$issue" "${labels[@]}" --step "$quote" >/dev/null
    loopdb closure "$issue" >comment.md
    same "$quote" "$(linked <comment.md || true)" ""
done
