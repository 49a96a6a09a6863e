//! Sitemap XML, as sitemaps.org defines it.

use std::borrow::Cow;
use std::io::Read;

use quick_xml::Reader;
use quick_xml::events::Event;

/// The sitemap protocol's own limit is 50 MB.
pub const MAX_SITEMAP_BYTES: usize = 64 << 20;

/// A `loc` lies in a `url` or a `sitemap`, which lies in the root. That of an image or a video lies deeper.
const DEPTH_OF_LOC: usize = 2;

#[derive(Debug)]
pub struct Sitemap {
    /// Its entries are other sitemaps, not pages.
    pub is_index: bool,
    pub entries: Vec<SitemapEntry>,
}

#[derive(Debug)]
pub struct SitemapEntry {
    pub address: String,
    pub line: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct SitemapError {
    pub line: usize,
    pub message: String,
}

impl Sitemap {
    /// Reads a sitemap or an index of sitemaps, gzipped or not.
    pub fn parse(bytes: &[u8]) -> Result<Sitemap, SitemapError> {
        let bytes = gunzip(bytes).map_err(|message| SitemapError { line: 1, message })?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let mut parser = Parser { text: &text, reader: Reader::from_str(&text), line: 1, counted_to: 0 };
        parser.reader.config_mut().allow_dangling_amp = true;
        parser.read().map_err(|message| SitemapError { line: parser.line(), message })
    }
}

/// `bytes` unpacked, or as they are if they are not gzip.
pub fn gunzip(bytes: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok(bytes.into());
    }
    let mut unpacked = Vec::new();
    let mut decoder = flate2::read::MultiGzDecoder::new(bytes).take(MAX_SITEMAP_BYTES as u64 + 1);
    decoder.read_to_end(&mut unpacked).map_err(|error| format!("the gzip data is damaged: {error}"))?;
    if unpacked.len() > MAX_SITEMAP_BYTES {
        return Err(format!("unpacked, the file is over the limit of {} MB", MAX_SITEMAP_BYTES >> 20));
    }
    Ok(unpacked.into())
}

struct Parser<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    line: usize,
    /// The offset up to which `line` has counted line ends.
    counted_to: usize,
}

impl Parser<'_> {
    fn read(&mut self) -> Result<Sitemap, String> {
        let (mut is_index, mut entries, mut depth) = (None, Vec::new(), 0);
        loop {
            match self.reader.read_event().map_err(not_xml)? {
                Event::Start(tag) if depth == DEPTH_OF_LOC && tag.local_name().as_ref() == b"loc" => {
                    let line = self.line();
                    let span = self.reader.read_to_end(tag.name()).map_err(not_xml)?;
                    let written = self.text.get(span.start as usize..span.end as usize).unwrap_or_default();
                    entries.push(SitemapEntry { address: text_of(written), line });
                }
                Event::Start(tag) => {
                    if depth == 0 {
                        is_index = Some(is_index_root(tag.local_name().as_ref())?);
                    }
                    depth += 1;
                }
                Event::Empty(tag) if depth == 0 => is_index = Some(is_index_root(tag.local_name().as_ref())?),
                Event::End(_) => depth -= 1,
                Event::Eof if depth > 0 => return Err("the sitemap is cut off before its end".into()),
                Event::Eof => return Ok(Sitemap { is_index: is_index.ok_or("this is not a sitemap")?, entries }),
                _ => {}
            }
        }
    }

    fn line(&mut self) -> usize {
        let offset = (self.reader.buffer_position() as usize).clamp(self.counted_to, self.text.len());
        self.line += memchr::memchr_iter(b'\n', &self.text.as_bytes()[self.counted_to..offset]).count();
        self.counted_to = offset;
        self.line
    }
}

fn not_xml(error: quick_xml::Error) -> String {
    format!("this is not well-formed XML: {error}")
}

fn is_index_root(name: &[u8]) -> Result<bool, String> {
    match name {
        b"sitemapindex" => Ok(true),
        b"urlset" => Ok(false),
        other => Err(format!("this is not a sitemap: it starts with <{}>, not <urlset>", other.escape_ascii())),
    }
}

/// Many sitemaps leave the `&` of a query unescaped, and search engines take it as it is.
fn text_of(written: &str) -> String {
    let written = written.trim();
    match written.strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")) {
        Some(literal) => literal.trim().to_owned(),
        None => quick_xml::escape::unescape(written).unwrap_or(written.into()).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_unescaped_and_those_of_images_left_out() {
        let xml = "<urlset>\n<url><loc> /a?b=1&amp;c=2 </loc><image:image><image:loc>/a.png</image:loc></image:image></url>\n\
                   <url><loc><![CDATA[/d?e&f]]></loc></url><url><loc>/g?h&i</loc></url></urlset>";
        let sitemap = Sitemap::parse(xml.as_bytes()).unwrap();
        let entries: Vec<_> = sitemap.entries.iter().map(|entry| (entry.line, &*entry.address)).collect();
        assert_eq!(entries, [(2, "/a?b=1&c=2"), (3, "/d?e&f"), (3, "/g?h&i")]);
        assert!(!sitemap.is_index);
    }

    #[test]
    fn what_is_no_whole_sitemap_is_refused() {
        for (xml, cause) in [
            ("<!doctype html><html></html>", "starts with <html>"),
            ("<urlset><url><loc>/a</loc></url>", "cut off"),
            ("<urlset><url></urlset>", "not well-formed"),
            ("Not found", "not a sitemap"),
        ] {
            assert!(Sitemap::parse(xml.as_bytes()).unwrap_err().message.contains(cause), "{xml}");
        }
    }
}
