#!/usr/bin/env bash
# Checks probes with each language's real compiler and runner. Where a compiler has warnings, they count as errors.
# Arguments choose among the languages, by the names of the functions below without `probe_`.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=lib.sh
. "$here/lib.sh"
# shellcheck source=runners/tools.sh
. "$here/runners/tools.sh"
unset CARGO_TARGET_DIR CI VIRTUAL_ENV

# begin NAME GATE IGNORED... makes an empty repository, and enters it.
begin() {
    git init --quiet "$scratch/$1"
    cd "$scratch/$1"
    printf '%s\n' "${@:3}" >.gitignore
    jq -n --arg run "echo >>$scratch/runs; $2" '{gates: [{id: "test", $run}], audit: {probes: 20}}' >loop.json
}

commit() {
    git add --all
    git commit --quiet --message Work
}

# audit prints the verdict on the work since the last commit, and the outcome of each probe.
audit() {
    commit
    : >"$scratch/runs"
    loopdb audit "$(git rev-list --count HEAD)" --base HEAD^ --json >"$scratch/audit.json" || true
    jq -r '.audit | [.verdict, (.checked.probes | sort_by(.function)[] | "\(.function)=\(.outcome)")] | join(" ")' "$scratch/audit.json"
}

# tested NAME [GATE_RUNS] checks that the work, which is one function with a test of its result, is sound.
tested() {
    same "${PWD##*/}: a tested function" "$(audit)" "sound $1=noticed"
    same "${PWD##*/}: its gate runs" "$(wc -l <"$scratch/runs")" "${2:-3}"
}

# untested NAME... checks that no test notices the probes of these functions, which are given in sorted order. The work
# has at most a test that calls them.
untested() {
    same "${PWD##*/}: untested functions" "$(audit)" "review$(printf ' %s=unnoticed' "$@")"
}

# inside FILE adds stdin to the file, before the line that closes it.
inside() {
    local text
    text=$(head -n -1 "$1" && cat && tail -n 1 "$1")
    printf '%s\n' "$text" >"$1"
}

probe_python() {
    PATH=$(venv pytest==9.2.0):$PATH
    begin python 'python3 -B -m pytest -q -W error --doctest-modules' .pytest_cache
    printf 'def add(a, b):\n    return a + b\n' >calc.py
    printf 'import asyncio\nimport calc\ndef test_add():\n    assert calc.add(1, 2) == 3\n' >test_calc.py
    commit
    printf 'def fee():\n    return 0\n' >>calc.py
    printf 'def test_fee():\n    assert calc.fee() == 0\n' >>test_calc.py
    tested fee
    cat >>calc.py <<'END'
def tax(): return 0
async def later(a):
    """Adds one."""
    return a + 1
def evens(n):
    for i in range(n):
        yield i * 2
class Cart:
    def __init__(self, prices):
        self.total = sum(prices) * 2
END
    printf 'def test_all():\n    calc.tax(), asyncio.run(calc.later(1)), list(calc.evens(2)), calc.Cart([1])\n' >>test_calc.py
    untested Cart.__init__ evens later tax
}

probe_javascript() {
    begin javascript 'node --test'
    echo 'export const add = (a, b) => a + b;' >calc.mjs
    write test/calc.test.mjs <<'END'
import test from 'node:test';
import assert from 'node:assert';
import * as calc from '../calc.mjs';
test('adds', () => assert.equal(calc.add(1, 2), 3));
END
    commit
    echo 'export const fee = price => price / 10;' >>calc.mjs
    echo "test('fee', () => assert.equal(calc.fee(20), 2));" >>test/calc.test.mjs
    tested fee
    cat >>calc.mjs <<'END'
export const later = async (a) => ({ a: a + 1 });
export function* evens(n) { for (let i = 0; i < n; i++) yield i * 2; }
export class Late extends Error {
  constructor(days) { super(String(days)); this.fine = days * 2; }
}
END
    echo "test('all', async () => [await calc.later(1), [...calc.evens(2)], new calc.Late(1)]);" >>test/calc.test.mjs
    untested Late.constructor evens later
}

probe_typescript() {
    use_npm typescript@5.9.3
    begin typescript 'tsc && node --test' built
    jq -n '{compilerOptions: {outDir: "built", target: "es2022", module: "commonjs", types: [], skipLibCheck: true, strict: true,
        noUnusedLocals: true, noUnusedParameters: true, noImplicitReturns: true, allowUnreachableCode: false}}' >tsconfig.json
    echo 'export const add = (a: number, b: number) => a + b;' >calc.ts
    write calc.test.js <<<"require('node:test')('adds', () => require('node:assert').equal(require('./built/calc').add(1, 2), 3));"
    commit
    cat >>calc.ts <<'END'
