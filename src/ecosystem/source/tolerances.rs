//! Where assertion libraries take the tolerance of an approximate comparison, in every ecosystem.

use super::{Names, Pattern};

/// What the number that states a tolerance means.
#[derive(Clone, Copy, PartialEq)]
pub enum ToleranceUnit {
    /// The greatest difference that is allowed.
    Absolute,
    /// The greatest difference, as a fraction of the expected value.
    Relative,
    /// How many decimal places must agree, so a smaller number allows more.
    DecimalPlaces,
}

use ToleranceUnit::{Absolute, DecimalPlaces, Relative};

/// No library allows a greater difference than this when a test states no tolerance. It is Jest's default.
pub const WIDEST_DEFAULT: f64 = 0.005;
/// By default, pytest also allows this fraction of the expected value, which is more for large values.
pub const RELATIVE_DEFAULT: f64 = 1e-6;

/// Functions that take a tolerance as the argument at some position, counted from 0. If a function is listed twice,
/// the first row holds for which the call has such an argument.
pub const BY_POSITION: &[(Names, usize, ToleranceUnit)] = &[
    (
        "be_within plusOrMinus margin TEST_ASSERT_*_WITHIN",
        0,
        Absolute,
    ),
    ("epsilon", 0, Relative),
    ("toBeCloseTo", 1, DecimalPlaces),
    (
        "assertAlmostEqual assert_almost_equal assert_array_almost_equal",
        2,
        DecimalPlaces,
    ),
    ("InDelta InDeltaf InDeltaSlice", 3, Absolute),
    ("InEpsilon InEpsilonf InEpsilonSlice", 3, Relative),
    (
        "EXPECT_NEAR ASSERT_NEAR assert_in_delta assertEqualsWithDelta assert_approx_eq InDelta closeTo approximately",
        2,
        Absolute,
    ),
    (EXACT_UNLESS_GIVEN_A_TOLERANCE, 2, Absolute),
    ("assert_in_epsilon assert_allclose InEpsilon", 2, Relative),
    (
        "closeTo approximately isCloseTo must_be_close_to must_be_within_delta WithinAbs",
        1,
        Absolute,
    ),
    ("WithinRel must_be_within_epsilon", 1, Relative),
];

/// The third argument of these is a tolerance only if it is a fraction, and the first is not a message.
pub const EXACT_UNLESS_GIVEN_A_TOLERANCE: Names = "assertEquals assertArrayEquals";

/// These names in [`BY_POSITION`] are everyday words. They count only after a call of [`APPROXIMATE_VALUE`].
pub const EVERYDAY_NAMES: Names = "margin epsilon";
pub const APPROXIMATE_VALUE: Names = "Approx";

/// Calls that only wrap a tolerance, as in `isCloseTo(1.5, within(0.01))`.
pub const WRAPPERS: Names = "within offset";

/// Functions that take a tolerance as one of the named arguments in [`BY_NAME`]. The code under test may have arguments
/// with the same names, so no other function counts.
pub const TAKE_NAMED_ARGUMENTS: Names = "approx isclose allclose assert_allclose assert_close assertAlmostEqual \
    assert_almost_equal assert_array_almost_equal assert_frame_equal assert_series_equal assert_relative_eq \
    assert_abs_diff_eq assertEquals";

pub const BY_NAME: &[(Names, ToleranceUnit)] = &[
    ("abs atol abs_tol delta epsilon absoluteTolerance", Absolute),
    ("rel rtol rel_tol max_relative", Relative),
    ("places decimal", DecimalPlaces),
];

/// The functions with which a test measures a difference itself, as in `abs(got - want) < 0.01`.
pub const ABSOLUTE_VALUE: Names = "abs Abs fabs fabsf abs_diff";

/// The words of an assertion whose last argument is an upper bound, such as `toBeLessThan`.
pub const UPPER_BOUND: Pattern = r"\b(less|lt|le|below)\b";
