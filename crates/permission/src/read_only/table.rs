//! The options with which the usual programs only read.
//!
//! Left out on purpose: options that write (`sort -o`, `date -s`), run a program (`rg --pre`), follow links
//! (`grep -R`, `du -L`, `diff -r`), take file names from a file (`--files0-from`) or never end (`tail -f`).

use crate::options::Options;

/// What a program's operands are.
#[derive(Clone, Copy)]
pub(super) enum Operands {
    Files,
    /// One file, last. A second would be written to.
    OneFile,
    /// A pattern or a script, unless an option gave it, and then files.
    ScriptThenFiles,
    Text,
    /// Names of programs, not paths.
    Names,
    /// `+FORMAT`. Anything else would set the clock.
    Format,
    /// Options without a dash, made of these letters.
    Letters(&'static str),
    None,
}

/// The options that make a program's first operand a file like the others.
pub(super) fn script_options(program: &str) -> &'static str {
    match program {
        "jq" => "",
        _ => "e f regexp file expression files",
    }
}

const GREP: Options = Options::new(
    "#EFGPivwxcLloqsbHhnTZzaIre:f<m:A:B:C:",
    "extended-regexp fixed-strings basic-regexp perl-regexp regexp: file< ignore-case no-ignore-case invert-match \
     word-regexp line-regexp count color? colour? files-with-matches files-without-match max-count: only-matching \
     quiet silent no-messages byte-offset with-filename no-filename line-number null null-data after-context: \
     before-context: context? text binary-files: include: exclude: exclude-dir: exclude-from< recursive line-buffered",
);

const RG: Options = Options::new(
    "FPiSsvwxclnNoqHIUau0e:f<g:t:T:m:A:B:C:M:r:d:",
    "regexp: file< fixed-strings pcre2 ignore-case smart-case case-sensitive invert-match word-regexp line-regexp \
     count count-matches files files-with-matches files-without-match line-number no-line-number only-matching \
     quiet with-filename no-filename heading no-heading multiline text hidden no-ignore no-ignore-vcs no-messages \
     glob: iglob: type: type-not: max-count: max-depth: max-columns: after-context: before-context: context: \
     replace: color: sort: sortr: json column vimgrep null stats trim no-config",
);

const HEAD_OR_TAIL: Options = Options::new("#qvzn:c:", "lines: bytes: quiet silent verbose zero-terminated");
const CHECKSUM: Options = Options::new("bt", "binary text tag");
const NO_OPTIONS: Options = Options::new("", "");

pub(super) const DOCKER_LISTING: Options =
    Options::new("aqlsn:f:", "all quiet latest size last: filter: format: no-trunc digests");

