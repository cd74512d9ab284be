//! `bailey completions`: print a shell's completion script.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

/// Print a completion script, as in `source <(bailey completions bash)`
#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

pub fn run(args: Args, mut all: clap::Command) -> Result<ExitCode> {
    // Buffered, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut all, "bailey", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
