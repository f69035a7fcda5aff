//! The exact text of final commands, which permission rules are matched against.

use skillrack_render::{Dialect, Hazard, RenderError, expand_in_command};

use crate::support::{command, render, variables, with_shell};

#[test]
fn bash_values_are_quoted_only_as_far_as_needed() {
    let cases = [
        ("git log $ARGUMENTS", "-n 3 --format=%h src/é.rs", "git log -n 3 --format=%h src/é.rs"),
        ("echo $ARGUMENTS", "baker's dozen; *", r"echo 'baker'\''s' 'dozen;' '*'"),
        ("ls $ARGUMENTS", "", "ls "),
        ("ls $0 $1", "''", "ls '' $1"),
        (r#"echo "$ARGUMENTS""#, r#"a  "$b" \"#, r#"echo "a  \"\$b\" \\""#),
        ("echo '$ARGUMENTS'", "it's", r"echo 'it'\''s'"),
        ("x=$ARGUMENTS env >$ARGUMENTS", "a b", "x='a b' env >'a b'"),
        (r#"echo "$x$0""#, "y", r#"echo "$x""y""#),
        ("echo $0>f", "2", "echo '2'>f"),
        ("echo {1..$0} $(($0 + 1))", "3", "echo {1..3} $((3 + 1))"),
        ("$0 x", "if", "'if' x"),
        ("$0 x", "a=b", "'a=b' x"),
        ("ls # $0", "'a\nb'", "ls # $0"),
        ("bash ${DIR}/run.sh $0 ${HOME}", "'a b'", "bash '/my skills/x'/run.sh 'a b' ${HOME}"),
        (
            r#"source "${DIR}/env"; eval "$(ssh-agent)"; ls $0"#,
            ";",
            r#"source "/my skills/x/env"; eval "$(ssh-agent)"; ls ';'"#,
        ),
        ("coproc ls", "unused;", "coproc ls"),
    ];
    for (code, arguments, expected) in cases {
        assert_eq!(command(code, Dialect::Bash, arguments).as_deref(), Ok(expected), "{code}");
    }
}

#[test]
fn powershell_words_are_written_whole() {
    let cases = [
        ("git log $ARGUMENTS", "-n 3 007 it’s", "git log '-n' 3 '007' 'it’’s'"),
        ("dir -Path:$0/sub", "a;b", "dir -Path:'a;b/sub'"),
        ("${DIR}/run.ps1 $0", "a", "& '/my skills/x/run.ps1' 'a'"),
        ("cd x && ${DIR}/run.ps1", "", "cd x && & '/my skills/x/run.ps1'"),
        ("& ${DIR}/run.ps1", "", "& '/my skills/x/run.ps1'"),
        (r#"echo "$x$0""#, "$y`", r#"echo "$x$()`$y``""#),
        ("1..$0; $1", "3 1..9", "1..3; '1..9'"),
    ];
    for (code, arguments, expected) in cases {
        assert_eq!(command(code, Dialect::PowerShell, arguments).as_deref(), Ok(expected), "{code}");
    }
}

#[test]
fn unsafe_places_are_refused_with_their_cause() {
    use Dialect::{Bash, PowerShell};
    let cases = [
        (Bash, "echo $(($0))", "x", Hazard::Arithmetic),
        (Bash, "read $0", "a.b", Hazard::VariableName),
        (Bash, "eval echo $0", "a;b", Hazard::Evaluated),
        (Bash, "sudo bash -ec 'ls $0'", "a;b", Hazard::Evaluated),
        (Bash, "ssh host ls $0", "a;b", Hazard::Evaluated),
        (Bash, "python3 -c 'print(\"$0\")'", "a)", Hazard::OtherLanguage),
        (Bash, "python3 - <<'E'\nprint('$0')\nE", "a)", Hazard::OtherLanguage),
        (Bash, "node -e \"f('$0')\"", "a)", Hazard::OtherLanguage),
        (Bash, "awk -F : '/$0/' f", "a)", Hazard::OtherLanguage),
        (Bash, "echo $0 | python3", "a)", Hazard::Evaluated),
        (Bash, "bash $ARGUMENTS", "-c id", Hazard::ScriptName),
        (Bash, "sudo -s echo $0", "$x", Hazard::Evaluated),
        (Bash, "git submodule foreach echo $0", "a;b", Hazard::Evaluated),
        (Bash, "echo ${x:-$0}", "}", Hazard::Expansion),
        (Bash, "x=$0; echo $((x))", "a[$(b)]", Hazard::Subscript),
        (Bash, "echo $$0", "x", Hazard::AfterPrefix),
        (Bash, "cat <<E\n$0\nE", "E", Hazard::HereDocument),
        (Bash, "echo $0", "a\0b", Hazard::Nul),
        (Bash, "echo \0 $0", "a", Hazard::Nul),
        (Bash, "cat <<$0\nx", "a", Hazard::UnknownSyntax),
        (Bash, r"echo $(v=(\' $0 \'))", "a", Hazard::UnknownSyntax),
        (PowerShell, "iex 'dir $0'", "a;b", Hazard::Evaluated),
        (PowerShell, "cmd /c dir $0", "a&b", Hazard::Evaluated),
        (PowerShell, "ssh host ls $0", "a;b", Hazard::Evaluated),
        (PowerShell, "echo $0 | bash", "a;b", Hazard::Evaluated),
        (PowerShell, "& $shell -c $0", "a;b", Hazard::Evaluated),
        (PowerShell, "echo 'a'$0", "b", Hazard::Adjacent),
        (PowerShell, "echo @'\n$0\n'@", "\"'@\"", Hazard::HereDocument),
        (PowerShell, "git --% $0", "a", Hazard::UnknownSyntax),
    ];
    for (dialect, code, arguments, expected) in cases {
        let result = command(code, dialect, arguments);
        assert!(
            matches!(result, Err(RenderError::UnsafePlace { hazard, .. }) if hazard == expected),
            "{code}: {result:?}"
        );
    }
}

#[test]
fn a_refusal_names_the_placeholder_and_its_line() {
    let error = render("Title\n```!\necho $0\necho $(($1))\n```", &with_shell(), "a b").unwrap_err();
    assert!(
        matches!(&error, RenderError::UnsafePlace { placeholder, line: 4, .. } if placeholder == "$1"),
        "{error:?}"
    );
}

#[test]
fn variables_in_grants_and_hooks_are_quoted_as_in_a_body() {
    let code = r#"${DIR}/run.sh "${DIR}" ${HOME} $1"#;
    let expanded = expand_in_command(code, Dialect::Bash, &variables).unwrap();
    assert_eq!(expanded, r#"'/my skills/x'/run.sh "/my skills/x" ${HOME} $1"#);
    assert_eq!(command(code, Dialect::Bash, "").unwrap(), expanded);
}
