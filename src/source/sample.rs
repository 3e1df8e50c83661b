//! From the bytes of samples to values.

use multiversion::multiversion;

use super::ByteOrder;

/// The type of a stored sample: an unsigned or signed integer, or a float, and its bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[expect(missing_docs)]
pub enum SampleType {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

/// What a sample's bits stand for.
#[derive(Debug, Clone, Copy)]
pub enum Number {
    Unsigned,
    Signed,
    Float,
}

impl ByteOrder {
    pub(super) const NATIVE: Self =
        if cfg!(target_endian = "little") { Self::Little } else { Self::Big };
}

impl SampleType {
    pub(super) fn of(number: Number, bytes: usize) -> Option<Self> {
        use SampleType::{F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        let family: &[Self] = match number {
            Number::Unsigned => &[U8, U16, U32, U64],
            Number::Signed => &[I8, I16, I32, I64],
            Number::Float => &[F16, F32, F64],
        };
        family.iter().copied().find(|sample| sample.bytes() == bytes)
    }

    pub(super) fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Converts as many samples as both slices have.
    pub(super) fn convert(self, order: ByteOrder, bytes: &[u8], out: &mut [f32]) {
        macro_rules! from {
            ($stored:ty, $to_f32:expr) => {
                match order {
                    ByteOrder::Little => each(bytes, out, |b| $to_f32(<$stored>::from_le_bytes(b))),
                    ByteOrder::Big => each(bytes, out, |b| $to_f32(<$stored>::from_be_bytes(b))),
                }
            };
        }
        match self {
            Self::U8 => from!(u8, f32::from),
            Self::I8 => from!(i8, f32::from),
            Self::U16 => from!(u16, f32::from),
            Self::I16 => from!(i16, f32::from),
            Self::U32 => from!(u32, |value| value as f32),
            Self::I32 => from!(i32, |value| value as f32),
            Self::U64 => from!(u64, |value| value as f32),
            Self::I64 => from!(i64, |value| value as f32),
            Self::F16 => from!(half::f16, f32::from),
            Self::F32 => from!(f32, f32::from),
            Self::F64 => from!(f64, |value| value as f32),
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn each<const N: usize, F: Fn([u8; N]) -> f32>(bytes: &[u8], out: &mut [f32], value: F) {
    for (sample, out) in bytes.as_chunks().0.iter().zip(out) {
        *out = value(*sample);
    }
}
