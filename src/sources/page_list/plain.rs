//! A list with one path or URL on each line.

use super::cells::{is_address, is_figure, is_page_heading, is_summary, is_url_without_scheme};
use super::{ListError, ListedPage};

/// The lines that are not empty, comments or Markdown's fences, without the comments at their ends.
pub fn lines_of(text: &str) -> impl Iterator<Item = ListedPage> {
    (1..).zip(text.lines()).filter_map(|(line, written)| {
        let text = written.split(" # ").next()?.split("\t# ").next()?.trim();
        let is_skipped = text.is_empty() || text.starts_with('#') || text.starts_with("```");
        (!is_skipped).then(|| ListedPage { line, text: text.to_owned() })
    })
}

/// Gives the list with only the old address of each `OLD -> NEW`, and both addresses of each in turn.
pub fn take_moves(text: &str) -> Result<(String, Vec<ListedPage>), ListError> {
    let (mut lines, mut moves) = (Vec::from_iter(text.lines().map(str::to_owned)), Vec::new());
    for ListedPage { line, text } in lines_of(text) {
        let words = Vec::from_iter(text.split_whitespace());
        match words[..] {
            [old, "->", new] if is_address(old) && (old.contains('*') || new.contains('*')) => {
                return Err(ListError::new(
                    line,
                    "a list names single pages; patterns go under [moved] in journeys.toml",
                ));
            }
            [old, "->", new] if !old.contains(',') || is_address(new) => {
                moves.extend([old, new].map(|text| ListedPage { line, text: text.to_owned() }));
                lines[line - 1] = old.to_owned();
            }
            [only] if only.contains("->") => {
                return Err(ListError::new(line, "write a move with spaces: /old -> /new"));
            }
            [_, "->"] | ["->", _] => return Err(ListError::new(line, "a move needs both addresses: /old -> /new")),
            _ => {}
        }
    }
    Ok((lines.join("\n"), moves))
}

pub fn read(text: &str, is_named_as_table: bool) -> Result<Vec<ListedPage>, ListError> {
    let mut entries: Vec<ListedPage> = lines_of(text).collect();
    if let Some(first) = entries.first().filter(|it| starts_json(&it.text)) {
        return Err(ListError::new(first.line, "this is JSON; --pages reads a list of paths, CSV, TSV or a sitemap"));
    }
    if is_named_as_table && entries.len() > 1 && entries[1..].iter().all(|entry| is_figure(&entry.text)) {
        return Err(ListError::new(entries[0].line, "this column holds numbers, not URLs or paths that start with /"));
    }
    let heading_lines = count_heading_lines(&entries, is_named_as_table);
    entries.drain(..heading_lines);
    check_for_columns(&entries)?;
    for entry in &mut entries {
        entry.text = unquoted(&entry.text);
        if is_url_without_scheme(&entry.text) && (heading_lines > 0 || entry.text.starts_with("www.")) {
            entry.text.insert_str(0, "https://");
        }
    }
    entries.retain(|entry| !entry.text.is_empty());
    if heading_lines > 0 {
        entries.retain(|entry| !is_summary(&entry.text));
    }
    Ok(entries)
}

fn starts_json(line: &str) -> bool {
    match line.strip_prefix('[') {
        Some(rest) => rest.is_empty() || rest.trim_start().starts_with(['"', '{', ']']),
        None => line.starts_with('{'),
    }
}

fn unquoted(text: &str) -> String {
    match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) => inside.replace("\"\"", "\"").trim().to_owned(),
        None => text.to_owned(),
    }
}

/// A table of one column may have titles and a heading. In a plain list, `address` or `About` is a page.
fn count_heading_lines(entries: &[ListedPage], is_named_as_table: bool) -> usize {
    let texts: Vec<String> = entries.iter().map(|entry| unquoted(&entry.text)).collect();
    let is_page = |text: &String| is_address(text) || is_url_without_scheme(text);
    let leading = &texts[..texts.iter().position(is_page).unwrap_or(texts.len().min(1))];
    let Some(last) = leading.last() else { return 0 };
    let reads_as_words = last.contains(|c: char| c.is_uppercase() || c == ' ');
    let is_heading = if is_named_as_table {
        is_page_heading(last) || (reads_as_words && texts.get(leading.len()).is_some_and(is_page))
    } else {
        is_page_heading(last) && (reads_as_words || last.starts_with("url"))
    };
    if is_heading { leading.len() } else { 0 }
}

/// A path may hold a comma or a space, but these lines look like the rows of a table.
fn check_for_columns(entries: &[ListedPage]) -> Result<(), ListError> {
    let has_spaced_columns =
        |entry: &&ListedPage| entry.text.contains("  ") || entry.text.split_whitespace().skip(1).any(is_address);
    if let Some(entry) = entries.iter().find(has_spaced_columns) {
        let message =
            "this line holds more than a page. Put commas or tabs between columns, and %20 for a space in a path";
        return Err(ListError::new(entry.line, message));
    }
    for separator in [',', ';', '|', ' '] {
        let ends_in_a_value = |entry: &ListedPage| {
            let Some((page, rest)) = entry.text.split_once(separator) else { return false };
            let is_value = |cell: &str| cell.is_empty() || is_figure(cell) || cell.contains(' ');
            !page.starts_with('"') && !page.contains('?') && rest.split(separator).any(is_value)
        };
        // The first line may be a heading.
        if let [first, rest @ ..] = entries
            && !rest.is_empty()
            && first.text.contains(separator)
            && rest.iter().all(ends_in_a_value)
        {
            let message = format!(
                "it is unclear whether '{separator}' is part of these paths or divides columns. \
                 Put each path in double quotes, or give the columns headings such as URL,Views"
            );
            return Err(ListError::new(first.line, message));
        }
    }
    Ok(())
}
