//! Follows a paginated list to its end, or to a limit.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::connection::{Failure, Session};
use crate::limits::{MAX_LISTED_ITEMS, MAX_LISTING_BYTES, MAX_PAGES, weight};

const MAX_FRESHNESS: Duration = Duration::from_secs(24 * 3600);

/// One of the protocol's lists.
pub(crate) struct List {
    pub(crate) method: &'static str,
    /// The field of the result that holds the items.
    pub(crate) field: &'static str,
    pub(crate) params: Value,
}

/// How a list ended.
pub(crate) struct Ending {
    /// How long the server says that the list stays true.
    pub(crate) fresh_for: Duration,
    /// Why the rest was not read, if it was not.
    pub(crate) cut_short: Option<String>,
}

impl List {
    pub(crate) fn new(method: &'static str, field: &'static str) -> Self {
        Self { method, field, params: json!({}) }
    }

    /// Hands each item to `take`. `limit` is for each page.
    pub(crate) async fn read(
        mut self,
        session: &Session,
        limit: Duration,
        mut take: impl FnMut(Value),
    ) -> Result<Ending, Failure> {
        let Self { method, field, .. } = self;
        let mut cursors = HashSet::new();
        let (mut items_left, mut bytes) = (MAX_LISTED_ITEMS, 0);
        let mut fresh_for = MAX_FRESHNESS;
        let cut_short = loop {
            let mut page = session.request(method, self.params.clone(), limit).await?;
            bytes += weight(&page);
            fresh_for = fresh_for.min(Duration::from_millis(page["ttlMs"].as_u64().unwrap_or(0)));
            let Some(Value::Array(items)) = page.get_mut(field).map(Value::take) else {
                return Err(Failure::bad_answer(format!("its answer to {method} has no `{field}` list")));
            };
            let count = items.len();
            items.into_iter().take(items_left).for_each(&mut take);
            if count > items_left {
                break Some(format!("has over {MAX_LISTED_ITEMS} items"));
            }
            items_left -= count;

            let cursor = match &page["nextCursor"] {
                Value::Null => break None,
                Value::String(cursor) => cursor,
                _ => break Some("has a cursor that is not a string".to_owned()),
            };
            if !cursors.insert(cursor.clone()) {
                break Some("repeats a cursor".to_owned());
            } else if cursors.len() >= MAX_PAGES {
                break Some(format!("has over {MAX_PAGES} pages"));
            } else if bytes > MAX_LISTING_BYTES {
                break Some(format!("has over {} MiB", MAX_LISTING_BYTES >> 20));
            }
            self.params["cursor"] = cursor.as_str().into();
        };
        Ok(Ending { fresh_for, cut_short: cut_short.map(|why| format!("its {method} {why}")) })
    }
}
