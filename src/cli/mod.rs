//! The commands. They use only the library's public interface.

mod allocator;
mod bake;
mod completions;
pub mod diagnostics;
mod fly;
pub mod framing;
mod generate;
mod ignored_options;
mod info;
pub mod input;
mod light;
mod look;
mod memory;
mod mesh;
pub mod options;
mod output;
mod pipeline_warmup;
mod probe;
pub mod profile;
mod progress;
mod render;
mod simplify;
mod terminal;
#[cfg(all(test, feature = "viewer"))]
mod tests;
pub mod values;
mod verify;
#[cfg(feature = "viewer")]
mod view;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Arg, ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand, ValueHint};
use terrafan::Error;

use self::diagnostics::{warn_if_blurred, warn_if_coarse};
#[cfg(feature = "viewer")]
pub use self::terminal::escape_control_chars;
pub use self::terminal::{is_printable, print, print_message};

#[derive(Debug, Parser)]
#[command(version, about, bin_name = "terrafan")]
#[cfg_attr(
    feature = "viewer",
    command(after_help = "`terrafan` and `terrafan INPUT` are short for `terrafan view`.")
)]
enum Command {
    /// Open a window and fly
    #[cfg(feature = "viewer")]
    View(view::Args),
    /// Draw one picture, with no window
    Render(render::Args),
    /// Draw numbered frames along a camera path, or round an orbit
    Fly(fly::Args),
    /// Prepare a terrain of any size for streaming
    Bake(bake::Args),
    /// Write a mesh within some metres, or the one that is drawn for a camera
    Mesh(mesh::Args),
    /// Reduce an OBJ, PLY or STL surface, within a distance or for a camera
    Simplify(simplify::Args),
    /// Say what was understood of the input
    Info(info::Args),
    /// Print the height in metres at cells or points
    Probe(probe::Args),
    /// Check the promises on this machine and this input
    Verify(verify::Args),
    /// Time each pass with GPU timestamps
    Profile(profile::Args),
    /// Make a realistic terrain of any size
    Generate(generate::Args),
    /// Print a script that completes commands and options in a shell
    Completions(completions::Args),
}

/// Why a command stopped.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The call was wrong: exit status 2.
    #[error("{0}")]
    Usage(String),
    /// The call was right, but could not be carried out: exit status 1.
    #[error("{0}")]
    Failed(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Setting(message) => Self::Usage(message),
            _ => Self::Failed(error.to_string()),
        }
    }
}

/// Whether the first argument belongs to `view`. A bare word that names no file is more likely a
/// mistyped command, for which clap has advice.
fn implies_view(first: Option<&OsString>) -> bool {
    let Some(first) = first else { return true };
    let text = first.to_string_lossy();
    let is_own = Command::has_subcommand(&text)
        || ["help", "-h", "--help", "-V", "--version"].contains(&&*text);
    !is_own
        && (text.starts_with('-') || text.contains(['.', '/', '\\']) || Path::new(first).exists())
}

fn parse(mut arguments: Vec<OsString>) -> Result<(Command, ArgMatches), clap::Error> {
    if cfg!(feature = "viewer") && implies_view(arguments.get(1)) {
        arguments.insert(arguments.len().min(1), "view".into());
    }
    // Any value but a path may start with a minus sign.
    let signed = |option: Arg| {
        let is_plain =
            option.get_action().takes_values() && option.get_value_hint() == ValueHint::Unknown;
        let is_signed = is_plain && !option.is_positional();
        option.allow_hyphen_values(is_signed)
    };
    let parser = Command::command().mut_subcommands(|command| command.mut_args(signed));
    let matches = parser.try_get_matches_from(arguments)?;
    Ok((Command::from_arg_matches(&matches)?, matches))
}

pub fn run() -> ExitCode {
    let (command, matches) = match parse(std::env::args_os().collect()) {
        Ok(parsed) => parsed,
        // The message quotes the arguments, so clap must not print it unescaped.
        Err(error) if error.use_stderr() => {
            print_message(error.render().to_string().trim_end());
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    ignored_options::warn_if_ignored(&matches);
    let result = match command {
        #[cfg(feature = "viewer")]
        Command::View(args) => view::run(args),
        Command::Profile(args) => profile::run(&args),
        Command::Render(args) => render::run(&args),
        Command::Fly(args) => fly::run(&args),
        Command::Bake(args) => bake::run(&args),
        Command::Generate(args) => generate::run(&args),
        Command::Mesh(args) => mesh::run(&args),
        Command::Simplify(args) => simplify::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Probe(args) => probe::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Completions(args) => completions::run(&args),
    };
    let (message, status) = match result {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Failed(message)) => (message, 1),
        Err(Failure::Usage(message)) => (message, 2),
    };
    print_message(&format!("error: {message}"));
    ExitCode::from(status)
}
