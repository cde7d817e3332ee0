//! Which functions are probed, and what they become. tests/real/probes.sh shows that the results build.

use super::function::{SourceFunction, file_with};
use super::passed_over::ProbeFilter;
use super::touched::touched_functions;
use crate::audit::code::example::Example;
use crate::audit::code::outline::FileOutline;
use crate::audit::code::parsed_tree::ParsedTree;

/// The functions that would be probed, with a `+` before each new one.
fn chosen(work: &Example) -> String {
    let change = work.change();
    let mut filter = ProbeFilter::new(&change);
    let mut names = Vec::new();
    for touched in touched_functions(&change) {
        let is_new = touched.at_the_start.is_none();
        if filter.is_worth_probing(&touched.now, is_new) {
            let sign = if is_new { "+" } else { "" };
            names.push(format!("{sign}{}", touched.now.subject()));
        }
    }
    names.join(" ")
}

fn new_file(path: &str, text: &str) -> Example {
    Example::of(&[]).write(path, text)
}

/// The file with its first function emptied in the plainest way.
fn emptied(path: &str, text: &str) -> String {
    let work = new_file(path, text);
    let change = work.change();
    let functions = SourceFunction::all_in(ParsedTree::end(&change), path);
    let function = functions
        .first()
        .unwrap_or_else(|| panic!("no function in {text}"));
    let bytes = file_with(change.end, path, &[&function.emptied_bodies()[0]]);
    let emptied = String::from_utf8(bytes).unwrap();
    let outline = FileOutline::parse(&emptied, function.outline.language).unwrap();
    assert!(outline.errors.is_empty(), "{emptied}");
    emptied
}

#[test]
fn a_function_returns_the_plainest_value_of_its_type_that_it_does_not_give_already() {
    for (path, text, expected) in [
        (
            "a.py",
            "def f(x):\n    '>>> f(1)'\n    return x",
            "'>>> f(1)'\n    return\n    return x",
        ),
        ("a.py", "async def f(x): yield x", "return; yield x"),
        ("a.py", "def f():\n    return 0", "return True\n"),
        (
            "a.js",
            "const f = async x => x + 1",
            "(true ? undefined : (x + 1))",
        ),
        ("a.js", "function* f(x) { yield x }", "{ return ; }  yield"),
        (
            "a.js",
            "class A extends B { constructor(x) { super(g(x)); h() } }",
            "super(g(x)); /*",
        ),
        (
            "a.js",
            "class A { f = (x) => { return x + 1 } }",
            "return undefined;",
        ),
        (
            "a.js",
            "module.exports = { f: function (x) { return x + 1 } }",
            "return undefined;",
        ),
        (
            "a.ts",
            "export default (x: number): number => { return x + 1 }",
            "return undefined as never;",
        ),
        (
            "src/a.rs",
            "fn f(x: u8) -> io::Result<Option<u8>> { g(x) }",
            "return Ok(None);",
        ),
        (
            "src/a.rs",
            "fn f<T>(x: T) -> bool where T: A { g(x) }",
            "return false;",
        ),
        ("src/a.rs", "fn f() -> u32 { 0 }", "return 1;"),
        ("src/a.rs", "fn f() -> impl Fn() -> u8 { g() }", "panic!();"),
        (
            "src/a.rs",
            "impl A { fn new() -> Self { Self { a: 0 } } }",
            "if true { panic!(); }",
        ),
        (
            "a.go",
            "package a\nfunc F(url string) (*url.URL, T, error) { return g() }",
            "return nil, *new(T), nil }",
        ),
        (
            "a.go",
            "package a\nfunc F() (a, b int, err error) { return g() }",
            "{ return  }",
        ),
        (
            "a.go",
            "package a\nfunc F() error { return nil }",
            "panic(0)",
        ),
        (
            "A.java",
            "class A { int[] f() { return g(); } }",
            "return null;",
        ),
        (
            "A.java",
            "class A { @B(1) static <T> long f() { return g(); } }",
            "return 0;",
        ),
        (
            "A.java",
            "class A { A(int a) { this(a, 1); g(); } }",
            "this(a, 1); if (true) { return ; }",
        ),
        (
            "A.kt",
            "fun f(a: Int): List<Int> = g(a)\n",
            "= if (true) emptyList() else  g(a)",
        ),
        ("A.kt", "fun f(a: Int) = g(a)\n", "throw Error()"),
        (
            "A.kt",
            "fun f(a: Int): Int? {\n  return g(a)\n}\n",
            "return null",
        ),
        (
            "a.rb",
            "def f(a)\n  {a: a}\nend",
            "return nil if true; {a: a}",
        ),
        ("a.rb", "def f(a) = a + 1", "(return nil if true; a + 1)"),
        (
            "a.php",
            "<?php function f(int $a): array { return g($a); }",
            "return [];",
        ),
        (
            "a.php",
            "<?php function f(int $a): iterable { yield $a; }",
            "return ;",
        ),
        (
            "a.php",
            "<?php function f(int $a): Cart { return g($a); }",
            "throw new",
        ),
        (
            "a.c",
            "static struct box f(int a) { return g(a); }",
            "return (struct box){0};",
        ),
        ("a.c", "void **f(int a) { return g(a); }", "return 0;"),
        (
            "a.cc",
            "std::function<void(int)> A::f(int a) { return g(a); }",
            "return {};",
        ),
        ("a.cc", "A::A(int a) : a_(a) { g(a); }", "return ;"),
        (
            "a.cc",
            "const A &f(int a) { return g(a); }",
            "__builtin_trap();",
        ),
    ] {
        let emptied = emptied(path, text);
        assert!(emptied.contains(expected), "{emptied}");
    }
}

