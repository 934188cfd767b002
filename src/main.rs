fn main() -> std::process::ExitCode {
    lineament::cli::main()
}
