//! How controls look when they have the focus and when they are hovered.

use serde::Deserialize;

use super::operating::prepare;
use super::{Control, Gesture, call};
use crate::browser::{BrowserResult, Page, Point};
use crate::capture::facts::Fact;
use crate::capture::model::{Content, Node, SectionKind};
use crate::capture::visit::Visit;
use crate::sources::states::StateName;

/// Two sections for each of the visit's controls, in their order: with the focus, and hovered.
pub const FACT: Fact = Fact::of_the_document(|visit| Box::pin(read(visit)));
pub const SECTIONS_OF_A_CONTROL: usize = 2;

/// See `read` in `looks.js`.
#[derive(Deserialize)]
struct Look {
    styles: Vec<(String, String)>,
    /// Its colours, if its text is lost against its background.
    unreadable: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Focusing {
    at_rest: Look,
    /// `None` if it does not take the focus.
    focused: Option<Look>,
    /// By its own look, by that of an element nearby, or by a caret.
    shows_focus: bool,
}

async fn read(visit: &mut Visit<'_>) -> BrowserResult {
    let controls = visit.controls.clone();
    prepare(&mut visit.page).await?;
    // All get the focus before the mouse comes, which would change how they show it.
    let mut focusings = Vec::new();
    for control in &controls {
        focusings.push(focus(&visit.page, control).await?);
    }
    let window_state = visit.state_name.clone();
    for (control, focusing) in controls.iter().zip(focusings) {
        let (at_rest, focused) = focusing.unzip();
        let hovered = match &at_rest {
            Some(at_rest) => hover(&visit.page, control).await?.map(|look| field(control, at_rest, &look, "")),
            None => None,
        };
        for (action, phrase, field) in [("focus", "on focus", focused.flatten()), ("hover", "on hover", hovered)] {
            visit.state_name = window_state.then(StateName::new(action, phrase, control.journey_line(action)));
            visit.record("looks", 0, SectionKind::Looks, Content::Fields(field.into_iter().collect()));
        }
    }
    visit.state_name = window_state;
    visit.page.move_mouse(Point::OUTSIDE).await
}

/// Gives how the control looks at rest, and its field if it takes the focus.
async fn focus(page: &Page<'_>, control: &Control) -> BrowserResult<Option<(Look, Option<Node>)>> {
    let Some(Focusing { at_rest, focused, shows_focus }) = call(page, "looks.focusOn", [control]).await? else {
        return Ok(None);
    };
    let Some(focused) = focused else { return Ok(Some((at_rest, None))) };
    page.press_chord("Tab").await?;
    let harm = if call(page, "looks.hasKeptFocus", ()).await? {
        "trap"
    } else if !shows_focus {
        "no-ring"
    } else {
        ""
    };
    let field = field(control, &at_rest, &focused, harm);
    Ok(Some((at_rest, Some(field))))
}

async fn hover(page: &Page<'_>, control: &Control) -> BrowserResult<Option<Look>> {
    let point: Option<Point> = call(page, "looks.aimAt", [control]).await?;
    let Some(point) = point.filter(|_| control.is_safe_for(Gesture::Hover)) else { return Ok(None) };
    page.move_mouse(point).await?;
    call(page, "looks.hovered", ()).await
}

/// Its value is the word for its harm, if any. Each child is a style, with its value `at-rest` as an attribute.
fn field(control: &Control, at_rest: &Look, look: &Look, harm: &str) -> Node {
    let style = |(name, value): &(String, String)| {
        let was = at_rest.styles.iter().find(|(other, _)| other == name).map(|(_, value)| value.clone());
        Node { attrs: vec![("at-rest".into(), was.unwrap_or_default())], ..Node::new("style", name).with_value(value) }
    };
    let unreadable = look.unreadable.clone().filter(|_| at_rest.unreadable.is_none());
    let mut field = control.field(if unreadable.is_some() { "unreadable" } else { harm });
    field.attrs.push(("detail".into(), unreadable.unwrap_or_default()));
    field.with_children(look.styles.iter().map(style))
}
