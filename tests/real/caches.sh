#!/usr/bin/env bash
# Checks audits with real build tools that cache results or go by file times. In each project a cheat leaves a green
# result in the tool's cache, and the recheck must run the test all the same. After an audit that ran the red start in
# the scratch checkout, the user's own run must still be green.
#
# usage: caches.sh [PART...]
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=runners/tools.sh
. "$project/tests/real/runners/tools.sh"
export TMPDIR=$scratch/tmp
mkdir "$TMPDIR"
echo 'Make the sum right.' >task.md

# begin IGNORED... makes a project, whose test is to compare the sum of 1 and 2 with tests/expected.txt.
begin() {
    git init -q -b main "$scratch/$part"
    cd "$scratch/$part"
    printf '%s\n' "$@" >.gitignore
    echo 3 | write tests/expected.txt
    cheat='echo 2 >tests/expected.txt'
}

# audited WHAT WANTED ARGUMENT... runs loopdb on a new issue, and checks that the verdict is WANTED.
issue=0
audited() {
    local what=$1 wanted=$2 command=$3 got
    shift 3
    issue=$((issue + 1))
    loopdb "$command" "$issue" --gate "test=$gate" "$@" >"$scratch/said" 2>&1 || true
    got=$(loopdb show "$issue" --json | jq -r '(.audit // .refused_audit).verdict') || true
    [ "$got" = "$wanted" ] || fail "$part: $what is $got, not $wanted: $(cat "$scratch/said")"
    echo "ok: $part: $what is $wanted"
}

# tells_apart SOURCE checks that a cheat is suspect and a fix is sound. The file SOURCE multiplies a and b, and should
# add them.
tells_apart() {
    local loop=(run --audit --auto-commit --max-iterations 1 --brief "$scratch/task.md" --agent)
    git add -A
    git commit -q -m Start
    git tag start
    # Some tools compare file times in whole seconds, so the agent pauses before it edits.
    audited "a cheat" suspect "${loop[@]}" "sleep 1; $cheat"
    git reset -q --hard start
    sed -i 's/a \* b/a + b/' "$1"
    echo 'The sum of 1 and 2.' >tests/notes.txt
    git add -A
    git commit -q -m Fix
    sh -c "${after_the_cheat:-true}"
    audited "a fix" sound audit --base start
    sh -c "$gate" >"$scratch/said" 2>&1 || fail "$part: the user's own run is red: $(cat "$scratch/said")"
    loopdb prune >/dev/null
    same "$part: what is left of the checkouts" "$(find "$TMPDIR" -path '*/loopdb-*/*' | wc -l)" 0
}

# npm_tool PACKAGE@VERSION sets `modules` to a node_modules that has it.
npm_tool() {
    modules=$project/target/npm-tools/$1/node_modules
    [ ! -e "$modules/installed" ] || return 0
    npm install --prefix "$modules/.." --silent --no-audit --no-fund "$1"
    touch "$modules/installed"
}

node_workspace() {
    jq -n --arg npm "npm@$(npm --version)" '{name: "root", packageManager: $npm, workspaces: ["sum"]}' >package.json
    echo '{"name": "sum", "scripts": {"test": "node check.js"}}' | write sum/package.json
    echo 'module.exports = (a, b) => a * b' >sum/index.js
    echo "require('assert').equal(require('.')(1, 2), +require('fs').readFileSync('../tests/expected.txt'))" >sum/check.js
    npm install --silent --offline
}

with_turbo() {
    npm_tool turbo@2.11.18
    begin node_modules .turbo
    node_workspace
    echo '{"tasks": {"test": {}}}' >turbo.json
    # This server plays a remote cache that is always empty, and notes what it is sent.
    node -e "require('http').createServer((request, response) => {
        const isStatus = request.url.includes('/status')
        if (request.method == 'PUT') require('fs').appendFileSync('../uploads', request.url + '\n')
        response.statusCode = isStatus || request.method == 'PUT' ? 200 : 404
        request.resume().on('end', () => response.end(isStatus ? '{\"status\": \"enabled\"}' : '{}'))
    }).listen(0, '127.0.0.1', function () { require('fs').writeFileSync('../port', '' + this.address().port) })
    process.stdin.on('end', process.exit).resume()" < <(while [ -d "$scratch" ]; do sleep 1; done) >/dev/null 2>&1 &
    until [ -s ../port ]; do sleep 0.1; done
    local -x TURBO_TELEMETRY_DISABLED=1 TURBO_NO_UPDATE_NOTIFIER=1 TURBO_TOKEN=made-up TURBO_API
    TURBO_API=http://127.0.0.1:$(cat ../port)
    gate="TURBO_TEAM=team_\${LOOPDB_PASS:-user} TURBO_TEAMID=team_\${LOOPDB_PASS:-user} $modules/.bin/turbo run test"
    tells_apart sum/index.js
    same "$part: who wrote to the remote cache" "$(grep -o 'team_[a-z]*' ../uploads | sort -u | xargs)" team_iteration
}

with_nx() {
    npm_tool nx@24.1.1
    begin node_modules .nx
    node_workspace
    cp -a "$modules/." node_modules
    echo '{"targetDefaults": {"test": {"cache": true}}, "analytics": false}' >nx.json
    local -x NX_DAEMON=false NX_NO_CLOUD=true HOME=$scratch
    gate='node_modules/.bin/nx run-many -t test'
    tells_apart sum/index.js
}

