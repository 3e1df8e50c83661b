//! The options that place the camera.

use terrafan::glam::{DVec3, UVec2};
use terrafan::{Camera, Lens, Terrain};

use super::values::{numbers, positive, size};

const FOV_DEG: f64 = 60.0;
const SIZE: UVec2 = UVec2::new(1920, 1080);

#[derive(Debug, Clone, Copy, clap::Args)]
#[command(next_help_heading = "Camera")]
pub struct Framing {
    /// X and Y in the input's coordinates, Z in metres [default: south of the land]
    #[arg(long, value_name = "X,Y,Z", value_parser = point)]
    eye: Option<DVec3>,
    /// The point to look at [default: the middle of the land]
    #[arg(long, value_name = "X,Y,Z", value_parser = point)]
    target: Option<DVec3>,
    /// The vertical field of view
    #[arg(long, value_name = "DEG", default_value_t = FOV_DEG, value_parser = positive)]
    pub fov: f64,
    /// Use parallel rays, and show all the land from the camera's direction
    #[arg(long, conflicts_with_all = ["fov", "ortho_height"])]
    ortho: bool,
    /// Use parallel rays, which span this many metres from the bottom of the picture to its top
    #[arg(long, value_name = "M", value_parser = positive, conflicts_with = "fov")]
    ortho_height: Option<f64>,
    /// The picture's size in pixels [default: 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<UVec2>,
}

fn point(text: &str) -> Result<DVec3, String> {
    numbers(text).map(DVec3::from_array)
}

impl Default for Framing {
    fn default() -> Self {
        Self { eye: None, target: None, fov: FOV_DEG, ortho: false, ortho_height: None, size: None }
    }
}

impl Framing {
    #[cfg(feature = "viewer")]
    pub fn is_orthographic(&self) -> bool {
        self.ortho || self.ortho_height.is_some()
    }

    pub fn camera(&self, terrain: &Terrain) -> terrafan::Result<Camera> {
        let overview = terrain.overview(self.fov, self.size.unwrap_or(SIZE));
        let target = self.target.unwrap_or(overview.target);
        let eye = self.eye.unwrap_or(overview.eye + (target - overview.target));
        let lens =
            self.ortho_height.map_or(overview.lens, |height_m| Lens::Orthographic { height_m });
        let camera = Camera { eye, target, lens, ..overview };
        if self.ortho {
            return terrain.orthographic(&camera);
        }
        camera.projection(terrain.placement()).map(|_| camera)
    }
}
