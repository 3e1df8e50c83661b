//! A VRT's own nodata, scale, data type and masks apply, as they do in GDAL.

use tiff::encoder::colortype::{Gray8, Gray32Float};

use super::write_tile;
use crate::geotiff::Tags;
use crate::grids::{Folder, heights, read, source, vrt};

const WHOLE: [i32; 4] = [0, 0, 4, 1];
const STORED: [f32; 4] = [7.0, -1.5, 2.5, 300.25];
const NODATA: f32 = f32::NAN;

/// A directory whose `a.tif` holds [`STORED`], with a nodata value of 7, a scale and an offset.
fn create_directory() -> Folder {
    let directory = Folder::new();
    let metadata = r#"<GDALMetadata><Item name="SCALE" sample="0" role="scale">10</Item>
        <Item name="OFFSET" sample="0" role="offset">5</Item></GDALMetadata>"#;
    let tags = Tags { nodata: Some("7"), metadata: Some(metadata), ..Tags::default() };
    write_tile::<Gray32Float>(&directory, "a.tif", [0, 4], &STORED, tags);
    write_tile::<Gray32Float>(&directory, "under.tif", [0, 4], &[1.0; 4], Tags::default());
    write_tile::<Gray8>(&directory, "mask.tif", [0, 4], &[255, 0, 1, 255], Tags::default());
    directory
}

fn format_source(name: &str, elements: &str) -> String {
    source(name, WHOLE, WHOLE, elements)
}

fn format_vrt(data_type: &str, band: &str) -> String {
    vrt([4, 1], band).replace("Int16", data_type)
}

#[track_caller]
fn assert_heights(directory: &Folder, xml: &str, expected: [f32; 4]) {
    let expected = expected.map(|value| Some(value).filter(|value| !value.is_nan()));
    assert_eq!(heights(&directory.read("a.vrt", xml)), expected, "{xml}");
}

#[test]
fn nodata_and_scale_are_those_of_the_vrt() {
    let directory = create_directory();
    let (plain, skipping) =
        (format_source("a.tif", ""), format_source("a.tif", "<NODATA>7</NODATA>"));
    let masked = format_source("a.tif", "<UseMaskBand>true</UseMaskBand>");
    let under = format_source("under.tif", "");
    let nodata = |value| format!("<NoDataValue>{value}</NoDataValue>");
    let hidden = |value| nodata(value) + "<HideNoDataValue>1</HideNoDataValue>";
    for (band, first_value) in [
        (plain.clone(), 7.0),
        (nodata(7) + &plain, NODATA),
        (nodata(9) + &plain, 7.0),
        (nodata(9) + &skipping, NODATA),
        (skipping.clone(), 0.0),
        (hidden(7) + &plain, 7.0),
        (hidden(9) + &skipping, 9.0),
        (hidden(-9999) + &skipping, NODATA),
        (nodata(7) + &under + &plain, NODATA),
        (nodata(7) + &under + &skipping, 1.0),
        (under.clone() + &masked, 1.0),
    ] {
        assert_heights(&directory, &format_vrt("Float32", &band), [first_value, -1.5, 2.5, 300.25]);
    }
    let scaled = format_vrt("Float32", &format!("<Scale>2</Scale><Offset>1</Offset>{plain}"));
    assert_heights(&directory, &scaled, [15.0, -2.0, 6.0, 601.5]);
}

#[test]
fn values_are_rounded_and_clamped_to_the_data_type() {
    let directory = create_directory();
    for (data_type, elements, expected) in [
        ("Float64", "", STORED),
        ("Int16", "", [7.0, -2.0, 3.0, 300.0]),
        ("UInt32", "", [7.0, 0.0, 3.0, 300.0]),
        ("Byte", "", [7.0, 0.0, 3.0, 255.0]),
        ("Int16", "<ScaleRatio>201</ScaleRatio>", [1407.0, -302.0, 503.0, 32767.0]),
    ] {
        let xml = format_vrt(data_type, &format_source("a.tif", elements));
        assert_heights(&directory, &xml, expected);
    }
    let band = format!("<NoDataValue>0</NoDataValue>{}", format_source("a.tif", ""));
    assert_heights(&directory, &format_vrt("Byte", &band), [7.0, NODATA, 3.0, 255.0]);
}

#[test]
fn a_mask_band_or_an_alpha_band_marks_nodata() {
    let directory = create_directory();
    let plain = format_vrt("Float32", &format_source("a.tif", ""));
    let constant = "<ScaleOffset>255</ScaleOffset><ScaleRatio>0</ScaleRatio><NODATA>7</NODATA>";
    let first_masked = [NODATA, -1.5, 2.5, 300.25];
    for (mask_source, expected) in [
        (format_source("mask.tif", ""), [7.0, NODATA, 2.5, 300.25]),
        (format_source("a.tif", "").replace(">1</SourceBand", ">mask,1</SourceBand"), first_masked),
        (format_source("a.tif", constant), first_masked),
        (source("mask.tif", [2, 0, 2, 1], [0, 0, 2, 1], ""), [7.0, -1.5, NODATA, NODATA]),
    ] {
        let band =
            |more| format!(r#"<VRTRasterBand dataType="Byte">{more}{mask_source}</VRTRasterBand>"#);
        let mask = format!("<MaskBand>{}</MaskBand>", band(""));
        for (end_tag, element) in [
            ("</VRTDataset>", &mask),
            ("</VRTRasterBand>", &mask),
            ("</VRTDataset>", &band("<ColorInterp>Alpha</ColorInterp>")),
        ] {
            assert_heights(
                &directory,
                &plain.replace(end_tag, &format!("{element}{end_tag}")),
                expected,
            );
        }
    }
}

#[test]
fn a_mosaic_or_a_vrt_keeps_the_vertical_unit_and_direction_of_each_tile() {
    const METRES: &[[u16; 2]] = &[[1024, 1], [3072, 26912]];
    const FEET: &[[u16; 2]] = &[[1024, 1], [3072, 26912], [4099, 9002]];
    const DEPTH_FEET: &[[u16; 2]] = &[[1024, 1], [3072, 26912], [4096, 6358]];
    const STATE_PLANE_FEET: &[[u16; 2]] = &[[1024, 1], [3072, 2263]];
    for (system, all_keys) in [
        ("26912", [FEET, FEET]),
        ("26912", [DEPTH_FEET, DEPTH_FEET]),
        ("26912", [DEPTH_FEET, METRES]),
        ("26912", [METRES, DEPTH_FEET]),
        ("2263", [STATE_PLANE_FEET, STATE_PLANE_FEET]),
    ] {
        let (directory, mut sources, mut expected) = (Folder::new(), String::new(), Vec::new());
        for (index, keys) in (0..).zip(all_keys) {
            let (name, tags) = (format!("{index}.tif"), Tags { keys, ..Tags::default() });
            let path =
                write_tile::<Gray32Float>(&directory, &name, [2 * index, 2], &[10.0, 20.0], tags);
            expected.extend(heights(&read(path)).into_iter().flatten());
            sources += &source(&name, [0, 0, 2, 1], [2 * index as i32, 0, 2, 1], "");
        }
        assert_ne!(expected, [10.0, 20.0, 10.0, 20.0]);
        let path = directory.put("a.vrt", format_vrt("Int16", &sources).replace("26912", system));
        for path in [directory.path(), &path] {
            let found = heights(&read(path));
            let is_near = |(a, b): (&Option<f32>, &f32)| (a.unwrap() - b).abs() < 1e-4;
            assert!(found.iter().zip(&expected).all(is_near), "{all_keys:?}: {found:?}");
        }
    }
}
