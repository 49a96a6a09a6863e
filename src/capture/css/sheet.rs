//! A style sheet as a flat list of rules.

use std::hash::Hash;
use std::sync::{Arc, LazyLock};

use cssparser::{ParseError, Parser, Token};
use regex::Regex;

use super::selector::Selector;
use crate::support::digest::quick_hash;
use crate::support::regexes::expression;

/// At-rules that hold other rules.
const GROUPS: [&str; 6] = ["media", "supports", "layer", "container", "scope", "starting-style"];

#[derive(Debug, Default)]
pub struct Sheet {
    pub imports: Vec<Import>,
    pub rules: Vec<Arc<Rule>>,
}

#[derive(Debug)]
pub struct Import {
    pub url: String,
    /// Its layer, `supports()` and media queries.
    pub conditions: String,
}

#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// Empty for what may bear on any page, such as `@font-face` or the order of layers.
    pub selectors: Vec<Selector>,
    /// The queries of each `@media` around it.
    pub media: Vec<String>,
    /// The first word of each property that it sets, and the custom properties that it sets or uses.
    pub properties: Vec<String>,
    /// As written.
    pub urls: Vec<String>,
    /// The attributes whose values it uses outside its selectors: in `attr()`, or to bound a scope.
    used_attributes: Vec<String>,
    /// It lets the browser choose dark colours, with no media query.
    pub follows_color_scheme: bool,
    /// It has other images for denser screens.
    pub has_an_image_set: bool,
    /// Of its text, with that of the rules around it.
    pub digest: u64,
}

/// The rules around the place that is being read.
#[derive(Clone, Default)]
struct Enclosing {
    selectors: Vec<Selector>,
    media: Vec<String>,
    digest: u64,
}

/// Reads the block or function that the parser has just passed the start of.
pub(super) fn inside<'i>(parser: &mut Parser<'i>, read: impl FnOnce(&mut Parser<'i>)) {
    // The only errors are that `read` left something, or that blocks are nested too deep to mean anything.
    let _ = parser.parse_nested_block(|parser| {
        read(parser);
        Ok::<_, ParseError<()>>(())
    });
}

impl Sheet {
    pub fn parse(text: &str) -> Sheet {
        let mut sheet = Sheet::default();
        sheet.read_block(&mut Parser::new(text.trim_start_matches('\u{feff}')), &Enclosing::default());
        sheet
    }

    /// Every address in it.
    pub fn urls(&self) -> impl Iterator<Item = &String> {
        self.imports.iter().map(|import| &import.url).chain(self.rules.iter().flat_map(|rule| &rule.urls))
    }

    /// The attributes whose values it asks about or draws.
    pub fn styled_attributes(&self) -> impl Iterator<Item = &String> {
        let attributes = self.rules.iter().flat_map(|rule| rule.attributes(|_| true));
        attributes.filter(|(_, value_matters)| *value_matters).map(|(name, _)| name)
    }

