//! Other people's files of every format, against what GDAL reads in them.

use serde_json::Value;
use terrafan::glam::UVec2;
use terrafan::{
    Baker, Cache, Encoding, Input, LodPath, LodSettings, Look, ReadOptions, Renderer, Style,
};

use crate::scenes;
use crate::support::{SMALL, gpu};

/// Each file of heights, with what is expected of it and the options that it needs.
fn files() -> Vec<(String, Value, ReadOptions)> {
    let expected: Value =
        serde_json::from_slice(&std::fs::read(scenes::path("expected.json")).unwrap()).unwrap();
    let all = expected["files"].as_object().unwrap().clone().into_iter();
    let with_options = |(name, file): (String, Value)| {
        let encodings = [("terrain_rgb", Encoding::TerrainRgb), ("terrarium", Encoding::Terrarium)];
        let encoding = encodings.into_iter().find(|(word, _)| name.contains(word));
        (name, file, ReadOptions { encoding: encoding.map(|found| found.1), ..Default::default() })
    };
    let files: Vec<_> =
        all.filter(|(_, file)| file["role"] == "height").map(with_options).collect();
    assert!(files.len() > 55);
    files
}

fn agrees(ours: Option<f64>, theirs: &Value, tolerance: f64) -> bool {
    match (ours, theirs.as_f64()) {
        (Some(ours), Some(theirs)) => (ours - theirs).abs() <= tolerance * theirs.abs().max(1.0),
        (ours, theirs) => ours == theirs,
    }
}

#[test]
#[ignore = "needs TERRAFAN_DATA"]
fn every_file_reads_as_gdal_reads_it() {
    for (name, file, mut options) in files() {
        if name.contains("crater_lake") {
            let mut input = Input::open(scenes::path(&name), &options).unwrap();
            let [low, _] = input.tally(&mut |_| ()).unwrap().range.unwrap();
            assert!(low > 1000.0 && input.metadata().notes[0].contains("-32767"));
            // This keeps its undeclared fill as heights, as GDAL does.
            options.nodata = Some(f64::NAN);
        }
        let mut input = Input::open(scenes::path(&name), &options).unwrap();
        let (tally, meta) = (input.tally(&mut |_| ()).unwrap(), input.metadata().clone());
        let pair =
            |of: &Value, keys: [&str; 2]| UVec2::from(keys.map(|k| of[k].as_u64().unwrap() as u32));
        assert_eq!(meta.size, pair(&file, ["width", "height"]), "{name}");
        assert_eq!(tally.holes, file["nodata_count"], "{name}");
        // The expected values are in the file's vertical unit, which defaults to that of X and Y.
        let unit_m = if file["linear_unit"] == "us_survey_feet" { 1200.0 / 3937.0 } else { 1.0 };
        for (i, key) in ["min", "max"].into_iter().enumerate() {
            assert!(
                agrees(tally.range_m(&meta).map(|range| range[i] / unit_m), &file[key], 1e-6),
                "{name} {key}"
            );
        }
        for probe in file["probes"].as_array().unwrap() {
            let height_m = input.height_m(pair(probe, ["col", "row"])).unwrap();
            assert!(
                agrees(height_m.map(|m| m / unit_m), &probe["value"], 1e-6),
                "{name} {probe}: {height_m:?}"
            );
        }

        let place = meta.georeference;
        for i in 0..6 {
            let ours = place.geotransform.map(|numbers| numbers[i]);
            assert!(agrees(ours, &file["geotransform"][i], 1e-12), "{name} {place:?}");
        }
        // GDAL reports no code for these, though their keys or parameters are those of one.
        let epsg = match name.trim_start_matches("formats/") {
            "santa_barbara_elev.tif" => Some(4326),
            "gdal_float32.bil" => Some(26711),
            "made_int16.bil" | "made_dxdy.asc" => Some(26912),
            "st_helens_usgs.dem" => Some(26710),
            _ => file["epsg"].as_u64(),
        };
        assert_eq!(place.epsg.map(u64::from), epsg, "{name}");
        let is_geographic = file["is_geographic"] == true || epsg == Some(4326);
        assert_eq!(place.ellipsoid.is_some(), is_geographic, "{name}");
        assert_eq!(place.unit_m != 1.0, file["linear_unit"] == "us_survey_feet", "{name}");
    }
}

#[test]
#[ignore = "needs TERRAFAN_DATA"]
fn every_file_renders_a_sensible_picture() {
    for (name, file, options) in files() {
        let input = Input::open(scenes::path(&name), &options).unwrap();
        let terrain = input.terrain(&Baker::Cpu, &Cache::default(), &mut |_| ());
        // One is a single row, and the other a single cell with a hole at a corner.
        if name.contains("float32_with_nodata") || name.contains("float32_almost_nodata") {
            let message = terrain.unwrap_err().to_string();
            assert!(message.contains("at least 2x2") || message.contains("nothing to draw"));
            continue;
        }
        let terrain = terrain.unwrap();
        // Some test files hold a strip or a tower, which is thin in a true picture too.
        let sides_m = terrain.size().as_dvec2() * terrain.placement().cell_m();
        let relief_m = file["max"].as_f64().unwrap() - file["min"].as_f64().unwrap();
        let is_thin = sides_m.max_element().max(relief_m * 5.0) > 20.0 * sides_m.min_element();
        let is_thin = is_thin && !file["geotransform"].is_null();
        let camera = terrain.overview(60.0, if is_thin { 4 * SMALL } else { SMALL });
        let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        let style = Style { look: Look::Plain, ..Style::default() };
        renderer.render(&camera, &LodSettings::default(), &style).unwrap();
        let depth = renderer.depth().unwrap().pixels;
        let share = depth.iter().filter(|d| d.is_finite()).count() as f64 / depth.len() as f64;
        println!("{name}: land fills {share:.3} of the picture");
        assert!(share > if is_thin { 0.0 } else { 0.05 }, "{name}: {share}");

        if file["geotransform"].is_null() {
            let [low, high] = terrain.range_m();
            let relief = (high - low) / f64::from(terrain.size().max_element());
            assert!((0.02..0.5).contains(&relief), "{name}: {relief}");
        }
    }
}
