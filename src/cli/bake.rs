//! `terrafan bake`.

use std::path::PathBuf;

use terrafan::{Baker, bake_file};

use super::Failure;
use super::input::{Input, Opened};
use super::options::Where;
use super::output::reject_standard_output;
use super::progress::with_bar;
use super::values::path_ending;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Other commands bake a large source into a cache by themselves. Bake it to keep or share the result.

Examples:
  terrafan bake country.tif -o country.tfan
  terrafan bake country.tfan --imagery aerial.tif -o draped.tfan"
)]
pub struct Args {
    /// The file to write
    #[arg(short, long, value_name = "OUT.tfan", value_parser = path_ending(&["tfan"]))]
    output: PathBuf,
    #[command(flatten)]
    work: Where,
    #[command(flatten)]
    input: Input,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    reject_standard_output(&args.output)?;
    args.input.check_outputs([&args.output])?;
    let mut opened = args.input.open()?;
    let (drape, output) = (args.input.drape(&opened)?, &args.output);
    let is_baked = match &mut opened {
        Opened::File(input) => input.source().is_none(),
        Opened::Demo(_) => false,
    };
    let baker =
        if is_baked { Baker::Cpu } else { args.work.baker_alone(opened.metadata().size)? };
    let baked = with_bar("Baking", |progress| match (&mut opened, drape) {
        (Opened::Demo(dem), None) => bake_file(&mut &*dem, output, &baker, progress),
        (Opened::Demo(dem), Some(drape)) => drape.bake_file(&mut &*dem, output, &baker, progress),
        (Opened::File(input), drape) => input.bake_file(drape, output, &baker, progress),
    });
    baked.map_err(|error| args.input.failure(error))?;
    args.input.print_notes(opened.metadata());
    Ok(())
}