    fn read_block<'i>(&mut self, parser: &mut Parser<'i>, enclosing: &Enclosing) {
        let mut declarations: Vec<&str> = Vec::new();
        while !parser.is_exhausted() {
            parser.skip_whitespace();
            let start = parser.position();
            let has_block = loop {
                match parser.next() {
                    Ok(Token::CurlyBracketBlock) => break true,
                    Ok(Token::Semicolon) | Err(_) => break false,
                    Ok(_) => {}
                }
            };
            let text = parser.slice_from(start).trim_end_matches(['{', ';']).trim();
            if has_block {
                self.add_declarations(&std::mem::take(&mut declarations), enclosing);
                inside(parser, |parser| self.read_rule(text, parser, enclosing));
            } else if text.starts_with('@') {
                self.add_statement(text, enclosing);
            } else {
                declarations.push(text);
            }
        }
        self.add_declarations(&declarations, enclosing);
    }

    fn read_rule(&mut self, prelude: &str, parser: &mut Parser, enclosing: &Enclosing) {
        let mut inner = Enclosing { digest: quick_hash((enclosing.digest, prelude)), ..enclosing.clone() };
        let Some(at_rule) = prelude.strip_prefix('@') else {
            inner.selectors = Selector::parse_list(prelude, &enclosing.selectors);
            return self.read_block(parser, &inner);
        };
        let name_end = at_rule.find(|c: char| !c.is_alphanumeric() && c != '-').unwrap_or(at_rule.len());
        let name = at_rule[..name_end].to_ascii_lowercase();
        if !GROUPS.contains(&&*name) {
            let start = parser.position();
            while parser.next().is_ok() {}
            return self.add_declarations(&[parser.slice_from(start)], &Enclosing { selectors: Vec::new(), ..inner });
        }
        match &*name {
            "media" => inner.media.push(at_rule[name_end..].trim().to_owned()),
            "layer" => self.add_statement(prelude, enclosing),
            "scope" => self.add_scope(prelude, enclosing),
            _ => {}
        }
        self.read_block(parser, &inner);
    }

    /// The attributes that bound a scope decide what its rules draw.
    fn add_scope(&mut self, prelude: &str, enclosing: &Enclosing) {
        let attributes = Selector::parse_list(prelude, &[]).into_iter().flat_map(|bounds| bounds.attributes);
        let used_attributes = attributes.map(|(name, _)| name).collect();
        self.rules.push(Arc::new(Rule { used_attributes, ..Rule::within(enclosing, prelude) }));
    }

    fn add_statement(&mut self, text: &str, enclosing: &Enclosing) {
        let mut parser = Parser::new(text);
        if matches!(parser.next(), Ok(Token::AtKeyword(name)) if name.eq_ignore_ascii_case("import"))
            && let Ok(url) = parser.expect_url_or_string()
        {
            let conditions = text[parser.position().byte_index()..].trim().to_owned();
            self.imports.push(Import { url: url.to_string(), conditions });
        }
        self.rules.push(Arc::new(Rule::within(enclosing, text)));
    }

    fn add_declarations(&mut self, declarations: &[&str], enclosing: &Enclosing) {
        if declarations.is_empty() {
            return;
        }
        let heeded =
            |(index, declaration): &(usize, &&str)| !is_for_other_browsers(declaration, &declarations[index + 1..]);
        let declarations: Vec<&str> = declarations.iter().enumerate().filter(heeded).map(|(_, it)| *it).collect();
        let mut rule = Rule { selectors: enclosing.selectors.clone(), ..Rule::within(enclosing, &declarations) };
        for declaration in declarations {
            let (name, value) = declaration.split_once(':').unwrap_or((declaration, ""));
            let name = name.trim();
            let family = if name.starts_with("--") { name } else { name.split('-').next().unwrap_or_default() };
            rule.properties.push(family.to_ascii_lowercase());
            rule.follows_color_scheme |= name == "color-scheme" && value.contains("dark");
            rule.has_an_image_set |= value.contains("image-set(");
            if declaration.contains('(') {
                rule.read_values(&mut Parser::new(declaration), "");
            }
        }
        self.rules.push(Arc::new(rule));
    }
}

/// Build tools add and drop these with their list of browsers. `later` are the declarations after it.
fn is_for_other_browsers(declaration: &str, later: &[&str]) -> bool {
    static FOREIGN: LazyLock<Regex> = LazyLock::new(|| expression(r"^(display\s*:\s*)?-(ms|moz|o)-"));
    static FLEXBOX_ALIAS: LazyLock<Regex> =
        LazyLock::new(|| expression(r"^(display\s*:\s*)?-webkit-(inline-flex|flex|align|justify|order)"));
    FOREIGN.is_match(declaration)
        || (FLEXBOX_ALIAS.is_match(declaration) && later.contains(&&*declaration.replacen("-webkit-", "", 1)))
}

impl Rule {
    fn within(enclosing: &Enclosing, text: impl Hash) -> Rule {
        Rule { media: enclosing.media.clone(), digest: quick_hash((enclosing.digest, text)), ..Rule::default() }
    }

    /// Those that it uses, and that the selectors which are `heeded` ask about. Each has whether its value matters.
    pub fn attributes(&self, heeded: impl Fn(&Selector) -> bool) -> impl Iterator<Item = (&String, bool)> {
        let asked = self.selectors.iter().filter(move |selector| heeded(selector)).flat_map(|it| &it.attributes);
        let used = self.used_attributes.iter().map(|name| (name, true));
        asked.map(|(name, value_matters)| (name, *value_matters)).chain(used)
    }

