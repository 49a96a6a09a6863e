//! What a link's address and text say about where it leads.

use std::sync::LazyLock;

use regex::Regex;
use url::{Position, Url};

use super::model::Link;

fn expression(source: &str) -> Regex {
    Regex::new(source).expect("a valid expression")
}

pub fn signs_out(text: &str) -> bool {
    static SIGNS_OUT: LazyLock<Regex> =
        LazyLock::new(|| expression(r"((\b|_)(?i:log|sign)|Log|Sign)[-_ ]?(?i:out|off)($|[^a-z])|(?i:end[-_]session)"));
    SIGNS_OUT.is_match(text)
}

/// Whether following a link may sign the visitor out or destroy something, though it is only a GET.
pub fn may_act(url: &Url, link: &Link) -> bool {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let verbs = "delete|remove|destroy|purge|erase|trash|revoke|unsubscribe|deactivate";
        let shopping = "add[-_]?to[-_]?(cart|basket|bag)|(cart|basket|bag)/(add|change|update|clear|empty)";
        expression(&format!(r"[/?&=_-](?i:{verbs}|{shopping})($|[/?&=._A-Z-])"))
    });
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        expression(
            r"(?im)^\W*(delete|remove|destroy|erase|revoke|unsubscribe|deactivate|add to (\w+ )?(cart|basket|bag))\b",
        )
    });
    let address = &url[Position::BeforePath..Position::AfterQuery];
    // A manual's page on DELETE is a file, and does nothing.
    let names_a_record = address.split('/').any(|part| part.parse::<u64>().is_ok()) && address.contains("/delete.");
    let is_file = (address.ends_with(".html") || address.ends_with(".htm")) && !names_a_record;
    link.acts
        || signs_out(address)
        || signs_out(&link.text)
        || (!is_file && (ADDRESS.is_match(address) || WORDS.is_match(&link.text)))
}

/// Whether the address names something other than a page.
pub fn is_download(page: &str) -> bool {
    static EXTENSION: LazyLock<Regex> = LazyLock::new(|| {
        expression(
            r"(?i)\.(pdf|zip|t?gz|bz2|xz|tar|7z|dmg|exe|msi|deb|rpm|apk|iso|png|jpe?g|gif|webp|avif|ico|svg|mp[34]|webm|mov|ogg|wav|woff2?|ttf|docx?|xlsx?|pptx?|csv|epub)($|\?)",
        )
    });
    EXTENSION.is_match(page)
}

pub fn is_sign_in(address: &str) -> bool {
    static SIGN_IN: LazyLock<Regex> =
        LazyLock::new(|| expression(r"(?i)(\b|_)(log[-_]?[io]n|sign[-_]?in|sso|oauth2?|authorize|auth)(\b|_)"));
    SIGN_IN.is_match(address)
}

pub fn without_query(address: &str) -> &str {
    address.split('?').next().unwrap_or_default()
}

/// Whether a request for `asked` was refused, or sent on to a login form.
pub fn was_turned_away(status: u16, asked: &str, landed: &str) -> bool {
    let signs_in = |address: &str| is_sign_in(without_query(address));
    matches!(status, 401 | 403 | 407 | 429) || (signs_in(landed) && !signs_in(asked) && !signs_out(asked))
}

#[test]
fn links_that_fill_or_empty_a_basket_may_act() {
    let acts = |address: &str, text: &str| {
        let url = Url::parse("http://shop.example").unwrap().join(address).unwrap();
        may_act(&url, &Link { url: url.to_string(), text: text.into(), acts: false })
    };
    for address in ["/cart/add?id=5", "/addToCart?id=5", "/?add-to-cart=5", "/basket/clear", "/bag/update/5"] {
        assert!(acts(address, "Assam"), "{address}");
    }
    assert!(acts("/buy/5", "Add to basket") && acts("/buy/5", "Add to my bag"));
    assert!(!acts("/cart", "Basket") && !acts("/cart/address", "Address") && !acts("/help/add-to-cart.html", "Help"));
}
