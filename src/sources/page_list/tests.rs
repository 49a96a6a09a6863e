use std::io::Write;

use super::*;

fn pages_at(base: &str, name: &str, text: &str) -> Result<Vec<String>, Vec<Diagnostic>> {
    let site = Site::at(base.parse().unwrap());
    Ok(PageList::parse(text, Path::new(name), name)?.pages_under([&site, &site]))
}

#[track_caller]
fn check(name: &str, text: &str, pages: &[&str]) {
    match pages_at("http://localhost/", name, text) {
        Ok(found) => assert_eq!(found, pages, "{name}:\n{text}"),
        Err(errors) => panic!("{}\n{text}", errors[0]),
    }
}

#[test]
fn exports_give_their_column_of_pages_whatever_the_file_is_called() {
    for text in [
        "Top pages,Clicks,CTR\nhttps://shop.example/teas,5,1.2%\nhttps://shop.example/pots,3,0%\n",
        "\"Internal - All\"\r\n\"Address\";\"Title 1\";\"Canonical Link Element 1\"\r\n\
         \"https://shop.example/teas\";\"Teas; all\";\"https://shop.example/\"\r\n\
         \"https://shop.example/pots\";\"Two\r\nlines\";\"https://shop.example/\"\r\n",
        "# ----\n# Pages, by views\n\nPage path and screen class,Views\n,58\n/teas,50\n(not set),1\n/pots,7\n\n\
         # Start date: 20250101\nNth day,Views\n0000,12\n",
        "Label\tHits\tMetadata: url\n/teas\t5\thttps://shop.example/teas\npots\t3\thttps://shop.example/pots\n",
        "#,Traffic,Current URL,Top keyword\n1,\"1,200\",https://shop.example/teas,tea\n2,7,https://shop.example/pots,pot\n",
        "sep=;\nAufrufe;Ziel\n1,5;/teas\n2,5;/pots\n4;Summe\n",
        "Ziel;Rate\n/teas;1,5\n/pots;2,5\n",
        "Site,https://shop.example/\nExported,2025-01-01\n\nURL,Views\n/teas,5\n\nViews,URL\n3,/pots\nTotal,\n",
        "Full page URL | Views\nshop.example/teas | 5\nshop.example/pots | 3\nMade with a tool\n",
        "50\t/teas\n#N/A\t/pots\n#/old\t3\n",
        "```\nURL\n/teas\n/pots\n```\n",
        "Report of pages\n\n\"Address\"\n\"https://shop.example/teas\"\n\"/pots\"\nTotal\n",
        "<?xml version=\"1.0\"?><urlset><url><loc>https://a.example/teas</loc></url><url><loc>/pots</loc></url></urlset>",
    ] {
        check("pages.csv", text, &["teas", "pots"]);
        check("pages.txt", text, &["teas", "pots"]);
    }
    check("pages.csv", "/teas,5\n/pots,3\n", &["teas", "pots"]);
    check("pages.csv", "URL,Views\n\"/teas,green\",5\n", &["teas,green"]);
}

#[test]
fn a_plain_list_keeps_its_commas_spaces_and_relative_paths() {
    check("pages.txt", "address\n/\n\n# the range\npots # clay, glass\n/\n", &["address", "", "pots"]);
    check("pages.txt", "/teas,green\n/pots\n/a;b=1\n/our teas\n", &["teas,green", "pots", "a;b=1", "our%20teas"]);
    check("pages.txt", "/teas,green\n/teas,black\n", &["teas,green", "teas,black"]);
    check("pages.txt", "/map?at=1,2\n/map?at=3,4\n", &["map?at=1,2", "map?at=3,4"]);
    check("pages.txt", "\"/map/1,2\"\n\"/map/3,4\"\n", &["map/1,2", "map/3,4"]);
    check("pages.txt", "teas # green, /black\n/pots\t# clay\n", &["teas", "pots"]);
    check("pages.csv", "teas\n/pots\n", &["teas", "pots"]);
}

#[test]
fn what_reads_in_two_ways_is_refused_with_its_line() {
    for (name, text, line, cause) in [
        ("a.csv", "Links\n\nSource,Destination\n/a,/b\n", 3, "\"Source\" and the column \"Destination\""),
        ("a.csv", "URL,Views\n/a,1\n\n/b,c,2\n", 4, "has 3 cells"),
        ("a.csv", "URL,Views\n/a,1\npots,2\n", 3, "pots, in the column \"URL\""),
        ("a.csv", "URL,Title\n/a,\"Teas\n/b,Pots\n", 2, "quote"),
        ("a.csv", "Query,Clicks\ngreen tea,5\n", 1, "no column"),
        ("a.csv", "Klicks,Ziel\n", 1, "no column"),
        ("a.csv", "Views\n50\n7\n", 1, "holds numbers"),
        ("a.csv", "/a,1;2\n/b,3;4\n", 1, "sep="),
        ("a.txt", "Page,Views\nHome,5\n", 1, "no column"),
        ("a.txt", "/teas,5\n/pots,3\n", 1, "unclear whether ','"),
        ("a.txt", "/\n50 /teas\n", 2, "more than a page"),
        ("a.txt", "/\n../teas\n", 2, "neither a path"),
        ("a.json", "[\"/teas\"]", 1, "JSON"),
        ("a.xml", "<sitemapindex>\n<sitemap><loc>https://a.example/b.xml</loc></sitemap></sitemapindex>", 2, "index"),
    ] {
        let errors = pages_at("http://localhost/", name, text).expect_err(text);
        assert!(errors[0].location.line == line && errors[0].message.contains(cause), "{}\n{text}", errors[0]);
    }
}

#[test]
fn an_exported_path_starts_at_the_host_and_a_listed_one_at_the_base_url() {
    let pages = |text| pages_at("http://localhost/docs/", "pages.txt", text).unwrap();
    assert_eq!(pages("URL,Views\n/docs/a,1\nhttps://shop.example/docs/b,1\n/c,1"), ["a", "b", "c"]);
    assert_eq!(pages("/docs/a\nhttp://localhost/docs/b"), ["docs/a", "b"]);
}

#[test]
fn an_index_is_followed_to_the_gzipped_sitemaps_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let part = File::create(folder.path().join("teas.xml.gz")).unwrap();
    let mut encoder = flate2::write::GzEncoder::new(part, flate2::Compression::fast());
    encoder.write_all(b"<urlset><url><loc>https://shop.example/teas</loc></url></urlset>").unwrap();
    encoder.finish().unwrap();
    let index = folder.path().join("index.xml");
    let xml = "<sitemapindex><sitemap><loc>https://shop.example/maps/teas.xml.gz</loc></sitemap></sitemapindex>";
    std::fs::write(&index, xml).unwrap();
    let site = Site::at("http://localhost/".parse().unwrap());
    assert_eq!(read_page_list(&index, "index.xml").unwrap().pages_under([&site, &site]), ["teas"]);
}
