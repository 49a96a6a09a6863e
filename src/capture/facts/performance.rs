//! `performance`: how fast the page was, and whether that is within its budgets.

use std::collections::BTreeMap;

use crate::browser::{BrowserResult, Page};
use crate::sources::journey::PerformanceKind;

pub async fn read(page: &Page<'_>, kind: PerformanceKind, budgets: &[(String, f64)]) -> BrowserResult<String> {
    let (readings, names): (BTreeMap<String, Option<f64>>, _) = if kind == PerformanceKind::Metrics {
        (page.metrics().await?.into_iter().map(|(name, value)| (name, Some(value))).collect(), None)
    } else {
        // A paint is timed once it has reached the screen.
        for _ in 0..3 {
            page.next_frame().await?;
        }
        let readings = page.call::<Option<_>>("readPerformance", ()).await?.ok_or("no page is open".to_owned())?;
        (readings, kind.readings())
    };
    let show = |name: &str, value: Option<f64>| match value {
        None => "-".to_owned(),
        Some(value) if name == "cls" => format!("{}", (value * 1e4).round() / 1e4),
        Some(value) => format!("{}{}", (value * 10.0).round() / 10.0, if names.is_some() { "ms" } else { "" }),
    };
    let value_of = |name: &str| readings.get(name).copied().flatten();
    if budgets.is_empty() {
        let names: Vec<&str> = names.map_or_else(|| readings.keys().map(String::as_str).collect(), <[_]>::to_vec);
        return Ok(names
            .iter()
            .map(|name| format!("{name}: {}", show(name, value_of(name))))
            .collect::<Vec<_>>()
            .join("\n"));
    }
    let check = |(name, limit): &(String, f64)| match value_of(name) {
        Some(value) if value <= *limit => Ok(format!("{name} ok (<= {})", show(name, Some(*limit)))),
        None => Err(format!("the page has no {name} reading")),
        over => Err(format!("{name} is {}, over its budget of {}", show(name, over), show(name, Some(*limit)))),
    };
    Ok(budgets.iter().map(check).collect::<Result<Vec<_>, _>>()?.join("\n"))
}
