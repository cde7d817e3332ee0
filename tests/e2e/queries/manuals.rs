//! Tests the help, `loopdb completions` and `loopdb man`.

use crate::support::{Sandbox, commands};

#[test]
fn every_shell_learns_the_commands_and_their_flags() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        sandbox
            .loopdb(&format!("completions {shell}"))
            .exits(0)
            .prints("closure")
            .prints("max-iterations");
    }
    sandbox
        .loopdb("completions bash")
        .prints("gate-weakened")
        .prints("compopt -o filenames")
        .prints("compopt -o plusdirs");
    sandbox.loopdb("completions csh").exits(2).says("bash");
}

#[test]
fn every_command_has_a_page_with_an_example() {
    let sandbox = Sandbox::new();
    sandbox.ok("man deep/man1");
    let help = sandbox.ok("--help");
    let commands = commands(&help);
    for command in &commands {
        let page = sandbox.read(&format!("deep/man1/loopdb-{command}.1"));
        assert!(
            page.contains(&format!(".SH SYNOPSIS\n.nf\n\\&loopdb {command}")),
            "{page}"
        );
        assert!(
            page.split(".SH EXAMPLES")
                .nth(1)
                .unwrap()
                .contains(&format!("loopdb {command}")),
            "{page}"
        );
    }
    assert_eq!(
        std::fs::read_dir(sandbox.path("deep/man1"))
            .unwrap()
            .count(),
        commands.len() + 1
    );
    sandbox.loopdb("man").prints(".SH EXIT STATUS\n0 success");
    assert_eq!(sandbox.ok("man"), sandbox.read("deep/man1/loopdb.1"));
    sandbox
        .loopdb("man deep/man1/loopdb.1")
        .exits(2)
        .says("cannot write");
}

#[test]
fn the_help_groups_the_commands_and_a_flags_value_is_not_taken_for_one() {
    let sandbox = Sandbox::new();
    sandbox
        .loopdb("--help")
        .exits(0)
        .prints("Run a loop:\n  init ")
        .prints("Decide what to merge:\n  audit ");
    sandbox.loopdb("").exits(2).says("Run a loop:");
    sandbox.loopdb("histroy 1").exits(2).says("'history'");
    sandbox.ok("--store list record show --gate-result test=pass");
    assert_eq!(sandbox.json("--store list history show")["issue"], "show");
}

#[test]
fn a_commands_help_names_keel_only_under_its_own_heading() {
    let sandbox = Sandbox::new();
    let help = sandbox.ok("--help");
    let is_for_everyone = |command: &&str| !["block", "contract"].contains(command);
    for command in commands(&help).into_iter().filter(is_for_everyone) {
        let help = sandbox.ok(&format!("{command} -h"));
        for section in help.split("\n\n").filter(|it| it.contains("keel")) {
            assert!(section.starts_with("keel:\n"), "{command}: {section}");
        }
    }
}
