//! A decoded image that stores repeated stretches of pixels once.
//!
//! A row is a list of 16-pixel blocks. Most blocks of a screenshot repeat the one above, and those are never converted,
//! hashed or stored. A plain buffer was rejected: it is several times the size, and touching that memory costs about as
//! much as decoding does.

use super::pixel::Pixel;

/// Pixels in a block.
pub const BLOCK: usize = 16;
/// Slots in the table that finds a block seen earlier, such as the background after a line of text.
const RECENT_BLOCKS: usize = 1 << 12;
/// Room for this many blocks is set aside at once. It costs nothing until it is used, and saves moving them later.
const MAX_RESERVED_BLOCKS: usize = 1 << 20;

/// The last block of a row is padded with transparent pixels.
pub type Block<P> = [P; BLOCK];

pub struct Bitmap<P> {
    pub width: usize,
    pub blocks: Vec<Block<P>>,
    /// One for each of `blocks`. Hashes only guide alignment; pixels decide what differs.
    pub hashes: Vec<u64>,
    /// Indexes into `blocks`.
    cells: Vec<u32>,
    /// Where each row starts in `cells`; a row that repeats the one above shares its start.
    row_starts: Vec<u32>,
    /// Indexes into `blocks`, each after the upper half of its hash, so that a miss reads nothing else.
    recent: Vec<(u32, u32)>,
}

impl<P: Pixel> Bitmap<P> {
    /// Has no rows yet, and expects `height` of them.
    pub fn new(width: usize, height: usize) -> Self {
        Bitmap {
            width,
            blocks: Vec::with_capacity(MAX_RESERVED_BLOCKS.min(width.div_ceil(BLOCK) * height)),
            hashes: Vec::new(),
            cells: Vec::new(),
            row_starts: Vec::with_capacity(height),
            recent: vec![(0, u32::MAX); RECENT_BLOCKS],
        }
    }

    pub fn height(&self) -> usize {
        self.row_starts.len()
    }

    /// Blocks in a row.
    pub fn columns(&self) -> usize {
        self.width.div_ceil(BLOCK)
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.blocks[..]) + size_of_val(&self.hashes[..]) + size_of_val(&self.cells[..])
    }

    /// The row's indexes into `blocks`.
    pub fn cells(&self, y: usize) -> &[u32] {
        &self.cells[self.row_starts[y] as usize..][..self.columns()]
    }

    /// True only if the row is the same as the one above.
    pub fn repeats(&self, y: usize) -> bool {
        y > 0 && self.row_starts[y] == self.row_starts[y - 1]
    }

    /// Fills `pixels` from the left of row `y`.
    pub fn copy_row(&self, y: usize, pixels: &mut [P]) {
        let (whole, rest) = pixels.as_chunks_mut::<BLOCK>();
        let cells = self.cells(y);
        for (block, &cell) in whole.iter_mut().zip(cells) {
            *block = self.blocks[cell as usize];
        }
        if let Some(&cell) = cells.get(whole.len()) {
            rest.copy_from_slice(&self.blocks[cell as usize][..rest.len()]);
        }
    }

    /// Adds a row of pixels in any form, given the row added before it (empty for the first).
    pub fn push_row<Raw: Copy + Eq>(&mut self, row: &[Raw], above: &[Raw], convert: impl Fn(Raw) -> P) {
        let start_above = self.row_starts.last().copied().unwrap_or(0);
        if row == above {
            return self.row_starts.push(start_above);
        }
        let start = self.cells.len();
        self.row_starts.push(start as u32);
        if above.is_empty() {
            self.cells.resize(self.columns(), 0);
        } else {
            self.cells.extend_from_within(start_above as usize..);
        }
        let (whole, rest) = row.as_chunks::<BLOCK>();
        let whole_above = above.as_chunks::<BLOCK>().0;
        for (column, raw) in whole.iter().enumerate() {
            if !whole_above.get(column).is_some_and(|above| are_same(above, raw)) {
                self.cells[start + column] = self.store(std::array::from_fn(|x| convert(raw[x])));
            }
        }
        if !rest.is_empty() {
            let padded = std::array::from_fn(|x| rest.get(x).map_or_else(P::default, |&raw| convert(raw)));
            self.cells[start + whole.len()] = self.store(padded);
        }
    }

    #[inline]
    fn store(&mut self, block: Block<P>) -> u32 {
        let hash = hash_block(&block);
        let upper_half = (hash >> 32) as u32;
        let (known_half, index) = &mut self.recent[hash as usize % RECENT_BLOCKS];
        let is_known =
            *known_half == upper_half && self.blocks.get(*index as usize).is_some_and(|known| are_same(known, &block));
        if !is_known {
            *known_half = upper_half;
            *index = self.blocks.len() as u32;
            self.blocks.push(block);
            self.hashes.push(hash);
        }
        *index
    }
}

/// By halves, which the compiler compares in place. For a whole block it calls `memcmp`, at several times the cost.
#[inline]
fn are_same<Raw: Eq>(one: &[Raw; BLOCK], other: &[Raw; BLOCK]) -> bool {
    let [one, other] = [one, other].map(|block| block.as_chunks::<{ BLOCK / 2 }>().0);
    one[0] == other[0] && one[1] == other[1]
}

/// A sum of independent products, which the processor overlaps; a streaming hasher costs more than the decoding.
#[inline]
fn hash_block<P: Pixel>(block: &Block<P>) -> u64 {
    let pairs = block.as_chunks::<2>().0.iter().zip(1u64..);
    pairs.fold(0, |sum: u64, ([left, right], place)| {
        let key = place.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let product = u128::from(left.to_bits() ^ key) * u128::from(right.to_bits() ^ key.rotate_left(29));
        sum.wrapping_add(product as u64 ^ (product >> 64) as u64)
    })
}

/// One bit for each pixel that differs by more than `threshold`, the leftmost lowest.
#[inline]
pub fn differing_pixels<P: Pixel>(baseline: &Block<P>, target: &Block<P>, threshold: u8) -> u16 {
    if are_same(baseline, target) {
        0
    } else if threshold == 0 {
        (0..BLOCK).fold(0, |mask, x| mask | u16::from(baseline[x].to_bits() != target[x].to_bits()) << x)
    } else {
        (0..BLOCK).fold(0, |mask, x| mask | u16::from(baseline[x].is_beyond(target[x], threshold)) << x)
    }
}
