//! A directory gives all of its heights and nothing else, or an error that names a file.

use terrafan::{Dataset, ReadOptions};
use tiff::encoder::colortype::{Gray8, Gray32Float, RGB8};

use super::{create_grid, get_hill_height, write_tile};
use crate::geotiff::Tags;
use crate::grids::{ASC, Folder, VALUES, assert_unread, big_endian, gzip, heights, read, zip};

const SIDE: u32 = 8;

/// A directory with two adjacent tiles of heights.
fn create_directory() -> Folder {
    let directory = Folder::new();
    for (name, first_column) in [("dem_0.tif", 0), ("dem_1.tif", SIDE)] {
        let values = create_grid([SIDE; 2], |x, y| get_hill_height(first_column + x, y));
        write_tile::<Gray32Float>(&directory, name, [first_column, SIDE], &values, Tags::default());
    }
    directory
}

#[track_caller]
fn assert_only_heights(directory: &Folder) {
    let dem = read(directory.path());
    assert_eq!(dem.values, create_grid([2 * SIDE, SIDE], get_hill_height));
    let has_path = |note: &String| note.contains(std::path::MAIN_SEPARATOR);
    assert!(!dem.meta.notes.iter().any(has_path), "{:?}", dem.meta.notes);
}

#[test]
fn a_tile_that_cannot_be_read_is_named() {
    let binary = b"\x01\x02 binary".to_vec();
    let files = [
        ("east.zip", zip(&[("east/heights.asc", ASC.as_bytes())])),
        ("text.zip", zip(&[("heights.txt", ASC.as_bytes())])),
        ("cut.zip", b"PK\x03\x04".to_vec()),
        ("east.asc.gz", gzip(ASC.as_bytes())),
        ("east.tar.gz", gzip(&binary)),
        ("cloud", b"LASF\0\0".to_vec()),
        ("hdr.adf", binary.clone()),
    ];
    let by_extension =
        ["a.img", "a.jp2", "a.nc", "a.LAZ", "dem.7z"].map(|name| (name, binary.clone()));
    for (name, bytes) in files.into_iter().chain(by_extension) {
        let directory = create_directory();
        directory.put(&format!("more/{name}"), bytes);
        assert_unread(directory.path(), &ReadOptions::default(), &[name, "Unpack"]);
    }
}

#[test]
fn unpacked_archives_converted_tiles_and_documents_are_no_error() {
    let directory = create_directory();
    let tile = std::fs::read(directory.path().join("dem_0.tif")).unwrap();
    directory.put("download.zip", zip(&[("dem_0.tif", &tile), ("dem_0_num.tif", &tile)]));
    directory.put("dem_0.tif.gz", gzip(&tile));
    directory
        .put("outline.zip", zip(&[("outline.shp", b"\0\0\x27\x0a"), ("readme.txt", b"Hello")]));
    directory.put("report.docx", zip(&[("word/media/image1.png", b"\x89PNG")]));
    for name in ["dem_1.7z", "dem_1.tar.gz", "dem_1.img", "dem_1.num", "dem_1.swb", "tiles.gpkg"] {
        directory.put(name, b"\x01\x02 binary");
    }
    assert_only_heights(&directory);
}

#[test]
fn archives_with_one_member_name_must_each_be_unpacked() {
    let directory = Folder::new();
    directory.put("west/dem.asc", ASC);
    for name in ["east.zip", "west.zip"] {
        directory.put(name, zip(&[("dem.asc", ASC.as_bytes())]));
    }
    assert_unread(directory.path(), &ReadOptions::default(), &["read: east.zip."]);
}

#[test]
fn samples_with_a_header_are_a_tile_whatever_their_extension() {
    let directory = Folder::new();
    for (index, name) in (0..).zip(["a.img", "b.dat", "c", "d.elev"]) {
        directory.put(name, big_endian(VALUES));
        let header = crate::grids::ENVI_HDR.replace("500030", &(500_030 + 120 * index).to_string());
        directory.put(&format!("{}.hdr", name.trim_end_matches(".img")), header);
    }
    let dem = read(directory.path());
    assert_eq!((dem.meta.size.to_array(), dem.nodata_count()), ([16, 3], 0));
}

#[cfg(unix)]
#[test]
fn a_linked_directory_is_read_once() {
    let (directory, other) = (create_directory(), Folder::new());
    std::fs::rename(directory.path().join("dem_1.tif"), other.path().join("dem_1.tif")).unwrap();
    std::os::unix::fs::symlink(other.path(), directory.path().join("linked")).unwrap();
    std::os::unix::fs::symlink(directory.path(), other.path().join("loop")).unwrap();
    std::os::unix::fs::symlink("..", directory.path().join("parent")).unwrap();
    assert_only_heights(&directory);
}

#[test]
fn masks_images_and_derived_rasters_are_not_heights() {
    let directory = create_directory();
    let area = (SIDE * SIDE) as usize;
    for name in ["dem_0_MSK.tif", "dem_0_STK.tif", "dem_0_num.tif", "AUXFILES/a_WBM.tif", "z.tif"] {
        write_tile::<Gray8>(&directory, name, [0, SIDE], &vec![5; area], Tags::default());
    }
    write_tile::<Gray8>(
        &directory,
        "relief.tif",
        [0, 3 * SIDE],
        &vec![180; 3 * area],
        Tags::default(),
    );
    write_tile::<Gray8>(&directory, "far_MSK.tif", [99, SIDE], &vec![0; area], Tags::default());
    write_tile::<RGB8>(&directory, "photo.tif", [0, SIDE], &vec![9; 3 * area], Tags::default());
    for name in ["AUXFILES/a_HEM.tif", "PREVIEW/a.tif", "slope.tif"] {
        write_tile::<Gray32Float>(
            &directory,
            name,
            [SIDE, SIDE],
            &vec![1.5; area],
            Tags::default(),
        );
    }
    assert_only_heights(&directory);
}

#[test]
fn a_tile_is_not_left_out_for_its_name_or_depth_alone() {
    let directory = Folder::new();
    write_tile::<Gray32Float>(&directory, "north_slope.tif", [0, 2], &[1.0, 2.0], Tags::default());
    write_tile::<Gray32Float>(&directory, "valley.tif", [2, 2], &[3.0, 4.0], Tags::default());
    write_tile::<Gray8>(&directory, "coast.tif", [4, 2], &[5, 6], Tags::default());
    assert_eq!(heights(&read(directory.path())), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(Some));
}

#[test]
fn rasters_of_the_same_ground_that_disagree_are_both_named() {
    let (directory, size) = (create_directory(), [2 * SIDE, SIDE]);
    let write_merged = |values: Vec<f32>| {
        write_tile::<Gray32Float>(&directory, "out.tif", [0, size[0]], &values, Tags::default())
    };
    write_merged(create_grid(size, get_hill_height));
    assert_only_heights(&directory);
    write_merged(create_grid(size, |column, _| column as f32));
    assert_unread(directory.path(), &ReadOptions::default(), &["dem_0.tif", "out.tif", "disagree"]);

    let shades = create_grid(size, |_, _| 180);
    let hillshade =
        write_tile::<Gray8>(&directory, "out.tif", [0, size[0]], &shades, Tags::default());
    let paths = [directory.path().join("dem_0.tif"), hillshade];
    let message = Dataset::open_all(&paths, &ReadOptions::default()).unwrap_err().to_string();
    assert!(message.contains("out.tif") && message.contains("8-bit"), "{message}");
}
