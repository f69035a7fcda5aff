//! A listing in which some skills keep their descriptions at the cost of the others.

use super::format::width;
use super::row::{Detail, Row};
use super::{ListEntry, ListOptions, Listing, list};

/// Does as [`list`], but first sets room aside for the whole text of the entries at the positions in
/// `favoured`, in that order. The first that fits may take any room. The rest stop at half of it.
pub fn list_favouring(entries: &[ListEntry<'_>], favoured: &[usize], options: &ListOptions) -> Listing {
    let cost = |entry: &ListEntry<'_>| Row::new(entry, options).cost(Detail::FULL);
    let never_cut: usize = entries.iter().filter(|entry| entry.never_cut).map(cost).sum();
    let markup = options.format.frame_width() + width(&options.format.count_of_omitted(entries.len()));
    let room = options.budget.saturating_sub(never_cut + markup);
    let (mut entries, mut taken) = (entries.to_vec(), 0);
    for &position in favoured {
        let Some(entry) = entries.get_mut(position).filter(|entry| !entry.never_cut) else { continue };
        let with_it = taken + cost(entry);
        if with_it <= if taken == 0 { room } else { room / 2 } {
            (entry.never_cut, taken) = (true, with_it);
        }
    }
    list(&entries, options)
}
