//! The USGS's DEM, and Canada's CDED: a header of fixed fields, then a profile of text for each
//! column, from the south.
//!
//! Profiles differ in length, so no row can be found without them all, and the grid is held whole.

use super::crs::{Axes, Crs, Datum, units};
use super::handle::{Handle, TRUNCATED, damaged};
use super::header::RasterHeader;
use super::raster::{Raster, Rows};
use super::text::is_line_end;

const BLOCK_BYTES: usize = 1024;
/// The header as it was first defined.
const OLD_HEADER_BYTES: usize = 864;
const REAL_BYTES: usize = 24;
const VOID: i32 = -32767;
const MAX_SAMPLES: u64 = 1 << 28;

/// A Fortran number in a field of fixed width.
fn real(bytes: &[u8], at: usize, width: usize) -> Option<f64> {
    let text = str::from_utf8(bytes.get(at..at + width)?).ok()?;
    text.trim().replace(['D', 'd'], "E").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Takes an integer off the front. Wide ones run together, with only a sign between them.
#[inline]
fn integer(rest: &mut &[u8]) -> Option<i32> {
    let text = rest.trim_ascii_start();
    let (sign, text) = match text {
        [b'-', text @ ..] => (-1, text),
        [b'+', text @ ..] | text => (1, text),
    };
    let length = text.iter().take(9).take_while(|byte| byte.is_ascii_digit()).count();
    let (digits, after) = text.split_at(length);
    *rest = after;
    (length > 0)
        .then(|| sign * digits.iter().fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0')))
}

pub fn is_header(head: &[u8]) -> bool {
    let is_among = |at, codes: &[f64]| real(head, at, 6).is_some_and(|code| codes.contains(&code));
    is_among(150, &[1.0, 4.0])
        && is_among(156, &[0.0, 1.0, 2.0, 3.0, -9999.0])
        && is_among(540, &[4.0])
        && real(head, 816, 12).is_some()
}

/// What comes before a profile's heights.
struct Profile {
    count: usize,
    /// The X and Y of its southern end.
    start: [f64; 2],
    base: f64,
}

impl Profile {
    fn take(rest: &mut &[u8]) -> Option<Self> {
        let [_, _, count, columns] = [(); 4].map(|()| integer(rest));
        let fields = rest.split_off(..5 * REAL_BYTES).filter(|_| columns == Some(1))?;
        let [x, y, base] = [0, 1, 2].map(|field| real(fields, field * REAL_BYTES, REAL_BYTES));
        Some(Self { count: count?.try_into().ok()?, start: [x?, y?], base: base? })
    }
}

struct Profiles {
    file: Handle,
    start: u64,
    /// Whether each profile starts a block, in which case the end of the one before may be junk.
    is_blocked: bool,
    size: [usize; 2],
    /// The Y of the first row, the distance between rows, and the height of one unit.
    north: f64,
    down: f64,
    step: f64,
    /// Column by column, once they have been read.
    heights: Vec<f32>,
}

pub fn open(file: &Handle) -> Result<Raster, String> {
    let head = file.up_to(0, 3 * BLOCK_BYTES)?;
    if !is_header(&head) {
        return Err("it is not a USGS DEM, and has no .hdr beside it; convert it to GeoTIFF".into());
    }
    let field = |at, width| real(&head, at, width).ok_or(damaged("its header is not numbers"));
    let line_end = head.iter().position(|&byte| is_line_end(byte));
    let starts = line_end.into_iter().chain([BLOCK_BYTES, OLD_HEADER_BYTES, 893, 918]);
    let (start, first) = (starts.filter(|&start| start >= OLD_HEADER_BYTES))
        .find_map(|start| Some((start, Profile::take(&mut head.get(start..)?)?)))
        .ok_or(damaged("no profile follows its header"))?;

    let corner_y = |corner: usize| field(546 + (2 * corner + 1) * REAL_BYTES, REAL_BYTES);
    let (mut south, mut north) = (corner_y(0)?.min(corner_y(3)?), corner_y(1)?.max(corner_y(2)?));
    let [across, down, step] = [field(816, 12)?, field(828, 12)?, field(840, 12)?];
    if !(across > 0.0 && down > 0.0 && step > 0.0) {
        return Err(damaged("its spacing is not above zero"));
    }
    let datum = match real(&head, 890, 2).filter(|_| start > 890) {
        Some(2.0) => Datum::Wgs72,
        Some(3.0) => Datum::Wgs84,
        Some(4.0) => Datum::Nad83,
        _ => Datum::Nad27,
    };
    let (system, zone) = (field(156, 6)?, real(&head, 162, 6).unwrap_or(0.0));
    let (crs, per_unit) = match field(528, 6)? {
        3.0 => (Crs::geographic(datum), 3600.0),
        unit @ (1.0 | 2.0) => {
            // The corners are those of the map sheet, and the samples lie on a round grid within.
            (south, north) = ((south / down).floor() * down, (north / down).ceil() * down);
            let unit_m = if unit == 1.0 { units::US_SURVEY_FOOT_M } else { 1.0 };
            let epsg = datum.utm(zone as i32).filter(|_| system == 1.0 && unit_m == 1.0);
            let definition = format!("{datum:?} {system} {zone}");
            (Crs { definition, ..Crs::new(epsg, Axes::Planar { unit_m }) }, 1.0)
        }
        _ => {
            return Err(
                "its X and Y are in radians or an unknown unit; convert it to GeoTIFF".into()
            );
        }
    };

    let mut header =
        RasterHeader::of_size(field(858, 6)? as u64, ((north - south) / down + 1.5) as u64)?;
    header
        .place([first.start[0] / per_unit, north / per_unit], [across / per_unit, down / per_unit]);
    header.crs = Some(crs);
    header.unit_m = Some(Ok(if field(534, 6)? == 1.0 { units::FOOT_M } else { 1.0 }));
    header.nodata = Some(VOID.into());
    // Even a sheet that is mostly sea takes a byte for every few cells.
    match header.size.as_u64vec2().element_product() {
        samples if samples / 16 > file.length() => return Err(TRUNCATED.into()),
        MAX_SAMPLES.. => return Err("it is too large to hold; convert it to GeoTIFF".into()),
        _ => (),
    }
    let (is_blocked, start) = (start == BLOCK_BYTES && line_end.is_none(), start as u64);
    let (file, size) = (file.clone(), header.size.to_array().map(|side| side as usize));
    let profiles =
        Profiles { file, start, is_blocked, size, north, down, step, heights: Vec::new() };
    Ok(Raster::new(header, profiles))
}

impl Profiles {
    fn load(&self) -> Result<Vec<f32>, String> {
        let [width, height] = self.size;
        let (mut heights, mut offset) = (vec![f32::NAN; width * height], self.start);
        for (column, out) in heights.chunks_mut(height).enumerate() {
            let text = self.file.up_to(offset, 7 * height + 3 * BLOCK_BYTES)?;
            let mut rest = &text[..];
            self.take_profile(&mut rest, out).ok_or_else(|| {
                format!("its profile {} is truncated or damaged; download it again", column + 1)
            })?;
            offset += (text.len() - rest.len()) as u64;
            if self.is_blocked {
                offset = offset.next_multiple_of(BLOCK_BYTES as u64);
            }
        }
        Ok(heights)
    }

    fn take_profile(&self, rest: &mut &[u8], out: &mut [f32]) -> Option<()> {
        let Profile { count, start: [_, south], base } = Profile::take(rest)?;
        let lowest = ((self.north - south) / self.down).round().clamp(-1e9, 1e9) as i64;
        for row in (lowest + 1 - count as i64..=lowest).rev() {
            let units = integer(rest)?;
            let out = usize::try_from(row).ok().and_then(|row| out.get_mut(row));
            if let Some(out) = out.filter(|_| units != VOID) {
                *out = (f64::from(units) * self.step + base) as f32;
            }
        }
        Some(())
    }
}

impl Rows for Profiles {
    fn read(&mut self, first: usize, out: &mut [f32]) -> Result<(), String> {
        if self.heights.is_empty() {
            self.heights = self.load()?;
        }
        for (row, out) in (first..).zip(out.chunks_mut(self.size[0])) {
            let along = self.heights[row..].iter().step_by(self.size[1]);
            out.iter_mut().zip(along).for_each(|(out, height)| *out = *height);
        }
        Ok(())
    }
}
