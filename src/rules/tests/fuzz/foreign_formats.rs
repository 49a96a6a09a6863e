//! What sites and other tools write. These readers may refuse anything, but may not panic or hang.

use std::io::{Read, Write};
use std::path::Path;

use super::{check_errors, fuzz, mutated};
use crate::archive::Archive;
use crate::capture::css::{Sheet, media};
use crate::sources::config::Config;
use crate::sources::page_list::PageList;
use crate::sources::sitemap::Sitemap;
use crate::sources::window::Window;
use crate::support::safety::is_graphql_query;

const SITEMAPS: &[&str] = &[
    "<urlset>\n<url><loc>/a?b&amp;c</loc></url>\n<url><loc><![CDATA[/d]]></loc></url>\n</urlset>",
    "<feed>\n<entry><link rel='alternate' href='/a'/></entry>\n</feed>",
    "<rss><channel>\n<item><link>http://a/b</link></item>\n</channel></rss>",
    "http://a/b\nhttps://a/c\n",
];
const PAGE_LISTS: &[&str] =
    &["/a # note\n/old -> /new\nhttp://a/b?c\n", "Address;Status\nhttp://a/;200\n\"/b;c\";301\n"];
const SHEETS: &[&str] = &[
    "@import url(a.css) print;\n@media (400px <= width < 50em), not print and (hover) {\n a:is(.b, #c) > d { e: url('f') }\n}",
    "a { &:hover { --b: light-dark(red, blue) }\n @supports (c: d) { [e='f'] { color-scheme: dark } } }\n@font-face { src: url(g) }",
];
const QUERIES: &[&str] = &[
    r#"{"query": "query A($b: [Int!] = [1]) { c(d: {e: \"f\"}) { ...G } } fragment G on H { i @j }", "operationName": "A"}"#,
    r#"[{"query": "{ a }"}, {"query": "mutation { b }"}]"#,
];

#[test]
fn sitemaps_and_page_lists() {
    fuzz(|rng| {
        let text = mutated(rng, SITEMAPS);
        let lines = Sitemap::parse(text.as_bytes()).map(|it| Vec::from_iter(it.entries.iter().map(|entry| entry.line)));
        assert!(lines.unwrap_or_else(|error| vec![error.line]).iter().all(|line| *line <= text.split('\n').count()));
        let text = mutated(rng, PAGE_LISTS);
        check_errors(&text, PageList::parse(&text, Path::new("pages.txt"), "pages.txt"));
    });
}

#[test]
fn configuration() {
    fuzz(|rng| {
        let text = mutated(rng, &[include_str!("../../../../docs/configuration.md"), "[moved]\n'/a/**' = '/b/**'\n"]);
        check_errors(&text, Config::parse(&text, "journeys.toml").map_err(|error| vec![error]));
    });
}

#[test]
fn style_sheets() {
    fuzz(|rng| {
        let text = mutated(rng, SHEETS);
        assert!(Sheet::parse(&text).urls().count() <= text.len());
        let queries = text.split_once("@media").map_or(&*text, |(_, rest)| rest);
        media::may_hold(queries, Window::default());
        assert!(media::breakpoints(queries).iter().all(|width| !width.is_nan()));
    });
}

#[test]
fn graphql() {
    fuzz(|rng| {
        let text = mutated(rng, QUERIES);
        let (url, headers) = ("http://a/graphql".parse().unwrap(), [("content-type", "application/json")]);
        let is_a_read = is_graphql_query("POST", &url, headers, text.as_bytes());
        assert!(!is_a_read || !text.contains(r#"{"query": "mutation { b }"}]"#), "{text}");
    });
}

#[cfg(feature = "openapi")]
#[test]
fn openapi() {
    const DOCUMENTS: &[&str] = &[
        "openapi: 3.0.3\nservers: [{url: '/{v}'}]\npaths: {'/é/{a}': {get: {responses: {200: {content: {'*/*': {schema:\n  \
         {$ref: '#/components/schemas/A/allOf/0'}}}}}}}}\ncomponents: {schemas: {A: {nullable: true, required: [b], allOf:\n  \
         [{properties: {b: {$ref: '#/components/schemas/A'}}, minimum: 1, exclusiveMinimum: true}]}}}",
        "swagger: '2.0'\nbasePath: /a\nproduces: [a/json]\npaths: {/b: {get: {responses: {200: {$ref: '#/responses/C'}}}}}\n\
         responses: {C: {schema: {type: file, x-nullable: true}}}",
    ];
    fuzz(|rng| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, mutated(rng, DOCUMENTS)).unwrap();
        let refusal = crate::capture::http::OpenApi::load(file.path()).err();
        assert!(refusal.is_none_or(|error| error.exit_code() == 2));
    });
}

/// Each record is packed anew, or gzip's checksum would refuse every mutation.
#[test]
fn captures() {
    fuzz(|rng| {
        let mut packed = &include_bytes!("../../../../tests/released/0.4.0/prod.warc.gz")[..];
        let mut file = tempfile::NamedTempFile::new().unwrap();
        while !packed.is_empty() {
            let mut record = Vec::new();
            flate2::bufread::GzDecoder::new(&mut packed).read_to_end(&mut record).unwrap();
            if rng.u8(..8) == 0 {
                let (index, bytes) = (rng.usize(..record.len()), b"09-:\"{[\r\n\0\xff");
                record[index] = bytes[rng.usize(..bytes.len())];
            }
            let mut encoder = flate2::write::GzEncoder::new(&mut file, flate2::Compression::none());
            encoder.write_all(&record).and_then(|()| encoder.try_finish()).unwrap();
        }
        let refusal = Archive::open(file.path(), "prod.warc.gz").err();
        assert!(refusal.is_none_or(|error| error.to_string().contains("prod.warc.gz")));
    });
}
