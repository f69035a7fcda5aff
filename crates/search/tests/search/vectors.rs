//! The table of vectors.

use skillrack_search::{Key, Vector, Vectors};

fn table(rows: &[[f32; 2]]) -> Vectors {
    let mut vectors = Vectors::new(2);
    (0..).zip(rows).for_each(|(key, row)| vectors.push(key, &Vector::of(row)));
    vectors
}

#[test]
fn three_times_the_cosine_is_added_in_the_order_asked_for() {
    let stored = table(&[[5.0, 0.0], [0.0, 0.1], [-3.0, 4.0], [0.0, 0.0]]).as_bytes().to_vec();
    let vectors = Vectors::from_bytes(stored, 2).unwrap().arranged(&[2, 0, 0, 1, 3]).unwrap();
    let mut scores = [1.0; 5];
    vectors.add_scores(&Vector::of(&[2.0, 0.0]), &mut scores);
    assert_eq!(scores.map(|score| (score * 10.0).round() / 10.0), [-0.8, 4.0, 4.0, 1.0, 1.0]);
}

#[test]
fn a_table_that_lacks_a_row_is_cut_or_is_for_another_model_is_refused() {
    let stored = table(&[[1.0, 0.0]]).as_bytes().to_vec();
    assert!(Vectors::from_bytes(stored[..stored.len() - 1].to_vec(), 2).is_none());
    assert!(Vectors::from_bytes(stored, 3).is_none());
    assert!(table(&[[1.0, 0.0]]).arranged(&[0, 1]).is_none());
}

#[test]
fn unused_rows_are_kept_up_to_a_bound() {
    let keys = table(&[[1.0, 0.0]; 3000]).arranged(&[2999]).unwrap().keys();
    assert!(keys.len() == 1025 && keys.contains(&(2999 as Key)));
}
