//! All the checks for one view.

use std::time::Duration;

use super::{
    Check, JUMP_STEPS_PX, RayCaster, RecordFaults, Reference, Report, Truth, Unit, depth_error,
    differences, incomplete_nodes, largest_jumps, mesh_error, record_faults, seams, shadow_error,
    source_error,
};
use crate::store::tile::FIRST_KEPT_LEVEL;
use crate::{
    Camera, DebugView, Extent, Gpu, GpuMemory, Light, LodPath, LodSettings, LodStats, Projection,
    Renderer, Result, Selection, Selector, Shading, Source, Style, Terrain,
};

/// The bound at which jumps are measured, unless a looser one is asked for: they grow with it.
const JUMP_BOUND_PX: f64 = 8.0;
/// The limit on the jump at that bound for each of `JUMP_STEPS_PX`. The smaller steps are the
/// worst parts of the first, so they are allowed twice their share.
const JUMP_LIMITS_PX: [f64; 3] = [0.5, JUMP_STEPS_PX[1], JUMP_STEPS_PX[2]];

/// Pictures of more pixels than this have their light checked at a smaller size.
const MOST_LIT_PIXELS: f64 = 3840.0 * 2160.0;

/// What is known of the true surface for a view.
#[derive(Debug)]
struct Known {
    projection: Projection,
    caster: RayCaster,
    records: RecordFaults,
}

/// A terrain on both paths, ready to have views checked.
#[derive(Debug)]
pub struct Verifier {
    /// What views are lit by.
    pub light: Light,
    gpu: Gpu,
    renderer: Renderer,
    /// The path that the renderer does not use.
    twin: Selector,
    known: Option<Known>,
}

impl Verifier {
    /// A verifier within the default memory.
    ///
    /// # Errors
    /// As [`Self::with_memory`].
    pub fn new(gpu: &Gpu, terrain: &Terrain, path: LodPath) -> Result<Self> {
        Self::with_memory(gpu, terrain, path, GpuMemory::default())
    }

    /// The meshes and pictures of `path` are the ones measured; the other is compared with it.
    ///
    /// # Errors
    /// If the terrain's coarsest tiles cannot be read, or the device fails.
    pub fn with_memory(
        gpu: &Gpu,
        terrain: &Terrain,
        path: LodPath,
        memory: GpuMemory,
    ) -> Result<Self> {
        let renderer = Renderer::with_memory(gpu, terrain, path, memory)?;
        let twin = Selector::new((path == LodPath::Cpu).then_some(gpu), terrain, memory)?;
        Ok(Self { light: Light::default(), gpu: gpu.clone(), renderer, twin, known: None })
    }

    /// Runs every check but [`Self::check_source`].
    ///
    /// # Errors
    /// If the camera or a setting is out of range, a tile cannot be read, or the device fails.
    pub fn check(&mut self, camera: &Camera, settings: &LodSettings) -> Result<Report> {
        let mut report = self.check_still(camera, settings)?;
        report.checks.extend(self.check_motion(camera, settings)?);
        report.checks.extend(self.check_light(camera, settings)?);
        let [step_m, limit_m] = self.twin.terrain().step_and_limit_m()?;
        report.checks.push(Check::new(
            "source: height step",
            Unit::Metres,
            step_m,
            Some(limit_m),
            1,
        ));
        Ok(report)
    }

    /// Compares the terrain's samples with `source`, which it was baked from. Of a large terrain, it
    /// takes tiles that `camera` sees.
    ///
    /// # Errors
    /// As [`Self::check`], or if the source cannot be read or has another size.
    pub fn check_source(&mut self, camera: &Camera, source: &mut dyn Source) -> Result<Vec<Check>> {
        let known = self.learn(camera)?;
        let truth = &self.known.insert(known).caster.truth;
        let (error, terrain) = (source_error(truth, source)?, &truth.terrain);
        let [step_m, limit_m] = terrain.step_and_limit_m()?;
        let metres_per_unit = step_m / (terrain.value_of(1) - terrain.value_of(0)).abs();
        let (difference_m, count) = (error.max_difference * metres_per_unit, error.sample_count);
        Ok(vec![
            Check::new(
                "source: largest height difference",
                Unit::Metres,
                difference_m,
                Some(limit_m / 2.0),
                count,
            ),
            Check::of_faults(
                "source: nodata mismatches",
                error.nodata_mismatches as usize,
                count as usize,
            ),
        ])
    }

