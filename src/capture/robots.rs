//! `robots.txt`, as RFC 9309 has it.

use texting_robots::Robot;
use url::Url;

const ROBOT_NAME: &str = "journeys";

pub struct Robots {
    robot: Robot,
    /// The patterns of its `Allow` rules, for whichever robot.
    allowed: Vec<String>,
    /// The lines that could not be used as they were written.
    pub unusable_lines: Vec<usize>,
}

impl Robots {
    pub fn parse(text: &str) -> Robots {
        let allowed = text.lines().filter_map(|line| rule(line, "allow")).map(str::to_owned).collect();
        if let Ok(robot) = Robot::new(ROBOT_NAME, text.as_bytes()) {
            return Robots { robot, allowed, unusable_lines: Vec::new() };
        }
        // The parser gives up the whole file for one rule that is too long. Such a rule is made to bar more, not less.
        let (mut usable, mut unusable_lines) = (String::new(), Vec::new());
        for (number, line) in (1..).zip(text.lines()) {
            if Robot::new(ROBOT_NAME, line.as_bytes()).is_ok() {
                usable += &format!("{line}\n");
                continue;
            }
            unusable_lines.push(number);
            if let Some(pattern) = rule(line, "disallow") {
                usable += &format!("Disallow: {}\n", pattern.replace('$', "*"));
            }
        }
        Robots { robot: Robot::new(ROBOT_NAME, usable.as_bytes()).expect("each line parses"), allowed, unusable_lines }
    }

    pub fn sitemaps(&self) -> &[String] {
        &self.robot.sitemaps
    }

    pub fn allows(&self, url: &str) -> bool {
        self.robot.allowed(url)
    }

    /// As the file of a preview does, to keep search engines out. `Disallow: /` with an `Allow` bars less.
    pub fn bars_everything_under(&self, base: &Url) -> bool {
        let lets_in = |pattern: &String| {
            let example = pattern.replace('$', "").replace('*', "x");
            let below_the_base = format!("{}{}", base.path(), example.trim_start_matches('/'));
            let is_allowed =
                |path: &String| path.starts_with(base.path()) && path != "/robots.txt" && self.allows(path);
            [example, below_the_base].iter().any(is_allowed)
        };
        !self.allows(base.as_str()) && !self.allowed.iter().any(lets_in)
    }
}

/// The file on one line, without its comments and with each directive in its usual spelling.
pub fn directives(text: &str) -> String {
    let directive = |line| {
        let names = ["User-agent", "Allow", "Disallow", "Sitemap", "Crawl-delay"];
        names.into_iter().find_map(|name| Some(format!("{name}: {}", rule(line, name)?)))
    };
    Vec::from_iter(text.split(['\n', '\r']).filter_map(directive)).join("; ")
}

/// The pattern, if `line` is a rule of this kind.
fn rule<'a>(line: &'a str, kind: &str) -> Option<&'a str> {
    let (name, pattern) = line.split('#').next()?.split_once(':')?;
    name.trim().eq_ignore_ascii_case(kind).then(|| pattern.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_with_no_exception_for_us_bars_the_whole_site() {
        let bars_everything =
            |text: &str| Robots::parse(text).bars_everything_under(&"http://a.example".parse().unwrap());
        assert!(bars_everything("User-agent: *\nDisallow: /"));
        assert!(bars_everything("User-agent: *\nDisallow: /\n\nUser-agent: previews\nAllow: /teas/"));
        assert!(!bars_everything("User-agent: *\nDisallow: /\nAllow: /teas/"));
        assert!(!bars_everything("User-agent: *\nDisallow: /\nallow: /*.html$ # pages"));
    }

    #[test]
    fn a_rule_that_is_too_long_leaves_the_others_in_force() {
        let long = "/a*".repeat(2000);
        let robots = Robots::parse(&format!("User-agent: *\nDisallow: {long}$\nDisallow: /admin/"));
        assert_eq!(robots.unusable_lines, [2]);
        assert!(!robots.allows("/admin/users") && !robots.allows(&"/a".repeat(2000)) && robots.allows("/teas"));
    }
}
