//! Esri's header of a keyword and a value on each line, in an ASCII grid or a `.hdr`.

use super::{lines, number, quoted};
use crate::source::crs::units;
use crate::source::header::RasterHeader;

pub const NO_POSITION_NOTE: &str =
    "its header has no position, so its south-west corner is put at 0,0";

/// Each keyword with its value, in lower case.
pub struct Keywords(Vec<(String, String)>);

/// A line's first word, and what follows its separator.
pub fn split(line: &[u8]) -> (String, String) {
    let line = String::from_utf8_lossy(line).to_lowercase().replace('"', "");
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let (key, rest) =
        line.split_once(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or((line, ""));
    // A comma that a digit follows at once starts a fraction, as Fortran writes them.
    let rest = rest.trim_start().strip_prefix(", ").unwrap_or(rest);
    let rest = rest.trim_matches(|c: char| c.is_whitespace() || "=:;".contains(c));
    (key.into(), rest.trim_end_matches([',', ' ']).into())
}

impl Keywords {
    pub fn new(text: &[u8]) -> Self {
        Self(lines(text).map(|(_, line)| split(line)).collect())
    }

    pub fn word(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    fn number(&self, key: &str) -> Result<Option<f64>, String> {
        let Some(text) = self.word(key) else { return Ok(None) };
        if self.0.iter().any(|(own, value)| own == key && value != text) {
            return Err(format!("its header has two values for {key}; remove one"));
        }
        number(key, text.split("/*").next().unwrap_or(text)).map(Some)
    }

    fn first_number(&self, keys: &[&str]) -> Result<Option<f64>, String> {
        keys.iter().find_map(|key| self.number(key).transpose()).transpose()
    }

    pub fn count(&self, key: &str) -> Result<Option<u64>, String> {
        match self.number(key)? {
            Some(number) if number < 0.0 || number.fract() != 0.0 => Err(format!(
                "its {key} value {} is not a whole number; correct it",
                quoted(self.word(key).unwrap_or_default().as_bytes())
            )),
            number => Ok(number.map(|number| number as u64)),
        }
    }

    /// The size, the placement and the nodata value.
    pub fn header(&self) -> Result<RasterHeader, String> {
        let lacks = |key| format!("its header has no {key}; add that line");
        let side = |key| self.count(key)?.ok_or_else(|| lacks(key));
        let mut header = RasterHeader::of_size(side("ncols")?, side("nrows")?)?;
        header.nodata = self.first_number(&["nodata_value", "nodata"])?;
        header.unit_m = self.word("zunits").and_then(units::declared);

        let across = self.first_number(&["cellsize", "dx", "xdim"])?;
        let down = self.first_number(&["cellsize", "dy", "ydim"])?;
        // Each way to give a position, with how many cells it is from the north-west corner.
        let rows = f64::from(header.size.y);
        let position = |ways: [(&[&str], f64); 3]| {
            let found = ways.into_iter().find_map(|(keys, cells)| {
                self.first_number(keys).transpose().map(|number| number.map(|n| (n, cells)))
            });
            found.transpose()
        };
        let x = position([
            (&["xllcorner"], 0.0),
            (&["xllcenter", "xllcentre"], 0.5),
            (&["ulxmap"], 0.5),
        ])?;
        let y = position([
            (&["yllcorner"], rows),
            (&["yllcenter", "yllcentre"], rows - 0.5),
            (&["ulymap"], 0.5),
        ])?;
        let ((x, columns), (y, rows)) = match (x, y) {
            (Some(x), Some(y)) => (x, y),
            (None, None) if across.or(down).is_none() => return Ok(header),
            (None, None) => {
                header.notes.push(NO_POSITION_NOTE.into());
                ((0.0, 0.0), (0.0, rows))
            }
            (None, _) => return Err(lacks("xllcorner")),
            (_, None) => return Err(lacks("yllcorner")),
        };
        let (across, down) = across.zip(down).ok_or_else(|| lacks("cellsize"))?;
        if !(across > 0.0 && down > 0.0) {
            return Err("its cell size is not above zero; correct it".into());
        }
        header.geotransform =
            Some([x - columns * across, across, 0.0, y + rows * down, 0.0, -down]);
        Ok(header)
    }
}
