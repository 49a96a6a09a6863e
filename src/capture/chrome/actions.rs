//! What a visitor does with the mouse and with form controls.

use chromiumoxide::cdp::browser_protocol::dom::SetFileInputFilesParams;
use chromiumoxide::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchDragEventType, DispatchMouseEventParams, DispatchMouseEventType as Mouse,
    InsertTextParams, MouseButton, SetInterceptDragsParams,
};
use serde::de::IgnoredAny;

use super::elements::{Chosen, Needs};
use super::fault::{Outcome, unless_gone};
use super::helpers::helper_call;
use super::settle::HORIZON_AFTER_ACTION;
use super::visit::Visit;
use crate::sources::journey::{Action, Locator};

const DRAG_MOVES: u32 = 5;
const MAX_CHASES: u32 = 5;

impl Visit<'_> {
    pub(super) async fn act(&mut self, locator: &Locator, action: &Action) -> Outcome {
        let needs = match action {
            Action::Click | Action::DoubleClick | Action::SetChecked(_) => Needs::CLICKABLE,
            Action::Hover => Needs::HOVERABLE,
            Action::Fill(_) | Action::Type(_) | Action::Select(_) => Needs::READY,
            Action::Focus => Needs::VISIBLE,
            Action::ScrollIntoView | Action::Upload(_) => Needs::ATTACHED,
        };
        let point = self.choose(locator, needs).await?;
        self.begin_action().await?;
        match action {
            Action::Click => self.click(point, 1).await?,
            Action::DoubleClick => self.click(point, 2).await?,
            Action::Hover => drop(self.move_mouse(point).await?),
            Action::SetChecked(wanted) => return self.set_checked(point, *wanted).await,
            Action::Fill(word) => self.fill(word).await?,
            Action::Type(word) => {
                let text = self.reveal(word)?;
                self.tab.ask::<bool>("elements.beginTyping", (&text, text != *word, false)).await?;
                self.type_keys(&text).await?;
            }
            Action::Select(words) => {
                let values = words.iter().map(|word| self.reveal(word)).collect::<Outcome<Vec<_>>>()?;
                self.tab.ask::<()>("elements.selectOptions", [values]).await?;
            }
            Action::Focus => self.tab.ask("elements.focusChosen", ()).await?,
            Action::ScrollIntoView => {
                self.tab.ask::<IgnoredAny>("elements.revealChosen", ()).await?;
                self.next_frame().await?;
            }
            Action::Upload(names) => self.upload(names).await?,
        }
        self.settle().await
    }

    pub(super) async fn begin_action(&mut self) -> Outcome {
        self.same_document = self.tab.document();
        self.set_horizon(Some(HORIZON_AFTER_ACTION)).await
    }

    /// Scrolling and resizing reach the page's scripts with the next frame.
    pub(super) async fn next_frame(&self) -> Outcome {
        unless_gone(self.tab.ask::<IgnoredAny>("clock.frame", ()).await).map(drop)
    }

    async fn mouse(&self, event: DispatchMouseEventParams) -> Outcome {
        unless_gone(self.tab.session.call(event).await).map(drop)
    }

    /// Moving the mouse can move the element, as when a menu above it closes. Returns where the two met.
    async fn move_mouse(&self, mut point: Chosen) -> Outcome<Chosen> {
        for _ in 0..MAX_CHASES {
            self.mouse(mouse_event(Mouse::MouseMoved, point.x, point.y, 0)).await?;
            match unless_gone(self.tab.ask("elements.followChosen", (point.x, point.y)).await)?.flatten() {
                Some(moved) => point = moved,
                None => return Ok(point),
            }
        }
        Err("it moves away whenever the mouse comes".to_owned().into())
    }

    async fn click(&self, point: Chosen, times: i64) -> Outcome {
        let Chosen { x, y, .. } = self.move_mouse(point).await?;
        for count in 1..=times {
            for (kind, buttons) in [(Mouse::MousePressed, 1), (Mouse::MouseReleased, 0)] {
                let event = mouse_event(kind, x, y, buttons);
                self.mouse(DispatchMouseEventParams { click_count: Some(count), ..event }).await?;
            }
        }
        Ok(())
    }

    async fn set_checked(&mut self, point: Chosen, wanted: bool) -> Outcome {
        if self.tab.ask::<bool>("elements.isChosenChecked", ()).await? != wanted {
            self.click(point, 1).await?;
        }
        self.settle().await?;
        // A box that submits its form takes its document with it.
        if self.tab.document() == self.same_document
            && self.tab.ask::<bool>("elements.isChosenChecked", ()).await? != wanted
        {
            return Err(format!("the click did not {} it", if wanted { "check" } else { "uncheck" }).into());
        }
        Ok(())
    }

    async fn fill(&mut self, word: &str) -> Outcome {
        let text = self.reveal(word)?;
        match self.tab.ask("elements.beginTyping", (&text, text != word, true)).await? {
            false => Ok(()),
            true if text.is_empty() => self.press_chord("Delete").await,
            true => self.tab.session.call(InsertTextParams::new(text)).await.map(drop),
        }
    }

    async fn upload(&self, names: &[String]) -> Outcome {
        let locate = |name: &String| match std::path::absolute(self.settings.folder.join(name)) {
            Ok(path) if path.is_file() => Ok(path.to_string_lossy().into_owned()),
            _ => Err(format!("there is no file {name} beside the journey")),
        };
        let files = names.iter().map(locate).collect::<Result<Vec<_>, _>>()?;
        let object_id = self.remote_element(helper_call("elements.fileInput", [files.len()])).await?;
        let params = SetFileInputFilesParams { object_id, ..SetFileInputFilesParams::new(files) };
        self.tab.session.call(params).await.map(drop)
    }

    pub(super) async fn scroll(&mut self, dx: i32, dy: i32, within: Option<&Locator>) -> Outcome {
        let (x, y) = match within {
            Some(locator) => self.choose(locator, Needs::HOVERABLE).await.map(|point| (point.x, point.y))?,
            None => (f64::from(self.viewport.width) / 2.0, f64::from(self.viewport.height) / 2.0),
        };
        self.begin_action().await?;
        // The compositor scrolls what it last drew, and tells the page a frame later.
        self.next_frame().await?;
        let (delta_x, delta_y) = (Some(dx.into()), Some(dy.into()));
        self.mouse(DispatchMouseEventParams { delta_x, delta_y, ..mouse_event(Mouse::MouseWheel, x, y, 0) }).await?;
        self.next_frame().await?;
        self.next_frame().await?;
        self.settle().await
    }

    pub(super) async fn drag(&mut self, from: &Locator, to: &Locator) -> Outcome {
        self.choose(to, Needs::VISIBLE).await?;
        let start = self.choose(from, Needs::CLICKABLE).await?;
        self.begin_action().await?;
        let session = self.tab.session.clone();
        session.call(SetInterceptDragsParams::new(true)).await?;
        let start = self.move_mouse(start).await?;
        self.mouse(mouse_event(Mouse::MousePressed, start.x, start.y, 1)).await?;
        self.choose(to, Needs::VISIBLE).await?;
        let (x, y): (f64, f64) = self.tab.ask("elements.chosenCentre", ()).await?;
        for part in (1..=DRAG_MOVES).map(|step| f64::from(step) / f64::from(DRAG_MOVES)) {
            let between = |from: f64, to: f64| from + (to - from) * part;
            self.mouse(mouse_event(Mouse::MouseMoved, between(start.x, x), between(start.y, y), 1)).await?;
        }
        self.next_frame().await?;
        if let Some(data) = self.tab.watch.read(|activity| activity.dragged.take()) {
            for kind in [DispatchDragEventType::DragEnter, DispatchDragEventType::DragOver, DispatchDragEventType::Drop]
            {
                session.call(DispatchDragEventParams::new(kind, x, y, data.clone())).await?;
            }
        }
        self.mouse(mouse_event(Mouse::MouseReleased, x, y, 0)).await?;
        session.call(SetInterceptDragsParams::new(false)).await?;
        self.settle().await
    }
}

/// `buttons` is 1 while the left button is held.
fn mouse_event(kind: Mouse, x: f64, y: f64, buttons: i64) -> DispatchMouseEventParams {
    let involves_button = buttons == 1 || kind == Mouse::MouseReleased;
    DispatchMouseEventParams {
        button: involves_button.then_some(MouseButton::Left),
        buttons: Some(buttons),
        click_count: (involves_button && kind != Mouse::MouseMoved).then_some(1),
        ..DispatchMouseEventParams::new(kind, x, y)
    }
}