    /// Measures the brightness of the plain look under Phong or Gouraud shading, and the shadows of
    /// the natural look on a terrain that is read whole.
    ///
    /// # Errors
    /// As [`Self::check`].
    pub fn check_light(&mut self, camera: &Camera, settings: &LodSettings) -> Result<Vec<Check>> {
        let smaller = (camera.size.as_dvec2().element_product() / MOST_LIT_PIXELS).sqrt().max(1.0);
        let camera =
            &Camera { size: (camera.size.as_dvec2() / smaller).ceil().as_uvec2(), ..*camera };
        let known = self.learn(camera)?;
        let (Known { projection, caster, .. }, light) = (self.known.insert(known), &self.light);
        let mut checks = Vec::new();
        if settings.shading != Shading::Pixel {
            let stats = self.renderer.render(camera, settings, &Style::plain(*light))?.lod;
            let reference = Reference::new(&caster.truth, projection, light, settings.shading);
            let error = reference.error(&self.renderer.picture()?, &self.renderer.depth()?);
            // A looser mesh moves what it shows by more than the pixel that is allowed for.
            let is_promised = stats.error_bound_px.is_some_and(|bound_px| bound_px <= 1.0);
            // Eight bits are out by up to half a level, whatever is asked.
            let limit = is_promised.then_some(stats.max_shading_error.max(1.0));
            let rows = [
                ("light: error of 99% of pixels, give or take 1 px", error.shifted, limit),
                ("light: the same against means over a pixel", error.shifted_mean, None),
            ];
            checks.extend(rows.map(|(name, levels, limit)| {
                Check::new(name, Unit::Levels, levels, limit, error.pixels)
            }));
        }
        if Truth::covers_all(&caster.truth.terrain) {
            let style = Style {
                light: *light,
                debug: Some(DebugView::Shadow),
                antialias: false,
                ..Style::default()
            };
            let stats = self.renderer.render(
                camera,
                &LodSettings { shading: Shading::Pixel, ..*settings },
                &style,
            )?;
            let error = shadow_error(
                caster,
                projection,
                light,
                &self.renderer.picture()?,
                &self.renderer.depth()?,
            );
            checks.push(Check::new(
                "shadows: wrong pixels away from edges",
                Unit::Percent,
                100.0 * error.wrong as f64 / error.pixels.max(1) as f64,
                (stats.texel_px <= 1.0).then_some(1.0),
                error.pixels,
            ));
        }
        Ok(checks)
    }

    /// Runs the checks that take one still picture: the bound, the seams, the matrix and the other
    /// path.
    ///
    /// # Errors
    /// As [`Self::check`].
    pub fn check_still(&mut self, camera: &Camera, settings: &LodSettings) -> Result<Report> {
        let stats = self.renderer.render(camera, settings, &Style::plain(self.light))?.lod;
        let drawn = self.renderer.selector().select(camera, settings, Extent::InView)?;
        let settings = LodSettings { max_error_px: drawn.stats.max_error_px, ..*settings };
        self.check_resident(camera, &settings, stats, &drawn)
    }

    /// Draws the next frame of a moving picture with [`Renderer::stream`], and runs the same checks
    /// on it, with whatever tiles it had and against the bound that it reports.
    ///
    /// # Errors
    /// As [`Self::check`].
    pub fn check_streamed(
        &mut self,
        camera: &Camera,
        settings: &LodSettings,
        elapsed: Duration,
    ) -> Result<Report> {
        self.renderer.stream(camera, settings, &Style::plain(self.light), elapsed)?;
        let stats = self.renderer.finish()?.expect("a frame was submitted").require_tiles()?.lod;
        let drawn = self.renderer.selector().select_resident(camera, settings, Extent::InView)?;
        self.check_resident(camera, settings, stats, &drawn)
    }

    /// Reads the true surface for a view, unless what was read for the last one serves.
    fn learn(&mut self, camera: &Camera) -> Result<Known> {
        let terrain = self.twin.terrain();
        let projection = camera.projection(terrain.placement())?;
        let serves = |known: &Known| Truth::covers_all(terrain) || known.projection == projection;
        if let Some(known) = self.known.take().filter(serves) {
            return Ok(Known { projection, ..known });
        }
        let truth = Truth::new(terrain, &projection)?;
        let records = record_faults(&self.gpu, &truth)?;
        Ok(Known { projection, caster: RayCaster::new(truth), records })
    }

