fn main() -> std::process::ExitCode {
    loopdb::main()
}
