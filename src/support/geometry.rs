use std::fmt;

use serde::{Deserialize, Serialize};

/// A rectangle of whole pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rect {
    /// The left edge.
    pub x: i32,
    /// The top edge.
    pub y: i32,
    /// Zero or more.
    pub width: i32,
    /// Zero or more.
    pub height: i32,
}

impl Rect {
    pub(crate) fn from_edges(left: i32, top: i32, right: i32, bottom: i32) -> Rect {
        Rect { x: left, y: top, width: (right - left).max(0), height: (bottom - top).max(0) }
    }

    pub(crate) fn right(self) -> i32 {
        self.x + self.width
    }

    pub(crate) fn bottom(self) -> i32 {
        self.y + self.height
    }

    pub(crate) fn is_empty(self) -> bool {
        self.width <= 0 || self.height <= 0
    }

    pub(crate) fn contains(self, x: i32, y: i32) -> bool {
        (self.x..self.right()).contains(&x) && (self.y..self.bottom()).contains(&y)
    }

    /// Of two that lie apart it has no rows and no columns, so a loop over it never leaves either.
    pub(crate) fn intersection(self, other: Rect) -> Rect {
        let (left, top) = (self.x.max(other.x), self.y.max(other.y));
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        if left > right || top > bottom { Rect::default() } else { Rect::from_edges(left, top, right, bottom) }
    }

    /// The smallest rectangle around both; an empty one adds nothing.
    pub(crate) fn union(self, other: Rect) -> Rect {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self };
        }
        let (right, bottom) = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Rect::from_edges(self.x.min(other.x), self.y.min(other.y), right, bottom)
    }

    pub(crate) fn grown(self, by: i32) -> Rect {
        Rect::from_edges(self.x - by, self.y - by, self.right() + by, self.bottom() + by)
    }

    pub(crate) fn shifted(self, dx: i32, dy: i32) -> Rect {
        Rect { x: self.x + dx, y: self.y + dy, ..self }
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{} at {},{}", self.width, self.height, self.x, self.y)
    }
}

#[test]
fn rectangles_that_lie_apart_share_no_rows() {
    let (canvas, beside) = (Rect::from_edges(0, 0, 375, 800), Rect::from_edges(872, 10, 900, 30));
    assert_eq!(beside.intersection(canvas), Rect::default());
    assert_eq!(beside.shifted(-500, 0).intersection(canvas), Rect::from_edges(372, 10, 375, 30));
}
