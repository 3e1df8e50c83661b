//! Meshes cut to the valid cells, and files that appear whole.

use terrafan::export::{Output, Region, Surface};
use terrafan::glam::DVec3;
use terrafan::{Dem, Extent, Selector, Terrain};

use crate::mesh_checks::rasterised_error_m;
use crate::support::{SMALL, bound, random};

#[test]
fn a_surface_covers_exactly_the_valid_cells_with_no_seam() {
    for (seed, (size, south_up)) in
        (0..).zip([([2, 2], false), ([3, 300], true), ([130, 77], false), ([129, 129], true)])
    {
        let is_hole = |col: u32, row: u32| {
            col > 1 && (random(col, row, seed) < 0.002 || (col + 2 * row) % 190 < 25)
        };
        let mut dem = Dem::from_fn(size.into(), 2.0, |col, row| {
            if is_hole(col, row) { f32::NAN } else { (col as f32 / 20.0).sin() * 9.0 }
        });
        if south_up {
            dem.meta.georeference.geotransform = Some([0.0, 2.0, 0.0, 0.0, 0.0, 2.0]);
        }
        let terrain = Terrain::new(dem.clone()).unwrap();
        let mesh = Selector::on_cpu(&terrain)
            .unwrap()
            .select(&terrain.overview(60.0, SMALL), &bound(2.0), Extent::Whole)
            .unwrap()
            .mesh;
        let surface = Surface::drawn(&terrain, &mesh, Region::whole(&terrain)).unwrap();

        rasterised_error_m(&dem, &surface, Region::whole(&terrain));

        let on_land =
            mesh.vertices.iter().filter(|vertex| terrain.position(vertex.at).unwrap().is_some());
        let kept = |position: DVec3| surface.positions.contains(&position);
        assert!(on_land.map(|vertex| vertex.position(&terrain)).all(kept));
    }
}

#[test]
fn a_failed_output_leaves_the_others_as_they_were() {
    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("old.txt");
    std::fs::write(&old, "old").unwrap();
    let output = |path| Output::new(path, |out| out.write_all(b"new"));

    let [written, failed] = [old.clone(), folder.path().join("absent/b.txt")].map(output);
    assert!(failed.unwrap_err().to_string().contains("b.txt"));
    drop(written.unwrap());
    assert_eq!(std::fs::read_to_string(&old).unwrap(), "old");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);

    Output::save_all([output(old.clone()).unwrap()]).unwrap();
    assert_eq!(std::fs::read_to_string(&old).unwrap(), "new");
}
