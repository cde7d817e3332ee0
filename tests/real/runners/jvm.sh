# shellcheck shell=bash
# Checks the readers of Maven, Gradle, and the console runners of JUnit 4 and 5.
use_java
jvm_project
maven_build
gradle_build

expect failed adds costsNothing passed chatters adds skipped prints
agrees Maven 'counts failed passed skipped' 'mvn --batch-mode --quiet test'
agrees Gradle 'counts failed passed skipped' 'gradle --offline test'
same "the brief has the message that Gradle's log lacks" \
    "$(jq 'any(.output[]; contains("expected:<5> but was:<6>"))' "${scratch:?}/gate.json")" true

expect passed adds
agrees Gradle 'counts passed' 'gradle --offline test --tests shop.ReceiptTest'
gate 'gradle --offline test --tests shop.ReceiptTest'
same 'a task that is up to date gives no results' "$(jq -c '[.ok, .tests]' "$scratch/gate.json")" '[true,null]'

expect failed adds costsNothing passed chatters adds skipped prints
classes=$(printf '%s:' /usr/share/java/{junit4,hamcrest,junit-{platform,vintage,jupiter}*,picocli,open*test*,apiguardian*}.jar)target/test-classes
agrees JUnit 'counts failed' "java -cp $classes org.junit.runner.JUnitCore shop.CartTest shop.ReceiptTest"
explains 'expected:<5> but was:<6>' 'it costs 1' CartTest.java:4
does_not_load "java -cp $classes org.junit.runner.JUnitCore shop.NoSuchTest" 'Could not find class'
launcher="java -Dfile.encoding=UTF-8 -cp $classes org.junit.platform.console.ConsoleLauncher --select-package shop"
for theme in ascii unicode; do
    agrees JUnit 'counts failed passed skipped' "$launcher --details-theme $theme"
    explains 'expected:<5> but was:<6>' 'it costs 1'
done
agrees JUnit 'counts failed' "$launcher --details summary"
