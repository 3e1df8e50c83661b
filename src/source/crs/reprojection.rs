//! From the coordinates of one system to those of another.

use glam::DVec2;

use super::datum::{self, DatumShift};
use super::projection::Projection;
use super::{proj_string, registry};
use crate::geo::Georeference;

/// What a file says of its coordinate system.
#[derive(Clone, Copy)]
pub struct System<'a> {
    pub georeference: &'a Georeference,
    pub projection: Option<&'a str>,
}

impl System<'_> {
    /// Its PROJ string, or its code if that is unknown. There is none if the file names no system.
    fn get_definition(self) -> Option<String> {
        let Georeference { epsg, ellipsoid, .. } = *self.georeference;
        (epsg.and_then(registry::find_definition))
            .or_else(|| self.projection.map(String::from))
            .or_else(|| {
                Some(format!("+proj=longlat {}", proj_string::format_ellipsoid(ellipsoid?)))
            })
            .or_else(|| Some(format!("EPSG:{}", epsg?)))
    }

    pub fn is_named(self) -> bool {
        self.get_definition().is_some()
    }

    pub fn get_name(self) -> String {
        let by_code = self.georeference.epsg.map(|code| format!("EPSG:{code}"));
        let by_definition = || self.get_definition().map(|text| format!("\"{text}\""));
        by_code.or_else(by_definition).unwrap_or("no system".into())
    }

    /// The change in X over 360° of longitude, if X repeats.
    pub fn get_x_period(self) -> Option<f64> {
        self.georeference.get_x_period().or_else(|| {
            let definition =
                self.get_definition().filter(|text| Projection::is_cylindrical(text))?;
            Projection::new(&definition).ok()?.get_x_period()
        })
    }
}

/// The transforms between the systems of a terrain and an image. Angles are in degrees.
pub struct Reprojection {
    terrain: (Projection, DatumShift),
    image: (Projection, DatumShift),
}

fn create_projection(definition: &str) -> Result<Projection, String> {
    Projection::new(definition).map_err(|cause| match definition.starts_with('+') {
        true => format!("cannot be computed ({cause})"),
        false => "is not known".into(),
    })
}

impl Reprojection {
    /// Returns `None` if coordinates mean the same in both systems, or either is not named.
    /// `terrain_centre`, in the terrain's X and Y, selects the datum shifts.
    pub fn new(
        terrain: System,
        image: System,
        terrain_centre: DVec2,
    ) -> Result<Option<Self>, String> {
        let systems = [terrain, image];
        let codes = systems.map(|system| system.georeference.epsg);
        let definitions = match systems.map(System::get_definition) {
            _ if codes[0].is_some() && codes[0] == codes[1] => return Ok(None),
            [Some(a), Some(b)] if a != b || codes.iter().all(Option::is_some) => [a, b],
            _ => return Ok(None),
        };
        let [terrain_name, image_name] = systems.map(System::get_name);
        let image_projection = create_projection(&definitions[1]).map_err(|cause| format!(
            "its coordinate system {image_name} {cause}; warp it to the terrain's ({terrain_name}) \
             with gdalwarp -t_srs"
        ))?;
        let terrain_projection = create_projection(&definitions[0]).map_err(|cause| format!(
            "it is in {image_name}, and the terrain's coordinate system {terrain_name} {cause}; warp \
             one to the other's with gdalwarp -t_srs"
        ))?;

        let location = terrain_projection.unproject(terrain_centre).unwrap_or_default();
        let is_earth = (definitions.iter())
            .all(|text| proj_string::get_ellipsoid(text).is_some_and(|body| body.is_earth()));
        let shifts = [0, 1].map(|i| DatumShift::find(codes[i], &definitions[i], location));
        let identity = (DatumShift::Identity, DatumShift::Identity);
        let get_datum_codes = || [0, 1].map(|i| datum::find_code(codes[i], &definitions[i]));
        let (terrain_shift, image_shift) = match shifts {
            [Some(DatumShift::Identity), Some(DatumShift::Identity)] => identity,
            _ if !is_earth || matches!(get_datum_codes(), [Some(a), Some(b)] if a == b) => identity,
            [Some(terrain_shift), Some(image_shift)] => (terrain_shift, image_shift),
            // A file that gives only an ellipsoid is taken to have the other file's datum.
            _ if get_datum_codes().contains(&None) && share_ellipsoid(&definitions) => identity,
            [terrain_shift, _] => {
                let unknown = if terrain_shift.is_none() { &terrain_name } else { &image_name };
                return Err(format!(
                    "it is in {image_name} and the terrain in {terrain_name}, and no shift to WGS 84 \
                     is known for the datum of {unknown}, so it could be misplaced by hundreds of \
                     metres; assign that file a system with an EPSG code or TOWGS84 parameters"
                ));
            }
        };
        let (terrain, image) =
            ((terrain_projection, terrain_shift), (image_projection, image_shift));
        Ok(Some(Self { terrain, image }))
    }

    pub fn image_from_terrain(&self, point: DVec2) -> Option<DVec2> {
        reproject_point(&self.terrain, &self.image, point)
    }

    pub fn terrain_from_image(&self, point: DVec2) -> Option<DVec2> {
        reproject_point(&self.image, &self.terrain, point)
    }
}

fn share_ellipsoid(definitions: &[String; 2]) -> bool {
    let [first, second] = definitions.each_ref().map(|definition| datum::get_radii_m(definition));
    first.zip(second).is_some_and(|(first, second)| first.distance(second) < 1.0)
}

fn reproject_point(
    (from, from_shift): &(Projection, DatumShift),
    (to, to_shift): &(Projection, DatumShift),
    point: DVec2,
) -> Option<DVec2> {
    let wgs84 = from_shift.convert_to_wgs84(from.unproject(point)?)?;
    to.project(to_shift.convert_from_wgs84(wgs84)?)
}
