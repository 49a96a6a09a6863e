//! Rows of a tiled picture, in any order and in bounded memory.

use std::borrow::Cow;

use super::bitmap::Bitmap;
use super::codec::{RowWriter, check_size, decode, only_tile};
use super::pixel::{Pixel, Rgba8};
use crate::capture::model::Picture;

/// Decoded tiles are dropped past this, the longest unused first. Those of the current row always stay, and so does the
/// last one used, since two columns that moved apart are read from two tiles in turn.
const KEPT_BYTES: usize = 12 << 20;

/// Reads a picture's rows as RGBA, decoding a tile when it is first needed.
///
/// A fully transparent pixel reads as `[0; 4]`, and so does one that no tile covers.
pub struct Rows<'a, P = Rgba8> {
    picture: &'a Picture,
    /// Tile indexes with their pixels, the most recently used last.
    decoded: Vec<(usize, Bitmap<P>)>,
    pixels: Vec<P>,
    /// The row that `pixels` holds.
    current: Option<u32>,
}

impl<'a> Rows<'a> {
    /// Rows of 8-bit samples, which is all that a screenshot has.
    pub fn new(picture: &'a Picture) -> Self {
        Rows::at_depth(picture)
    }
}

impl<'a, P: Pixel> Rows<'a, P> {
    pub(super) fn at_depth(picture: &'a Picture) -> Self {
        Rows { picture, decoded: Vec::new(), pixels: Vec::new(), current: None }
    }

    /// The picture's width and height.
    pub fn size(&self) -> (u32, u32) {
        (self.picture.width, self.picture.height)
    }

    /// Row `y`, as wide as the picture.
    ///
    /// # Errors
    /// If the picture has no such row, or a tile does not decode.
    pub fn row(&mut self, y: u32) -> Result<&[P], String> {
        if self.current != Some(y) {
            self.current = None;
            self.compose(y)?;
            self.current = Some(y);
        }
        Ok(&self.pixels)
    }

    fn compose(&mut self, y: u32) -> Result<(), String> {
        let Picture { width, height, tiles } = self.picture;
        check_size(*width, *height)?;
        if y >= *height {
            return Err(format!("a picture of {height} rows has no row {y}"));
        }
        self.pixels = vec![P::default(); *width as usize];
        for (index, tile) in tiles.iter().enumerate().filter(|(_, tile)| tile.area.contains(tile.area.x, y as i32)) {
            self.make_most_recent(index, y)?;
            let (_, bitmap) = &self.decoded[self.decoded.len() - 1];
            let (area, tile_y) = (tile.area, (y as i32 - tile.area.y) as usize);
            if area.x < 0 || bitmap.width < area.width as usize || bitmap.height() < area.height as usize {
                return Err(format!("a tile of {}x{} does not fill {area}", bitmap.width, bitmap.height()));
            }
            let right = area.right().min(*width as i32) as usize;
            bitmap.copy_row(tile_y, &mut self.pixels[right.min(area.x as usize)..right]);
        }
        Ok(())
    }

    fn make_most_recent(&mut self, index: usize, y: u32) -> Result<(), String> {
        if let Some(place) = self.decoded.iter().rposition(|(kept, _)| *kept == index) {
            self.decoded[place..].rotate_left(1);
            return Ok(());
        }
        let tiles = &self.picture.tiles;
        let mut memory: usize = self.decoded.iter().map(|(_, bitmap)| bitmap.memory()).sum();
        let last_used = self.decoded.last().map(|(kept, _)| *kept);
        self.decoded.retain(|(kept, bitmap)| {
            let area = tiles[*kept].area;
            let stays = memory <= KEPT_BYTES || Some(*kept) == last_used || area.contains(area.x, y as i32);
            memory -= if stays { 0 } else { bitmap.memory() };
            stays
        });
        self.decoded.push((index, decode(&tiles[index].png)?));
        Ok(())
    }
}

/// Decodes the whole picture.
pub fn bitmap_of<P: Pixel>(picture: &Picture) -> Result<Bitmap<P>, String> {
    if let Some(tile) = only_tile(picture) {
        return decode(&tile.png);
    }
    let mut rows = Rows::<P>::at_depth(picture);
    let mut bitmap = Bitmap::new(picture.width as usize, picture.height as usize);
    let mut above = Vec::new();
    for y in 0..picture.height {
        let row = rows.row(y)?;
        bitmap.push_row(row, &above, |pixel| pixel);
        row.clone_into(&mut above);
    }
    Ok(bitmap)
}

/// The picture as one PNG file.
///
/// # Errors
/// If it has several tiles and one does not decode.
pub fn to_png(picture: &Picture) -> Result<Cow<'_, [u8]>, String> {
    if let Some(tile) = only_tile(picture) {
        return Ok(Cow::Borrowed(&tile.png));
    }
    check_size(picture.width, picture.height)?;
    let mut rows = Rows::new(picture);
    let mut writer = RowWriter::new(picture.width, picture.height, None);
    for y in 0..picture.height {
        writer.push(rows.row(y)?.as_flattened());
    }
    Ok(Cow::Owned(writer.finish()))
}
