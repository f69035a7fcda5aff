//! Which exit statuses are answers.

use skillrack_permission::exit_is_failure;

fn exit_is_fine(command: &str, status: i32) -> bool {
    !exit_is_failure(command, status, "")
}

#[test]
fn an_earlier_command_may_be_the_one_that_failed() {
    for command in
        ["cd a && grep x f", "cd a && { grep x f; }", "set -e; cd a; grep x f", "(cd a && test -f b)"]
    {
        assert!(exit_is_failure(command, 1, "cd: a: No such file or directory"), "{command}");
        assert!(!exit_is_failure(command, 1, ""), "{command}");
    }
    for command in ["false && grep x f", "cd a 2>/dev/null && grep x f", "tool || exit 1; grep x f"] {
        assert!(exit_is_failure(command, 1, ""), "{command}");
    }
    for command in
        ["echo a && grep -c x f", "tool || grep x f", "tool; git diff --exit-code", "test -f a && diff a b"]
    {
        assert!(!exit_is_failure(command, 1, "a"), "{command}");
    }
}

#[test]
fn one_is_an_answer_from_the_last_command() {
    for command in [
        "grep zz /dev/null",
        "/usr/bin/grep -q 'a|b; c' file",
        "cat x | rg \"a && b\" 2>&1",
        "LC_ALL=C \\grep x f &>/dev/null;",
        "cd a && [ -f b ]",
        "[[ -f a && -f b ]]",
        "(cd a; test -d b)",
        "{ echo; find .; }",
        "git -C 'a b' --no-pager diff --quiet",
        "git grep x # then; cat",
        "diff <(ls a | sort) <(ls b; echo ')')",
        "grep \"$(cat a | head)\" `ls | tail` $(a; b)",
        "echo a\ngrep \\\n  x f\n\n",
        "grep x <<-'END'\n\tit's; cat\n\tEND\n",
        "cat <<END\nit's\nEND\ngrep x <<< y",
    ] {
        assert!(exit_is_fine(command, 1), "{command}");
        assert!(!exit_is_fine(command, 2), "{command}");
    }
}

#[test]
fn one_is_a_failure_from_anything_else() {
    for command in [
        "",
        "false",
        "grep x f | wc -l",
        "test -f a && cat a",
        "[[ -f a ]] && cat a",
        "echo grep",
        "cat 'a; grep'",
        "cat $(grep -l x f)",
        "cat a # ; grep",
        "git status",
        "git -C diff log",
        "cargo test",
        "cat <<END\ngrep x\nEND",
        "'unclosed $( `",
    ] {
        assert!(!exit_is_fine(command, 1), "{command}");
        assert!(exit_is_fine(command, 0), "{command}");
    }
}
