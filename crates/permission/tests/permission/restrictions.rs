//! What deny and ask rules catch in a shell command.

use skillrack_permission::Dialect;
use skillrack_permission::Verdict::{Allow, Ask, Deny};

use crate::project::{Project, check, check_in, each, rules};

const WRAPPED: &str = r#"
    evil
    echo a; evil b
    "ev"'il' a
    \evil
    /usr/bin/EVIL.exe a
    FOO=1 evil
    env -i FOO=1 evil
    sudo -u root nice -n 5 timeout -s KILL 5 evil
    command exec evil
    ls | xargs -0 -I{} evil {}
    find . -name x -exec evil {} \;
    sh -c 'ls; bash -ec "evil a"'
    bash ./evil a
    source evil
    eval 'ls;' evil
    trap evil EXIT
    watch -n1 'ls | evil'
    flock lock evil
    echo "$(echo `evil`)"
    cat < <(evil)
    x=$(evil)
    f() { evil; }
    ( ( evil ) )
    if ls; then :; else evil; fi
    echo $((x)); evil
"#;

#[test]
fn restrictions_see_through_wrappers() {
    check(&["allow Bash", "deny Bash(evil:*)"], Deny, &each(WRAPPED));
    check(&["allow Bash", "ask Bash(evil:*)"], Ask, &each(WRAPPED));
    check(
        &["allow Bash", "deny Bash(evil:*)"],
        Allow,
        &["echo evil", "evilx", "command -v evil", "tool 'a; evil'", "tool $x"],
    );
}

#[test]
fn deny_beats_ask_and_ask_beats_allow() {
    check(&["allow Bash(ls a)", "ask Bash(ls a)", "deny Bash(ls:*)"], Deny, &["ls a"]);
    check(&["allow Bash(ls a)", "ask Bash(ls:*)"], Ask, &["ls a"]);
    check(&["ask Bash(cat:*)", "deny Read(.env)"], Deny, &["cat .env"]);
    check(&["deny bash"], Deny, &["ls", "((("]);
}

#[test]
fn a_restriction_on_arguments_holds_however_they_are_written() {
    let lines = ["allow Bash(git:*)", "deny Bash(git push:*)"];
    check(&lines, Deny, &["git  'push' origin", "git -C . --no-pager push", "git -c a=b push"]);
    check(&lines, Ask, &["git $x", "git pu{sh,}", "git pus?", "git -C $x", "echo push | xargs git"]);
    check(&lines, Allow, &["git commit -m push", "git add $x *.rs"]);
}

#[test]
fn a_command_that_may_hide_a_restricted_program_asks() {
    let table = r#"
        $x
        ev${x}il
        {ev,}il
        /bin/ev?l
        $'\x65vil'
        echo ev''il | sh
        sh -c "$x"
        eval "$x"
        env -S "$x"
        ls | xargs env
        alias a=$x
        printf -v "$x" a
        read 'a[$x]'
        declare -i a=b
        PS4=$x; set -x; ls
        find . $x
    "#;
    check(&["allow Bash", "deny Bash(evil:*)"], Ask, &each(table));
}

/// In each of these bash runs `evil`, while brush-parser sees no such command.
pub const MISREAD: [&str; 12] = [
    "cat <(true)#; evil",
    "x=<(true)echo evil",
    "((echo '$(evil)';:))",
    "a[ ; echo '$(evil)' ]=1",
    "echo ${x:-<<a }\nevil\na\n",
    "cat <<a \"\n\" $(evil)\na\n",
    "cat <<EOF\nEO\\\nF\nevil\nEOF\n",
    "echo \\$'\\';evil #'",
    "for \\$'\\' in a; do :; done; evil #' in a; do :; done",
    "function \\$'\\' { :; }; evil #' { :; }",
    "time -- evil",
    "cat <<$'a'\na\nevil\n$a\n",
];

#[test]
fn what_the_parser_misreads_is_never_allowed() {
    let project = Project::new();
    for rules in [rules(&[]), rules(&["allow Bash", "deny Bash(evil:*)"])] {
        for command in MISREAD.iter().chain(&["echo \"${ evil-a;}\""]) {
            assert_ne!(project.decide(&rules, command, Dialect::Bash).verdict, Allow, "{command:?}");
        }
    }
}

#[test]
fn path_restrictions_bind_readers_and_redirections() {
    let lines = ["allow Bash", "deny Read(.env)", "deny Edit(src/**)"];
    let table = r"
        cat .env
        cat .e*
        cat .{env,x}
        cat linked/settings
        cd src && head ../.ENV
        tool < .env
        sudo /bin/cat .env
        git show HEAD:.env
        tool > src/main.rs
    ";
    check(&lines, Deny, &each(table));
    check(&lines, Allow, &["cat a.txt src/main.rs > out"]);
    check(&["allow Bash(grep:*)", "deny Read(.env)"], Ask, &["grep -r x .", "rg x"]);
    check(&["deny Read(.env)"], Allow, &["grep -r x src", "ls ."]);
}

