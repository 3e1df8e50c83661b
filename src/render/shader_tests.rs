//! Every shader is valid, translates for every backend, and lays out its structs as Rust does.

use encase::ShaderType;
use naga::back::pipeline_constants::process_overrides;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use super::atmosphere::Atmosphere;
use super::land_cover::LandCover;
use super::material::source_with;
use super::pipeline::{DRAW, MATERIAL, RESOLVE, TRACE};
use super::scene::{Pyramid, Scene};
use crate::bake::gpu::{BAKE, Job};
use crate::geo::globe::Globe;
use crate::gpu::shader::{Grid, Shader};
use crate::lod::eye::Eye;
use crate::lod::gpu::counters::{Counters, DrawArguments};
use crate::lod::gpu::shaders::{FRAME, MESH};
use crate::lod::light::Sun;
use crate::lod::view::View;

const SHADERS: [Shader; 6] = [BAKE, FRAME, MESH, DRAW, TRACE, RESOLVE];

fn sources() -> impl Iterator<Item = String> {
    let material =
        "fn material(ground: Ground) -> vec4f { return vec4(shade(ground.albedo), 1.0); }";
    SHADERS.iter().map(Shader::source).chain([source_with(material)])
}

fn parse(source: &str) -> (naga::Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::MULTISAMPLED_SHADING)
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    (module, info)
}

#[test]
fn every_file_is_part_of_a_shader() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(
            sources().chain([MATERIAL.source()]).any(|source| source.contains(&text)),
            "{}",
            path.display()
        );
    }
}

#[test]
fn every_shader_translates_to_spirv_msl_and_hlsl() {
    use naga::back::{hlsl, msl, spv};
    for source in sources() {
        let (module, info) = parse(&source);
        let (module, info) = process_overrides(&module, &info, None, &Default::default()).unwrap();
        assert!(!source.contains("sample_mask"), "naga declares it as Vulkan forbids");
        let entry_points = module.entry_points.len();

        assert!(!spv::write_vec(&module, &info, &Default::default(), None).unwrap().is_empty());

        let options = msl::Options { lang_version: (2, 1), ..Default::default() };
        let (_, translated) =
            msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert_eq!(translated.entry_point_names.iter().flatten().count(), entry_points);

        let (mut text, options, pipeline) =
            (String::new(), hlsl::Options::default(), Default::default());
        let translated =
            hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).unwrap();
        assert_eq!(translated.entry_point_names.iter().flatten().count(), entry_points);
    }
}

/// FXC, the DirectX 12 compiler, rejects a store to a vector's component at a dynamic index.
#[test]
fn no_shader_stores_to_a_vector_at_a_dynamic_index() {
    use naga::{Expression, TypeInner};
    for source in sources() {
        let (module, info) = parse(&source);
        let functions = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
        let entry_points = (module.entry_points.iter().enumerate())
            .map(|(index, entry_point)| (&entry_point.function, info.get_entry_point(index)));
        for (function, info) in functions.chain(entry_points) {
            // Any use of a pointer to a component, other than a load, is a store.
            for (handle, expression) in function.expressions.iter() {
                let is_component_pointer = matches!(expression, Expression::Access { .. })
                    && matches!(
                        info[handle].ty.inner_with(&module.types),
                        TypeInner::ValuePointer { .. }
                    );
                let load_count = (function.expressions.iter())
                    .filter(|(_, other)| **other == Expression::Load { pointer: handle })
                    .count();
                assert!(
                    !is_component_pointer || load_count == info[handle].ref_count,
                    "{:?}",
                    function.name
                );
            }
        }
    }
}

/// Compares a struct's size, and its fields' names and offsets, with naga's reflection. The
/// pattern fails to compile if a field is left out.
macro_rules! assert_layout {
    ($shader:expr, $name:ident { $($field:ident),* }) => {{
        let _ = |$name { $($field: _),* }| ();
        let (module, _) = parse(&$shader.source());
        let (_, ty) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(stringify!($name))).unwrap();
        let naga::TypeInner::Struct { members, span } = &ty.inner else { panic!("not a struct") };
        let in_wgsl: Vec<_> = members.iter().map(|m| (m.name.as_deref().unwrap(), u64::from(m.offset))).collect();
        let in_rust: Vec<_> =
            [$(stringify!($field)),*].into_iter().enumerate().map(|(i, name)| (name, $name::METADATA.offset(i))).collect();
        assert_eq!(in_wgsl, in_rust);
        assert_eq!(u64::from(*span), $name::min_size().get());
    }};
}

#[test]
fn structs_have_one_layout_in_rust_and_wgsl() {
    assert_layout!(BAKE, Grid { cells, top_level, zero });
    assert_layout!(
        BAKE,
        Job { nodes, level, first_rises, results_at, children_at, normals_at, team }
    );
    assert_layout!(FRAME, Eye { whole, rest, ahead, globe });
    assert_layout!(
        FRAME,
        Globe {
            period,
            turns,
            half_step,
            half_spare,
            sines,
            cosines,
            radii,
            swell,
            squash,
            step_m,
            row_shift,
            cap_row_shifts,
            cap_rows
        }
    );
    assert_layout!(
        FRAME,
        DrawArguments { index_count, instance_count, first_index, base_vertex, first_instance }
    );
    assert_layout!(
        FRAME,
        Counters {
            solid,
            holed,
            fans,
            forced_total,
            raised_levels,
            first,
            selected,
            forced,
            worst
        }
    );
    assert_layout!(
        FRAME,
        View {
            eye,
            sun,
            planes,
            axes,
            metres,
            bow,
            cap_shift_m,
            near_m,
            cone_cos_squared,
            fade_rate,
            min_error,
            min_gain,
            max_gain,
            scale,
            pixel_scale,
            level_scale,
            cull_range,
            per_cull_range_squared,
            slope_uncertainty,
            band,
            band_rate,
            min_weight,
            cull,
            capacity,
            stamp
        }
    );
    assert_layout!(DRAW, Sun { local, toward, slopes, ambient, diffuse, gloss, min_axis_m });
    assert_layout!(DRAW, Atmosphere { horizon, sunlight, haze_per_m, skylight, scattered, glow });
    assert_layout!(DRAW, LandCover { ramp, water, zone, stop, contour, sun });
    assert_layout!(DRAW, Pyramid { cells, shift, top_level, finest_level, cells_for_each_m });
    assert_layout!(
        DRAW,
        Scene {
            eye,
            sun,
            atmosphere,
            land,
            clip_from_reach,
            local_from_reach,
            core_from_local,
            ray_from_clip,
            shading,
            imagery,
            world_from_local,
            heights,
            outline_cells
        }
    );
    assert_eq!(Counters::DRAW_OFFSETS, [0, 1].map(|i| Counters::METADATA.offset(i)));
}
