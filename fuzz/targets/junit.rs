//! Checks that the cases read from JUnit XML are bounded and clean, are the same in UTF-16, and can
//! be listed within a brief's size limit.
#![no_main]

use loopdb_fuzz::input::{junit, redact::Redactor, test_text::CheckoutPaths};
use loopdb_fuzz::model::gates::failed_tests;
use loopdb_fuzz::model::gates::quote;
use loopdb_fuzz::model::gates::test_case::TestStatus;
use loopdb_fuzz::{assert_plain, utf16};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(cases) = junit::parse(data, &CheckoutPaths::default(), &Redactor::default()) else {
        return;
    };
    assert!(cases.len() <= data.iter().filter(|&&byte| byte == b'<').count());
    for case in &cases {
        assert_plain(&case.name);
        assert!(case.name.chars().count() <= 501);
        assert_eq!(case.message.is_some(), case.status == TestStatus::Failed);
        case.message
            .iter()
            .for_each(|message| assert_plain(message));
        assert!(case.duration_ms.is_none_or(|ms| ms >= 0));
    }
    assert!(failed_tests::quoted(&cases, 256).is_none_or(|list| quote::cost(&list) <= 256));
    if let Ok(text) = str::from_utf8(data)
        && !text.contains(['\0', '\u{feff}'])
        && !text.contains("encoding")
    {
        assert_eq!(
            junit::parse(
                utf16(text).as_slice(),
                &CheckoutPaths::default(),
                &Redactor::default()
            ),
            Ok(cases)
        );
    }
});
