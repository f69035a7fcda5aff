//! Changing a list of skills, and storing its index.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use skillrack_search::{
    FORMAT_VERSION, Fields, Segment, Segments, Terms, WordIndex, best, key_of, word_scores,
};

const WORDS: &[&str] = &["lint ", "deploy ", "pdf ", "a.pdf ", "review ", "the ", "数据库", "テスト"];

/// Indexes what `stored` lacks of `texts`, and counts that.
fn updated(stored: &Segments, texts: &[String]) -> (WordIndex, usize) {
    let (keys, known): (Vec<_>, _) =
        (texts.iter().map(|it| key_of(&[it.as_bytes()])).collect(), stored.keys());
    let new = keys.iter().zip(texts).filter(|(key, _)| !known.contains(key));
    let added: Vec<_> = new.map(|(key, text)| Segment::of(vec![(*key, Terms::of(&fields(text)))])).collect();
    (WordIndex::new(&keys, stored, &added), added.len())
}

fn fields(text: &str) -> Fields<'_> {
    Fields { name: text, description: text, when_to_use: "", body: text }
}

fn found(index: &WordIndex, query: &str) -> Vec<usize> {
    best(&word_scores(&[index], query), usize::MAX).into_iter().map(|(position, _)| position).collect()
}

fn through_bytes(segment: &Segment) -> Arc<Segment> {
    Arc::new(Segment::from_bytes(segment.as_bytes().to_vec()).unwrap_or_default())
}

#[test]
fn one_edit_analyses_one_skill_and_leaves_the_main_segment_alone() {
    let mut texts: Vec<_> = (0..40).map(|number| format!("ticket{number}")).collect();
    let (first, _) = updated(&Segments::default(), &texts);
    texts[7] = "format".into();
    let (second, analysed) = updated(first.segments(), &texts);
    assert_eq!((analysed, found(&second, "ticket7"), found(&second, "format")), (1, vec![], vec![7]));
    assert!(Arc::ptr_eq(&first.segments().main, &second.segments().main));
}

#[test]
fn endless_edits_do_not_grow_the_index() {
    let mut texts: Vec<_> = (0..40).map(|number| format!("ticket{number}")).collect();
    let mut stored = Segments::default();
    for edit in 0..400 {
        texts[edit % 40] = format!("edit{edit}");
        stored = updated(&stored, &texts).0.segments().clone();
        assert!(stored.keys().len() <= 45, "{} after {edit}", stored.keys().len());
    }
}

#[test]
fn a_change_to_the_stored_form_raises_its_version() {
    let skill =
        Fields {
            name: "pdf-forms", description: "Filling in PDFs", when_to_use: "数据库", body: "parseXML"
        };
    let stored = key_of(&[WordIndex::of(&[skill]).segments().main.as_bytes(), skill.summary().as_bytes()]);
    assert_eq!((FORMAT_VERSION, stored as u32), (1, 1_566_597_232));
}

#[test]
fn several_lists_score_as_one_catalog() {
    let skills = ["review code", "review prose", "tune kafka", "review plans"].map(fields);
    let [first, second, whole] = [&skills[..1], &skills[1..], &skills].map(WordIndex::of);
    assert_eq!(word_scores(&[&first, &second], "review kafka"), word_scores(&[&whole], "review kafka"));
}

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(WORDS), 0..6).prop_map(|words| words.concat())
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_changes_give_the_scores_of_a_fresh_index(
        mut texts in prop::collection::vec(text(), 0..30),
        changes in prop::collection::vec((0..30usize, prop::option::of(text())), 0..12),
        query in text(),
    ) {
        let mut stored = Segments::default();
        for (at, change) in changes {
            texts.splice(at.min(texts.len())..(at + 1).min(texts.len()), change);
            let (index, _) = updated(&stored, &texts);
            let fresh = WordIndex::of(&texts.iter().map(|text| fields(text)).collect::<Vec<_>>());
            prop_assert_eq!(word_scores(&[&index], &query), word_scores(&[&fresh], &query));
            let Segments { main, recent } = index.segments();
            stored = Segments { main: through_bytes(main), recent: through_bytes(recent) };
        }
    }

    #[test]
    fn no_damage_to_a_segment_causes_a_panic(at in any::<prop::sample::Index>(), byte: u8, cut in 0..40usize) {
        let mut texts = WORDS.iter().map(ToString::to_string).collect::<Vec<_>>();
        let mut bytes = updated(&Segments::default(), &texts).0.segments().main.as_bytes().to_vec();
        *at.get_mut(&mut bytes) = byte;
        bytes.truncate(bytes.len() - cut);
        let main = Segment::from_bytes(bytes).unwrap_or_default().into();
        texts.extend(["one".into(), "two".into()]);
        let (index, _) = updated(&Segments { main, ..Segments::default() }, &texts);
        prop_assert_eq!(word_scores(&[&index], &WORDS.concat()).len(), texts.len());
    }
}
