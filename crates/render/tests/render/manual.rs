//! The examples in docs/rendering.md.

use skillrack_render::Dialect;

use crate::support::command;

#[test]
fn the_table_of_quoting_gives_the_real_commands() {
    let lines = include_str!("../../../../docs/rendering.md").lines();
    let table = lines.skip_while(|line| !line.starts_with("| Command |")).take_while(|line| !line.is_empty());
    let rows: Vec<Vec<_>> =
        table.skip(2).map(|row| row.split('|').map(|cell| cell.trim().trim_matches('`')).collect()).collect();
    assert!(!rows.is_empty());
    for row in rows {
        assert_eq!(command(row[1], Dialect::Bash, row[2]).as_deref().unwrap_or("refused"), row[3]);
    }
}

#[test]
fn the_table_of_evaluators_says_what_is_refused() {
    let lines = include_str!("../../../../docs/rendering.md").lines();
    let table = lines.skip_while(|line| !line.ends_with("any text? |")).skip(2);
    let rows: Vec<_> = table.map_while(|row| row.strip_prefix("| `")?.split_once("` | ")).collect();
    assert!(!rows.is_empty());
    for (code, answer) in rows {
        assert_eq!(
            command(&code.replace(r"\|", "|"), Dialect::Bash, "a;b").is_ok(),
            answer.starts_with("Yes"),
            "{code}"
        );
    }
}
