//! What allow rules cover in a shell command.

use skillrack_permission::Verdict::{Allow, Ask};
use skillrack_permission::{Dialect, Origin, Rule, Rules};

use crate::project::{Project, check, check_in, each, rules};

#[test]
fn patterns_match_text() {
    let table: [(&str, &[&str], &[&str]); 10] = [
        (
            "Bash(tool a)",
            &["tool a", " tool a\n", "ls && tool a"],
            &["tool", "tool a b", "tool \"a\"", "Tool a"],
        ),
        ("Bash(tool:*)", &["tool", "tool a b"], &["toolx", "./tool", "other tool"]),
        ("Bash(tool *)", &["tool", "tool a"], &["toolx"]),
        ("Bash(tool*)", &["tool", "toolx a"], &["tool=1 other"]),
        ("Bash(tool * z)", &["tool a b z"], &["tool a z b", "tool a; other z"]),
        (r"Bash(tool \*)", &["tool *"], &["tool a"]),
        ("Bash (tool:*)", &["tool a"], &["other"]),
        ("Bash(A=1 tool:*)", &["A=1 tool a"], &["A=2 tool a", "tool a"]),
        ("Bash(sh bin/*)", &["sh bin/a.sh ../x"], &["sh bin/../a.sh", "sh bin/.'.'/a.sh"]),
        ("Bash(tool a > out; other)", &["tool a > out; other"], &["other", "tool a > out"]),
    ];
    for (rule, allowed, asked) in table {
        check(&[&format!("allow {rule}")], Allow, allowed);
        check(&[&format!("allow {rule}")], Ask, asked);
    }
}

#[test]
fn only_the_tools_own_name_grants_all_of_it() {
    for rule in ["allow Bash", "allow Bash(*)", "allow Bash()"] {
        check(&[rule], Allow, &["tool $(other) > out &", "$x", "(((", "cat ../home/secret"]);
    }
    check(&["allow bash", "allow *", "allow PowerShell", "allow Edit"], Ask, &["tool"]);
}

#[test]
fn every_part_must_be_covered() {
    let granted = ["allow Bash(tool:*)", "allow Bash(other)"];
    let allowed = r#"
        tool a "b;c" 'd && e' f\;g
        tool a && other || tool b; other | tool c |& wc -l
        tool f 2>&1 >/dev/null
        timeout 5 tool d
        time nice -n 5 nohup stdbuf -oL command tool
        ls | xargs tool
        NODE_ENV=t tool e
        for x in a b; do tool $x; done
        tool "$TOKEN" ../home/secret
    "#;
    check(&granted, Allow, &each(allowed));
    let asked = r"
        tool a && third
        tool a | third
        tool a & third
        tool $(other)
        tool `other`
        tool <(other)
        (tool a)
        tool a &
        FOO=1 tool a
        tool a > out
        tool < ../home/secret
        sudo tool
        env tool
        sh -c tool
        watch tool
        ls | xargs -n1 tool
        ls | xargs other
        timeout 5 third
        while third; do tool; done
    ";
    check(&granted, Ask, &each(asked));
    check(&granted, Ask, &["tool\nthird", "tool <<EOF\n  $(third)\nEOF\n"]);
}

#[test]
fn a_wildcard_on_a_reader_does_not_widen_the_folders() {
    let granted = [
        "allow Bash(cat:*)",
        "allow Bash(grep:*)",
        "allow Bash(cd:*)",
        "allow Bash(find:*)",
        "allow Bash(git:*)",
    ];
    check(
        &granted,
        Allow,
        &["cat --unusual a.txt", "grep \"$x\" a.txt", "git log $REF", "git -C src status"],
    );
    let asked = r#"
        cat ../home/secret
        cat linked/leak
        cat {../home/secret,}
        x=../home/secret; cat $x
        grep $x a.txt
        echo ../home/secret | xargs cat
        cd "$x"; cat secret
        for i in 1 2; do cat leak; cd linked; done
        find . -delete
        find . -exec cat {} +
    "#;
    check(&granted, Ask, &each(asked));
    check(&["allow Bash(cat ~/skill/*)"], Allow, &["cat ~/skill/notes.md"]);
    check(&["allow Bash(cat ~/skill/*)"], Ask, &["cat ~/skill/../secret", "cat ~/skill/notes.md ~/secret"]);
}

#[test]
fn path_rules_open_files_to_commands() {
    let granted = ["allow Read(~/skill/**)", "allow Edit(linked/**)"];
    check(&granted, Allow, &["cat ~/skill/notes.md", "echo a > linked/new"]);
    check(&granted, Ask, &["cat ~/secret", "echo a > linked/dangling", "echo a > linked/$x", "echo a > out"]);
}

