//! The mouse, and a finger.

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchDragEventType, DispatchMouseEventParams, DispatchMouseEventType as Mouse,
    DispatchTouchEventParams, DispatchTouchEventType, MouseButton, SetInterceptDragsParams, TouchPoint,
};
use serde::Deserialize;

use super::Page;
use crate::browser::error::{BrowserResult, unless_gone};

const DRAG_MOVES: u32 = 5;

/// In CSS pixels of the window.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub const OUTSIDE: Point = Point { x: -1.0, y: -1.0 };
}

#[derive(Clone, Copy, PartialEq)]
enum LeftButton {
    Up,
    Down,
}

impl Page<'_> {
    pub async fn move_mouse(&self, to: Point) -> BrowserResult {
        self.dispatch(mouse_event(Mouse::MouseMoved, to, LeftButton::Up)).await
    }

    /// The mouse must have been moved there.
    pub async fn click(&self, at: Point, times: i64) -> BrowserResult {
        for count in 1..=times {
            for (kind, button) in [(Mouse::MousePressed, LeftButton::Down), (Mouse::MouseReleased, LeftButton::Up)] {
                self.dispatch(DispatchMouseEventParams { click_count: Some(count), ..mouse_event(kind, at, button) })
                    .await?;
            }
        }
        Ok(())
    }

    /// With a finger. Both events are sent at once, or a busy machine would make a long press of them.
    pub async fn tap(&self, at: Point) -> BrowserResult {
        let touch =
            |kind| self.tab.session.call(DispatchTouchEventParams::new(kind, vec![TouchPoint::new(at.x, at.y)]));
        tokio::try_join!(touch(DispatchTouchEventType::TouchStart), touch(DispatchTouchEventType::TouchEnd)).map(drop)
    }

    pub async fn turn_wheel(&self, at: Point, dx: i32, dy: i32) -> BrowserResult {
        // The compositor scrolls what it last drew, and tells the page a frame later.
        self.next_frame().await?;
        let wheel = mouse_event(Mouse::MouseWheel, at, LeftButton::Up);
        self.dispatch(DispatchMouseEventParams { delta_x: Some(dx.into()), delta_y: Some(dy.into()), ..wheel }).await?;
        self.next_frame().await?;
        self.next_frame().await
    }

    /// Presses the button, until [`Self::end_drag`]. The mouse must have been moved there.
    pub async fn begin_drag(&self, at: Point) -> BrowserResult {
        self.tab.session.call(SetInterceptDragsParams::new(true)).await?;
        self.dispatch(mouse_event(Mouse::MousePressed, at, LeftButton::Down)).await
    }

    pub async fn end_drag(&self, from: Point, to: Point) -> BrowserResult {
        for part in (1..=DRAG_MOVES).map(|step| f64::from(step) / f64::from(DRAG_MOVES)) {
            let between = Point { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
            self.dispatch(mouse_event(Mouse::MouseMoved, between, LeftButton::Down)).await?;
        }
        self.next_frame().await?;
        if let Some(data) = self.tab.activity.read(|activity| activity.dragged.take()) {
            for kind in [DispatchDragEventType::DragEnter, DispatchDragEventType::DragOver, DispatchDragEventType::Drop]
            {
                self.tab.session.call(DispatchDragEventParams::new(kind, to.x, to.y, data.clone())).await?;
            }
        }
        self.dispatch(mouse_event(Mouse::MouseReleased, to, LeftButton::Up)).await?;
        self.tab.session.call(SetInterceptDragsParams::new(false)).await.map(drop)
    }

    async fn dispatch(&self, event: DispatchMouseEventParams) -> BrowserResult {
        unless_gone(self.tab.session.call(event).await).map(drop)
    }
}

fn mouse_event(kind: Mouse, at: Point, button: LeftButton) -> DispatchMouseEventParams {
    let involves_button = button == LeftButton::Down || kind == Mouse::MouseReleased;
    DispatchMouseEventParams {
        button: involves_button.then_some(MouseButton::Left),
        buttons: Some(if button == LeftButton::Down { 1 } else { 0 }),
        click_count: (involves_button && kind != Mouse::MouseMoved).then_some(1),
        ..DispatchMouseEventParams::new(kind, at.x, at.y)
    }
}
