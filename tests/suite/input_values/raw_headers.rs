//! The names and placements of `.hdr` files.

use crate::grids::{
    ENVI_HDR, Folder, HDR, PLACE, UTM_PRJ, VALUES, assert_placed, big_endian, heights,
    usual_heights,
};

#[test]
fn a_header_may_follow_the_whole_file_name() {
    for (name, header) in
        [("a.raw", ENVI_HDR), ("a.dat", ENVI_HDR), ("a.r16", ENVI_HDR), ("a.bil", HDR)]
    {
        let directory = Folder::new();
        directory.put("a.hdr", "ENVI\nsamples = 99\n");
        directory.put(&format!("{name}.hdr"), header);
        let dem = directory.read(name, big_endian(VALUES));
        assert_eq!(heights(&dem), usual_heights(), "{name}");
        assert_placed(&dem, PLACE);
    }
}

#[test]
fn a_world_file_replaces_only_a_default_placement() {
    let layout = &HDR[..HDR.find("ULXMAP").unwrap()];
    let shifted = [600_000.0, 30.0, 0.0, 4_000_090.0, 0.0, -30.0];
    for (placement, expected) in [
        ("", shifted),
        ("XDIM 1\nYDIM 1", shifted),
        ("XDIM 30\nYDIM 30", shifted),
        ("ULXMAP 0\nULYMAP 2\nXDIM 1\nYDIM 1", shifted),
        ("ULXMAP 0.5\nULYMAP 0.5\nXDIM 1\nYDIM 1", shifted),
        (&HDR[layout.len()..], PLACE),
    ] {
        let directory = Folder::new();
        directory.put("a.hdr", format!("{layout}{placement}"));
        directory.put("a.blw", "30\n0\n0\n-30\n600015\n4000075\n");
        directory.put("a.prj", UTM_PRJ);
        let dem = directory.read("a.bil", big_endian(VALUES));
        assert_placed(&dem, expected);
        assert_eq!((dem.meta.georeference.epsg, dem.meta.notes.len()), (Some(26912), 0));
    }
}
