//! `init --reviewer`: setting `audit.reviewer`, and leaving the rest of the config as it is.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;

use super::planned_file::PlannedFile;
use crate::engine::workspace::{CONFIG_NAME, Workspace};
use crate::host::process;
use crate::model::error::{Error, Result};
use crate::model::setup::InteractiveAgent;

/// Sets the reviewer in `config`, which is either a planned new file or an existing one that has
/// not been read yet.
pub fn set_in(config: PlannedFile, reviewer: &str, workspace: &Workspace) -> Result<PlannedFile> {
    let mut config = match config.new_text {
        Some(_) => config,
        None => PlannedFile::read(config.path)?,
    };
    let text = config.new_text.as_ref().or(config.old_text.as_ref());
    let reviewer = reviewer.trim();
    let changed = with_reviewer(text.map_or("{}", String::as_str), reviewer);
    config.new_text = Some(changed.map_err(|error| error.at(CONFIG_NAME))?);
    let is_an_agent = reviewer.parse::<InteractiveAgent>().is_ok();
    if is_an_agent && !process::shell_may_know(reviewer, &workspace.directory) {
        workspace.warn(&format!(
            "{reviewer} is not on the PATH; install it, or every verdict will have the reason reviewer-failed"
        ));
    }
    Ok(config)
}

fn with_reviewer(text: &str, reviewer: &str) -> Result<String> {
    // The parser does not take a byte order mark.
    let json = text.trim_start_matches('\u{feff}');
    let byte_order_mark = &text[..text.len() - json.len()];
    let document = CstRootNode::parse(json, &ParseOptions::default())
        .map_err(|cause| Error::input(format!("not valid JSON: {cause}")))?;
    let settings = document.to_serde_value().unwrap_or_default();
    if settings["audit"] == false {
        return Err(
            Error::input("audit is false, so no reviewer would be called")
                .hint("remove that setting, and run this again; nothing was written"),
        );
    }
    if settings["audit"]["reviewer"] == reviewer {
        return Ok(text.to_owned());
    }
    let audit = document.object_value_or_set().object_value_or_set("audit");
    match audit.get("reviewer") {
        Some(setting) => setting.set_value(reviewer.into()),
        None => drop(audit.append("reviewer", reviewer.into())),
    }
    Ok(format!("{byte_order_mark}{document}"))
}
