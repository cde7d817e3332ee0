//! The files that decide what the builds, test runners and linters of C and C++ do.

use crate::ecosystem::setup::{Manifest, ManifestFormat, SetupKnowledge};

pub static SETUP: SetupKnowledge = SetupKnowledge {
    package_files: "CMakeLists.txt meson.build configure.ac",
    build_files: "*.cmake *.cmake.in CMakePresets.json CMakeUserPresets.json meson_options.txt meson.options \
        configure *.m4 SConstruct SConscript xmake.lua premake*.lua conanfile.py",
    checker_settings: ".clang-tidy .clang-format .clang-format-ignore CPPLINT.cfg",
    dependency_lists: "conanfile.txt conan.lock vcpkg.json subprojects/*.wrap",
    manifests: &[
        Manifest {
            files: "CMakeLists.txt *.cmake",
            format: ManifestFormat::Text {
                // Compiler options can be passed as if they were libraries, so only plain names and
                // `-l` count as dependencies.
                dependencies: r"(?i)^[ \t]*(find_package|target_link_libraries) *\(\s*((-l|\$\{)?\w[\w:.+}-]*\s*)*\)",
                description: r#"(?i)^project *\([^)]*\)|^set *\(\w*_VERSION +"?[0-9]+(\.[0-9]+)+"?\)"#,
            },
        },
        Manifest {
            files: "meson.build",
            format: ManifestFormat::Text {
                dependencies: "",
                description: r"^project *\(\s*('[\w+-]+',\s*)+version *: *'[0-9.]+'",
            },
        },
    ],
    link_options: "-l* -pthread -I* -L*",
    checkers: "clang-tidy, clang-format, cppcheck, cpplint",
    runners: "ctest, meson test",
    signs_of_a_missing_name: &[
        "undefined reference",
        "undefined symbol",
        "Undefined symbols",
        "was not declared in this scope",
        "use of undeclared identifier",
        "implicit declaration of function",
    ],
    signs_of_a_missing_file: &[
        "Cannot find source file",
        "' file not found",
        "cannot find -l",
    ],
    ..SetupKnowledge::NONE
};