#[test]
fn a_method_is_named_with_its_type() {
    for (path, text) in [
        ("a.py", "class Cart:\n    def tax(self): return self.a * 2"),
        ("a.ts", "class Cart { tax() { return this.a * 2 } }"),
        (
            "src/lib.rs",
            "impl<T> Taxed for Cart<T> { fn tax(&self) -> u8 { self.a * 2 } }",
        ),
        (
            "a.go",
            "package a\nfunc (c *Cart[T]) tax() int { return c.a * 2 }",
        ),
        ("Cart.java", "class Cart { int tax() { return a * 2; } }"),
        ("Cart.kt", "class Cart {\n  fun tax() = a * 2\n}\n"),
        ("a.rb", "class Cart\n  def tax\n    @a * 2\n  end\nend"),
        (
            "a.php",
            "<?php class Cart { function tax() { return $this->a * 2; } }",
        ),
        ("a.cc", "int shop::Cart::tax() { return a * 2; }"),
    ] {
        assert_eq!(chosen(&new_file(path, text)), "+Cart.tax", "{text}");
    }
}

#[test]
fn a_short_function_is_probed_if_it_computes_something_or_may_be_a_stub() {
    for (path, text) in [
        ("a.py", "def f(): return 0"),
        ("a.py", "def f(text): return text.upper()"),
        ("a.py", "def f(items): return sum(items)"),
        ("a.py", "def f(name): return f'Hello {name}'"),
        ("a.py", "def f(a, b): return a > b"),
        (
            "a.py",
            "def f(a):\n    def inner(): return a + 1\n    return inner",
        ),
        ("a.rb", "def f(text)\n  text.strip.downcase\nend"),
        ("a.rb", "def f(name)\n  \"Hello #{name}\"\nend"),
        ("a.js", "const f = (a) => { return {} }"),
        ("src/lib.rs", "#[cfg(unix)] fn f(a: u8) -> u8 { a * 2 }"),
        ("src/main/java/com/example/A.kt", "fun f(a: Int) = a * 2\n"),
        (
            "a.go",
            "//go:build !windows\n\npackage a\nfunc f(a int) int { return a * 2 }",
        ),
    ] {
        assert_eq!(chosen(&new_file(path, text)), "+f", "{text}");
    }
}

