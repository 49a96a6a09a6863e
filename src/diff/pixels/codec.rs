//! Reading and writing PNG.

use std::cell::RefCell;
use std::io::{self, Cursor, Write};
use std::rc::Rc;

use png::{BitDepth, ColorType, DecodingError};

use super::bitmap::Bitmap;
use super::pixel::Pixel;
use crate::capture::model::{Picture, Tile};
use crate::support::geometry::Rect;

/// The most pixels in a picture or a diff image: 1280 by over 300,000.
const MAX_PIXELS: u64 = 400_000_000;
/// The longest side of a picture.
const MAX_SIDE: u32 = 1_000_000;
const END_CHUNK: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";

type PngReader<'a> = png::Reader<Cursor<&'a [u8]>>;

/// Wraps a PNG file without decoding its pixels.
///
/// # Errors
/// If it is not a whole, still PNG, or has over 400 million pixels or a side of over a million.
pub fn picture_from_png(bytes: Vec<u8>) -> Result<Picture, String> {
    let (width, height) = open(&bytes)?.info().size();
    // Equal files are never decoded, so two that were cut short alike would pass.
    if memchr::memmem::rfind(&bytes, END_CHUNK).is_none() {
        return Err(describe(io::Error::from(io::ErrorKind::UnexpectedEof).into()));
    }
    let area = Rect { x: 0, y: 0, width: width as i32, height: height as i32 };
    Ok(Picture { width, height, tiles: vec![Tile { area, png: bytes }] })
}

/// The tile that is the whole picture, if there is one.
pub fn only_tile(picture: &Picture) -> Option<&Tile> {
    let whole = Rect { x: 0, y: 0, width: picture.width as i32, height: picture.height as i32 };
    let is_whole = |tile: &&Tile| {
        tile.area == whole && open(&tile.png).is_ok_and(|png| png.info().size() == (picture.width, picture.height))
    };
    picture.tiles.last().filter(is_whole)
}

pub fn check_size(width: u32, height: u32) -> Result<(), String> {
    if width == 0 || height == 0 {
        return Err("the image has no pixels".into());
    }
    if u64::from(width) * u64::from(height) > MAX_PIXELS || width.max(height) > MAX_SIDE {
        let millions = MAX_PIXELS / 1_000_000;
        return Err(format!("{width}x{height} is over the limit of {millions} million pixels, or {MAX_SIDE} a side"));
    }
    Ok(())
}

pub fn has_16_bit_samples(picture: &Picture) -> bool {
    picture.tiles.iter().any(|tile| open(&tile.png).is_ok_and(|png| png.info().bit_depth == BitDepth::Sixteen))
}

fn open(bytes: &[u8]) -> Result<PngReader<'_>, String> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(describe)?.size();
    check_size(width, height)?;
    let reader = decoder.read_info().map_err(describe)?;
    if reader.info().animation_control.is_some() {
        return Err("it is an animated PNG, and only still images are compared".into());
    }
    Ok(reader)
}

fn describe(error: DecodingError) -> String {
    match error {
        DecodingError::IoError(_) => "the PNG is cut short".into(),
        other => format!("not a valid PNG: {other}"),
    }
}

pub fn decode<P: Pixel>(bytes: &[u8]) -> Result<Bitmap<P>, String> {
    let reader = open(bytes)?;
    let wide = |bytes: &[u8], sample: usize| u16::from_be_bytes([bytes[2 * sample], bytes[2 * sample + 1]]);
    let from_wide = |bytes: &[u8], [red, green, blue]: [usize; 3], alpha: Option<usize>| {
        let alpha = alpha.map_or(u16::MAX, |sample| wide(bytes, sample));
        P::from_rgba16([wide(bytes, red), wide(bytes, green), wide(bytes, blue), alpha])
    };
    let (colour, depth) = reader.output_color_type();
    match (colour.samples(), depth == BitDepth::Sixteen) {
        (1, false) => read_rows(reader, |[grey]| P::from_rgba8([grey, grey, grey, 255])),
        (2, false) => read_rows(reader, |[grey, alpha]| P::from_rgba8([grey, grey, grey, alpha])),
        (3, false) => read_rows(reader, |[red, green, blue]| P::from_rgba8([red, green, blue, 255])),
        (_, false) => read_rows(reader, P::from_rgba8),
        (1, true) => read_rows(reader, |bytes: [u8; 2]| from_wide(&bytes, [0; 3], None)),
        (2, true) => read_rows(reader, |bytes: [u8; 4]| from_wide(&bytes, [0; 3], Some(1))),
        (3, true) => read_rows(reader, |bytes: [u8; 6]| from_wide(&bytes, [0, 1, 2], None)),
        (_, true) => read_rows(reader, |bytes: [u8; 8]| from_wide(&bytes, [0, 1, 2], Some(3))),
    }
    .map_err(describe)
}

fn read_rows<const BYTES: usize, P: Pixel>(
    mut reader: PngReader,
    convert: impl Fn([u8; BYTES]) -> P,
) -> Result<Bitmap<P>, DecodingError> {
    let (width, height) = (reader.info().width as usize, reader.info().height as usize);
    let mut bitmap = Bitmap::new(width, height);
    if reader.info().interlaced {
        let mut frame = vec![0; width * height * BYTES];
        reader.next_frame(&mut frame)?;
        let mut above = &[][..];
        for row in frame.as_chunks().0.chunks(width) {
            bitmap.push_row(row, above, &convert);
            above = row;
        }
    } else {
        let (mut row, mut above) = (Vec::new(), Vec::new());
        for _ in 0..height {
            row.resize(width, [0; BYTES]);
            reader.read_row(row.as_flattened_mut())?;
            bitmap.push_row(&row, &above, &convert);
            std::mem::swap(&mut row, &mut above);
        }
    }
    reader.finish()?;
    Ok(bitmap)
}

/// Encodes rows as they come, with the fastest settings.
pub struct RowWriter {
    stream: png::StreamWriter<'static, SharedBuffer>,
    written: SharedBuffer,
}

/// The stream owns its writer and never hands it back, so the two share the bytes.
#[derive(Clone, Default)]
struct SharedBuffer(Rc<RefCell<Vec<u8>>>);

impl Write for SharedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl RowWriter {
    /// Takes exactly `height` rows of palette indexes, or of RGBA if there is no palette. Neither side may be zero.
    pub fn new(width: u32, height: u32, palette: Option<Vec<u8>>) -> Self {
        let written = SharedBuffer::default();
        let mut encoder = png::Encoder::new(written.clone(), width, height);
        encoder.set_color(if palette.is_some() { ColorType::Indexed } else { ColorType::Rgba });
        if let Some(palette) = palette {
            encoder.set_palette(palette);
        }
        encoder.set_deflate_compression(png::DeflateCompression::FdeflateUltraFast);
        encoder.set_filter(png::Filter::Up);
        let stream = encoder.write_header().and_then(|writer| writer.into_stream_writer_with_size(1 << 16));
        RowWriter { stream: stream.expect("the image has pixels"), written }
    }

    pub fn push(&mut self, row: &[u8]) {
        self.stream.write_all(row).expect("the row is inside the image");
    }

    pub fn finish(self) -> Vec<u8> {
        self.stream.finish().expect("every row was written");
        self.written.0.take()
    }
}
