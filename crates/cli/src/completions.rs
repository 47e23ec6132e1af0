//! The `completions` command of every program.

use clap_complete::Shell;

use crate::Failure;

/// Print the script with which a shell completes these commands
#[derive(Debug, clap::Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    /// Prints the script for `program`.
    pub fn run(&self, mut program: clap::Command) -> Result<(), Failure> {
        let (name, mut script) = (program.get_name().to_owned(), Vec::new());

        clap_complete::generate(self.shell, &mut program, name, &mut script);
        crate::print(&script)
    }
}
