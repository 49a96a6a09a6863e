//! The words after a command's name: its flags, and the kinds of value that several commands share.

use crate::support::wording::did_you_mean;

pub(super) type Parsed<T> = Result<T, String>;

const SHORT_FLAGS: [(&str, &str); 6] = [
    ("-s", "--selector"),
    ("-i", "--interactive"),
    ("-c", "--compact"),
    ("-u", "--urls"),
    ("-d", "--depth"),
    ("-f", "--full"),
];

/// The flags that one command takes, by their long names.
#[derive(Clone, Copy)]
pub(super) struct Flags {
    pub switches: &'static [&'static str],
    pub with_value: &'static [&'static str],
}

impl Flags {
    fn names(self) -> impl Iterator<Item = &'static str> {
        self.switches.iter().chain(self.with_value).copied()
    }

    /// Takes these flags out from wherever they stand. Any other word is positional.
    pub fn take_from<'a>(self, words: &[&'a str]) -> Parsed<Arguments<'a>> {
        let mut arguments = Arguments { positional: Vec::new(), flags: Vec::new() };
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            let long = SHORT_FLAGS.iter().find(|(short, _)| *short == word).map_or(word, |(_, long)| long);
            if self.switches.contains(&long) {
                arguments.flags.push((long, ""));
            } else if self.with_value.contains(&long) {
                arguments.flags.push((long, words.next().ok_or_else(|| format!("{word} needs a value after it"))?));
            } else {
                arguments.positional.push(word);
            }
        }
        Ok(arguments)
    }

    /// As [`Flags::take_from`], for a command where any other word that starts with `--` is a mistake.
    pub fn take_only<'a>(self, command: &str, words: &[&'a str]) -> Parsed<Arguments<'a>> {
        let arguments = self.take_from(words)?;
        match arguments.positional.iter().find(|word| word.starts_with("--")) {
            Some(flag) if flag.contains('=') => Err(format!("'{flag}': put a space between a flag and its value")),
            Some(flag) => Err(format!("{command} has no flag {flag}{}", did_you_mean(flag, self.names()))),
            None => Ok(arguments),
        }
    }
}

pub(super) struct Arguments<'a> {
    pub positional: Vec<&'a str>,
    flags: Vec<(&'a str, &'a str)>,
}

impl<'a> Arguments<'a> {
    pub fn has(&self, flag: &str) -> bool {
        self.value(flag).is_some()
    }

    pub fn values(&self, flag: &str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |(name, _)| *name == flag).map(|(_, value)| *value)
    }

    /// The last value of a repeated flag wins.
    pub fn value(&self, flag: &str) -> Option<&'a str> {
        self.values(flag).last()
    }

    /// The value of `-s`.
    pub fn within(&self) -> Parsed<Option<String>> {
        self.value("--selector").map(selector).transpose()
    }
}

pub(super) fn usage<T>(form: &str) -> Parsed<T> {
    Err(format!("write: {form}"))
}

pub(super) fn unknown<T>(what: &str, word: &str, known: &[&str]) -> Parsed<T> {
    let hint = did_you_mean(word, known.iter().copied());
    let hint = if hint.is_empty() { format!("; use one of: {}", known.join(", ")) } else { hint };
    Err(format!("unknown {what} '{word}'{hint}"))
}

pub(super) fn is_digits(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn integer(word: &str) -> Parsed<u32> {
    let number = word.parse::<i32>().ok().filter(|_| is_digits(word));
    number.map(i32::unsigned_abs).ok_or_else(|| format!("'{word}' is not a whole number from 0 to {}", i32::MAX))
}

pub(super) fn decimal(word: &str) -> Option<f64> {
    word.parse().ok().filter(|number: &f64| number.is_finite())
}

pub(super) fn selector(word: &str) -> Parsed<String> {
    if word.strip_prefix("@e").is_some_and(is_digits) {
        return Err(format!("{word} is a ref, which holds for one session only: use a CSS selector or 'find role'"));
    }
    Ok(word.to_owned())
}

/// Text in a place where `$env:NAME` stands for a secret.
pub(super) fn text_or_secret(word: &str) -> Parsed<String> {
    let is_variable = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    if word.strip_prefix("$env:").is_some_and(|name| !is_variable(name)) {
        return Err(format!("'{word}' names no variable: after $env: come letters, digits and _, with no digit first"));
    }
    Ok(word.to_owned())
}

/// A path that stays below `folder` on every platform, with `/` separators.
pub(super) fn path_below(folder: &str, word: &str) -> Parsed<String> {
    let path = word.replace('\\', "/");
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    if path.is_empty() || path.starts_with('/') || has_drive || path.split('/').any(|segment| segment == "..") {
        return Err(format!("'{word}' is not a relative path that stays within {folder}"));
    }
    Ok(path)
}

pub(super) fn artifact_path(word: &str) -> Parsed<String> {
    path_below("the artifacts folder", word)
}
