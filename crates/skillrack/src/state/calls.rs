//! The calls of this turn that a host may make again: what their hooks said, and what the user was asked.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::LastingApproval;
use crate::hooks::HookOutcome;
use crate::types::{Approval, OpenRequest};

/// Past this the oldest call is forgotten, so that its hooks fire and its question is asked again.
const MAX_CALLS: usize = 1000;

/// What each hook said, by a digest of the hook and its input.
pub(crate) type HookResults = BTreeMap<String, HookOutcome>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Calls(VecDeque<CallRecord>);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CallRecord {
    /// A digest of the call's id, tool and input.
    key: String,
    hooks: HookResults,
    question: Option<Question>,
    answer: Option<Answer>,
}

/// An open request, with what a yes to it would mean.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Question {
    pub(crate) request: OpenRequest,
    /// A digest of each thing that is asked about.
    pub(crate) covers: BTreeSet<String>,
    pub(crate) lasting: LastingApproval,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Answer {
    pub(crate) approval: Approval,
    pub(crate) covers: BTreeSet<String>,
}

impl Calls {
    pub(crate) fn hook_results(&self, key: &str) -> HookResults {
        self.0.iter().find(|call| call.key == key).map(|call| call.hooks.clone()).unwrap_or_default()
    }

    pub(crate) fn add_hook_results(&mut self, key: &str, results: &HookResults) {
        if !results.is_empty() {
            self.change(key, |call| call.hooks.extend(results.clone()));
        }
    }

    /// Returns the answer that this call was given. With `uses_it_up`, no later call gets it.
    pub(crate) fn answer_for(&mut self, key: &str, uses_it_up: bool) -> Option<Answer> {
        let answer = &mut self.0.iter_mut().find(|call| call.key == key)?.answer;
        if uses_it_up { answer.take() } else { answer.clone() }
    }

    /// Leaves a question open. Returns the earlier request if the same one is open already.
    pub(crate) fn ask(&mut self, key: &str, question: Question) -> OpenRequest {
        self.change(key, |call| {
            call.answer = None;
            call.question.take_if(|open| open.covers != question.covers);
            call.question.get_or_insert(question).request.clone()
        })
    }

    pub(crate) fn open_requests(&self) -> impl Iterator<Item = &OpenRequest> {
        self.0.iter().filter_map(|call| call.question.as_ref()).map(|question| &question.request)
    }

    /// Closes a request, with the user's answer or with none.
    pub(crate) fn close(&mut self, request: &str, approval: Option<Approval>) -> Option<Question> {
        self.0.iter_mut().find_map(|call| {
            let question = call.question.take_if(|question| question.request.id == request)?;
            call.answer = approval.map(|approval| Answer { approval, covers: question.covers.clone() });
            Some(question)
        })
    }

    /// Closes the call's request, which a rule or a hook has settled meanwhile.
    pub(crate) fn withdraw_question(&mut self, key: &str) {
        self.0.iter_mut().filter(|call| call.key == key).for_each(|call| call.question = None);
    }

    pub(crate) fn forget(&mut self, key: &str) {
        self.0.retain(|call| call.key != key);
    }

    /// Forgets the calls whose key starts with this.
    pub(crate) fn forget_all(&mut self, prefix: &str) {
        self.0.retain(|call| !call.key.starts_with(prefix));
    }

    fn change<T>(&mut self, key: &str, change: impl FnOnce(&mut CallRecord) -> T) -> T {
        if let Some(known) = self.0.iter_mut().find(|call| call.key == key) {
            return change(known);
        }
        let mut new = CallRecord { key: key.to_owned(), ..CallRecord::default() };
        let outcome = change(&mut new);
        if self.0.len() >= MAX_CALLS {
            self.0.pop_front();
        }
        self.0.push_back(new);
        outcome
    }
}
