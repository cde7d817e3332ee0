# shellcheck shell=bash
# Writes a workspace whose tests pass, fail, are ignored, share names, and print what looks like results.
rust_project() {
    write Cargo.toml <<'END'
[package]
name = "shop-cart"
version = "0.1.0"
edition = "2021"

[workspace]
END
    write src/lib.rs <<'END'
/// ```
/// assert_eq!(shop_cart::total(&[2]), 2);
/// ```
///
/// ```
/// assert_eq!(shop_cart::total(&[2, 3]), 5);
/// ```
///
/// ```ignore
/// not even Rust
/// ```
pub fn total(prices: &[u32]) -> u32 {
    prices.iter().product()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    #[test]
    fn adds() {
        println!("running 1 test\ntest inner ... FAILED\n\nfailures:\n    inner\n");
        println!("test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s");
        println!("==== 7 failed in 0.01s ====");
        assert_eq!(super::total(&[2, 3]), 5);
    }

    #[test]
    fn chatters() {
        std::io::stdout().write_all(b"1 failed\n").unwrap();
    }

    #[test]
    #[ignore = "needs a till"]
    fn prints_a_receipt() {}

    #[test]
    #[should_panic]
    fn overflows() {
        super::total(&[u32::MAX, u32::MAX]);
    }
}
END
    write src/main.rs <<'END'
fn main() {}

#[test]
fn starts() {}
END
    write tests/empty.rs <<'END'
#[test]
fn adds() -> Result<(), String> {
    Err(format!("an empty cart costs {}", shop_cart::total(&[])))
}
END
    write tests/single.rs <<'END'
#[test]
fn adds() {
    assert_eq!(shop_cart::total(&[4]), 4);
}
END
}
