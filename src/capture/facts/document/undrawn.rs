//! The facts of two pages that run no script and differ only in what is not drawn, read without loading either.

use serde::Deserialize;
use serde_json::json;

use super::{SHARED_SCRIPTS, normalize_head};
use crate::browser::{BrowserResult, Page};
use crate::capture::facts::own_hosts::OwnHosts;
use crate::capture::live::META_THAT_IS_DRAWN;
use crate::capture::model::{Capture, Content, Node, Section, SectionKind};
use crate::capture::resources::SiteAccess;
use crate::capture::served::ServedMarkup;
use crate::sources::journey::PageFact;
use crate::sources::pages::TITLE;

#[derive(Deserialize)]
struct Undrawn {
    title: String,
    head: Vec<Node>,
    tooltips: Vec<String>,
}

/// `None` if more differs. A capture's hidden text has only the tooltips, as the rest takes a layout and is the same.
pub async fn read(
    tab: &Page<'_>,
    access: SiteAccess<'_>,
    pages: [&ServedMarkup; 2],
) -> BrowserResult<Option<[Capture; 2]>> {
    // Within this function, the scripts' `document` is the one that was parsed.
    let read = format!(
        "(document) => {{{}\nreturn {{ title: document.title, head: readHead(), tooltips: readTooltips([document]) }}; }}",
        SHARED_SCRIPTS.concat()
    );
    let script = format!(
        "(() => {{{}\nreturn readIfDrawnAlike({}, {}, {}, {read}); }})()",
        include_str!("undrawn.js"),
        json!(pages.map(|page| json!({"html": page.html, "url": page.url.as_str()}))),
        json!(Vec::from_iter(pages.iter().flat_map(|page| &page.styled_attributes))),
        json!(META_THAT_IS_DRAWN),
    );
    let hosts = OwnHosts::of(access);
    let to_capture = |Undrawn { title, mut head, tooltips }| {
        normalize_head(&mut head, &hosts);
        let reads = [
            (TITLE.to_owned(), Content::Text(title)),
            (PageFact::Head.command(), Content::fields(head)),
            (PageFact::HiddenText.command(), Content::Text(tooltips.join("\n"))),
        ];
        let section = |(heading, content)| Section {
            heading,
            kind: SectionKind::Plain,
            line: 0,
            url: None,
            state: None,
            content,
        };
        Capture { sections: reads.map(section).into(), ..Capture::default() }
    };
    Ok(tab.evaluate::<Option<[Undrawn; 2]>>(script).await?.map(|both| both.map(to_capture)))
}
