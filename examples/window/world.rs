//! A convoy that drives over the terrain, seen from behind and on a map.

use std::time::Duration;

use terrafan::glam::dcamera::rh::{proj::directx, view::look_at_mat4};
use terrafan::glam::{DMat3, DMat4, DVec2, DVec3, UVec2};
use terrafan::{
    Depth, Gpu, GpuMemory, Ground, Layer, MatrixCamera, Result, Style, Target, Terrain, View, wgpu,
};

use crate::cubes::Cubes;

pub const DEPTH: Depth = Depth::Reversed;
const LAP_S: f64 = 240.0;

pub struct World {
    layer: Layer,
    cubes: Cubes,
    target: Target,
    time: Duration,
}

impl World {
    pub fn new(gpu: &Gpu, terrain: &Terrain, target: Target) -> Result<Self> {
        let layer = Layer::new(gpu, terrain, GpuMemory::default())?;
        Ok(Self {
            layer,
            cubes: Cubes::new(gpu.device(), target, DEPTH),
            target,
            time: Duration::ZERO,
        })
    }

    /// A vehicle is as long as two cells are wide.
    fn length_m(&self) -> f64 {
        2.0 * self.layer.terrain().placement().cell_m().max_element()
    }

    /// Where on the ground a vehicle is, and its axes: right, ahead and up.
    fn vehicle(&self, time_s: f64) -> Result<(DVec3, DMat3)> {
        let (terrain, turn) = (self.layer.terrain(), std::f64::consts::TAU * time_s / LAP_S);
        let placement = terrain.placement();
        let [here, next] = [turn, turn + 0.001].map(|turn| {
            let grid = terrain.size().as_dvec2() * (0.5 + 0.25 * DVec2::from_angle(turn));
            placement.input_from_world(placement.world_from_grid(grid.extend(0.0))).truncate()
        });
        // Over a hole it drives on the level.
        let level = Ground { height_m: terrain.range_m()[0], normal: DVec3::Z };
        let Ground { height_m, normal } = terrain.ground(here)?.unwrap_or(level);
        let up = placement.east_north_up(here.extend(height_m)) * normal;
        let [here, next] = [here, next].map(|at| placement.world_from_input(at.extend(height_m)));
        let ahead = (next - here).reject_from(up).normalize();
        Ok((here, DMat3::from_cols(ahead.cross(up), ahead, up)))
    }

    /// One that follows the convoy, and one for a map in the corner.
    fn cameras(&self, size: UVec2) -> Result<[MatrixCamera; 2]> {
        let (terrain, length_m) = (self.layer.terrain(), self.length_m());
        let ((leader, _), (behind, _)) =
            (self.vehicle(self.time.as_secs_f64())?, self.vehicle(self.time.as_secs_f64() - 12.0)?);
        let local = terrain.placement().east_north_up(terrain.placement().input_from_world(leader));
        let follow =
            directx::perspective_infinite_reverse(1.0, f64::from(size.x) / f64::from(size.y), 1.0)
                * look_at_mat4(behind + local.z_axis * 10.0 * length_m, leader, local.z_axis);
        let (half_m, high_m) = (40.0 * length_m, 10_000.0);
        let map = directx::orthographic(-half_m, half_m, -half_m, half_m, 2.0 * high_m, 0.0)
            * look_at_mat4(leader + local.z_axis * high_m, leader, local.y_axis);
        let sizes = [size, UVec2::splat(size.min_element().div_ceil(3))];
        Ok([0, 1].map(|i| MatrixCamera {
            clip_from_world: [follow, map][i],
            size: sizes[i],
            depth: DEPTH,
        }))
    }

    /// Records a frame. `begin` starts a pass, which clears the depth and keeps the colour.
    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        size: UVec2,
        elapsed: Duration,
        begin: impl Fn(&mut wgpu::CommandEncoder) -> wgpu::RenderPass,
    ) -> Result<()> {
        self.time += elapsed;
        let (cameras, scale) = (self.cameras(size)?, DVec3::new(0.5, 1.0, 0.4) * self.length_m());
        let place = |i: u8| {
            let (at, axes) = self.vehicle(self.time.as_secs_f64() - 1.5 * f64::from(i))?;
            let middle = at + axes.z_axis * scale.z / 2.0;
            Ok(DMat4::from_mat3_translation(axes * DMat3::from_diagonal(scale), middle))
        };
        let convoy: Vec<DMat4> = (0..5).map(place).collect::<Result<_>>()?;

        let mut views = cameras.each_ref().map(|camera| View::new(camera, self.target));
        // From above, a pixel of error allows heights that would bury the convoy.
        views[1].settings.max_error_px = 0.1;
        let drawings = self.layer.prepare(encoder, &views, &Style::default(), elapsed)?;
        for (drawing, camera) in drawings.iter().zip(&cameras) {
            let (mut pass, size) = (begin(encoder), camera.size.as_vec2());
            pass.set_viewport(0.0, 0.0, size.x, size.y, 0.0, 1.0);
            self.cubes.draw(
                &mut pass,
                &Vec::from_iter(convoy.iter().map(|own| camera.clip_from_world * own)),
            );
            drawing.draw(&mut pass);
            drawing.draw_sky(&mut pass);
        }
        Ok(())
    }
}
