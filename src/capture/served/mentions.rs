//! The files that an element names, and the attributes that its CSS uses.

use scraper::ElementRef;

use crate::capture::css::Sheet;

/// What the `rel` of a `link` holds if the browser, or a fact of the page, loads its file.
const LOADED_RELATIONS: [&str; 6] = ["stylesheet", "icon", "manifest", "search", "preload", "prefetch"];

#[derive(Default)]
pub struct Mentions {
    /// As written.
    pub addresses: Vec<String>,
    pub styled_attributes: Vec<String>,
}

impl Mentions {
    pub fn of(element: ElementRef) -> Mentions {
        let tag = element.value().name();
        let relation = element.attr("rel").unwrap_or_default().to_lowercase();
        let is_a_feed = relation.contains("alternate") && element.attr("type").is_some_and(|kind| kind != "text/html");
        let loads_its_href = match tag {
            "a" | "area" => false,
            "link" => is_a_feed || LOADED_RELATIONS.iter().any(|loaded| relation.contains(loaded)),
            _ => true,
        };
        let mut mentions = Mentions::default();
        if tag == "style" {
            mentions.add_css(&element.text().collect::<String>());
        }
        for (name, value) in element.value().attrs() {
            match name {
                "src" | "background" => mentions.addresses.push(value.to_owned()),
                "href" if loads_its_href => mentions.addresses.push(value.to_owned()),
                // An address with a comma in it is cut, is then missing, and so the page goes to the browser.
                "srcset" | "imagesrcset" => {
                    let addresses = value.split(',').filter_map(|source| source.split_whitespace().next());
                    mentions.addresses.extend(addresses.map(String::from));
                }
                _ if value.contains('(') => mentions.add_css(value),
                _ => {}
            }
        }
        mentions
    }

    fn add_css(&mut self, css: &str) {
        let sheet = Sheet::parse(css);
        self.addresses.extend(sheet.urls().cloned());
        self.styled_attributes.extend(sheet.styled_attributes().cloned());
    }
}
