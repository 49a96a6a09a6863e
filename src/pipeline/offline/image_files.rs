//! `journeys image-diff`: compares two PNG files, or two folders of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::capture::model::Picture;
use crate::diff::pixels::{ImageDiff, diff_named, picture_from_png};
use crate::support::error::{Error, Result};
use crate::support::files::{display_path, normalize, write_output};
use crate::support::wording::{count, printable};

const MAX_FILE_BYTES: u64 = 2 << 30;
const SHOWN_REGIONS: usize = 3;

/// Compares two PNG files, or the PNG files of two folders and all below them, and says what differs on `output`.
///
/// Diff images are written only with `out`: a file for two files, a folder of `NAME.diff.png` for two folders.
/// `threshold` is the largest difference in a channel that counts as equal. Gives the exit code: 0 if all are equal,
/// 1 if any differs or is on one side only, 3 if any cannot be read or there are none.
///
/// # Errors
/// If one path is a file and the other a folder, if either cannot be opened, or if `out` would overwrite an input.
pub fn compare_image_files(
    baseline: &Path,
    target: &Path,
    out: Option<&Path>,
    threshold: u8,
    output: &mut dyn Write,
) -> Result<u8> {
    let is_folder = |path: &Path| fs::metadata(path).map(|entry| entry.is_dir()).map_err(Error::file("read", path));
    let pairs = match (is_folder(baseline)?, is_folder(target)?) {
        (false, false) => vec![Pair {
            name: target.display().to_string(),
            baseline: Some(baseline.into()),
            target: Some(target.into()),
            out: out.map(Path::to_owned),
        }],
        (true, true) => pair_folders(baseline, target, out)?,
        _ => {
            let (baseline, target) = (baseline.display(), target.display());
            return Err(Error::Usage(format!("{baseline} and {target} must be two files or two folders")));
        }
    };
    refuse_overwriting(&pairs)?;
    let findings: Vec<_> = pairs.par_iter().map(|pair| pair.compare(threshold)).collect();

    let mut lines = Vec::new();
    for (pair, finding) in pairs.iter().zip(&findings) {
        match finding {
            Ok(None) => {}
            Ok(Some(difference)) => lines.push(format!("{}: {difference}", pair.name)),
            Err(error) => lines.push(error.to_string()),
        }
    }
    let broken = findings.iter().filter(|finding| finding.is_err()).count();
    let different = lines.len() - broken;
    lines.push(if pairs.is_empty() {
        format!("nothing was compared: neither {} nor {} has a PNG file", baseline.display(), target.display())
    } else {
        let equal = pairs.len() - different - broken;
        let failed = if broken > 0 { format!(", {broken} could not be compared") } else { String::new() };
        format!("{}: {equal} equal, {different} different{failed}", count(pairs.len(), "image"))
    });
    match lines.iter().try_for_each(|line| writeln!(output, "{}", printable(line))) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::Broken(format!("cannot print: {error}"))),
        _ if broken > 0 || pairs.is_empty() => Ok(3),
        _ => Ok(u8::from(different > 0)),
    }
}

#[derive(Default)]
struct Pair {
    name: String,
    baseline: Option<PathBuf>,
    target: Option<PathBuf>,
    out: Option<PathBuf>,
}

impl Pair {
    /// What differs, in words.
    fn compare(&self, threshold: u8) -> Result<Option<String>> {
        let (Some(baseline), Some(target)) = (&self.baseline, &self.target) else {
            return Ok(Some(format!("only in the {}", if self.target.is_some() { "target" } else { "baseline" })));
        };
        let (old, new) = match rayon::join(|| read_picture(baseline), || read_picture(target)) {
            (Err(old), Err(new)) => return Err(Error::Broken(format!("{old}; {new}"))),
            (old, new) => (old?, new?),
        };
        let sides = [(&old, &*baseline.to_string_lossy()), (&new, &*target.to_string_lossy())];
        let Some(diff) = diff_named(sides, threshold).map_err(Error::Broken)? else { return Ok(None) };
        let Some(out) = &self.out else { return Ok(Some(describe(&diff))) };
        write_output(out, &diff.png)?;
        Ok(Some(format!("{}; see {}", describe(&diff), out.display())))
    }
}

