//! The manual says what the program does.

use crate::scene::Scene;

const COMMANDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/command-line.md");
const START: &str = "<!-- From --help. UPDATE_DOCS=1 scripts/test manual writes what follows. -->\n";

/// The help of each command, less the groups of flags that an earlier one has shown.
fn reference(scene: &Scene) -> String {
    let help = |command: &str| {
        let words: Vec<&str> = command.split_whitespace().chain(["-h"]).collect();
        let output = scene.command(&words).env("COLUMNS", "110").output().unwrap().stdout;
        String::from_utf8(output).unwrap().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
    };
    let top = help("");
    let listed = top.split("\n\n").find(|group| group.starts_with("Commands:")).unwrap().lines().skip(1);
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let mut shown: Vec<Vec<String>> = Vec::new();
    let mut text = format!("\n```text\n{top}\n```\n");
    for name in names.filter(|name| *name != "help") {
        let command = name.replace("export", "export synthetics").replace("browser", "browser install");
        let (mut groups, mut repeated) = (Vec::new(), Vec::new());
        for group in help(&command).split("\n\n") {
            let words: Vec<String> = group.split_whitespace().map(str::to_owned).collect();
            match shown.contains(&words) {
                true if group.starts_with("Options:") => {}
                true if group.contains("\n  ") && !group.starts_with("Arguments:") => {
                    repeated.push(group.split(':').next().unwrap().to_owned())
                }
                _ => groups.push(group.to_owned()),
            }
            shown.push(words);
        }
        text += &format!("\n## {command}\n\n```text\n{}\n```\n", groups.join("\n\n"));
        if !repeated.is_empty() {
            text += &format!("\nAlso the flags above under: {}.\n", repeated.join(", "));
        }
    }
    text
}

#[test]
fn the_command_line_page_is_the_help() {
    let page = std::fs::read_to_string(COMMANDS).unwrap();
    let wanted = format!("{}{START}{}", page.split_once(START).unwrap().0, reference(&Scene::new()));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(COMMANDS, &wanted).unwrap();
    }
    assert!(
        std::fs::read_to_string(COMMANDS).unwrap() == wanted,
        "docs/command-line.md is out of date: see its comment"
    );
}

#[test]
fn there_are_completions_and_a_manual_page() {
    let scene = Scene::new();
    scene.run(&["completions", "bash"]).exits(0).says("--reuse-baseline");
    scene.run(&["man"]).exits(0).says(".SH \"JOURNEYS COMPARE\"").says(r"\-\-reuse\-baseline");
}