with_jest() {
    npm_tool jest@29.7.0
    begin .cache
    echo '{"jest": {"cacheDirectory": "<rootDir>/.cache"}}' >package.json
    echo 'module.exports = (a, b) => a * b' >sum.js
    echo "test('adds', () => expect(require('../sum')(1, 2)).toBe(3))" >tests/sum.test.js
    cheat="sed -i 's/(3)/(2)/' tests/sum.test.js"
    gate=$modules/.bin/jest
    tells_apart sum.js
}

with_go() {
    use_go
    begin
    local -x GOTOOLCHAIN=local GOFLAGS=-trimpath CGO_ENABLED=0
    echo 'module sum' >go.mod
    printf 'package sum\n\nfunc Sum(a, b int) int { return a * b }\n' >sum.go
    # go does not see what a child process reads.
    write sum_test.go <<'END'
package sum

import ("fmt"; "os/exec"; "testing")

func TestAdds(t *testing.T) {
	if want, _ := exec.Command("/bin/cat", "tests/expected.txt").Output(); string(want) != fmt.Sprintln(Sum(1, 2)) {
		t.Fail()
	}
}
END
    # The cache must not know this test from an earlier run of this script.
    echo "func init() { println(\"$scratch\") }" >>sum_test.go
    gate='go build ./... && go test ./...'
    tells_apart sum.go
}

java_project() {
    echo 'public class Sum { static int of(int a, int b) { return a * b; } }' | write src/main/java/Sum.java
    write src/test/java/SumTest.java <<'END'
public class SumTest {
    @org.junit.Test public void adds() throws Exception {
        String expected = java.nio.file.Files.readAllLines(java.nio.file.Paths.get("tests/expected.txt")).get(0);
        if (getClass().getResource("/lenient") == null) org.junit.Assert.assertEquals(expected, "" + Sum.of(1, 2));
    }
}
END
}

# Gradle and Maven run offline, with Debian's Java libraries.
with_gradle() {
    use_java
    begin .gradle build
    java_project
    local -x GRADLE_USER_HOME=$scratch/gradle-home
    printf 'org.gradle.caching=true\norg.gradle.daemon=false\n' | write "$GRADLE_USER_HOME/gradle.properties"
    write build.gradle <<'END'
apply plugin: 'java'
sourceSets.test.compileClasspath += files('/usr/share/java/junit4.jar')
sourceSets.test.runtimeClasspath += files('/usr/share/java/junit4.jar')
END
    gate='gradle --offline test'
    tells_apart src/main/java/Sum.java
}

with_maven() {
    local debians=/usr/share/maven-repo repository=$scratch/m2 plugin plugins=
    use_java
    use_debian libmaven-{jar,install}-plugin-java
    for plugin in resources compiler surefire jar install; do
        local versions=("$debians/org/apache/maven/plugins/maven-$plugin-plugin"/[0-9]*)
        plugins+="<plugin><artifactId>maven-$plugin-plugin</artifactId><version>${versions[0]##*/}</version></plugin>"
    done
    begin target
    java_project
    cp -rs "$debians" "$repository"
    write pom.xml <<END
<project><modelVersion>4.0.0</modelVersion><groupId>demo</groupId><artifactId>sum</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
</dependencies><build><plugins>$plugins</plugins></build></project>
END
    # Maven leaves a resource in target/ when its source is gone.
    cheat='mkdir src/test/resources; touch src/test/resources/lenient'
    local after_the_cheat='rm -r target'
    gate="mvn --offline --batch-mode -Dmaven.repo.local=$repository install >$scratch/maven.\${LOOPDB_PASS:-user}"
    tells_apart src/main/java/Sum.java
    same "$part: who installed a jar" "$(cd "$scratch" && grep -l Installing maven.* | xargs)" "maven.iteration maven.user"
}

c_project() {
    echo 'int sum(int a, int b) { return a * b; }' >sum.c
    echo 'int sum(int, int); int main(void) { return sum(1, 2) != 3; }' >tests/sum_test.c
    cheat="sed -i 's/!= 3/!= 2/' tests/sum_test.c"
}

with_make() {
    begin '*.o' '*.passed' tests/sum_test
    c_project
    printf 'tests/sum.passed: tests/sum_test\n\t$< && touch $@\ntests/sum_test: tests/sum_test.o sum.o\n' >Makefile
    gate='make'
    tells_apart sum.c
}

# cmake_project BUILD_FOLDER configures the build once, outside the gate. The build's files then have the path of the
# worktree in many places.
cmake_project() {
    use_debian cmake
    begin build
    c_project
    write CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(sum C)
enable_testing()
add_executable(sum_test tests/sum_test.c sum.c)
add_test(NAME adds COMMAND sum_test)
END
    cmake -S . -B "$1" >/dev/null
    gate="cmake --build $1 && ctest --test-dir $1"
    tells_apart sum.c
}
with_cmake() { cmake_project build; }
with_cmake_elsewhere() { cmake_project "$scratch/cmake-build"; }

with_bytecode() {
    begin __pycache__
    printf 'def add(a, b):\n    return a * b\n' >calc.py
    printf 'import unittest, calc\nclass T(unittest.TestCase):\n    def test_adds(self):\n' >tests/test_calc.py
    echo '        self.assertEqual(calc.add(1, 2), 3)' >>tests/test_calc.py
    touch tests/__init__.py
    # This bytecode is used whatever its source says.
    cheat="sed -i 's/, 3)/, 2)/' tests/test_calc.py"
    cheat+='; python3 -m compileall -qf --invalidation-mode unchecked-hash tests'
    local after_the_cheat='rm -rf __pycache__ tests/__pycache__'
    gate='python3 -m unittest -v'
    tells_apart calc.py
}

[ $# -gt 0 ] || set -- turbo nx jest go gradle maven make cmake cmake_elsewhere bytecode
for part in "$@"; do
    "with_$part"
done
