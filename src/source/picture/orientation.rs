//! Which way up a picture is stored.

use glam::{DAffine2, DMat2, DVec2};
use tiff_reader::Ifd;
use tiff_reader::header::TiffHeader;
use tiff_reader::ifd::parse_ifd_at;
use tiff_reader::source::BytesSource;

const TAG_ORIENTATION: u16 = 274;

/// The number that TIFF and EXIF give to a turn or a flip. 1 is upright.
#[derive(Debug, Clone, Copy)]
pub struct Orientation(u16);

impl Orientation {
    pub fn of_tiff(ifd: &Ifd) -> Self {
        Self(ifd.tag(TAG_ORIENTATION).and_then(|tag| tag.value.as_u16()).unwrap_or(1))
    }

    /// EXIF is a TIFF with no pixels. As in a viewer, a damaged one is passed over.
    pub fn of_exif(exif: Option<&Vec<u8>>) -> Self {
        let first_directory = |bytes: &Vec<u8>| {
            let source = BytesSource::new(bytes.clone());
            let header = TiffHeader::parse(bytes).ok()?;
            parse_ifd_at(&source, &header, header.first_ifd_offset).ok()
        };
        exif.and_then(first_directory).map_or(Self(1), |ifd| Self::of_tiff(&ifd))
    }

    /// The map from the stored picture to the one that is shown, each as a unit square.
    pub fn shown_from_stored(self) -> DAffine2 {
        let (right, down) = (DVec2::X, DVec2::Y);
        about_middle(match self.0 {
            2 => [-right, down],
            3 => [-right, -down],
            4 => [right, -down],
            5 => [down, right],
            6 => [down, -right],
            7 => [-down, -right],
            8 => [-down, right],
            _ => [right, down],
        })
    }
}

/// The map of the unit square onto itself that takes its axes to these.
pub fn about_middle([x_axis, y_axis]: [DVec2; 2]) -> DAffine2 {
    let axes = DMat2::from_cols(x_axis, y_axis);
    DAffine2::from_mat2_translation(axes, 0.5 - axes * DVec2::splat(0.5))
}
