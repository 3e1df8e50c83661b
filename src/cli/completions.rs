//! `terrafan completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Command, Failure, print};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  terrafan completions bash > ~/.local/share/bash-completion/completions/terrafan
  terrafan completions zsh > ~/.zfunc/_terrafan
  terrafan completions fish > ~/.config/fish/completions/terrafan.fish")]
pub struct Args {
    /// The shell that the script is for
    shell: Shell,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "terrafan", &mut script);
    print(String::from_utf8_lossy(&script).trim_end())
}
