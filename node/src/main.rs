//! The `ostraca` command.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let mut flags = ostraca::Flags::from_command_line();
    match flags.tool.take().map_or_else(|| ostraca::run(flags), transfer::Command::run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", transfer::redact(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}
