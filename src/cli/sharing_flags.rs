//! The flags that `push` and `fetch` share.

#[derive(clap::Args)]
pub struct SharingFlags {
    /// The git remote [default: sync.remote in loop.json]
    #[arg(long, value_name = "NAME")]
    pub remote: Option<String>,
    /// With the evidence too: gate output, test results, patches, logs and briefs
    #[arg(long)]
    pub evidence: bool,
}
