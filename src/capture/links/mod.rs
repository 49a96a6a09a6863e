//! A page's links: where they lead, and whether it is safe to follow them.

mod acting;

use std::sync::LazyLock;

use scraper::{ElementRef, Html, Selector};
use url::Url;

use super::model::Link;
use crate::support::wording::{collapse, cut};
pub use acting::{ACTING_MARKUP, ACTION_LIKE_MARKUP, is_forgery_token, is_named_like_an_action, may_act};

const LONGEST_TEXT: usize = 80;

pub fn selector(source: &str) -> Selector {
    Selector::parse(source).expect("a valid selector")
}

/// The links in a page as it was served, before any script has run. `elements.js` reads the same of a live one.
pub fn links_in(document: &Html, page: &Url) -> Vec<Link> {
    static SELECTORS: LazyLock<[Selector; 5]> =
        LazyLock::new(|| ["a[href], area[href]", "base[href]", "img", ACTING_MARKUP, ACTION_LIKE_MARKUP].map(selector));
    let [links, base, image, acting, action_like] = &*SELECTORS;
    let base = document.select(base).next().and_then(|base| page.join(base.attr("href")?).ok());
    let link = |element: ElementRef| {
        let content: String = element.text().collect();
        let alt = element.select(image).next().and_then(|image| image.attr("alt"));
        let texts = [Some(&*content), element.attr("aria-label"), element.attr("title"), alt];
        Some(Link {
            url: base.as_ref().unwrap_or(page).join(element.attr("href")?).ok()?.into(),
            text: texts.map(|text| cut(&collapse(text.unwrap_or_default()), LONGEST_TEXT)).join("\n"),
            acts: acting.matches(&element),
            is_download: element.attr("download").is_some(),
            looks_like_an_action: action_like.matches(&element),
        })
    };
    document.select(links).filter_map(link).collect()
}

#[test]
fn links_are_read_as_a_browser_reads_them() {
    let html = "<base href=/shop/><!-- <a href=old> --><A HREF='teas?a=1&amp;b=2'> Green\n teas</a>\
                <a href=reset onclick='return Confirm(1)'><img alt=Reset></a>";
    let links = links_in(&Html::parse_document(html), &Url::parse("http://shop.example/").unwrap());
    let found: Vec<_> = links.iter().map(|link| (&*link.url, link.text.trim(), link.acts)).collect();
    let expected = [
        ("http://shop.example/shop/teas?a=1&b=2", "Green teas", false),
        ("http://shop.example/shop/reset", "Reset", true),
    ];
    assert_eq!(found, expected);
}
