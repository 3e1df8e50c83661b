//! The commands that the help and the manual show.

use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;

use super::{Command, parse};

/// Parses each line that calls terrafan, and returns how many do.
fn parse_calls<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
    let calls = lines
        .filter_map(shlex::split)
        .filter(|words| words.first().is_some_and(|word| word == "terrafan"));
    let check = |words: &Vec<String>| {
        let before_redirection = words.iter().take_while(|word| *word != ">");
        if let Err(error) = parse(before_redirection.map(OsString::from).collect()) {
            panic!("{words:?}: {error}");
        }
    };
    calls.inspect(check).count()
}

#[test]
fn each_command_has_examples_that_parse() {
    for command in Command::command().get_subcommands() {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        assert!(parse_calls(help.lines()) > 0, "{} has no example", command.get_name());
    }
}

#[test]
fn the_commands_in_the_manual_parse() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = root.join("docs").read_dir().unwrap().map(|page| page.unwrap().path());
    let in_page = |page| {
        let text = std::fs::read_to_string(page).unwrap();
        let blocks = text.split("```").filter(|block| block.starts_with("sh\n"));
        parse_calls(blocks.flat_map(str::lines))
    };
    assert!(pages.chain([root.join("README.md")]).map(in_page).sum::<usize>() > 30);
}
