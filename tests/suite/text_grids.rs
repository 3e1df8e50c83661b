//! Grids in text, as people and spreadsheets save them.

use terrafan::Dem;
use terrafan::glam::dvec2;

use crate::grids::*;

/// Asserts that the heights at each sample's place are the usual ones plus `lift`.
#[track_caller]
fn assert_same_land(dem: &Dem, lift: f32, text: &str) {
    assert_eq!(dem.meta.size.to_array(), [4, 3], "{text}");
    for [x, y, z] in points() {
        // Off the centre, so that a shift by half a cell shows.
        for nudge in [-14.0, 14.0] {
            let at = dem.meta.cell_at(dvec2(x, y) + nudge).unwrap();
            assert_eq!(dem.values[(at.y * 4 + at.x) as usize], z as f32 + lift, "{text}");
        }
    }
}

/// The ways to save any text.
fn saved(text: &str) -> [String; 7] {
    [
        text.to_owned(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        text.replace('\n', "\n\n"),
        format!("\n{}", text.trim_end()),
        text.to_uppercase().replace('\n', "  \n  "),
        format!("Heights of the valley\n# surveyed in 2019, 2020\n{text}\x1a"),
    ]
}

fn lifted() -> Vec<[f64; 3]> {
    points().into_iter().map(|[x, y, z]| [x, y, z + 0.25]).collect()
}

#[test]
fn an_ascii_grid_is_the_same_however_it_is_saved() {
    let folder = Folder::new();
    let clean =
        asc([4, 3], [5e5, 4e6, 30.0], |col, row| lifted()[4 * row + col][2]).replace(" \n", "\n");
    let (header, values) = clean.split_at(clean.find("10.25").unwrap());
    let cells = |line: &str| format!("{line},,\n");
    for text in [
        clean.clone(),
        clean.replace(' ', "\t"),
        clean.replace(' ', ","),
        clean.replace(' ', ", "),
        header.to_owned() + &values.replace(' ', " ,"),
        clean.replace(' ', ";"),
        clean.replace('.', ","),
        clean.replace(' ', ";").replace('.', ","),
        header.replace(' ', ",").lines().map(cells).collect::<String>() + &values.replace(' ', ","),
        header.replace(' ', " = ") + &values.replace(' ', "\n"),
        header.to_owned() + &values.replace('\n', " ").replacen(" 22", "\n22", 1),
        header
            .replace("corner 500000", "center 500015")
            .replace("corner 4000000", "center 4.000015e6")
            + values,
        header.replace("cellsize 30", "dx 30\ndy 30,0") + values,
    ] {
        for text in saved(&text) {
            assert_same_land(&folder.read("a.asc", &text), 0.25, &text);
        }
    }
}

#[test]
fn points_are_the_same_however_they_are_saved() {
    let folder = Folder::new();
    let clean = xyz(&lifted());
    let sorted = |key: fn(&[f64; 3]) -> [i64; 2]| {
        let mut points = lifted();
        points.sort_by_key(key);
        xyz(&points)
    };
    let each = |line: fn(usize, &[f64; 3]) -> String| -> String {
        lifted().iter().enumerate().map(|(i, point)| line(i, point) + "\n").collect()
    };
    for text in [
        clean.clone(),
        clean.replace(' ', "\t"),
        clean.replace(' ', "   \t"),
        clean.replace(' ', ","),
        clean.replace(' ', ", "),
        clean.replace('.', ","),
        clean.replace(' ', ";").replace('.', ",") + ";;\n",
        format!("X (m) Y (m) Z (m)\n{clean}"),
        format!("Rechts Hoch Höhe\n{clean}"),
        "Northing,Easting,Elevation\n".to_owned() + &each(|_, [x, y, z]| format!("{y},{x},{z}")),
        ",z,name,x,y\n".to_owned() + &each(|i, [x, y, z]| format!("{i},{z},\"a, b\",{x},{y}")),
        "\"x\" \"y\" \"band\"\n".to_owned() + &each(|i, [x, y, z]| format!("\"{i}\" {x} {y} {z}")),
        each(|_, [x, y, z]| format!("\"{x}\",\"{y}\",\"{}\"", z.to_string().replace('.', ","))),
        sorted(|&[x, y, _]| [y as i64, x as i64]),
        sorted(|&[x, y, _]| [x as i64, y as i64]),
        sorted(|&[.., z]| [z as i64 * 7 % 11, 0]),
    ] {
        for text in saved(&text) {
            assert_same_land(&folder.read("a.xyz", &text), 0.25, &text);
        }
    }
    // As in GDAL, the first row is the file's.
    assert_placed(&folder.read("a.xyz", &clean), PLACE);
    let south_up = folder.read("a.xyz", sorted(|&[x, y, _]| [y as i64, x as i64]));
    assert_placed(&south_up, [5e5, 30.0, 0.0, 4e6, 0.0, 30.0]);
}

#[test]
fn points_may_be_missing_rounded_or_in_feet() {
    let folder = Folder::new();
    let text = xyz(&points()).replace(' ', ",").replace(",11\n", ",\n").replace(",22\n", ",NA\n");
    let dem = folder.read("a.csv", text.split_once('\n').unwrap().1);
    let mut expected = usual_heights();
    (expected[0], expected[1], expected[6]) = (None, None, None);
    assert_eq!(heights(&dem), expected);

    let line = |i: u32| {
        format!(
            "{:.5},{:.5},10\n",
            46.0 - f64::from(i / 400) / 3600.0,
            7.0 + f64::from(i % 400) / 3600.0
        )
    };
    let dem = folder
        .read("b.csv", "lat,lon,elev_ft\n".to_owned() + &(0..1200).map(line).collect::<String>());
    assert_eq!((dem.meta.size.to_array(), dem.nodata_count()), ([400, 3], 0));
    assert!(dem.meta.georeference.ellipsoid.is_some() && heights(&dem)[0] == Some(3.048));
    assert_eq!(dem.meta.cell_at(dvec2(7.1, 46.0)), Some([360, 0].into()));
}

#[test]
fn what_is_unclear_is_named() {
    let (folder, clean) = (Folder::new(), xyz(&points()));
    let utf16: Vec<u8> =
        format!("\u{feff}{ASC}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    folder.refuses("a.asc", &utf16, "UTF-16");
    folder.refuses("a.txt", &utf16, "UTF-16");
    for (from, to, words) in [
        (" -21", "", "line 8 does not have the 4 values"),
        ("-21", "2l", "line 8 has \"2l\", which is not a number"),
        ("-21", "\u{2212}21", "line 8 has"),
        ("1500", "1,500.5", "line 9 has \"1,500.5\""),
        ("1500", "1,500", "line 9 has \"1,500\", whose comma could mark decimals or thousands"),
        ("1500\n", "1500\n1 2 3 4\n", "more than the 4x3"),
        ("nrows 3", "nrows 4", "12 of the 4x4"),
        ("nrows 3", "nrows 900000", "truncated"),
        ("ncols 4", "ncols 4.5", "not a whole number"),
        ("cellsize 30\n", "", "no cellsize"),
        ("cellsize 30", "cellsize 0", "not above zero"),
        ("500000", "500 000", "xllcorner"),
    ] {
        folder.refuses("a.asc", ASC.replace(from, to), words);
    }
    let late =
        asc([300, 300], [5e5, 4e6, 30.0], |_, row| (701 + row) as f64).replace("1000", "1,000");
    folder.refuses("a.asc", late, "line 306 has \"1,000\"");
    let swapped = ASC.replace("ncols 4\nnrows 3", "ncols 3\nnrows 4");
    assert!(is_noted(&folder.read("a.asc", swapped), "swap ncols"));

    let lat_lon = "46.001 -121.001 5\n46.001 -121 6\n46 -121.001 7\n46 -121 8\n";
    for (text, words) in [
        (clean.replace(" -21", ""), "line 6 does not have the fields"),
        (clean.replace("-21", "deep"), "line 6 has \"deep\""),
        (clean.replacen("500045", "500052.3", 1), "gdal_grid"),
        (clean.replacen("500015", "#N/A", 1), "line 1 has \"#N/A\""),
        (clean.replace(' ', ";").replace("500", "500.").replace("4000", "4.000."), "thousands"),
        (format!("x y a b\n{}", clean.replace('\n', " 9\n")), "which column is the height"),
        (format!("{clean}500015 4000075 99\n"), "both 10 and 99"),
        (xyz(&points()[..4]), "one line"),
        (lat_lon.into(), "latitude and then longitude"),
    ] {
        folder.refuses("a.xyz", text, words);
    }
}
