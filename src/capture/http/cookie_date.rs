//! The date in a cookie's `Expires`.
//!
//! Browsers pick its parts out in any order and ignore the rest, the zone included (RFC 6265, section 5.1.1). The
//! `cookie` crate knows four fixed layouts, and would keep a cookie that `01 Jan 1970 00:00:00 -0000` deletes.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

pub fn parse(text: &str) -> Option<Timestamp> {
    let (mut time, mut day, mut month, mut year) = (None, None, None, None);
    for token in text.to_ascii_lowercase().split(|c: char| !c.is_alphanumeric() && c != ':') {
        let digits = leading_digits(token);
        if time.is_none() && token.contains(':') {
            time = time_of_day(token);
        } else if day.is_none() && matches!(digits.len(), 1..=2) {
            day = digits.parse().ok();
        } else if month.is_none() && digits.is_empty() {
            month = (1..).zip(MONTHS).find_map(|(number, name)| token.starts_with(name).then_some(number));
        } else if year.is_none() && matches!(digits.len(), 2..=4) {
            year = digits.parse().ok();
        }
    }
    let year = match year? {
        short @ 0..70 => short + 2000,
        short @ 70..100 => short + 1900,
        full => full,
    };
    let (hour, minute, second) = time?;
    let date = DateTime::new(year, month?, day?, hour, minute, second, 0).ok()?;
    // Only the last day of the year 9999 is out of range.
    Some(Offset::UTC.to_timestamp(date).unwrap_or(Timestamp::MAX))
}

fn time_of_day(token: &str) -> Option<(i8, i8, i8)> {
    let mut fields = token.split(':').map(|field| leading_digits(field).parse().ok());
    Some((fields.next()??, fields.next()??, fields.next()??))
}

fn leading_digits(token: &str) -> &str {
    &token[..token.bytes().take_while(u8::is_ascii_digit).count()]
}

#[test]
fn every_layout_that_a_browser_takes_is_read() {
    for text in [
        "Sun, 06 Nov 1994 08:49:37 GMT",
        "Sunday, 06-Nov-94 08:49:37 GMT",
        "Sun Nov  6 08:49:37 1994",
        "Mon, 6 november 1994 8:49:37 UTC",
        "06 Nov 1994 08:49:37 -0000",
        "Sun Nov 06 1994 08:49:37 GMT+0000 (Coordinated Universal Time)",
    ] {
        assert_eq!(parse(text), "1994-11-06T08:49:37Z".parse().ok(), "{text}");
    }
    assert_eq!(parse("Fri, 31 Dec 9999 23:59:59 GMT"), Some(Timestamp::MAX));
    for text in ["", "0", "Session", "06 Nov 1994", "31 Feb 2020 00:00:00 GMT"] {
        assert_eq!(parse(text), None, "{text}");
    }
}