    /// Those of its addresses that Chrome may load. A font comes in many formats, of which it takes the first that it knows.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        static FONT: LazyLock<Regex> = LazyLock::new(|| expression(r"(?i)\.(woff2?|[ot]tf)($|[?#])"));
        let files = self.urls.iter().filter(|url| !url.starts_with('#') && !url.starts_with("data:"));
        let font = files.clone().find(|url| FONT.is_match(url));
        files.filter(move |url| font.is_none_or(|font| font == *url))
    }

    /// `function` is the one that the parser is inside.
    fn read_values(&mut self, parser: &mut Parser, function: &str) {
        while let Ok(token) = parser.next().cloned() {
            match token {
                Token::UnquotedUrl(url) => self.urls.push(url.to_string()),
                Token::QuotedString(url) if function == "url" || function.ends_with("image-set") => {
                    self.urls.push(url.to_string());
                }
                Token::Ident(name) if function == "attr" => self.used_attributes.push(name.to_ascii_lowercase()),
                Token::Ident(name) if function == "var" => self.properties.push(name.to_string()),
                Token::Function(name) => inside(parser, |parser| self.read_values(parser, &name.to_ascii_lowercase())),
                Token::CurlyBracketBlock | Token::ParenthesisBlock => {
                    inside(parser, |parser| self.read_values(parser, ""));
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::capture::css::name_hash;

    fn digests(text: &str) -> Vec<u64> {
        Sheet::parse(text).rules.iter().map(|rule| rule.digest).collect()
    }

    #[test]
    fn nested_rules_are_flattened_with_their_media_and_addresses() {
        let sheet = Sheet::parse(
            r#"@import url("b.css") print; .card, a[href^=x] { color: red; @media (width < 9px) { &:hover > b {
               background: image-set("c.png" 1x), url(d.png); content: attr(Title) } } } @font-face { src: url(e.woff) }"#,
        );
        assert_eq!(Vec::from_iter(sheet.urls()), ["b.css", "c.png", "d.png", "e.woff"]);
        assert_eq!(sheet.imports[0].conditions, "print");
        let nested = &sheet.rules[2];
        assert_eq!(nested.selectors[0].text, ":is(.card,a[href^=x]):hover > b");
        assert_eq!(nested.selectors[0].attributes, [("href".to_owned(), true)]);
        assert_eq!(nested.media, ["(width < 9px)"]);
        assert_eq!(nested.used_attributes, ["title"]);
        assert!(sheet.rules[3].selectors.is_empty());
    }

    #[test]
    fn of_a_font_only_the_first_format_that_chrome_knows_is_a_file_to_load() {
        let sheet = Sheet::parse(
            "@font-face { src: url(a.eot); src: url(a.eot?#iefix), url(a.woff2?v=4), url(a.ttf) }
             p { background: url(b.png), url(data:,), url(c.svg); filter: url(#blur) }",
        );
        assert_eq!(Vec::from_iter(sheet.rules.iter().flat_map(|rule| rule.files())), ["a.woff2?v=4", "b.png", "c.svg"]);
    }

    #[test]
    fn a_selector_may_match_unless_the_page_lacks_a_name_outside_its_brackets() {
        let names = HashSet::from([name_hash("", "a"), name_hash(".", "md:Flex")]);
        let may_match = |text: &str| Selector::parse_list(text, &[])[0].may_match(&names);
        assert!(may_match(r"A.md\:flex:not(.other):hover::before") && may_match("svg|a") && may_match("[type=b]"));
        assert!(!may_match("a.other") && !may_match("#top a") && !may_match("b"));
    }

    #[test]
    fn only_what_chrome_heeds_is_in_a_digest() {
        let plain = digests("a{display:flex;order:1}");
        assert_eq!(digests("/* b */a{display:-ms-flexbox;display:flex;-webkit-order:1;order:1;}"), plain);
        for other in
            ["a{display:flex;-webkit-order:1}", "@layer x{a{display:flex;order:1}}", "a,:-x{display:flex;order:1}"]
        {
            assert_ne!(digests(other), plain, "{other}");
        }
        assert_ne!(digests("b{};a{color:red}"), digests("b{}a{color:red}"));
    }
}