#[test]
fn a_rule_on_all_of_bash_opens_no_protected_file() {
    let lines = ["allow Bash", "deny Read(.env)", "deny Read(~/secret)"];
    check(
        &lines,
        Deny,
        &[r#"cat "$PWD/.env""#, "cat ${PWD}/.env", "cat $(pwd)/.env", "cat ~+/.env", "cat < ~/secret"],
    );
    let table = r#"
        grep -r x .
        grep -R x
        grep -UR x linked
        grep -d recurse x
        grep --directories=recurse x .
        grep --recur x .
        grep -r --label a x
        grep -r x ~
        grep -r x "$PWD"
        rg -L x linked
        diff -rN ../project/.. src
        git grep x -- '*env'
        git diff --no-index . src
        sudo grep -r x .
        f=.env; cat "$f"
        tool < "$f"
        cd "$d"; cat secret
        ls -a | xargs cat
        find . -exec cat {} +
        cat /proc/self/cwd/.env
        shopt -s dotglob; cat *
        base64 .env
        awk 1 "$(git rev-parse --show-toplevel)/.env"
        tool "${PWD%/}/.env"
        cp linked/settings out
        dd if=.env
        tool -d @.env
        source .env
        echo 'cat .env' | sh
    "#;
    check(&lines, Ask, &each(table));
    let table = r#"
        grep -R x src
        grep -r x linked
        grep "$x" a.txt
        ls "$d"; test -f "$f"; git log "$ref"
        echo .env >> .gitignore
        tool src/.env "$f"
        diff <(tool) a.txt
        echo $((x))
    "#;
    check(&lines, Allow, &each(table));
    check(&["allow Bash(grep -R x .)", "deny Read(.env)"], Allow, &["ls; grep -R x ."]);
    check(&["allow Bash", "deny Read(src)"], Allow, &["npm run src"]);
    check_in(Dialect::PowerShell, &["allow PowerShell", "deny Read(.env)"], Ask, &[r"Get-Content .\.env"]);
}

#[test]
fn a_rule_on_all_of_bash_changes_no_protected_file() {
    let lines = ["allow Bash", "deny Edit(src/main.rs)"];
    let table = r#"
        echo a >& src/main.rs
        echo a 1>&"src/main.rs"
        exec 3> "$PWD/src/main.rs"
        echo a | tee -a src/main.rs
        sed -i s/a/b/ src/main.rs
        sort -o src/main.rs a.txt
        cp a.txt src/main.rs
        cp other/main.rs src
        mv src/main.rs out
        rm -f src/*.rs
        dd of=src/main.rs
        git log --output=src/main.rs
    "#;
    check(&lines, Deny, &each(table));
    check(&lines, Ask, &[r#"echo a > "$f""#, "echo a >& '$f'", r#"cd "$d"; touch main.rs"#]);
    check(&lines, Ask, &["((1)) > src/main.rs", "echo 'echo a >&src/main.rs' | sh"]);
    check(
        &lines,
        Allow,
        &["echo a >& out", "cp src/main.rs out", "sed s/a/b/ src/main.rs", "tool src/main.rs >&3"],
    );
}

#[test]
fn restrictions_match_in_either_unicode_form() {
    let forms = ["caf\u{e9}", "cafe\u{301}"];
    for (rule, used) in [(forms[0], forms[1]), (forms[1], forms[0]), (forms[0], "CAFE\u{301}")] {
        for pattern in [format!("{rule}/**"), rule.to_owned(), format!("**/{rule}*/k")] {
            check(&[&format!("deny Read({pattern})")], Deny, &[&format!("cat {used}/k")]);
        }
        check(&["allow Bash", &format!("deny Bash(tool {rule} *)")], Deny, &[&format!("tool {used} a")]);
    }
    let (project, rules) = (Project::new(), rules(&[&format!("deny Skill({})", forms[0])]));
    assert_eq!(project.policy(&rules).tool("Skill", &serde_json::json!({ "skill": forms[1] })).verdict, Deny);
    // The normal form of a Greek question mark is a semicolon.
    check(&["allow Bash(tool\u{37e} other)"], Ask, &["tool; other"]);
}

#[test]
fn restrictions_hold_in_powershell() {
    let lines = ["allow PowerShell", "deny PowerShell(Remove-Item:*)"];
    let check = |expected, commands: &[&str]| check_in(Dialect::PowerShell, &lines, expected, commands);
    check(Deny, &["remove-item a", "ls | % { Remove-Item $_ }", "Remove-`Item a", "$a = Remove-Item b"]);
    check(Ask, &["& $x", "iex $x"]);
    check(Allow, &["Get-ChildItem | Sort-Object Name"]);
}
