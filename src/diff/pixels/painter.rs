//! Draws a diff image row by row: the page faded to grey, the differences in colour, and a box round each region.

use super::codec::RowWriter;
use super::pixel::{Rgba8, over_white};
use crate::support::geometry::Rect;

/// What became of a pixel.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    /// Unchanged and in its place: grey.
    #[default]
    Same,
    /// Unchanged but shifted: faint blue.
    Moved,
    /// Only in the target: green.
    Added,
    /// Only in the baseline: orange.
    Removed,
    /// In another colour: red.
    Changed,
    /// Different, and explained or masked: faint violet.
    Excused,
}

/// For each mark, what white and black become. The three strong ones differ in lightness as well as hue, so that they
/// stay apart for colour-blind readers.
const RAMPS: [([u8; 3], [u8; 3]); 6] = [
    ([255, 255, 255], [150, 153, 158]),
    ([236, 244, 254], [128, 156, 196]),
    ([178, 240, 220], [0, 92, 70]),
    ([255, 184, 48], [128, 68, 0]),
    ([232, 44, 84], [140, 0, 40]),
    ([238, 234, 245], [156, 146, 182]),
];
const SHADES: u8 = 16;
const BOX_COLOUR: [u8; 3] = [72, 32, 128];
const BOX_INDEX: u8 = RAMPS.len() as u8 * SHADES;
/// From a region to the outside of its box.
const BOX_MARGIN: i32 = 5;
const BOX_LINE: i32 = 2;

impl Mark {
    /// The palette index under this mark of a [`shade`], or of the shade in another palette index.
    #[inline]
    pub(super) fn colour(self, shade: u8) -> u8 {
        self as u8 * SHADES + shade % SHADES
    }
}

/// How dark a pixel is, from 0 to 15.
#[inline]
pub fn shade(pixel: Rgba8) -> u8 {
    let [red, green, blue] = over_white(pixel).map(u16::from);
    (!(77 * red + 150 * green + 29 * blue) >> 12) as u8
}

/// Encodes a diff image as its rows arrive, so that it is never held unpacked.
pub struct DiffPainter {
    writer: RowWriter,
    canvas: Rect,
    /// The outer edges of the boxes.
    boxes: Vec<Rect>,
    indexes: Vec<u8>,
    /// The last row's, since most rows of a page repeat the one above.
    backdrop: Vec<Rgba8>,
    shades: Vec<u8>,
    y: i32,
}

impl DiffPainter {
    /// Starts an image of at least one pixel, with a box round each of `boxes`.
    pub fn new(width: u32, height: u32, boxes: Vec<Rect>) -> Self {
        let (width, height) = (width.max(1), height.max(1));
        let canvas = Rect { x: 0, y: 0, width: width as i32, height: height as i32 };
        let boxes = boxes.into_iter().map(|region| region.grown(BOX_MARGIN).intersection(canvas));
        DiffPainter {
            writer: RowWriter::new(width, height, Some(palette())),
            canvas,
            boxes: boxes.filter(|outline| !outline.is_empty()).collect(),
            indexes: vec![0; width as usize],
            backdrop: Vec::new(),
            shades: vec![0; width as usize],
            y: 0,
        }
    }

    /// Adds the next row. Past its end, `backdrop` counts as white and `marks` as [`Mark::Same`].
    pub fn push_row(&mut self, backdrop: &[Rgba8], marks: &[Mark]) {
        let mut shades = std::mem::take(&mut self.shades);
        if backdrop != self.backdrop {
            shades.fill(0);
            shades.iter_mut().zip(backdrop).for_each(|(index, &pixel)| *index = shade(pixel));
            self.backdrop = backdrop.to_vec();
        }
        self.push_indexes(|indexes| {
            indexes.copy_from_slice(&shades);
            indexes.iter_mut().zip(marks).for_each(|(index, mark)| *index = mark.colour(*index));
        });
        self.shades = shades;
    }

    /// Adds the next row, all of whose palette indexes `paint` sets. Rows below the image are dropped.
    pub(super) fn push_indexes(&mut self, paint: impl FnOnce(&mut [u8])) {
        if self.y < self.canvas.height {
            paint(&mut self.indexes);
            self.draw_boxes();
            self.writer.push(&self.indexes);
            self.y += 1;
        }
    }

    /// The PNG file. Rows that were not pushed are white.
    pub fn finish(mut self) -> Vec<u8> {
        while self.y < self.canvas.height {
            self.push_row(&[], &[]);
        }
        self.writer.finish()
    }

    fn draw_boxes(&mut self) {
        let differences = Mark::Added.colour(0)..Mark::Excused.colour(0);
        let mut draw = |left: i32, right: i32| {
            let line = self.indexes[left as usize..right as usize].iter_mut();
            line.filter(|index| !differences.contains(index)).for_each(|index| *index = BOX_INDEX);
        };
        for outline in self.boxes.iter().filter(|outline| outline.contains(outline.x, self.y)) {
            let inside = outline.grown(-BOX_LINE);
            if inside.contains(inside.x, self.y) {
                draw(outline.x, inside.x);
                draw(inside.right(), outline.right());
            } else {
                draw(outline.x, outline.right());
            }
        }
    }
}

fn palette() -> Vec<u8> {
    let darkest = u16::from(SHADES - 1);
    let shades = RAMPS.iter().flat_map(|(light, dark)| {
        (0..=darkest).flat_map(move |shade| {
            let mix = move |(&light, &dark)| (u16::from(light) * (darkest - shade) + u16::from(dark) * shade) / darkest;
            light.iter().zip(dark).map(move |pair| mix(pair) as u8)
        })
    });
    shades.chain(BOX_COLOUR).collect()
}
