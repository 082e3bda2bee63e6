//! A stand-in for the `dxc` executable, for tests and benchmarks: no registry offers a real one.

mod driver;

fn main() -> std::process::ExitCode {
    driver::run(std::env::args_os().skip(1))
}
