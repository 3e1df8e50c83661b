//! A caller's own WGSL as the land's material.

use std::assert_matches;

use terrafan::glam::{DVec3, Vec4, dvec2, dvec3};
use terrafan::wgpu::util::DeviceExt;
use terrafan::{
    CustomMaterial, Dem, Error, Light, LodPath, LodSettings, Renderer, Style, Target, Terrain,
    View, wgpu,
};

use crate::app::APP;
use crate::layer::{TARGET, layer_of, levels_apart, still};
use crate::support::{SMALL, at, camera, mountains, random};

fn returning(value: &str) -> CustomMaterial {
    let wgsl = format!("fn material(ground: Ground) -> vec4f {{ return {value}; }}");
    CustomMaterial::new(&APP.gpu, &wgsl, &[]).unwrap()
}

#[test]
fn shading_the_grounds_own_albedo_gives_the_look_back() {
    let (terrain, camera) = mountains();
    let settings = LodSettings { max_shading_error: 0.0, ..LodSettings::default() };
    let mut renderer = Renderer::new(&APP.gpu, &terrain, LodPath::Gpu).unwrap();
    let [own, same, other] =
        [None, Some("ground.albedo"), Some("ground.albedo.bgr")].map(|albedo| {
            renderer.material =
                albedo.map(|albedo| returning(&format!("vec4(shade({albedo}), 1.0)")));
            renderer.render(&camera, &settings, &Style::default()).unwrap();
            renderer.picture().unwrap()
        });
    assert!(levels_apart(&own, &same) <= 1);
    assert!(levels_apart(&own, &other) > 20);
}

#[test]
fn the_ground_is_where_and_how_the_terrain_says() {
    // It rises to the east by one in two, and twice that when exaggerated. The noise keeps it from
    // looking like terraces.
    let mut dem = Dem::from_fn([101, 51].into(), 10.0, |column, row| {
        200.0 + 5.0 * column as f32 + random(column, row, 1) / 1000.0
    });
    dem.meta.georeference.geotransform = Some([599_995.0, 10.0, 0.0, 5_000_505.0, 0.0, -10.0]);
    let terrain = Terrain::new(dem).unwrap().exaggerated(2.0).unwrap();
    let origin = dvec3(600_000.0, 5_000_000.0, 0.0);
    let view = camera(
        (origin + dvec3(100.0, -300.0, 1500.0)).into(),
        (origin + dvec3(500.0, 250.0, 900.0)).into(),
    );
    let target = Target { colour: Some(wgpu::TextureFormat::Rgba32Float), ..TARGET };

    let mut materials = [
        "vec4(ground.position_m, ground.height_m)",
        "vec4(ground.uv, ground.pixel)",
        "vec4(ground.normal, ground.sun)",
    ]
    .map(returning);
    materials[0].origin = origin;
    let from_the_west = Light { azimuth_deg: 270.0, ..Light::default() };
    for (view, style) in [
        (view, Style { light: from_the_west, ..Style::default() }),
        (terrain.orthographic(&view).unwrap(), Style::plain(from_the_west)),
    ] {
        let [place, across, light] = materials.each_ref().map(|material| {
            let picture = still::<16>(
                &terrain,
                View { material: Some(material), ..View::new(&view, target) },
                &style,
            );
            bytemuck::pod_read_unaligned::<Vec4>(&at(&picture, 170, 80)).as_dvec4()
        });
        let point = place.truncate();
        let seen = view.projection(terrain.placement()).unwrap().project(origin + point);
        assert!(seen.truncate().abs_diff_eq(dvec2(170.5, 80.5), 0.01), "{seen}");
        assert!(
            (point.z - 400.0 - point.x).abs() < 0.01 && (place.w - point.z).abs() < 0.01,
            "{place}"
        );
        assert!(
            across.abs_diff_eq((point.x / 1000.0, 1.0 - point.y / 500.0, 170.5, 80.5).into(), 1e-4),
            "{across}"
        );
        assert!(light.abs_diff_eq((DVec3::Z - DVec3::X).normalize().extend(1.0), 0.01), "{light}");
    }
}

#[test]
fn a_material_has_its_own_bindings_and_any_names_it_likes() {
    let wgsl = "
        struct Scene { light: vec4f }
        @group(1) @binding(0) var<uniform> scene: Scene;
        const FULL = 1.0;
        fn sky(grid: vec4f) -> vec4f { return grid * FULL; }
        fn material(ground: Ground) -> vec4f { return sky(scene.light); }";
    let ty = wgpu::BindingType::Buffer {
        ty: Default::default(),
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let entries = &[wgpu::BindGroupLayoutEntry {
        binding: 0,
        visibility: wgpu::ShaderStages::FRAGMENT,
        ty,
        count: None,
    }];
    let layout = &APP
        .device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let (contents, usage) =
        (bytemuck::bytes_of(&[1.0_f32, 0.0, 1.0, 1.0]), wgpu::BufferUsages::UNIFORM);
    let buffer = APP.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents,
        usage,
    });
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
    let group =
        APP.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });

    // Its border does not follow the quadtree's, so both kinds of fan are drawn.
    let terrain = Terrain::new(Dem::demo(200)).unwrap();
    let (camera, style) = (terrain.overview(60.0, SMALL), Style::plain(Light::default()));
    let [bound, unbound] = [&[(layout, &group)][..], &[]]
        .map(|groups| CustomMaterial::new(&APP.gpu, wgsl, groups).unwrap());
    let view = View::new(&camera, TARGET);
    let [own, custom] = [None, Some(&bound)]
        .map(|material| still::<4>(&terrain, View { material, ..view }, &style));
    let expected = own
        .pixels
        .iter()
        .map(|&[grey, ..]| if grey > 0 { [255, 0, 255, 255] } else { [0, 0, 0, 255] });
    assert!(
        custom.pixels.iter().copied().eq(expected) && custom.pixels.contains(&[255, 0, 255, 255])
    );

    let views = [View { material: Some(&unbound), ..view }];
    let error = layer_of(&terrain)
        .prepare(&mut APP.encoder(), &views, &style, Default::default())
        .unwrap_err();
    assert_matches!(error, Error::Material(_));
}

#[test]
fn a_fault_in_a_material_is_an_error_with_its_own_line() {
    let fault = |wgsl| CustomMaterial::new(&APP.gpu, wgsl, &[]).unwrap_err().to_string();
    let message = fault("fn material(ground: Ground) -> vec4f {\n    return ground.colour;\n}");
    assert!(message.contains(":2:") && message.contains("colour"), "{message}");
    assert!(fault("").contains("`material`"));
}
