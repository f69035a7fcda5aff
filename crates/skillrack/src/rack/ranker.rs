//! A host's own ranking.

use super::Skill;
use crate::types::BoxFuture;

/// What a [`Ranker`] is asked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RankRequest<'a> {
    /// A few words, or a whole task description.
    pub query: &'a str,
    /// The skills that the caller may invoke.
    pub skills: &'a [Skill],
    /// The built-in score of each of `skills`. One that does not match has 0 or less.
    pub scores: &'a [f32],
    /// How many of the best will be used. More may be returned.
    pub limit: usize,
}

impl<'a> RankRequest<'a> {
    /// Makes a request with no scores, as for a test of a ranker.
    pub fn new(query: &'a str, skills: &'a [Skill], limit: usize) -> Self {
        Self { query, skills, scores: &[], limit }
    }

    /// Sets the built-in scores.
    #[must_use]
    pub fn with_scores(self, scores: &'a [f32]) -> Self {
        Self { scores, ..self }
    }
}

/// Has the last word on how skills rank for a query. It may adjust the built-in scores, or ignore them.
///
/// ```
/// use skillrack::{BoxFuture, RankRequest, Ranker};
///
/// struct ProjectFirst;
///
/// impl Ranker for ProjectFirst {
///     fn rank<'a>(&'a self, request: RankRequest<'a>) -> BoxFuture<'a, Result<Vec<(usize, f32)>, String>> {
///         let weight = |index: usize| if request.skills[index].source() == "project" { 1.5 } else { 1.0 };
///         let matching = request.scores.iter().enumerate().filter(|(_, score)| **score > 0.0);
///         Box::pin(std::future::ready(Ok(matching.map(|(index, score)| (index, score * weight(index))).collect())))
///     }
/// }
/// let builder = skillrack::Rack::builder(".").ranker(ProjectFirst);
/// ```
pub trait Ranker: Send + Sync {
    /// Returns the index and the score of each of the request's skills that fits, in any order.
    /// An error is logged, and the built-in scores answer instead.
    fn rank<'a>(&'a self, request: RankRequest<'a>) -> BoxFuture<'a, Result<Vec<(usize, f32)>, String>>;

    /// Returns the least score that is worth a [suggestion](crate::Session::suggest), if this ranker
    /// has a scale of its own. By default there are suggestions if its best score, or the best
    /// built-in one, reaches the built-in floor.
    fn floor(&self) -> Option<f32> {
        None
    }
}
