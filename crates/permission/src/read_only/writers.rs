//! The files that the usual programs change, so that `Edit` restrictions hold for them.

use crate::options::Options;
use crate::shell::word::Word;

/// The words that name what the program with this name writes, replaces or removes.
pub(super) fn changed_files(name: &str, words: &[Word]) -> Vec<Word> {
    let options = match name {
        "cp" | "install" | "ln" | "mv" => Options::new("t:m:o:g:S:", "target-directory:"),
        "git" => Options::new("", "output:"),
        "sed" => Options::new("nErsuzi?e:f:", "in-place? expression: file:"),
        "sort" => Options::new("bcCdfghiMnrRsuVzk:t:o:", "output:"),
        "touch" => Options::new("d:r:t:", ""),
        "truncate" => Options::new("s:r:", ""),
        "dd" | "mkdir" | "rm" | "rmdir" | "shred" | "tee" | "uniq" | "unlink" => Options::new("", ""),
        _ => return Vec::new(),
    };
    let arguments = options.read(words);
    let mut operands: Vec<Word> = arguments.operands.iter().map(|&word| word.clone()).collect();
    match name {
        "cp" | "install" | "ln" | "mv" => {
            let named = arguments.values("t target-directory").last().map(Word::literal);
            let Some(destination) = named.or_else(|| operands.pop()) else { return Vec::new() };
            // The destination may be a folder, which gets files of the same names.
            let inside = operands.iter().filter(|source| source.is_literal()).map(|source| {
                let file_name = source.value.rsplit('/').next().unwrap_or_default();
                Word { value: format!("{}/{file_name}", destination.value), ..destination.clone() }
            });
            let moved = operands.iter().filter(|_| name == "mv").cloned();
            inside.chain(moved).chain([destination.clone()]).collect()
        }
        "dd" => operands
            .iter()
            .filter_map(|word| {
                Some(Word { value: word.value.strip_prefix("of=")?.to_owned(), ..word.clone() })
            })
            .collect(),
        "sed" if !arguments.has("i in-place") => Vec::new(),
        "sed" => operands.into_iter().skip(usize::from(!arguments.has("e f expression file"))).collect(),
        "git" | "sort" => arguments.values("o output").map(Word::literal).collect(),
        "uniq" => operands.into_iter().skip(1).last().into_iter().collect(),
        _ => operands,
    }
}
