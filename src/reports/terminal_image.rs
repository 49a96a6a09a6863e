//! A picture in the terminal: Kitty, iTerm2 or Sixel graphics where it has them, else half blocks.

use std::io::IsTerminal;
use std::path::Path;

use image::DynamicImage;

const MAX_COLUMNS: u16 = 100;
/// Parts of `TERM` for terminals with Kitty or Sixel graphics. viuer asks the terminal what it can do and waits for
/// the answer without a deadline, and the pseudo-terminal of a CI job never answers, so no other is asked.
const GRAPHIC_TERMINALS: [&str; 7] = ["kitty", "ghostty", "wezterm", "foot", "mlterm", "contour", "sixel"];

/// Draws a PNG at the cursor. Standard output must be a terminal. The picture is only a preview of a file that the
/// report names, so one that cannot be drawn is left out.
pub fn draw(png: &Path) {
    let Ok(picture) = image::open(png) else { return };
    let (columns, _) = viuer::terminal_size();
    let name = std::env::var("TERM").unwrap_or_default();
    let may_ask = std::io::stdin().is_terminal() && GRAPHIC_TERMINALS.iter().any(|known| name.contains(known));
    let config = viuer::Config {
        absolute_offset: false,
        width: Some(width(&picture, columns)),
        use_kitty: may_ask,
        use_sixel: may_ask,
        ..Default::default()
    };
    let _ = viuer::print(&picture, &config);
}

/// In columns: narrow enough that a long page is no taller than the preview of a square one would be.
fn width(picture: &DynamicImage, terminal_columns: u16) -> u32 {
    let columns = u32::from(terminal_columns.min(MAX_COLUMNS));
    (columns * picture.width() / picture.height().max(1)).min(columns).min(picture.width()).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preview_fits_the_terminal_and_is_never_endless() {
        let columns = |w, h, terminal| width(&DynamicImage::new_luma8(w, h), terminal);
        assert_eq!(columns(1280, 800, 80), 80);
        assert_eq!(columns(1280, 800, 300), 100);
        assert_eq!(columns(1280, 2560, 80), 40);
        assert_eq!(columns(16, 16, 80), 16);
        assert_eq!(columns(1, 20000, 80), 1);
    }
}
