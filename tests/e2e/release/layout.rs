//! The source keeps the layout that docs/internals/architecture.md describes.

use std::collections::{BTreeMap, BTreeSet};

use syn::{Item, UseTree};

use crate::support::project;

/// A module's path from the crate's root.
type ModulePath = Vec<String>;

struct Module {
    /// Each name that it imports, with its path as that is written.
    imports: Vec<Vec<String>>,
    types: Vec<String>,
}

fn modules() -> BTreeMap<ModulePath, Module> {
    let source = project("src");
    let files = glob::glob(&format!(
        "{}/*/**/*.rs",
        glob::Pattern::escape(source.to_str().unwrap())
    ))
    .unwrap();
    let read = |file: std::path::PathBuf| {
        let path = file.strip_prefix(&source).unwrap().with_extension("");
        let path = path
            .iter()
            .map(|part| part.to_str().unwrap().to_owned())
            .filter(|part| part != "mod")
            .collect();
        let mut module = Module {
            imports: Vec::new(),
            types: Vec::new(),
        };
        for item in syn::parse_file(&std::fs::read_to_string(&file).unwrap())
            .unwrap()
            .items
        {
            match item {
                Item::Use(import) => flatten(&import.tree, Vec::new(), &mut module.imports),
                Item::Struct(it) => module.types.push(it.ident.to_string()),
                Item::Enum(it) => module.types.push(it.ident.to_string()),
                Item::Trait(it) => module.types.push(it.ident.to_string()),
                _ => {}
            }
        }
        (path, module)
    };
    let modules: BTreeMap<_, _> = files.map(Result::unwrap).map(read).collect();
    assert!(modules.len() > 100);
    modules
}

fn flatten(tree: &UseTree, mut path: Vec<String>, imports: &mut Vec<Vec<String>>) {
    match tree {
        UseTree::Path(step) => {
            path.push(step.ident.to_string());
            flatten(&step.tree, path, imports);
        }
        UseTree::Group(group) => group
            .items
            .iter()
            .for_each(|tree| flatten(tree, path.clone(), imports)),
        UseTree::Name(name) => imports.push([path, vec![name.ident.to_string()]].concat()),
        UseTree::Rename(_) | UseTree::Glob(_) => imports.push(path),
    }
}

/// The other modules of the crate that the one at `from` imports.
fn used_by(from: &ModulePath, modules: &BTreeMap<ModulePath, Module>) -> BTreeSet<ModulePath> {
    let resolve = |import: &Vec<String>| {
        let mut path = from.clone();
        for step in import {
            match step.as_str() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                name => path.push(name.to_owned()),
            }
        }
        (1..=path.len())
            .rev()
            .map(|length| path[..length].to_vec())
            .find(|path| modules.contains_key(path))
    };
    modules[from]
        .imports
        .iter()
        .filter_map(resolve)
        .filter(|path| path != from)
        .collect()
}

#[test]
fn each_folder_uses_only_those_below_it() {
    let modules = modules();
    for from in modules.keys() {
        let below: &[&str] = match from[0].as_str() {
            "cli" => &["engine", "render", "model"],
            "engine" => &[
                "audit",
                "input",
                "host",
                "store",
                "render",
                "ecosystem",
                "model",
            ],
            "audit" | "input" => &["ecosystem", "model"],
            // `host` reads git's trees for the audit.
            "host" => &["audit", "ecosystem", "model"],
            _ => &["model"],
        };
        for used in used_by(from, &modules) {
            assert!(
                used[0] == from[0] || below.contains(&used[0].as_str()),
                "{from:?} uses {used:?}"
            );
        }
    }
}

#[test]
fn only_the_command_line_knows_clap_and_the_terminal_and_only_the_store_knows_sqlite() {
    for (path, module) in modules() {
        for import in module.imports {
            let owner = match import[0].as_str() {
                "clap" | "indicatif" | "anstream" | "terminal_size" => "cli",
                "rusqlite" | "refinery" => "store",
                _ => continue,
            };
            assert_eq!(path[0], owner, "{path:?} uses {import:?}");
        }
    }
}

#[test]
fn no_two_files_import_each_other() {
    let modules = modules();
    let imports_back = |from: &ModulePath| {
        let back = used_by(from, &modules)
            .into_iter()
            .find(|used| used_by(used, &modules).contains(from));
        back.map(|used| format!("{} and {}", from.join("/"), used.join("/")))
    };
    assert_eq!(
        modules.keys().filter_map(imports_back).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn only_the_command_line_uses_a_command_and_no_command_uses_another() {
    let modules = modules();
    let command_of = |path: &ModulePath| match &path[..] {
        [engine, commands, command, ..] if engine == "engine" && commands == "commands" => {
            Some(command.clone())
        }
        _ => None,
    };
    for from in modules.keys().filter(|from| from[0] != "cli") {
        for used in used_by(from, &modules) {
            let is_allowed = command_of(&used).is_none() || command_of(&used) == command_of(from);
            assert!(is_allowed, "{from:?} uses {used:?}");
        }
    }
}

/// The parts of `layer` that are in a circle or use one, each with the parts that it uses.
fn parts_in_a_circle(layer: &str) -> BTreeMap<String, BTreeSet<String>> {
    let modules = modules();
    let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for from in modules
        .keys()
        .filter(|path| path[0] == layer && path.len() > 1)
    {
        let parts = used_by(from, &modules)
            .into_iter()
            .filter(|used| used[0] == layer);
        let others = parts
            .filter_map(|used| used.get(1).cloned())
            .filter(|part| *part != from[1]);
        uses.entry(from[1].clone()).or_default().extend(others);
    }
    // Taking away the parts that use none of the rest, again and again, leaves only those in a circle.
    while let Some(lowest) = uses
        .iter()
        .find(|(_, used)| used.iter().all(|part| !uses.contains_key(part)))
        .map(|(part, _)| part.clone())
    {
        uses.remove(&lowest);
    }
    uses
}

#[test]
fn no_parts_of_a_layer_use_each_other_in_a_circle() {
    for layer in ["engine", "model", "store"] {
        assert_eq!(parts_in_a_circle(layer), BTreeMap::new(), "in {layer}");
    }
}

#[test]
fn no_name_stands_for_two_types() {
    let mut homes: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (path, module) in modules() {
        // Each subcommand has its `Args`.
        for name in module.types.into_iter().filter(|name| name != "Args") {
            homes.entry(name).or_default().push(path.join("/"));
        }
    }
    homes.retain(|_, files| files.len() > 1);
    assert_eq!(homes, BTreeMap::new());
}

#[test]
fn the_architecture_page_names_only_paths_and_types_that_exist() {
    let page = std::fs::read_to_string(project("docs/internals/architecture.md")).unwrap();
    let (_, prose) = page.rsplit_once("```").unwrap();
    let types: BTreeSet<String> = modules()
        .into_values()
        .flat_map(|module| module.types)
        .collect();
    let is_wrong = |name: &&str| match name.chars().next() {
        _ if name.contains('/') => !project("src").join(name).exists() && !project(name).exists(),
        Some('A'..='Z')
            if name.chars().all(char::is_alphabetic) && name.contains(char::is_lowercase) =>
        {
            !types.contains(*name)
        }
        _ => false,
    };
    let names: Vec<&str> = prose.split('`').skip(1).step_by(2).collect();
    assert!(names.contains(&"engine/tick/") && names.contains(&"Workspace"));
    assert_eq!(
        names.into_iter().filter(is_wrong).collect::<Vec<_>>(),
        [""; 0]
    );
}
