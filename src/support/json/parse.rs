use std::borrow::Cow;
use std::collections::HashSet;

use jiter::{Jiter, Peek};

use super::Json;

const MAX_DEPTH: usize = 256;
/// Up to this many keys, comparing each pair is quicker than hashing.
const FEW_KEYS: usize = 24;

impl<'a> Json<'a> {
    /// `None` for invalid JSON, a duplicate key, or nesting deeper than 256.
    pub fn parse(text: &'a str) -> Option<Json<'a>> {
        let mut reader = Reader { text, tokens: Jiter::new(text.as_bytes()), items: Vec::new(), members: Vec::new() };
        let first = reader.tokens.peek().ok()?;
        let value = reader.value(first, 0)?;
        reader.tokens.finish().ok()?;
        Some(value)
    }
}

/// Children gather on two shared stacks, so that each array and object is allocated once, at its exact size.
struct Reader<'a> {
    text: &'a str,
    tokens: Jiter<'a>,
    items: Vec<Json<'a>>,
    members: Vec<(Cow<'a, str>, Json<'a>)>,
}

impl<'a> Reader<'a> {
    fn value(&mut self, peek: Peek, depth: usize) -> Option<Json<'a>> {
        match peek {
            Peek::Null => self.tokens.known_null().ok().map(|()| Json::Null),
            Peek::True | Peek::False => self.tokens.known_bool(peek).ok().map(Json::Bool),
            Peek::String => Some(Json::String(borrow_from(self.text, self.tokens.known_str().ok()?))),
            Peek::Array | Peek::Object if depth == MAX_DEPTH => None,
            Peek::Array => self.array(depth + 1),
            Peek::Object => self.object(depth + 1),
            _ => {
                let start = self.tokens.current_index();
                self.tokens.known_number_bytes(peek).ok()?;
                self.text.get(start..self.tokens.current_index()).map(Json::Number)
            }
        }
    }

    fn array(&mut self, depth: usize) -> Option<Json<'a>> {
        let start = self.items.len();
        let mut next = self.tokens.known_array().ok()?;
        while let Some(peek) = next {
            let item = self.value(peek, depth)?;
            self.items.push(item);
            next = self.tokens.array_step().ok()?;
        }
        Some(Json::Array(take_from(&mut self.items, start)))
    }

    fn object(&mut self, depth: usize) -> Option<Json<'a>> {
        let start = self.members.len();
        let mut next = self.tokens.known_object().ok()?.map(|key| borrow_from(self.text, key));
        while let Some(key) = next {
            let peek = self.tokens.peek().ok()?;
            let value = self.value(peek, depth)?;
            self.members.push((key, value));
            next = self.tokens.next_key().ok()?.map(|key| borrow_from(self.text, key));
        }
        let members = take_from(&mut self.members, start);
        has_distinct_keys(&members).then_some(Json::Object(members))
    }
}

/// The tokeniser hands out a slice of the text unless the string has escapes, but its type does not say which.
fn borrow_from<'a>(text: &'a str, string: &str) -> Cow<'a, str> {
    let start = string.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
    match text.get(start..start.wrapping_add(string.len())) {
        Some(slice) => Cow::Borrowed(slice),
        None => Cow::Owned(string.to_owned()),
    }
}

fn take_from<T>(stack: &mut Vec<T>, start: usize) -> Vec<T> {
    const TOO_MANY_TO_COPY: usize = 1 << 16;
    if start == 0 && stack.len() > TOO_MANY_TO_COPY { std::mem::take(stack) } else { stack.split_off(start) }
}

fn has_distinct_keys(members: &[(Cow<'_, str>, Json<'_>)]) -> bool {
    if members.len() <= FEW_KEYS {
        return members.iter().enumerate().all(|(at, (key, _))| members[..at].iter().all(|(other, _)| other != key));
    }
    let mut seen = HashSet::with_capacity(members.len());
    members.iter().all(|(key, _)| seen.insert(key.as_ref()))
}
