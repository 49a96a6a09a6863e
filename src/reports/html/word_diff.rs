//! Two values, lines or outlines as the rows of a diff, with the words that differ marked.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline, diff_ratio, group_diff_ops};

use crate::support::wording::{count, cut, printable};

const CONTEXT_LINES: usize = 3;
/// Of one run of added or removed lines.
const MAX_BLOCK_LINES: usize = 150;
const MAX_HUNKS: usize = 50;
const MAX_SPAN_CHARS: usize = 2000;
/// Unchanged characters kept on each side of a marked word in a long line.
const CONTEXT_CHARS: usize = 200;
/// Below this share of common words the lines are unrelated, and marks would only be confetti.
const MIN_SIMILARITY: f32 = 0.3;
/// Past this, `similar` settles for a coarser diff.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Debug, PartialEq)]
pub struct DiffRow {
    /// `del`, `ins`, `same` or `gap`.
    pub class: &'static str,
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub text: String,
    pub marked: bool,
}

impl DiffRow {
    fn plain(class: &'static str, line: &str) -> DiffRow {
        DiffRow { class, spans: vec![Span { text: cut(&printable(line), MAX_SPAN_CHARS), marked: false }] }
    }

    /// The row's text if that is a hex colour, and so safe in a style.
    pub fn colour(&self) -> Option<String> {
        let text: String = self.spans.iter().map(|span| span.text.as_str()).collect();
        let digits = text.strip_prefix('#')?;
        (matches!(digits.len(), 6 | 8) && digits.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(text)
    }
}

pub fn rows(old: Option<&str>, new: Option<&str>) -> Vec<DiffRow> {
    let [old, new] = [old, new].map(|text| text.into_iter().flat_map(|text| text.split('\n')).collect::<Vec<_>>());
    let deadline = Instant::now() + PATIENCE;
    let hunks = group_diff_ops(diff(&old, &new, deadline), CONTEXT_LINES);
    let mut rows = Vec::new();
    for hunk in hunks.iter().take(MAX_HUNKS) {
        if !rows.is_empty() {
            rows.push(DiffRow::plain("gap", "…"));
        }
        for op in hunk {
            let (old, new) = (&old[op.old_range()], &new[op.new_range()]);
            match op.tag() {
                DiffTag::Equal => rows.extend(old.iter().map(|line| DiffRow::plain("same", line))),
                _ => rows.extend(replacement(old, new, deadline)),
            }
        }
    }
    rows.extend(left_out(hunks.len(), MAX_HUNKS, "more difference"));
    rows
}

fn diff(old: &[&str], new: &[&str], deadline: Instant) -> Vec<DiffOp> {
    capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
}

fn left_out(total: usize, shown: usize, noun: &str) -> Option<DiffRow> {
    (total > shown).then(|| DiffRow::plain("gap", &format!("… {} in report.json", count(total - shown, noun))))
}

fn replacement(old: &[&str], new: &[&str], deadline: Instant) -> Vec<DiffRow> {
    let [old_words, new_words] = [old, new].map(|lines| words(&lines[..lines.len().min(MAX_BLOCK_LINES)]));
    let ops = diff(&old_words, &new_words, deadline);
    let related = diff_ratio(&ops, old_words.len(), new_words.len()) >= MIN_SIMILARITY;
    let marked = |op: &DiffOp| related && op.tag() != DiffTag::Equal;
    let mut rows = side("del", ops.iter().map(|op| (&old_words[op.old_range()], marked(op))));
    rows.extend(left_out(old.len(), MAX_BLOCK_LINES, "more removed line"));
    rows.extend(side("ins", ops.iter().map(|op| (&new_words[op.new_range()], marked(op)))));
    rows.extend(left_out(new.len(), MAX_BLOCK_LINES, "more added line"));
    rows
}

/// Runs of letters and digits, every other character by itself, and a line break after each line.
fn words<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut words = Vec::new();
    for mut rest in lines.iter().copied() {
        while let Some(first) = rest.chars().next() {
            let end = rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len()).max(first.len_utf8());
            words.push(&rest[..end]);
            rest = &rest[end..];
        }
        words.push("\n");
    }
    words
}