pub(super) const PROGRAMS: &[(&str, Options, Operands)] = &[
    (
        "cat",
        Options::new("AbeEnstTuv", "number number-nonblank squeeze-blank show-all show-ends show-tabs"),
        Operands::Files,
    ),
    ("cmp", Options::new("bls", "silent quiet verbose"), Operands::Files),
    ("column", Options::new("txs:c:", "table separator:"), Operands::Files),
    ("comm", Options::new("123", ""), Operands::Files),
    ("command", Options::new("vV", ""), Operands::Names),
    (
        "cut",
        Options::new(
            "snzb:c:d:f:",
            "bytes: characters: delimiter: fields: complement only-delimited output-delimiter:",
        ),
        Operands::Files,
    ),
    (
        "date",
        Options::new("uRI?d:r<", "utc universal iso-8601? rfc-3339: rfc-email date: reference<"),
        Operands::Format,
    ),
    ("df", Options::new("hHkmiPT", "human-readable"), Operands::Text),
    (
        "diff",
        Options::new(
            "abBciqsuwyU:C:W:",
            "brief unified? context? side-by-side ignore-case ignore-all-space ignore-space-change ignore-blank-lines color? text",
        ),
        Operands::Files,
    ),
    (
        "du",
        Options::new(
            "abchkmsxd:",
            "all bytes total human-readable summarize max-depth: apparent-size exclude:",
        ),
        Operands::Files,
    ),
    ("egrep", GREP, Operands::ScriptThenFiles),
    ("exit", NO_OPTIONS, Operands::Text),
    ("expr", NO_OPTIONS, Operands::Text),
    ("fgrep", GREP, Operands::ScriptThenFiles),
    ("file", Options::new("bih", "brief mime mime-type mime-encoding"), Operands::Files),
    ("grep", GREP, Operands::ScriptThenFiles),
    ("head", HEAD_OR_TAIL, Operands::Files),
    ("hostname", Options::new("sf", "short fqdn"), Operands::None),
    ("id", Options::new("ugGnr", "user group groups name"), Operands::None),
    (
        "jq",
        Options::new(
            "rjacnesRSCM",
            "raw-output join-output ascii-output compact-output null-input exit-status slurp raw-input sort-keys color-output monochrome-output tab indent:",
        ),
        Operands::ScriptThenFiles,
    ),
    (
        "ls",
        Options::new(
            "1aAbBcCdfFgGhiklmnopqQrRsStuUvxX",
            "all almost-all directory classify? human-readable inode reverse recursive size color? sort: time: time-style: full-time group-directories-first",
        ),
        Operands::Files,
    ),
    ("lsof", Options::new("nPti?s?", ""), Operands::Letters(":0123456789-,TCPUDtcpud")),
    ("md5sum", CHECKSUM, Operands::Files),
    ("nl", Options::new("b:n:s:w:v:", ""), Operands::Files),
    ("nproc", Options::new("", "all"), Operands::None),
    ("paste", Options::new("sd:", "serial delimiters:"), Operands::Files),
    ("pgrep", Options::new("acfilnoxu:U:P:d:", "full count exact list-name list-full"), Operands::Text),
    // With `e`, and on BSD with `-e`, it shows the environment of other programs.
    (
        "ps",
        Options::new(if cfg!(target_os = "linux") { "Aaefuxwp:" } else { "Aafuxwp:" }, "sort:"),
        Operands::Letters("auxw"),
    ),
    ("pwd", Options::new("LP", ""), Operands::None),
    ("readlink", Options::new("femn", "canonicalize"), Operands::Files),
    ("realpath", Options::new("emqs", "relative-to< relative-base<"), Operands::Files),
    ("rev", NO_OPTIONS, Operands::Files),
    ("rg", RG, Operands::ScriptThenFiles),
    ("sed", Options::new("nErse:", "quiet silent regexp-extended expression:"), Operands::ScriptThenFiles),
    ("seq", Options::new("#ws:f:", "equal-width separator: format:"), Operands::Text),
    ("sha1sum", CHECKSUM, Operands::Files),
    ("sha256sum", CHECKSUM, Operands::Files),
    ("sleep", NO_OPTIONS, Operands::Text),
    (
        "sort",
        Options::new(
            "bcCdfghiMnrRsuVzk:t:",
            "reverse numeric-sort human-numeric-sort version-sort unique stable ignore-case key: field-separator:",
        ),
        Operands::Files,
    ),
    ("stat", Options::new("Lftc:", "format: printf: terse dereference"), Operands::Files),
    ("strings", Options::new("#afn:t:", "all bytes:"), Operands::Files),
    ("tac", NO_OPTIONS, Operands::Files),
    ("tail", HEAD_OR_TAIL, Operands::Files),
    ("tr", Options::new("cCdst", "complement delete squeeze-repeats"), Operands::Text),
    (
        "tree",
        Options::new("adfiFhspCnL:I:P:", "dirsfirst gitignore noreport prune charset: filelimit:"),
        Operands::Files,
    ),
    ("type", Options::new("aptP", ""), Operands::Names),
    (
        "uname",
        Options::new("asnrvmpio", "all kernel-name kernel-release machine operating-system"),
        Operands::None,
    ),
    ("uniq", Options::new("cdDiuf:s:w:", "count repeated unique ignore-case"), Operands::OneFile),
    ("uptime", Options::new("ps", "pretty since"), Operands::None),
    ("wc", Options::new("clLmw", "bytes chars lines words max-line-length"), Operands::Files),
    ("which", Options::new("as", ""), Operands::Names),
    ("whoami", NO_OPTIONS, Operands::None),
];
