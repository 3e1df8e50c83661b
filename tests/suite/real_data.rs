//! The promises and the triangle counts on real terrain. `TERRAFAN_DATA` names the folder.

use terrafan::glam::UVec2;
use terrafan::verify::{Truth, Verifier, mesh_error};
use terrafan::{Camera, Criterion, Dem, Extent, LodPath, LodSettings, Selector, Stitch, Terrain};

use crate::scenes::{self, Scene};
use crate::support::{assert_smooth, assert_still, bound, gpu, settings_for};

fn check(terrain: &Terrain, views: impl IntoIterator<Item = (String, Camera)>) {
    let mut verifier = Verifier::new(gpu(), terrain, LodPath::Gpu).unwrap();
    for (view, (name, camera)) in views.into_iter().enumerate() {
        let worst = settings_for(view)
            .map(|settings| assert_still(&mut verifier, &camera, &settings))
            .fold(0.0, f64::max);
        let jumps = assert_smooth(&mut verifier, &camera, Stitch::Insert);
        println!("{name}: largest error {worst:.3} of the bound; jumps {jumps:.4?} px");
    }
}

fn check_scenes(file: &str) {
    let views = scenes::by_file().into_iter().find(|group| group[0].file == file).unwrap();
    check(
        &Terrain::new(scenes::read(file)).unwrap(),
        views.iter().map(|scene| (format!("{file} {}", scene.view), scene.camera())),
    );
}

#[test]
#[ignore = "needs TERRAFAN_DATA"]
fn the_sierra_keeps_the_promises() {
    check_scenes("real/sierra_4097.tif");
}

#[test]
#[ignore = "needs TERRAFAN_DATA"]
fn puget_sound_keeps_the_promises() {
    check_scenes("real/puget_1025.tif");
}

#[test]
#[ignore = "needs TERRAFAN_DATA"]
fn mount_hood_keeps_the_promises() {
    let terrain = Terrain::new(scenes::read("real/mt_hood_30m_utm.tif")).unwrap();
    check(&terrain, [("Mt Hood".into(), terrain.overview(60.0, UVec2::new(1920, 1080)))]);
}

fn triangles(dem: Dem, views: &[Scene]) -> Vec<f64> {
    let terrain = Terrain::new(dem).unwrap();
    let mut lod = Selector::on_gpu(gpu(), &terrain).unwrap();
    let count = |scene: &Scene| {
        lod.select(&scene.camera(), &LodSettings::default(), Extent::InView)
            .unwrap()
            .stats
            .triangles
    };
    views.iter().map(count).map(f64::from).collect()
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

#[test]
#[ignore = "needs TERRAFAN_DATA"]
fn triangle_counts_are_near_the_reference_and_outlines_add_few() {
    let mut ratios = Vec::new();
    for views in scenes::by_file() {
        let dem = scenes::read(&views[0].file);
        let uncut = triangles(dem.clone(), &views);
        ratios.extend(
            uncut.iter().zip(&views).map(|(count, scene)| count / scene.reference_triangles),
        );

        let rows = dem.values.chunks(dem.meta.size.x as usize).take(dem.meta.size.y as usize - 1);
        let values = rows.flat_map(|row| &row[..row.len() - 1]).copied().collect();
        let meta = terrafan::Metadata { size: dem.meta.size - 1, ..dem.meta.clone() };
        let cropped = Dem { meta, values };
        // The sea takes the lowest tenth of the land, which leaves a long and ragged coast.
        let mut sorted = dem.values.clone();
        let sea = *sorted.select_nth_unstable_by(dem.values.len() / 10, f32::total_cmp).1;
        let coast = Dem {
            values: dem.values.iter().map(|&h| if h <= sea { f32::NAN } else { h }).collect(),
            ..dem
        };
        for (name, cut) in [("less a row and a column", cropped), ("with a coast", coast)] {
            let costs: Vec<f64> =
                triangles(cut, &views).iter().zip(&uncut).map(|(cut, uncut)| cut / uncut).collect();
            println!("{} {name}: {costs:.3?} of the uncut triangles", views[0].file);
            assert!(costs.iter().all(|&cost| cost <= 1.2));
        }
    }
    println!("{ratios:.3?} of the reference, geometric mean {:.3}", geometric_mean(&ratios));
    assert_eq!(ratios.len(), 8);
    assert!(geometric_mean(&ratios) <= 1.3);
}

#[test]
#[ignore = "needs TERRAFAN_DATA"]
fn roughness_is_calibrated_to_the_mean_error_of_the_other_criteria() {
    const CRITERIA: [Criterion; 3] = [Criterion::Bounded, Criterion::Vertex, Criterion::Roughness];
    const SETTINGS_PX: [f64; 2] = [1.0, 6.0];
    let mut means = SETTINGS_PX.map(|_| CRITERIA.map(|_| Vec::new()));
    for views in scenes::by_file() {
        let terrain = Terrain::new(scenes::read(&views[0].file)).unwrap();
        let mut lod = Selector::on_cpu(&terrain).unwrap();
        for (camera, i) in views.iter().flat_map(|scene| (0..6).map(|i| (scene.camera(), i))) {
            let settings = LodSettings { criterion: CRITERIA[i % 3], ..bound(SETTINGS_PX[i / 3]) };
            let mesh = lod.select(&camera, &settings, Extent::InView).unwrap().mesh;
            let projection = camera.projection(terrain.placement()).unwrap();
            let truth = Truth::new(&terrain, &projection).unwrap();
            means[i / 3][i % 3].push(mesh_error(&truth, &projection, &mesh).mean_px);
        }
    }
    for (setting_px, means) in SETTINGS_PX.into_iter().zip(means) {
        let [bounded, vertex, roughness] = means.map(|means| geometric_mean(&means));
        println!(
            "at {setting_px} px: bounded {bounded:.3}, vertex {vertex:.3}, roughness {roughness:.3} px"
        );
        assert!([bounded, vertex].iter().all(|mean| (0.75..1.33).contains(&(roughness / mean))));
    }
}