fn read_picture(path: &Path) -> Result<Picture> {
    let read = || {
        if fs::metadata(path).is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
            return Err(format!("the file is over the limit of {} GB", MAX_FILE_BYTES >> 30));
        }
        picture_from_png(fs::read(path).map_err(|error| error.to_string())?)
    };
    read().map_err(Error::file("read", path))
}

fn describe(diff: &ImageDiff) -> String {
    let kinds = [(diff.added, "added"), (diff.removed, "removed"), (diff.changed, "changed"), (diff.moved, "moved")];
    let present = kinds.iter().filter(|(pixels, _)| *pixels > 0);
    let mut parts: Vec<_> =
        present.map(|(pixels, kind)| format!("{} {kind}", count(*pixels as usize, "pixel"))).collect();
    let ((old_width, old_height), (new_width, new_height)) = (diff.baseline_size, diff.target_size);
    if diff.baseline_size != diff.target_size {
        parts.insert(0, format!("size {old_width}x{old_height} -> {new_width}x{new_height}"));
    }
    let shown: Vec<_> = diff.regions.iter().take(SHOWN_REGIONS).map(ToString::to_string).collect();
    let more = if diff.regions.len() > SHOWN_REGIONS { "; …" } else { "" };
    format!("{}; {} ({}{more})", parts.join(", "), count(diff.regions.len(), "region"), shown.join("; "))
}

fn pair_folders(baseline: &Path, target: &Path, out: Option<&Path>) -> Result<Vec<Pair>> {
    let mut pairs = BTreeMap::<PathBuf, Pair>::new();
    for name in png_files(baseline)? {
        pairs.entry(name.clone()).or_default().baseline = Some(baseline.join(&name));
    }
    for name in png_files(target)? {
        pairs.entry(name.clone()).or_default().target = Some(target.join(&name));
    }
    let complete = |(name, pair): (PathBuf, Pair)| Pair {
        name: display_path(&name, Path::new("")),
        out: out.map(|folder| folder.join(name.with_extension("diff.png"))),
        ..pair
    };
    Ok(pairs.into_iter().map(complete).collect())
}

/// Relative to `folder`. Hidden and ignored files count: screenshots are often both.
fn png_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut names = Vec::new();
    for entry in ignore::WalkBuilder::new(folder).standard_filters(false).follow_links(true).build() {
        let entry = entry.map_err(Error::file("read", folder))?;
        let is_png = entry.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        if is_png && entry.file_type().is_some_and(|kind| kind.is_file()) {
            names.extend(entry.path().strip_prefix(folder).map(Path::to_owned));
        }
    }
    Ok(names)
}

fn refuse_overwriting(pairs: &[Pair]) -> Result<()> {
    let existing: BTreeSet<_> = pairs.iter().filter_map(|pair| identity(pair.out.as_ref()?)).collect();
    let mut inputs = pairs.iter().flat_map(|pair| [&pair.baseline, &pair.target]).flatten();
    match inputs.find(|input| !existing.is_empty() && identity(input).is_some_and(|file| existing.contains(&file))) {
        None => Ok(()),
        Some(input) => Err(Error::Usage(format!("--out would overwrite {}: choose another place", input.display()))),
    }
}

