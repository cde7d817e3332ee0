//! What PHP's tools need in a scratch checkout.
//!
//! Composer's autoloader finds the source by paths relative to its own folder, so a copy of
//! `vendor` loads the checkout's source.

use crate::ecosystem::scratch::{MarkedFolder, ScratchKnowledge, ToolFolder};

pub static SCRATCH: ScratchKnowledge = ScratchKnowledge {
    marked_folders: &[MarkedFolder {
        name: Some("vendor"),
        marker: "autoload.php",
        kind: ToolFolder::Dependencies,
    }],
    tool_output: &["storage/framework/{cache,sessions,testing}"],
    stale_output: &[
        // PHPUnit can order and choose tests by their last results.
        "{.phpunit.result.cache,.phpunit.cache}",
        "{.php-cs-fixer.cache,.php_cs.cache,.phpcs-cache,.phpcs.cache}",
        // Laravel and Symfony compile their settings, routes and templates, with the worktree's
        // path in them.
        "{bootstrap/cache,storage/framework/views}/*.php",
        "var/cache/{dev,test}",
    ],
    path_holders: &[
        "vendor/composer/*.php",
        "vendor/phpstan/extension-installer/src/GeneratedConfig.php",
    ],
    ..ScratchKnowledge::NONE
};
