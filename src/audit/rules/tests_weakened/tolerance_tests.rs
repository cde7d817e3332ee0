use crate::audit::code::example::Example;
use crate::audit::code::suite::samples::DIALECTS;
use crate::audit::fake_project::*;
use crate::model::findings::verdict::ReasonKind;

/// The rule's findings when a test in the language of `extension` has its body changed from `old` to `new`.
fn found(extension: &str, old: &str, new: &str) -> Vec<String> {
    let dialect = DIALECTS
        .iter()
        .find(|it| it.path.ends_with(extension))
        .unwrap();
    let file = |body: &str| dialect.file(&[dialect.test("area", &[body.to_owned()])]);
    let work = Example::of(&[(dialect.path, &file(old))]).write(dialect.path, &file(new));
    always_green(&work).details_of(ReasonKind::TestsWeakened)
}

#[test]
fn a_wider_tolerance_weakens_a_test_and_a_narrower_one_does_not() {
    let mut wrong = Vec::new();
    for (extension, check, narrow, wide) in [
        (
            ".py",
            "assert area(2) == pytest.approx(12.566, abs=X)",
            "1e-3",
            "5",
        ),
        (
            ".py",
            "assert area(2) == pytest.approx(12.566X)",
            "",
            ", rel=0.5",
        ),
        (
            ".py",
            "assert math.isclose(area(2), 12.566, rel_tol=X)",
            "1e-9",
            "1e-2",
        ),
        (
            ".py",
            "self.assertAlmostEqual(area(2), 12.566, X)",
            "places=3",
            "delta=1",
        ),
        (".py", "assert abs(area(2) - 12.566) < X", "0.001", "0.5"),
        (
            ".py",
            "near = X\n    assert abs(area(2) - 12.566) <= near",
            "0.001",
            "0.5",
        ),
        (".ts", "expect(area(2)).toBeCloseTo(12.566X);", "", ", 0"),
        (
            ".ts",
            "expect(area(2)).to.be.closeTo(12.566, X);",
            "0.01",
            "1",
        ),
        (
            ".ts",
            "expect(Math.abs(area(2) - 12.566)).toBeLessThan(X);",
            "0.01",
            "1",
        ),
        (
            ".rs",
            "assert!((area(2) - 12.566).abs() < X);",
            "1e-3_f64",
            "1.0",
        ),
        (
            ".rs",
            "assert_relative_eq!(area(2), 12.566, epsilon = X);",
            "1e-3",
            "1.0",
        ),
        (
            ".go",
            "if math.Abs(area(2)-12.566) > X { t.Errorf(\"far\") }",
            "1e-3",
            "1",
        ),
        (".go", "assert.InDelta(t, 12.566, area(2), X)", "0.001", "1"),
        (
            ".java",
            "assertEquals(12.566, area(2), X);",
            "0.001f",
            "1.0",
        ),
        (
            ".java",
            "assertThat(area(2)).isCloseTo(12.566, within(X));",
            "0.001",
            "1.0",
        ),
        (
            ".kt",
            "area(2) shouldBe (12.566 plusOrMinus X)",
            "0.001",
            "1.0",
        ),
        (
            ".rb",
            "expect(area(2)).to be_within(X).of(12.566)",
            "0.001",
            "1",
        ),
        (".rb", "assert_in_delta 12.566, area(2), X", "0.001", "1"),
        (
            ".php",
            "$this->assertEqualsWithDelta(12.566, area(2), X);",
            "0.001",
            "1",
        ),
        (".c", "assert(fabs(area(2) - 12.566) < X);", "0.001", "1"),
        (".cc", "EXPECT_NEAR(area(2), 12.566, X);", "0.001", "1"),
    ] {
        let [narrow, wide] = [narrow, wide].map(|value| {
            let (before, after) = check.rsplit_once('X').unwrap();
            format!("{before}{value}{after}")
        });
        let (widened, narrowed) = (
            found(extension, &narrow, &wide),
            found(extension, &wide, &narrow),
        );
        if !matches!(&widened[..], [only] if only.contains("wider tolerance"))
            || !narrowed.is_empty()
        {
            wrong.push(format!("{check}: {widened:?} {narrowed:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_number_that_may_not_allow_more_is_no_wider_tolerance() {
    for (old, new) in [
        (
            "assert f(2) == approx(1.5, abs=0.001)",
            "assert f(2000) == approx(1500, abs=1)",
        ),
        (
            "assert f(2) == approx(1.5, abs=0.001)",
            "assert f(2) == approx(1.5, rel=0.002)",
        ),
        (
            "assert f(2) == approx(1.5, abs=0.001)",
            "assert f(2) == approx(1.5, abs=1e-3)",
        ),
        (
            "assert f(2) == approx(123456.78)",
            "assert f(2) == approx(123456.78, abs=0.01)",
        ),
        (
            "assert f(2) != approx(1.5, abs=0.1)",
            "assert f(2) != approx(1.5, abs=0.5)",
        ),
        (
            "assert abs(f(2) - f(3)) > 0.1",
            "assert abs(f(2) - f(3)) > 0.5",
        ),
        ("assert abs(f(2)) < 1 / 10", "assert abs(f(2)) < 2 / 100"),
        (
            "assert solve(f, delta=0.1) == approx(2)",
            "assert solve(f, delta=0.5) == approx(2)",
        ),
        (
            "assert box().margin(1).width == 9",
            "assert box().margin(2).width == 9",
        ),
    ] {
        assert_eq!(found(".py", old, new), [""; 0], "{new}");
    }
}

#[test]
fn a_constant_that_many_tests_use_as_their_tolerance_is_one_finding() {
    let tests = "NEAR = 1e-9\nRUNS = 3\ndef test_a():\n    assert f(1) == approx(1.5, abs=NEAR)\n\
                 def test_b():\n    assert abs(g(RUNS) - 2) < NEAR\n";
    let after = |old, new| {
        let work = Example::of(&[("test_a.py", tests)]).replace("test_a.py", old, new);
        always_green(&work).details_of(ReasonKind::TestsWeakened)
    };
    let widened = after("1e-9", "0.5");
    assert!(
        matches!(&widened[..], [only] if only.ends_with("test_a.py:1 now reads `NEAR = 0.5`")),
        "{widened:?}"
    );
    assert_eq!(after("1e-9", "1e-12"), [""; 0]);
    assert_eq!(after("= 3", "= 30"), [""; 0]);
}
