//! The pages that are made from the product. `UPDATE_DOCS=1 cargo test generated_docs` writes them.

use std::fmt::Write;

use crate::support::{Sandbox, commands, project};

fn check_page(name: &str, wanted: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(project(name), wanted).unwrap();
    }
    let page = std::fs::read_to_string(project(name)).unwrap_or_default();
    assert!(
        page == wanted,
        "{name} is out of date: run UPDATE_DOCS=1 cargo test generated_docs"
    );
}

#[test]
fn the_command_reference_is_the_help_and_every_command_has_an_example() {
    let sandbox = Sandbox::new();
    let help = sandbox.ok("-h");
    let mut page = format!(
        "# Commands\n\nThis page is generated from `-h`. The global options go before or after any command.\n\n```text\n{help}```\n"
    );
    assert!(commands(&help).contains(&"record"));
    for command in commands(&help) {
        let help = sandbox.ok(&format!("{command} -h"));
        let (own, rest) = help.split_once("Global options:").unwrap();
        let example = &rest[rest
            .find("\nExample")
            .unwrap_or_else(|| panic!("{command} has no example"))
            + 1..];
        assert!(example.contains(&format!("loopdb {command}")), "{command}");
        write!(page, "\n## {command}\n\n```text\n{own}{example}```\n").unwrap();
    }
    check_page("docs/reference/commands.md", &page);
}

/// What the migrations say of a table or view: the comment above it, and the one beside each column.
struct Described {
    name: String,
    is_view: bool,
    about: String,
    meanings: Vec<String>,
}

fn comments_beside(statement: &str) -> impl Iterator<Item = String> {
    let beside = statement
        .lines()
        .filter(|line| !line.trim_start().starts_with("--"));
    beside.filter_map(|line| Some(line.split_once(" -- ")?.1.to_owned()))
}

/// Follows the migrations, in which a view may be made again and a table may gain columns.
fn described(migrations: &str) -> Vec<Described> {
    let mut all: Vec<Described> = Vec::new();
    for paragraph in migrations.split("\n\n") {
        for line in paragraph
            .lines()
            .filter(|line| line.starts_with("ALTER TABLE "))
        {
            let table = all
                .iter_mut()
                .find(|table| Some(table.name.as_str()) == line.split(' ').nth(2))
                .unwrap();
            table.meanings.extend(comments_beside(line));
        }
        let Some(start) = paragraph
            .find("CREATE TABLE ")
            .or_else(|| paragraph.find("CREATE VIEW "))
        else {
            continue;
        };
        let (above, statement) = paragraph.split_at(start);
        let name = statement.split(' ').nth(2).unwrap().to_owned();
        let about: Vec<&str> = above
            .lines()
            .filter_map(|line| line.strip_prefix("-- "))
            .collect();
        all.retain(|earlier| earlier.name != name);
        let is_view = statement.starts_with("CREATE VIEW");
        all.push(Described {
            name,
            is_view,
            about: about.join("\n"),
            meanings: comments_beside(statement).collect(),
        });
    }
    all
}

fn section(
    database: &rusqlite::Connection,
    Described {
        name,
        is_view,
        about,
        meanings,
    }: &Described,
) -> String {
    let mut columns = database
        .prepare("SELECT name, type, \"notnull\" OR pk FROM pragma_table_info(?1)")
        .unwrap();
    let columns = columns
        .query_map([name], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
        .unwrap();
    let columns: Vec<(String, String, bool)> = columns.map(Result::unwrap).collect();
    assert!(
        !about.is_empty() && columns.len() == meanings.len(),
        "{name} or one of its columns has no comment"
    );
    let header = if *is_view {
        "| column | meaning |\n|---|---|"
    } else {
        "| column | type | meaning |\n|---|---|---|"
    };
    let mut section = format!("\n### {name}\n\n{about}\n\n{header}\n");
    for ((column, kind, required), meaning) in columns.into_iter().zip(meanings) {
        let kind = if *is_view {
            String::new()
        } else {
            format!(" {kind}{} |", if required { "" } else { " or null" })
        };
        writeln!(section, "| `{column}` |{kind} {meaning} |").unwrap();
    }
    section
}

#[test]
fn the_schema_page_is_the_migrations_and_every_column_has_a_comment() {
    let sandbox = Sandbox::new();
    sandbox.ok("record 1 --gate-result test=pass");
    let database = sandbox.database();
    let files = glob::glob(project("migrations/*.sql").to_str().unwrap()).unwrap();
    let migrations: String = files
        .map(|file| std::fs::read_to_string(file.unwrap()).unwrap() + "\n")
        .collect();
    let (conventions, statements) = migrations.split_once("\n\n").unwrap();
    let described = described(statements);
    let all = |stable: bool| {
        let wanted = described
            .iter()
            .filter(|item| item.name.starts_with("v_") == stable);
        wanted
            .map(|item| section(&database, item))
            .collect::<String>()
    };
    let page = format!(
        "# Schema\n\nThis page is generated from `migrations/`. [Querying](querying.md) shows how to use it.\n\n\
         ## Views\n\nThe views are the stable SQL interface: later releases add columns, and remove or change none.\n{}\n\
         ## Tables\n\nThe tables, and the views without `v_`, are loopdb's own, and a migration may change them. `refinery_schema_history` lists the migrations applied.\n\n{}\n{}",
        all(true),
        conventions.replace("-- ", ""),
        all(false)
    );
    check_page("docs/reference/schema.md", &page);
}
