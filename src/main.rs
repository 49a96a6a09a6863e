fn main() -> std::process::ExitCode {
    journeys::cli::main()
}
