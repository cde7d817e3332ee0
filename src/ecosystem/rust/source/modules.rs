//! How Rust's files declare each other as modules, and how a name is imported.

use std::ops::Range;

use crate::ecosystem::source::{DeclaredModules, PossibleDeclarations};
use crate::model::paths::{file_name, folder_of, joined};

pub const MODULES: DeclaredModules = DeclaredModules {
    is_root,
    declarations_of,
};

fn is_root(path: &str) -> bool {
    matches!(file_name(path), "lib.rs" | "main.rs") || file_name(folder_of(path)) == "bin"
}

/// `src/a/b.rs` and `src/a/b/mod.rs` are both the module `b`, which `src/a.rs` or a root file in
/// `src/a` declares.
fn declarations_of(path: &str) -> Option<PossibleDeclarations<'_>> {
    let module = path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs"))?;
    let (folder, name) = (folder_of(module), file_name(module));
    let mut files: Vec<String> = ["mod.rs", "lib.rs", "main.rs"]
        .map(|file| joined(folder, file))
        .into();
    // `cart.rs` often declares the `cart_tests.rs` beside it, with `#[path]`.
    if let Some(subject) = name.strip_suffix("_tests").or(name.strip_suffix("_test")) {
        files.push(joined(folder, &format!("{subject}.rs")));
    }
    files.push(format!("{folder}.rs"));
    files.retain(|file| file != path);
    Some(PossibleDeclarations {
        module: name,
        files,
    })
}

/// Returns a statement that imports one name for the tests only. For the `C` in
/// `use a::{b::{C, D}, E};`, it imports `a::b::C`.
pub fn import_for_tests(statement: &str, name: Range<usize>) -> String {
    let up_to_the_name = &statement[..name.end];
    let (_, tree) = up_to_the_name.split_once("use").unwrap_or_default();
    // This holds one part of the path for each brace that is open.
    let mut parts = vec![String::new()];
    for character in tree.chars() {
        match (character, parts.last_mut()) {
            ('{', _) => parts.push(String::new()),
            ('}', _) => drop(parts.pop()),
            (',', Some(part)) => part.clear(),
            (_, Some(part)) => part.push(character),
            (_, None) => {}
        }
    }
    let path: String = parts.iter().map(|part| part.trim()).collect();
    format!("#[cfg(test)]\n#[allow(unused_imports)]\nuse {path};")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_name_is_taken_out_of_a_nested_import() {
        let statement = "pub use a::{b::{C, D}, e::F as G};";
        let import_of = |name: &str| {
            let start = statement.find(name).unwrap();
            import_for_tests(statement, start..start + 1)
        };
        assert!(import_of("D").ends_with("\nuse a::b::D;"));
        assert!(import_of("G").ends_with("\nuse a::e::F as G;"));
    }
}
