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
    /// How many of the best will be used. More may be returned.
    pub limit: usize,
}

impl<'a> RankRequest<'a> {
    /// Makes a request, as for a test of a ranker.
    pub fn new(query: &'a str, skills: &'a [Skill], limit: usize) -> Self {
        Self { query, skills, limit }
    }
}

/// Ranks skills for a query, in place of the built-in index.
///
/// ```
/// use skillrack::{BoxFuture, RankRequest, Ranker};
///
/// struct ByName;
///
/// impl Ranker for ByName {
///     fn rank<'a>(&'a self, request: RankRequest<'a>) -> BoxFuture<'a, Result<Vec<(usize, f32)>, String>> {
///         let named = request.skills.iter().enumerate().filter(|(_, skill)| request.query.contains(skill.name()));
///         Box::pin(std::future::ready(Ok(named.map(|(index, _)| (index, 1.0)).collect())))
///     }
/// }
/// let builder = skillrack::Rack::builder(".").ranker(ByName);
/// ```
pub trait Ranker: Send + Sync {
    /// Returns the index and the score of each of the request's skills that fits, in any order.
    /// An error is logged, and the built-in index answers instead.
    fn rank<'a>(&'a self, request: RankRequest<'a>) -> BoxFuture<'a, Result<Vec<(usize, f32)>, String>>;
}
