//! The `journey` and `http` code fences of a Markdown file.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FenceLanguage {
    Journey,
    Http,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fence {
    pub language: FenceLanguage,
    /// The line of the opening fence.
    pub line: usize,
    /// The content below enough empty lines to make its line numbers those of the Markdown file.
    pub text: String,
}

pub fn fences(text: &str) -> Vec<Fence> {
    let text = text.trim_start_matches('\u{feff}');
    let mut events = Parser::new(text).into_offset_iter();
    let mut fences = Vec::new();
    let (mut line, mut counted_to) = (1, 0);
    while let Some((event, range)) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { continue };
        let Some(language) = language_of(&info) else { continue };
        line += text[counted_to..range.start].matches('\n').count();
        counted_to = range.start;
        let mut text = "\n".repeat(line);
        while let Some((Event::Text(content), _)) = events.next() {
            text.push_str(&content);
        }
        fences.push(Fence { language, line, text });
    }
    fences
}

/// Site generators put options after the language: `journey title="Basket"`, `http{2}`, `http,linenos`.
fn language_of(info: &str) -> Option<FenceLanguage> {
    match info.split([' ', '\t', ',', '{']).next()?.to_ascii_lowercase().as_str() {
        "journey" => Some(FenceLanguage::Journey),
        "http" => Some(FenceLanguage::Http),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = "\
```journey title=\"First\"
open /
```

1. In a list:

   ~~~http
   GET /a

   GET /b
   ~~~

> ```journey
> back
>
> reload
> ```

````markdown
```journey
only shown
```
````

<!--
```journey
commented out
```
-->

```journeys
another language
```
";

    #[test]
    fn content_keeps_the_line_numbers_of_the_page() {
        for page in [PAGE.to_owned(), format!("\u{feff}{}", PAGE.replace('\n', "\r\n"))] {
            let found = fences(&page);
            let heads: Vec<_> = found.iter().map(|fence| (fence.language, fence.line)).collect();
            assert_eq!(heads, [(FenceLanguage::Journey, 1), (FenceLanguage::Http, 7), (FenceLanguage::Journey, 13)]);
            let lines = found.iter().flat_map(|fence| fence.text.lines().zip(1..)).filter(|(line, _)| !line.is_empty());
            let expected = [("open /", 2), ("GET /a", 8), ("GET /b", 10), ("back", 14), ("reload", 16)];
            assert_eq!(lines.collect::<Vec<_>>(), expected);
        }
    }
}
