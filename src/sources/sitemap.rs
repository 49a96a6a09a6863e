//! Sitemaps, as sitemaps.org defines them: its own XML, RSS and Atom feeds, and plain lists of URLs.

use std::borrow::Cow;
use std::io::Read;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use url::Url;

/// The sitemap protocol's own limit is 50 MB.
pub const MAX_SITEMAP_BYTES: usize = 64 << 20;

const ROOTS: [&str; 5] = ["urlset", "sitemapindex", "rss", "RDF", "feed"];
/// The elements whose text is an entry. The `loc` of an image, and the `link` of a whole feed, lie elsewhere.
const ENTRIES: [&str; 4] = ["urlset/url/loc", "sitemapindex/sitemap/loc", "rss/channel/item/link", "RDF/item/link"];
const ATOM_LINK: &str = "feed/entry/link";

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
        if !text.trim_start().starts_with('<') {
            return read_plain(&text);
        }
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

fn read_plain(text: &str) -> Result<Sitemap, SitemapError> {
    let lines = (1..).zip(text.lines()).map(|(line, text)| SitemapEntry { address: text.trim().to_owned(), line });
    let is_url = |entry: &SitemapEntry| Url::parse(&entry.address).is_ok_and(|url| url.scheme().starts_with("http"));
    let entries: Vec<SitemapEntry> = lines.filter(is_url).collect();
    if entries.is_empty() {
        return Err(SitemapError { line: 1, message: "this is not a sitemap".into() });
    }
    Ok(Sitemap { is_index: false, entries })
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
        let (mut root, mut entries, mut open) = (None, Vec::new(), Vec::<String>::new());
        loop {
            let (tag, is_empty) = match self.reader.read_event().map_err(not_xml)? {
                Event::Start(tag) => (tag, false),
                Event::Empty(tag) => (tag, true),
                Event::End(_) => {
                    open.pop();
                    continue;
                }
                Event::Eof if open.is_empty() => {
                    return Ok(Sitemap { is_index: root.ok_or("this is not a sitemap")? == "sitemapindex", entries });
                }
                Event::Eof => return Err("the sitemap is cut off before its end".into()),
                _ => continue,
            };
            let name = tag.local_name().as_ref().escape_ascii().to_string();
            if open.is_empty() {
                let known = ROOTS.into_iter().find(|root| *root == name);
                root =
                    Some(known.ok_or_else(|| format!("this is not a sitemap: it starts with <{name}>, not <urlset>"))?);
            }
            open.push(name);
            let is_at = |path: &str| path.split('/').eq(&open);
            let line = self.line();
            if is_at(ATOM_LINK) {
                entries.extend(page_of_link(&tag).map(|address| SitemapEntry { address, line }));
            }
            if is_empty {
                open.pop();
            } else if ENTRIES.into_iter().any(is_at) {
                let span = self.reader.read_to_end(tag.name()).map_err(not_xml)?;
                let written = self.text.get(span.start as usize..span.end as usize).unwrap_or_default();
                entries.push(SitemapEntry { address: text_of(written), line });
                open.pop();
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

/// An entry's other links lead to its comments, its editor or its enclosures.
fn page_of_link(link: &BytesStart) -> Option<String> {
    let attribute = |name| link.try_get_attribute(name).ok()?.map(|it| text_of(&String::from_utf8_lossy(&it.value)));
    attribute("href").filter(|_| attribute("rel").is_none_or(|relation| relation == "alternate"))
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
    fn feeds_and_plain_lists_name_their_pages() {
        for text in [
            "\u{feff}http://a/b?c&d \r\n\r\n",
            "<rss><channel><link>http://a/</link><item><link>http://a/b?c&amp;d</link></item></channel></rss>",
            "<rdf:RDF><channel><link>http://a/</link></channel><item><link>http://a/b?c&d</link></item></rdf:RDF>",
            "<feed><link href='/'/><entry><link rel='edit' href='/e'/><link href='http://a/b?c&amp;d'/></entry></feed>",
        ] {
            let entries = Sitemap::parse(text.as_bytes()).unwrap().entries;
            assert_eq!(entries.iter().map(|entry| &entry.address).collect::<Vec<_>>(), ["http://a/b?c&d"], "{text}");
        }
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
