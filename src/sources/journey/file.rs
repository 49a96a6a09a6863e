//! The structure of a file: its header, `allow` lines, blocks and steps.

use super::commands::parse_command;
use super::syntax::{Block, Command, Journey, Step};
use super::words::{Line, normalize, split};
use crate::support::diagnostic::Diagnostic;

/// Parses a journey, or gives every error in it, in line order. `file` is only for the errors.
pub fn parse(text: &str, file: &str) -> Result<Journey, Vec<Diagnostic>> {
    let mut reader = Reader { file, ..Reader::default() };
    for (index, line) in text.trim_start_matches('\u{feff}').split('\n').enumerate() {
        (reader.line, reader.source) = (index + 1, line.trim_end_matches('\r'));
        if !reader.source.is_empty()
            && let Err(message) = reader.read_line()
        {
            reader.report(message);
        }
    }
    reader.finish()
}

#[derive(Default)]
struct Reader<'a> {
    file: &'a str,
    line: usize,
    source: &'a str,
    journey: Journey,
    past_header: bool,
    /// The index of the open block, and its first line as written.
    open_block: Option<(usize, &'a str)>,
    errors: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn read_line(&mut self) -> Result<(), String> {
        match split(self.source)? {
            Line::Directive { name, .. } if self.past_header => {
                Err(format!("@{name} comes too late: directives go above the first step"))
            }
            Line::Directive { name, value } => self.journey.metadata.apply(name, value, self.line),
            Line::Words(words) => self.read_words(&words.iter().map(AsRef::as_ref).collect::<Vec<_>>()),
        }
    }

    fn read_words(&mut self, words: &[&str]) -> Result<(), String> {
        let Some((&name, rest)) = words.split_first() else { return Ok(()) };
        self.past_header |= name != "allow";
        match name {
            "allow" if rest.is_empty() => return Err("allow needs a host, as in: allow *.shop.example".into()),
            "allow" => {
                let patterns = self.parse_each(rest);
                self.journey.allow.extend(patterns);
            }
            "feature" => {
                self.begin_block(rest)?;
                if rest.is_empty() {
                    return Err("feature needs a condition, as in: feature gift-wrap".into());
                }
            }
            "if" => {
                self.begin_block(&[])?;
                self.add_step(words)?;
            }
            "end" if self.open_block.take().is_none() => return Err("there is no feature block or if to end".into()),
            "end" if !rest.is_empty() => return Err("end stands alone on its line".into()),
            "end" => {}
            _ => self.add_step(words)?,
        }
        Ok(())
    }

    fn add_step(&mut self, words: &[&str]) -> Result<(), String> {
        let command = parse_command(words[0], &words[1..])?;
        let block = self.open_block.map(|(index, _)| index);
        let is_conditional =
            block.is_some_and(|index| self.journey.blocks[index].conditions.is_empty()) && words[0] != "if";
        self.journey.steps.push(Step { line: self.line, heading: normalize(words), block, is_conditional, command });
        Ok(())
    }

    fn begin_block(&mut self, words: &[&str]) -> Result<(), String> {
        if let Some((index, _)) = self.open_block {
            let line = self.journey.blocks[index].line;
            return Err(format!("a block cannot hold another: end the one from line {line} first"));
        }
        // A block with a bad condition still opens, so that its `end` is not a second error.
        let conditions = self.parse_each(words);
        self.open_block = Some((self.journey.blocks.len(), self.source));
        self.journey.blocks.push(Block { line: self.line, conditions });
        Ok(())
    }

    fn parse_each<T: std::str::FromStr<Err = String>>(&mut self, words: &[&str]) -> Vec<T> {
        words.iter().filter_map(|word| word.parse().map_err(|message| self.report(message)).ok()).collect()
    }

    fn report(&mut self, message: String) {
        self.errors.push(Diagnostic::new(self.file, self.line, message, self.source));
    }

    fn finish(mut self) -> Result<Journey, Vec<Diagnostic>> {
        if let Some((index, source)) = self.open_block {
            (self.line, self.source) = (self.journey.blocks[index].line, source);
            self.report("this block has no end: add a line 'end' below its last step".into());
        }
        let last_action = self.journey.steps.iter().rposition(|step| step.command.may_open_a_dialog());
        for step in &self.journey.steps[last_action.unwrap_or(0)..] {
            if matches!(step.command, Command::AcceptDialog(_)) {
                let message = "no action follows: `dialog accept` goes before the step that opens the dialog";
                self.errors.push(Diagnostic::new(self.file, step.line, message, &step.heading));
            }
        }
        self.errors.sort_by_key(|error| error.location.line);
        if self.errors.is_empty() { Ok(self.journey) } else { Err(self.errors) }
    }
}
