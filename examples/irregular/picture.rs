//! Draws a mesh on the CPU with Phong shading, and measures one such picture against another.

use terrafan::export::Surface;
use terrafan::glam::{DVec3, IVec2, UVec2, Vec3, ivec2};
use terrafan::{Image, Light, Material, Projection};

#[derive(Clone, Copy)]
struct Pixel {
    depth: f64,
    /// In 8-bit levels of sRGB.
    level: f64,
    /// Pixels to the nearest edge of its triangle.
    to_edge: f64,
}

pub struct Picture {
    size: UVec2,
    pixels: Vec<Option<Pixel>>,
}

/// How far a picture is from the truth, in 8-bit levels, where both show the surface.
#[derive(Debug, Clone, Copy)]
pub struct PictureError {
    /// What 99% of pixels are within of the true brightness at some point up to a pixel away.
    pub shifted: f64,
    /// The root of the mean square of the difference at each pixel.
    pub rms: f64,
}

/// The light of `docs/light.md`.
fn level(light: &Light, normal: DVec3, to_eye: DVec3) -> f64 {
    let (diffuse, gloss) =
        if light.material == Material::Glossy { (0.4, 0.55) } else { (0.7, 0.0) };
    let (sun, normal) = (light.toward_sun(), normal.normalize());
    let highlight = normal.dot((sun + to_eye.normalize()).normalize()).max(0.0).powi(64);
    let linear = 0.04 + normal.dot(sun).max(0.0) * (diffuse + gloss * highlight);
    255.0 * (1.055 * linear.powf(1.0 / 2.4) - 0.055)
}

impl Picture {
    /// The whole mesh must be in front of the camera.
    pub fn new(
        (surface, normals): &(Surface, Vec<Vec3>),
        projection: &Projection,
        light: &Light,
    ) -> Self {
        let size = projection.size;
        let mut pixels: Vec<Option<Pixel>> = vec![None; size.element_product() as usize];
        for corners in surface.triangles.iter().map(|corners| corners.map(|i| i as usize)) {
            let seen = corners.map(|i| projection.project(surface.positions[i]));
            let [a, b, c] = seen.map(DVec3::truncate);
            let (sides, area) = ([(b, c - b), (c, a - c), (a, b - a)], (b - a).perp_dot(c - a));
            let low = a.min(b).min(c).round().as_uvec2();
            let high = a.max(b).max(c).round().as_uvec2().min(size);
            for at in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| UVec2::new(x, y))) {
                let shares = DVec3::from(
                    sides.map(|(from, along)| along.perp_dot(at.as_dvec2() + 0.5 - from)),
                ) / area;
                let weights = shares / DVec3::from(seen.map(|corner| corner.z));
                let (depth, pixel) =
                    (weights.element_sum().recip(), &mut pixels[(at.y * size.x + at.x) as usize]);
                if shares.min_element() >= 0.0 && pixel.is_none_or(|pixel| depth < pixel.depth) {
                    let mix = |of: &dyn Fn(usize) -> DVec3| {
                        (0..3).map(|i| of(corners[i]) * weights[i] * depth).sum::<DVec3>()
                    };
                    let (normal, place) =
                        (mix(&|i| normals[i].as_dvec3()), mix(&|i| surface.positions[i]));
                    let to_edge = (shares * area.abs()
                        / DVec3::from(sides.map(|side| side.1.length())))
                    .min_element();
                    *pixel = Some(Pixel {
                        depth,
                        level: level(light, normal, projection.eye - place),
                        to_edge,
                    });
                }
            }
        }
        Self { size, pixels }
    }

    fn level(&self, at: IVec2) -> Option<f64> {
        let at = at.max(IVec2::ZERO).as_uvec2().min(self.size - 1);
        self.pixels[(at.y * self.size.x + at.x) as usize].map(|pixel| pixel.level)
    }

    pub fn error(&self, truth: &Self) -> PictureError {
        let (mut shifted, mut squares, size) = (Vec::new(), 0.0, self.size.as_ivec2());
        for at in (0..size.y).flat_map(|y| (0..size.x).map(move |x| ivec2(x, y))) {
            let Some((drawn, true_level)) = self.level(at).zip(truth.level(at)) else { continue };
            let round = (0..9).filter_map(|i| truth.level(at + ivec2(i % 3, i / 3) - 1));
            let (least, most) = round
                .fold((255.0, 0.0), |(least, most), level| (level.min(least), level.max(most)));
            shifted.push((least - drawn).max(drawn - most).max(0.0));
            squares += (drawn - true_level).powi(2);
        }
        shifted.sort_by(f64::total_cmp);
        PictureError {
            shifted: shifted[shifted.len() * 99 / 100],
            rms: (squares / shifted.len() as f64).sqrt(),
        }
    }

    /// The light on the surface, or its edges in black.
    pub fn image(&self, is_wireframe: bool) -> Image<[u8; 4]> {
        let grey = |pixel: Pixel| {
            if is_wireframe { 255.0 * (0.25 + pixel.to_edge).min(1.0) } else { pixel.level }
        };
        let greys =
            self.pixels.iter().map(|pixel| pixel.map_or(255, |pixel| grey(pixel).round() as u8));
        Image { size: self.size, pixels: greys.map(|grey| [grey, grey, grey, 255]).collect() }
    }
}
