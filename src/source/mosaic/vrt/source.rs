//! A source of a VRT's band: its file and its rectangle.

use std::path::{Path, PathBuf};

use glam::{DVec2, I64Vec2, UVec2};
use rayon::prelude::*;
use roxmltree::Node;

use super::{explain_unsupported, parse_attribute};
use crate::source::ReadOptions;
use crate::source::format::Format;
use crate::source::handle::Handle;
use crate::source::mosaic::tile::Tile;
use crate::source::mosaic::{TileFile, prefix_path};
use crate::source::sidecar::{child_number, child_text, children};
use crate::source::text::quoted;

const SUPPORTED_SOURCES: [&str; 2] = ["SimpleSource", "ComplexSource"];
/// The elements of a source that change its values other than by a scale and an offset.
const UNSUPPORTED_ELEMENTS: [&str; 4] = ["LUT", "Exponent", "ColorTableComponent", "OpenOptions"];

pub struct VrtSource<'a, 'xml> {
    pub node: Node<'a, 'xml>,
    pub file: TileFile,
    pub options: ReadOptions,
}

/// The band of its file that a source reads, such as `1` or `mask,1`.
pub fn get_band_name<'a>(source: Node<'a, '_>) -> &'a str {
    child_text(source, "SourceBand").unwrap_or("1")
}

/// Reads the header of each of `band`'s sources, with the options that `get_options` gives for it.
pub fn open_sources<'a, 'xml>(
    band: Node<'a, 'xml>,
    vrt_path: &Path,
    get_options: impl Fn(Node) -> Result<ReadOptions, String> + Sync,
) -> Result<Vec<VrtSource<'a, 'xml>>, String> {
    let nodes = band.children().filter(|node| node.tag_name().name().ends_with("Source"));
    let open = |node| VrtSource::open(node, vrt_path, get_options(node)?);
    let sources: Vec<_> = Vec::from_iter(nodes).into_par_iter().map(open).collect();
    sources.into_iter().collect()
}

/// The path of a source. One that could be on a network is refused before it is accessed.
fn get_local_path(source: Node, vrt_path: &Path) -> Result<PathBuf, String> {
    let name = child_text(source, "SourceFilename")
        .ok_or(explain_unsupported("a source is not a file"))?;
    let slashed = name.replace('\\', "/");
    if ["/vsi", "//", "/??/"].iter().any(|start| slashed.starts_with(start)) || name.contains("://")
    {
        return Err(format!(
            "it names {}, and only plain local files are read; download or unpack them, and name \
             their directory",
            quoted(name.as_bytes())
        ));
    }
    let is_relative = children(source, "SourceFilename")
        .flat_map(|node| node.attributes())
        .any(|a| a.name().eq_ignore_ascii_case("relativeToVRT") && a.value() != "0");
    let directory = vrt_path.parent().filter(|_| is_relative).unwrap_or(Path::new(""));
    Ok(directory.join(slashed))
}

impl<'a, 'xml> VrtSource<'a, 'xml> {
    fn open(node: Node<'a, 'xml>, vrt_path: &Path, options: ReadOptions) -> Result<Self, String> {
        let is_supported = SUPPORTED_SOURCES.contains(&node.tag_name().name())
            && UNSUPPORTED_ELEMENTS.iter().all(|name| children(node, name).next().is_none());
        if !is_supported {
            return Err(explain_unsupported("it filters a source"));
        }
        let path = get_local_path(node, vrt_path)?;
        let raster = Handle::open(&path).and_then(|file| match Format::of(&file, &options)? {
            Format::Vrt => Err(explain_unsupported("it is this VRT or another")),
            format => format.open(&file, &options),
        });
        let raster =
            raster.map_err(|cause| format!("its source {}", prefix_path(&path, &cause)))?;
        Ok(Self { node, file: (path, raster.header), options })
    }

    /// The scale and offset that the source applies.
    pub fn get_conversion(&self) -> Result<[f64; 2], String> {
        let [scale, offset] = ["ScaleRatio", "ScaleOffset"].map(|key| child_number(self.node, key));
        Ok([scale?.unwrap_or(1.0), offset?.unwrap_or(0.0)])
    }

    /// The part of the source that lies both in its file and in the grid, if any does.
    pub fn get_tile(&self, grid_size: UVec2) -> Result<Option<Tile>, String> {
        let (path, header) = &self.file;
        let parse_rectangle = |name| {
            let Some(node) = children(self.node, name).next() else {
                return Ok([DVec2::ZERO, header.size.as_dvec2()]);
            };
            let [x, y, width, height] =
                ["xOff", "yOff", "xSize", "ySize"].map(|key| parse_attribute(node, key));
            Ok::<_, String>([DVec2::new(x?, y?), DVec2::new(width?, height?)])
        };
        let ([from, size], [to, to_size]) =
            (parse_rectangle("SrcRect")?, parse_rectangle("DstRect")?);
        let is_near = |a: DVec2, b: DVec2| a.abs_diff_eq(b, 0.1) && a.abs().max_element() < 1e9;
        if !(is_near(size, to_size) && [from, to].iter().all(|at| is_near(*at, at.round()))) {
            return Err(explain_unsupported(&format!("it resamples {}", path.display())));
        }
        let [from, to, size] = [from, to, size].map(|pair| pair.round().as_i64vec2());
        let start = (-from).max(-to).max(I64Vec2::ZERO);
        let end = size.min(header.size.as_i64vec2() - from).min(grid_size.as_i64vec2() - to);
        let mut tile = Tile::new(&self.file, &self.options, (to + start).as_uvec2());
        (tile.source, tile.size) = ((from + start).as_uvec2(), (end - start).as_uvec2());
        Ok(end.cmpgt(start).all().then_some(tile))
    }
}
