//! Parsers for the values of options.

use std::path::{Path, PathBuf};

use terrafan::glam::UVec2;

/// A parser for an output path, whose name must not promise another format.
pub fn path_ending(
    extensions: &'static [&str],
) -> impl clap::builder::TypedValueParser<Value = PathBuf> {
    use clap::builder::TypedValueParser;
    clap::builder::PathBufValueParser::new().try_map(move |path| {
        let fits = |path: &Path| {
            path.extension()
                .is_none_or(|own| extensions.iter().any(|e| own.eq_ignore_ascii_case(e)))
        };
        if fits(&path) {
            Ok(path)
        } else {
            Err(format!("the file is written as .{}; name it so", extensions.join(" or .")))
        }
    })
}

pub fn finite(text: &str) -> Result<f64, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|n: &f64| n.is_finite())
        .ok_or(format!("{text:?} is not a finite number"))
}

pub fn positive(text: &str) -> Result<f64, String> {
    Some(finite(text)?).filter(|n| *n > 0.0).ok_or("it must be above zero".into())
}

/// `N` finite numbers with commas between them.
pub fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let numbers: Vec<f64> = text.split(',').map(finite).collect::<Result<_, _>>()?;
    numbers.try_into().map_err(|_| format!("it takes {N} numbers with commas between them"))
}

pub fn size(text: &str) -> Result<UVec2, String> {
    let side = |text: &str| text.trim().parse().ok().filter(|&pixels| pixels > 0);
    let size =
        text.split_once(['x', 'X', '×']).and_then(|(w, h)| Some(UVec2::new(side(w)?, side(h)?)));
    size.ok_or("it takes a width and a height of at least 1, such as 1920x1080".into())
}
