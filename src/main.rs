/// The system's allocator keeps what the tallest page needed on each thread, which doubles the peak of a long run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    journeys::cli::main()
}
