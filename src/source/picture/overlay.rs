//! Where a picture lies on a terrain's grid.

use glam::{DAffine2, DVec2, UVec2, dvec2};

use super::Picture;
use super::orientation::about_middle;
use crate::geo::{Ellipsoid, Georeference};
use crate::source::crs::reprojection::{Reprojection, System};
use crate::source::{Metadata, affine, degrees};

/// Places are tried on a lattice of this many steps a side, and more densely round its outline.
const LATTICE_STEPS: u32 = 32;
const OUTLINE_STEPS: u32 = 512;
/// A place this many pixels beyond the picture's edge is still on it, as extents are rounded.
const EDGE_PX: f64 = 0.01;

/// Pixels or cells, counted from their outer corner, in their own X and Y.
struct Frame {
    size: DVec2,
    input_from_index: DAffine2,
    index_from_input: DAffine2,
    /// How far X goes once round the body, if it repeats.
    turn: Option<f64>,
}

impl Frame {
    fn new(size: UVec2, input_from_index: DAffine2, turn: Option<f64>) -> Self {
        let index_from_input = input_from_index.inverse();
        Self { size: size.as_dvec2(), input_from_index, index_from_input, turn }
    }

    fn placed(size: UVec2, system: System) -> Self {
        let mut numbers = system.georeference.geotransform_or_plain(size.y);
        if let Some((period, x_period)) =
            system.georeference.period(size).zip(system.get_x_period())
        {
            numbers[1] = (x_period / f64::from(period)).copysign(numbers[1]);
        }
        Self::new(size, affine(numbers), system.get_x_period())
    }

    fn input(&self, index: DVec2) -> DVec2 {
        self.input_from_index.transform_point2(index)
    }

    /// Of the turns that a point may be taken at, the one nearest to the middle counts.
    fn index(&self, mut input: DVec2) -> DVec2 {
        if let Some(turn) = self.turn {
            input.x += turn * ((self.input(self.size / 2.0).x - input.x) / turn).round();
        }
        self.index_from_input.transform_point2(input)
    }

    fn extent(&self, system: System) -> String {
        let [a, b] = [DVec2::ZERO, self.size].map(|corner| self.input(corner).as_vec2());
        let (low, high) = (a.min(b), a.max(b));
        format!("X {} to {}, Y {} to {} in {}", low.x, high.x, low.y, high.y, system.get_name())
    }
}

/// The map between a terrain's grid, whose samples are at whole numbers, and a picture, whose
/// pixels are centred half way between them.
pub struct Overlay {
    terrain: Frame,
    picture: Frame,
    reprojection: Option<Reprojection>,
    /// The last column and row of the grid, where a seam repeats the first.
    cells: DVec2,
    /// Some grid positions that the picture covers, on every piece of what it covers.
    pub covered: Vec<DVec2>,
}

impl Overlay {
    /// Places a picture by its georeferencing, or else stretches it. It may add to its notes.
    pub fn new(picture: &mut Picture, terrain: &Metadata) -> Result<Self, String> {
        let (size, mut place, projection) =
            (picture.size(), picture.header.georeference(), picture.header.projection());
        let Some(numbers) = place.geotransform else {
            return Ok(Self::stretched(picture, terrain));
        };
        if !affine(numbers).matrix2.determinant().is_normal() || !affine(numbers).is_finite() {
            return Err(format!(
                "its geotransform {numbers:?} gives its pixels no usable size or position; export it again"
            ));
        }
        let land = System {
            georeference: &terrain.georeference,
            projection: terrain.projection.as_deref(),
        };
        if picture.header.crs.is_none()
            && land.is_named()
            && !land.georeference.is_geographic()
            && degrees::are_evident(numbers, size)
        {
            (place.epsg, place.ellipsoid) = (Some(4326), Some(Ellipsoid::WGS84));
            let note = "it names no coordinate system, and its coordinates look like degrees, so \
                they are taken as longitude and latitude on WGS 84";
            picture.header.notes.push(note.into());
        }
        let own = System { georeference: &place, projection: projection.as_deref() };
        let centre = affine(land.georeference.geotransform_or_plain(terrain.size.y))
            .transform_point2(terrain.size.as_dvec2() / 2.0);
        let reprojection = Reprojection::new(land, own, centre)?;
        let taken = match own.is_named() {
            true => place,
            false => Georeference { geotransform: place.geotransform, ..*land.georeference },
        };
        let frames = [
            Frame::placed(terrain.size, land),
            Frame::placed(size, System { georeference: &taken, ..own }),
        ];
        let overlay = Self::between(frames, reprojection, terrain);

        let numbers = land.georeference.geotransform_or_plain(terrain.size.y);
        let starts_at_origin = [0.0, terrain.size.y.into()]
            .iter()
            .any(|&row| affine(numbers).transform_point2(DVec2::Y * row).length() < 1e-6);
        let is_unplaced = !land.is_named() && starts_at_origin;
        if is_unplaced && (own.is_named() || overlay.covered.is_empty()) {
            let note =
                "the terrain does not say where it lies, so the picture is stretched over it";
            picture.header.notes.push(note.into());
            return Ok(Self::stretched(picture, terrain));
        }
        if overlay.covered.is_empty() {
            return Err(format!(
                "it does not overlap the terrain: it spans {}, and the terrain {}. Check that both \
                 name the right coordinate system; to stretch it over the terrain, save it as a PNG \
                 with no world file",
                overlay.picture.extent(own),
                overlay.terrain.extent(land)
            ));
        }
        Ok(overlay)
    }

