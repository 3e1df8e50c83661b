//! Metres in the units that a file may name.

use crate::source::text::quoted;

pub const FOOT_M: f64 = 0.3048;
pub const US_SURVEY_FOOT_M: f64 = 1200.0 / 3937.0;
const BRITISH_FOOT_M: f64 = 0.304_800_749_1;
const LINK_M: f64 = 0.201_168;

/// For a column of depths that are mostly negative, and so are already heights.
pub const DEPTH_NOTE: &str = "it is said to hold depths, which are taken as heights; if they grow downwards, pass --z-scale -1";

/// Whether a unit is the international foot, the US survey foot or another country's.
pub fn is_foot(unit_m: f64) -> bool {
    (unit_m / FOOT_M - 1.0).abs() < 1e-3
}

/// Replaces a US survey foot that was rounded to 12 or more digits with the exact one.
pub fn undo_rounding(unit_m: f64) -> f64 {
    if (unit_m - US_SURVEY_FOOT_M).abs() < 1e-12 { US_SURVEY_FOOT_M } else { unit_m }
}

/// By the unit's EPSG code.
pub fn by_code(code: u16) -> Result<f64, String> {
    match code {
        9001 => Ok(1.0),
        9002 => Ok(FOOT_M),
        9003 => Ok(US_SURVEY_FOOT_M),
        9005 => Ok(0.304_797_265_4),
        9014 => Ok(6.0 * FOOT_M),
        9031 => Ok(1.000_013_596_5),
        9036 => Ok(1000.0),
        9037 => Ok(0.914_391_796_2),
        9039 => Ok(0.201_166_195_164),
        9040 => Ok(0.914_398_414_616_029),
        9041 => Ok(0.304_799_471_538_676),
        9042 => Ok(20.116_765_121_552_63),
        9080 => Ok(0.304_799_510_248_147),
        9084 => Ok(0.914_398_530_744_441),
        9094 => Ok(0.304_799_710_181_509),
        9095 => Ok(BRITISH_FOOT_M),
        9096 => Ok(3.0 * FOOT_M),
        9098 => Ok(LINK_M),
        9301 => Ok(20.116_756),
        1033 => Ok(0.01),
        1025 => Ok(0.001),
        _ => Err(format!("its unit EPSG:{code} is unknown")),
    }
}

/// By the free text of GDAL's unit type, or PROJ's name.
pub fn by_name(name: &str) -> Result<f64, String> {
    let letters = name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let singular =
        letters.replace("feet", "foot").replace("meter", "metre").replace("metres", "metre");
    match singular.as_str() {
        "m" | "metre" | "masl" => Ok(1.0),
        "ft" | "foot" | "internationalfoot" | "footinternational" => Ok(FOOT_M),
        "usft" | "ftus" | "footus" | "usfoot" | "ussurveyfoot" | "surveyfoot" => {
            Ok(US_SURVEY_FOOT_M)
        }
        "link" => Ok(LINK_M),
        "fathom" | "fathoms" => by_code(9014),
        "km" | "kilometre" => Ok(1000.0),
        "dm" | "decimetre" => Ok(0.1),
        "cm" | "centimetre" => Ok(0.01),
        "mm" | "millimetre" => Ok(0.001),
        _ => Err(format!("its unit {} is unknown", quoted(name.as_bytes()))),
    }
}

/// As [`by_name`], unless the text only says that there is no unit.
pub fn declared(name: &str) -> Option<Result<f64, String>> {
    let silent = ["", "no", "none", "unknown", "unspecified", "undefined"];
    (!silent.contains(&name.trim().to_lowercase().as_str())).then(|| by_name(name))
}

/// Whether the vertical system with this EPSG code measures downwards.
pub fn is_depth(code: u16) -> bool {
    matches!(
        code,
        5336 | 5612 | 5614 | 5706 | 5715 | 5734 | 5739 | 5789 | 5831 | 5861..=5867 | 5873
    ) || matches!(code, 6357..=6359 | 7976 | 8051 | 8053 | 8358 | 8378 | 8897 | 9287 | 9288 | 9672)
        || matches!(code, 10150 | 10151 | 10349 | 10364 | 10370..=10379 | 10547..=10552)
        || matches!(code, 10649 | 10650 | 10678)
}

/// The unit of a projected system that is not in metres, and that has no definition.
pub fn of_unlisted_system(code: u32) -> Option<f64> {
    match code {
        10622 => Some(US_SURVEY_FOOT_M),
        3139 => Some(LINK_M),
        22300 => Some(1000.0),
        _ => None,
    }
}

/// The unit of the vertical system with this EPSG code. All but these are in metres.
pub fn of_vertical_system(code: u16) -> f64 {
    match code {
        5702 | 6358..=6360 | 8052 | 8053 | 10919 => US_SURVEY_FOOT_M,
        5614 | 6130..=6132 | 8050 | 8051 | 8228 | 8897 => FOOT_M,
        5754 => BRITISH_FOOT_M,
        _ => 1.0,
    }
}
