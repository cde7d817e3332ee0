//! How an audit's own time grows with the number of changed files and with the size of the tree, and how much memory a
//! large change takes.

use std::path::Path;

use crate::bench::{Bench, Cost, percentile, seconds, sized};

/// Each module is a source file and its test file.
const MODULES: i64 = 2500;
const CHANGED_MODULES: i64 = 35;
const MODULES_IN_A_PACKAGE: i64 = 70;
const FUNCTIONS_IN_A_MODULE: i64 = 6;
/// With this many functions, a file has about as many tokens as an average real one.
const FUNCTIONS_IN_A_LARGE_MODULE: i64 = 30;
const ROUNDS: usize = 3;

/// How one language writes a module. `PKG`, `MOD` and `FUN` stand for the numbers of the package, the module and the
/// function.
struct ModuleTemplate {
    source_path: &'static str,
    test_path: &'static str,
    /// What a file starts with, what it has for each function, and what it ends with.
    source: [&'static str; 3],
    test: [&'static str; 3],
}

const TEMPLATES: [ModuleTemplate; 7] = [
    ModuleTemplate {
        source_path: "py/pkgPKG/priceMOD.py",
        test_path: "py/tests/pkgPKG/test_priceMOD.py",
        source: [
            "\"\"\"Prices of orders.\"\"\"\n\nimport logging\n\nlog = logging.getLogger(__name__)\n",
            "\n\ndef total_MOD_FUN(amount, count):\n    if count < 1:\n        log.warning(\"empty order\")\n        \
             raise ValueError(count)\n    return amount * count + FUN\n",
            "",
        ],
        test: [
            "from unittest import mock\n\nfrom pkgPKG import priceMOD\n",
            "\n\n@mock.patch(\"pkgPKG.priceMOD.log\")\ndef test_total_MOD_FUN(log):\n    \
             assert priceMOD.total_MOD_FUN(20, 3) == 60 + FUN\n    log.warning.assert_not_called()\n",
            "",
        ],
    },
    ModuleTemplate {
        source_path: "web/src/pkgPKG/priceMOD.ts",
        test_path: "web/src/pkgPKG/priceMOD.test.ts",
        source: [
            "import { warn } from '../log';\n",
            "\nexport function totalMOD_FUN(amount: number, count: number): number {\n  if (count < 1) {\n    \
             warn('empty order');\n    throw new RangeError(`${count}`);\n  }\n  return amount * count + FUN;\n}\n",
            "",
        ],
        test: [
            "import * as price from './priceMOD';\n\njest.mock('../log');\n\ndescribe('priceMOD', () => {\n",
            "  it('adds fee FUN', () => {\n    expect(price.totalMOD_FUN(20, 3)).toBe(60 + FUN);\n    \
             expect(() => price.totalMOD_FUN(20, 0)).toThrow();\n  });\n",
            "});\n",
        ],
    },
    ModuleTemplate {
        source_path: "rs/src/pkgPKG/priceMOD.rs",
        test_path: "rs/tests/pkgPKG_priceMOD.rs",
        source: [
            "//! Prices of orders.\n",
            "\n/// None for an empty order.\npub fn total_MOD_FUN(amount: u64, count: u64) -> Option<u64> {\n    \
             if count < 1 {\n        return None;\n    }\n    Some(amount * count + FUN)\n}\n",
            "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn refuses_nothing() {\n        \
             assert_eq!(super::total_MOD_1(20, 0), None);\n    }\n}\n",
        ],
        test: [
            "use shop::pkgPKG::priceMOD::*;\n",
            "\n#[test]\nfn adds_fee_FUN() {\n    assert_eq!(total_MOD_FUN(20, 3), Some(60 + FUN));\n}\n",
            "",
        ],
    },
    ModuleTemplate {
        source_path: "go/pkgPKG/priceMOD.go",
        test_path: "go/pkgPKG/priceMOD_test.go",
        source: [
            "package pkgPKG\n\nimport \"errors\"\n",
            "\nfunc TotalMOD_FUN(amount, count int) (int, error) {\n\tif count < 1 {\n\t\t\
             return 0, errors.New(\"empty order\")\n\t}\n\treturn amount * count + FUN, nil\n}\n",
            "",
        ],
        test: [
            "package pkgPKG\n\nimport \"testing\"\n",
            "\nfunc TestTotalMOD_FUN(t *testing.T) {\n\tif got, _ := TotalMOD_FUN(20, 3); got != 60+FUN {\n\t\t\
             t.Errorf(\"got %d\", got)\n\t}\n}\n",
            "",
        ],
    },
    ModuleTemplate {
        source_path: "jvm/src/main/java/pkgPKG/PriceMOD.java",
        test_path: "jvm/src/test/java/pkgPKG/PriceMODTest.java",
        source: [
            "package pkgPKG;\n\npublic final class PriceMOD {\n",
            "    static long totalFUN(long amount, int count) {\n        if (count < 1) {\n            \
             throw new IllegalArgumentException(\"empty order\");\n        }\n        \
             return amount * count + FUN;\n    }\n\n",
            "}\n",
        ],
        test: [
            "package pkgPKG;\n\nimport static org.junit.Assert.assertEquals;\nimport org.junit.Test;\n\n\
             public class PriceMODTest {\n",
            "    @Test\n    public void addsFeeFUN() {\n        \
             assertEquals(60 + FUN, PriceMOD.totalFUN(20, 3));\n    }\n\n",
            "}\n",
        ],
    },
    ModuleTemplate {
        source_path: "rb/lib/pkgPKG/priceMOD.rb",
        test_path: "rb/spec/pkgPKG/priceMOD_spec.rb",
        source: [
            "module PriceMOD\n",
            "  def self.total_FUN(amount, count)\n    raise ArgumentError, 'empty order' if count < 1\n\n    \
             amount * count + FUN\n  end\n\n",
            "end\n",
        ],
        test: [
            "require 'pkgPKG/priceMOD'\n\nRSpec.describe PriceMOD do\n",
            "  it 'adds fee FUN' do\n    expect(PriceMOD.total_FUN(20, 3)).to eq(60 + FUN)\n  end\n\n",
            "end\n",
        ],
    },
    ModuleTemplate {
        source_path: "cpp/src/pkgPKG/priceMOD.cpp",
        test_path: "cpp/tests/pkgPKG/priceMOD_test.cpp",
        source: [
            "#include <stdexcept>\n",
            "\nlong total_MOD_FUN(long amount, int count) {\n  if (count < 1) {\n    \
             throw std::invalid_argument(\"empty order\");\n  }\n  return amount * count + FUN;\n}\n",
            "",
        ],
        test: [
            "#include <gtest/gtest.h>\n#include \"prices.h\"\n",
            "\nTEST(PriceMOD, AddsFeeFUN) {\n  EXPECT_EQ(total_MOD_FUN(20, 3), 60 + FUN);\n}\n",
            "",
        ],
    },
];

pub fn growth(bench: &mut Bench) {
    let (modules, changed) = (sized(MODULES), sized(CHANGED_MODULES));
    let shapes = [
        (modules, changed),
        (modules, changed * 10),
        (modules * 10, changed),
    ];
    let projects =
        shapes.map(|(modules, changed)| project(bench, modules, changed, FUNCTIONS_IN_A_MODULE));
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        for (times, project) in times.iter_mut().zip(&projects) {
            times.push(measure_an_audit(bench, project));
        }
    }
    let [base, more_changes, larger_tree] = times;
    let (files, changed_files) = (modules * 2, changed * 2);
    let of_more_changes = format!(
        "an audit of {} changed files against {changed_files}, in a tree of {files}",
        changed_files * 10
    );
    let of_a_larger_tree = format!(
        "an audit in a tree of {} files against {files}, with {changed_files} changed",
        files * 10
    );
    for (work, times) in [
        (of_more_changes, more_changes),
        (of_a_larger_tree, larger_tree),
    ] {
        let median = |times: &[Cost], part: fn(&Cost) -> f64| {
            percentile(times.iter().map(part).collect(), 50)
        };
        let [elapsed, elapsed_before] = [&times, &base].map(|it| median(it, |time| time.elapsed));
        let [busy, busy_before] = [&times, &base].map(|it| median(it, |time| time.processor));
        // An audit may wait for the next second of the clock, which would hide some growth, so both times are given.
        let result = format!(
            "{:.1}× its time; {:.1}× its processor time",
            elapsed / elapsed_before,
            busy / busy_before
        );
        bench.row(&work, &seconds(elapsed), &seconds(elapsed_before), &result);
    }
}

pub fn memory(bench: &mut Bench) {
    let modules = sized(1000);
    let project = project(bench, modules, modules, FUNCTIONS_IN_A_LARGE_MODULE);
    let cost = measure_an_audit(bench, &project);
    let work = format!("an audit of {} changed files", modules * 2);
    bench.figure(&format!("peak memory of {work}"), &cost.peak());
    bench.figure(&format!("the time of {work}"), &seconds(cost.elapsed));
}

/// The gate only looks at one small file, so all the time is the audit's own.
fn measure_an_audit(bench: &Bench, project: &str) -> Cost {
    bench.shell(&format!("rm -rf ../{project}/.git/loopdb ../passes"));
    let cost = bench.cost_of(&format!(
        "loopdb -C ../{project} audit 1 --base HEAD^ --json \
             --gate 'test=echo $LOOPDB_PASS >>{folder}/passes; grep -q done progress' >../answer || [ $? = 1 ]",
        folder = bench.folder.display()
    ));
    // This gate runs no test, so it notices no probe. Any other reason would mean that the audit was cut short.
    bench.shell(
        r#"grep -qx recheck ../passes
           jq -e '[.audit.reasons[].kind] | unique == ["untested"]' ../answer >/dev/null || { jq .audit ../answer >&2; false; }"#,
    );
    cost
}

/// Makes a repository whose last commit edits `changed` of its modules: each has its functions rewritten, and gets one
/// more with a test. Returns the repository's name.
fn project(bench: &Bench, modules: i64, changed: i64, functions: i64) -> String {
    let name = format!("audit-{modules}-{changed}");
    let root = bench.folder.join(&name);
    let commit = |progress: &str| {
        bench.shell(&format!(
            "cd ../{name}; [ -d .git ] || git init -q -b main; git config maintenance.auto false
             echo {progress} >progress; git add -A; git commit -q -m Work"
        ))
    };
    for module in 0..modules {
        write_module(&root, module, functions, "amount * count");
    }
    commit("begun");
    for module in 0..changed {
        write_module(&root, module, functions + 1, "count * amount");
    }
    // git reads a file again if it is as new as the index.
    bench.shell("sleep 1");
    commit("done");
    name
}

fn write_module(root: &Path, module: i64, functions: i64, product: &str) {
    let template = &TEMPLATES[module as usize % TEMPLATES.len()];
    let filled = |text: &str| {
        text.replace("PKG", &(module / MODULES_IN_A_PACKAGE).to_string())
            .replace("MOD", &module.to_string())
            .replace("amount * count", product)
    };
    for (path, [head, function, foot]) in [
        (template.source_path, template.source),
        (template.test_path, template.test),
    ] {
        let body: String = (1..=functions)
            .map(|number| function.replace("FUN", &number.to_string()))
            .collect();
        let file = root.join(filled(path));
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, filled(&format!("{head}{body}{foot}"))).unwrap();
    }
}
