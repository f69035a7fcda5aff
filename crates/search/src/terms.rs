//! Weighs the terms of one skill, or of one query.

use bm25::{EmbedderBuilder, TokenEmbedder, Tokenizer};
use twox_hash::XxHash3_64;

use crate::analysis::{Analyzer, in_words};
use crate::file_kinds;

/// The hash of an analysed word.
pub(crate) type Term = u64;

/// Makes terms. The `bm25` crate's own hash gives the same term to many words such as `ticket0012`.
struct TermHash;

impl TokenEmbedder for TermHash {
    type EmbeddingSpace = Term;

    fn embed(word: &str) -> Term {
        term_of(word)
    }
}

pub(crate) fn term_of(word: &str) -> Term {
    XxHash3_64::oneshot(word.as_bytes())
}

/// The searchable text of a skill. A field that it lacks is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fields<'a> {
    /// Its name, and any aliases after it, with spaces between them.
    pub name: &'a str,
    /// What it does.
    pub description: &'a str,
    /// When to use it.
    pub when_to_use: &'a str,
    /// Its instructions.
    pub body: &'a str,
}

impl Fields<'_> {
    /// Returns the text that stands for the skill's meaning. Adding the body's start ranks no better.
    pub fn summary(&self) -> String {
        format!("{}: {} {}", in_words(self.name), self.description, self.when_to_use)
    }
}

/// A skill's weighted terms. Making them is most of the cost of indexing, and needs no index.
#[derive(Clone, Debug)]
pub struct Terms(pub(crate) Vec<(Term, f32)>);

/// How one field counts.
///
/// Its length is judged against a fixed typical length rather than the catalog's mean, so that a skill's
/// weights stay right however the others change.
struct Weighting {
    boost: f32,
    typical_terms: f32,
    /// BM25's `k1`: how long repeating a term keeps adding to its weight.
    saturation: f32,
    /// BM25's `b`: how far a long field is marked down.
    length_penalty: f32,
}

const NAME: Weighting = Weighting { boost: 1.5, typical_terms: 2.5, saturation: 1.2, length_penalty: 0.5 };
const SUMMARY: Weighting =
    Weighting { boost: 1.0, typical_terms: 25.0, saturation: 1.2, length_penalty: 0.75 };
const BODY: Weighting = Weighting { boost: 0.7, typical_terms: 800.0, saturation: 4.0, length_penalty: 0.9 };

/// A shorter body is weighed as if it were this long, or a passing word in it would outweigh a description.
const SHORTEST_BODY_BYTES: f32 = 2400.0;

/// How long repeating a term in a query keeps adding to its weight.
const QUERY_SATURATION: f32 = 4.0;

impl Terms {
    /// Analyses a skill's fields.
    pub fn of(fields: &Fields<'_>) -> Self {
        let summary = [fields.description, fields.when_to_use].join("\n");
        let mut terms = NAME.weigh(fields.name);
        terms.extend(SUMMARY.weigh(&summary));
        let shortness = (fields.body.len() as f32 / SHORTEST_BODY_BYTES).min(1.0);
        terms.extend(Weighting { typical_terms: BODY.typical_terms * shortness, ..BODY }.weigh(fields.body));
        terms.extend(file_kinds::of_names(fields.name));
        Self(add_up(terms))
    }
}

impl Weighting {
    fn weigh(&self, text: &str) -> Vec<(Term, f32)> {
        let embedder = EmbedderBuilder::<TermHash, Analyzer>::with_avgdl(self.typical_terms)
            .k1(self.saturation)
            .b(self.length_penalty)
            .build();
        // The embedding repeats a term, with its whole weight, for each time that it occurs.
        let mut terms: Vec<_> =
            embedder.embed(text).iter().map(|term| (term.index, self.boost * term.value)).collect();
        terms.sort_unstable_by_key(|&(term, _)| term);
        terms.dedup_by_key(|&mut (term, _)| term);
        terms
    }
}

/// The distinct terms of a query. One that occurs once weighs 1.
pub(crate) fn of_query(query: &str) -> Vec<(Term, f32)> {
    let mut terms = add_up(Analyzer.tokenize(query).iter().map(|term| (term_of(term), 1.0)).collect());
    for (_, count) in &mut terms {
        *count *= (QUERY_SATURATION + 1.0) / (QUERY_SATURATION + *count);
    }
    terms
}

fn add_up(mut terms: Vec<(Term, f32)>) -> Vec<(Term, f32)> {
    terms.sort_by_key(|&(term, _)| term);
    terms
        .chunk_by(|left, right| left.0 == right.0)
        .map(|same| (same[0].0, same.iter().map(|term| term.1).sum()))
        .collect()
}
