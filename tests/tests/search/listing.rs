//! A listing that is fitted to the user's message.

use skillrack::{Budget, ListingFormat};
use skillrack_tests::Sandbox;

use crate::{describe, open};

const ABOUT: &str =
    "Extract the totals from invoices, and check each against the ledger before it is booked.";
const MESSAGE: &str = "What do these invoices add up to?";

fn crowd() -> Sandbox {
    let sandbox = Sandbox::new();
    for n in 0..40 {
        describe(
            &sandbox,
            &format!("chore-{n}"),
            "Tidy one of the many corners of this house, slowly and with care.",
        );
    }
    describe(&sandbox, "totals", ABOUT);
    sandbox
}

#[tokio::test]
async fn over_budget_the_skill_that_fits_the_message_keeps_its_description() {
    let sandbox = crowd();
    let session = open(&sandbox).await;
    for (format, widths) in
        [(ListingFormat::Lines, [250, 700, 2000]), (ListingFormat::Xml, [500, 1500, 4000])]
    {
        for width in widths {
            assert!(!session.listing_as(Budget::width(width), format).text.contains(ABOUT));
            let listing = session.listing_for(MESSAGE, Budget::width(width), format).await;
            assert!(listing.text.contains(ABOUT) && listing.used <= width, "{listing:?}");
        }
    }
    let too_narrow = session.listing_for(MESSAGE, Budget::width(90), ListingFormat::Lines).await;
    assert!(too_narrow.used <= 90, "{too_narrow:?}");
}

#[tokio::test]
async fn within_budget_the_message_changes_nothing_and_costs_no_search() {
    let sandbox = crowd();
    let session = sandbox.rack().search_cache(true).open().await.unwrap().session();
    let budget = Budget::width(100_000);
    assert_eq!(session.listing_for(MESSAGE, budget, ListingFormat::Lines).await, session.listing(budget));
    assert!(!sandbox.path("home/.cache/skillrack/search").exists());
}

#[test]
fn the_program_takes_the_message() {
    let sandbox = crowd();
    let prompt = |more: &[&str]| {
        sandbox.run(&[&["--without", "bundled", "prompt", "--context-tokens", "20000"], more].concat())
    };
    assert!(prompt(&[]).stdout.contains("totals") && !prompt(&[]).stdout.contains(ABOUT));
    assert!(prompt(&["--for", MESSAGE]).stdout.contains(ABOUT));
}

#[tokio::test]
async fn long_names_with_one_start_are_still_listed_as_in_a_dictionary() {
    let sandbox = Sandbox::new();
    let names = ["", "_b", "-a", "A", "b", "C"].map(|end| format!("a-name-whose-start-is-very-long{end}"));
    names.iter().for_each(|name| describe(&sandbox, name, "A chore."));
    let listing = open(&sandbox).await.listing(Budget::width(9_000));
    assert_eq!(Vec::from_iter(listing.entries.iter().map(|entry| entry.name.clone())), names);
}
