//! Puts programs into a sandbox: scripts, a wrapper around git, and a copy of loopdb for another user.

use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{Ran, Sandbox, words};

const NOBODY: u32 = 65534;

impl Sandbox {
    /// Writes an executable shell script. A shell does the writing: if this process did, another thread's child could
    /// inherit the open file, and running it would fail with "text file busy".
    pub fn write_program(&self, name: &str, script: &str) {
        let write = r##"mkdir -p "$(dirname "$1")" && printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1""##;
        Ran::of(self.program("sh").args(["-c", write, "sh", name, script])).exits(0);
    }

    /// Writes `../bin/git`, which runs `script` and then the real git. The test must put that folder on `PATH`.
    pub fn wrap_git(&self, script: &str) {
        let git = self.script("command -v git");
        self.write_program("../bin/git", &format!("{script}\nexec '{git}' \"$@\""));
    }

    /// Takes away the right to write in the folder `store`, and prepares for calls of [`Self::unprivileged`].
    pub fn make_read_only(&self, store: &str) {
        self.script(&format!(
            r#"[ -e ../loopdb ] || cp "$LOOPDB" ../loopdb; chmod -R a+rX ..; chmod -R a-w {store}"#
        ));
    }

    /// Prepares a call of loopdb that file permissions bind. They do not bind root, so root runs it as another user.
    /// That user runs the copy that [`Self::make_read_only`] made, since the build folder may be closed to it.
    pub fn unprivileged(&self, line: &str) -> Command {
        let mut command = self.program(self.path("../loopdb"));
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.args(words(line));
        command
    }
}
