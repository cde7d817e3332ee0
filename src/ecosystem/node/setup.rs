//! The files that decide what the package managers, test runners and linters of JavaScript and
//! TypeScript do.

use crate::ecosystem::setup::{Manifest, ManifestFormat, ManifestKeys, SetupKnowledge};

pub static SETUP: SetupKnowledge = SetupKnowledge {
    package_files: "package.json deno.json deno.jsonc project.json",
    build_files: "pnpm-workspace.yaml turbo.json turbo.jsonc nx.json lerna.json rush.json angular.json .npmrc \
        .yarnrc .yarnrc.yml .pnpmfile.cjs bunfig.toml tsconfig*.json jsconfig.json vite.config.* babel.config.* \
        .babelrc* .swcrc webpack.config.* rollup.config.* tsup.config.* gulpfile.* Gruntfile.*",
    runner_settings: "jest.config.* jest.*.config.* jest.setup.* jest-setup.* jest.preset.* setupTests.* \
        vitest.config.* vitest.*.config.* vitest.workspace.* vitest.setup.* vitest-setup.* test-setup.* .mocharc* \
        mocha.opts ava.config.* karma.conf.* playwright.config.* cypress.config.* jasmine.json .taprc .nycrc* \
        .c8rc* node.config.json",
    checker_settings: ".eslintrc* .eslintignore eslint.config.* eslint-suppressions.json .prettierrc* \
        .prettierignore prettier.config.* biome.json biome.jsonc .oxlintrc.json xo.config.* .stylelintrc*",
    dependency_lists: "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb deno.lock",
    manifests: &[
        Manifest {
            files: "package.json",
            format: ManifestFormat::Json(PACKAGE_JSON),
        },
        Manifest {
            files: "tsconfig*.json jsconfig.json",
            format: ManifestFormat::Json(TSCONFIG_JSON),
        },
        Manifest {
            files: "pnpm-workspace.yaml",
            format: ManifestFormat::Text {
                dependencies: r"^catalogs?:(\n+[ \t]+.*)*",
                description: "",
            },
        },
    ],
    local_dependency: r#""([^"]+)"\s*:\s*"(?:file|link|portal):"#,
    installers: r#"(?m)\bp?npm (ci|i|install|install-test|update)\b|\byarn( install| *($|[;&]| --))|\b(bun|deno|docker) \w"#,
    plugin_declaration: r#"\b(setupFiles\w*|globalSetup|globalTeardown|testEnvironment|testRunner|testSequencer|testResultsProcessor|reporters?|preload)["']?\s*[:=]\s*(\[[^\]]*\]|.*)|\brequire["']?\s*:\s*\[[^\]]*\]"#,
    interpreted_files: "*.js *.mjs *.cjs *.ts *.mts *.cts",
    entry_points: "index.* main.* app.* cli.* server.*",
    checkers: "eslint, prettier, tsc, vue-tsc, svelte-check, biome, oxlint, xo, standard, stylelint, deno lint, \
        deno fmt, deno check, yarn tsc, yarn eslint, yarn prettier, pnpm tsc, pnpm eslint, pnpm prettier",
    runners: "jest, vitest, mocha, _mocha, ava, tap, tape, uvu, jasmine, karma, playwright, cypress, node --test, \
        tsx --test, deno test, bun test",
    wrappers: "npx, bunx, cross-env, c8, nyc, npm exec, pnpm exec, pnpm dlx, yarn exec, yarn dlx",
    task_runners: "npm run, pnpm run, yarn run, bun run, turbo run, deno task, pnpm, yarn, turbo",
    settings_options: "-r --require --import --preload --setupFiles --ignore-path",
    signs_of_a_missing_name: &[
        "ReferenceError:",
        "is not a function",
        "is not a constructor",
        "does not provide an export named",
    ],
    signs_of_a_missing_file: &[
        "Cannot find module",
        "Cannot find package",
        "Missing script",
        "ERR_PACKAGE_PATH_NOT_EXPORTED",
        "ERR_PACKAGE_IMPORT_NOT_DEFINED",
        "Failed to resolve",
    ],
    ..SetupKnowledge::NONE
};

const PACKAGE_JSON: ManifestKeys = ManifestKeys {
    dependencies: "dependencies *Dependencies peerDependenciesMeta overrides resolutions pnpm/overrides \
        packageManager",
    // The entry points and the module type count as description, because they only say how the
    // product's own source is loaded.
    description: "name version description keywords homepage bugs license author contributors maintainers funding \
        repository engines files private publishConfig sideEffects type main module browser types typings exports \
        imports bin",
    layout: "workspaces",
    test_dependencies: "",
};

const TSCONFIG_JSON: ManifestKeys = ManifestKeys {
    dependencies: "compilerOptions/types compilerOptions/lib",
    description: "compilerOptions/target compilerOptions/module* compilerOptions/jsx* compilerOptions/paths \
        compilerOptions/baseUrl compilerOptions/esModuleInterop compilerOptions/resolveJsonModule \
        compilerOptions/*Decorator* compilerOptions/allowImportingTsExtensions references",
    layout: "files include compilerOptions/rootDir compilerOptions/outDir",
    test_dependencies: "",
};
