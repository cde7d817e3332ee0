//! The error type that the whole program uses, and the exit codes.

/// The exit codes. Scripts depend on them, so they never change.
pub mod exit {
    /// The command succeeded. For `record`, the decision is `continue` or `done`.
    pub const OK: u8 = 0;
    /// The answer is no: the loop is blocked, or a check failed.
    pub const NO: u8 = 1;
    /// The command line or the input is wrong, or it names an issue, run, tick or store that does
    /// not exist.
    pub const INPUT: u8 = 2;
    /// The ledger refuses this record.
    pub const REFUSED: u8 = 3;
    /// The store or a remote cannot be used.
    pub const STORE: u8 = 4;
    /// The decision is `continue`, and `--detailed-exit-code` was given.
    pub const CONTINUE: u8 = 10;

    /// The code that a shell reports for a program that was ended by `signal`.
    pub const fn signalled(signal: i32) -> u8 {
        128 + signal as u8
    }
}

/// What kind of thing went wrong. It decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Input,
    Refused,
    Store,
    /// The store's disk is full, or gives the I/O errors that a full disk gives.
    StoreFull,
    /// The store's files cannot be opened for the reading or writing that the command needs.
    StoreInaccessible,
    StoreDamaged,
    /// A stored value is not what its column should hold.
    Unreadable,
    Signalled(i32),
    ClosedPipe,
}

/// An error as the user sees it. The message says what happened, and each hint says what to do.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    pub hints: Vec<String>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hints: Vec::new(),
        }
    }

    pub fn input(message: impl Into<String>) -> Self {
        Self::new(Kind::Input, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(Kind::Refused, message)
    }

    pub fn store(message: impl Into<String>) -> Self {
        Self::new(Kind::Store, message)
    }

    /// The error for a failure to write the command's output. A closed pipe, as with `| head`, ends
    /// the command with exit code 0.
    pub fn output(cause: std::io::Error) -> Self {
        let kind = if cause.kind() == std::io::ErrorKind::BrokenPipe {
            Kind::ClosedPipe
        } else {
            Kind::Input
        };
        Self::new(kind, format!("cannot write the output: {cause}"))
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Puts the file, line or gate in front of the message.
    pub fn at(mut self, place: impl std::fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    pub fn is_interruption(&self) -> bool {
        matches!(self.kind, Kind::Signalled(_))
    }

    pub fn exit_code(&self) -> u8 {
        match self.kind {
            Kind::Input => exit::INPUT,
            Kind::Refused => exit::REFUSED,
            Kind::Store
            | Kind::StoreFull
            | Kind::StoreInaccessible
            | Kind::StoreDamaged
            | Kind::Unreadable => exit::STORE,
            Kind::Signalled(signal) => exit::signalled(signal),
            Kind::ClosedPipe => exit::OK,
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
