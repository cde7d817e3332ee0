//! The files that decide what Composer and PHP's test runners and checkers do.

use crate::ecosystem::setup::{Manifest, ManifestFormat, ManifestKeys, SetupKnowledge};

pub static SETUP: SetupKnowledge = SetupKnowledge {
    package_files: "composer.json",
    build_files: "artisan php.ini .user.ini",
    runner_settings: "phpunit*.xml phpunit*.xml.dist Pest.php testbench.yaml .env.testing codeception*.yml \
        *.suite.yml behat*.yml behat.yml.dist phpspec.yml phpspec.yml.dist",
    checker_settings: "phpstan*.neon phpstan*.neon.dist phpstan-baseline.php psalm*.xml psalm.xml.dist phpcs.xml* \
        .phpcs.xml* phpmd.xml* .php-cs-fixer*.php .php_cs .php_cs.dist pint.json rector.php ecs.php",
    dependency_lists: "composer.lock symfony.lock",
    manifests: &[Manifest {
        files: "composer.json",
        format: ManifestFormat::Json(COMPOSER_JSON),
    }],
    installers: r"\bcomposer(\.phar)? (install|i|update)\b|\bdocker\b",
    interpreted_files: "*.php",
    entry_points: "index.php app.php main.php",
    // `php` is not listed as a wrapper, because `php -l FILE` does not run the file.
    checkers: "phpstan, psalm, phpcs, phpmd, php-cs-fixer, pint, parallel-lint, php -l, php vendor/bin/phpstan, \
        php vendor/bin/psalm, php vendor/bin/phpcs, composer validate",
    runners: "phpunit, phpunit.phar, simple-phpunit, paratest, pest, codecept, behat, phpspec, \
        php vendor/bin/phpunit, php ./vendor/bin/phpunit, php bin/phpunit, php vendor/bin/pest",
    wrappers: "composer exec",
    task_runners: "composer run-script, composer run, composer, php artisan",
    settings_options: "--configuration --bootstrap --prepend --standard",
    signs_of_a_missing_name: &[
        "Call to undefined function ",
        "Call to undefined method ",
        "Error: Undefined constant ",
        "Error: Class \"",
        "Error: Interface \"",
    ],
    signs_of_a_missing_file: &[
        "Failed opening required ",
        "Could not open input file: ",
        "Cannot open file \"",
    ],
    ..SetupKnowledge::NONE
};

const COMPOSER_JSON: ManifestKeys = ManifestKeys {
    dependencies: "require require-dev conflict replace provide suggest repositories minimum-stability \
        prefer-stable config/platform config/allow-plugins",
    description: "name version description keywords homepage readme license authors support funding type bin \
        extra/branch-alias",
    layout: "autoload autoload-dev",
    test_dependencies: "",
};
