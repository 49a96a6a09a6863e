//! The two forms that every PNG colour type is brought to before comparing.

/// Red, green, blue and alpha of 8 bits each.
pub type Rgba8 = [u8; 4];
/// Used for both pictures when either has 16-bit samples.
pub type Rgba16 = [u16; 4];

/// A colour with alpha. The default value is the one fully transparent pixel.
pub trait Pixel: Copy + Default + Eq + Send + Sync {
    fn from_rgba8(samples: Rgba8) -> Self;
    fn from_rgba16(samples: Rgba16) -> Self;
    fn to_rgba8(self) -> Rgba8;
    fn to_bits(self) -> u64;
    /// Whether a channel differs by more than `threshold`, which is in 255ths at any depth.
    fn is_beyond(self, other: Self, threshold: u8) -> bool;
}

/// 255 times this is the largest 16-bit sample.
const WIDENING: u16 = 257;

impl Pixel for Rgba8 {
    #[inline]
    fn from_rgba8(samples: Rgba8) -> Self {
        if samples[3] == 0 { [0; 4] } else { samples }
    }

    #[inline]
    fn from_rgba16(samples: Rgba16) -> Self {
        Self::from_rgba8(samples.to_rgba8())
    }

    #[inline]
    fn to_rgba8(self) -> Rgba8 {
        self
    }

    #[inline]
    fn to_bits(self) -> u64 {
        u32::from_le_bytes(self).into()
    }

    #[inline]
    fn is_beyond(self, other: Self, threshold: u8) -> bool {
        (0..4).any(|channel| self[channel].abs_diff(other[channel]) > threshold)
    }
}

impl Pixel for Rgba16 {
    fn from_rgba8(samples: Rgba8) -> Self {
        Self::from_rgba16(samples.map(|sample| u16::from(sample) * WIDENING))
    }

    fn from_rgba16(samples: Rgba16) -> Self {
        if samples[3] == 0 { [0; 4] } else { samples }
    }

    fn to_rgba8(self) -> Rgba8 {
        self.map(|sample| (sample >> 8) as u8)
    }

    fn to_bits(self) -> u64 {
        self.iter().fold(0, |bits, &sample| bits << 16 | u64::from(sample))
    }

    fn is_beyond(self, other: Self, threshold: u8) -> bool {
        (0..4).any(|channel| self[channel].abs_diff(other[channel]) > u16::from(threshold) * WIDENING)
    }
}

/// The colour as it shows on a white page.
#[inline]
pub fn over_white([red, green, blue, alpha]: Rgba8) -> [u8; 3] {
    [red, green, blue].map(|sample| 255 - (u16::from(255 - sample) * u16::from(alpha) / 255) as u8)
}
