//! Commands that read or write a whole large store: their time and their peak memory.

use crate::bench::{Bench, Timed, seconds};
use crate::data;

const MEMORY_OF_WHOLE_STORES: &str = "peak memory of `import`, `dump`, `export`, `verify`";

/// An imported keel ledger, against one pass of `jq` over the ledger's file.
pub fn keel_ledger(bench: &mut Bench) {
    data::keel_ledger(bench);
    let import = Timed {
        command: "loopdb --store ../imported import ../ledger.jsonl",
        prepare: "rm -rf ../imported; sync",
    };
    let jq = "jq -c 'select(.issue.number == 42)' ../ledger.jsonl";
    let [jq, import, verify] = bench.medians(
        3,
        1,
        [
            jq.into(),
            import,
            "loopdb --store ../imported verify".into(),
        ],
    );
    let [stats] = bench.medians(1, 10, ["loopdb --store ../imported stats".into()]);
    let [history] = bench.medians(1, 100, ["loopdb --store ../imported history 42".into()]);
    bench.faster(
        "`history 42` on the imported ledger, against one `jq` pass",
        history,
        jq,
    );
    bench.faster("`stats` on it, against that pass", stats, jq);
    bench.faster("`verify` of all of it, against that pass", verify, jq);
    bench.ratio("`import` of it, against that pass", import, jq);

    bench.shell("rm -r ../imported");
    let peaks = ["import ../ledger.jsonl", "dump", "export", "verify"].map(|command| {
        let line = format!("loopdb --store ../imported {command}");
        bench.cost_of(&line).peak()
    });
    let work = format!("{MEMORY_OF_WHOLE_STORES}: the keel ledger");
    bench.figure(&work, &peaks.join(", "));
    bench.shell("rm -r ../imported ../ledger.jsonl");
}

pub fn memory(bench: &mut Bench) {
    let import = data::store(bench, "large", data::large());
    let [dump, export, verify] = ["dump", "export", "verify"]
        .map(|command| bench.cost_of(&format!("loopdb --store ../large {command}")));
    let peaks = [import, dump, export, verify].map(|cost| cost.peak());
    let work = format!("{MEMORY_OF_WHOLE_STORES}: 1,000,000 ticks");
    bench.figure(&work, &peaks.join(", "));
}

/// The first write to a store of the first release, which takes it through every migration.
///
/// The old store is the tests' own from that release, with its rows replaced by those of the large store.
pub fn upgrade(bench: &mut Bench) {
    data::store(bench, "large", data::large());
    let statements = bench.shell(&format!(
        r#"mkdir ../old; cp "$FIXTURES/releases/1.0.0/store/ledger.db" ../old
           sqlite3 ../old/ledger.db "{STATEMENTS_THAT_REPLACE_ALL_ROWS}""#
    ));
    std::fs::write(bench.folder.join("replace.sql"), statements).unwrap();
    bench.shell(
        r#"sqlite3 -bail -cmd "PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; PRAGMA main.journal_mode = OFF" \
               -cmd "ATTACH '../large/ledger.db' AS large" ../old/ledger.db <../replace.sql
           sqlite3 ../old/ledger.db 'PRAGMA journal_mode = WAL'; sync"#,
    );
    let count = |store| {
        bench.shell(&format!(
            "sqlite3 ../{store}/ledger.db 'SELECT count(*) FROM ticks'"
        ))
    };
    assert_eq!(count("old"), count("large"));
    let cost = bench.cost_of("loopdb --store ../old record new --no-git --gate-result test=pass");
    let work = "upgrading a store of 1,000,000 ticks from the first format";
    bench.figure(work, &seconds(cost.elapsed));
    bench.figure("peak memory of that upgrade", &cost.peak());
    bench.shell("rm -r ../old");
}

/// This query prints SQL that fills each table of the old store with the same columns from the store `large`.
const STATEMENTS_THAT_REPLACE_ALL_ROWS: &str = "
    SELECT printf('DELETE FROM main.%s; INSERT INTO main.%s SELECT %s FROM large.%s;',
                  tables.name, tables.name, group_concat('[' || columns.name || ']'), tables.name)
    FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND tables.name <> 'refinery_schema_history'
    GROUP BY tables.name";
