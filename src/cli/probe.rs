//! `terrafan probe`.

use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command};
use terrafan::Metadata;
use terrafan::glam::{DVec2, UVec2};

use super::input::{Heights, Opened};
use super::values::numbers;
use super::{Failure, print};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Each place gives one line, in order: its cell's height, or nodata in a hole.

Example:
  terrafan probe N46W122.hgt --cell 0,0 --at -121.76,46.853"
)]
pub struct Args {
    #[command(flatten)]
    places: Places,
    #[command(flatten)]
    input: Heights,
}

#[derive(Debug, Clone, Copy)]
enum Place {
    Cell(UVec2),
    Point(DVec2),
}

/// Both options in one list, which a derived parser would keep apart and so out of order.
#[derive(Debug)]
struct Places(Vec<Place>);

fn cell(text: &str) -> Result<Place, String> {
    let at = DVec2::from(numbers(text)?);
    let cell = Some(at.as_uvec2()).filter(|cell| cell.as_dvec2() == at);
    cell.map(Place::Cell).ok_or("it takes whole numbers, counted from 0".into())
}

fn point(text: &str) -> Result<Place, String> {
    numbers(text).map(|at| Place::Point(at.into()))
}

impl clap::Args for Places {
    fn augment_args(command: Command) -> Command {
        let place = |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
        let by_cell = place("cell").value_name("COL,ROW").value_parser(cell);
        let by_point = place("at").value_name("X,Y").value_parser(point);
        command
            .arg(by_cell.help("A column and a row, counted from 0; repeat it for more"))
            .arg(by_point.help("A point in the input's coordinates; repeat it for more"))
            .group(ArgGroup::new("places").args(["cell", "at"]).multiple(true).required(true))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Places {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name| Some(matches.indices_of(name)?.zip(matches.get_many::<Place>(name)?));
        let mut places: Vec<_> = ["cell", "at"].into_iter().filter_map(given).flatten().collect();
        places.sort_by_key(|&(index, _)| index);
        Ok(Self(places.into_iter().map(|(_, place)| *place).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn locate(meta: &Metadata, place: Place) -> Result<UVec2, Failure> {
    match place {
        Place::Cell(cell) => Ok(meta.check_cell(cell).map(|()| cell)?),
        Place::Point(at) => meta.cell_at(at).ok_or(Failure::Usage(format!(
            "the point {:?},{:?} is outside the grid; `terrafan info` gives its extent",
            at.x, at.y
        ))),
    }
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut opened = args.input.open()?;
    let cells = args.places.0.iter().map(|&place| locate(opened.metadata(), place));
    let mut cells: Vec<_> = (0..).zip(cells.collect::<Result<Vec<_>, _>>()?).collect();
    // From the top, as some formats must start again to go back.
    cells.sort_by_key(|&(_, cell)| cell.y);
    let mut lines = vec![String::new(); cells.len()];
    for (index, cell) in cells {
        let height_m = match &mut opened {
            Opened::File(input) => input.height_m(cell)?,
            Opened::Demo(dem) => {
                let value = dem.values[(cell.y * dem.meta.size.x + cell.x) as usize];
                Some(dem.meta.height_m(value.into()))
            }
        };
        // Values are read as 32-bit floats, so more digits would be noise.
        lines[index] = height_m.map_or("nodata".into(), |height_m| (height_m as f32).to_string());
    }
    args.input.print_notes(opened.metadata());
    print(&lines.join("\n"))
}
