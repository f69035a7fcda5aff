//! What runs with no rule at all.

use skillrack_permission::Verdict::{Allow, Ask};
use skillrack_permission::{Cause, Dialect, Policy, Resolver, Rules};

use crate::project::{Project, check, each};

#[test]
fn reading_inside_the_project_needs_no_rule() {
    let table = r#"
        cat a.txt linked/inside src/../a.txt missing
        ls | wc -l
        ls nope 2>/dev/null || echo none
        ls -la src/*.rs src/{a,b}.rs
        head -5 a.txt; tail -n 5 < a.txt
        grep -rn 'a;b' src --include='*.rs' 2>&1 |& sort -u | uniq -c
        grep '<<<<<<<' a.txt
        grep /etc/passwd a.txt
        sed -n '1,5p;/x/{s/a/b/gp}' a.txt
        find . -maxdepth 1 \( -name '*.md' -o -type d \) -print
        jq -r '.env.name' a.txt
        diff a.txt src/main.rs
        date -u +%F && uname -s && whoami && pwd
        command -v git; which git
        cd src && cat ../a.txt
        test -f a.txt && [ -d src ] && [[ -e a.txt && $x == y* ]]
        [ -n "$TOKEN" ] && echo set
        echo "$(date)" "$HOME" $? $((1 + 2)) >&2
        name=$(whoami); printf '%s\n' "${name:-nobody}"
        if true; then echo a; elif false; then echo b; else echo c; fi
        for x in a b; do echo "$x"; done
        case a in a) echo a;; *) echo b;; esac
        LC_ALL=C timeout 5 nice sort a.txt
        cat <<< text # ; rm a.txt
        git status --porcelain=v2 --branch
        git --no-pager log --oneline -10 main..HEAD -- src
        git diff --cached --stat HEAD~3
        git branch --show-current; git tag -l 'v*'; git stash list; git remote -v
        git config user.name
        node --version; node -v; python --version; python3 -V
        docker ps -a; docker images --format '{{.Tag}}'; ps aux; pgrep -f tool; lsof -i :3000; lsof -nP -iTCP
        sleep 1; uptime; seq 1 3; expr 1 + 2; strings a.txt; tree -L 2; df -h /
    "#;
    check(&[], Allow, &each(table));
    check(&[], Allow, &["", "cat <<'EOF' | wc -l\n$(rm a.txt)\nEOF\n", "ls \\\n  src", "ls\npwd\n"]);
}

#[test]
fn a_form_that_writes_needs_a_rule() {
    let table = r"
        echo a > out
        echo a >> a.txt
        echo a &> out
        echo a >& out
        echo a >| out
        cat <> out
        { echo a; } > out
        > out
        echo a < a.txt > /dev/stdin
        echo a 1< a.txt > /dev/stdout
        echo a < a.txt >&0 > /dev/stdout
        sort -o out a.txt
        sort a.txt -uo out
        sort --out=out a.txt
        cd dashed && sort *
        sort {-o,out}
        uniq a.txt out
        sed -i s/a/b/ a.txt
        sed -n 'w out' a.txt
        sed 's/a/b/w out' a.txt
        sed -e p -e 'W out' a.txt
        find . -delete
        find . -fprint out
        date -s tomorrow
        date 01010000
        hostname other
        printf -v PATH x
        printf %n PATH
        git branch new
        git branch -D main
        git tag v1
        git config user.name other
        git config user.name --local
        git diff --output=out
        git remote add a b
        git stash
        git symbolic-ref HEAD refs/heads/x
        git reflog expire
    ";
    check(&[], Ask, &each(table));
}

#[test]
fn a_form_that_runs_a_program_needs_a_rule() {
    let table = r#"
        env
        awk 1 a.txt
        python3 -v
        node --version a.js
        docker run a
        ps auxe
        tree -o out
        strings @a.txt
        ./cat a.txt
        command tool
        find . -exec tool {} +
        sed e a.txt
        sed s/a/b/e a.txt
        sort --compress-program=tool a.txt
        rg --pre tool x
        git -c core.pager=tool log
        git diff --ext-diff
        git grep -Otool x
        git log --format=%G?
        git log --format=%+GS
        git -C src status
        cd src && git status
        PATH=. ls
        PATH=.; ls
        ! time PATH=. ls
        for PATH in .; do ls; done
        LD_PRELOAD=x.so cat a.txt
        ls() { echo; }; ls
        echo "$(tool)"
        echo "`tool`"
        cat <(tool)
        [[ -n $(tool) ]]
        case $(tool) in a) ;; esac
        x='a[$(tool)]'; echo "$((x))"
        x='a[$(tool)]'; [[ $x -eq 1 ]]
        x='$(tool)'; echo "${x@P}"
        test -v 'a[$(tool)]'
    "#;
    check(&[], Ask, &each(table));
}

#[test]
fn a_form_that_reads_outside_needs_a_rule() {
    let table = r#"
        cat ../home/secret
        cat ~/secret
        cat "$HOME/secret"
        cat linked/leak
        cat linked/l*k
        cat linked/{inside,leak}
        cat linked/skill/../secret
        cat missing/../linked/leak
        cat linked/loop
        cat .*/home/secret
        cat < linked/leak
        cat < /dev/tcp/localhost/1
        cat -- ../home/secret
        x=../home/secret; cat "$x"
        echo ../home/secret | xargs cat
        echo ../*
        x=..; echo "$x"/*.md
        cd .. && ls
        cd linked; cat leak
        cd missing || cat ../home/secret
        grep -f ../home/secret a.txt
        grep -e x ../home/secret
        grep -R x .
        find -L .
        find ..
        tree ..
        strings ../home/secret
        diff linked src
        wc --files0-from=a.txt
        date -r ../home/secret
        test -f ../home/secret
        [[ -f ../home/secret ]]
        git diff ../home/secret a.txt
        git config --list
        echo "$TOKEN"
        cat <<< "$TOKEN"
        [ "$TOKEN" -eq 1 ]
        test "$TOKEN"; echo "$_"
        jq -n env
    "#;
    check(&[], Ask, &each(table));
}

#[test]
fn an_added_folder_is_readable_and_nothing_beside_it() {
    let (project, rules) = (Project::new(), Rules::default());
    let policy = project.policy(&rules).readable(project.root.join("home/skill"));
    for command in ["cat ~/skill/notes.md", "ls linked/skill/"] {
        assert_eq!(policy.shell(command, Dialect::Bash).cause, Cause::ReadOnly, "{command}");
    }
    for command in ["cat ~/skill/../secret", "cat ~/skills", "touch ~/skill/x"] {
        assert_eq!(policy.shell(command, Dialect::Bash).verdict, Ask, "{command}");
    }
}

#[test]
fn a_path_that_the_resolver_does_not_know_is_not_readable() {
    struct Blind;
    impl Resolver for Blind {
        fn real_path(&self, _: &std::path::Path) -> Option<std::path::PathBuf> {
            None
        }
    }
    let policy = Policy::new("/project".as_ref(), &Blind);
    assert_eq!(policy.shell("cat a.txt", Dialect::Bash).verdict, Ask);
    assert_eq!(policy.shell("echo a.txt", Dialect::Bash).verdict, Allow);
}