fn side<'a>(class: &'static str, runs: impl Iterator<Item = (&'a [&'a str], bool)>) -> Vec<DiffRow> {
    let (mut rows, mut spans) = (Vec::new(), Vec::<Span>::new());
    for (word, marked) in runs.flat_map(|(words, marked)| words.iter().map(move |word| (*word, marked))) {
        match spans.last_mut() {
            _ if word == "\n" => rows.push(DiffRow { class, spans: tidy(std::mem::take(&mut spans)) }),
            Some(last) if last.marked == marked => last.text.push_str(&printable(word)),
            _ => spans.push(Span { text: printable(word).into_owned(), marked }),
        }
    }
    rows
}

/// Marks the space between two marked words, and shortens what is too long to read.
fn tidy(mut spans: Vec<Span>) -> Vec<Span> {
    let total = spans.len();
    for (index, span) in spans.iter_mut().enumerate() {
        let length = span.text.chars().count();
        if span.marked || total == 1 {
            span.text = cut(&span.text, MAX_SPAN_CHARS);
        } else if length > 2 * CONTEXT_CHARS {
            let tail: String = span.text.chars().skip(length - CONTEXT_CHARS).collect();
            span.text = cut(&span.text, CONTEXT_CHARS) + &tail;
        } else if span.text == " " && index > 0 && index + 1 < total {
            span.marked = true;
        }
    }
    spans
        .chunk_by(|a, b| a.marked == b.marked)
        .map(|run| Span { text: run.iter().map(|span| span.text.as_str()).collect(), marked: run[0].marked })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(old: Option<&str>, new: Option<&str>) -> Vec<String> {
        let span = |span: &Span| if span.marked { format!("[{}]", span.text) } else { span.text.clone() };
        let row = |row: &DiffRow| format!("{} {}", row.class, row.spans.iter().map(span).collect::<String>());
        rows(old, new).iter().map(row).collect()
    }

    #[test]
    fn marks_only_the_words_that_differ() {
        assert_eq!(
            shown(Some("list\n  Sencha £9.50, sold out"), Some("list\n  Sencha £10.50, in stock")),
            ["same list", "del   Sencha £[9].50, [sold out]", "ins   Sencha £[10].50, [in stock]"]
        );
    }

    #[test]
    fn an_empty_value_is_a_row_and_a_missing_one_is_not() {
        assert_eq!(shown(None, Some("a\nb")), ["ins a", "ins b"]);
        assert_eq!(shown(Some(""), None), ["del "]);
    }

    #[test]
    fn shows_a_difference_that_has_no_glyph() {
        assert_eq!(shown(Some("a b\r"), Some("a b")), ["del a b[\\r]", "ins a b"]);
    }

    #[test]
    fn keeps_the_difference_at_the_end_of_a_long_line() {
        let start = "word ".repeat(5000);
        let rows = shown(Some(&format!("{start}old")), Some(&format!("{start}new")));
        assert!(rows[1].ends_with("word [new]") && rows[1].len() < 500, "{}", rows[1]);
    }

    #[test]
    fn counts_the_lines_that_it_leaves_out() {
        let rows = shown(None, Some(&vec!["row"; MAX_BLOCK_LINES + 7].join("\n")));
        assert_eq!(rows[MAX_BLOCK_LINES..], ["gap … 7 more added lines in report.json"]);
    }

    #[test]
    fn only_a_hex_colour_gets_a_swatch() {
        assert_eq!(DiffRow::plain("ins", "#a8481f").colour().as_deref(), Some("#a8481f"));
        assert_eq!(DiffRow::plain("ins", "#;url(x").colour(), None);
    }
}
