//! Tables of points: column names, quotes, extra columns and separators.

use terrafan::glam::dvec2;

use crate::grids::{ASC, Folder, PLACE, assert_placed, heights, points, usual_heights};

/// The usual points under `header`, with `template`'s I, X, Y and Z replaced on each line.
fn format_table(header: &str, template: &str) -> String {
    let format_line = |(index, [x, y, z]): (usize, [f64; 3])| {
        let fields = [("I", index as f64 + 1.0), ("X", x), ("Y", y), ("Z", z)];
        let replace = |line: String, (key, value): (_, f64)| line.replace(key, &value.to_string());
        fields.into_iter().fold(format!("{template}\n"), replace)
    };
    header.to_owned() + &points().into_iter().enumerate().map(format_line).collect::<String>()
}

/// A grid near 40° N, 3° W, latitude first.
fn format_degrees(header: &[u8]) -> Vec<u8> {
    let points = "\n40.401;-3.701;1\n40.401;-3.700;2\n40.400;-3.701;3\n40.400;-3.700;4\n";
    [header, points.as_bytes()].concat()
}

#[test]
fn quotes_spaces_and_extra_columns_change_no_point() {
    let directory = Folder::new();
    for (header, template) in [
        ("", "X Y Z 2"),
        ("", "X,Y,Z,ground"),
        ("", "X\t\tY\t\tZ"),
        ("", "X Y Z 255 128 0"),
        ("x y z\n", "X Y Z 2"),
        ("x y z\n", "X Y Z 255 128 0"),
        ("name, x, y, z\n", "point I, X, Y, Z"),
        ("name, x, y, z\n", "\"a, b\" , \"X\", \"Y\", Z"),
        ("x,name,y,z\n", "X,\"first\n1,2,3,4\n\"\"last\"\"\",Y,Z"),
        ("\"point\nname\",x,y,z\n", "5\" pipe,X,Y,Z"),
        ("a|b|c|d|x|y|z\n", "one|two|three|four|X|Y|Z"),
        ("note\tx\ty\tz\n", "\tX\tY\tZ"),
        ("Punkt;Hochwert;Rechtswert;Höhe\n", "I;Y;X;Z"),
        ("Norte,Este,Cota\n", "Y,X,Z"),
        ("a,b,c\n", "X,Y,Z"),
    ] {
        let dem = directory.read("a.csv", format_table(header, template));
        assert_eq!(heights(&dem), usual_heights(), "{template}");
        assert_placed(&dem, PLACE);
    }
}

#[test]
fn latitude_may_come_first_in_any_language() {
    let directory = Folder::new();
    let headers = [
        "Latitud;Longitud;Altura",
        "LATITUDINE;LONGITUDINE;QUOTA",
        "decimalLatitude;decimalLongitude;m",
        "Geogr. Breite;Geogr. Länge;Höhe",
        "Широта;Долгота;Высота",
        "緯度;経度;標高",
    ];
    let latin_1 = &b"Breite;L\xe4nge;H\xf6he"[..];
    for header in headers.map(str::as_bytes).into_iter().chain([latin_1]) {
        let dem = directory.read("a.csv", format_degrees(header));
        let cell = dem.meta.cell_at(dvec2(-3.700, 40.401)).unwrap();
        assert_eq!(dem.values[(2 * cell.y + cell.x) as usize], 2.0);
    }
}

#[test]
fn ambiguous_columns_and_commas_are_errors() {
    let directory = Folder::new();
    directory.refuses("a.csv", format_degrees(b"Leithead;Domhanfhad;Airde"), "either axis");
    for (header, template, words) in [
        ("a,b,c\n", "Y,X,Z", "either axis"),
        ("", "I X Y Z", "names the columns"),
        ("", "pI,X,Y,Z", "names the columns"),
        ("", "X,Y,1,234.5", "between thousands"),
        ("", "X;Y;1,234", "line 1 has \"1,234\", whose comma could"),
    ] {
        directory.refuses("a.csv", format_table(header, template), words);
    }
    let unclosed = format_table("x,y,z,name\n", "X,Y,Z,pI").replace("p7", "\"p7");
    directory.refuses("a.csv", unclosed, "line 8 opens a quote");
}

#[test]
fn other_values_show_that_a_comma_is_a_decimal_comma() {
    let directory = Folder::new();
    let grid = ASC.replace("1500", "1,500");
    for text in [
        grid.replace("cellsize 30", "cellsize 30,0"),
        grid.replace("10 11", "10,5 11"),
        format_table("", "X,0;Y;Z").replace(";1500", ";1,500"),
    ] {
        assert_eq!(directory.read("a.txt", text).values[11], 1.5);
    }
}

#[test]
fn a_column_of_depths_gives_heights_below_zero() {
    let directory = Folder::new();
    for template in ["X,Y,I", "X,Y,-I"] {
        let dem = directory.read("a.csv", format_table("x,y,depth\n", template));
        assert_eq!(dem.range_m(), Some([-12.0, -1.0]));
    }
}

#[test]
fn quoted_line_breaks_may_span_the_chunks_of_a_large_file() {
    const SIDE: u32 = 150;
    // Each line within the quotes would be a point of its own.
    let format_line = |index| {
        let (x, y) = (1000 + index % SIDE, 2000 - index / SIDE);
        format!("{x},{y},{},\"a\n1000,2000,5,b\n1000,2000,6,c\n1000,2000,7,d\"\n", index % 900)
    };
    let text = "x,y,z,note\n".to_owned() + &(0..SIDE * SIDE).map(format_line).collect::<String>();
    let expected = Vec::from_iter((0..SIDE * SIDE).map(|index| (index % 900) as f32));
    assert!(text.len() > 1 << 20 && Folder::new().read("a.csv", text).values == expected);
}
