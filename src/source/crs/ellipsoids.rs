//! The ellipsoids that files name without giving their size. The Earth's others are within 0.02% of
//! WGS 84, which stands in for them.

use super::normalize_name;
use crate::geo::Ellipsoid;

/// The EPSG code, the names that PROJ and Arc/Info have for it or for a datum on it, the radius at
/// the equator in metres, and the inverse flattening.
const KNOWN: [(u16, &[&str], f64, f64); 12] = [
    (7001, &["airy", "osgb36"], 6_377_563.396, 299.324_964_6),
    (7003, &["austsa", "australian"], 6_378_160.0, 298.25),
    (7004, &["bessel", "potsdam", "hermannskogel"], 6_377_397.155, 299.152_812_8),
    (7008, &["clrk66", "clarke1866", "nad27"], 6_378_206.4, 294.978_698_213_898),
    (7012, &["clrk80", "clarke1880"], 6_378_249.145, 293.465),
    (7019, &["grs80", "grs1980", "nad83", "ggrs87"], 6_378_137.0, 298.257_222_101),
    (7022, &["intl", "international1909", "nzgd49"], 6_378_388.0, 297.0),
    (7024, &["krass", "krasovsky"], 6_378_245.0, 298.3),
    (7030, &["wgs84"], 6_378_137.0, 298.257_223_563),
    (7043, &["wgs72"], 6_378_135.0, 298.26),
    (7048, &[], 6_371_007.0, 0.0),
    (7052, &["sphere"], 6_370_997.0, 0.0),
];

pub fn by_code(code: u16) -> Option<Ellipsoid> {
    let &(.., equator_m, inverse) = KNOWN.iter().find(|known| known.0 == code)?;
    by_axes(equator_m, None, Some(inverse))
}

pub fn by_name(name: &str) -> Option<Ellipsoid> {
    by_code(KNOWN.iter().find(|known| known.1.contains(&normalize_name(name).as_str()))?.0)
}

/// An inverse flattening of 0 is a sphere's. Nothing is returned for numbers that no body has.
pub fn by_axes(equator_m: f64, pole_m: Option<f64>, inverse: Option<f64>) -> Option<Ellipsoid> {
    let flattening = match (inverse.filter(|&inverse| inverse != 0.0), pole_m) {
        (Some(inverse), _) => 1.0 / inverse,
        (None, Some(pole_m)) => 1.0 - pole_m / equator_m,
        (None, None) => 0.0,
    };
    ((1.0..1e9).contains(&equator_m) && (0.0..0.9).contains(&flattening))
        .then_some(Ellipsoid { equator_m, flattening })
}