export const inferred = (a: number) => a * 2;
export async function narrowed(a: string | null): Promise<number> { if (a === null) return 0; return a.length; }
export function show(all: string[], a: number) { all.push(`${a}`, [a].map((b) => { return b + 1; }).join()); }
export class Late extends Error {
  fine: number;
  constructor(days: number) { super(String(days)); this.fine = days * 2; }
}
END
    untested Late.constructor inferred narrowed show
}

probe_rust() {
    begin rust 'cargo test --lib' target
    printf '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
    write src/lib.rs <<'END'
#![deny(warnings)]
pub fn add(a: i32, b: i32) -> i32 { a + b }
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn adds() { assert_eq!(add(1, 2), 3); }
}
END
    cargo generate-lockfile --quiet --offline
    commit
    sed -i '2a pub fn fee() -> u32 { 0 }' src/lib.rs
    inside src/lib.rs <<<'    #[test] fn is_free() { assert_eq!(fee(), 0); }'
    tested fee
    inside src/lib.rs <<<'    #[test] fn all() { words("a"); parse("1").unwrap(); }'
    cat >>src/lib.rs <<'END'
pub fn words(text: &str) -> Vec<&str> { let mut all: Vec<_> = text.split(' ').collect(); all.sort(); all }
pub fn parse(text: &str) -> Result<(u8, bool), std::num::ParseIntError> { Ok((text.parse()?, true)) }
pub fn order<T: Ord>(a: T, b: T) -> std::cmp::Ordering where T: Copy { a.cmp(&b).reverse() }
pub fn evens(n: u32) -> impl Iterator<Item = u32> { (0..n).map(|i| i * 2) }
pub async fn later(a: u8) -> Option<u8> { a.checked_add(a + 1) }
pub const fn twice(a: u8) -> u8 { a * 2 }
END
    untested evens later order parse twice words
}

probe_go() {
    use_go
    begin go 'go test -v ./...'
    printf 'module example.com/calc\n\ngo 1.18\n' >go.mod
    printf 'package calc\n\nfunc Add(a, b int) int { return a + b }\n' >calc.go
    printf 'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) { if Add(1, 2) != 3 { t.Fail() } }\n' >calc_test.go
    commit
    echo 'func Fee(price int) int { return price / 10 }' >>calc.go
    echo 'func TestFee(t *testing.T) { if Fee(20) != 2 { t.Fail() } }' >>calc_test.go
    tested Fee
    cat >more.go <<'END'
package calc

import (
	"net/url"
	"strings"
)

type Cart struct{ n int }

func (c *Cart) Grow(n int) { c.n += n }
func Link(text string) (*url.URL, Cart, error) { u, err := url.Parse(text); return u, Cart{1}, err }
func Split(text string) (first string, n int) { all := strings.Fields(text); return all[0], len(all) }
func Last[T any](all []T) T { return all[len(all)-1] }
END
    echo 'func TestAll(t *testing.T) { new(Cart).Grow(1); Link("a"); Split("a"); Last([]int{1}) }' >>calc_test.go
    untested Cart.Grow Last Link Split
}

probe_java() {
    use_java
    local path=/usr/share/java/junit4.jar:built
    begin java "javac -Werror -Xlint:all,-path -d built -cp $path Calc.java CalcTest.java && java -cp $path org.junit.runner.JUnitCore CalcTest" built
    printf 'class Calc {\n    static int add(int a, int b) { return a + b; }\n}\n' >Calc.java
    printf 'import org.junit.*;\npublic class CalcTest {\n    @Test public void adds() { Assert.assertEquals(3, Calc.add(1, 2)); }\n}\n' >CalcTest.java
    commit
    inside Calc.java <<<'    static long fee(long price) { return price / 10; }'
    inside CalcTest.java <<<'    @Test public void charges() { Assert.assertEquals(2, Calc.fee(20)); }'
    tested Calc.fee
    inside Calc.java <<'END'
    static <T> java.util.List<T> twice(T a) { return java.util.List.of(a, a).subList(0, 2); }
    static final class Cart {
        final int total;
        Cart(int price) { super(); total = price * 2; }
    }
END
    inside CalcTest.java <<<'    @Test public void all() { Calc.twice(1); }'
    untested Calc.twice Cart.Cart
}

# The compiler is slow, so this asks only whether the probes build.
probe_kotlin() {
    use_java
    use_conda_forge kotlin=2.3.20 --no-deps
    # The launcher in bin/ works only in an activated environment.
    PATH=$project/target/kotlin-2.3.20/libexec/kotlin/bin:$PATH
    begin kotlin 'kotlinc -Werror Calc.kt -d built' built
    echo 'fun add(a: Int, b: Int) = a + b' >Calc.kt
    commit
    cat >>Calc.kt <<'END'
fun inferred(a: Int) = a * 2
fun fee(price: Long): Long = price / 10
fun words(text: String?): List<String> {
    if (text == null) return listOf("")
    return text.split(" ")
}
suspend fun show(all: MutableList<Int>, a: Int) {
    all.add(a + 1)
}
END
    untested fee inferred show words
}