/// The same for every name of one file, even one that leads through a folder that is yet to be made.
fn identity(path: &Path) -> Option<impl Ord + use<>> {
    let path = path.canonicalize().or_else(|_| normalize(path).canonicalize()).ok()?;
    #[cfg(unix)]
    let path = {
        use std::os::unix::fs::MetadataExt;
        fs::metadata(path).map(|file| (file.dev(), file.ino())).ok()?
    };
    Some(path)
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    /// A folder of 4x4 images, each of one shade of grey.
    fn folder_with(images: &[(&str, u8)]) -> TempDir {
        let root = TempDir::new().unwrap();
        for (name, shade) in images {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            image::GrayImage::from_pixel(4, 4, [*shade].into())
                .save_with_format(path, image::ImageFormat::Png)
                .unwrap();
        }
        root
    }

    fn run(root: &TempDir, baseline: &str, target: &str, out: Option<&str>) -> Result<(u8, String)> {
        let (at, mut output) = (|name| root.path().join(name), Vec::new());
        let code = compare_image_files(&at(baseline), &at(target), out.map(at).as_deref(), 0, &mut output)?;
        let printed = String::from_utf8(output).unwrap().replace(&*at("").to_string_lossy(), "");
        Ok((code, printed.replace(std::path::MAIN_SEPARATOR, "/")))
    }

    #[test]
    fn two_files_give_a_diff_image_only_if_they_differ() {
        let root = folder_with(&[("a.png", 1), ("b.png", 1), ("c.png", 2)]);
        assert_eq!(run(&root, "a.png", "b.png", Some("d.png")).unwrap(), (0, "1 image: 1 equal, 0 different\n".into()));
        assert!(!root.path().join("d.png").exists());
        let (code, printed) = run(&root, "a.png", "c.png", Some("d.png")).unwrap();
        assert!(code == 1 && printed.starts_with("c.png: 16 pixels changed; 1 region (4x4 at 0,0); see d.png\n"));
        assert_eq!(read_picture(&root.path().join("d.png")).unwrap().width, 4);
    }

    #[test]
    fn folders_go_on_past_a_file_that_cannot_be_read() {
        let same = [("a/same.png", 1), ("b/same.png", 1), ("a/cut.png", 1)];
        let root = folder_with(&[&same[..], &[("a/.x/y.PNG", 1), ("b/.x/y.PNG", 2), ("a/old.png", 1)]].concat());
        fs::write(root.path().join("b/cut.png"), b"\x89PNG").unwrap();
        fs::write(root.path().join("b/notes.txt"), "not an image").unwrap();
        let expected = ".x/y.PNG: 16 pixels changed; 1 region (4x4 at 0,0); see out/.x/y.diff.png\n\
                        cannot read b/cut.png: the PNG is cut short\n\
                        old.png: only in the baseline\n\
                        4 images: 1 equal, 2 different, 1 could not be compared\n";
        assert_eq!(run(&root, "a", "b", Some("out")).unwrap(), (3, expected.into()));
        assert!(root.path().join("out/.x/y.diff.png").exists());
    }

    #[test]
    fn a_file_on_one_side_fails_and_no_files_do_not_pass() {
        let root = folder_with(&[("a/new\u{202e}.png", 1), ("empty/x.txt", 1), ("void/x.txt", 1)]);
        let (code, printed) = run(&root, "empty", "a", None).unwrap();
        assert!(code == 1 && printed.starts_with("new\\u{202e}.png: only in the target"), "{printed}");
        assert_eq!(run(&root, "empty", "void", None).unwrap().0, 3);
    }

    #[test]
    fn an_input_is_never_overwritten() {
        let root = folder_with(&[("a/x.png", 1), ("b/x.png", 2), ("b/x.diff.png", 3)]);
        fs::hard_link(root.path().join("a/x.png"), root.path().join("link.png")).unwrap();
        let hard_link = cfg!(unix).then_some("link.png");
        for out in ["b/x.png", "b/../a/x.png", "new/../a/x.png"].into_iter().chain(hard_link) {
            assert_eq!(run(&root, "a/x.png", "b/x.png", Some(out)).unwrap_err().exit_code(), 2, "{out}");
        }
        assert_eq!(run(&root, "a", "b", Some("b")).unwrap_err().exit_code(), 2);
    }

    #[test]
    fn paths_that_make_no_pair_are_errors() {
        let root = folder_with(&[("a/x.png", 1)]);
        assert_eq!(run(&root, "a", "a/x.png", None).unwrap_err().exit_code(), 2);
        let missing = run(&root, "a", "gone", None).unwrap_err();
        assert!(missing.exit_code() == 3 && missing.to_string().contains("gone"));
    }
}
