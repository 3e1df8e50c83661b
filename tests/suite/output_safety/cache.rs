//! The cache deletes only its own entries.

use terrafan::glam::UVec2;
use terrafan::{Cache, Dem, Drape, Image, Terrain};

use super::{read_tree, write_file};
use crate::site::Site;

#[test]
fn trimming_keeps_files_whose_names_resemble_an_entry() {
    let site = Site::new();
    // An image of over 2^24 * 1.1 pixels is warped into the cache.
    let (size, image_path) = (UVec2::splat(4400), site.0.path().join("large.png"));
    let pixels = vec![[90; 4]; size.element_product() as usize];
    Image { size, pixels }.save_png(&image_path).unwrap();
    let terrain = Terrain::new(Dem::demo(9)).unwrap();
    let directory = site.0.path().join("cache");
    let drape_with_limit = |limit_bytes| {
        let drape = Drape::new(&image_path, terrain.metadata()).unwrap();
        let cache = Cache { folder: directory.clone(), limit_bytes };
        terrain.draped(drape, &cache, &mut |_| ()).unwrap();
        read_tree(&directory)
    };

    let tree = drape_with_limit(u64::MAX);
    let (entry_path, entry) =
        tree.iter().find(|(path, _)| path.extension().unwrap() == "tfan").unwrap();
    let entry_name = entry_path.file_name().unwrap().to_str().unwrap();
    for name in [
        "cached.tfan".into(),
        "my-uncached.tfan".into(),
        "0123456789abcdef-0123456789abcdef.cached.tfan".into(),
        "0123456789abcdef-0123456789abcdef-01234567.cached.tfan".into(),
        format!("copy of {entry_name}"),
        format!("{}-backup.cached.tfan", &entry_name[..16]),
        format!("{}.cached.lock", &entry_name[..2]),
    ] {
        write_file(&site, &format!("cache/{name}"), entry.as_ref().unwrap());
    }
    let mut expected_tree = read_tree(&directory);
    expected_tree.remove(entry_path);
    assert!(drape_with_limit(0) == expected_tree);
}
