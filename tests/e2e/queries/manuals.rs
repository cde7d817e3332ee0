//! `completions` and `man`.

use crate::support::Sandbox;

#[test]
fn every_shell_learns_the_commands_and_their_flags() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        sandbox.loopdb(&format!("completions {shell}")).exits(0).prints("closure").prints("max-iterations");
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
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap().lines();
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let commands: Vec<_> = names.filter(|name| *name != "help").collect();
    for command in &commands {
        let page = sandbox.read(&format!("deep/man1/loopdb-{command}.1"));
        assert!(page.contains(&format!(".SH SYNOPSIS\n.nf\n\\&loopdb {command}")), "{page}");
        assert!(page.split(".SH EXAMPLES").nth(1).unwrap().contains(&format!("loopdb {command}")), "{page}");
    }
    assert_eq!(std::fs::read_dir(sandbox.path("deep/man1")).unwrap().count(), commands.len() + 1);
    sandbox.loopdb("man").prints(".SH EXIT STATUS\n0 success");
    assert_eq!(sandbox.ok("man"), sandbox.read("deep/man1/loopdb.1"));
    sandbox.loopdb("man deep/man1/loopdb.1").exits(2).says("cannot write");
}
