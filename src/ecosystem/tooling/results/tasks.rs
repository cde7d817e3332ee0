//! Describes the tools that run the tests of several packages and mix their output in one log. A
//! task is the run of one package's tests.

/// The way in which one such tool shows which task a line belongs to.
pub struct TaskFormat {
    /// If this is not empty, `mark` is called only after a line has begun with it. Use it for a
    /// tool whose marks could be mistaken for other output.
    pub header: &'static str,
    /// Returns what a line says about the tasks, if anything. This is called for most lines of
    /// every log, so it must reject a line quickly.
    pub mark: fn(&str) -> Option<TaskMark>,
    /// Texts that the tool prints at or before its first mark. They end the skimming of a long log.
    pub signs: &'static [&'static str],
}

/// What a line of such a tool says about its tasks.
pub enum TaskMark {
    /// A package's task begins.
    Begins {
        /// The package's name. It goes in front of the suite of each test, so it must be the same
        /// in every run.
        package: String,
        /// The prefix of the task's lines, such as `web:test:`. One space after it is dropped too.
        prefix: Option<String>,
        /// True if lines without a prefix also belong to this task, until it ends or the next one
        /// begins.
        owns_plain_lines: bool,
    },
    /// The current task has ended, so lines without a prefix no longer belong to it.
    Ends,
    /// The tool stopped at a failure, so the tests of other packages may not have run.
    GivesUp,
}