    /// Checks the last picture, which had `stats`, and the mesh that the resident tiles give.
    fn check_resident(
        &mut self,
        camera: &Camera,
        settings: &LodSettings,
        stats: LodStats,
        drawn: &Selection,
    ) -> Result<Report> {
        let known = self.learn(camera)?;
        let Known { projection, caster, records } = self.known.insert(known);
        let (depth, bound) = (self.renderer.depth()?, stats.error_bound_px);
        let whole = self.renderer.selector().select_resident(camera, settings, Extent::Whole)?;
        let mesh = mesh_error(&caster.truth, projection, &drawn.mesh);
        let (bound_px, bounds_depth) =
            (bound.unwrap_or(f64::INFINITY), settings.bounds_depth(projection));
        let depth = depth_error(caster, projection, &depth, &drawn.mesh, bound_px, bounds_depth);
        let seams = seams(self.twin.terrain(), &whole.mesh)?;
        self.twin.mirror(self.renderer.selector())?;
        let apart =
            differences(drawn, &self.twin.select_resident(camera, settings, Extent::InView)?);

        let pixels = |name, px, limit, count| Check::new(name, Unit::Pixels, px, limit, count);
        let (edge_count, triangle_count) =
            (3 * whole.mesh.triangles().count(), drawn.mesh.triangles().count());
        let mut checks = vec![
            pixels("mesh: largest error", mesh.max_px, drawn.stats.error_bound_px, mesh.samples),
            Check::of_faults(
                "mesh: samples in view left out",
                mesh.missing as usize,
                (mesh.samples + mesh.missing) as usize,
            ),
            pixels("depth: largest error", depth.drawn_px, bound, depth.pixels),
            pixels("depth: deepest true land left out", depth.missing_px, bound, depth.pixels),
            Check::of_faults("seams: open edges", seams.open_edges, edge_count),
            Check::of_faults("seams: T-junctions", seams.t_junctions, edge_count),
            Check::of_faults(
                "matrix: incomplete nodes",
                incomplete_nodes(&whole.matrix),
                whole.matrix.split.len(),
            ),
            Check::of_faults(
                "CPU against GPU: baked nodes",
                records.differing,
                records.baked_count,
            ),
            Check::of_faults(
                "CPU against GPU: node states",
                apart.node_states,
                drawn.matrix.split.len(),
            ),
            Check::of_faults("CPU against GPU: triangles", apart.triangles, triangle_count),
            Check::of_faults(
                "CPU against GPU: morphed vertices",
                apart.vertices,
                drawn.mesh.vertices.len(),
            ),
        ];
        // A smaller terrain keeps no nodes: all are baked from its samples as they are read.
        if caster.truth.terrain.quadtree().top_level >= FIRST_KEPT_LEVEL {
            let name = "bake: nodes that understate their samples";
            checks.push(Check::of_faults(name, records.understated, records.kept_count));
        }
        Ok(Report { stats, tiles: caster.truth.tiles(), checks })
    }

    /// Measures the jumps as the camera moves and turns, at a bound of 8 px or more.
    ///
    /// # Errors
    /// As [`Self::check`].
    pub fn check_motion(&mut self, camera: &Camera, settings: &LodSettings) -> Result<Vec<Check>> {
        // A budget that bites would change the bound from frame to frame.
        let max_error_px = settings.max_error_px.max(JUMP_BOUND_PX);
        let settings =
            LodSettings { max_error_px, max_triangles: LodSettings::NO_BUDGET, ..*settings };
        self.renderer.render(camera, &settings, &Style::plain(self.light))?;
        let nearest_m = self.renderer.depth()?.pixels.into_iter().fold(f32::NAN, f32::min);
        let cell_m = self.twin.terrain().placement().cell_m().min_element();
        let nearest_m = if nearest_m.is_nan() { cell_m } else { nearest_m.into() };
        let known = self.learn(camera)?;
        let (truth, selector) = (&self.known.insert(known).caster.truth, self.renderer.selector());
        let (jumps, sample_count) = largest_jumps(selector, truth, camera, &settings, nearest_m)?;

        let stats = selector.select(camera, &settings, Extent::InView)?.stats;
        let promised =
            settings.morph && stats.error_bound_px.is_some() && stats.limited_by.is_none();
        let check = |i: usize| {
            let name = format!(
                "jump at a bound of {max_error_px} px: picture moves {:.3} px",
                JUMP_STEPS_PX[i]
            );
            let limit = promised.then_some(JUMP_LIMITS_PX[i] * max_error_px / JUMP_BOUND_PX);
            Check::new(name, Unit::Pixels, jumps[i], limit, sample_count)
        };
        Ok((0..jumps.len()).map(check).collect())
    }
}
