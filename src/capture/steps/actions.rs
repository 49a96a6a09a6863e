//! What a visitor does with the mouse, the keyboard and form controls.

use serde::de::IgnoredAny;

use crate::browser::{BrowserResult, HORIZON_AFTER_ACTION, Page, Point, unless_gone};
use crate::capture::locate::{Needs, choose};
use crate::capture::visit::Visit;
use crate::sources::journey::{Action, Locator};

const MAX_CHASES: u32 = 5;

pub async fn act(visit: &mut Visit<'_>, locator: &Locator, action: &Action) -> BrowserResult {
    let needs = match action {
        Action::Click | Action::DoubleClick | Action::SetChecked(_) => Needs::CLICKABLE,
        Action::Hover => Needs::HOVERABLE,
        Action::Fill(_) | Action::Type(_) | Action::Select(_) => Needs::READY,
        Action::Focus => Needs::VISIBLE,
        Action::ScrollIntoView | Action::Upload(_) => Needs::ATTACHED,
    };
    let point = choose(visit, locator, needs).await?;
    begin_action(visit).await?;
    let page = &visit.page;
    match action {
        Action::Click => click(page, point, 1).await?,
        Action::DoubleClick => click(page, point, 2).await?,
        Action::Hover => drop(reach(page, point).await?),
        Action::SetChecked(wanted) => return set_checked(visit, point, *wanted).await,
        Action::Fill(word) => fill(visit, word).await?,
        Action::Type(word) => {
            let text = visit.resolve(word)?;
            page.call_chosen::<bool>("beginTyping", (&text, text != *word, false)).await?;
            page.type_keys(&text).await?;
        }
        Action::Select(words) => {
            let values = words.iter().map(|word| visit.resolve(word)).collect::<BrowserResult<Vec<_>>>()?;
            page.call_chosen::<()>("selectOptions", [values]).await?;
        }
        Action::Focus => page.call_chosen("focusChosen", ()).await?,
        Action::ScrollIntoView => {
            page.call_chosen::<IgnoredAny>("revealChosen", ()).await?;
            page.next_frame().await?;
        }
        Action::Upload(names) => upload(visit, names).await?,
    }
    visit.page.settle().await
}

async fn begin_action(visit: &mut Visit<'_>) -> BrowserResult {
    visit.same_document = visit.page.document();
    visit.page.set_horizon(Some(HORIZON_AFTER_ACTION)).await
}

/// Moving the mouse can move the chosen element, as when a menu above it closes. Returns where the two met.
async fn reach(page: &Page<'_>, mut point: Point) -> BrowserResult<Point> {
    for _ in 0..MAX_CHASES {
        page.move_mouse(point).await?;
        match unless_gone(page.follow_chosen(point).await)?.flatten() {
            Some(moved) => point = moved,
            None => return Ok(point),
        }
    }
    Err("it moves away whenever the mouse comes".to_owned().into())
}

async fn click(page: &Page<'_>, point: Point, times: i64) -> BrowserResult {
    page.click(reach(page, point).await?, times).await
}

async fn set_checked(visit: &mut Visit<'_>, point: Point, wanted: bool) -> BrowserResult {
    let page = &mut visit.page;
    if page.call_chosen::<bool>("isChosenChecked", ()).await? != wanted {
        click(page, point, 1).await?;
    }
    page.settle().await?;
    // A box that submits its form takes its document with it.
    if page.document() == visit.same_document && page.call_chosen::<bool>("isChosenChecked", ()).await? != wanted {
        return Err(format!("the click did not {} it", if wanted { "check" } else { "uncheck" }).into());
    }
    Ok(())
}

async fn fill(visit: &Visit<'_>, word: &str) -> BrowserResult {
    let text = visit.resolve(word)?;
    match visit.page.call_chosen("beginTyping", (&text, text != word, true)).await? {
        false => Ok(()),
        true if text.is_empty() => visit.page.press_chord("Delete").await,
        true => visit.page.insert_text(text).await,
    }
}

async fn upload(visit: &Visit<'_>, names: &[String]) -> BrowserResult {
    let locate = |name: &String| match std::path::absolute(visit.folder.join(name)) {
        Ok(path) if path.is_file() => Ok(path.to_string_lossy().into_owned()),
        _ => Err(format!("there is no file {name} beside the journey")),
    };
    visit.page.upload(names.iter().map(locate).collect::<Result<_, _>>()?).await
}

pub async fn scroll(visit: &mut Visit<'_>, dx: i32, dy: i32, within: Option<&Locator>) -> BrowserResult {
    let viewport = visit.page.window().viewport;
    let point = match within {
        Some(locator) => choose(visit, locator, Needs::HOVERABLE).await?,
        None => Point { x: f64::from(viewport.width) / 2.0, y: f64::from(viewport.height) / 2.0 },
    };
    begin_action(visit).await?;
    visit.page.turn_wheel(point, dx, dy).await?;
    visit.page.settle().await
}

pub async fn drag(visit: &mut Visit<'_>, from: &Locator, to: &Locator) -> BrowserResult {
    choose(visit, to, Needs::VISIBLE).await?;
    let start = choose(visit, from, Needs::CLICKABLE).await?;
    begin_action(visit).await?;
    let start = reach(&visit.page, start).await?;
    visit.page.begin_drag(start).await?;
    choose(visit, to, Needs::VISIBLE).await?;
    let [x, y, width, height] = visit.page.chosen_box().await?;
    visit.page.end_drag(start, Point { x: x + width / 2.0, y: y + height / 2.0 }).await?;
    visit.page.settle().await
}

pub async fn press(visit: &mut Visit<'_>, chord: &str) -> BrowserResult {
    begin_action(visit).await?;
    visit.page.press_chord(chord).await?;
    visit.page.settle().await
}

pub async fn type_keys(visit: &mut Visit<'_>, word: &str) -> BrowserResult {
    let text = visit.resolve(word)?;
    begin_action(visit).await?;
    visit.page.type_keys(&text).await?;
    visit.page.settle().await
}

pub async fn insert_text(visit: &mut Visit<'_>, word: &str) -> BrowserResult {
    let text = visit.resolve(word)?;
    begin_action(visit).await?;
    visit.page.insert_text(text).await?;
    visit.page.settle().await
}
