use super::*;

#[test]
fn folder_files_and_included_files_explain_but_are_never_stale() {
    let scene = with_new_price();
    scene.write(".differences", "ignore banner\nignore body $.unused");
    scene.write(SIDECAR, "include \"//shared rules/a.differences\"\ninclude? missing.differences");
    scene.write("shared rules/a.differences", "include b.differences\nignore header x-unused");
    scene.write("shared rules/b.differences", "changed body $.price");
    scene.compare(&[]).exits(0);
    assert!(scene.report().changes[0].explained_by[0].location.file.ends_with("b.differences"));
}

#[test]
fn an_optional_file_is_stale_only_where_it_applies_and_a_sidecar_always() {
    let scene = without_differences();
    scene.write(SIDECAR, "include? more.differences");
    scene.write("journeys/compare/more.differences", "## GET /pots\nchanged text");
    scene.compare(&[]).exits(0);
    scene.write("journeys/compare/more.differences", "## GET /teas\nchanged text\nmaybe changed status");
    scene.compare(&[]).exits(1).says("journeys/compare/more.differences:2");
    assert_eq!(scene.report().stale_rules.len(), 1);
    scene.write(SIDECAR, "## GET /pots\nchanged text");
    scene.compare(&[]).exits(1).says("teas.differences:2");
}

#[test]
fn all_bad_rules_and_includes_are_refused_together_before_any_request() {
    let scene = with_new_price();
    scene.write(".hidden/a.differences", "");
    scene.write("loop.differences", "include loop.differences");
    for link in 0..17 {
        scene.write(&format!("chain/{link}.differences"), format!("include? {}.differences", link + 1));
    }
    let lines = [
        "include missing.differences",
        "include? //../outside.differences",
        "include //.hidden/a.differences",
        "include //loop.differences",
        "include //chain/0.differences",
        "ignore",
        "changed url /teas/old -> /teas/new",
        "added link",
    ];
    scene.write(SIDECAR, lines.join("\n"));
    let ran = scene.compare(&[]).exits(2).says("there is no file").says("outside the repository").says("hidden folder");
    let ran = ran.says("includes itself").says("more than 16 deep");
    ran.says("teas.differences:6").says("teas.differences:7").says("teas.differences:8");
    assert!(scene.baseline.take_requests().is_empty() && scene.target.take_requests().is_empty());
}

#[cfg(unix)]
#[test]
fn an_include_through_a_symbolic_link_is_refused() {
    let scene = with_new_price();
    scene.write("real/a.differences", "changed body $.price");
    std::os::unix::fs::symlink(scene.root.join("real"), scene.root.join("alias")).unwrap();
    scene.write(SIDECAR, "include? //alias/a.differences");
    scene.compare(&[]).exits(2).says("symbolic link");
}

#[test]
fn a_file_saved_as_utf_16_with_stray_spaces_reads_like_a_clean_one() {
    let scene = with_new_price();
    let text = "\u{feff}## GET /teas \r\n\tchanged body $.price 4 -> 5 \r\n";
    scene.write(SIDECAR, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    scene.compare(&[]).exits(0);
}
