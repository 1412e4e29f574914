fn main() -> std::process::ExitCode {
    renso::cli::main(std::env::args_os()).into()
}