    /// Fits the picture to the grid's outline, by the turn or flip that puts its top most nearly north.
    fn stretched(picture: &Picture, terrain: &Metadata) -> Self {
        let [_, x_col, x_row, _, y_col, y_row] =
            terrain.georeference.geotransform_or_plain(terrain.size.y);
        let grid_from_shown = about_middle(match y_row.abs() >= y_col.abs() {
            true => [DVec2::X * x_col.signum(), DVec2::NEG_Y * y_row.signum()],
            false => [DVec2::Y * x_row.signum(), DVec2::NEG_X * y_col.signum()],
        });
        let period = terrain.georeference.period(terrain.size);
        let span = terrain.size.with_x(period.unwrap_or(terrain.size.x));
        let cell_from_pixel = DAffine2::from_translation((terrain.size - span).as_dvec2() / 2.0)
            * DAffine2::from_scale(span.as_dvec2())
            * grid_from_shown
            * picture.orientation.shown_from_stored()
            * DAffine2::from_scale(picture.size().as_dvec2().recip());
        let frames = [(terrain.size, DAffine2::IDENTITY), (picture.size(), cell_from_pixel)];
        Self::between(
            frames.map(|(size, map)| Frame::new(size, map, period.map(f64::from))),
            None,
            terrain,
        )
    }

    fn between(
        [terrain, picture]: [Frame; 2],
        reprojection: Option<Reprojection>,
        meta: &Metadata,
    ) -> Self {
        let columns = meta.georeference.period(meta.size).unwrap_or(meta.size.x - 1);
        let cells = (meta.size - 1).with_x(columns).as_dvec2();
        let overlay = Self { terrain, picture, reprojection, cells, covered: Vec::new() };
        Self { covered: overlay.find_covered(), ..overlay }
    }

    fn find_covered(&self) -> Vec<DVec2> {
        let of_picture = samples().filter_map(|at| self.grid(at * self.picture.size));
        let of_terrain = samples().map(|at| at * self.cells);
        // Far from its middle a projection may give any numbers, but those do not lead back.
        let is_covered = |&grid: &DVec2| {
            grid.clamp(DVec2::ZERO, self.cells) == grid
                && (self.pixel(grid).filter(|&pixel| self.holds(pixel)))
                    .and_then(|pixel| self.grid(pixel))
                    .is_some_and(|back| back.distance(grid) < 1.0)
        };
        of_picture.chain(of_terrain).filter(is_covered).collect()
    }

    /// Where a grid position is in the picture, if it has a place in the picture's system.
    pub fn pixel(&self, grid: DVec2) -> Option<DVec2> {
        let input = self.terrain.input(grid + 0.5);
        let input =
            self.reprojection.as_ref().map_or(Some(input), |r| r.image_from_terrain(input))?;
        Some(self.picture.index(input))
    }

    fn grid(&self, pixel: DVec2) -> Option<DVec2> {
        let input = self.picture.input(pixel);
        let input =
            self.reprojection.as_ref().map_or(Some(input), |r| r.terrain_from_image(input))?;
        Some(self.terrain.index(input) - 0.5)
    }

    /// The lowest and highest positions that are on the picture.
    pub fn outline_px(&self) -> [DVec2; 2] {
        [DVec2::splat(-EDGE_PX), self.picture.size + EDGE_PX]
    }

    fn holds(&self, pixel: DVec2) -> bool {
        let [low, high] = self.outline_px();
        pixel.clamp(low, high) == pixel
    }

    /// Whether the picture's last column is next to its first, round the body.
    pub fn wraps(&self) -> bool {
        let Frame { size, index_from_input, turn, .. } = self.picture;
        turn.is_some_and(|turn| ((turn * index_from_input.x_axis.x).abs() - size.x).abs() < 0.1)
    }
}

/// Places all over the unit square.
fn samples() -> impl Iterator<Item = DVec2> {
    let shares = |steps: u32| (0..=steps).map(move |i| f64::from(i) / f64::from(steps));
    let lattice =
        shares(LATTICE_STEPS).flat_map(move |y| shares(LATTICE_STEPS).map(move |x| dvec2(x, y)));
    let outline = shares(OUTLINE_STEPS)
        .flat_map(|t| [dvec2(t, 0.0), dvec2(t, 1.0), dvec2(0.0, t), dvec2(1.0, t)]);
    lattice.chain(outline)
}