probe_ruby() {
    use_debian ruby-rspec
    begin ruby rspec
    write lib/calc.rb <<<'def add(a, b) = a + b'
    write spec/calc_spec.rb <<<$'require \'calc\'\nRSpec.describe \'calc\' do\n  it(\'adds\') { expect(add(1, 2)).to eq(3) }\nend'
    commit
    echo 'def fee(price) = price / 10' >>lib/calc.rb
    inside spec/calc_spec.rb <<<"  it('charges') { expect(fee(20)).to eq(2) }"
    tested fee
    cat >>lib/calc.rb <<'END'
def parse(text)
  Integer(text) * 2
rescue ArgumentError
  0
end
def pair(a)
  { a: a + 1 }
end
END
    inside spec/calc_spec.rb <<<"  it('runs') { parse('1'); pair(1) }"
    untested pair parse
}

probe_php() {
    use_debian phpunit
    begin php 'phpunit --do-not-cache-result tests'
    write src/Calc.php <<<$'<?php\ndeclare(strict_types=1);\nclass Calc {\n    static function add(int $a, int $b): int { return $a + $b; }\n}'
    write tests/CalcTest.php <<<$'<?php\nrequire_once "src/Calc.php";\nclass CalcTest extends PHPUnit\\Framework\\TestCase {\n    function testAdds() { self::assertSame(3, Calc::add(1, 2)); }\n}'
    commit
    inside src/Calc.php <<'END'
    static function fee(int $price): int { return intdiv($price, 10); }
END
    inside tests/CalcTest.php <<<'    function testCharges() { self::assertSame(2, Calc::fee(20)); }'
    tested Calc.fee
    inside src/Calc.php <<'END'
    public int $total = 0;
    function grow(int $n): static { $this->total += $n; return $this; }
    function evens(int $n): Generator { yield $n * 2; }
    function label(int $n): string|int { return 'No. ' . $n; }
    function show(int $n): void { $this->total -= $n; }
END
    inside tests/CalcTest.php <<'END'
    function testAll() { $c = (new Calc)->grow(1); [...$c->evens(1)]; $c->label(1); $c->show(1); self::assertTrue(true); }
END
    untested Calc.evens Calc.grow Calc.label Calc.show
}

probe_c() {
    use_debian gcc
    begin c 'gcc -std=c89 -pedantic -Wall -Wextra -Werror -o check test_calc.c && ./check' check
    echo 'int add(int a, int b) { return a + b; }' >calc.c
    printf '#include <assert.h>\n#include "calc.c"\nint main(void) {\n    assert(add(1, 2) == 3);\n    return 0; }\n' >test_calc.c
    commit
    echo 'int fee(int price) { int rate = 10; return price / rate; }' >>calc.c
    inside test_calc.c <<<'    assert(fee(20) == 2);'
    # An old test changes, so there is a recheck. No test is seen to pass in the probe, so the commit is run too.
    tested fee 5
    cat >>calc.c <<'END'
typedef struct { int a, b; } pair;
typedef unsigned count;
pair pair_of(int a) { pair both; both.a = a; both.b = a + 1; return both; }
count twice(count a) { return a * 2; }
const char *after(const char *text) { return text + 1; }
void grow(int *a) { int step = 2; *a += step; }
END
    untested after grow pair_of twice
}

probe_cpp() {
    use_debian g++ libgtest-dev
    begin cpp 'g++ -Wall -Wextra -Werror -c calc.cc && g++ calc.o main.o -lgtest -lgtest_main -o check && ./check' check '*.o'
    # GoogleTest's headers are slow to compile, so the test is compiled once.
    printf '#include <gtest/gtest.h>\nint add(int, int);\nTEST(Calc, Adds) { EXPECT_EQ(add(1, 2), 3); }\n' | g++ -x c++ -c -o "$scratch/main.o" -
    sed -i "s,main.o,$scratch/main.o," loop.json
    printf '#include <utility>\nint add(int a, int b) { return a + b; }\n' >calc.cc
    commit
    cat >>calc.cc <<'END'
std::pair<int, int *> pair_of(int a) { return {a + 1, nullptr}; }
int &larger(int &a, int &b) { return a < b ? b : a; }
auto twice(int a) { return a * 2; }
struct Cart {
    int total;
    explicit Cart(int price) : total(price) { total *= 2; }
};
END
    untested Cart.Cart larger pair_of twice
}

[ $# != 0 ] || set -- python javascript typescript rust go java kotlin ruby php c cpp
for language; do
    "probe_$language"
    echo "$language ended after $SECONDS s"
done