#[test]
fn a_rule_on_a_launcher_covers_what_it_launches() {
    let granted = ["allow Bash(pwsh:*)", "allow Bash(bash:*)", "allow Bash(sudo:*)"];
    check(&granted, Allow, &["pwsh a.ps1", "bash \"$x\"", "bash -c '$x'", "sudo -i tool"]);
    check(&granted, Ask, &["bash a.sh; $x", "$x; bash a.sh", "bash \"$(tool)\""]);
}

#[test]
fn a_variable_in_a_rule_matches_however_it_is_quoted() {
    let value = |_: &str| Some("/my skills/it's *".to_owned());
    let rule = Rule::parse_with("Bash(${DIR}/run.sh *)", Origin::Option, &value).unwrap();
    let (project, rules) = (Project::new(), Rules { allow: vec![rule], ..Rules::default() });
    for (command, expected) in [
        (r"'/my skills/it'\''s *'/run.sh a", Allow),
        (r#""/my skills/it's */run.sh""#, Allow),
        (r#""/my skills/it's x/run.sh""#, Ask),
        (r"/my skills/it\'s */run.sh", Ask),
    ] {
        assert_eq!(project.decide(&rules, command, Dialect::Bash).verdict, expected, "{command}");
    }
}

#[test]
fn a_variable_in_a_rule_may_hold_a_drive_and_backslashes() {
    let value = |_: &str| Some(r"C:\Users\my name\new".to_owned());
    let rule = Rule::parse_with("Bash(${DIR}/run.sh *)", Origin::Option, &value).unwrap();
    let (project, rules) = (Project::new(), Rules { allow: vec![rule], ..Rules::default() });
    for (command, expected) in [
        (r"'C:\Users\my name\new'/run.sh a", Allow),
        (r#""C:\\Users\\my name\\new/run.sh" a"#, Allow),
        (r"'C:\Users\my name\old'/run.sh a", Ask),
    ] {
        assert_eq!(project.decide(&rules, command, Dialect::Bash).verdict, expected, "{command}");
    }
}

#[test]
fn what_is_not_taken_apart_needs_an_exact_or_a_whole_tool_rule() {
    for (dialect, tool, command) in [
        (Dialect::PowerShell, "PowerShell", "echo a"),
        (Dialect::PowerShell, "PowerShell", "echo a; Get-Item *"),
        (Dialect::Bash, "Bash", "echo $((x))"),
        (Dialect::Bash, "Bash", "echo 'a"),
        (Dialect::Bash, "Bash", r"echo $(v=(\'a\'))"),
        (Dialect::Bash, "Bash", "v=(a b); echo a"),
        (Dialect::Bash, "Bash", "f() { echo a; }"),
        (Dialect::Bash, "Bash", "echo a\rb"),
    ] {
        check_in(dialect, &[&format!("allow {tool}(echo:*)")], Ask, &[command]);
        check_in(dialect, &[&format!("allow {tool}({})", command.replace('*', r"\*"))], Allow, &[command]);
        check_in(dialect, &[&format!("allow {tool}")], Allow, &[command]);
    }
    check_in(Dialect::PowerShell, &["allow Bash"], Ask, &["ls"]);
    check_in(Dialect::PowerShell, &["allow PowerShell(Get-Item *)"], Ask, &["Get-Item *"]);
}

#[test]
fn a_decision_names_its_cause_and_suggests_rules() {
    let rules = rules(&["allow Bash(tool:*)", "allow Edit(src/**)", "ask Bash(tool publish:*)"]);
    let table: [(&str, &str, &[&str]); 9] = [
        ("ls", "it only reads, inside the readable folders", &[]),
        ("ls; tool", "the rule Bash(tool:*) from an option", &[]),
        ("ls > src/list", "the rule Edit(src/**) from an option", &[]),
        ("tool publish", "the rule Bash(tool publish:*) from an option", &[]),
        ("tool; a *; b; b", "no rule allows `a *`: a is not known to only read", &[r"Bash(a \*)", "Bash(b)"]),
        ("ls > out", "no rule allows `ls`: it writes to out", &["Bash(ls > out)"]),
        (
            "ls ..",
            "no rule allows `ls ..`: it reads .., which is outside the readable folders",
            &["Bash(ls ..)"],
        ),
        ("a 'b\nc'", r"no rule allows `a 'b\nc'`: a is not known to only read", &["Bash(a 'b\nc')"]),
        ("if", "what it would do cannot be checked: it is not valid bash", &["Bash(if)"]),
    ];
    let project = Project::new();
    for (command, cause, suggestions) in table {
        let decision = project.decide(&rules, command, Dialect::Bash);
        assert_eq!(decision.cause.to_string(), cause);
        assert_eq!(decision.suggestions, suggestions);
    }
}