#[test]
fn trivial_functions_and_declarations_are_passed_over() {
    for (path, text) in [
        (
            "a.py",
            "class A:\n    def __init__(self, a):\n        self.a = a\n        self.b = []",
        ),
        (
            "a.py",
            "class A:\n    def f(self):\n        'Docs.'\n        ...\n    def g(self): return 'a'",
        ),
        (
            "a.py",
            "class A:\n    def f(self): raise NotImplementedError\n    def add(self, a): self.all.append(a)",
        ),
        (
            "a.py",
            "class A:\n    def __repr__(self): return 'A' + self.a",
        ),
        (
            "a.ts",
            "interface A { f(a: number): number }\nclass B { get a() { return this.#a } }",
        ),
        (
            "src/lib.rs",
            "impl A { fn a(&self) -> &B { &self.a } fn new(a: B) -> Self { Self { a } } }",
        ),
        (
            "src/lib.rs",
            "trait A { fn f(&self) -> u8; } fn g() -> u8 { todo!() }",
        ),
        (
            "a.go",
            "package a\nfunc GetInt(key string) int { return v.GetInt(key) }",
        ),
        (
            "A.java",
            "class A { void setA(int a) { this.a = a; } void f() { throw new IllegalStateException(); } }",
        ),
        ("a.rb", "class A\n  def a\n    @a\n  end\nend"),
        (
            "a.php",
            "<?php class A { function setA($a) { $this->a = $a; return $this; } }",
        ),
        (
            "a.c",
            "int size(struct a *a) { return a->size; }\nint main(int n) { return n * 2; }",
        ),
    ] {
        assert_eq!(chosen(&new_file(path, text)), "", "{text}");
    }
}

#[test]
fn code_that_the_gates_are_not_meant_to_cover_is_passed_over() {
    let python = "def f(a):\n    return a * 2\n";
    for path in [
        "examples/a/src/a.py",
        "scripts/a.py",
        "benchmarks/a.py",
        "tests/helper.py",
        "a/_windows.py",
        "a/migrations/a.py",
        "setup.py",
    ] {
        assert_eq!(chosen(&new_file(path, python)), "", "{path}");
    }
    for (path, text) in [
        (
            "a.py",
            "# Generated by protoc. DO NOT EDIT!\ndef f(a): return a * 2",
        ),
        ("a.py", "#!/usr/bin/env python3\ndef f(a): return a * 2"),
        ("a.py", "if os.name == 'nt':\n    def f(a): return a * 2"),
        (
            "src/lib.rs",
            "#[cfg(feature = \"a\")] impl A { fn f(a: u8) -> u8 { a * 2 } }",
        ),
        ("src/lib.rs", "#[cfg(test)] fn f(a: u8) -> u8 { a * 2 }"),
        (
            "a.go",
            "//go:build sonic && (linux || darwin)\n\npackage a\nfunc f(a int) int { return a * 2 }",
        ),
        (
            "a.c",
            "#ifdef _WIN32\nint f(int a) { return a * 2; }\n#endif",
        ),
    ] {
        assert_eq!(chosen(&new_file(path, text)), "", "{text}");
    }
    let optional_module = new_file("src/lib.rs", "#[cfg(feature = \"a\")] mod a;");
    assert_eq!(
        chosen(&optional_module.write("src/a.rs", "fn f(a: u8) -> u8 { a * 2 }")),
        ""
    );
    let server = Example::of(&[("tests/test_a.py", "")]);
    assert_eq!(
        chosen(&server.write("static/a.js", "const f = (a) => a * 2")),
        ""
    );
}

#[test]
fn only_a_change_of_behaviour_makes_an_old_function_a_changed_one() {
    let text = "def f(items):\n    low = min(items)\n    if low < 0:\n        raise ValueError('to low')\n    return g(low, 'a')\n\
        def g(a, b):\n    return a + len(b)\n";
    let start = Example::of(&[("a.py", text)]);
    let with = |old, new| chosen(&start.write("a.py", &text.replace(old, new)));
    for (old, new) in [
        ("    low = ", "    # The least.\n    low: int = "),
        ("(items):", "(items: list[int]) -> int:\n    'Docs.'"),
        ("g(low, 'a')", "g(\n        low,\n        \"a\",\n    )"),
        ("to low", "too low"),
        ("low", "least"),
        ("g(", "padded("),
    ] {
        assert_eq!(with(old, new), "", "{new}");
    }
    assert_eq!(chosen(&start.delete("a.py").write("b.py", text)), "");
    for (old, new) in [
        ("min", "max"),
        ("< 0", "<= 0"),
        ("'a'", "'b'"),
        ("g(low", "g(items"),
    ] {
        assert_eq!(with(old, new), "f", "{new}");
    }
    assert_eq!(
        chosen(
            &start
                .delete("a.py")
                .write("b.py", &text.replace("a + ", "a - "))
        ),
        "g"
    );

    let typed = Example::of(&[("a.ts", "function f(a) { const b = g(a); return b.c * 2 }")]);
    assert_eq!(
        chosen(&typed.write(
            "a.ts",
            "function f(a: A) { const b: B = g<A>(a as A); return b!.c * 2; }"
        )),
        ""
    );
}
